"""A gate's sources as one document, with a mark at each site and the diff of one mutant."""

from collections.abc import Callable, Iterable

from msgspec import Struct
from rich.text import Text

from gatebench.proving.results import Outcome
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.text import one_line, plain
from gatebench.tui.widgets.document import Document
from gatebench.tui.widgets.source_text import SourceText, source_text
from gatebench.workbench.proof import LiveProof, SiteState

# The columns of the mark, the line's number and the diff's sign.
_GUTTER_WIDTH = 9
_BEST_TO_WORST = [Outcome.KILLED, None, Outcome.UNMEASURABLE, Outcome.SURVIVED]
_DIFF_STYLES = {"-": "bad", "+": "good"}


class _ListingLine(Struct, frozen=True):
    """A line of a file, or with the number 0 the file's heading."""

    path: str
    number: int
    text: str
    # "-" or "+" in the diff.
    sign: str = " "

    @property
    def plain(self) -> str:
        if not self.number:
            return self.text
        return " " * _GUTTER_WIDTH + self.text


class SourceListing:
    """Keeps the last document, which is costly to make, for as long as it would look the same."""

    def __init__(self, on_coloured: Callable[[], object]) -> None:
        """`on_coloured` is called, from a thread, when a file's syntax colours are ready."""
        self._on_coloured = on_coloured
        self._lines: list[_ListingLine] = []
        self._document = Document()

    def document(self, proof: LiveProof, shown: SiteState | None) -> Document:
        if proof.files is None:
            return Document()
        sources = proof.files.sources
        texts = {}
        for path in sources.paths:
            if path in sources.content:
                texts[path] = source_text(path, sources.content[path])
                texts[path].colour(self._on_coloured)
        identity = (texts, [text.is_coloured for text in texts.values()], proof.sites, shown)
        if identity == self._document.identity:
            return self._document
        lines = []
        for path, text in texts.items():
            lines += _lines_of(path, text, sources, shown)
        marks = _gutter_marks(proof.sites.values())

        def styled(index: int) -> Text:
            return _styled(lines[index], texts, marks)

        self._lines = lines
        self._document = Document(identity, [line.plain for line in lines], styled)
        return self._document

    def place_at(self, index: int) -> tuple[str, int]:
        """The path and the line number of a line of the document."""
        return self._lines[index].path, self._lines[index].number

    def index_of(self, path: str, number: int) -> int:
        for index, line in enumerate(self._lines):
            if (line.path, line.number) == (path, number):
                return index
        return 0


def _lines_of(
    path: str, text: SourceText, sources: GateSources, shown: SiteState | None
) -> list[_ListingLine]:
    lines = [_ListingLine(path, number, line) for number, line in enumerate(text.lines, 1)]
    if shown and shown.site.path == path:
        lines = _with_diff(lines, sources, shown.site)
    return [_ListingLine(path, 0, one_line(path)), *lines]


def _with_diff(lines: list[_ListingLine], sources: GateSources, site: Site) -> list[_ListingLine]:
    before, after = sources.changed_lines(site)
    start = sources.content[site.path].count(b"\n", 0, site.mutation.start)
    end = start + before.count("\n") + 1
    removed = [_ListingLine(line.path, line.number, line.text, "-") for line in lines[start:end]]
    added = [_ListingLine(site.path, site.line, plain(text).expandtabs(4), "+") for text in after.split("\n")]
    return [*lines[:start], *removed, *added, *lines[end:]]


def _gutter_marks(sites: Iterable[SiteState]) -> dict[tuple[str, int], Text]:
    """By path and line. Of several sites on one line, the worst is shown."""
    worst_last = sorted(sites, key=lambda site: _BEST_TO_WORST.index(site.outcome))
    return {(site.site.path, site.site.line): _mark(site) for site in worst_last}


def _mark(site: SiteState) -> Text:
    if site.outcome:
        return Text.styled(site.outcome.glyph, f"outcome.{site.outcome}")
    if site.mutant.outcome:
        return Text.styled("○", "doubt")
    return Text.styled("○", "accent")


def _styled(line: _ListingLine, texts: dict[str, SourceText], marks: dict[tuple[str, int], Text]) -> Text:
    if not line.number:
        return Text.styled(line.text, "bold")
    if line.sign == "+":
        gutter = Text(" " * (_GUTTER_WIDTH - 2))
    else:
        gutter = Text.assemble(marks.get((line.path, line.number), " "), (f"{line.number:>5} ", "quiet"))
    if line.sign == " ":
        return Text.assemble(gutter, "  ", texts[line.path].line(line.number))
    styled = Text.assemble(gutter, (f"{line.sign} {line.text}", _DIFF_STYLES[line.sign]))
    styled.stylize_before("selected")
    return styled

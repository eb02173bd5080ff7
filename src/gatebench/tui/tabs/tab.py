"""What the tabs have in common."""

from rich.text import Text
from textual.app import ComposeResult
from textual.widget import Widget

from gatebench.running.findings import Finding, finding_in
from gatebench.tui.widgets.document import Document
from gatebench.tui.widgets.pager import Pager
from gatebench.tui.widgets.rows import Rows
from gatebench.workbench.bench import Workbench
from gatebench.workbench.gate_state import GateState

_MOST_LINES_SEARCHED = 2000


class Tab(Widget):
    """One aspect of the selected gate. By default its items are the findings in its text."""

    title: str
    # The actions that the key bar offers.
    offers: tuple[str, ...]

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__()
        self.bench = bench
        self.keys = keys
        # What is searched, wrapped and copied.
        self.pager = Pager(on_pick=self.pick)

    def compose(self) -> ComposeResult:
        yield self.pager

    @property
    def first_focus(self) -> Widget:
        return self.pager

    def show(self, state: GateState) -> None:
        raise NotImplementedError

    def step(self, by: int) -> None:
        """Chooses the next or the previous item."""
        self.pager.step_through(self._finding_lines(), by)

    def pick(self, line: int) -> None:
        """Handles a click on a line of the pager."""
        self.pager.mark = line
        self.pager.refresh()

    def _finding_lines(self) -> list[int]:
        lines = self.pager.document.plain[:_MOST_LINES_SEARCHED]
        return [index for index, line in enumerate(lines) if finding_in(self.bench.root, line)]

    def place(self) -> Finding | None:
        """Where the editor should open: at the marked finding, else the first."""
        lines, mark = self.pager.document.plain, self.pager.mark
        candidates = list(lines[:_MOST_LINES_SEARCHED])
        if mark is not None:
            candidates = [*lines[mark : mark + 1], *candidates]
        for line in candidates:
            if finding := finding_in(self.bench.root, line):
                return finding
        return None


class ListTab(Tab):
    """A list, beside the text of its chosen row."""

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__(bench, keys)
        self.rows = Rows(self.draw_row, self.choose)

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self.pager

    @property
    def first_focus(self) -> Widget:
        return self.rows if self.rows.count else self.pager

    def draw_row(self, index: int, width: int) -> Text:
        raise NotImplementedError

    def choose(self, index: int) -> None:
        """Shows the text of this row in the pager."""
        raise NotImplementedError

    def step(self, by: int) -> None:
        self.rows.action_move(by)

    def list_rows(self, count: int, cursor: int) -> None:
        self.set_class(not count, "-bare")
        self.rows.show(count, cursor)


class CommandTab(Tab):
    """What a command of the tour printed."""

    title = ""
    offers = ("show_output", "search", "zoom", "inspect")
    document = Document()

    def show(self, state: GateState) -> None:
        self.pager.show(self.document, self.document)


def hint(*lines: str) -> Document:
    """Quiet lines, for a pager that has nothing else to show."""
    return Document.of(*(Text.styled(line, "quiet") for line in lines))

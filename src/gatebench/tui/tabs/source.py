"""The Source tab: the gate's sources with each site in the gutter, and the result of the shown site."""

from rich.text import Text
from textual.app import ComposeResult

from gatebench.running.findings import Finding
from gatebench.text import counted
from gatebench.tui.tabs.source_listing import SourceListing
from gatebench.tui.tabs.tab import Tab, hint
from gatebench.tui.widgets.document import Document
from gatebench.tui.widgets.pager import Pager
from gatebench.tui.wording import dotted, outcome_badge, safe
from gatebench.workbench.bench import Workbench
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.proof import LiveProof, SiteState

_PROGRESS_WIDTH = 20


class SourceTab(Tab):
    """The listing is the tab's own pager, and the answer is a second one."""

    title = "Source"
    offers = ("mutate", "mutate_all", "next_item", "add_fault", "edit", "inspect", "prove", "zoom")

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__(bench, keys)
        self.pager.wraps = False
        self.pager.add_class("listing")
        # By gate id: the key of the site that the user chose.
        self.chosen: dict[str, str] = {}
        self._state: GateState | None = None
        self._site: SiteState | None = None
        self._listing = SourceListing(lambda: self.call_later(self._show_again))
        self._revealed: object = None
        self._answer = Pager()
        self._answer.add_class("answer")

    def compose(self) -> ComposeResult:
        yield self.pager
        yield self._answer

    def show(self, state: GateState) -> None:
        gate_id, site = state.gate.id, self.shown_site(state)
        self._state = state
        self._site = site
        self.pager.show(self._listing.document(state.proof, site), gate_id)
        self.set_class(not self.pager.document.plain, "-bare")
        self._answer.show(self._explanation(state.proof, site), (gate_id, site and site.key))
        if site is None:
            return
        # The listing scrolls to the site only when it, or its outcome, is new.
        subject = (gate_id, site.key, site.site.line, site.outcome)
        if subject != self._revealed:
            self._revealed = subject
            self.pager.reveal(self._listing.index_of(site.site.path, site.site.line))

    def _show_again(self) -> None:
        if self._state:
            self.show(self._state)

    def shown_site(self, state: GateState) -> SiteState | None:
        """The site that the user chose, else the last that was tried, else the next to try."""
        for key in (self.chosen.get(state.gate.id), state.proof.latest):
            if key in state.proof.sites:
                return state.proof.sites[key]
        return state.proof.next_site()

    def step(self, by: int) -> None:
        if self._state:
            self._choose_among(list(self._state.proof.sites), by)

    def pick(self, line: int) -> None:
        """Chooses a site on the clicked line. Another click goes to that line's next."""
        if self._state:
            place = self._listing.place_at(line)
            sites = self._state.proof.sites.values()
            self._choose_among([one.key for one in sites if (one.site.path, one.site.line) == place], 1)

    def _choose_among(self, keys: list[str], by: int) -> None:
        """Moves on from the shown site, or takes the first if that is not among them."""
        if self._state is None or not keys:
            return
        index = 0
        if self._site and self._site.key in keys:
            index = (keys.index(self._site.key) + by) % len(keys)
        self.chosen[self._state.gate.id] = keys[index]
        self.show(self._state)

    def place(self) -> Finding | None:
        if self._site is None:
            return None
        return Finding(self._site.site.path, self._site.site.line)

    def _explanation(self, proof: LiveProof, site: SiteState | None) -> Document:
        if proof.error:
            return Document.of(safe(f"? no answer: {proof.error}", "doubt"))
        if proof.files is None:
            return hint("Reading its sources…")
        if site is None:
            found = (
                "No site was found in its sources" if proof.files.sources.paths else "It has no source here"
            )
            advice = f"A fault proves any gate end to end: press {self.keys['add_fault']} to add one."
            return hint(f"{found}, so there is nothing to mutate.", advice) + _notes(proof)
        mutant = site.mutant
        lines = []
        if proof.progress:
            lines.append(_progress_bar(*proof.progress))
        lines.append(dotted(self._outcome_parts(proof, site)))
        number = list(proof.sites).index(site.key) + 1
        where = f"{mutant.path}:{mutant.line} · {mutant.kind} site {number} of {len(proof.sites)}"
        lines.append(safe(where, "quiet"))
        # The notes come before the output, which may be long.
        return Document.of(*lines) + _notes(proof) + _control_output(site)

    def _outcome_parts(self, proof: LiveProof, site: SiteState) -> list[Text]:
        mutant, mutate_key = site.mutant, self.keys["mutate"]
        if mutant.outcome is None and site.key in proof.pending:
            return [Text.styled("▸ running its controls on the mutant…", "accent")]
        if mutant.outcome is None:
            advice = f"press {mutate_key} to try this change in a sandbox"
            return [Text("○ untried"), safe(advice, "quiet")]
        if site.is_stale:
            was = Text(f"was {mutant.outcome} before the gate or a control changed")
            return [Text.styled("○ stale", "doubt"), was, safe(f"press {mutate_key} to try again", "quiet")]
        parts = [outcome_badge(mutant.outcome)]
        if mutant.provisional:
            parts.append(Text.styled("provisional", "doubt"))
        parts.append(safe(mutant.reason))
        if mutant.is_open_survivor:
            parts.append(safe(f"press {self.keys['add_fault']} to add a fault", "quiet"))
        elif mutant.accepted is not None:
            parts.append(self._acceptance(site))
        return parts

    def _acceptance(self, site: SiteState) -> Text:
        use = self.bench.survivor_marker_use(site.mutant)
        if use and use.unused:
            return safe(f"unused marker: {use.reason}; remove it", "doubt")
        return safe(f"accepted: {site.mutant.accepted}", "quiet")


def _notes(proof: LiveProof) -> Document:
    """What `mutate` says of the gate besides its outcomes."""
    report = proof.mutants_report
    if report is None:
        return Document()
    return Document.of(*(safe(f"note: {note}", "doubt") for note in report.notes))


def _control_output(site: SiteState) -> Document:
    mutant = site.mutant
    if not mutant.control:
        return Document()
    speaker = "The mutated gate, on the tree broken by" if mutant.on_broken_tree else "Under the mutant,"
    printed = "printed:" if mutant.output.strip() else "printed nothing."
    heading = safe(f"{speaker} '{mutant.control}' {printed}", "accent")
    return Document.of(heading) + Document.of_output(mutant.output)


def _progress_bar(done: int, total: int) -> Text:
    filled = _PROGRESS_WIDTH * done // total
    bar = ("█" * filled, "accent"), ("░" * (_PROGRESS_WIDTH - filled), "quiet")
    return Text.assemble(*bar, f" {done} of {counted(total, 'site')}")

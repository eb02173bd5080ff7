"""A list of proposed gates by job, with tick boxes, above the details of the chosen row."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from gatebench.discovery import CiOnly, Discovery, Proposal
from gatebench.text import counted, one_line, plain
from gatebench.tui.actions import priority_binding
from gatebench.tui.closes_once import ClosesOnce
from gatebench.tui.widgets.canvas import Canvas
from gatebench.tui.widgets.document import Document
from gatebench.tui.widgets.pager import Pager
from gatebench.tui.widgets.rows import Rows
from gatebench.tui.wording import clickable, fit, safe

# A short name, and its text.
Facts = list[tuple[str, str]]

_TICK_COLUMNS = 8
_LABEL_WIDTH = 10
# The lines that a tall screen keeps from the list, for the heading, the details and the keys.
_ROOM_FOR_THE_REST = 15


@dataclass(frozen=True)
class _Heading:
    title: str
    facts: Facts
    # The ids of the gates below it.
    gates: frozenset[str] = frozenset()


class ProposalScreen[Reply](ClosesOnce[Reply]):
    """A subclass gives the lines at the top and `action_accept`, and calls `show`."""

    BINDINGS = [
        priority_binding("space", "tick"),
        priority_binding("a", "tick_all"),
        priority_binding("enter", "accept"),
        priority_binding("q,escape", "leave"),
    ]
    # The key bar's words for enter and for q.
    accept_words, leave_words = "accept", "quit"

    def __init__(self) -> None:
        super().__init__()
        self.gates: Sequence[Proposal] = ()
        self.ticked: set[str] = set()
        self._entries: list[_Heading | Proposal | CiOnly] = []
        self._head = Canvas(self.head_lines)
        self._rows = Rows(self._row, self._describe)
        self._details = Pager()
        self._key_bar = Canvas(self._key_lines, id="keys")

    def head_lines(self, width: int) -> list[Text]:
        raise NotImplementedError

    @property
    def can_accept(self) -> bool:
        return bool(self.gates)

    def compose(self) -> ComposeResult:
        yield from (self._head, self._rows, self._details, self._key_bar)

    def on_resize(self) -> None:
        self._rows.styles.max_height = max(self.size.height // 2, self.size.height - _ROOM_FOR_THE_REST)

    def show(self, found: Discovery, gates: Sequence[Proposal], ticked: set[str], otherwise: Facts) -> None:
        """`otherwise` is shown if there is no gate."""
        self.gates, self.ticked, self._entries = gates, ticked, []
        for source, grouped in groupby(gates, key=lambda gate: gate.source):
            group = list(grouped)
            facts = [("", f"{counted(len(group), 'check')}. Space ticks them all, or none.")]
            self._entries += [_Heading(source, facts, frozenset(gate.id for gate in group)), *group]
        remarks = [*found.excuses(), *(("note", note) for note in found.notes)]
        if not gates:
            self._entries.append(_Heading("No gate to add", [*otherwise, *remarks]))
        if found.ci_only:
            names = [("", ", ".join(check.name for check in found.ci_only))]
            self._entries += [_Heading(f"{len(found.ci_only)} cannot run outside CI", names), *found.ci_only]
        if gates and remarks:
            self._entries.append(_Heading(counted(len(remarks), "note"), remarks))
        self._rows.show(len(self._entries), self._rows.cursor or int(bool(gates)))
        self._describe(self._rows.cursor)
        self.redraw()

    def redraw(self) -> None:
        self._rows.refresh()
        self._head.redraw()
        self._key_bar.redraw()

    def _key_lines(self, width: int) -> list[Text]:
        # Each key, with its words and its action.
        offered = []
        if self.can_accept:
            offered = [("space", "tick", "tick"), ("a", "all or none", "tick_all")]
            offered.append(("enter", self.accept_words, "accept"))
        offered.append(("q", self.leave_words, "leave"))
        parts = (clickable(Text.assemble((key, "key"), f" {words}"), act) for key, words, act in offered)
        return [Text("   ").join(parts)]

    def _row(self, index: int, width: int) -> Text:
        entry = self._entries[index]
        if isinstance(entry, _Heading):
            return safe(entry.title, "accent")
        name_width = min(max(width // 3, 20), max([12, *(len(gate.id) for gate in self.gates)]))
        if isinstance(entry, CiOnly):
            return Text.assemble("   ·  ", fit(safe(entry.name), name_width), "  ", safe(entry.why, "quiet"))
        name = fit(safe(entry.id, "bold"), name_width)
        if entry.id in self.ticked:
            return Text.assemble(("  [x] ", "good"), name, "  ", safe(one_line(entry.run)))
        words = (
            safe(entry.why_unticked, "doubt") if entry.why_unticked else safe(one_line(entry.run), "quiet")
        )
        return Text.assemble(("  [ ] ", "quiet"), name, "  ", words)

    def _describe(self, index: int) -> None:
        entry = self._entries[index]
        if isinstance(entry, _Heading):
            facts = entry.facts
        elif isinstance(entry, CiOnly):
            facts = [("check", entry.name), ("why", entry.why), ("job", entry.job), ("from", entry.origin)]
        else:
            facts = [
                ("gate", entry.id if entry.label == entry.id else f"{entry.label} ({entry.id})"),
                *entry.facts(),
            ]
        lines = []
        for label, words in facts:
            first, *rest = plain(words).expandtabs().split("\n")
            lines.append(Text.assemble((label.ljust(_LABEL_WIDTH), "quiet"), first))
            lines += [Text(" " * _LABEL_WIDTH + line) for line in rest]
        self._details.show(Document.of(*lines), index)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._rows and event.screen_x < _TICK_COLUMNS:
            self.action_tick()

    def action_tick(self) -> None:
        entry = self._entries[self._rows.cursor] if self._entries else None
        if isinstance(entry, Proposal):
            self._toggle({entry.id})
        elif isinstance(entry, _Heading):
            self._toggle(set(entry.gates))

    def action_tick_all(self) -> None:
        self._toggle({gate.id for gate in self.gates})

    def _toggle(self, ids: set[str]) -> None:
        wanted = self.ticked - ids if ids <= self.ticked else self.ticked | ids
        self.ticked = wanted | {gate.id for gate in self.gates if gate.registered}
        if self.ticked != wanted:
            self.app.notify("A gate of the registry runs as long as it is listed there.")
        self.redraw()

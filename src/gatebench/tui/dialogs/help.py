"""The help screen: the verdicts, the outcomes and the keys."""

from collections.abc import Iterator

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import ModalScreen

from gatebench.audit.results import Standing
from gatebench.proving.results import Outcome
from gatebench.running.result import Verdict
from gatebench.tui.actions import ACTIONS, Scope
from gatebench.tui.closes_once import ClosesOnce
from gatebench.tui.dialogs.dialog import STYLE
from gatebench.tui.widgets.canvas import Canvas, wrapped
from gatebench.tui.wording import badge, fit, outcome_badge, standing_badge
from gatebench.workbench.gate_state import GateStanding

_MEANINGS: dict[GateStanding, str] = {
    Verdict.REGRESSION: "It looked, and found a problem. Fails the build.",
    Verdict.CRASHED: "It timed out, died or did not start. Fails the build.",
    Verdict.UNMEASURABLE: "It could not look. Neither a pass nor a finding.",
    Verdict.INCONCLUSIVE: "A reading missed on a starved machine. Not a pass.",
    Verdict.STALE_BLOCK: "It passes under a block. Fails the build until lifted.",
    Verdict.BLOCKED: "It fails as its block expects, and waits on a person.",
    Verdict.PASS: "It looked, and found nothing.",
    "outdated": "A change came while it was paused or on request only.",
    "held": "It keeps triggering itself or another gate.",
}
_STANDINGS = {
    Standing.PROVEN: "An edit turns it red.",
    Standing.DEAD: "It, or a check that it starts, cannot fail.",
    Standing.UNPROVEN: "No edit that was tried turns it red.",
}
_OUTCOMES = {
    Outcome.KILLED: "A control went red: this failure path is guarded.",
    Outcome.SURVIVED: "Every control stayed green: it could die unnoticed.",
    Outcome.UNMEASURABLE: "No answer: a timeout, or no control that can be trusted.",
}
_SCOPES: dict[Scope, str] = {
    "gates": "Keys for the selected gate",
    "anywhere": "Keys for anywhere",
    "inspector": "Keys in the inspector",
    "tour": "Keys in a tour",
}
_MOVING = {
    "arrows, j k": "Select a gate or a row, or scroll. So does the mouse",
    "enter, tab": "Go into the tab below",
    "escape": "Go back",
}
_TERM_WIDTH = 16


class Help(ModalScreen[None], ClosesOnce[None]):
    """Sections of terms, each beside its meaning. The keys are the user's own."""

    BINDINGS = [Binding("escape,q,question_mark", "dismiss")]
    CSS_PATH = STYLE

    def __init__(self, keys: dict[str, str]) -> None:
        super().__init__()
        self._keys = keys

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as frame:
            frame.border_title = "Help"
            frame.border_subtitle = "↓ for the keys · escape closes"
            yield Canvas(self._lines)

    def _lines(self, width: int) -> list[Text]:
        lines: list[Text] = []
        for heading, entries in self._sections():
            lines += [Text(), *wrapped(self, Text.styled(heading, "bold"), width)]
            for term, meaning in entries:
                first, *rest = wrapped(self, Text(meaning), width - _TERM_WIDTH)
                lines.append(fit(term, _TERM_WIDTH) + first)
                lines += [Text(" " * _TERM_WIDTH) + line for line in rest]
        return lines[1:]

    def _sections(self) -> Iterator[tuple[str, list[tuple[Text, str]]]]:
        yield "What a gate says", [(badge(standing), meaning) for standing, meaning in _MEANINGS.items()]
        yield "What an audit finds", [(standing_badge(one), meaning) for one, meaning in _STANDINGS.items()]
        yield (
            "What becomes of a mutant: the gate with one failure made a success",
            [(outcome_badge(outcome), meaning) for outcome, meaning in _OUTCOMES.items()],
        )
        yield "Moving about", [(Text.styled(keys, "key"), about) for keys, about in _MOVING.items()]
        for scope, heading in _SCOPES.items():
            actions = [action for action in ACTIONS if action.scope == scope]
            yield heading, [(Text.styled(self._keys[action.name], "key"), action.about) for action in actions]

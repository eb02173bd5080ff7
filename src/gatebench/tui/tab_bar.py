"""The two lines between the board and the selected gate's tab."""

from collections.abc import Sequence

from rich.text import Text

from gatebench.text import counted, listed
from gatebench.tui.tabs.tab import Tab
from gatebench.tui.wording import clickable, dotted, fit, gate_badge, safe, spread
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.suite_state import ChangeEffect

_MOST_GATES_NAMED = 3


def divider(last_change: ChangeEffect | None, notes: Sequence[str], width: int) -> Text:
    """A rule across the screen, with what the last change did on its left, and the notes on its right."""
    right = _between_spaces(dotted(Text.styled(note, "accent") for note in notes))
    left = Text()
    if last_change:
        news = safe(_effect_in_words(last_change), "quiet")
        left = _between_spaces(fit(news, width - right.cell_len - 5, pad=False))
    rule = "─" * (width - left.cell_len - right.cell_len - 2)
    return Text.assemble(("─", "quiet"), left, (rule, "quiet"), right, ("─", "quiet"))


def _between_spaces(text: Text) -> Text:
    if not text:
        return text
    return Text.assemble(" ", text, " ")


def _effect_in_words(effect: ChangeEffect) -> str:
    first, *others = effect.changes
    what = str(first)
    if others:
        what = f"{first.path} and {len(others)} more changed"
    if not effect.gates:
        return f"{what} → no gate is affected"
    if len(effect.gates) > _MOST_GATES_NAMED:
        return f"{what} → {counted(len(effect.gates), 'gate')}"
    return f"{what} → {listed(effect.gates)}"


def tab_titles(tabs: Sequence[Tab], shown: Tab, state: GateState, width: int, *, with_badge: bool) -> Text:
    """The titles of the tabs, and at the other end the gate's name."""
    titles = Text()
    for tab in tabs:
        title = Text.styled(f"[{tab.title}]", "key") if tab is shown else Text(f" {tab.title} ")
        titles += clickable(title, f"act('show_{tab.title.lower()}')")
    room = width - titles.cell_len - 2
    name = safe(state.gate.title, "bold")
    if with_badge:
        name = Text.assemble(gate_badge(state), " ", name)
    if name.cell_len > room:
        name = safe(state.gate.id, "bold")
    return spread(titles, fit(name, room, pad=False), width - 1)

"""One gate, drawn as a row, in columns that are as wide as the suite's ids and labels need."""

from collections.abc import Sequence

from msgspec import Struct
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from gatebench.proving.judgement import UNTRIED
from gatebench.running.result import Verdict
from gatebench.suite.model import Gate
from gatebench.text import one_line
from gatebench.tui.gists import gist
from gatebench.tui.panes import Keys
from gatebench.tui.wording import fit, gate_badge, recent_marks, safe, score
from gatebench.workbench.gate_state import GateState

# `? UNMEASURABLE` and `○ outdated`, each with a space after it.
_LONG_BADGE, _SHORT_BADGE = 15, 11
_POINTER, _GAP = 2, 2
_USUAL_SCORE = 12
_LEAST_ID = 12
_LEAST_GIST = 30
# A shorter piece of a label or a gist says nothing.
_LEAST_PART = 10
# From this width on a row shows more of the recent verdicts, and below that one no `untried`.
_WIDE, _NARROW = 110, 60


class Columns(Struct, frozen=True):
    """The widths of a row's parts."""

    badge: int
    # A longer id runs on into the next column, up to `longest_id`.
    id: int
    longest_id: int
    # 0 if the labels do not fit beside the gists. Then the one that matters more comes first.
    label: int
    marks: int


def columns_for(states: Sequence[GateState], width: int) -> Columns:
    results = [state.result for state in states if state.result]
    is_short = all(result.is_clean or result.verdict == Verdict.BLOCKED for result in results)
    badge = _SHORT_BADGE if is_short else _LONG_BADGE
    room = width - _POINTER - badge - _USUAL_SCORE
    ids = sorted(cell_len(state.gate.id) for state in states)
    longest_id = max(room * 3 // 4, _LEAST_ID)
    id_width = min(ids[len(ids) * 2 // 3], longest_id)
    if ids[-1] <= max(room // 3, _LEAST_ID):
        id_width = ids[-1]
    room -= id_width + _GAP
    marks = 0
    if width >= _WIDE:
        marks = 8
    elif room > _LEAST_GIST + 4:
        marks = 4
    label = max(cell_len(_label(state.gate)) for state in states)
    if label + _GAP + _LEAST_GIST + marks > room:
        label = 0
    return Columns(badge, id_width, longest_id, label, marks)


def row(state: GateState, keys: Keys, columns: Columns, width: int, *, is_selected: bool) -> Text:
    """The verdict, the id and the score, and as much more as there is room for."""
    has_room = width >= _WIDE or (width >= _NARROW and state.is_clean)
    right = score(state, keys, names_a_key=is_selected and has_room)
    if columns.marks:
        right = Text.assemble(right, " ", fit(recent_marks(state, columns.marks), columns.marks))
    elif right.plain == UNTRIED and width < _NARROW:
        right = Text()
    name = Text.styled(_cut_in_the_middle(one_line(state.gate.id), columns.longest_id), "bold")
    room = width - _POINTER - columns.badge - right.cell_len - 2
    middle = fit(name, max(columns.id, name.cell_len))
    for part in _words(state, columns):
        if middle.cell_len + _GAP + min(part.cell_len, _LEAST_PART) <= room:
            middle = Text.assemble(middle, " " * _GAP, part)
    middle = fit(middle, room)
    pointer = ("▶ " if is_selected else "  ", "accent")
    line = fit(Text.assemble(pointer, fit(gate_badge(state), columns.badge), middle, " ", right), width)
    if is_selected:
        line.stylize_before("selected")
    return line


def _words(state: GateState, columns: Columns) -> list[Text]:
    parts = [Text(_label(state.gate)), gist(state)]
    if columns.label:
        parts[0] = fit(parts[0], columns.label)
    elif state.held or state.outdated or (state.result and not state.result.is_clean):
        parts.reverse()
    return [part for part in parts if part]


def _label(gate: Gate) -> str:
    return "" if gate.label == gate.id else one_line(gate.label)


def _cut_in_the_middle(name: str, width: int) -> str:
    """Long ids often share their start, and differ at the end."""
    if cell_len(name) <= width:
        return name
    start = (width - 1) // 3
    return f"{set_cell_size(name, start)}…{set_cell_size(name[::-1], width - 1 - start)[::-1]}"


def heading(tag: str, count: int, width: int) -> Text:
    words = Text.assemble(("─ ", "quiet"), safe(tag, "key"), (f" · {count} ", "quiet"))
    return fit(Text.assemble(words, ("─" * (width - words.cell_len), "quiet")), width)

"""Lays the gates out on the board: as panes or as rows, in how many columns, and under which headings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct
from rich.cells import cell_len
from textual.geometry import Size

from gatebench.tui.gate_list import by_tag
from gatebench.tui.panes import PANE_HEIGHT
from gatebench.workbench.gate_state import GateState

_NARROWEST_PANE = 26
_USUAL_PANE = 40
_WIDEST_PANE = 60
_PANE_FRAME = 4
_NARROWEST_ROW = 78
# To scroll by this share is better than to halve every row.
_OVERFLOW_TO_SCROLL = 1.25


class BoardRoom(Struct, frozen=True):
    """Panes may take `usual_height` lines, and rows `most_height`."""

    width: int
    usual_height: int
    most_height: int
    # `most_height` under the Output tab. Rows are arranged by this, so that they stay put as the tab changes.
    full_height: int


@dataclass(frozen=True)
class Band:
    """A strip across the board: some gates side by side, or the heading of a group."""

    top: int
    states: Sequence[GateState] = ()
    tag: str = ""
    tag_count: int = 0


@dataclass(frozen=True)
class BoardLayout:
    """`cell` is the size of one gate. `height` is that of all the bands, of which `shown_height` is seen."""

    bands: Sequence[Band] = ()
    cell: Size = Size(0, 1)  # noqa: RUF009
    height: int = 0
    shown_height: int = 0
    is_grouped: bool = False


def lay_out(states: Sequence[GateState], room: BoardRoom, wants_groups: bool | None) -> BoardLayout:
    """Unless `wants_groups` says otherwise, rows are grouped if that pushes none out of view."""
    groups = by_tag(states)
    if wants_groups:
        return _as_panes(groups, room) or _as_rows(groups, room)
    as_one = {"": list(states)}
    if panes := _as_panes(as_one, room):
        return panes
    if wants_groups is None and len(groups) > 1:
        grouped = _as_rows(groups, room)
        if grouped.height <= room.full_height:
            return grouped
    return _as_rows(as_one, room)


def _as_panes(groups: dict[str, list[GateState]], room: BoardRoom) -> BoardLayout | None:
    """None unless they all fit, each wide enough for a label of the usual length."""
    gates = [state.gate for states in groups.values() for state in states]
    if not gates or len(gates) > room.usual_height * room.width // (PANE_HEIGHT * _NARROWEST_PANE):
        return None
    longest = max(cell_len(gate.label) for gate in gates) + _PANE_FRAME
    narrowest = max(_NARROWEST_PANE, min(longest, _USUAL_PANE))
    for columns in range(max(1, min(len(gates), room.width // _USUAL_PANE)), room.width // narrowest + 1):
        width = min(room.width // columns, max(_WIDEST_PANE, room.width // len(gates)))
        layout = _banded(groups, columns, Size(width, PANE_HEIGHT), room.usual_height)
        if layout.height == layout.shown_height:
            return layout
    return None


def _as_rows(groups: dict[str, list[GateState]], room: BoardRoom) -> BoardLayout:
    count = sum(map(len, groups.values()))
    columns = 1
    if count > room.full_height * _OVERFLOW_TO_SCROLL:
        columns = max(1, min(room.width // _NARROWEST_ROW, math.ceil(count / room.full_height)))
    # It takes one more line sooner than scroll by one.
    layout = _banded(groups, columns, Size(room.width // columns, 1), room.most_height + 1)
    if layout.height > layout.shown_height:  # so it has a scroll bar
        return _banded(groups, columns, Size((room.width - 1) // columns, 1), room.most_height)
    return layout


def _banded(groups: dict[str, list[GateState]], columns: int, cell: Size, most_height: int) -> BoardLayout:
    bands, top = [], 0
    for tag, states in groups.items():
        if tag:
            bands.append(Band(top, tag=tag, tag_count=len(states)))
            top += 1
        for start in range(0, len(states), columns):
            bands.append(Band(top, states[start : start + columns]))
            top += cell.height
    return BoardLayout(bands, cell, top, min(top, most_height), is_grouped="" not in groups)

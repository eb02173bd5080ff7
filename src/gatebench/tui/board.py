"""Every gate at a glance: a pane for each, or rows when panes do not fit."""

from bisect import bisect_right
from collections.abc import Callable

from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip

from gatebench.tui.actions import priority_binding
from gatebench.tui.board_layout import Band, BoardLayout, BoardRoom, lay_out
from gatebench.tui.gate_rows import Columns, columns_for, heading, row
from gatebench.tui.panes import PANE_HEIGHT, appearance, pane
from gatebench.tui.widgets.canvas import strip_of
from gatebench.tui.widgets.rows import JUMPS
from gatebench.tui.widgets.scroller import Scroller
from gatebench.workbench.gate_state import GateState


class Board(Scroller, can_focus=True):
    """Draws a `BoardLayout`, and moves the selection in it."""

    BINDINGS = [
        priority_binding("up,k", "move_bands(-1)"),
        priority_binding("down,j", "move_bands(1)"),
        priority_binding("left,h", "move(-1)"),
        priority_binding("right,l", "move(1)"),
        *JUMPS,
    ]

    def __init__(self, on_select: Callable[[str], None], keys: dict[str, str]) -> None:
        super().__init__()
        # In the order in which they are drawn.
        self.states: list[GateState] = []
        # None until the user has chosen.
        self.wants_groups: bool | None = None
        self._on_select, self._keys = on_select, keys
        self._selected: GateState | None = None
        self._laid_out = BoardLayout()
        # Those of the rows. None while there are panes.
        self._columns: Columns | None = None
        self._selected_place: object = None
        # By gate: what it was drawn from, and its lines. Drawing them all anew would delay every key.
        self._cells: dict[str, tuple[object, list[Strip]]] = {}

    @property
    def is_grouped(self) -> bool:
        return self._laid_out.is_grouped

    @property
    def unseen(self) -> int:
        """How many gates are out of view."""
        if not self.size.height:
            return 0
        first = self.scroll_offset.y
        last = first + self.size.height - self._laid_out.cell.height
        return sum(len(band.states) for band in self._laid_out.bands if not first <= band.top <= last)

    def show(self, states: list[GateState], selected: str | None, room: BoardRoom) -> None:
        layout = self._laid_out = lay_out(states, room, self.wants_groups)
        self.states = [state for band in layout.bands for state in band.states]
        self._selected = next((state for state in states if state.gate.id == selected), None)
        self._columns = None
        if states and layout.cell.height != PANE_HEIGHT:
            self._columns = columns_for(states, layout.cell.width)
        self.virtual_size = Size(0, layout.height)
        self.styles.height = layout.shown_height
        band = self._selected_band()
        place = band and (band.top, layout.shown_height)
        if place != self._selected_place:
            self._selected_place = place
            self._reveal()
            self.call_after_refresh(self._reveal)
        self.refresh()

    def _selected_band(self) -> Band | None:
        return next((band for band in self._laid_out.bands if self._selected in band.states), None)

    def _band_at(self, y: int) -> Band | None:
        if not 0 <= y < self._laid_out.height:
            return None
        bands = self._laid_out.bands
        return bands[bisect_right(bands, y, key=lambda band: band.top) - 1]

    def _reveal(self) -> None:
        """With the heading above it, if it is the first of its group."""
        if band := self._selected_band():
            above = self._band_at(band.top - 1)
            top = above.top if above and above.tag and self._laid_out.shown_height > 1 else band.top
            height = band.top + self._laid_out.cell.height - top
            self.scroll_to_region(Region(0, top, 1, height), animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        band, width = self._band_at(y), self.size.width
        strips = []
        if band and band.tag:
            strips = [strip_of(self, heading(band.tag, band.tag_count, width), width)]
        elif band:
            strips = [self._drawn(state)[y - band.top] for state in band.states]
        return Strip.join(strips).adjust_cell_length(width, self.visual_style.rich_style)

    def _drawn(self, state: GateState) -> list[Strip]:
        is_selected, width = state is self._selected, self._laid_out.cell.width
        looks = appearance(state, self._keys), is_selected, width, self._columns
        drawn_from, strips = self._cells.get(state.gate.id, (None, []))
        if drawn_from != looks:
            if self._columns:
                lines = [row(state, self._keys, self._columns, width, is_selected=is_selected)]
            else:
                lines = pane(state, self._keys, width, is_selected=is_selected)
            strips = [strip_of(self, line, width) for line in lines]
            self._cells[state.gate.id] = looks, strips
        return strips

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._cells = {}

    def action_move(self, by: int) -> None:
        if self.states:
            index = self.states.index(self._selected) + by if self._selected else 0
            self._on_select(self.states[max(0, min(index, len(self.states) - 1))].gate.id)

    def action_move_bands(self, by: int) -> None:
        """It keeps to its column. Past the first or the last band, it goes to the first or the last gate."""
        bands, here = [band for band in self._laid_out.bands if band.states], self._selected_band()
        if here and self._selected and 0 <= (index := bands.index(here) + by) < len(bands):
            states = bands[index].states
            self._on_select(states[min(here.states.index(self._selected), len(states) - 1)].gate.id)
        else:
            self.action_move(by * len(self.states))

    def action_page(self, by: int) -> None:
        self.action_move_bands(by * max(1, self.size.height // self._laid_out.cell.height))

    def on_click(self, event: events.Click) -> None:
        band = self._band_at(event.y + self.scroll_offset.y)
        column = event.x // max(1, self._laid_out.cell.width)
        if band and column < len(band.states):
            self._on_select(band.states[column].gate.id)

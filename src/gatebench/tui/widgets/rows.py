"""A list with a cursor, for any number of rows."""

from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.strip import Strip

from gatebench.tui.actions import priority_binding
from gatebench.tui.widgets.canvas import strip_of
from gatebench.tui.widgets.scroller import Scroller
from gatebench.tui.wording import fit

_FAR = 10**9
# For any widget with a cursor, and the actions `page` and `move`.
JUMPS = (
    priority_binding("pageup", "page(-1)"),
    priority_binding("pagedown", "page(1)"),
    priority_binding("home,g", f"move({-_FAR})"),
    priority_binding("end,G", f"move({_FAR})"),
)


class Rows(Scroller, can_focus=True):
    """It holds only a count and a cursor, and asks for the rows that are in view."""

    DEFAULT_CSS = "Rows { overflow-x: hidden; overflow-y: auto; }"
    BINDINGS = [
        priority_binding("up,k", "move(-1)"),
        priority_binding("down,j", "move(1)"),
        *JUMPS,
    ]

    def __init__(self, draw: Callable[[int, int], Text], on_move: Callable[[int], object]) -> None:
        """`draw` takes a row's index and the width. `on_move` is called when the user moves the cursor."""
        super().__init__()
        self.count = 0
        self.cursor = 0
        self._draw = draw
        self._on_move = on_move

    def show(self, count: int, cursor: int) -> None:
        before = self.count, self.cursor
        self.count = count
        self.cursor = max(0, min(cursor, count - 1))
        self.virtual_size = Size(0, count)
        if before != (self.count, self.cursor):
            self._reveal()
            self.call_after_refresh(self._reveal)
        self.refresh()

    def _reveal(self) -> None:
        top, height = self.scroll_offset.y, self.size.height
        if height and not top <= self.cursor < top + height:
            self.scroll_to(
                y=min(self.cursor, max(top, self.cursor - height + 1)), animate=False, immediate=True
            )

    def on_resize(self) -> None:
        self._reveal()

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if index >= self.count:
            return Strip.blank(width, self.visual_style.rich_style)
        is_cursor = index == self.cursor
        line = Text.assemble(
            ("▶ " if is_cursor else "  ", "accent"), fit(self._draw(index, width - 2), width - 2)
        )
        if is_cursor:
            line.stylize_before("selected")
        return strip_of(self, line, width)

    def action_move(self, by: int) -> None:
        if self.count:
            self.show(self.count, self.cursor + by)
            self._on_move(self.cursor)

    def action_page(self, by: int) -> None:
        self.action_move(by * max(1, self.size.height - 1))

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot is not None and spot.y + self.scroll_offset.y < self.count:
            self.action_move(spot.y + self.scroll_offset.y - self.cursor)

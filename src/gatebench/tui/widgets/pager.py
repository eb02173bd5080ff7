"""Scrolling text, with wrapping, following and search."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator

from rich.cells import cell_len, chop_cells
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.strip import Strip

from gatebench.tui.widgets.canvas import strip_of
from gatebench.tui.widgets.document import Document
from gatebench.tui.widgets.scroller import Scroller


class Pager(Scroller, can_focus=True):
    """Shows a `Document`. While it `follows`, it stays scrolled to the end."""

    DEFAULT_CSS = "Pager { overflow-x: auto; overflow-y: auto; padding-left: 1; }"
    BINDINGS = [
        Binding("k", "scroll_up"),
        Binding("j", "scroll_down"),
        Binding("g", "scroll_home"),
        Binding("G", "scroll_end"),
    ]

    def __init__(self, *, wraps: bool = True, on_pick: Callable[[int], None] = lambda _: None) -> None:
        """`on_pick` is called with the index of a line that is clicked."""
        super().__init__()
        self.document = Document()
        self.wraps = wraps
        self.follows = False
        # The line that stands out: a finding, or a match.
        self.mark: int | None = None
        self.matches: list[int] = []
        self._on_pick = on_pick
        self._pattern: re.Pattern[str] | None = None
        self._subject: object = None
        # For each row of the screen: a line's index, and the start and end of its part of that line.
        self._rows: list[tuple[int, int, int]] = []
        self._styled: dict[int, Text] = {}
        self._width = 0
        self._wanted_line: int | None = None

    def show(self, document: Document, subject: object = None) -> None:
        """Shows the document from its top, or from where the user is if its subject is the same."""
        is_new = subject != self._subject
        self._subject = subject
        if document == self.document and not is_new:
            return
        self.document = document
        self._styled = {}
        if is_new:
            self.mark = None
            self.scroll_to(0, 0, animate=False, immediate=True)
        self._find_matches()
        self.lay_out()

    def lay_out(self) -> None:
        """Breaks the lines into rows for the present width."""
        self._width = self.size.width - 1  # room for the scroll bar, so that it moves no word
        lines = self.document.plain if self._width > 0 else ()
        if self.wraps:
            self._rows = []
            for index, line in enumerate(lines):
                self._rows += [(index, start, end) for start, end in _parts(line, self._width)]
            self.virtual_size = Size(0, len(self._rows))
        else:
            self._rows = [(index, 0, len(line)) for index, line in enumerate(lines)]
            self.virtual_size = Size(max(map(cell_len, lines), default=0), len(self._rows))
        self._scroll_as_wanted()
        self.call_after_refresh(self._scroll_as_wanted, done=True)
        self.refresh()

    def on_resize(self) -> None:
        if self.size.width - 1 != self._width:
            self.lay_out()
        else:
            self._scroll_as_wanted()

    def reveal(self, line: int) -> None:
        self.follows = False
        self._wanted_line = line
        self._scroll_as_wanted()
        self.call_after_refresh(self._scroll_as_wanted, done=True)
        self.refresh()

    def _scroll_as_wanted(self, *, done: bool = False) -> None:
        """Scrolls to the end or to the wanted line.

        The size that bounds scrolling may be known only after the next layout, so it is `done` only then.
        """
        height = self.scrollable_content_region.height
        if self.follows:
            self.scroll_to(y=len(self._rows), animate=False, immediate=True)
        elif self._wanted_line is not None and height and self._rows:
            row = bisect_left(self._rows, (self._wanted_line, 0, 0))
            if not 0 < row - self.scroll_offset.y < height - 2:
                self.scroll_to(y=row - (height - 1) // 2, animate=False, immediate=True)
            if done:
                self._wanted_line = None

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value < min(old_value, len(self._rows) - self.size.height):
            self.follows = False

    def search(self, words: str) -> None:
        """Finds the words, and marks the first match. Case counts only if they have a capital."""
        flags = re.IGNORECASE if words == words.lower() else 0
        self._pattern = re.compile(re.escape(words), flags) if words else None
        self._find_matches()
        self.mark = None
        self.step_through(self.matches, 1)
        self.refresh()

    def step_through(self, lines: list[int], by: int) -> None:
        """Marks the next or previous of these lines, going round at the end."""
        if not lines:
            return
        mark = -1 if self.mark is None else self.mark
        if by > 0:
            self.mark = lines[bisect_left(lines, mark + 1) % len(lines)]
        else:
            self.mark = lines[bisect_left(lines, mark) - 1]
        self.reveal(self.mark)
        found = self._pattern and self._pattern.search(self.document.plain[self.mark])
        if found and not self.wraps:
            self.scroll_to(x=found.end() - self._width + 10, animate=False, immediate=True)

    def _find_matches(self) -> None:
        self.matches = []
        if pattern := self._pattern:
            self.matches = [index for index, line in enumerate(self.document.plain) if pattern.search(line)]

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.size.width
        if row >= len(self._rows):
            return Strip.blank(width, self.visual_style.rich_style)
        index, start, end = self._rows[row]
        if index not in self._styled:
            self._styled[index] = self.document.styled(index)
        text = self._styled[index][start:end]
        if self._pattern:
            for found in self._pattern.finditer(self.document.plain[index], max(0, start - 200), end + 200):
                if found.end() > start:
                    text.stylize("match", max(0, found.start() - start), found.end() - start)
        if start:
            text.pad_left(_indent(self.document.plain[index], self._width))
        if index == self.mark:
            text.stylize("bold")
            text.pad_right(width)
            text.stylize_before("selected")
        return strip_of(self, text, width, self.scroll_offset.x)

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot is not None and spot.y + self.scroll_offset.y < len(self._rows):
            self._on_pick(self._rows[spot.y + self.scroll_offset.y][0])


def _indent(line: str, width: int) -> int:
    """How far the later rows of a wrapped line are indented: as far as the line, up to a third."""
    head = line[: width // 3]
    return len(head) - len(head.lstrip(" "))


def _parts(line: str, width: int) -> Iterator[tuple[int, int]]:
    """The start and end of each row of a line. A row ends after a space, if its second half has one."""
    start = 0
    while True:
        room = width - _indent(line, width) if start else width
        piece = line[start : start + room]
        fits = len(piece) if piece.isascii() else len(chop_cells(piece, room)[0]) or 1
        if start + fits >= len(line):
            yield start, len(line)
            return
        space = line.rfind(" ", start + fits // 2, start + fits + 1)
        end = space + 1 if space > 0 else start + fits
        yield start, end
        start = end

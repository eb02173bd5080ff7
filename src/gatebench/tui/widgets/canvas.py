"""Lines of text drawn straight to the screen: no markup is read, and only visible lines cost anything."""

from collections.abc import Callable
from functools import lru_cache

from rich.console import Console
from rich.style import Style
from rich.text import Span, Text
from textual import events
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from gatebench.tui.wording import fit


def strip_of(widget: Widget, text: Text, width: int, scrolled: int = 0) -> Strip:
    """The text as a line of the widget: `width` cells, from the cell `scrolled` on."""
    whole = Text.assemble(text)  # `render` leaves out the style of a text that has no spans
    base, console = widget.visual_style.rich_style, widget.app.console
    return cached_strip(console, whole.plain, tuple(whole.spans), base, scrolled, scrolled + width)


@lru_cache(maxsize=1024)
def cached_strip(
    console: Console, words: str, spans: tuple[Span, ...], base: Style, start: int, end: int
) -> Strip:
    """Renders a line. Most lines of a frame were in the last one. Clear it when the named styles change."""
    segments = Text(words, spans=list(spans)).render(console)
    return Strip(segments).apply_style(base).crop_extend(start, end, base)


def wrapped(widget: Widget, text: Text, width: int, most: int | None = None) -> list[Text]:
    """The text as lines of this width. If there are more than `most`, the last kept ends in an ellipsis."""
    lines = list(text.wrap(widget.app.console, max(1, width), overflow="fold"))
    if most and len(lines) > most:
        last = lines[most - 1]
        last.rstrip()
        return [*lines[: most - 1], fit(Text.assemble(last, " ", lines[most], "…"), width, pad=False)]
    return lines


class Canvas(Widget):
    """A widget that shows the lines that `draw` gives for its width, and is as tall as they are."""

    DEFAULT_CSS = "Canvas { height: auto; }"
    ALLOW_SELECT = False

    def __init__(self, draw: Callable[[int], list[Text]], id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw = draw
        # The width that it was last drawn for, and the lines.
        self._drawn: tuple[int, list[Text]] = (-1, [])

    def redraw(self) -> None:
        width, before = self._drawn
        if width < 0:
            return  # it has not been laid out yet
        lines = self._draw(width)
        if lines != before:
            self._drawn = width, lines
            self.refresh(layout=len(lines) != len(before))

    def _lines(self, width: int) -> list[Text]:
        if width != self._drawn[0]:
            self._drawn = width, self._draw(width)
        return self._drawn[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        lines = self._lines(width)
        return strip_of(self, lines[y] if y < len(lines) else Text(), width)

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.screen.run_action(action)

"""The tour's side panel."""

from itertools import cycle

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widget import Widget

from gatebench.text import plain
from gatebench.tui.key_bar import key_hints
from gatebench.tui.widgets.canvas import Canvas, wrapped
from gatebench.tui.wording import safe, spread
from gatebench.workbench.tour import Tour

# From this height of the screen on, the step's title has blank lines around it.
_TALL = 30


class TourPanel(Widget):
    """The step's title, text and status, above the tour's keys."""

    def __init__(self, tour: Tour, keys: dict[str, str]) -> None:
        super().__init__()
        self._tour = tour
        self._keys = keys
        self._body = Canvas(self._body_lines)
        self._hints = Canvas(self._hint_lines)
        self._scroller = VerticalScroll(self._body, can_focus=False)
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield self._scroller
        yield self._hints

    def redraw(self) -> None:
        self._body.redraw()
        self._hints.redraw()
        tour = self._tour
        shown = (tour.index, tour.has_happened, tour.error)
        if shown == self._shown:
            return
        self._shown = shown
        # The status is at the end.
        if tour.has_happened or tour.error:
            self._scroller.scroll_end(animate=False)
        else:
            self._scroller.scroll_home(animate=False)

    def _body_lines(self, width: int) -> list[Text]:
        tour = self._tour
        title = [safe(tour.step.title, "key")]
        if self.app.size.height >= _TALL:
            title = [Text(), *title, Text()]
        text = _prose(tour.step.text)
        if tour.has_happened:
            text.stylize("quiet")
        count = Text.styled(f"{tour.index + 1}/{len(tour.steps)}", "quiet")
        lines = [spread(safe(tour.title, "quiet"), count, width)]
        for paragraph in (*title, text, Text(), self._status()):
            lines += wrapped(self, paragraph, width)
        return lines

    def _status(self) -> Text:
        tour = self._tour
        if tour.error:
            return safe(f"✗ {tour.error}", "bad")
        if tour.has_happened:
            is_last = tour.index == len(tour.steps) - 1
            return Text.assemble(("✓ The end. " if is_last else "✓ Done. ", "good"), _prose(tour.step.lesson))
        if tour.is_doing:
            return Text.styled("▸ Doing it…", "quiet")
        if tour.is_replaying:
            return Text.styled("▸ Redoing the steps before…", "quiet")
        if not tour.is_ready:
            return Text.styled("▸ Getting ready…", "quiet")
        return Text.styled("○ Waiting for you", "quiet")

    def _hint_lines(self, width: int) -> list[Text]:
        rows = (("do_step", "next_step", "previous_step"), ("reset_step", "hide_tour"))
        return [key_hints(names, self._keys) for names in rows]


def _prose(words: str) -> Text:
    """The words, with what is between backticks styled as code."""
    parts = plain(words).expandtabs().split("`")
    return Text.assemble(*zip(parts, cycle(["", "accent"])))

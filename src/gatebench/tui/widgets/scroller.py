"""The base of every scrolling widget."""

from textual.scroll_view import ScrollView


class Scroller(ScrollView):
    """Textual's ScrollView, with two faults of its scroll bar mended."""

    ALLOW_SELECT = False

    @property
    def allow_vertical_scroll(self) -> bool:
        """Always. Textual drops a scroll that is asked for before the layout has shown the bar."""
        return True

    def watch_show_vertical_scrollbar(self, is_shown: bool) -> None:
        """Moves a bar that comes back to the present position. Textual does not move a hidden one."""
        if is_shown:
            self.vertical_scrollbar.position = self.scroll_y

"""The list in which a command or a theme is searched for."""

from textual.command import CommandPalette

from gatebench.tui.closes_once import ClosesOnce


class Palette(CommandPalette, ClosesOnce[None]):
    """Textual's palette, which also tells the input queue when its list is ready."""

    @property
    def is_searching(self) -> bool:
        """The list does not show the matches for what has been typed yet."""
        return any(worker.node is self and not worker.is_finished for worker in self.workers)

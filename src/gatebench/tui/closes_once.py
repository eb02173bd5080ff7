"""A screen that gives one answer at most."""

from textual.await_complete import AwaitComplete
from textual.screen import Screen


class ClosesOnce[Reply](Screen[Reply]):
    """The base of every screen that is opened over another."""

    # It is writing a file, and may close when that is done. Keys wait until then.
    is_saving = False

    def dismiss(self, result: Reply | None = None) -> AwaitComplete:
        """Ends the screen's work and closes it, unless it is closed already.

        Textual lets the workers run on for a moment, and a second dismissal closes the screen below.
        """
        if not self.is_active:
            return AwaitComplete()
        self.workers.cancel_node(self)
        return super().dismiss(result)

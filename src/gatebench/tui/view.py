"""What the gates view, the inspector and the coverage view have in common."""

from textual.message import Message
from textual.widget import Widget

from gatebench.running.findings import Finding
from gatebench.tui.editor import open_editor
from gatebench.workbench.bench import Workbench


class View(Widget):
    """The middle of the screen. It only reads the workbench, and makes requests of it."""

    class Changed(Message):
        """Asks for the screen to be drawn again. If the view `is_drawn` already, only the rest is."""

        def __init__(self, *, is_drawn: bool = False) -> None:
            super().__init__()
            self.is_drawn = is_drawn

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__()
        self.bench = bench
        # By action: its key.
        self.keys = keys

    @property
    def offers(self) -> tuple[str, ...]:
        """The actions for the key bar, the most useful first."""
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def take_focus(self) -> None:
        raise NotImplementedError

    def say(self, message: str) -> None:
        self.app.notify(message)

    def edit_at(self, place: Finding) -> None:
        open_editor(self.app, self.bench.root, place.path, place.line)

    def open_block_dialog(self, gate_id: str) -> None:
        from gatebench.tui.dialogs.block import BlockDialog

        self.app.push_screen(BlockDialog(self.bench, gate_id))

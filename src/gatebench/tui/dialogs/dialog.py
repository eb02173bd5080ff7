"""What the forms have in common: the frame, the buttons and a line for a message."""

from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Label, Static

from gatebench.text import one_line, plain
from gatebench.tui.actions import priority_binding
from gatebench.tui.closes_once import ClosesOnce

STYLE = Path(__file__).with_name("style.tcss")


class Dialog[Reply](ModalScreen[Reply], ClosesOnce[Reply]):
    """A subclass gives the fields and the buttons. A cancelled dialog closes with None."""

    BINDINGS = [
        Binding("escape", "cancel"),
        priority_binding("tab", "app.focus_next"),
        priority_binding("shift+tab", "app.focus_previous"),
    ]
    CSS_PATH = STYLE
    AUTO_FOCUS = "Input"

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading
        self._message = Static(classes="message")

    def fields(self) -> ComposeResult:
        raise NotImplementedError

    def buttons(self) -> list[tuple[str, str]]:
        """Each label, and its action. Enter in a field takes the first."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as frame:
            frame.border_title = Text(one_line(self._heading))
            frame.border_subtitle = "tab moves · enter accepts · escape cancels"
            yield from self.fields()
            yield self._message
            with Horizontal(classes="buttons"):
                for label, action in (*self.buttons(), ("Cancel", "cancel")):
                    yield Button(label, id=action, action=f"screen.{action}", compact=True)

    async def on_input_submitted(self) -> None:
        await self.run_action(self.buttons()[0][1])

    def show_message(self, message: str, style: str = "bad", output: str = "") -> None:
        self._message.update(Text.assemble((plain(message), style), (f"\n{output}".rstrip(), "quiet")))

    def action_cancel(self) -> None:
        self.dismiss(None)


def field(label: str, widget: Widget) -> Horizontal:
    return Horizontal(Label(label), widget, classes="field")


def note(words: str) -> Static:
    return Static(Text(plain(words)), classes="note")

"""One question, with one line for its answer."""

from textual.app import ComposeResult
from textual.widgets import Input

from gatebench.tui.dialogs.dialog import Dialog, note


class Prompt(Dialog[str]):
    """It closes with what was typed."""

    def __init__(self, heading: str, question: str, value: str) -> None:
        super().__init__(heading)
        self._question = question
        self._value = value

    def fields(self) -> ComposeResult:
        yield note(self._question)
        yield Input(self._value, compact=True)

    def buttons(self) -> list[tuple[str, str]]:
        return [("Show", "accept")]

    def action_accept(self) -> None:
        self.dismiss(self.query_one(Input).value)

"""The dialog that declares, edits or lifts a block."""

from collections.abc import Awaitable
from datetime import date

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Input, OptionList

from gatebench.errors import UserError
from gatebench.exemptions.blocks import BlockFieldError, new_block
from gatebench.running.result import Result
from gatebench.text import one_line, plain
from gatebench.tui.dialogs.dialog import Dialog, field, note
from gatebench.workbench.bench import Workbench

_MOST_OFFERED = 200
_LONGEST_OFFER = 200
_HINTS = {
    "reason": "Who or what it waits on (required)",
    "expect": "Only a failure that prints this is excused",
    "owner": "Who to ask",
    "until": "Its last day, as 2027-01-31",
}


class BlockDialog(Dialog[None]):
    """It offers the lines of a failing gate's output as the block's `expect`."""

    def __init__(self, bench: Workbench, gate_id: str) -> None:
        self._bench = bench
        self._gate_id = gate_id
        self._block = bench.suite.blocks.get(gate_id)
        super().__init__(f"The block on {gate_id}" if self._block else f"Block {gate_id}")
        self._offered: list[str] = []
        state = bench.states.get(gate_id)
        if state and state.result and state.result.exit_code:
            self._offered = _lines_to_expect(state.result)
        self._saved = {key: str(getattr(self._block, key, None) or "") for key in _HINTS}

    def fields(self) -> ComposeResult:
        yield note("A block says that this gate is red and waits on a person, so the build goes on.")
        for key, hint in _HINTS.items():
            yield field(key, Input(one_line(self._saved[key]), hint, id=key, compact=True))
            if key == "expect" and self._offered:
                lines = (Text(line.expandtabs(), no_wrap=True, overflow="ellipsis") for line in self._offered)
                yield field("or pick", OptionList(*lines, compact=True))

    def buttons(self) -> list[tuple[str, str]]:
        if self._block:
            return [("Save", "save"), ("Lift the block", "lift")]
        return [("Save", "save")]

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        expect = self.query_one("#expect", Input)
        expect.value = self._offered[event.option_index]
        expect.focus()

    def _typed(self, key: str) -> str | None:
        """A field's value, or None if it is empty. One that was left alone keeps its line breaks."""
        typed = self.query_one(f"#{key}", Input).value
        if typed == one_line(self._saved[key]):
            return self._saved[key] or None
        return typed.strip() or None

    async def action_save(self) -> None:
        reason, expect, owner, until = map(self._typed, _HINTS)
        try:
            last_day = date.fromisoformat(until) if until else None
        except ValueError:
            self.show_message(f"until: '{until}' is not a date such as 2027-01-31.")
            return
        try:
            block = new_block(reason or "", expect, owner, last_day)
        except BlockFieldError as error:
            self.show_message("A block needs a reason." if error.field == "reason" else str(error))
            return
        await self._save(self._bench.set_block(self._gate_id, block, replacing=self._block))

    async def action_lift(self) -> None:
        await self._save(self._bench.lift_block(self._gate_id))

    async def _save(self, edit: Awaitable[None]) -> None:
        """Closes once the edit is made. If it is refused, the dialog stays open and says why."""
        self.is_saving = True
        try:
            await edit
            self.dismiss(None)
        except UserError as error:
            self.show_message(str(error))
        finally:
            self.is_saving = False


def _lines_to_expect(result: Result) -> list[str]:
    lines = []
    for line in plain(result.output).split("\n"):
        # A stand-in for an unprintable character is not in the real output, so it would never match.
        if printable := line.partition("\ufffd")[0].strip():
            lines.append(printable[:_LONGEST_OFFER])
    return list(dict.fromkeys(lines))[:_MOST_OFFERED]

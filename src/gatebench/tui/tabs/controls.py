"""The Controls tab: what the gate's audit found, and each of its controls with what that last printed."""

from collections.abc import Callable

from msgspec import Struct
from rich.text import Text

from gatebench.errors import UserError
from gatebench.proving.controls import controls_of
from gatebench.proving.results import ControlResult
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import counted
from gatebench.tui.tabs.audit_rows import AuditRow, audit_rows
from gatebench.tui.tabs.tab import ListTab, hint
from gatebench.tui.widgets.document import Document
from gatebench.tui.wording import dotted, fit, safe
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.proof import LiveProof


class _ControlRow(Struct, frozen=True):
    """A declared control, with its last result if it has one."""

    sort: str
    name: str
    result: ControlResult | None


class ControlsTab(ListTab):
    """When the results change, the cursor goes to the first control that fails."""

    title = "Controls"
    offers = ("prove", "add_fault", "next_item", "mutate", "inspect", "edit", "search", "zoom")
    _state: GateState | None = None
    _listed: list[_ControlRow] = []
    _audited: list[AuditRow] = []

    def show(self, state: GateState) -> None:
        listed, audited = _control_rows(state), audit_rows(state, self.keys)
        is_new_gate = state is not self._state
        cursor = 0 if is_new_gate or audited != self._audited else self.rows.cursor
        if is_new_gate or listed != self._listed:
            rows = enumerate(listed, len(audited))
            cursor = next((index for index, row in rows if row.result and not row.result.ok), cursor)
        self._state, self._listed, self._audited = state, listed, audited
        self.list_rows(len(audited) + len(listed), cursor)
        self.choose(self.rows.cursor)

    def draw_row(self, index: int, width: int) -> Text:
        assert self._state is not None
        if index < len(self._audited):
            return self._audited[index].line
        row = self._listed[index - len(self._audited)]
        status = fit(_status(self._state.proof, row.result), 11)
        return Text.assemble(status, (f"{row.sort:<8}", "quiet"), safe(row.name))

    def choose(self, index: int) -> None:
        assert self._state is not None
        if index < len(self._audited):
            document = Document.of(*self._audited[index].details)
        elif self._listed:
            row = self._listed[index - len(self._audited)]
            document = Document.of(safe(row.name, "bold")) + self._details(self._state.proof, row.result)
        else:
            document = hint(
                "It has no control: nothing shows that this gate can fail.",
                f"Press {self.keys['audit']} to audit it: gatebench looks for an edit that turns it red.",
                f"Press {self.keys['add_fault']} to add such a fault yourself.",
                "A self-check or a test file goes under `controls` in gatebench.toml.",
            )
        self.pager.show(document, (self._state.gate.id, index))

    async def keep_found_faults(self, gate_id: str, say: Callable[[str], None]) -> None:
        try:
            kept = await self.bench.keep_found_faults(gate_id)
        except UserError as error:
            self.app.notify(str(error), severity="error")
            return
        for one in kept:
            if one.refusal:
                self.app.notify(f"Left out {one.shown.fault.name}: {one.refusal}", severity="warning")
        if added := sum(not one.refusal for one in kept):
            say(f"Added {counted(added, 'fault')} to {CONFIG_NAME}")

    def _details(self, proof: LiveProof, result: ControlResult | None) -> Document:
        key = self.keys["prove"]
        if proof.error:
            return Document.of(safe(f"? no answer: {proof.error}", "doubt"))
        if proof.activity == "proving":
            return hint("Running its controls in a sandbox…")
        if result is None:
            return hint(f"It has not been run. Press {key} to run the gate's controls in a sandbox.")
        lines = [dotted([_status(proof, result), safe(result.reason)])]
        if proof.controls_are_stale:
            words = f"That was before the gate or a control changed. Press {key} to rerun it."
            lines.append(safe(words, "doubt"))
        return Document.of(*lines) + Document.of_output(result.output)


def _control_rows(state: GateState) -> list[_ControlRow]:
    # Two faults may share a name, so each result is used once.
    unused = list(state.proof.controls)
    rows = []
    for control in controls_of(state.gate):
        result = next((one for one in unused if (one.name, one.sort) == (control.name, control.sort)), None)
        if result:
            unused.remove(result)
        rows.append(_ControlRow(control.sort, control.name, result))
    return rows


def _status(proof: LiveProof, result: ControlResult | None) -> Text:
    if proof.activity == "proving":
        return Text.styled("▸ running", "accent")
    if result is None:
        return Text.styled("○ untried", "quiet")
    if proof.controls_are_stale:
        return Text.styled("○ stale", "doubt")
    if result.is_denied:
        return Text.styled("? denied", "doubt")
    if result.hollow:
        return Text.styled("? hollow", "doubt")
    if result.ok:
        return Text.styled("✓ holds", "good")
    return Text.styled("✗ FAILS", "bad")

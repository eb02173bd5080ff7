"""The screen behind `+`: the checks that are no gates yet, to tick and add."""

import asyncio
from dataclasses import replace

from rich.text import Text
from textual.screen import ModalScreen

from gatebench.discovery import Gaps
from gatebench.errors import UserError
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import counted
from gatebench.tui.proposal_screen import ProposalScreen
from gatebench.tui.widgets.canvas import wrapped
from gatebench.tui.wording import safe
from gatebench.workbench.bench import Workbench


class AddChecks(ProposalScreen[None], ModalScreen[None]):
    """What is new in CI comes first, and only that starts ticked."""

    accept_words, leave_words = "add", "back"

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._gaps: Gaps | None = None
        self._has_searched = asyncio.Event()

    def on_mount(self) -> None:
        """What the header knows is shown at once. The whole search, with controls, takes longer."""
        if self._bench.gaps:
            self._show(self._bench.gaps)
        self.run_worker(self._search())

    async def _search(self) -> None:
        try:
            self._show(await self._bench.find_gaps())
        except UserError as error:
            self.app.notify(str(error), severity="error")
            self.dismiss(None)
        self._has_searched.set()

    def _show(self, gaps: Gaps) -> None:
        self._gaps, shown = gaps, {gate.id for gate in self.gates}
        others = [gate for gate in (*gaps.left_out, *gaps.new) if gate not in gaps.new_in_ci]
        ticked = self.ticked | {gate.id for gate in gaps.new_in_ci if gate.ticked and gate.id not in shown}
        self.show(
            gaps.found, [*gaps.new_in_ci, *others], ticked, [("", "Each check that was found is a gate.")]
        )

    def head_lines(self, width: int) -> list[Text]:
        title = Text.assemble(("gatebench", "key"), (" · ", "quiet"), ("Checks that are no gates", "bold"))
        if self._gaps is None:
            return [title, Text.styled("Reading CI…", "quiet")]
        words = f"{len(self._gaps.new_in_ci)} new in CI, {len(self._gaps.left_out)} left out before."
        if self.gates:
            words += f" Enter adds the {len(self.ticked)} ticked to {CONFIG_NAME}, and leaves the others out."
        notes = [
            safe(f"? {note}", "doubt") for note in (*self._gaps.found.unread, *self._gaps.differences)[:2]
        ]
        return [title, *(line for text in (Text(words), *notes) for line in wrapped(self, text, width, 2))]

    def action_accept(self) -> None:
        if self._gaps and not self.is_saving:
            self.is_saving = True
            self.run_worker(self._add({gate.id for gate in self.gates}, set(self.ticked)))

    async def _add(self, shown: set[str], ticked: set[str]) -> None:
        """A check that the user has not seen is neither added nor left out."""
        try:
            await self._has_searched.wait()
            assert self._gaps is not None
            gaps = replace(self._gaps, new=[gate for gate in self._gaps.new if gate.id in shown])
            refusal = await self._bench.add_gates(gaps, ticked)
        except UserError as error:
            self.app.notify(str(error), severity="error")
        else:
            if refusal:
                self.app.notify(refusal, severity="warning")
            if ticked:
                self.app.notify(f"Added {counted(len(ticked), 'gate')} to {CONFIG_NAME}")
            self.dismiss(None)
        finally:
            self.is_saving = False

    def action_leave(self) -> None:
        self.dismiss(None)

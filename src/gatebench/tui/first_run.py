"""The screen for a repository with no suite: the gates that `init` finds, to tick and accept.

None of them is run before that. A suite that is written by hand meanwhile is opened as soon as it loads.
"""

import asyncio
from pathlib import Path

from rich.text import Text

from gatebench.discovery import Discovery, render_config, write_config
from gatebench.errors import UserError
from gatebench.suite.load import NoSuiteError, find_root, load_suite
from gatebench.suite.model import Suite
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import counted
from gatebench.tui.proposal_screen import ProposalScreen
from gatebench.tui.widgets.canvas import wrapped
from gatebench.tui.wording import fit, safe

_LOOK_SECONDS = 0.25
_MOST_ERROR_LINES = 6


class FirstRun(ProposalScreen[Suite]):
    """It closes with the suite to open."""

    def __init__(self, start: Path, root: Path, found: Discovery) -> None:
        """A suite is looked for in `start` and above it. The accepted gates are written to `root`."""
        super().__init__()
        self._start = start
        self._root = root
        self._found = found
        # Why the suite that has been saved does not load.
        self._error: str | None = None

    def on_mount(self) -> None:
        how_to_start = [
            ("searched", self._found.searched),
            ("start", f'by putting this in {CONFIG_NAME}:\n[gates.NAME]\nrun = "COMMAND"'),
            ("or try", "gatebench demo --tour"),
        ]
        self.show(self._found, self._found.gates, set(self._found.ticked), how_to_start)
        self.run_worker(self._open_saved_suite())

    async def _open_saved_suite(self) -> None:
        """Waits for a suite that loads, and shows the error of one that does not."""
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                suite = await asyncio.to_thread(lambda: load_suite(find_root(self._start)))
            except NoSuiteError:
                self._show_error(None)
            except UserError as error:
                self._show_error(str(error))
            else:
                self.dismiss(suite)
                return

    def _show_error(self, error: str | None) -> None:
        self._error = error
        self.redraw()

    @property
    def can_accept(self) -> bool:
        return bool(self.gates) and not self._error

    def head_lines(self, width: int) -> list[Text]:
        title = Text.assemble(("gatebench", "key"), (" · ", "quiet"), safe(str(self._root), "bold"))
        if self._error:
            return [
                fit(title, width),
                *wrapped(self, safe(f"✗ {self._error}", "bad"), width, _MOST_ERROR_LINES),
                *wrapped(self, Text("Nothing has been run. The workbench opens once this is mended."), width),
            ]
        found = self._found
        words = "There is no suite here, and no gate was found. Save a suite, and it opens."
        if found.gates:
            only_ci = f", and {len(found.ci_only)} that only CI can run" if found.ci_only else ""
            words = (
                f"There is no suite here yet. Found {counted(len(found.gates), 'gate')}{only_ci}. "
                f"Nothing has been run: read the commands, and enter writes {CONFIG_NAME} and runs the "
                f"{len(self.ticked)} ticked."
            )
        unread = [fit(safe(f"? {note}", "doubt"), width) for note in found.unread[:1]]
        return [fit(title, width), *wrapped(self, Text(words), width), *unread]

    def action_leave(self) -> None:
        self.app.exit()

    async def action_accept(self) -> None:
        try:
            self.dismiss(await asyncio.to_thread(self._write_suite))
        except UserError as error:
            self.app.notify(str(error), severity="error")

    def _write_suite(self) -> Suite:
        if not self.ticked:
            raise UserError("No gate is ticked, so nothing was written.")
        write_config(self._root, render_config(self._found, self.ticked))
        return load_suite(self._root)

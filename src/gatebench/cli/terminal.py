"""Runs the workbench on this terminal."""

import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import click
lazy from textual.screen import Screen

from gatebench.cli.interrupt import run_async
from gatebench.errors import UserError
from gatebench.suite.model import Suite
lazy from gatebench.tui.options import WorkbenchOptions


def _complete_themes(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from gatebench.tui.settings import Settings

    return [name for name in Settings().themes if name.startswith(typed)]


theme_option = click.option(
    "--theme",
    metavar="NAME",
    shell_complete=_complete_themes,
    help="For this time: dark, light, projector, colour-blind, or one of your own.",
)


class _Terminal(io.FileIO):
    """The terminal as a file that stops the command when a write fails. Textual would hang on that error."""

    is_gone = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            if not self.is_gone:
                self.is_gone = True
                os.kill(os.getpid(), signal.SIGTERM)
            return len(data)


def require_terminal() -> None:
    if not (os.isatty(0) and os.isatty(2)):
        raise UserError("the workbench needs a terminal; `gatebench run` and `gatebench watch` do not")


def open_workbench(
    start: Suite | Callable[[], Screen[Suite]], options: WorkbenchOptions, theme: str | None
) -> int:
    """Runs it until the user quits. `start` is a suite, or makes the screen on which one is chosen."""
    from gatebench.tui.app import BenchApp
    from gatebench.tui.settings import Settings

    app = BenchApp(start, options, Settings(theme))
    require_terminal()
    # Textual draws on the original stderr.
    terminal = io.TextIOWrapper(io.BufferedWriter(_Terminal(2, "w", closefd=False)), "utf-8", "replace")
    sys.__stderr__ = terminal  # type: ignore[misc]
    run_async(app.serve())
    return app.return_code or 0

"""Opens the user's editor at a line. Gates go on running meanwhile."""

import asyncio
import os
import shlex
import subprocess
from pathlib import Path

from textual.app import App, SuspendNotSupported

from gatebench.errors import UserError

_TAKE_GOTO = ("code", "code-insiders", "codium", "cursor", "windsurf")
_TAKE_COLON = ("subl", "zed", "hx", "helix")
_TAKE_LINE = ("idea", "pycharm", "webstorm", "goland", "clion", "mate", "kate")
_WORKER_GROUP = "editor"


def editor_command(file: Path, line: int) -> list[str]:
    """The user's editor, with the arguments by which that editor goes to a line."""
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        words = shlex.split(setting)
    except ValueError as error:
        raise UserError(f"the editor command {setting!r} cannot be read: {error}") from error
    program = Path(words[0]).stem
    if program in _TAKE_GOTO:
        return [*words, "--goto", f"{file}:{line}"]
    if program in _TAKE_COLON:
        return [*words, f"{file}:{line}"]
    if program in _TAKE_LINE:
        return [*words, "--line", str(line), str(file)]
    return [*words, f"+{line}", str(file)]


def open_editor(app: App[None], root: Path, path: str, line: int) -> None:
    """Gives the terminal to the editor until it exits. A failure is shown as a notice."""

    async def edit() -> None:
        try:
            await _run_editor(app, root, path, line)
        except UserError as error:
            app.notify(str(error), severity="error")

    app.run_worker(edit(), group=_WORKER_GROUP)


def is_editor_open(app: App[None]) -> bool:
    return any(worker.group == _WORKER_GROUP and not worker.is_finished for worker in app.workers)


async def _run_editor(app: App[None], root: Path, path: str, line: int) -> None:
    command = editor_command(root / path, line)
    problem = None
    try:
        # Nothing may be drawn while the editor has the terminal, and no exception may leave `suspend`.
        with app.batch_update(), app.suspend():
            try:
                done = await asyncio.to_thread(subprocess.run, command, cwd=root)
                if done.returncode:
                    problem = f"it exited {done.returncode}"
            except OSError as error:
                problem = f"{error.strerror}; set $VISUAL or $EDITOR"
    except SuspendNotSupported:
        problem = "there is no terminal to give it"
    if problem:
        raise UserError(f"the editor {command[0]}: {problem}")

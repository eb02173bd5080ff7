"""Tests a sandbox backend with a command that attempts a forbidden write and a forbidden connection."""

import os
import select
import shlex
import socket
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from gatebench.running.process import run_command
from gatebench.trials.workspace import Workspace

_TIMEOUT = 60.0
_DONE = "attempted"
_SCRIPT = f"""
import _socket, sys
address = "127.0.0.1", int(sys.argv[2])
for attempt in (lambda: open(sys.argv[1], "w"), lambda: _socket.socket().connect(address)):
    try:
        attempt()
    except OSError:
        pass
print("{_DONE}")
"""


async def find_probe_failure(
    borrow: Callable[[], AbstractAsyncContextManager[Workspace]], forbidden_file: Path
) -> str | None:
    """Return why the workspace that `borrow` yields is no sandbox, or None if it is one."""
    try:
        with socket.create_server(("127.0.0.1", 0)) as server:
            arguments = [
                sys.executable,
                "-I",
                "-S",
                "-c",
                _SCRIPT,
                str(forbidden_file),
                str(server.getsockname()[1]),
            ]
            async with borrow() as workspace:
                command, shell = f"exec {shlex.join(arguments)}", workspace.create_shell(None)
                process = await run_command(command, workspace.top, dict(os.environ), _TIMEOUT, shell=shell)
            if select.select([server], [], [], 0)[0]:
                return "a forbidden connection succeeded"
    except OSError as error:
        return error.strerror or str(error)
    if forbidden_file.exists():
        forbidden_file.unlink()
        return "a forbidden write succeeded"
    if process.denial and process.denial.kind in ("failure", "call") and not process.denial.is_tentative:
        return process.denial.subject
    if _DONE not in process.output.text():
        return process.trouble or process.output.text().strip() or "the probe did not run"
    return None

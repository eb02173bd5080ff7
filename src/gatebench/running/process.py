"""The one place where a gate or a control is started."""

import asyncio
import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from gatebench.running import reaper
from gatebench.running.denial import Denial
from gatebench.running.output import Output
from gatebench.suite.schema import ShellName

OnOutput = Callable[[Output], None]

# The exit code of the `timeout` program.
TIMEOUT_EXIT = 124
# After the exit, a `tee` may still be passing output on; a daemon that holds the pipe is not waited for.
_LINGER_SECONDS = 0.1


class ProcessResult(Struct, frozen=True):
    """How a command ended, and what it printed."""

    # As a shell reports it. None when it timed out or never started, and `trouble` says which.
    exit_code: int | None
    seconds: float
    output: Output
    trouble: str = ""
    # The shell itself was ended by a signal.
    signalled: bool = False
    # What a sandbox kept it from doing, if that may have changed how it ended.
    denial: Denial | None = None

    @property
    def cut_short(self) -> str | None:
        """Why the command ended without an answer of its own: a timeout or a signal. Else None."""
        if self.exit_code is None:
            return self.trouble
        if self.exit_code == TIMEOUT_EXIT:
            return "exit 124: timed out"
        # 129 is both SIGHUP, for which the shell prints "Hangup", and git's code for a usage error.
        if self.exit_code == 129 and not self.signalled and "Hangup" not in self.output.text():
            return "exit 129: a usage error, as git reports one"
        if 129 <= self.exit_code <= 159:
            return f"exit {self.exit_code}: ended by {_signal_name(self.exit_code - 128)}"
        return None


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


class Shell(Protocol):
    """The process that runs one command."""

    # 0 until the reaper has adopted it.
    pid: int
    # By `time.monotonic`. A quick command may have ended by the time that `start` returns.
    started: float

    async def start(
        self, arguments: list[bytes], directory: Path, environment: dict[str, str], output: int
    ) -> None:
        """Start it in a session of its own, with no input, and with `output` as its stdout and stderr."""

    async def wait(self) -> int:
        """Its return code, as `subprocess` gives one."""

    async def finish(self) -> Denial | None:
        """End all that has left its session, if it is sandboxed, and return what the sandbox denied."""

    def close(self) -> None:
        """Release its resources. This is called however the run ended."""


class PlainShell:
    """A `Shell` that is a child of gatebench."""

    def __init__(self) -> None:
        self.pid = 0
        self.started = time.monotonic()
        self._exited = asyncio.Event()

    async def start(
        self, arguments: list[bytes], directory: Path, environment: dict[str, str], output: int
    ) -> None:
        self.started = time.monotonic()
        self._process = subprocess.Popen(
            arguments,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        self.pid = self._process.pid
        reaper.adopt(self.pid)
        threading.Thread(target=self._wait_on_thread, args=[asyncio.get_running_loop()], daemon=True).start()

    def _wait_on_thread(self, loop: asyncio.AbstractEventLoop) -> None:
        self._process.wait()
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._exited.set)

    async def wait(self) -> int:
        await self._exited.wait()
        return self._process.returncode

    async def finish(self) -> Denial | None:
        return None

    def close(self) -> None:
        pass


async def run_command(
    command: str,
    directory: Path,
    environment: dict[str, str],
    timeout: float,
    wanted: Iterable[str] = (),
    on_output: OnOutput | None = None,
    shell: Shell | None = None,
    shell_name: ShellName = "sh",
) -> ProcessResult:
    """Run a shell command, and then end all that it started, even on a timeout or a cancellation.

    `wanted` are texts to look for in the output. `on_output` is called whenever more has arrived.
    """
    shell = shell or PlainShell()
    with contextlib.closing(shell):
        arguments = _arguments(shell_name, command)
        result = await _run_shell(
            shell, arguments, directory, environment, timeout, Output(wanted), on_output
        )
        denial = await shell.finish()
    if denial and denial.affects(result.exit_code, result.output.text()):
        return replace(result, denial=denial)
    return result


async def _run_shell(
    shell: Shell,
    arguments: list[bytes],
    directory: Path,
    environment: dict[str, str],
    timeout: float,
    output: Output,
    on_output: OnOutput | None,
) -> ProcessResult:
    loop = asyncio.get_running_loop()
    drained = asyncio.Event()

    def read_pipe() -> None:
        data = os.read(pipe, 1 << 16)
        if not data:
            loop.remove_reader(pipe)
            drained.set()
            return
        output.feed(data)
        if on_output:
            on_output(output)

    reaper.start_guard()
    pipe, writing = os.pipe()
    try:
        loop.add_reader(pipe, read_pipe)
        try:
            await _start(shell, arguments, directory, environment, writing)
        except OSError as error:
            return ProcessResult(None, 0.0, output, f"could not start in {directory}: {error.strerror}")
        code = await _within(timeout, shell.wait())
        seconds = time.monotonic() - shell.started
        if code is not None:
            await _within(_LINGER_SECONDS, drained.wait())
    finally:
        try:
            if shell.pid:
                await reaper.end_all(shell.pid)
        finally:
            loop.remove_reader(pipe)
            output.feed(_read_rest(pipe), final=True)
            os.close(pipe)
    if code is None:
        await _within(reaper.GRACE_SECONDS, shell.wait())  # a tracer reports once the shell has been ended
        return ProcessResult(None, seconds, output, f"timed out after {timeout:g}s")
    if code < 0:
        return ProcessResult(128 - code, seconds, output, signalled=True)
    return ProcessResult(code, seconds, output)


def _arguments(shell_name: ShellName, command: str) -> list[bytes]:
    """`env` finds bash on the PATH, as macOS has an old one in /bin."""
    program = [b"/bin/sh"] if shell_name == "sh" else [b"/usr/bin/env", shell_name.encode()]
    return [*program, b"-c", command.encode(errors="surrogateescape")]  # as written, in any locale


async def _start(
    shell: Shell, arguments: list[bytes], directory: Path, environment: dict[str, str], output: int
) -> None:
    """Start the shell, and close our copy of its `output`."""
    try:
        # Unbuffered, Python's output streams, and keeps its order with stderr.
        await shell.start(
            arguments, directory, {"PYTHONUNBUFFERED": "1", **environment, "PWD": str(directory)}, output
        )
    finally:
        os.close(output)


async def _within(seconds: float, waiting: Awaitable[int]) -> int | None:
    """What `waiting` gives, or None if it takes longer."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await waiting
    return None


def _read_rest(pipe: int) -> bytes:
    """What the pipe still holds, without waiting for more."""
    os.set_blocking(pipe, False)
    try:
        return os.read(pipe, 1 << 20)
    except BlockingIOError:
        return b""

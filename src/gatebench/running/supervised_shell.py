"""Starts a command under a supervisor, which traces or confines it. The other side is `syscalls`."""

import asyncio
import os
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatebench.running import reaper
from gatebench.running.denial import Denial
from gatebench.running.supervisor_server import SERVER
from gatebench.running.write_log import WriteLog
from gatebench.syscalls import messages
from gatebench.syscalls.policy import Policy

# A supervisor that has been asked for its guard's report has this long to kill what is left.
_FINISH_TIMEOUT = 10.0


class SupervisedShell:
    """A `process.Shell` for one run. It is traced if `writes` is given, and confined if `policy` is."""

    def __init__(
        self, root: Path, writes: WriteLog | None, policy: Policy | None = None, *, is_isolated: bool = False
    ) -> None:
        self.pid = 0
        self.started = time.monotonic()
        # All that the supervisor has reported, or why the command was "not_started".
        self.report: dict[str, Any] = {}
        self._settings = {"root": bytes(root), "policy": policy and vars(policy), "is_isolated": is_isolated}
        self._writes, self._policy = writes, policy
        self._connection: socket.socket | None = None
        self._listener: asyncio.Task[None] | None = None
        self._has_ended = asyncio.Event()

    async def start(
        self, arguments: list[bytes], directory: Path, environment: dict[str, str], output: int
    ) -> None:
        loop = asyncio.get_running_loop()
        try:
            descriptors = [output, self._writes.descriptor()] if self._writes else [output]
            connection = self._connection = SERVER.connect(messages.SUPERVISE, descriptors)
            connection.setblocking(False)
            await loop.sock_sendall(connection, messages.encode(self._settings))
            ready = await _receive(connection)
            if "pid" not in ready:
                self._record_failure(ready)
                return
            self.pid = ready["pid"]
            SERVER.has_worked = True
            reaper.adopt(self.pid)
            self.started = time.monotonic()
            await loop.sock_sendall(connection, messages.encode((arguments, str(directory), environment)))
        except OSError:
            self._record_failure({})
            return
        self._listener = asyncio.create_task(self._listen(connection))

    def _record_failure(self, message: dict[str, Any]) -> None:
        if "refused" in message:
            SERVER.why_unavailable = f"the system refuses tracing ({message['refused']})"
        elif not (SERVER.has_worked or self._policy):
            SERVER.why_unavailable = "the tracer does not start on this system"
        self.report = message | {"not_started": SERVER.why_unavailable or "its tracer did not start"}

    async def _listen(self, connection: socket.socket) -> None:
        with suppress(OSError):
            while message := await _receive(connection):
                self.report |= message
                self._has_ended.set()
        self._has_ended.set()

    async def wait(self) -> int:
        """Return the shell's return code. Without a report it counts as killed, which it has been."""
        if self._listener:
            await self._has_ended.wait()
        return os.waitstatus_to_exitcode(self.report.get("status", signal.SIGKILL))

    async def finish(self) -> Denial | None:
        if self._policy is None:
            return None
        if self._connection and self._listener:
            with suppress(OSError):
                self._connection.shutdown(socket.SHUT_WR)
            await asyncio.wait([self._listener], timeout=_FINISH_TIMEOUT)
        if "written" not in self.report:
            return Denial("failure", self.report.get("unconfined", "its supervisor ended too soon"))
        if denial := self.report["denial"]:
            return Denial(denial[0], os.fsdecode(denial[1]))
        if denial := self.report["cache_denial"]:
            return Denial(denial[0], os.fsdecode(denial[1]), is_tentative=True)
        return None

    def close(self) -> None:
        if self._connection is None:
            return
        connection, self._connection = self._connection, None
        if self._listener and self._listener.cancel():  # the loop must let go of the socket first
            self._listener.add_done_callback(lambda _: connection.close())
        else:
            connection.close()


async def _receive(connection: socket.socket) -> dict[str, Any]:
    """The next message, or an empty one if the other side has gone."""
    try:
        header = await _receive_bytes(connection, messages.HEADER_BYTES)
        return dict(messages.decode(await _receive_bytes(connection, messages.body_size(header))))
    except EOFError:
        return {}


async def _receive_bytes(connection: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        more = await asyncio.get_running_loop().sock_recv(connection, size - len(data))
        if not more:
            raise EOFError
        data += more
    return bytes(data)

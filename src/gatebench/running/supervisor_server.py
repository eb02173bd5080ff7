"""Keeps the process that forks the supervisors, and knows whether this system can trace at all."""

import atexit
import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from gatebench.syscalls.numbers import ARCHITECTURES

_OLDEST_LINUX = (5, 3)
_SERVE = "import sys; sys.path.append(sys.argv[1]); from gatebench.syscalls.server import serve; serve()"


class SupervisorServer:
    """Runs `syscalls.server`. It is started when first needed, and again if it has died."""

    def __init__(self) -> None:
        # Why no command can be traced here. A refusal by the kernel is known only once one has been tried.
        self.why_unavailable = get_unsupported_reason()
        self._lock = threading.Lock()
        self.has_worked = False
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        atexit.register(self._stop)

    def start(self) -> socket.socket:
        """Start the server unless it is running, and return the socket on which it takes requests."""
        with self._lock:
            if self._running is None or self._running[0].poll() is not None:
                self._stop()
                self._running = _start()
            return self._running[1]

    def connect(self, request: bytes, descriptors: Sequence[int] = ()) -> socket.socket:
        """Have the server fork a process for `request`, and return the socket that leads to that process."""
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self.start(), [request], [theirs.fileno(), *descriptors])
        return ours

    def _stop(self) -> None:
        """Its supervisors go on for as long as they have a child."""
        if self._running:
            process, requests = self._running
            requests.close()
            process.kill()
            process.wait()


def _start() -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    options = ["-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}"]
    with theirs:
        process = subprocess.Popen(
            [sys.executable, *options, "-c", _SERVE, str(Path(__file__).parents[2])],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
    return process, ours


def get_unsupported_reason() -> str | None:
    system = os.uname()
    if system.sysname != "Linux":
        return "tracing needs Linux"
    if system.machine not in ARCHITECTURES or sys.maxsize < 2**32:
        return "tracing needs x86-64 or aarch64"
    if tuple(map(int, re.findall(r"\d+", system.release)[:2])) < _OLDEST_LINUX:
        return "tracing needs Linux 5.3 or later"
    return None


SERVER = SupervisorServer()

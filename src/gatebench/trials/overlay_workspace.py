"""A workspace that is an overlay at the repository's own path. The other side is `syscalls/overlay.py`."""

import asyncio
import os
import socket
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

from gatebench.repo.files import GENERAL_CACHE, TOOL_CACHES
from gatebench.running.process import Shell
from gatebench.running.supervised_shell import SupervisedShell
from gatebench.running.supervisor_server import SERVER
from gatebench.running.write_log import WriteLog
from gatebench.syscalls import messages
from gatebench.syscalls.file_state import FileState
from gatebench.syscalls.policy import Policy, is_below_any
from gatebench.trials.environment import (
    PACKAGE_DIRECTORIES,
    TEMPORARY_DIRECTORIES,
    build_environment,
    get_state_directories,
)
from gatebench.trials.scratch_directory import ScratchDirectory, remove
from gatebench.trials.snapshot import Snapshot
from gatebench.trials.workspace import Access, Workspace


class OverlayWorkspace(Workspace):
    """It serves one trial."""

    def __init__(
        self, snapshot: Snapshot, scratch: ScratchDirectory, access: Access, source_root: Path
    ) -> None:
        super().__init__(snapshot)
        self.access, self.top = access, snapshot.top
        self.directory = scratch.create_subdirectory()
        self._scratch, self._source_root = scratch, source_root
        self._connection: socket.socket | None = None
        self._top_descriptor: int | None = None
        self._holder_pid = 0
        self._covered: dict[bytes, bytes] = {}

    @property
    def source_root(self) -> Path:
        return self._source_root

    @asynccontextmanager
    async def mount(
        self,
        pinned: Mapping[bytes, FileState | None],
        cache_layers: Mapping[bytes, bytes],
        prepare: Callable[[Workspace], None],
    ) -> AsyncIterator[Self]:
        """Mount the overlays, call `prepare` in a thread, and discard them afterwards.

        Raise OSError if the system refuses. `pinned` and `cache_layers` are described in `syscalls.overlay`.
        """
        is_cancelled = threading.Event()

        def open_and_prepare() -> None:
            with self.lock:
                if not is_cancelled.is_set():
                    self._open(pinned, cache_layers)
                    prepare(self)

        def close() -> None:
            with self.lock:
                self._close()

        try:
            await asyncio.to_thread(open_and_prepare)
            yield self
        finally:
            is_cancelled.set()
            threading.Thread(target=close, daemon=True).start()

    def _open(self, pinned: Mapping[bytes, FileState | None], cache_layers: Mapping[bytes, bytes]) -> None:
        snapshot = self.snapshot
        # A lock of the user's own git command, such as the commit whose hook this is, would fail ours.
        locks = [
            one.git_directory / f"{name}.lock" for one in snapshot.repositories for name in ("index", "HEAD")
        ]
        settings = {
            "required": [bytes(path) for path in (snapshot.top, *snapshot.external_directories)],
            "optional": self._list_optional_directories(),
            "directory": bytes(self.directory),
            "pinned": dict.fromkeys(map(bytes, locks)) | dict(pinned),
            "cache_layers": dict(cache_layers),
            "is_host_read_only": not self.access.is_real_run,
            "allows_network": self.access.allows_network,
        }
        self._connection = SERVER.connect(messages.HOLD_OVERLAY)
        answer = self._exchange(settings)
        if "error" in answer:
            raise OSError(answer["errno"], answer["error"])
        self._holder_pid, self._covered = answer["pid"], answer["covered"]
        _, [self._top_descriptor], _, _ = socket.recv_fds(self._connection, 1, 1, socket.MSG_CMSG_CLOEXEC)
        self.visible_top = Path(f"/proc/self/fd/{self._top_descriptor}")

    def _close(self) -> None:
        """Discard the overlays. The holder is the last to let go, so that it bears the cost of unmounting."""
        self.visible_top = Path(os.devnull)  # the descriptor's number will be used again
        if self._top_descriptor is not None:
            os.close(self._top_descriptor)
        if self._connection:
            self._connection.close()
        self._connection = self._top_descriptor = None
        with suppress(OSError):
            remove(str(self.directory))

    def export_caches(self) -> dict[bytes, bytes]:
        """Save the caches that its command wrote, and return them as `cache_layers` for later workspaces."""
        # The kernel refuses a layer that is inside another.
        targets = [path for path in self._covered if not is_below_any(bytes(self.directory), [path])]
        # Its own directory is the only real one that the holder can write.
        drafts = {target: bytes(self.directory / f"cache-{index}") for index, target in enumerate(targets)}
        names = [os.fsencode(name) for name in (*TOOL_CACHES, GENERAL_CACHE)]
        layers = {}
        with self.lock:
            for target in self._call("export_caches", drafts, names):
                layers[target] = bytes(self._scratch.create_subdirectory())
                os.rename(drafts[target], layers[target])
        return layers

    def get_environment(self) -> dict[str, str]:
        environment = build_environment(self.access)
        temporary = os.fsencode(os.path.realpath(environment.get("TMPDIR") or "/tmp"))
        if not (self.access.is_real_run or is_below_any(temporary, self._covered)):
            environment["TMPDIR"] = str(self.directory)
        return environment

    def create_shell(self, writes: WriteLog | None) -> Shell:
        is_real_run = self.access.is_real_run
        # pytest renames the directories of its earlier runs to delete them, and carries on if it cannot.
        temporary = (*TEMPORARY_DIRECTORIES, os.environ.get("TMPDIR") or "/tmp")
        resolved_temporary = {os.fsencode(os.path.realpath(path)) for path in temporary}
        policy = Policy(
            writable=[b""] if is_real_run else [*self._covered, bytes(self.directory)],
            allows_network=self.access.allows_network,
            holder_pid=self._holder_pid,
            renamable=list(self._covered.keys() - resolved_temporary),
            covered=list(self._covered.items()),
        )
        return SupervisedShell(self.root, writes, policy, is_isolated=is_real_run)

    def _launch(
        self, arguments: list[str], directory: str, environment: dict[str, str], stdin: bytes
    ) -> tuple[int, bytes, bytes]:
        code, output, errors = self._call("run_program", arguments, directory, environment, stdin)
        return code, output, errors

    def _prepare_write(self, path: Path) -> None:
        """The kernel copies a file into the upper layer by itself."""

    def _list_optional_directories(self) -> list[bytes]:
        """Return the directories outside the repository to which the command may write."""
        # An ignored directory belongs to the repository, even if a link keeps it elsewhere.
        paths = [path for name in self.snapshot.ignored if os.path.islink(path := f"{self.top}/{name}")]
        if not self.access.is_real_run:
            paths += [*TEMPORARY_DIRECTORIES, *map(str, get_state_directories().values())]
            paths += [os.environ.get(name, "") for name in ("TMPDIR", "VIRTUAL_ENV", *PACKAGE_DIRECTORIES)]
        resolved = {os.path.realpath(path) for path in paths if path.startswith("/") and os.path.isdir(path)}
        return [os.fsencode(path) for path in resolved - {"/"}]

    def _call(self, method: str, *arguments: object) -> Any:
        return self._exchange((method, *arguments))

    def _exchange(self, request: object) -> Any:
        if self._connection:
            self._connection.sendall(messages.encode(request))
            if answer := messages.receive(self._connection):
                return messages.decode(answer)
        raise OSError(0, "the process that held the overlay has ended")

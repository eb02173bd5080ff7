"""Reads file events from the kernel on demand. A watcher's thread may lag behind the end of a trial."""

import ctypes
import os
import struct
import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MODIFY, ATTRIBUTES, OPEN, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x4, 0x20, 0x40, 0x80, 0x100, 0x200
OVERFLOW = 0x4000
_EVENT_HEADER = struct.Struct("iIII")

_libc = ctypes.CDLL(None, use_errno=True)


class Inotify:
    """Its methods raise OSError where a limit of the system is reached."""

    def __init__(self) -> None:
        self._descriptor = _check_result(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        weakref.finalize(self, _close_in_background, self._descriptor).atexit = False

    def add_watch(self, path: str | Path, mask: int) -> int:
        """Watch `path` for the events in `mask`, and return the watch's number."""
        return _check_result(_libc.inotify_add_watch(self._descriptor, os.fsencode(path), mask))

    def remove_watch(self, watch: int) -> None:
        _libc.inotify_rm_watch(self._descriptor, watch)

    def read_events(self) -> Iterator[tuple[int, int, str]]:
        """Yield the watch, the mask and the file name of each event since the last call."""
        with suppress(BlockingIOError):
            while data := os.read(self._descriptor, 1 << 16):
                offset = 0
                while offset < len(data):
                    watch, mask, _, length = _EVENT_HEADER.unpack_from(data, offset)
                    offset += _EVENT_HEADER.size + length
                    yield watch, mask, os.fsdecode(data[offset - length : offset].rstrip(b"\0"))


def _close_in_background(descriptor: int) -> None:
    """Closing waits some milliseconds for the kernel, which must not hold up the event loop."""
    with suppress(RuntimeError):  # the interpreter is shutting down
        threading.Thread(target=os.close, args=(descriptor,), daemon=True).start()


def _check_result(result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"inotify cannot watch the repository: {os.strerror(number)}")
    return result

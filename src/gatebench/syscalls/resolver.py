"""Follows a path's links one at a time, as the kernel will, so that each link on the way is known."""

import os
import stat
from collections.abc import Callable

from gatebench.syscalls.uses import FOLLOWED, LOOKED_FOR, status_of

# As Linux does, give up on a chain after this many links.
_LONGEST_CHAIN = 40
_OWN_PROCESS = (b"/proc/self", b"/proc/thread-self")

# A path without links, in which the top folder is empty, and its status.
Found = tuple[bytes, os.stat_result | None]


class Resolver:
    """`on_the_way` is told of each path that decided where a path leads, with its status and its use."""

    def __init__(self, on_the_way: Callable[[bytes, os.stat_result | None, int], object]) -> None:
        # The last path went through /proc/self, so it leads elsewhere for another process.
        self.was_for_one_process = False
        self._on_the_way = on_the_way
        self._folders: dict[bytes, bytes] = {}
        self._pid = 0
        self._links_left = 0

    def forget(self) -> None:
        """Call this when a link or a folder may be about to change."""
        self._folders.clear()

    def resolve(self, pid: int, path: bytes, follows: bool) -> Found:
        """Where an absolute path leads. `follows` is whether a link at its very end is followed."""
        self._pid, self._links_left, self.was_for_one_process = pid, _LONGEST_CHAIN, False
        return self._find(path, follows)

    def _find(self, path: bytes, follows: bool) -> Found:
        written_folder, _, name = path.rpartition(b"/")
        folder = self._folders.get(written_folder) or self._find_folder(written_folder)
        if name == b"..":
            self._on_the_way(folder, status_of(folder + b"/"), LOOKED_FOR)
            folder = folder.rpartition(b"/")[0]
        if name in (b"", b".", b".."):
            return folder, status_of(folder or b"/")
        place = folder + b"/" + name
        if place in _OWN_PROCESS:
            place, self.was_for_one_process = b"/proc/%d" % self._pid, True
        status = status_of(place)
        if not (follows and status and stat.S_ISLNK(status.st_mode) and self._links_left):
            return place, status
        self._links_left -= 1
        self._on_the_way(place, status, FOLLOWED)
        try:
            target = os.readlink(place)
        except OSError:  # it has just gone
            return place, status
        return self._find(target if target.startswith(b"/") else folder + b"/" + target, True)

    def _find_folder(self, written: bytes) -> bytes:
        if not written:
            return b""
        folder, _ = self._find(written, True)
        if not self.was_for_one_process:
            self._folders[written] = folder
        return folder

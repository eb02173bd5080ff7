"""Polls the declared paths that lie outside the root, or lead there by a link."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gatebench.changes.change import Change
from gatebench.repo.files import TOOL_OWNED_NAMES, entries_of

# For each polled path.
MOST_ENTRIES = 2000


class _Stamp(NamedTuple):
    """What tells that a file has changed. A folder has only its inode, as its files are compared by name."""

    inode: int
    size: int = 0
    changed_ns: int = 0

    @property
    def time(self) -> float:
        return self.changed_ns / 1e9


class OutsidePoller:
    """Compares some files and folders with what it saw of them last."""

    def __init__(self, root: Path) -> None:
        self.too_large: set[str] = set()
        self._root = root
        self._seen: dict[str, dict[str, _Stamp]] = {}

    def changes(self, paths: Iterable[str], report_since: float) -> list[Change]:
        """The changes at or below `paths`. In a path that is new to us, those after `report_since`."""
        self.too_large = set()
        before = self._seen
        self._seen = {top: self._stamps_below(top) for top in paths}
        changes = []
        for top, new in self._seen.items():
            old = before.get(top)
            if old is None:
                old = {path: stamp for path, stamp in new.items() if stamp.time < report_since}
            changes += _changes_between(old, new)
        return changes

    def _stamps_below(self, top: str) -> dict[str, _Stamp]:
        stamps: dict[str, _Stamp] = {}
        pending = [top]
        while pending:
            if len(stamps) == MOST_ENTRIES:
                self.too_large.add(top)
                break
            path = pending.pop()
            try:
                status = os.stat(self._root / path)
            except OSError:
                continue
            if stat.S_ISDIR(status.st_mode):
                stamps[path] = _Stamp(status.st_ino)
                # Sorted, so that each poll of a large folder stops at the same entry.
                names = sorted(entry.name for entry in entries_of(self._root / path))
                pending += [f"{path}/{name}" for name in names if name not in TOOL_OWNED_NAMES]
            else:
                stamps[path] = _Stamp(status.st_ino, status.st_size, status.st_ctime_ns)
        return stamps


def _changes_between(old: dict[str, _Stamp], new: dict[str, _Stamp]) -> list[Change]:
    """Each is marked as ignored, so that it counts only for the gates that declare it."""
    changes = []
    for path in sorted(old.keys() | new.keys()):
        if path not in new:
            changes.append(Change(path, "was deleted", ignored=True))
        elif path not in old:
            changes.append(Change(path, "was created", ignored=True, time=new[path].time))
        elif old[path] != new[path]:
            changes.append(Change(path, "changed", ignored=True, time=new[path].time))
    return changes

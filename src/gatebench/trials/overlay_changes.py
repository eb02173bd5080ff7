"""Keeps an overlay at its snapshot. Its lower layer is the real tree, in which the user keeps saving files.

A file that changes is *pinned*: later overlays get its original in their upper layer. A trial that was
running at that moment may have seen either version, and is repeated.
"""

import os
import threading
from contextlib import suppress

from gatebench.repo.files import entries_of, ignored_among
from gatebench.syscalls.file_state import FileState
from gatebench.syscalls.policy import is_below_any
from gatebench.trials import inotify
from gatebench.trials.snapshot import Snapshot

_WATCHED_EVENTS = (
    inotify.MODIFY
    | inotify.ATTRIBUTES
    | inotify.MOVED_FROM
    | inotify.MOVED_TO
    | inotify.CREATE
    | inotify.DELETE
)


class ChangeMonitor:
    def __init__(self) -> None:
        # By absolute path. None hides a file that is new.
        self.pinned: dict[bytes, FileState | None] = {}
        # It increases whenever a change may have affected the trials that were running.
        self.generation = 0
        # A change that cannot be undone. From then on no trial shows the snapshot.
        self.irreversible_change: str | None = None
        self._inotify = inotify.Inotify()
        self._directories: dict[int, str] = {}
        self._lock = threading.Lock()

    def watch_directory(self, path: str) -> None:
        """Raise OSError if the system's limit on watches is reached."""
        with suppress(FileNotFoundError, PermissionError):
            self._directories[self._inotify.add_watch(path, _WATCHED_EVENTS)] = path

    def pin_changed_files(self, snapshot: Snapshot) -> tuple[int, dict[bytes, FileState | None]]:
        """Handle the events so far. Return the generation, and the pinned files."""
        with self._lock:
            events = self._read_events(snapshot)
            paths = [
                path for path in events if snapshot.covers(path) and os.fsencode(path) not in self.pinned
            ]
            if paths:
                originals, lost = snapshot.read_originals(paths)
                # An editor saves by renaming a temporary file, which has another name each time.
                originals = {
                    path: state
                    for path, state in originals.items()
                    if state or not events.get(path, 0) & inotify.MOVED_FROM
                }
                for path in lost:
                    if os.path.relpath(path, snapshot.top) not in snapshot.ignored:
                        self.irreversible_change = os.path.relpath(path, snapshot.root)
                if new := {os.fsencode(path) for path in originals} - self.pinned.keys():
                    self.pinned = self.pinned | {path: originals[os.fsdecode(path)] for path in new}
                    self.generation += _is_significant({path: self.pinned[path] for path in new}, snapshot)
            return self.generation, self.pinned

    def _read_events(self, snapshot: Snapshot) -> dict[str, int]:
        """Return each path that has had events since the last call, with their mask."""
        masks: dict[str, int] = {}
        for watch, mask, name in self._inotify.read_events():
            if mask & inotify.OVERFLOW:
                self.irreversible_change = "a large number of files"
            elif name:
                path = f"{self._directories[watch]}/{name}"
                masks[path] = masks.get(path, 0) | mask
        # A directory that was removed and created again, as by `git checkout`, has had no watch since.
        pending = [path for path, mask in masks.items() if mask & (inotify.CREATE | inotify.MOVED_TO)]
        while pending:
            if (directory := pending.pop()) in snapshot.directories:
                self.watch_directory(directory)
                paths = [entry.path for entry in entries_of(directory)]
                masks |= dict.fromkeys(paths, inotify.CREATE)
                pending += paths
        return masks


def _is_significant(originals: dict[bytes, FileState | None], snapshot: Snapshot) -> bool:
    """Return whether the changes are more than new ignored files, which real runs keep creating."""
    if any(originals.values()) or not all(is_below_any(path, [bytes(snapshot.top)]) for path in originals):
        return True
    names = {os.path.relpath(os.fsdecode(path), snapshot.top) for path in originals}
    return ignored_among(snapshot.top, names, bool(snapshot.repositories)) != names

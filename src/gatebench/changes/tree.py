"""Remembers the working tree as it was last seen, and reports the net changes when it looks again.

Paths are from the root. A folder's path ends in a slash, and the root's is empty. An ignored folder is
entered only if it may hold something watched. A link is one more file here; `link_follower` looks behind it.
"""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from gatebench.changes.change import ChangeBatch, folder_of
from gatebench.changes.declared import FolderMatch, WatchedPaths
from gatebench.changes.file_state import (
    CLOCK_GRAIN_SECONDS,
    FileState,
    change_between,
    content_key,
    stamp_from,
    time_of_write,
)
from gatebench.changes.ignored import IgnoredPaths
from gatebench.repo.files import DEPENDENCY_FOLDERS, entries_of

# How much of the ignored folders is watched only because a pattern such as `*.js` could match there.
MOST_IGNORED_ENTRIES = 20_000


class TreeScanner:
    """Compares the tree with what it saw last.

    In a folder that is entered for the first time, every file would count as created. So some methods take
    `report_since`: such a file is reported only if it was written after that time.
    """

    def __init__(self, root: Path, watched: WatchedPaths) -> None:
        self.root = root
        self.watched = watched
        # What watched links lead to, which must be in view too.
        self.behind_links = WatchedPaths()
        self.ignored = IgnoredPaths(root)
        # Every folder that has been entered, with what it holds by path. These are "in view".
        self.folders: dict[str, dict[str, FileState]] = {}
        # Goes up each time that a folder is entered or left.
        self.layout_version = 0
        self.links: set[str] = set()
        self.unreadable: set[str] = set()
        # The ignored folders that were not entered in full, because of `MOST_IGNORED_ENTRIES`.
        self.too_large: set[str] = set()
        # The folders that were seen and not entered.
        self._closed: set[str] = set()
        # The entries that count towards `MOST_IGNORED_ENTRIES`: by folder, and in all.
        self._counted: dict[str, int] = {}
        self._counted_total = 0
        self._unhashed: list[str] = []

    def scan(self, report_since: float | None = None, ask_git: bool = True) -> ChangeBatch:
        """Look at everything. With `ask_git`, first ask again what is ignored and what is tracked."""
        if ask_git:
            self.ignored.ask_git()
            self.ignored.volatile.ask_git()
        batch = ChangeBatch()
        self.too_large = set()
        self._descend([""], batch, report_since, revisit=True)
        return batch

    def look_at(self, paths: Iterable[str]) -> ChangeBatch:
        """Look at the paths that events have named, and into any new folder among them."""
        batch = ChangeBatch()
        folders = self._compare(list(paths), batch)
        self._descend(folders, batch, report_since=None, revisit=False)
        return batch

    def enter_watched_folders(self, batch: ChangeBatch, report_since: float) -> bool:
        """Enter the closed folders that have come to hold something watched. Returns whether any was."""
        before = self.layout_version
        self._descend(sorted(filter(self._why_enter, self._closed)), batch, report_since, revisit=False)
        return self.layout_version != before

    def ignored_files(self) -> Iterator[str]:
        """The ignored files in view, less the leftovers of editors."""
        for contents in self.folders.values():
            for path, state in contents.items():
                if state.ignored and not (path.endswith("/") or self.ignored.volatile.is_leftover(path)):
                    yield path

    def is_in_view(self, path: str) -> bool:
        return folder_of(path) in self.folders

    def has_seen(self, path: str) -> bool:
        contents = self.folders.get(folder_of(path), ())
        return path in contents or f"{path}/" in contents

    def has_files_to_hash(self) -> bool:
        return bool(self._unhashed)

    def hash_some(self, seconds: float) -> None:
        """Learn what unchanged files hold, so that saving the same bytes can be told from a change."""
        deadline = time.monotonic() + seconds
        while self._unhashed and time.monotonic() < deadline:
            path = self._unhashed.pop()
            contents = self.folders.get(folder_of(path), {})
            state = contents.get(path)
            if state is None or state.content is not None:
                continue
            if status := self._status(path):
                content = content_key(f"{self.root}/{path}", status)
                # If the file has been written since it was seen, these are not the bytes that it had then.
                after = self._status(path)
                if after and stamp_from(after) == state.stamp:
                    contents[path] = state._replace(content=content)

    def _why_enter(self, folder: str) -> FolderMatch | None:
        state = self.folders[folder_of(folder)][folder]
        if not state.ignored:
            return "named"
        name = state.volatile_name
        return self.behind_links.match_folder(folder, name) or self.watched.match_folder(folder, name)

    def _descend(
        self, level: list[str], batch: ChangeBatch, report_since: float | None, revisit: bool
    ) -> None:
        """Compare these folders and all below them, level by level. `revisit` includes those in view."""
        while level:
            in_known_folders: list[str] = []
            in_new_folders: list[str] = []
            for folder in level:
                if folder and folder not in self.folders.get(folder_of(folder), ()):
                    continue  # it has been deleted meanwhile
                if folder in self.folders:
                    if revisit:
                        remembered = (path.rstrip("/") for path in self.folders[folder])
                        in_known_folders += self._list(folder).union(remembered)
                elif folder and self._is_over_the_limit(folder):
                    self._skip_as_too_large(folder)
                else:
                    in_new_folders += self._enter(folder)
            level = self._compare(in_known_folders, batch) + self._compare(
                in_new_folders, batch, report_since
            )

    def _list(self, folder: str) -> set[str]:
        """The paths that a folder holds on disk, without closing slashes."""
        place = f"{self.root}/{folder}"
        paths = {folder + entry.name for entry in entries_of(place)}
        if paths or os.access(place, os.R_OK):
            self.unreadable.discard(folder)
        elif os.path.isdir(place):
            self.unreadable.add(folder)
        return paths

    def _is_over_the_limit(self, folder: str) -> bool:
        return self._counted_total >= MOST_IGNORED_ENTRIES and self._why_enter(folder) != "named"

    def _skip_as_too_large(self, folder: str) -> None:
        self._closed.add(folder)
        # The warning names the topmost of the folders that count.
        while folder_of(folder) in self._counted:
            folder = folder_of(folder)
        self.too_large.add(folder)

    def _enter(self, folder: str) -> set[str]:
        """Bring a folder into view, and return the paths that it holds."""
        paths = self._list(folder)
        self.folders[folder] = {}
        self.layout_version += 1
        self._closed.discard(folder)
        if folder and self._why_enter(folder) == "anywhere":
            self._counted[folder] = len(paths)
            self._counted_total += len(paths)
        return paths

    def _leave(self, top: str) -> list[tuple[str, FileState]]:
        """Forget what a folder holds at any depth, and return that, with contents before their folder."""
        forgotten: list[tuple[str, FileState]] = []
        pending = [top]
        while pending:
            folder = pending.pop()
            if folder not in self.folders:
                continue
            self.layout_version += 1
            self._counted_total -= self._counted.pop(folder, 0)
            for path, state in self.folders.pop(folder).items():
                forgotten.append((path, state))
                self.links.discard(path)
                self._closed.discard(path)
                if path.endswith("/"):
                    pending.append(path)
        return forgotten[::-1]

    def _compare(self, paths: list[str], batch: ChangeBatch, report_since: float | None = None) -> list[str]:
        """Add the changes at these paths to `batch`. Returns those that are folders to enter."""
        to_enter = []
        for name, status in self._statuses(paths).items():
            siblings = self.folders.get(folder_of(name))
            if siblings is None:
                continue
            path = _slashed_if_folder(name, status) if status else None
            # A file may have replaced a folder of its name, or a folder a file.
            for old_path in (name, f"{name}/"):
                if old_path != path and old_path in siblings:
                    self._record_deletion(old_path, siblings, batch)
            if status is None or path is None:
                continue
            self._record(path, status, siblings, batch, report_since)
            if path.endswith("/"):
                if self._why_enter(path):
                    to_enter.append(path)
                else:
                    self._leave(path)
                    self._closed.add(path)
        return to_enter

    def _statuses(self, paths: list[str]) -> dict[str, os.stat_result | None]:
        """The status of each path, having asked git about any that is new to it."""
        statuses = {path: self._status(path) for path in paths}
        new = [path for path, status in statuses.items() if status and self._is_new_to_git(path, status)]
        if new:
            self.ignored.ask_git()
            # Git does not list an ignored file that has gone meanwhile, which must not pass for a kept one.
            statuses.update((path, self._status(path)) for path in new)
        return statuses

    def _is_new_to_git(self, path: str, status: os.stat_result) -> bool:
        """Whether it may have appeared since git was last asked, and is not ignored anyway."""
        if self.ignored.was_asked_after(status.st_ctime) or not self.is_in_view(path) or self.has_seen(path):
            return False
        is_ignored, _ = self._classify(_slashed_if_folder(path, status))
        return not is_ignored

    def _classify(self, path: str) -> tuple[bool, str]:
        folder = folder_of(path)
        parent = self.folders[folder_of(folder)][folder] if folder else None
        return self.ignored.classify(path, parent)

    def _record_deletion(self, path: str, siblings: dict[str, FileState], batch: ChangeBatch) -> None:
        folder_status = self._status(folder_of(path))
        when = folder_status.st_ctime if folder_status else time.time()
        for gone, state in [*self._leave(path), (path, siblings.pop(path))]:
            batch.changes.append(state.change(gone, "was deleted", when))
        self.links.discard(path)
        self._closed.discard(path)

    def _record(
        self,
        path: str,
        status: os.stat_result,
        siblings: dict[str, FileState],
        batch: ChangeBatch,
        report_since: float | None,
    ) -> None:
        """Remember a path that exists, and add to `batch` how it differs from before."""
        old = siblings.get(path)
        stamp = stamp_from(status)
        ignored, volatile_name = self._classify(path)
        looks_the_same = old is not None and (old.mode, old.stamp) == (status.st_mode, stamp)
        if old and looks_the_same and (old.stamp_is_reliable or old.content is None):
            if (old.ignored, old.volatile_name) != (ignored, volatile_name):
                siblings[path] = old._replace(ignored=ignored, volatile_name=volatile_name)
            return
        if stat.S_ISLNK(status.st_mode):
            self.links.add(path)
        else:
            self.links.discard(path)
        is_reliable = time.time() - status.st_ctime > CLOCK_GRAIN_SECONDS
        unread = FileState(status.st_mode, stamp, status.st_ctime, ignored, volatile_name, None, is_reliable)
        if old is None and report_since is not None and status.st_ctime < report_since:
            # It is read later, by `hash_some`, so that a first scan is quick.
            siblings[path] = unread
            if folder_of(path) not in self._counted and volatile_name not in DEPENDENCY_FOLDERS:
                self._unhashed.append(path)
            return
        new = siblings[path] = unread._replace(content=content_key(f"{self.root}/{path}", status))
        if change := change_between(path, old, new, time_of_write(old, status)):
            batch.changes.append(change)
        elif not looks_the_same:
            batch.rewrites.append(new.change(path, "changed", status.st_ctime))

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self.root}/{path}")
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                self.unreadable.add(folder_of(path))
            return None


def _slashed_if_folder(path: str, status: os.stat_result) -> str:
    return f"{path}/" if stat.S_ISDIR(status.st_mode) else path

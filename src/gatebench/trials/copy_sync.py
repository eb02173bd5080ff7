"""Makes a directory equal a plan, touching only what differs."""

import os
import shutil
import stat
import threading
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from gatebench.repo.files import TOOL_CACHES, entries_of
from gatebench.syscalls.file_state import write_file_state
from gatebench.trials.copy_entries import (
    CopiedFile,
    CopyPlan,
    Directory,
    PlanEntry,
    RelocatedFile,
    Signature,
    Symlink,
    relocated,
    signature,
)
from gatebench.trials.scratch_directory import remove
from gatebench.trials.snapshot import Snapshot

_DIRECTORY_MODE = stat.S_IFDIR | 0o755
# After this long, an unused copy is checked again: something may have cleaned the temporary directory.
_TRUSTED_SECONDS = 600


class DirectorySync:
    """Keeps one directory of a scratch copy equal to a plan."""

    def __init__(self, top: Path, moves: Mapping[Path, Path]) -> None:
        """`moves` holds the copy of each real directory."""
        self._top = top
        self._moves = moves
        # For each file that was made: its entry, and the signature that it had then.
        self._made: dict[str, tuple[PlanEntry, Signature]] = {}
        # The tool caches that trials have left, and that a restore has spared.
        self._caches: set[str] = set()
        # The plan that the directory was last found to equal, when that was, and the paths written since.
        self._equals: CopyPlan | None = None
        self._checked_at = 0.0
        self._written: set[str] = set()

    def mark_written(self, paths: Iterable[Path] | None) -> None:
        """Record the absolute paths that a trial has written. None stands for any."""
        if paths is None or self._top in paths or self._top.parent in paths:
            self._equals = None
        else:
            prefix = f"{self._top}/"
            self._written.update(
                name.removeprefix(prefix) for name in map(str, paths) if name.startswith(prefix)
            )

    def restore(self, plan: CopyPlan, snapshot: Snapshot, stop: threading.Event) -> None:
        """Make the directory equal `plan`. Return once `stop` is set; the next call does the rest."""
        is_trusted = self._equals == plan and time.time() - self._checked_at < _TRUSTED_SECONDS
        written, self._written, self._equals = self._written, set(), None
        self._clear_surroundings()
        if is_trusted:
            missing = self._remove_written(plan, written)
        else:
            intact = self._remove_differences(plan)
            missing = [path for path in plan.entries if path not in intact]
        self._remove_stale_bytecode(plan, set(missing))
        for path in missing:
            if stop.is_set():
                return
            self._create(plan, snapshot, path, plan.entries[path])
        self._equals = plan
        self._checked_at = time.time()

    def remove_caches(self, kept_names: Collection[str]) -> None:
        """Remove the spared caches, except those with one of `kept_names`."""
        for path in [path for path in self._caches if os.path.basename(path) not in kept_names]:
            self._caches.remove(path)
            with suppress(FileNotFoundError, NotADirectoryError):
                remove(f"{self._top}/{path}")

    def _remove_written(self, plan: CopyPlan, written: Iterable[str]) -> list[str]:
        """Remove the `written` paths, except caches. Return the plan's paths that are then missing."""
        removed = {self._find_topmost_difference(plan, path) for path in written}
        caches = {
            path for path in removed if os.path.basename(path) in TOOL_CACHES and path not in plan.entries
        }
        removed -= caches
        directories = tuple(f"{path}/" for path in removed if isinstance(plan.entries.get(path), Directory))
        self._caches = {path for path in self._caches | caches if not path.startswith(directories)}
        for path in sorted(removed):
            with suppress(FileNotFoundError, NotADirectoryError):
                remove(f"{self._top}/{path}")
        if directories:
            return [path for path in plan.entries if path in removed or path.startswith(directories)]
        return [path for path in removed if path in plan.entries]

    def _find_topmost_difference(self, plan: CopyPlan, path: str) -> str:
        """Return the first parent of `path` that is not a plain directory of the plan, or else `path`."""
        index = 0
        while (index := path.find("/", index + 1)) > 0:
            parent = path[:index]
            if not isinstance(plan.entries.get(parent), Directory) or os.path.islink(f"{self._top}/{parent}"):
                return parent
        return path

    def _clear_surroundings(self) -> None:
        """Undo what a control wrote to `..`, or put in the top directory's place."""
        self._top.parent.mkdir(exist_ok=True)
        for found in entries_of(self._top.parent):
            if found.name != self._top.name or not _is_plain_directory(found):
                remove(found.path)
        if not self._top.exists():
            _make_directory(str(self._top))

    def _remove_differences(self, plan: CopyPlan) -> set[str]:
        """Remove what differs from the plan, and return the paths that do not."""
        intact: set[str] = set()
        self._caches = set()
        pending = [""]
        while pending:
            directory = pending.pop()
            for found in entries_of(f"{self._top}/{directory}"):
                path = directory + found.name
                entry = plan.entries.get(path)
                if isinstance(entry, Directory) and _is_plain_directory(found):
                    intact.add(path)
                    pending.append(path + "/")
                elif self._made.get(path) == (entry, signature(found.stat(follow_symlinks=False))):
                    intact.add(path)
                elif found.name == "__pycache__" and found.is_dir(follow_symlinks=False):
                    self._caches.add(path)
                else:
                    self._made.pop(path, None)
                    remove(found.path)
        return intact

    def _remove_stale_bytecode(self, plan: CopyPlan, missing: set[str]) -> None:
        """Keep only that of untouched files. Python goes by size and second, which a mutant can share."""
        for cache in self._caches:
            if os.path.basename(cache) == "__pycache__" and not os.path.islink(f"{self._top}/{cache}"):
                for cached in entries_of(f"{self._top}/{cache}"):
                    name = f"{cached.name.partition('.cpython-')[0]}.py"
                    source = cache.removesuffix("__pycache__") + name
                    # A link is intact even if the file behind it was a mutant.
                    if source in missing or not isinstance(plan.entries.get(source), CopiedFile):
                        remove(cached.path)

    def _create(self, plan: CopyPlan, snapshot: Snapshot, path: str, entry: PlanEntry) -> None:
        file = f"{self._top}/{path}"
        if isinstance(entry, Directory):
            _make_directory(file)
            return
        if isinstance(entry, CopiedFile):
            if not _copy_original(snapshot, entry.source or f"{plan.top}/{path}", file):
                return
        elif isinstance(entry, Symlink):
            target = os.fsencode(entry.target)
            if not entry.shared:
                target = relocated(target, self._moves)
            os.symlink(target, file)
        elif isinstance(entry, RelocatedFile):
            Path(file).write_bytes(relocated(entry.content, self._moves))
            os.chmod(file, entry.mode)
        else:
            Path(file).write_bytes(entry)
        self._made[path] = entry, signature(os.lstat(file))


def _copy_original(snapshot: Snapshot, source: str, destination: str) -> bool:
    """Copy a file as it was at the time of `snapshot`. Return False if it was absent or is unreadable."""
    with suppress(FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError):
        shutil.copy2(source, destination)
        if os.lstat(source).st_ctime_ns < snapshot.time_ns:
            return True
    originals = snapshot.read_originals([source])[0] if snapshot.covers(source) else {}
    if source in originals:
        Path(destination).unlink(missing_ok=True)
        if state := originals[source]:
            write_file_state(os.fsencode(destination), state)
    return os.path.lexists(destination)


def _is_plain_directory(found: os.DirEntry[str]) -> bool:
    """Whether it is as `_make_directory` leaves one. The setgid bit may be inherited from above."""
    return found.stat(follow_symlinks=False).st_mode & ~stat.S_ISGID == _DIRECTORY_MODE


def _make_directory(path: str) -> None:
    os.mkdir(path)
    os.chmod(path, stat.S_IMODE(_DIRECTORY_MODE))  # whatever the umask

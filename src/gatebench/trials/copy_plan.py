"""Works out what a scratch copy must hold in order to behave like the working tree."""

import errno
import os
import re
import stat
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from gatebench.errors import UserError
from gatebench.limits import MEGABYTE
from gatebench.repo.files import TOOL_CACHES, entries_of, is_dependency_folder
from gatebench.repo.git import git
from gatebench.trials.copy_dependencies import add_outside_environments, share
from gatebench.trials.copy_entries import (
    DIRECTORY,
    CopiedFile,
    CopyPlan,
    innermost_repository,
    relinked,
    signature,
)
from gatebench.trials.copy_git import OwnGit, own_git
from gatebench.trials.snapshot import Snapshot

# An ignored file or directory that is larger than this is left out, unless a gate declares it.
_MOST_IGNORED_FILES = 20_000
_MOST_IGNORED_BYTES = 256 * MEGABYTE


def plan_copy(snapshot: Snapshot, is_declared: Callable[[str], bool]) -> CopyPlan:
    """Plan a copy of the snapshot's work tree.

    `is_declared` takes a path from the root, and says whether a gate names it or something in it.
    """
    plan = CopyPlan(snapshot.root, snapshot.top)
    # Git is asked several things, which it can answer during the walk.
    with ThreadPoolExecutor(1) as thread:
        git_files = thread.map(lambda one: own_git(snapshot.top, one), snapshot.repositories)
        _TreeWalk(plan, snapshot, is_declared).add_tree()
        for repository, files in zip(snapshot.repositories, git_files, strict=True):
            _add_git(plan, repository.prefix, files)
    add_outside_environments(plan)
    return plan


class _TreeWalk:
    """Adds the working tree to a plan. A directory's path ends in a slash, and the top's is empty."""

    def __init__(self, plan: CopyPlan, snapshot: Snapshot, is_declared: Callable[[str], bool]) -> None:
        self._plan = plan
        self._is_declared_from_root = is_declared
        self._repositories = snapshot.prefixes
        self._ignored = snapshot.ignored
        # The large ignored directories that are copied anyway. Each entry in them is measured by itself.
        self._large_but_declared: set[str] = set()

    def add_tree(self) -> None:
        pending = [""]
        while pending:
            directory = pending.pop()
            for entry in entries_of(f"{self._plan.top}/{directory}"):
                if entry.name != ".git" and self._add(directory, entry):
                    pending.append(f"{directory}{entry.name}/")

    def _add(self, directory: str, entry: os.DirEntry[str]) -> bool:
        """Add one entry of a directory. Returns whether it is a directory to go into, as do the next two."""
        plan, path = self._plan, directory + entry.name
        is_ignored = directory in self._large_but_declared or path in self._ignored
        try:
            status = entry.stat(follow_symlinks=False)
            if entry.name in TOOL_CACHES and (is_ignored or not self._is_tracked(path)):
                return False
            if stat.S_ISDIR(status.st_mode):
                return self._add_directory(path, is_ignored)
            if stat.S_ISLNK(status.st_mode):
                return self._add_link(path, is_ignored)
            if is_ignored and status.st_size > _MOST_IGNORED_BYTES and not self._is_declared(path):
                plan.left_out.append(path)
            elif stat.S_ISREG(status.st_mode):
                plan.entries[path] = CopiedFile(signature(status))
        except OSError as error:
            # Any other error means that it has just gone.
            if error.errno == errno.ENAMETOOLONG:
                raise UserError(f"{path[:80]}…: its path is too long for the system to copy it") from error
        return False

    def _add_link(self, path: str, is_ignored: bool) -> bool:
        plan, place = self._plan, self._plan.top / path
        target = Path(os.path.realpath(place))
        leads_elsewhere = not (target.is_relative_to(plan.top) or plan.top.is_relative_to(target))
        # An ignored directory is the repository's own, though a link keeps it elsewhere.
        is_own = is_ignored or is_dependency_folder(place)
        if leads_elsewhere and is_own and os.path.isdir(target) and not self._is_tracked(path):
            return self._add_directory(path, is_ignored=True)
        plan.entries[path] = relinked(plan.top, path)
        return False

    def _add_directory(self, path: str, is_ignored: bool) -> bool:
        directory = f"{self._plan.top}/{path}"
        if is_dependency_folder(directory) and (is_ignored or not self._is_tracked(path)):
            share(self._plan, path)
            return False
        self._plan.entries[path] = DIRECTORY
        if is_ignored and _is_large(directory):
            if not self._is_declared(path):
                self._plan.left_out.append(f"{path}/")
                return False
            self._large_but_declared.add(f"{path}/")
        return True

    def _is_declared(self, path: str) -> bool:
        return self._is_declared_from_root(os.path.relpath(self._plan.top / path, self._plan.root))

    def _is_tracked(self, path: str) -> bool:
        """Whether git tracks the path, or anything below it."""
        nested = innermost_repository(self._repositories, path)
        if nested is None:
            return False
        return bool(
            git(self._plan.top / nested, "--literal-pathspecs", "ls-files", "--", path.removeprefix(nested))
        )


def _is_large(directory: str) -> bool:
    """Return whether `directory` is past either limit. Its dependencies are shared, and do not count."""
    files = size = 0
    pending = [directory]
    while pending:
        entries = entries_of(pending.pop())
        files += len(entries)
        if files > _MOST_IGNORED_FILES:
            return True
        for entry in entries:
            try:
                size += entry.stat(follow_symlinks=False).st_size
            except OSError:
                continue
            if entry.is_dir(follow_symlinks=False) and not is_dependency_folder(entry.path):
                pending.append(entry.path)
    return size > _MOST_IGNORED_BYTES


def _add_git(plan: CopyPlan, directory: str, own: OwnGit) -> None:
    """Add the `.git` of the repository at `directory`."""
    written = own.written | {"info/exclude": own.exclude + _exclude_shared(plan, directory)}
    git_directories: set[Path] = set()
    # Git takes a directory for a repository only if it has `refs`, though that holds no file here.
    for path in (*written, *own.copied, "refs/heads/any"):
        git_directories.update(Path(".git", path).parents)
    for git_directory in sorted(git_directories - {Path()}):
        plan.entries[f"{directory}{git_directory}"] = DIRECTORY
    for path, content in written.items():
        plan.entries[f"{directory}.git/{path}"] = content
    for path, source in own.copied.items():
        with suppress(FileNotFoundError):
            plan.entries[f"{directory}.git/{path}"] = CopiedFile(signature(os.stat(source)), source)


def _exclude_shared(plan: CopyPlan, directory: str) -> bytes:
    """Return lines that make git ignore the shared directories, as `venv/` does not match a link to one."""
    place = plan.top / directory
    shared = [os.path.relpath(path, place) for path in plan.shared if path.startswith(f"{place}/")]
    escaped = [re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in sorted(shared)]
    return os.fsencode("".join(f"\n/{path}" for path in escaped))

"""The working tree at one moment. All the trials of a job see it so, whatever the user saves meanwhile.

Little is copied. Git can restore a file that equals its index, so only the index and the other files are
kept, and those only until they are needed.
"""

import os
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gatebench.limits import MEGABYTE
from gatebench.repo.files import CLOCK_SLACK, TOOL_CACHES, entries_of, is_dependency_folder, list_ignored
from gatebench.repo.git import GitError, git, split_paths, toplevel
from gatebench.syscalls.file_state import FileState, read_file_state

# Of the files that git cannot restore, this many bytes are kept in memory, the smallest files first.
_MAX_SAVED_BYTES = 64 * MEGABYTE
# Gatebench's own git commands need no identity of the user's, and start nothing of theirs.
_GIT_SETTINGS = (
    *("user.name=gatebench", "user.email=gatebench@example.invalid", f"core.hooksPath={os.devnull}"),
    *("core.fsmonitor=false", "core.splitIndex=false", "gc.auto=0", "maintenance.auto=false"),
)
_GIT_STATE_FILES = ("HEAD", "index", "packed-refs")


@dataclass(frozen=True)
class Repository:
    # Its path from the top of the work tree, with a closing slash. That of the top is empty.
    prefix: str
    # The two differ in a linked worktree.
    git_directory: Path
    common_directory: Path


class Snapshot:
    """Paths are absolute, unless they are said to be from the top."""

    def __init__(self, root: Path, on_directory: Callable[[str], None] = lambda path: None) -> None:
        """Walk the work tree that holds `root`. `on_directory` gets each directory before it is listed."""
        top = toplevel(root)
        self.root, self.top = root, top or root
        self.time_ns = time.time_ns() - int(CLOCK_SLACK * 1e9)
        self.repositories = [_find_repository(top, "")] if top else []
        # From the top: the ignored files, and the topmost ignored directories.
        self.ignored = set(list_ignored(self.top))
        # Those that the snapshot covers. Ignored and dependency directories are not among them.
        self.directories: set[str] = set()
        self._uncovered_directories: set[str] = set()
        self._git_directories: set[str] = set()
        self._files_outside_git: list[str] = []
        self._saved: dict[str, FileState | None] = {}
        # Files whose state was too large to save.
        self._unsaved: set[str] = set()
        self._indexes: dict[Repository, Path] = {}
        self._lock = threading.Lock()
        self._walk_tree(on_directory)
        for repository in self.repositories:
            self._walk_git_state(repository, on_directory)

    @cached_property
    def git_options(self) -> list[str]:
        """The options for gatebench's own git commands in a workspace."""
        names = git(self.top, "config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$", ok=(0, 1))
        disabled_hooks = [f"{name.removesuffix('.event')}.enabled=false" for name in split_paths(names)]
        return [word for setting in (*_GIT_SETTINGS, *disabled_hooks) for word in ("-c", setting)]

    @property
    def prefixes(self) -> list[str]:
        """The prefix of each of `repositories`."""
        return [repository.prefix for repository in self.repositories]

    @property
    def external_directories(self) -> list[Path]:
        """The git directories that are outside the work tree."""
        paths = {path for one in self.repositories for path in (one.git_directory, one.common_directory)}
        return sorted(
            path for path in paths if not any(map(path.is_relative_to, {self.top, *paths} - {path}))
        )

    def save_contents(self, directory: Path) -> None:
        """Save what `read_originals` needs. `directory` gets the indexes, and is removed later."""
        self._directory = directory
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True).atexit = False
        paths = [*self._files_outside_git, *(f"{self.top}/{path}" for path in self.ignored)]
        for repository in self.repositories:
            index = self._indexes[repository] = directory / f"index-{len(self._indexes)}"
            with suppress(FileNotFoundError):
                shutil.copy2(repository.git_directory / "index", index)
            listing = self._ask_git(
                repository, "ls-files", "-z", "--modified", "--others", "--exclude-standard"
            )
            paths += [f"{self.top}/{repository.prefix}{path}" for path in split_paths(listing)]
        sizes = {}
        for path in filter(self.covers, paths):
            try:
                sizes[path] = os.lstat(path).st_size
            except OSError:
                self._saved[path] = None
        free_bytes = _MAX_SAVED_BYTES
        for path in sorted(sizes, key=sizes.__getitem__):
            free_bytes -= sizes[path]
            if free_bytes >= 0 and (state := read_file_state(os.fsencode(path))):
                self._saved[path] = state
            else:
                self._unsaved.add(path)

    def covers(self, path: str) -> bool:
        """Return whether the snapshot has the state of `path`, be it only that it was absent."""
        directory, name = os.path.split(path)
        if directory in self._git_directories:
            return name in _GIT_STATE_FILES
        if name in TOOL_CACHES or name == ".git" or path in self._uncovered_directories:
            return False
        return directory in self.directories

    def read_originals(self, paths: Collection[str]) -> tuple[dict[str, FileState | None], list[str]]:
        """Return the files at or below `paths` as they were, and the paths whose content is lost.

        None stands for a path that was absent. Each of `paths` must be covered.
        """
        prefixes = tuple(f"{path}/" for path in paths)
        originals = {path: state for path, state in self._saved.items() if f"{path}/".startswith(prefixes)}
        lost = [path for path in paths if path in self._unsaved]
        with self._lock, tempfile.TemporaryDirectory(dir=self._directory) as output_directory:
            for repository in self.repositories:
                base = f"{self.top}/{repository.prefix}"
                pathspecs = [path.removeprefix(base) for path in paths if path.startswith(base)]
                try:
                    restored = self._restore_from_index(repository, pathspecs, output_directory)
                except GitError:
                    restored = dict.fromkeys(pathspecs)
                for name, state in restored.items():
                    if base + name not in originals and base + name not in self._unsaved:
                        if state:
                            originals[base + name] = state
                        else:
                            lost.append(base + name)
        absent = [path for path in paths if path not in self.directories and path not in lost]
        return dict.fromkeys(absent) | originals, lost

    def _restore_from_index(
        self, repository: Repository, pathspecs: list[str], output_directory: str
    ) -> dict[str, FileState | None]:
        """Return the indexed files that match. One that git was told not to compare is None."""
        if not pathspecs:
            return {}
        prefixes = tuple(f"{path}/" for path in pathspecs)
        listing = split_paths(self._ask_git(repository, "ls-files", "-z", "-v"))
        tags = {entry[2:]: entry[0] for entry in listing if f"{entry[2:]}/".startswith(prefixes)}
        names = b"".join(os.fsencode(name) + b"\0" for name, tag in tags.items() if tag == "H")
        prefix = f"{output_directory}/{repository.prefix}"
        self._ask_git(repository, "checkout-index", "-z", "--stdin", f"--prefix={prefix}", stdin=names)
        files = [name for name in tags if not os.path.isdir(prefix + name) or os.path.islink(prefix + name)]
        return {name: read_file_state(os.fsencode(prefix + name)) for name in files}

    def _ask_git(self, repository: Repository, *arguments: str, stdin: bytes = b"") -> bytes:
        variables = {"GIT_INDEX_FILE": str(self._indexes[repository])}
        return git(self.top / repository.prefix, *arguments, stdin=stdin, variables=variables)

    def _walk_tree(self, on_directory: Callable[[str], None]) -> None:
        pending = [""]
        while pending:
            prefix = pending.pop()
            directory = f"{self.top}/{prefix}".removesuffix("/")
            self.directories.add(directory)
            on_directory(directory)
            entries = entries_of(directory)
            is_nested = prefix and any(entry.name == ".git" for entry in entries)
            if is_nested and toplevel(Path(directory)) == Path(directory):
                self.repositories.append(_find_repository(Path(directory), prefix))
                self.ignored.update(prefix + path for path in list_ignored(Path(directory)))
            is_in_git = prefix.startswith(tuple(self.prefixes))
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    if not is_in_git:
                        self._files_outside_git.append(entry.path)
                elif (
                    prefix + entry.name in self.ignored
                    or not self.covers(entry.path)
                    or is_dependency_folder(entry.path)
                ):
                    self._uncovered_directories.add(entry.path)
                else:
                    pending.append(f"{prefix}{entry.name}/")

    def _walk_git_state(self, repository: Repository, on_directory: Callable[[str], None]) -> None:
        """Cover what staging, committing or switching branches changes."""
        for directory in map(str, {repository.git_directory, repository.common_directory}):
            self._git_directories.add(directory)
            on_directory(directory)
            self._files_outside_git += [f"{directory}/{name}" for name in _GIT_STATE_FILES]
            for name in ("refs/heads", "reftable"):
                for parent, _, files in os.walk(f"{directory}/{name}"):
                    self.directories.add(parent)
                    on_directory(parent)
                    self._files_outside_git += [f"{parent}/{file}" for file in files]


def _find_repository(directory: Path, prefix: str) -> Repository:
    answer = git(directory, "rev-parse", "--absolute-git-dir", "--git-common-dir")
    git_directory, common_directory = os.fsdecode(answer).splitlines()
    return Repository(prefix, Path(git_directory), (directory / common_directory).resolve())

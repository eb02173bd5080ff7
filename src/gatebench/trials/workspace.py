"""The tree of one trial, which is edited before its command runs. Each backend has a subclass."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from gatebench.repo.files import TOOL_OWNED_NAMES, entries_of
from gatebench.repo.git import GitError, git, run_program, split_paths
from gatebench.running.process import Shell
from gatebench.running.runner import Changes
from gatebench.running.write_log import WriteLog
from gatebench.trials.copy_entries import innermost_repository
from gatebench.trials.scratch_directory import remove
from gatebench.trials.snapshot import Snapshot

_MAX_NAME_BYTES = 255
_COMMIT = ("commit", "--no-gpg-sign", "--allow-empty", "--quiet", "-m")
_PLAIN_DIFF = ("diff", "--cached", "--no-color", "--no-ext-diff", "--no-renames", "--ignore-submodules=all")
_EXCLUDE_TOOL_FILES = [
    f":(exclude,glob)**/{name}{below}" for name in sorted(TOOL_OWNED_NAMES) for below in ("", "/**")
]


class EditError(Exception):
    """An edit that cannot be made in the workspace. The message says what to do."""


class Access(Struct, frozen=True):
    """What a command may reach beyond its workspace."""

    allows_network: bool = False
    # It is an isolated gate's real run. So only the repository is protected.
    is_real_run: bool = False
    # False under --no-sandbox.
    is_confined: bool = True
    # In a copy, reading the real tree is reported. That slows every `open`.
    reports_real_reads: bool = False


class Workspace(ABC):
    """Its methods take paths from the root."""

    # The top of the work tree as a command sees it, and a path by which gatebench sees the same files.
    top: Path
    visible_top: Path
    # A directory that both can write, for stubs and probes.
    directory: Path

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.access = Access()
        # Held while it is worked on: a cancelled trial's thread may not be done when the next begins.
        self.lock = threading.Lock()
        # While this is a list, changes of the index are put in it, and made only if git is run after all.
        self.deferred_staging: list[Callable[[], None]] | None = None
        # By repository prefix: the commit that `commit_everything` has left.
        self._commits: dict[str, str] = {}

    @property
    def root(self) -> Path:
        return self.top / self.snapshot.root.relative_to(self.snapshot.top)

    @property
    def visible_root(self) -> Path:
        return self.visible_top / self.snapshot.root.relative_to(self.snapshot.top)

    @property
    def source_root(self) -> Path:
        return self.root

    @property
    def probe(self) -> Path:
        """The file that a probed site creates when it is reached."""
        return self.directory / "reached"

    @abstractmethod
    def get_environment(self) -> dict[str, str]:
        """Return the environment for a command."""

    @abstractmethod
    def create_shell(self, writes: WriteLog | None) -> Shell:
        """Return a shell that confines one command. With `writes` it also traces it."""

    @abstractmethod
    def _prepare_write(self, path: Path) -> None:
        """Prepare for a change of `path`, which is below `visible_top`."""

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, in order to edit it, or None if there is no such file."""
        file = self._get_editable_file(path)
        return file.read_bytes() if file.is_file() else None

    def write(self, path: str, content: bytes) -> None:
        """Create or replace a file. It keeps its mode, and loses its Python bytecode."""
        file = self._get_editable_file(path)
        if file.is_dir():
            raise EditError(f"{path} is a folder; name a file")
        if any(parent.is_file() for parent in file.parents):
            raise EditError(f"{path} is below a file; name another path")
        file.parent.mkdir(parents=True, exist_ok=True)
        mode = file.stat().st_mode if file.exists() else 0o644
        file.unlink(missing_ok=True)
        file.write_bytes(content)
        file.chmod(mode)
        # Python would take the bytecode for that of any other text with the same size and second.
        bytecode_directory = file.parent / "__pycache__"
        if bytecode_directory.is_symlink():
            self._prepare_write(bytecode_directory)
        if not bytecode_directory.is_symlink():
            for cached in entries_of(bytecode_directory):
                if cached.name.startswith(file.stem):
                    remove(cached.path)

    def delete(self, path: str) -> bool:
        """Remove a file, a link or a directory. Return whether there was one."""
        file = self.locate(path)
        if not os.path.lexists(file):
            return False
        self._prepare_write(file)
        self._refuse_links(file.parent, path)
        remove(str(file))
        return True

    def set_run_bit(self, path: str, is_executable: bool) -> None:
        file = self._get_editable_file(path)
        if not file.is_file():
            raise EditError(f"there is no file {path} to have a run bit; update the fault")
        mode = file.stat().st_mode
        if bool(mode & 0o100) == is_executable:
            raise EditError(f"it changes nothing: the run bit of {path} is so already; update the fault")
        file.chmod(mode | 0o111 if is_executable else mode & ~0o111)

    def link(self, path: str, target: str) -> None:
        """Replace a file by a symbolic link."""
        if "\0" in target:
            raise EditError(f"the target of {path} holds a NUL character")
        self.write(path, b"")
        self.locate(path).unlink()
        self.locate(path).symlink_to(target)

    def locate(self, path: str) -> Path:
        """Return where gatebench sees `path`. Raise EditError if it cannot be in the workspace."""
        file = Path(os.path.normpath(self.visible_root / path))
        if self.visible_top not in file.parents:
            raise EditError(f"{path} is outside the repository, so no trial can edit it; name a path inside")
        if any(len(os.fsencode(name)) > _MAX_NAME_BYTES for name in file.parts):
            raise EditError(f"{path} is too long for a file name; shorten it")
        return file

    def _get_editable_file(self, path: str) -> Path:
        file = self.locate(path)
        self._prepare_write(file)
        self._refuse_links(file, path)
        return file

    def _refuse_links(self, file: Path, path: str) -> None:
        """Raise EditError, naming `path`, if a link leads to `file`. That could take an edit outside."""
        depth = len(file.parts) - len(self.visible_top.parts)
        if any(step.is_symlink() for step in (file, *file.parents)[:depth]):
            raise EditError(f"{path} is a link, or behind one; name the real file")

    def get_signature(self, path: str) -> tuple[int, int] | None:
        """Return a value that differs once the file has been written or replaced, even if then restored."""
        with suppress(OSError):
            status = os.lstat(self.locate(path))
            return status.st_ino, status.st_mtime_ns
        return None

    def git(self, prefix: str, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        """Run git in the workspace's repository at `prefix`, without the user's hooks."""
        self._run_deferred_staging()
        self._prepare_write(self.visible_top / prefix / ".git")
        options = self.snapshot.git_options
        return git(self.top / prefix, *arguments, stdin=stdin, ok=ok, options=options, launch=self._launch)

    def _launch(
        self, arguments: list[str], directory: str, environment: dict[str, str], stdin: bytes
    ) -> tuple[int, bytes, bytes]:
        """Run a program of gatebench's own where it sees the workspace. See `run_program`."""
        return run_program(arguments, directory, environment, stdin)

    def _run_deferred_staging(self) -> None:
        deferred, self.deferred_staging = self.deferred_staging, None
        for operation in deferred or ():
            operation()

    def stage(self, paths: Sequence[str], new: Sequence[str] = (), untracked: bool = False) -> None:
        """Stage these paths, as many gates ask git for their files.

        That is the tracked ones, or with `untracked` all that are not ignored; and always those in `new`.
        """
        if self.deferred_staging is not None:
            self.deferred_staging.append(partial(self.stage, paths, new, untracked))
            return
        which = ("--cached", "--others", "--exclude-standard") if untracked else ()
        new_files = self._group_by_repository(new)
        try:
            for prefix, inner in self._group_by_repository(paths).items():
                names = b"".join(os.fsencode(path) + b"\0" for path in new_files.get(prefix, ()))
                if existing := set(inner).difference(new_files.get(prefix, ())):
                    names += self.git(
                        prefix, "--literal-pathspecs", "ls-files", "-z", *which, "--", *existing
                    )
                self.git(
                    prefix, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names
                )
        except GitError as error:
            raise EditError(f"it could not be staged: {error}") from error

    def hide_from_git(self, paths: Sequence[str]) -> None:
        """Have git take these files for unchanged, or `git diff --exit-code` would fail for a mutant."""
        if paths and self.deferred_staging is not None:
            self.deferred_staging.append(partial(self.hide_from_git, paths))
            return
        for prefix, inner in self._group_by_repository(paths).items():
            for path in inner:
                self.git(
                    prefix, "update-index", "--assume-unchanged", "--", path, ok=(0, 128)
                )  # 128: untracked

    def commit(self, paths: Sequence[str]) -> None:
        """Commit these files alone, so that `git checkout`, `reset` and `stash` leave them as they are."""
        try:
            for prefix, inner in self._group_by_repository(paths).items():
                self.git(prefix, "--literal-pathspecs", "add", "--force", "--", *inner)
                self.git(prefix, "--literal-pathspecs", *_COMMIT, "Try a mutant", "--", *inner)
        except GitError as error:
            raise EditError(f"the mutant could not be committed: {error}") from error

    def commit_staged(self, paths: Sequence[str]) -> None:
        """Commit all that is staged, in the repositories that hold these paths."""
        try:
            for prefix in self._group_by_repository(paths):
                self.git(prefix, *_COMMIT, "Try a fault")
        except GitError as error:
            raise EditError(f"it could not be committed: {error}") from error

    def stage_everything(self, prefix: str) -> None:
        """Stage every file, less tools' caches and dependencies, which may not be ignored yet."""
        # Git exits 1 if it has passed over something, such as a repository with no commit.
        self.git(prefix, "add", "--all", "--ignore-errors", "--", ".", *_EXCLUDE_TOOL_FILES, ok=(0, 1))

    def commit_everything(self) -> None:
        """Commit every file, for `get_changes`. A tree without git is given a repository."""
        prefixes = self.snapshot.prefixes
        if not prefixes:
            self.git("", "init", "--quiet", "--template=")
        self._commits = {}
        # The innermost come first, as an outer one records their commits.
        for prefix in sorted(prefixes or [""], key=len, reverse=True):
            self.stage_everything(prefix)
            self.git(prefix, "add", "--update", ok=(0, 128))  # 128: no file is tracked
            head = self.git(prefix, "rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1))
            # A clean tree gets no new commit, so that a gate which reads the last one sees the user's.
            if not head or self.git(prefix, "diff", "--cached", "--name-only", "HEAD", "--"):
                self.git(prefix, *_COMMIT, "Commit the working tree")
                head = self.git(prefix, "rev-parse", "HEAD")
            self._commits[prefix] = head.decode().strip()

    def get_changes(self) -> Changes:
        """Return what differs from the commits of `commit_everything`, less ignored files and caches."""
        paths, diff = [], b""
        with self.lock:
            for prefix, commit in self._commits.items():
                self.stage_everything(prefix)
                compared = (commit, "--", *_EXCLUDE_TOOL_FILES)
                if names := split_paths(self.git(prefix, *_PLAIN_DIFF, "--name-only", "-z", *compared)):
                    paths += [prefix + name for name in names]
                    labels = f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}"
                    diff += self.git(prefix, *_PLAIN_DIFF, *labels, *compared)
        return Changes(tuple(paths), diff.decode(errors="replace"))

    def _group_by_repository(self, paths: Sequence[str]) -> dict[str, list[str]]:
        """Group paths by the innermost repository that holds them, relative to it. Others are left out."""
        prefixes = self.snapshot.prefixes
        grouped: dict[str, list[str]] = {}
        for path in paths:
            from_top = os.path.relpath(self.root / path, self.top)
            if (prefix := innermost_repository(prefixes, from_top)) is not None:
                grouped.setdefault(prefix, []).append(from_top.removeprefix(prefix))
        return {
            prefix: inner
            for prefix, inner in grouped.items()
            if os.path.exists(self.visible_top / prefix / ".git")
        }

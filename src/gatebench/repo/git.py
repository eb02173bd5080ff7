"""Runs git, and asks it questions. No question writes to the repository, not even to its index."""

import os
import re
import stat
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from gatebench.errors import UserError

# A git hook exports these, and they would aim git at the real repository from anywhere.
_LOCATING_VARIABLES = frozenset(
    {
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_PREFIX",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_NAMESPACE",
    }
)
# No setting of the user's may hide a changed submodule.
_EVERY_DIFFERENCE = ("-z", "--no-renames", "--ignore-submodules=none")
# The modes that git records.
_EXECUTABLE_MODE = "100755"
_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
# How git begins its refusal of a repository that another user owns.
UNSAFE_FOLDER = r"fatal: (detected dubious ownership|unsafe repository)"

Launcher = Callable[[list[str], str, dict[str, str], bytes], tuple[int, bytes, bytes]]


class GitError(UserError):
    """Git could not be run, or failed."""


def unlocated_environment() -> dict[str, str]:
    """Our environment, less the variables that tell git where the repository is."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}


def gate_environment(root: Path) -> dict[str, str]:
    """Our environment, for a gate in the real tree.

    In a linked worktree, a git hook exports GIT_DIR alone. Git would then take a gate's own folder
    for the top of the work tree, and find no file there.
    """
    environment = dict(os.environ)
    if "GIT_DIR" in environment and "GIT_WORK_TREE" not in environment and toplevel(root):
        del environment["GIT_DIR"]
    return environment


def run_program(
    arguments: list[str], directory: str, environment: dict[str, str], stdin: bytes
) -> tuple[int, bytes, bytes]:
    """Run a program, and return its exit code, stdout and stderr."""
    done = subprocess.run(
        arguments,
        cwd=directory,
        env=environment,
        input=stdin,
        capture_output=True,
        start_new_session=True,  # Ctrl-C is ours to handle
    )
    return done.returncode, done.stdout, done.stderr


def run_git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    variables: dict[str, str] | None = None,
    launch: Launcher = run_program,
) -> subprocess.CompletedProcess[bytes]:
    """Run git in a folder, with its messages in English, whatever its exit code.

    `variables` are added to its environment. `launch` starts it, for example in another mount namespace.
    """
    command = ["git", "--no-optional-locks", *arguments]
    environment = unlocated_environment() | {"LC_ALL": "C"} | (variables or {})
    try:
        return subprocess.CompletedProcess(command, *launch(command, str(folder), environment, stdin))
    except OSError as error:
        raise GitError(f"could not run git in {folder}: {error.strerror}") from error


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    ok: tuple[int, ...] = (0,),
    options: Sequence[str] = (),
    variables: dict[str, str] | None = None,
    launch: Launcher = run_program,
) -> bytes:
    """Return git's output. Raise GitError unless its exit code is one of `ok`. `options` come first."""
    done = run_git(folder, *options, *arguments, stdin=stdin, variables=variables, launch=launch)
    if done.returncode not in ok:
        raise GitError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def git_text(folder: Path, *arguments: str) -> str | None:
    """Git's output as text, or None if it fails."""
    try:
        return os.fsdecode(git(folder, *arguments)).rstrip("\n")
    except GitError:
        return None


def split_paths(listing: bytes) -> list[str]:
    """The items that git prints with `-z`."""
    return os.fsdecode(listing).split("\0")[:-1]


def quoted(text: str) -> str:
    """Text in double quotes, as git reads it in a list of paths or a config file."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def toplevel(root: Path) -> Path | None:
    """The work tree that holds `root`. A folder that git ignores is in none."""
    top = git_text(root, "rev-parse", "--show-toplevel")
    if not top:
        return None
    is_ignored = Path(top) != root and git_text(root, "check-ignore", "-q", ".") is not None
    if is_ignored:
        return None
    return Path(top)


def why_git_refuses(root: Path) -> str | None:
    """Why git will not read the repository that holds `root`, if there is one and it will not."""
    try:
        git(root, "rev-parse", "--git-dir")
    except GitError as error:
        if re.search(UNSAFE_FOLDER, str(error)):
            trust = re.search(r"git config --global --add safe\.directory .*", str(error))
            remedy = f"to trust it, run `{trust[0]}`" if trust else "see git's safe.directory"
            return f"git refuses this repository, which another user owns; {remedy}"
    return None


def head_commit(root: Path) -> str | None:
    return git_text(root, "rev-parse", "-q", "--verify", "HEAD")


def submodules(root: Path) -> set[str]:
    """The paths of the submodules below `root`, checked out or not."""
    if not any((folder / ".gitmodules").is_file() for folder in (root, *root.parents)):
        return set()
    entries = split_paths(git(root, "ls-files", "-z", "--stage"))
    return {entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)}


def merge_base(root: Path, ref: str) -> str:
    """The commit that `--since REF` compares with. Raises UserError if there is none."""
    if toplevel(root) is None:
        raise UserError(f"--since {ref}: {why_git_refuses(root) or 'this is not a git repository'}")
    commit = git_text(root, "rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit is None:
        raise UserError(f"--since {ref}: git knows no such commit")
    base = git_text(root, "merge-base", commit, "HEAD")
    if base is None:
        raise UserError(f"--since {ref}: it shares no history with HEAD; in a shallow clone, fetch more")
    return base


def changed_since(root: Path, base: str) -> list[str]:
    """Paths that differ between a commit and the working tree, with both ends of a rename.

    Those outside the root start with `../`.
    """
    top = toplevel(root) or root
    # `git diff` against the working tree would rewrite the index, so ask in two halves.
    committed = git(top, "diff-tree", "-r", "--name-only", *_EVERY_DIFFERENCE, base, "HEAD")
    paths = {*split_paths(committed), *_uncommitted(top)}
    from_root = []
    for path in paths:
        slash = "/" if path.endswith("/") else ""  # an untracked repository inside this one
        from_root.append(os.path.relpath(top / path, root) + slash)
    return sorted(from_root)


def _uncommitted(top: Path) -> set[str]:
    """The paths that differ from HEAD, with untracked files and submodules that hold any such path."""
    status = git(top, "status", "--porcelain", "--untracked-files=all", *_EVERY_DIFFERENCE)
    paths = {entry[3:] for entry in split_paths(status)} | _edits_hidden_from_git(top)
    checked_out = (path for path in submodules(top) - paths if os.path.lexists(top / path / ".git"))
    return paths | {path for path in checked_out if _uncommitted(top / path)}


def _edits_hidden_from_git(top: Path) -> set[str]:
    """The files marked assume-unchanged or skip-worktree that differ from the index all the same."""
    edited = set()
    indexed_blobs = {}
    for entry in split_paths(git(top, "ls-files", "-z", "--stage", "-v")):
        is_skip_worktree = entry[0] in "Ss"
        is_assumed_unchanged = entry[0].islower()
        if not (is_skip_worktree or is_assumed_unchanged):
            continue
        facts, _, path = entry.partition("\t")
        _, mode, blob, _ = facts.split()
        if not os.path.lexists(top / path):
            if not is_skip_worktree:  # a sparse checkout leaves those out
                edited.add(path)
        elif _is_file_with_mode(top / path, mode):
            indexed_blobs[path] = blob
        else:
            edited.add(path)
    return edited | _differing_from(top, indexed_blobs)


def _is_file_with_mode(file: Path, git_mode: str) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    is_executable = bool(file.stat().st_mode & stat.S_IXUSR)
    return is_executable == (git_mode == _EXECUTABLE_MODE)


def _differing_from(top: Path, blobs: dict[str, str]) -> set[str]:
    """Those of these files whose content does not hash to the given blob."""
    if not blobs:
        return set()
    listing = "".join(f"{quoted(path)}\n" for path in blobs)
    hashes = git(top, "hash-object", "--stdin-paths", stdin=os.fsencode(listing)).decode().split()
    return {path for path, blob in zip(blobs, hashes, strict=True) if blob != blobs[path]}


def untracked(root: Path) -> set[str]:
    """The untracked files of the whole work tree that are not ignored, by path from `root`."""
    return set(split_paths(git(root, "ls-files", "-z", "--others", "--exclude-standard", ":/")))


def links_at(root: Path, commit: str) -> set[str]:
    """The paths below `root` that were links in a commit."""
    return _with_mode_at(root, commit, _LINK_MODE)


def executables_at(root: Path, commit: str) -> set[str]:
    """The files below `root` that had the run bit in a commit."""
    return _with_mode_at(root, commit, _EXECUTABLE_MODE)


def _with_mode_at(root: Path, commit: str, mode: str) -> set[str]:
    entries = split_paths(git(root, "ls-tree", "-r", "-z", commit))
    return {entry.partition("\t")[2] for entry in entries if entry.startswith(mode)}


def file_at(root: Path, commit: str, path: str) -> bytes | None:
    """A file's bytes in a commit, or None if it was not there."""
    try:
        return git(root, "cat-file", "blob", f"{commit}:./{path}")
    except GitError:
        return None

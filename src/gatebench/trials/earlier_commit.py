"""Turns a scratch copy into a checkout of an earlier commit, and plans further copies of that."""

import os
from dataclasses import replace
from pathlib import Path

from gatebench.repo.files import list_files
from gatebench.repo.git import GitError, git, git_text, head_commit, run_git, split_paths
from gatebench.syscalls.file_state import FileState, read_file_state
from gatebench.trials.copy_entries import (
    DIRECTORY,
    CopiedFile,
    CopyPlan,
    Directory,
    innermost_repository,
    relinked,
    signature,
)
from gatebench.trials.copy_workspace import CopyWorkspace


def check_out(copy: CopyWorkspace, commit: str) -> dict[str, str]:
    """Puts the commit's files into the copy. Ignored files and dependency directories stay as they are today.

    Returns the new path of each file that has been renamed since, both from the root.
    """
    copy.mark_all_written()
    copy.stage_everything("")
    renames = _renames(copy.root, commit)
    for directory in sorted(copy.snapshot.prefixes, key=len):
        target_commit = _submodule_commit(copy, directory) if directory else commit
        if target_commit and os.path.isdir(copy.top / directory / ".git"):
            _force_checkout(copy.top / directory, target_commit, copy.snapshot.git_options)
    return renames


def _renames(root: Path, commit: str) -> dict[str, str]:
    """A clone may lack the content of a deleted file. Then only a file that has moved unchanged is found."""
    listing = ("diff", "--cached", "--relative", "--diff-filter=R", "--name-status", "-z")
    try:
        fields = split_paths(git(root, *listing, "--find-renames", commit, "--"))
    except GitError:
        fields = split_paths(git(root, *listing, "--find-renames=100%", commit, "--"))
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _force_checkout(directory: Path, commit: str, options: list[str]) -> None:
    """Raises GitError if a file cannot be had, unless today's tree lacks that one too."""
    present = split_paths(git(directory, "ls-files", "-z"))
    done = run_git(directory, *options, "checkout", "--force", "--detach", commit, "--")
    lost = set(split_paths(git(directory, "ls-files", "-z", "--deleted"))).intersection(present)
    if done.returncode and (lost or head_commit(directory) != commit):
        raise GitError(f"git checkout: {done.stderr.decode(errors='replace').strip()}")


def _submodule_commit(copy: CopyWorkspace, directory: str) -> str | None:
    """The commit that the repository around it records for it, if it records one."""
    outer = innermost_repository(copy.snapshot.prefixes, directory[:-1]) or ""
    return git_text(copy.top / outer, "rev-parse", "-q", "--verify", f"HEAD:{directory[len(outer) : -1]}")


def plan_of_checkout(copy: CopyWorkspace, today: CopyPlan) -> CopyPlan:
    """A plan that holds only while the checkout is kept, as it takes the files that differ from there.

    All else is today's plan, so a used copy is quickly turned from the one tree into the other.
    """
    entries = {path: entry for path, entry in today.entries.items() if os.path.lexists(f"{copy.top}/{path}")}
    of_git = [f"{directory}.git/{name}" for directory in copy.snapshot.prefixes for name in ("HEAD", "index")]
    for path in (*list_files(copy.top), *of_git):
        file, entry = f"{copy.top}/{path}", entries.get(path)
        if not os.path.lexists(file):
            continue
        stamp = signature(os.lstat(file))
        # A copy keeps the mode, size and time of its original.
        if isinstance(entry, CopiedFile) and entry.signature[:3] == stamp[:3]:
            continue
        entries |= dict.fromkeys(map(str, Path(path).parents[:-1]), DIRECTORY)
        entries[path] = relinked(copy.top, path) if os.path.islink(file) else CopiedFile(stamp, file)
    return replace(today, entries=dict(sorted(entries.items())))


def read_differences(
    copy: CopyWorkspace, today: CopyPlan, checkout: CopyPlan
) -> dict[bytes, FileState | None]:
    """Return the files that turn the real tree into the checkout, by real path. None hides a file."""
    differing = [path for path, entry in checkout.entries.items() if today.entries.get(path) != entry]
    files: dict[bytes, FileState | None] = {
        bytes(today.top / path): read_file_state(bytes(copy.top / path))
        for path in (*differing, *(today.entries.keys() - checkout.entries.keys()))
        if ".git" not in path.split("/") and not isinstance(checkout.entries.get(path), Directory)
    }
    for repository in copy.snapshot.repositories:
        if index := read_file_state(bytes(copy.top / repository.prefix / ".git/index")):
            files[bytes(repository.git_directory / "index")] = index
    return files

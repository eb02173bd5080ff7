"""Narrows a repository down to the files that may hold a marker, with git's own search."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from gatebench.repo.files import entries_of, ignored_among, list_files
from gatebench.repo.git import GitError, run_git, split_paths, toplevel


class CandidateFiles(Struct, frozen=True):
    """A repository's files, and those of them that are worth reading."""

    files: list[str]
    # Every file that holds one of the literals is among these.
    candidates: list[str]
    unreadable_folders: list[str]


def grep_arguments(literals: Sequence[str]) -> list[str]:
    """Git's arguments for listing the files that hold one of these texts."""
    # The user's git settings must change neither what is searched nor how a path is printed.
    options = ["-l", "-z", "-a", "-F", "--no-color", "--no-full-name", "--no-recurse-submodules"]
    return ["grep", *options, *(f"-e{literal}" for literal in literals)]


def find_candidates(root: Path, literals: Sequence[str] | None) -> CandidateFiles:
    """With None for `literals`, or outside git, every file is a candidate."""
    with ThreadPoolExecutor(max_workers=1) as pool:
        grep = pool.submit(_tracked_files_with, root, literals)
        listing = None
        if toplevel(root):
            listing = run_git(root, "ls-files", "-z", "-v", "-c", "-o", "--exclude-standard")
        hits = grep.result()
    if listing is None or listing.returncode:
        files = list_files(root)
        return CandidateFiles(files, files, _unreadable_folders(root, files))

    # Each entry is a letter, a space and a path. Git grep reads only plain tracked files, which have an H.
    entries = split_paths(listing.stdout)
    files = [entry[2:] for entry in entries]
    not_grepped = [entry[2:] for entry in entries if entry[0] != "H"]
    has_submodules = any(os.path.isfile(folder / ".gitmodules") for folder in (root, *root.parents))
    has_nested_repositories = any(path.endswith("/") for path in not_grepped)
    if has_submodules or has_nested_repositories:
        outer_files = set(files)
        files = list_files(root)
        not_grepped += [path for path in files if path not in outer_files]
    unreadable = re.findall(r"could not open directory '(.*)'", os.fsdecode(listing.stderr))
    if hits is None:
        return CandidateFiles(files, files, unreadable)
    return CandidateFiles(files, [*hits, *not_grepped], unreadable)


def _tracked_files_with(root: Path, literals: Sequence[str] | None) -> list[str] | None:
    """None if git cannot tell, or could not read every file."""
    if literals is None:
        return None
    if not literals:
        return []
    try:
        done = run_git(root, *grep_arguments(literals))
    except GitError:
        return None
    # Git tells of what it could not read only on stderr.
    if done.returncode not in (0, 1) or done.stderr:
        return None
    return split_paths(done.stdout)


def _unreadable_folders(root: Path, files: list[str]) -> list[str]:
    """The folders that cannot be listed, outside git. `files` are the files that could be."""
    parents = {""}
    for path in files:
        parent = os.path.dirname(path)
        while parent not in parents:
            parents.add(parent)
            parent = os.path.dirname(parent)
    unreadable = set()
    for parent in parents:
        for entry in entries_of(root / parent):
            if entry.is_dir(follow_symlinks=False) and not os.access(entry, os.R_OK):
                unreadable.add(os.path.join(parent, entry.name, ""))
    if not unreadable:
        return []
    return sorted(unreadable - ignored_among(root, unreadable, in_git=False))

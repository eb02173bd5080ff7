"""Matches a gate's declared paths and `inputs` patterns against changes, and against folders to watch."""

import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from gatebench.changes.change import Change
from gatebench.repo.files import patterns
from gatebench.running.trace import Trace
from gatebench.timed_regex import SlowPatternError

# Why a folder may hold something watched: a path or a pattern names it, or a pattern such as `*.js` can
# match anywhere.
FolderMatch = Literal["named", "anywhere"]


def first_within(paths: Iterable[str], changes: Sequence[Change]) -> Change | None:
    """The first change to one of these files, below one of these folders, or to a link on the way there."""
    declared = frozenset(paths)
    if not declared:
        return None
    for change in changes:
        if change.is_in_the_tree and _is_within(declared, change.path, change.volatile_name):
            return change
        if change.is_link and any(path.startswith(f"{change.path}/") for path in declared):
            return change
    return None


def first_input(lines: tuple[str, ...], changes: Sequence[Change]) -> Change | None:
    """The first change that the patterns match, or to a link behind which they may."""
    for change in changes:
        if not change.is_in_the_tree:
            continue
        counting = _patterns_that_count(lines, change.volatile_name)
        if _may_match(counting, change.path):
            return change
        if change.is_link and _matches_below(counting, f"{change.path}/"):
            return change
    return None


class WatchedPaths(Struct, frozen=True):
    """What gates declare or were seen to read. An ignored folder is entered only for these."""

    # Files, and folders with all that they hold.
    declared: frozenset[str] = frozenset()
    # The `inputs` of each gate, kept apart as one gate's `!` must not undo another's pattern.
    inputs: frozenset[tuple[str, ...]] = frozenset()
    # The folders on the way to a declared path, or to a file that was read. Each ends in a slash.
    folders: frozenset[str] = frozenset()
    traces: tuple[Trace, ...] = ()

    @staticmethod
    def of(
        declared: Iterable[str], read: Iterable[str] = (), inputs: Iterable[tuple[str, ...] | None] = ()
    ) -> WatchedPaths:
        paths = frozenset(declared)
        folders: set[str] = set()
        for path in (*paths, *read):
            folder = path.rpartition("/")[0]
            while folder and f"{folder}/" not in folders:
                folders.add(f"{folder}/")
                folder = folder.rpartition("/")[0]
        return WatchedPaths(paths, frozenset(filter(None, inputs)), frozenset(folders))

    @staticmethod
    def union(parts: Sequence[WatchedPaths]) -> WatchedPaths:
        return WatchedPaths(
            frozenset().union(*(part.declared for part in parts)),
            frozenset().union(*(part.inputs for part in parts)),
            frozenset().union(*(part.folders for part in parts)),
            tuple(trace for part in parts for trace in part.traces),
        )

    def match_folder(self, folder: str, volatile_name: str) -> FolderMatch | None:
        """Why the folder may hold something watched, if it may."""
        if folder in self.folders or _is_within(self.declared, folder, volatile_name):
            return "named"
        if any(trace.reaches_into(folder) for trace in self.traces):
            return "named"
        found = {_matches_below(_patterns_that_count(lines, volatile_name), folder) for lines in self.inputs}
        if "named" in found:
            return "named"
        if "anywhere" in found:
            return "anywhere"
        return None

    def covers(self, path: str, volatile_name: str = "") -> bool:
        """Whether the path is watched itself, or is a folder or link on the way to something named."""
        is_input = any(_may_match(_patterns_that_count(lines, volatile_name), path) for lines in self.inputs)
        return is_input or self.match_folder(f"{path}/", volatile_name) == "named"


def _may_match(lines: tuple[str, ...], path: str) -> bool:
    try:
        return patterns(lines).match_file(path)
    except SlowPatternError:  # in doubt, rerun
        return True


def _is_within(declared: frozenset[str], path: str, volatile_name: str) -> bool:
    """Whether the path, or a folder above it, is declared. If it is volatile, then by that very name."""
    for place in _with_its_folders(path.rstrip("/")):
        # To need `.git` is to need a repository. What git holds is watched as its state.
        if place in declared and (place != ".git" or place == path.rstrip("/")):
            return not volatile_name or volatile_name in place.split("/")
    return False


def _with_its_folders(path: str) -> Iterator[str]:
    """The path, and then each folder above it, up to the root as `.`."""
    while path not in ("", "/"):
        yield path
        path = os.path.dirname(path)
    yield "."


@lru_cache(maxsize=4096)
def _patterns_that_count(lines: tuple[str, ...], volatile_name: str) -> tuple[str, ...]:
    """For a volatile path, only the patterns that spell out its name: `*.swp` or `.venv/`, and not `src/`."""
    if not volatile_name:
        return lines
    return tuple(line for line in lines if line.startswith("!") or _spells_out(line, volatile_name))


def _spells_out(line: str, name: str) -> bool:
    return any(part.strip("*?") and fnmatchcase(name, part) for part in _parts(line))


def _parts(line: str) -> list[str]:
    return line.strip().removeprefix("./").strip("/").split("/")


def _matches_below(lines: tuple[str, ...], folder: str) -> FolderMatch | None:
    """Whether the patterns could match something below `folder`."""
    match: FolderMatch | None = None
    for line in map(str.strip, lines):
        if line.startswith("!"):
            if _excludes_all_of(line, folder):
                match = None
        elif match != "named":
            match = _pattern_matches_below(line, folder) or match
    return match


def _excludes_all_of(negation: str, folder: str) -> bool:
    """Whether a `!` pattern leaves out a whole folder. It does if it takes back a made-up file there."""
    return not _may_match(("any name", negation), f"{folder}any name")


def _pattern_matches_below(line: str, folder: str) -> FolderMatch | None:
    parts = _parts(line)
    names = folder.rstrip("/").split("/")
    # As in .gitignore, a pattern with no slash before its end matches at any depth.
    if "/" not in line.rstrip("/") or parts[0] == "**":
        for part in parts:
            if part.strip("*") and any(fnmatchcase(name, part) for name in names):
                return "named"
        return "anywhere"
    for part, name in zip(parts, names, strict=False):
        if part == "**":
            break
        # Gitignore spells some things in ways that fnmatch does not know.
        if not (fnmatchcase(name, part) or "\\" in part or "[" in part):
            return None
    return "named"

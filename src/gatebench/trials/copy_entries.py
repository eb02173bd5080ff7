"""The plan of a scratch copy: what is to stand at each of its paths."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from gatebench.repo.files import is_outside

Signature = tuple[int, int, int, int, int]


def signature(status: os.stat_result) -> Signature:
    """What differs once a file has been written, replaced or given another mode."""
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


class CopiedFile(Struct, frozen=True, gc=False):
    """A copy of a real file. It is made again once the signature of the real one differs."""

    signature: Signature
    # Only for a file that is not at its own path in the work tree.
    source: str | None = None


class RelocatedFile(Struct, frozen=True, gc=False):
    """A file whose text names real directories. In the copy it names their copies."""

    content: bytes
    mode: int


class Symlink(Struct, frozen=True, gc=False):
    """A symbolic link."""

    target: str
    # It is meant to lead to the real file or directory, so its target is not relocated.
    shared: bool = False


class Directory(Struct, frozen=True, gc=False):
    """A plain directory. What it holds has entries of its own."""


DIRECTORY = Directory()
# Bytes stand for a file with that content.
PlanEntry = CopiedFile | RelocatedFile | Symlink | Directory | bytes


@dataclass
class CopyPlan:
    """All that a scratch copy must hold."""

    # The suite's root, and the top of the git work tree that holds it. All of the latter is copied.
    root: Path
    top: Path
    # By path from `top`. A directory comes before what it holds.
    entries: dict[str, PlanEntry] = field(default_factory=dict, repr=False)
    # The real dependency directories that links lead to.
    shared: list[str] = field(default_factory=list)
    # The ignored files and directories that are too large to copy.
    left_out: list[str] = field(default_factory=list)
    # Virtual environments outside the repository that have it installed.
    environments: list[CopyPlan] = field(default_factory=list)


def innermost_repository(repositories: Iterable[str], path: str) -> str | None:
    """The deepest of these directories that holds `path`, if any does."""
    return max((directory for directory in repositories if path.startswith(directory)), key=len, default=None)


def relocated(text: bytes, moves: Mapping[Path, Path]) -> bytes:
    """`text`, with each real directory in `moves` replaced by its copy."""
    places = {bytes(old): bytes(new) for old, new in moves.items()}
    # Longest first, in case one directory is inside another.
    olds = b"|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    return re.sub(rb"(?<![\w.-])(?:%s)(?![\w.-])" % olds, lambda found: places[found[0]], text)


def relinked(top: Path, path: str) -> Symlink:
    """The copy of a real link. One into the tree leads into the copy; any other leads where it did."""
    link = f"{top}/{path}"
    directory = os.path.dirname(link)
    target = os.readlink(link)
    if not is_outside(os.path.normpath(os.path.join(os.path.dirname(path), target))):
        return Symlink(target)
    # It is absolute, or climbs out of the tree. Either may lead back in.
    absolute = os.path.normpath(os.path.join(directory, target))
    for candidate in (absolute, os.path.realpath(link)):
        if Path(candidate).is_relative_to(top):
            return Symlink(os.path.relpath(candidate, directory))
    return Symlink(absolute)

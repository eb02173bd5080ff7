"""Groups unread files by folder and type, and finds the odd ones out: those whose neighbours are read."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from gatebench.changes.change import folder_of


class UnreadGroup(Struct, frozen=True):
    """Unread files of one type: all those below a folder, or else those directly in it."""

    # With its closing slash. The root is "".
    folder: str
    # Such as ".py", or "" for files without one.
    suffix: str
    unread: tuple[str, ...]
    # The files of this type beside them that are read.
    read: int
    # If none is: the nearest folder below which others are, how many, and what share of all the others there.
    near: str = ""
    read_near: int = 0
    share_near: float = 0.0

    @property
    def is_odd(self) -> bool:
        return self.read_near > 0

    def __str__(self) -> str:
        kind = f"{self.suffix} files" if self.suffix else "files without a suffix"
        words = f"{self.folder or './'}: {self.read} of {self.read + len(self.unread)} {kind} are read"
        if not self.is_odd:
            return words
        place = f"under {self.near}" if self.near else "elsewhere"
        if self.near == self.folder:
            place = "in the folders below it"
        if self.read_near == 1:
            return f"{words}; 1 other {place} is"
        return f"{words}; {self.read_near} others {place} are"


def group_unread(unread: Collection[str], read: set[str], own_code: set[str]) -> list[UnreadGroup]:
    """The oddest group comes first. That a gate reads its `own_code` makes no script beside that odd."""
    all_read_below, read_below, unread_below = map(_count_below, (read, read - own_code, unread))
    read_in = Counter((folder_of(path), _suffix(path)) for path in read)
    members: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for path in sorted(unread):
        suffix = _suffix(path)
        unread_folders = [each for each in _folders_above(path) if each and not all_read_below[each, suffix]]
        members[unread_folders[-1] if unread_folders else folder_of(path), suffix].append(path)
    groups = []
    for (folder, suffix), paths in members.items():
        near = next((each for each in _folders_above(paths[0]) if read_below[each, suffix]), None)
        if near is None or read_in[folder, suffix]:
            groups.append(UnreadGroup(folder, suffix, tuple(paths), read_in[folder, suffix]))
        else:
            others = read_below[near, suffix]
            share = others / (others + unread_below[near, suffix] - len(paths))
            groups.append(UnreadGroup(folder, suffix, tuple(paths), 0, near, others, share))
    return sorted(groups, key=_oddness, reverse=True)


def _oddness(group: UnreadGroup) -> tuple[bool, bool, bool, int]:
    """A gap is oddest where most neighbours are read, where they are close, and where both are many."""
    if not group.is_odd:
        return False, False, group.read > 0, len(group.unread)
    return True, group.share_near >= 0.5, group.near != "", min(len(group.unread), group.read_near)


def _count_below(paths: Iterable[str]) -> Counter[tuple[str, str]]:
    """By folder and suffix: how many of the paths lie below it, at any depth."""
    counts: Counter[tuple[str, str]] = Counter()
    for (folder, suffix), count in Counter((folder_of(path), _suffix(path)) for path in paths).items():
        for above in (folder, *_folders_above(folder)):
            counts[above, suffix] += count
    return counts


def _folders_above(path: str) -> Iterator[str]:
    """The nearest first, and the root last."""
    while path:
        path = folder_of(path)
        yield path


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1]

"""What the watcher reports: the net change at a path."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

# A change to git's own state has one of these in place of a path.
GIT_INDEX = "git's index"
GIT_HEAD = "git's HEAD"
GIT_REFS = "git's refs"
GIT_SETTINGS = "git's settings"
GIT_SUBMODULES = "git's submodules"
GIT_STATE = (GIT_INDEX, GIT_HEAD, GIT_REFS, GIT_SETTINGS, GIT_SUBMODULES)


ChangeKind = Literal["changed", "was created", "was deleted", "changed its mode or target"]


def folder_of(path: str) -> str:
    """The folder that holds a file or a folder, with its closing slash. The root is ""."""
    return path[: path.rfind("/", 0, -1) + 1]


class Change(Struct, frozen=True):
    """How one path differs from when it was last seen."""

    path: str
    how: ChangeKind = "changed"
    # It is git-ignored or a leftover, so it counts only for a gate that declares it or was seen to read it.
    ignored: bool = False
    # When it was written, in seconds since the epoch.
    time: float = 0.0
    # The name of the cache, dependency folder or swap file that it is, or is in. See `volatile`.
    volatile_name: str = ""
    # It is or was a link, so whatever lies behind it has changed too.
    is_link: bool = False

    @property
    def of_git(self) -> bool:
        """Whether it is a change to git's state, and not to a file."""
        return self.path in GIT_STATE

    @property
    def is_in_the_tree(self) -> bool:
        """Whether a gate could declare it: it is neither git's state, nor an absolute path from a trace."""
        return not (self.of_git or self.path.startswith("/"))

    def __str__(self) -> str:
        return f"{self.path} {self.how}"


@dataclass
class ChangeBatch:
    """All that one look at the tree has found."""

    changes: list[Change] = field(default_factory=list)
    # Written again with the same bytes.
    rewrites: list[Change] = field(default_factory=list)

"""Recognises the untracked files that tools and editors keep beside the real ones.

A **volatile** path changes all the time: caches, dependency folders, git's data, swap files. It counts only
for a declaration that spells out its name. A **leftover** is a backup or a temporary file, and counts as if
git ignored it. Nothing that git tracks is either, whatever its name.
"""

import os
import re
from pathlib import Path

from gatebench.changes.change import folder_of
from gatebench.repo.files import GENERAL_CACHE, TOOL_OWNED_NAMES, is_dependency_folder
from gatebench.repo.git import git_text

_VOLATILE_NAMES = TOOL_OWNED_NAMES | {GENERAL_CACHE}
_SWAP_FILE = re.compile(r"\..*\.(sw[a-px]|kate-swp)|\.#.*|#.*#", re.DOTALL)
# 4913 is the file by which Vim tests that it can write to a folder.
_LEFTOVER = re.compile(
    r".*(~|\.sw[a-px]|___jb_(tmp|old)___|\.crswap|\.gatebench-tmp)|\.goutputstream-.*|4913", re.DOTALL
)
# Finds every path that the three above may match, and is quick over a long list.
_CLUE = re.compile(
    r"[~#]|\.sw|swp|swap|___jb_|-tmp|4913|" + "|".join(map(re.escape, _VOLATILE_NAMES)) + r"|\.gout"
)


def is_swap_file(name: str) -> bool:
    """Whether it is named as an editor's swap or lock file."""
    return _SWAP_FILE.fullmatch(name) is not None


class VolatileFiles:
    """Tells volatile paths and leftovers by their names. A folder's path ends in a slash."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # The tracked paths that would otherwise be taken for one, and the folders that hold them.
        self._tracked: set[str] = set()

    def ask_git(self) -> None:
        """Ask again what is tracked."""
        listing = git_text(self._root, "ls-files", "-z", "--recurse-submodules") or ""
        self._tracked = set()
        for path in filter(_CLUE.search, listing.split("\0")):
            while path and path not in self._tracked:
                self._tracked.add(path)
                path = folder_of(path)

    def own_name(self, path: str) -> str:
        """The last part of `path` if that is volatile, whatever folder it is in; else ""."""
        if path in self._tracked:
            return ""
        name = os.path.basename(path.rstrip("/"))
        if name in _VOLATILE_NAMES:
            return name
        if path.endswith("/"):
            is_volatile = is_dependency_folder(f"{self._root}/{path[:-1]}")
        else:
            is_volatile = is_swap_file(name)
        return name if is_volatile else ""

    def innermost_name(self, path: str) -> str:
        """The last volatile part of `path`, be it the file or a folder above it; else ""."""
        while path:
            if name := self.own_name(path):
                return name
            path = folder_of(path)
        return ""

    def is_leftover(self, path: str) -> bool:
        return path not in self._tracked and _LEFTOVER.fullmatch(os.path.basename(path)) is not None

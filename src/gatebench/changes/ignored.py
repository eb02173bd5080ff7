"""Says which paths the watcher takes for ignored: git-ignored ones, volatile ones, and leftovers."""

import time
from pathlib import Path

from gatebench.changes.file_state import FileState
from gatebench.changes.volatile import VolatileFiles
from gatebench.repo.files import CLOCK_SLACK, list_ignored


class IgnoredPaths:
    """Git's last answer on what is ignored, together with `VolatileFiles`."""

    def __init__(self, root: Path) -> None:
        self.volatile = VolatileFiles(root)
        self._root = root
        self._git_ignored: set[str] = set()
        self._asked_at = 0.0

    def ask_git(self) -> None:
        """Git lists the ignored paths that exist, so it must be asked again about a new one."""
        self._asked_at = time.time()
        self._git_ignored = set(list_ignored(self._root))

    def was_asked_after(self, when: float) -> bool:
        return when < self._asked_at - CLOCK_SLACK

    def classify(self, path: str, parent: FileState | None) -> tuple[bool, str]:
        """A path's `ignored` and `volatile_name`. It inherits both from its folder, `parent`."""
        if name := self.volatile.own_name(path):
            return True, name
        if parent and parent.ignored:
            return True, parent.volatile_name
        return path.rstrip("/") in self._git_ignored or self.volatile.is_leftover(path), ""

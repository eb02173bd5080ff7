"""Says what the watcher would report if some paths changed. `affected` and `--since` go by that."""

import math
import os
from collections.abc import Iterable
from pathlib import Path

from gatebench.changes.change import Change, ChangeKind
from gatebench.changes.declared import WatchedPaths
from gatebench.changes.link_follower import LinkFollower
from gatebench.changes.tree import TreeScanner


class ChangeSimulator:
    """Looks at the tree once, as a watcher does when it starts."""

    def __init__(self, root: Path, watched: WatchedPaths) -> None:
        self._scanner = TreeScanner(root, watched)
        self._links = LinkFollower(self._scanner)
        self._links.follow_anew(self._scanner.scan(report_since=math.inf))

    def changes_for(self, edits: Iterable[tuple[str, ChangeKind, bool]]) -> list[Change]:
        """Each edit is a path, how it would change, and whether git ignores it."""
        volatile = self._scanner.ignored.volatile
        changes = []
        for path, how, is_git_ignored in edits:
            name = volatile.innermost_name(path)
            ignored = is_git_ignored or bool(name) or volatile.is_leftover(path)
            is_link = os.path.islink(f"{self._scanner.root}/{path}")
            changes.append(Change(path, how, ignored, volatile_name=name, is_link=is_link))
        return changes + self._links.under_other_names(changes)

    def changes_to_ignored_files(self) -> list[Change]:
        """A change to each ignored file that a watcher would have in view."""
        return self.changes_for((path, "changed", True) for path in self._scanner.ignored_files())

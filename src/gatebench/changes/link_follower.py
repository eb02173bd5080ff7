"""Brings into view what watched links lead to, and reports each change under all of its names."""

import math

from msgspec.structs import replace

from gatebench.changes.change import Change, ChangeBatch
from gatebench.changes.declared import WatchedPaths
from gatebench.changes.links import LinkMap
from gatebench.changes.tree import TreeScanner
from gatebench.repo.files import is_outside


class LinkFollower:
    """Completes the batches of a `TreeScanner`, which does not look behind links."""

    def __init__(self, scanner: TreeScanner) -> None:
        # The watched paths and links that lead out of the root. They are for `OutsidePoller`.
        self.outside_paths: set[str] = set()
        self._scanner = scanner
        self._volatile = scanner.ignored.volatile
        self._links = LinkMap(scanner.root, ())

    def complete(self, batch: ChangeBatch) -> ChangeBatch:
        """Add the other names of each change. If a link has changed, follow all links anew first."""
        if any(change.is_link for change in batch.changes):
            return self.follow_anew(batch)
        batch.changes += self.under_other_names(batch.changes)
        return batch

    def follow_anew(self, batch: ChangeBatch, report_since: float = math.inf) -> ChangeBatch:
        """Read the links again, have the scanner enter what is watched, and add the other names."""
        self._read_links()
        # A folder that is entered may hold further links.
        while self._scanner.enter_watched_folders(batch, report_since):
            self._read_links()
        batch.changes += self.under_other_names(batch.changes)
        return batch

    def under_other_names(self, changes: list[Change]) -> list[Change]:
        """The same changes, under each further name that links give them."""
        if not self._links.routes:
            return []
        others = []
        for change in changes:
            names = self._links.names_of(change.path)[1:]
            if change.is_link:
                for link in self._links.passing_through(change.path):
                    names += self._links.names_of(link)
            for name in names:
                others.append(replace(change, path=name, volatile_name=self._volatile.innermost_name(name)))
        return others

    def _read_links(self) -> None:
        """Work out where the watched links lead, and tell the scanner."""
        watched = self._scanner.watched
        self._links = LinkMap(self._scanner.root, frozenset(self._scanner.links))
        self.outside_paths = set(filter(is_outside, watched.declared))
        targets: list[str] = []
        hops: list[str] = []
        for link, route in self._links.routes.items():
            watched_names = [
                name
                for name in self._links.names_of(link)
                if watched.covers(name, self._volatile.innermost_name(name))
            ]
            if watched_names:
                targets.append(route.target)
                hops += route.hops
            if any(map(is_outside, (route.target, *route.hops))):
                self.outside_paths.update(watched_names)
        self._scanner.behind_links = WatchedPaths.of(targets, read=hops)

"""Looks at the paths of traces that no file event covers."""

import os
import re
from collections.abc import Container
from functools import cached_property
from pathlib import Path

from gatebench.changes.change import Change, ChangeKind, folder_of
from gatebench.repo.git import toplevel
from gatebench.running.trace import Trace
from gatebench.syscalls import uses as use

# Installed programs and packages. There are thousands of them, and nobody edits one beside a gate.
_INSTALLED = re.compile(r"^/(usr|lib\w*|s?bin|etc|nix|snap)/|/(node_modules|lib/python[^/]*)/")

# A path and its uses, which together decide its fingerprint.
Use = tuple[str, int]


class TracePoller:
    """Polls what gates touch outside the root. It also closes the gap before an ignored folder is watched."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._polled_for: dict[str, list[Use]] = {}
        self._fingerprints: dict[Use, int] = {}

    @property
    def has_paths(self) -> bool:
        return bool(self._fingerprints)

    def adopt(self, gate_id: str, trace: Trace, folders_in_view: Container[str]) -> dict[Use, int]:
        """Takes a gate's new trace. Returns what was out of view during that run, for `changes_from`."""
        near = self._places_near(trace)
        unwatched = {}
        for path, uses, fingerprint in trace.entries():
            if not uses & use.ANY_READING or uses & use.TEMPORARY:
                continue
            if os.path.isabs(path):
                is_read = uses & (use.OPENED | use.STARTED) and not _INSTALLED.search(path)
                if is_read or "/.git/" in path or f"{path}/".startswith(near):
                    unwatched[path, uses] = fingerprint
            elif path != "." and _folder_that_shows(path, uses) not in folders_in_view:
                unwatched[path, uses] = fingerprint
        self._polled_for[gate_id] = [key for key in unwatched if os.path.isabs(key[0])]
        known = unwatched | self._fingerprints
        self._fingerprints = {key: known[key] for keys in self._polled_for.values() for key in keys}
        return unwatched

    def changes_from(self, fingerprints: dict[Use, int]) -> list[Change]:
        """How these paths differ from their fingerprints."""
        changes = []
        for (path, uses), before in fingerprints.items():
            now = use.fingerprint_now(os.path.join(self._root, path), uses)
            if now != before:
                changes.append(Change(path, _how(before, now, uses), ignored=True, time=self._time_of(path)))
                if (path, uses) in self._fingerprints:
                    self._fingerprints[path, uses] = now
        return changes

    def changes(self) -> list[Change]:
        """What has changed outside the root since the last look."""
        return self.changes_from(self._fingerprints)

    def _places_near(self, trace: Trace) -> tuple[str, ...]:
        """The places outside that count in full: the rest of the repository, and where its links lead."""
        places = [os.path.realpath(self._root / link) for link in trace.used_in_root(use.FOLLOWED)]
        return tuple(f"{place}/" for place in (*places, self._repository))

    @cached_property
    def _repository(self) -> Path:
        return toplevel(self._root) or self._root

    def _time_of(self, path: str) -> float:
        place = os.path.join(self._root, path)
        status = use.status_of(place) or use.status_of(os.path.dirname(place))
        return status.st_ctime if status else 0.0


def _folder_that_shows(path: str, uses: int) -> str:
    return f"{path}/" if uses & use.ANY_LISTING else folder_of(path)


def _how(before: int, now: int, uses: int) -> ChangeKind:
    if before == use.ABSENT:
        return "was created"
    if now == use.ABSENT:
        return "was deleted"
    return "changed" if uses & (use.SEES_EDITS | use.ANY_LISTING) else "changed its mode or target"

"""Tells whether all that a gate touched is still as it was."""

import os
from array import array
from collections.abc import Iterator
from pathlib import Path

from gatebench.changes.file_state import content_key
from gatebench.running.trace import Trace
from gatebench.syscalls import uses as use

_NO_CONTENT = 0


class TraceCheck:
    """It looks at each path once for all gates, until `forget` is called."""

    def __init__(self, root: Path) -> None:
        self._root = f"{root}/"
        self._fingerprints: dict[tuple[str, int], int] = {}
        # By path: a fingerprint, and a hash of what the file held while it had that.
        self._contents: dict[str, tuple[int, int]] = {}

    def forget(self) -> None:
        """Call this when files may have changed."""
        self._fingerprints = {}

    def contents_of(self, trace: Trace) -> bytes:
        """For each path of a new trace, a hash of the file if its bytes alone decide, and are as read."""
        hashes = array("q")
        for path, uses, fingerprint in trace.entries():
            goes_by_content = uses & (use.OPENED | use.STARTED | use.WROTE) and not uses & use.LOOKED_AT
            if goes_by_content and not path.startswith("/"):
                hashes.append(self._content(path, fingerprint))
            else:
                hashes.append(_NO_CONTENT)
        return hashes.tobytes()

    def changed_paths(self, trace: Trace, contents: bytes) -> Iterator[str]:
        """The paths that differ from when the gate touched them. `contents` is from `contents_of`."""
        known = self._fingerprints
        for (path, uses, before), content in zip(
            trace.entries(), memoryview(contents).cast("q"), strict=True
        ):
            now = known.get((path, uses))
            if now is None:
                now = known[path, uses] = use.fingerprint_now(os.path.join(self._root, path), uses)
            if now == before or _is_only_a_log(path, uses):
                continue
            if content == _NO_CONTENT or content != self._content(path, now):
                yield path

    def _content(self, path: str, fingerprint: int) -> int:
        """A hash of the file's mode and bytes, if it has this fingerprint before and after it is read."""
        hashed_at, content = self._contents.get(path, (None, _NO_CONTENT))
        if hashed_at == fingerprint:
            return content
        file = self._root + path
        before = use.status_of(file)
        if before is None or use.stamp(before) != fingerprint:
            return _NO_CONTENT
        key, after = content_key(file, before), use.status_of(file)
        if key is None or after is None or use.stamp(after) != fingerprint:
            return _NO_CONTENT
        content = hash((before.st_mode, int.from_bytes(key)))
        self._contents[path] = fingerprint, content
        return content


def _is_only_a_log(path: str, uses: int) -> bool:
    """Whether the gate only wrote there, and nothing can need that. What it builds in the root must stay."""
    return not uses & use.ANY_READING and (bool(uses & use.APPENDED) or path.startswith("/"))

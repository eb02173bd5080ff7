"""Tells a file that a command has changed from one that it wrote again with the same bytes."""

import stat
from hashlib import blake2b

from gatebench.syscalls.uses import status_of

# The command waits while a file is read. Past this many bytes in all, a written file counts as changed.
_MOST_BYTES = 50_000_000


class ContentsBeforeWrites:
    """Hashes of files, each taken just before the command first writes it."""

    def __init__(self) -> None:
        self._hashes: dict[bytes, bytes | None] = {}
        self._room = _MOST_BYTES

    def remember(self, place: bytes) -> None:
        if place not in self._hashes:
            self._hashes[place] = self._hash(place)

    def is_unchanged(self, place: bytes) -> bool:
        before = self._hashes.get(place)
        return before is not None and before == self._hash(place)

    def _hash(self, place: bytes) -> bytes | None:
        status = status_of(place)
        if status is None or not stat.S_ISREG(status.st_mode) or status.st_size > self._room:
            return None
        self._room -= status.st_size
        try:
            with open(place, "rb") as file:
                return blake2b(file.read(), salt=bytes([bool(status.st_mode & stat.S_IXUSR)])).digest()
        except OSError:
            return None

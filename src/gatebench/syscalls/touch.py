"""All that one command did with one path."""

import os
import stat

from gatebench.syscalls.uses import (
    APPENDED,
    LOOKED_FOR,
    READ_THROUGH_CACHE,
    SEES_EDITS,
    TEMPORARY,
    WROTE,
    Listing,
    kind_of,
    listing_of,
    stamp,
)

_SECOND = 1_000_000_000
# A file's times move in steps: of the kernel's tick, or of up to two seconds on some file systems.
_TICK = _SECOND // 100


class Touch:
    """`status` and `listing` are from before the command first used the path, until it has ended."""

    __slots__ = ("_is_replaced", "_time", "listing", "status", "uses", "was_absent")

    def __init__(self, status: os.stat_result | None, first_use: int, now: int) -> None:
        self.status = status
        self.listing: Listing | None = None
        self.uses = 0
        self.was_absent = status is None
        self._time = now
        # It began by overwriting the file, so whatever it reads there afterwards is its own.
        self._is_replaced = first_use == WROTE

    def add(self, uses: int) -> None:
        if self._is_replaced:
            uses &= WROTE
        elif uses & WROTE and not (uses & APPENDED and self._has_only_appended):
            self.uses &= ~APPENDED
            uses &= ~APPENDED
        self.uses |= uses

    @property
    def _has_only_appended(self) -> bool:
        return bool(self.uses & APPENDED or not self.uses & WROTE)

    def take_final_status(self, status: os.stat_result | None, place: bytes) -> None:
        """For a path that the command meant to write. If that has changed nothing, it did not write it."""
        before = self.status
        if before and status and _identity(before) == _identity(status):
            self.uses &= ~(WROTE | APPENDED)
            return
        self.status = status
        if before is None and status is None:
            self.uses |= TEMPORARY
        if self.listing is not None:
            self.listing = listing_of(place)

    def update_listing(self, name: bytes, status: os.stat_result | None) -> None:
        """The command itself has written `name` in this folder."""
        if self.listing is None:
            return
        if status:
            self.listing[name] = kind_of(status)
        else:
            self.listing.pop(name, None)

    @property
    def final_uses(self) -> int:
        """Where there is no file, there is nothing to open, start or measure."""
        if self.uses & SEES_EDITS and (self.status is None or stat.S_ISDIR(self.status.st_mode)):
            return self.uses & ~(SEES_EDITS | READ_THROUGH_CACHE) | LOOKED_FOR
        return self.uses

    @property
    def was_unsettled(self) -> bool:
        """Whether the file was so new when it was read that a further write could have kept its times."""
        if self.status is None or self.uses & WROTE or not self.final_uses & SEES_EDITS:
            return False
        changed = self.status.st_ctime_ns
        return 0 <= self._time - changed < (_TICK if changed % _SECOND else 2 * _SECOND)


def _identity(status: os.stat_result) -> int:
    """A folder's times say only that something in it has changed."""
    if stat.S_ISDIR(status.st_mode):
        return hash((status.st_mode, status.st_ino))
    return stamp(status)

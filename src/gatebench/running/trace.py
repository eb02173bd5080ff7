"""All that one run of a gate was seen to touch."""

import sys
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from gatebench.syscalls import uses as use

# About what it costs to start a tracer, and to stop a gate once while the other processors are idle.
_START_SECONDS = 0.005
_STOP_SECONDS = 0.00008


class Untraced(Struct, frozen=True):
    """Why a run has no trace."""

    why: str
    # It is the gate's own doing, so a further try would be given up too.
    will_recur: bool = False


class Trace(Struct, frozen=True):
    """Paths with how each was used: see `syscalls.uses`. It is packed, as a suite may touch a million.

    A path has no link in it, and no closing slash. It is from the root, which is `.`, or else absolute.
    """

    # Sorted.
    paths: tuple[str, ...]
    # For each path, 16 bits of uses, and a fingerprint of 64 bits.
    uses: bytes
    fingerprints: bytes
    # Why the gate may depend on more than these paths, such as the network.
    unseen: str = ""
    # No file was written at the very moment that the gate read it.
    is_settled: bool = True
    # How often the gate was stopped for this.
    stops: int = 0

    @property
    def delay(self) -> float:
        """About how many seconds tracing has added to the run."""
        return _START_SECONDS + self.stops * _STOP_SECONDS

    def sharing_its_paths(self) -> Trace:
        """The same, with each path held in memory once for all traces."""
        return replace(self, paths=tuple(map(sys.intern, self.paths)))

    def uses_of(self, path: str) -> int:
        """0 for a path that was not touched."""
        index = bisect_left(self.paths, path)
        if self.paths[index : index + 1] != (path,):
            return 0
        return memoryview(self.uses).cast("H")[index]

    def touches_below(self, folder: str) -> bool:
        """`folder` ends in a slash."""
        index = bisect_left(self.paths, folder)
        return index < len(self.paths) and self.paths[index].startswith(folder)

    def reaches_into(self, folder: str) -> bool:
        """Whether it listed the folder, or touched anything below it."""
        return self.touches_below(folder) or bool(self.uses_of(folder[:-1]) & use.ANY_LISTING)

    def entries(self) -> Iterator[tuple[str, int, int]]:
        """Each path, its uses and its fingerprint."""
        uses, fingerprints = memoryview(self.uses).cast("H"), memoryview(self.fingerprints).cast("q")
        return zip(self.paths, uses, fingerprints, strict=True)

    def used(self, any_of: int) -> list[str]:
        """The paths with any of these uses, inside the root or outside."""
        pairs = zip(self.paths, memoryview(self.uses).cast("H"), strict=True)
        return [path for path, uses in pairs if uses & any_of]

    def used_in_root(self, any_of: int) -> list[str]:
        return [path for path in self.used(any_of) if path[0] != "/"]

    @property
    def files_read(self) -> list[str]:
        """The files below the root whose content it had: opened, started, or through a tool's cache."""
        return self.used_in_root(use.OPENED | use.STARTED | use.READ_THROUGH_CACHE)

    @property
    def left_written(self) -> list[str]:
        """The paths that it created, changed or removed for good, inside the root or outside."""
        return [path for path, uses, _ in self.entries() if uses & use.WROTE and not uses & use.TEMPORARY]

"""Says which gate made a change, so that gates that trigger themselves or each other can be found.

A tracer names what its gate writes. Of an untraced gate nothing says so. But a gate writes at much the same
moment of each run, and a person does not. So a change that recurs at one offset is taken for its write.
"""

import math
import os
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct

from gatebench.changes.change import Change, ChangeBatch
from gatebench.repo.files import CLOCK_SLACK
from gatebench.running.write_log import WriteLog

# After this many rounds of a loop, a gate is a suspect. If it comes round once more, it is held.
SUSPECT_ROUNDS = 3

_MOST_PLACES = 5000
_RUNS_KEPT = 4
_WRITES_KEPT = 4
# Two offsets are the same if they differ by at most these seconds, plus this share of the earlier one.
_SAME_SECONDS = 0.1
_SAME_SHARE = 0.2

# The ids of gates, each of which was triggered by a write of the one before.
Chain = tuple[str, ...]


@dataclass(eq=False)
class RunPeriod:
    """The time for which a gate ran, and the chain of gates whose writes led to that run."""

    gate: str
    chain: Chain
    start: float
    # None for a gate that is not traced.
    writes: WriteLog | None
    end: float = math.inf

    def covers(self, change: Change) -> bool:
        return self.start - CLOCK_SLACK <= change.time <= self.end


class GateWrite(Struct, frozen=True):
    """A change that is taken for a gate's own write."""

    # It ends with the gate that wrote.
    chain: Chain
    # For a guess, the seconds into that gate's run. None if a tracer saw the write.
    offset: float | None = None

    @property
    def was_seen(self) -> bool:
        return self.offset is None

    @property
    def writer(self) -> str:
        return self.chain[-1]


class LoopDetector:
    """Remembers each gate's last runs, and how far into them each file changed."""

    def __init__(self) -> None:
        self._runs: defaultdict[str, deque[RunPeriod]] = defaultdict(lambda: deque(maxlen=_RUNS_KEPT))
        # By gate id and place: the last changes there, each as a run and the seconds into it.
        self._offsets: dict[tuple[str, str], deque[tuple[RunPeriod, float]]] = {}

    def begin_run(self, gate: str, chain: Chain, start: float, writes: WriteLog | None) -> RunPeriod:
        """The caller sets the period's `end`."""
        period = RunPeriod(gate, chain, start, writes)
        self._runs[gate].append(period)
        return period

    def gate_writes(self, batch: ChangeBatch) -> dict[Change, GateWrite]:
        """Records the changes, and returns those that a gate has made, or seems to have."""
        if len(self._offsets) > _MOST_PLACES:
            self._offsets.clear()
        changes = batch.changes + batch.rewrites
        earliest = min((change.time for change in changes), default=0.0)
        writes: dict[Change, GateWrite] = {}
        for runs in self._runs.values():
            for period in runs:
                if period.end < earliest:
                    continue
                for change, write in self._writes_of(period, batch):
                    # Of several gates that may have written it, the one furthest into a loop is taken.
                    writes[change] = max(writes.get(change, write), write, key=_likelihood)
        return writes

    def _writes_of(self, period: RunPeriod, batch: ChangeBatch) -> Iterator[tuple[Change, GateWrite]]:
        if period.writes is None:
            for change in filter(period.covers, batch.changes):
                if guess := self._as_write_of(period, change):
                    yield change, guess
        elif written := period.writes.paths():
            for change in filter(period.covers, batch.changes + batch.rewrites):
                if _is_among(written, change):
                    yield change, GateWrite((*period.chain, period.gate))

    def _as_write_of(self, period: RunPeriod, change: Change) -> GateWrite | None:
        offset = max(0.0, change.time - period.start)
        earlier = self._offsets.setdefault((period.gate, _place_of(change)), deque(maxlen=_WRITES_KEPT))
        repeats = any(
            run is not period and abs(offset - then) <= _SAME_SECONDS + _SAME_SHARE * then
            for run, then in earlier
        )
        # A burst of writes in one run is remembered as one.
        if not earlier or earlier[-1][0] is not period or offset - earlier[-1][1] > _SAME_SECONDS:
            earlier.append((period, offset))
        if repeats:
            return GateWrite((*period.chain, period.gate), offset)
        return None


def _likelihood(write: GateWrite) -> tuple[bool, int]:
    return write.was_seen, len(write.chain)


def _is_among(written: set[str], change: Change) -> bool:
    """Whether the gate wrote the path, a folder that it came in, or an entry of the folder that it is."""
    path = change.path.rstrip("/")
    if change.of_git:
        return any("/.git/" in f"/{each}" for each in written)
    if change.how == "changed":
        return path in written or (change.ignored and any(os.path.dirname(each) == path for each in written))
    while path not in ("", "/") and path not in written:
        path = os.path.dirname(path)
    return path in written


def _place_of(change: Change) -> str:
    """The file that changed, or the folder of one that came or went: a gate may give each a new name."""
    if change.how == "changed":
        return change.path
    return os.path.dirname(change.path.rstrip("/")) + "/"

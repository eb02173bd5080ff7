"""Limits how many gates run at once."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from gatebench.suite.model import Gate


def runs_alone(gate: Gate, known_to_measure: bool) -> bool:
    """Whether no other gate may run beside this one.

    Unless `exclusive` says otherwise, a gate that prints readings runs alone: load would skew them.
    """
    if gate.exclusive is not None:
        return gate.exclusive
    return known_to_measure or gate.min_condition is not None or gate.attempts > 1


@dataclass(eq=False)
class _Job:
    """A request for a slot, waiting or granted."""

    alone: bool
    lock: str | None
    rank: Callable[[], int]
    granted: asyncio.Event = field(default_factory=asyncio.Event)


def _same_rank() -> int:
    return 0


class JobSlots:
    """Lets at most `jobs` run at a time: only one for each lock, and one that must be alone by itself."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._waiting: list[_Job] = []
        self._running: list[_Job] = []

    @asynccontextmanager
    async def take(
        self, alone: bool, lock: str | None, rank: Callable[[], int] = _same_rank
    ) -> AsyncIterator[None]:
        """Wait for a slot, and hold it. The lowest rank goes first, and among equals the earliest.

        `rank` is asked each time that a slot is free, so it may change during the wait.
        """
        job = _Job(alone, lock, rank)
        self._waiting.append(job)
        try:
            self._grant()
            await job.granted.wait()
            yield
        finally:
            if job.granted.is_set():
                self._running.remove(job)
            else:
                self._waiting.remove(job)
            self._grant()

    def _is_full(self) -> bool:
        return len(self._running) >= self.jobs or any(job.alone for job in self._running)

    def _grant(self) -> None:
        """Start every waiting job that may run."""
        if self._is_full():
            return
        for job in sorted(self._waiting, key=lambda job: job.rank()):
            # Nobody overtakes one that waits to be alone, or it might wait for ever.
            if self._is_full() or (job.alone and self._running):
                return
            if job.lock is None or all(job.lock != other.lock for other in self._running):
                self._waiting.remove(job)
                self._running.append(job)
                job.granted.set()

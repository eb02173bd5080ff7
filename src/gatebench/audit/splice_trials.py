"""Trials whose edits are splices. None is run twice."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from gatebench.audit.shrink import Shrinker
from gatebench.audit.splices import Originals, Splice
from gatebench.audit.trials import Outcome, Trials
from gatebench.running.result import Verdict
from gatebench.suite.schema import Fault, GitState

_MOST_RUNS_TO_SHRINK = 80

# Whether an edit's outcome is the one that is being shrunk to.
IsWanted = Callable[[Sequence[Splice], Outcome], Awaitable[bool]]


class SpliceTrials:
    """`sources` stand in for the gate's own in every trial."""

    def __init__(
        self, trials: Trials, originals: Originals, sources: Mapping[str, bytes] | None = None
    ) -> None:
        self._sources = sources
        self.state: GitState = "staged"
        # The reason of each verdict other than PASS and REGRESSION that an edit brought about.
        self.other_verdicts: dict[Verdict, str] = {}
        self._trials, self._originals = trials, originals
        self._outcomes: dict[tuple[GitState, tuple[Splice, ...]], Outcome] = {}

    def as_fault(self, splices: Sequence[Splice], *, is_to_keep: bool = False) -> Fault:
        return self._originals.fault(splices, self.state, is_to_keep=is_to_keep)

    async def run(self, splices: Sequence[Splice]) -> Outcome:
        key = self.state, tuple(splices)
        if key not in self._outcomes:
            outcome = self._outcomes[key] = await self._trials.run(
                self.as_fault(splices), sources=self._sources
            )
            if outcome.result and not (outcome.passes or outcome.is_red):
                self.other_verdicts.setdefault(outcome.result.verdict, outcome.result.reason)
        return self._outcomes[key]

    async def shrunk(self, splices: Sequence[Splice], is_wanted: IsWanted) -> Shrinker:
        """Shrinks an edit that has been run, for as long as the budget lasts."""
        last_run = self._trials.runs + _MOST_RUNS_TO_SHRINK

        async def holds(smaller: Sequence[Splice]) -> Outcome | None:
            if self._trials.is_spent or self._trials.runs >= last_run:
                return None
            outcome = await self.run(smaller)
            return outcome if await is_wanted(smaller, outcome) else None

        shrinker = Shrinker(self._originals, splices, await self.run(splices), holds)
        await shrinker.shrink()
        return shrinker

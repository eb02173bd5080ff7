"""One changed gate between two trees, and what has been found out about it so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from gatebench.proving.concurrency import AsyncCache
from gatebench.proving.trials import run_gate_trial
from gatebench.review.changed_gates import ChangedGate
from gatebench.review.results import BrokenKind, Remark, UnknownKind
from gatebench.review.trees import Tree
from gatebench.running.result import Result


@dataclass
class Comparison:
    """Each step of the gate's review adds to it."""

    changed: ChangedGate
    today: Tree
    base: Tree
    broken: list[Remark] = field(default_factory=list)
    unknown: list[Remark] = field(default_factory=list)
    # The faults for which it is red today, and its other controls that hold.
    faults_caught: int = 0
    commands_held: int = 0
    # What the comparison leaves open, and fails nothing.
    limit: str = ""
    _cache: AsyncCache = field(default_factory=AsyncCache)

    async def result_today(self) -> Result:
        """With no edit. The gate runs once for this."""
        run = partial(run_gate_trial, self.today.runner, self.changed.gate)
        return await self._cache.get("result", run)

    def add_broken(self, kind: BrokenKind, message: str, evidence: Iterable[str] = ()) -> None:
        changed = self.changed
        self.broken.append(
            Remark(kind, changed.gate.id, changed.path, changed.line, message, tuple(evidence))
        )

    def add_unknown(self, kind: UnknownKind, message: str) -> None:
        """One cause may stop many trials, and is told once."""
        changed = self.changed
        remark = Remark(kind, changed.gate.id, changed.path, changed.line, message)
        if remark not in self.unknown:
            self.unknown.append(remark)

    def add_not_passing(self, result: Result) -> None:
        message = f"it is {result.verdict} as it is ({result.reason}), so no fault can show anything"
        self.add_unknown("not-tried", f"{message}; mend that first")

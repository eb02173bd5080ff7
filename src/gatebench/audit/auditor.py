"""Audits gates side by side, and stores what it learns. It is the engine of `gatebench audit`."""

import asyncio
from collections.abc import Callable, Collection, Sequence

from gatebench.audit.gate_audit import GateAuditor, get_skip_reason, only_when_named
from gatebench.audit.results import GateAudit
from gatebench.audit.store import AuditStore, StoredAudit, gate_digest, tree_digest, world_digest
from gatebench.audit.trials import Trials
from gatebench.changes.traced_runs import TracedRuns
from gatebench.doubts.accepted import remember_excused
from gatebench.proving.concurrency import run_all
from gatebench.proving.gate_runner import create_runner
from gatebench.repo.files import list_files, stamp_of
from gatebench.repo.git import gate_environment
from gatebench.repo.state import Warn
from gatebench.running.result import Result, Verdict
from gatebench.suite.model import Gate
from gatebench.suite.schema import Exemptions
from gatebench.syscalls.uses import STARTED
from gatebench.trials.runner import TrialRunner
from gatebench.trials.session import TrialSession

DEFAULT_BUDGET = 60.0

# Hears what the audit of a gate turns to.
OnStep = Callable[[Gate, str], None]


class Auditor:
    """Audits on the tree as it was when this was made. `budget` is in seconds, for each gate."""

    def __init__(self, runner: TrialRunner, jobs: int, store: AuditStore, budget: float, warn: Warn) -> None:
        self._runner, self._store, self._budget, self._warn = runner, store, budget, warn
        self._tree = frozenset(list_files(runner.root))
        self._tree_digest = tree_digest(runner)
        self._at_a_time = asyncio.Semaphore(jobs)

    @staticmethod
    async def prepare(
        session: TrialSession, gates: Sequence[Gate], store: AuditStore, budget: float, warn: Warn
    ) -> Auditor:
        runner = await create_runner(session, gates)
        return await asyncio.to_thread(Auditor, runner, session.jobs, store, budget, warn)

    async def audit(self, gate: Gate, exemptions: Exemptions, is_named: bool, on_step: OnStep) -> GateAudit:
        if not is_named and (reason := get_skip_reason(gate)):
            return only_when_named(gate, reason)
        if standing := self._store.standing(gate, self._tree_digest, self._budget):
            return standing
        async with self._at_a_time:
            trials = Trials(self._runner, gate, self._budget)
            auditor = GateAuditor(trials, gate, self._tree, exemptions, lambda step: on_step(gate, step))
            auditor.real_result = await asyncio.to_thread(self._find_real_result, gate)
            return await self._audit_afresh(auditor)

    def _find_real_result(self, gate: Gate) -> Result | None:
        """Return the gate's stored result in the real tree, if it still stands and is of the snapshot."""
        root = self._runner.root
        result = TracedRuns(root, self._warn).standing_result(gate, gate_environment(root))
        return result if result and result.time * 1e9 < self._runner.snapshot.time_ns else None

    async def _audit_afresh(self, auditor: GateAuditor) -> GateAudit:
        gate, root = auditor.gate, self._runner.root
        earlier = self._store.of_this_gate(gate)
        first = await auditor.start()
        own_files = (*auditor.targets.code, *auditor.targets.settings)
        of_gate = gate_digest(root, gate, own_files)
        # After a save, that digest is not of the gate that the trials run.
        is_saved_since = any(
            (stamp_of(root / path) or (0,))[0] >= self._runner.snapshot.time_ns for path in own_files
        )
        audit = await auditor.finish(earlier.audit if earlier and not earlier.audit.ran_out else None)
        remember_excused(root, gate, "audit", audit.excused, self._warn)
        if first.verdict == Verdict.PASS and not is_saved_since:
            trace = first.reads.trace
            programs = tuple(str(root / path) for path in trace.used(STARTED)) if trace else ()
            # What a server answers may have changed by the next audit.
            of_world = "" if gate.network else world_digest(self._tree_digest, gate, programs)
            self._store.save(StoredAudit(audit, own_files, of_gate, programs, of_world, self._budget))
        return audit


async def audit_gates(
    session: TrialSession,
    gates: Sequence[Gate],
    exemptions: Exemptions,
    named: Collection[str],
    budget: float,
    on_step: OnStep,
    on_audit: Callable[[GateAudit], None],
    warn: Warn,
) -> list[GateAudit]:
    """The audit of each gate, in their order. `named` are the ids that the user gave."""
    auditor = await Auditor.prepare(session, gates, AuditStore(session.root, warn), budget, warn)

    async def audit(gate: Gate) -> GateAudit:
        result = await auditor.audit(gate, exemptions, gate.id in named, on_step)
        on_audit(result)
        return result

    return await run_all(map(audit, gates))

"""Audits live gates in the background, keeps their faults, and notices when an audit goes out of date."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from gatebench.audit.results import ShownFault
from gatebench.audit.store import AuditStore, audited_settings
from gatebench.changes.change import Change
from gatebench.changes.declared import first_within
from gatebench.errors import UserError
from gatebench.repo.state import Warn
from gatebench.suite.model import Gate
from gatebench.suite.schema import Fault
from gatebench.trials.session import TrialSession
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.live_audit import WAITING, LiveAudit
from gatebench.workbench.suite_state import SuiteState
from gatebench.workbench.tasks import NamedTasks, Work, first_message

# The search is loaded by the first audit.
lazy from gatebench.audit.keep import Kept
lazy from gatebench.audit.suggest import Suggestion

_RECALL = "recall audits"


class AuditRunner:
    """One gate is audited at a time, and each of its runs waits behind any gate that a save has started."""

    def __init__(self, live: SuiteState, tasks: NamedTasks, session: TrialSession, warn: Warn) -> None:
        self._live, self._tasks, self._session, self._warn = live, tasks, session, warn
        self._one_at_a_time = asyncio.Lock()
        # By gate id, for its last audit.
        self._was_named: dict[str, bool] = {}
        # The gates whose stored audit is not to be shown, until they are audited again.
        self._forgotten: set[str] = set()

    @cached_property
    def _store(self) -> AuditStore:
        return AuditStore(self._live.root, self._warn)

    # What makes an audit out of date

    def recall(self) -> None:
        """Has each gate show its stored audit, if that is of the gate as it is now."""
        self._tasks.append(_RECALL, self._recall)

    async def _recall(self) -> None:
        states = list(self._live.states.values())
        found = await asyncio.to_thread(lambda: [self._store.of_this_gate(state.gate) for state in states])
        for state, stored in zip(states, found, strict=True):
            if stored and not state.audit.step and state.gate.id not in self._forgotten:
                state.note_audit(LiveAudit(stored.audit, own_files=stored.own_files))

    def look_for_saved_audits(self) -> None:
        if self._store.has_news():
            self.recall()

    def on_changes(self, changes: list[Change]) -> None:
        for state in self._live.states.values():
            if first_within((*state.gate.sources, *state.audit.own_files), changes):
                self._outdate(state)

    def on_new_suite(self, before: Mapping[str, Gate]) -> None:
        for gate_id in before.keys() - self._live.states.keys():
            self._tasks.cancel(_task_name(gate_id))
        for gate_id, state in self._live.states.items():
            if gate_id in before and audited_settings(state.gate) != audited_settings(before[gate_id]):
                self._outdate(state)
        self.recall()

    def _outdate(self, state: GateState) -> None:
        """An audit that is under way starts again."""
        if state.audit.step:
            self.audit(state, is_named=self._was_named[state.gate.id])
        elif state.audit != LiveAudit():
            state.note_audit(LiveAudit(own_files=state.audit.own_files))
            self.recall()  # the file may have been saved as it was

    # Requests

    def audit(self, state: GateState, *, is_named: bool) -> None:
        async def work() -> None:
            from gatebench.audit.auditor import DEFAULT_BUDGET, Auditor

            async with self._one_at_a_time:
                gate = state.gate
                auditor = await Auditor.prepare(
                    self._session, [gate], self._store, DEFAULT_BUDGET, self._warn
                )
                result = await auditor.audit(
                    gate,
                    self._live.suite.exemptions,
                    is_named,
                    lambda _, step: state.note_audit(LiveAudit(step=step)),
                )
            stored = await asyncio.to_thread(self._store.of_this_gate, gate)
            if result.is_skipped and stored:
                result = stored.audit
            self._forgotten.discard(gate.id)
            state.note_audit(LiveAudit(result, own_files=stored.own_files if stored else ()))

        self._was_named[state.gate.id] = is_named
        state.note_audit(LiveAudit(step=WAITING))
        self._tasks.replace(_task_name(state.gate.id), partial(self._run_job, state, work))

    def forget(self, state: GateState) -> None:
        """Ends its audit, if one is under way, and shows none until the next."""
        self._tasks.cancel(_task_name(state.gate.id))
        self._forgotten.add(state.gate.id)
        state.note_audit(LiveAudit())

    async def _run_job(self, state: GateState, work: Work) -> None:
        try:
            await work()
        except* (UserError, OSError) as errors:
            state.note_audit(LiveAudit(error=first_message(errors)))

    async def suggest(self, state: GateState, site_key: str | None) -> Suggestion:
        from gatebench.audit.suggest import Aim, suggest_fault

        proof, aim = state.proof, None
        if site_key in proof.sites:
            aim = Aim(proof.read_files.sources, proof.sites[site_key].site, proof.sites[site_key].is_stale)
        return await suggest_fault(self._session, state.gate, aim)

    async def keep(
        self, state: GateState, found: Sequence[ShownFault], undoing: Fault | None = None
    ) -> Sequence[Kept]:
        """Adds these faults to gatebench.toml. For `undoing`, see `keep_faults`."""
        from gatebench.audit.keep import Kept, keep_faults, may_read_config

        faults = [Kept(state.gate.id, shown) for shown in found]
        running = [one for one in self._live.states.values() if one.gate.watch or one is state]
        witnesses = [one.gate for one in running if may_read_config(one.reads)]
        return await keep_faults(self._session, self._live.suite, faults, witnesses, undoing)


def _task_name(gate_id: str) -> tuple[str, str]:
    return "audit", gate_id

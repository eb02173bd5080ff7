"""The workbench: the live state of one suite, and the requests that a view can make of it."""

import asyncio
from collections.abc import Collection, Sequence
from functools import cached_property

from gatebench.audit.results import ShownFault
from gatebench.errors import UserError
from gatebench.proving.results import ControlResult, Mutant
from gatebench.running.result import NOT_RUN_YET
from gatebench.suite.model import Suite
from gatebench.suite.schema import Block, Fault
from gatebench.workbench.events import Emit
from gatebench.workbench.suite_state import SuiteState

# Not needed for the first paint.
lazy from gatebench.audit.keep import Kept
lazy from gatebench.audit.suggest import Suggestion
lazy from gatebench.changes.coverage import CoverageReport
lazy from gatebench.discovery import Gaps
lazy from gatebench.exemptions.blame import Authorship
lazy from gatebench.exemptions.markers import Marker, MarkerUse
lazy from gatebench.history.store import Origin, StoredResult
lazy from gatebench.workbench.coordinator import Coordinator
lazy from gatebench.workbench.gate_state import GateState


class Workbench(SuiteState):
    """Views read the state, call these requests, and redraw on `emit`. All of it is on one asyncio loop.

    A request returns at once, unless it is a coroutine. One for a gate that has left the suite does nothing.
    """

    def __init__(
        self,
        suite: Suite,
        emit: Emit,
        *,
        poll: bool = False,
        tags: tuple[str, ...] = (),
        names: tuple[str, ...] = (),
    ) -> None:
        super().__init__(suite, suite.select(names, tags), emit)
        self._poll = poll
        self._names = names
        self._tags = tags
        # A second request must see what the first has added.
        self._keeping = asyncio.Lock()

    @cached_property
    def _coordinator(self) -> Coordinator:
        # It loads most of the engine, which the first paint need not wait for.
        from gatebench.workbench.coordinator import Coordinator

        return Coordinator(self, self._emit, self._names, self._tags, poll=self._poll)

    # The session

    def start(self, *, compare_with_ci: bool = False) -> None:
        """Begins to watch, and runs every gate."""
        if compare_with_ci:
            self._coordinator.ci.start()
        self._coordinator.start()

    async def close(self) -> None:
        """Ends every process, removes the sandboxes, and saves what was learnt."""
        await self._coordinator.close()

    @property
    def settled(self) -> bool:
        """No work is left on any change or request that it knows of."""
        return self.watch_status is not None and not self._coordinator.busy

    async def catch_up(self) -> None:
        """Returns once the suite, the exemptions and what is outdated reflect every change so far.

        Gates may still be running, and the comparison with CI may lag.
        """
        await self._coordinator.catch_up()

    def pause(self) -> None:
        """From here on, a change marks results as outdated and runs nothing."""
        self.note_paused(paused=True)

    def resume(self) -> None:
        self.note_paused(paused=False)
        self._coordinator.scheduler.on_resume()
        self._coordinator.prover.on_resume()

    # Runs

    def rerun(self, *gate_ids: str) -> None:
        """Runs these gates, even if they are paused, held or have `watch = false`."""
        if self.watch_status is None:
            return  # no change would be seen yet, so the results could not be kept current
        for gate_id in gate_ids:
            if gate_id in self.states:
                self._coordinator.scheduler.rerun(self.states[gate_id])

    async def past_results(
        self, gate_id: str, limit: int, origin: Origin | None = None
    ) -> list[StoredResult]:
        """The gate's results in the history, newest first."""
        return await self._coordinator.storage.past_results(gate_id, limit, origin)

    async def coverage(self) -> CoverageReport:
        """Which tracked files no gate reads, by each gate's last run. It runs nothing."""
        from gatebench.changes.coverage import find_coverage

        states = self.states.values()
        gates = [state.gate for state in states]
        reads = {state.gate.id: state.reads if state.result else NOT_RUN_YET for state in states}
        verdicts = {state.gate.id: state.result.verdict for state in states if state.result}
        return await asyncio.to_thread(find_coverage, self.root, gates, reads, verdicts)

    # Audits

    def audit(self, gate_id: str) -> None:
        if gate_id in self.states:
            self._coordinator.audits.audit(self.states[gate_id], is_named=True)

    def audit_all(self) -> None:
        """But for the gates that are audited only when named. What is known of those stays."""
        for state in self.states.values():
            if not state.audit.step and (state.gate.watch or not state.audit.result):
                self._coordinator.audits.audit(state, is_named=False)

    def forget_audit(self, gate_id: str) -> None:
        """Leaves the gate as if it had never been audited."""
        if gate_id in self.states:
            self._coordinator.audits.forget(self.states[gate_id])

    # Controls and mutants

    def prove(self, gate_id: str) -> None:
        if gate_id in self.states:
            self._coordinator.prover.prove(self.states[gate_id])

    def mutate(self, gate_id: str, site_key: str | None = None) -> None:
        """Tries the mutant of one site: this one, or else the gate's next."""
        if gate_id in self.states:
            self._coordinator.prover.mutate(self.states[gate_id], site_key)

    def mutate_all(self, gate_id: str) -> None:
        if gate_id in self.states:
            self._coordinator.prover.mutate(self.states[gate_id], every_site=True)

    async def forget_proof(self, gate_id: str) -> None:
        """Leaves the gate as if none of its controls had ever been run."""
        if gate_id in self.states:
            await self._coordinator.prover.forget(self.states[gate_id])

    async def try_fault(
        self, gate_id: str, fault: Fault, site_key: str | None
    ) -> tuple[ControlResult, Mutant | None]:
        """Tries a fault that is not saved yet: on the gate as it is, and then on the site's mutant."""
        return await self._coordinator.proof_runner.try_fault(self._state_of(gate_id), fault, site_key)

    async def suggest_fault(self, gate_id: str, site_key: str | None) -> Suggestion:
        """The user's red edit as a fault, or else one that kills the site's mutant, or else any new one."""
        return await self._coordinator.audits.suggest(self._state_of(gate_id), site_key)

    def _state_of(self, gate_id: str) -> GateState:
        if gate_id not in self.states:
            raise UserError(f"{gate_id} is no longer in the suite")
        return self.states[gate_id]

    # Edits of gatebench.toml. Each raises UserError if it is refused.

    async def add_fault(self, gate_id: str, fault: Fault, undoing: Fault | None = None) -> None:
        """Returns once the gate has the fault. `undoing` is that of a `Suggestion`."""
        async with self._keeping:
            [kept] = await self._coordinator.audits.keep(
                self._state_of(gate_id), [ShownFault(fault, "")], undoing
            )
            if kept.refusal:
                raise UserError(kept.refusal)
            await self.catch_up()

    async def keep_found_faults(self, gate_id: str) -> Sequence[Kept]:
        """Adds the faults that its audit found, and returns once the gate has them."""
        async with self._keeping:
            if gate_id not in self.states:
                return []
            state = self.states[gate_id]
            kept = await self._coordinator.audits.keep(state, state.found_faults)
            await self.catch_up()
            return kept

    async def find_gaps(self) -> Gaps:
        """All the checks that are no gates, ready to be added. It takes longer than `gaps` did."""
        from gatebench.discovery import compare_with_suite

        return await asyncio.to_thread(compare_with_suite, self.root, self.suite, only_ci=False)

    async def add_gates(self, gaps: Gaps, gate_ids: Collection[str]) -> str | None:
        """See `update_config`."""
        from gatebench.discovery import update_config

        return await asyncio.to_thread(update_config, self.root, gaps, gate_ids)

    async def set_block(self, gate_id: str, block: Block, replacing: Block | None) -> None:
        from gatebench.suite.edits import set_block

        await asyncio.to_thread(set_block, self.root, gate_id, block, replacing=replacing)

    async def lift_block(self, gate_id: str) -> None:
        from gatebench.suite.edits import lift_block

        await asyncio.to_thread(lift_block, self.root, gate_id)

    # Exemptions

    def try_marker(self, marker: Marker) -> None:
        """Finds out whether the marker still excuses anything."""
        self._coordinator.exemptions.try_marker(marker)

    def survivor_marker_use(self, mutant: Mutant) -> MarkerUse | None:
        """What the results so far say of the marker that accepts this mutant. It runs nothing."""
        from gatebench.proving.survivor_markers import judge_survivor_marker

        proofs = [state.proof for state in self.states.values()]
        reports = [proof.mutants_report for proof in proofs if proof.mutants_report]
        # A gate that is left out, or whose files are being read, may have a site on the same line.
        if len(reports) < len(self.suite.gates):
            return None
        return judge_survivor_marker(mutant.path, mutant.line, reports)

    def compare_exemptions_with(self, ref: str | None) -> None:
        """Has the report say what was excused since a git ref, or with None no longer."""
        self._coordinator.exemptions.compare_with(ref)

    def toggle_foreign_markers(self) -> None:
        """Lists other tools' suppressions too, or no longer."""
        self._coordinator.exemptions.toggle_foreign()

    def authors_of(self, path: str, *, urgent: bool = True) -> dict[int, Authorship] | None:
        """Who wrote each line of a file. None until git has answered, which an event announces."""
        return self._coordinator.blame.authors_of(path, urgent=urgent)

    @property
    def blamed_files(self) -> int | None:
        """For how many files the authors are known. None while git is being asked about more."""
        return self._coordinator.blame.file_count

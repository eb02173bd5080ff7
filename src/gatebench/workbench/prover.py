"""Decides when a live gate's controls and mutants run, and notices when their results go out of date."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

from gatebench.changes.change import Change
from gatebench.changes.declared import first_within
from gatebench.errors import UserError
from gatebench.proving.record import ProofRecord, proof_settings
from gatebench.suite.control_files import with_controls_among
from gatebench.suite.model import Gate
from gatebench.workbench.events import Emit, Warned
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.proof import Activity
from gatebench.workbench.proof_runner import ProofRunner, read_proof_files
from gatebench.workbench.storage import Storage
from gatebench.workbench.suite_state import SuiteState
from gatebench.workbench.tasks import NamedTasks, Work, first_message

# After a save, the gate's own rerun gets this head start.
_REREAD_DELAY = 0.1
_CONTROL_LOOKUP = "control lookup"


class Prover:
    """Each gate has one job at a time: reading its files, proving or mutating. A new job cancels the last."""

    def __init__(
        self,
        live: SuiteState,
        tasks: NamedTasks,
        runner: ProofRunner,
        storage: Storage,
        emit: Emit,
        on_new_sources: Callable[[GateState, set[str]], None],
    ) -> None:
        """`on_new_sources` is called after each reading, with the sources that were not known before."""
        self._live = live
        self._tasks = tasks
        self._runner = runner
        self._storage = storage
        self._emit = emit
        self._on_new_sources = on_new_sources
        # Readings that no one asked for go one at a time, or they would hold up the screen.
        self._rereading = asyncio.Lock()
        self._saved_while_paused: set[str] = set()
        # Jobs wait for it: a change to files that are read sooner would go unseen.
        self._watcher_has_begun = asyncio.Event()

    # What makes a proof out of date

    def on_watching(self) -> None:
        """Reads every gate's files, when the watcher has begun or can see the root again."""
        for state in self._live.states.values():
            # A job that the user asked for before the watcher began has yet to read them itself.
            if self._watcher_has_begun.is_set() or not state.proof.activity:
                self.reread(state)
        self._watcher_has_begun.set()

    def on_changes(self, changes: list[Change]) -> None:
        others = []
        for state in self._live.states.values():
            if first_within(state.proof_paths, changes):
                self._prove_again(state)
            elif state.gate.controls:
                others.append(state.gate)
        paths = [change.path for change in changes if not change.ignored]
        if others and paths:
            self._tasks.append(_CONTROL_LOOKUP, partial(self._look_for_new_controls, others, paths))

    async def _look_for_new_controls(self, gates: list[Gate], paths: list[str]) -> None:
        """A file that is new, such as a test, is a control only by what the commands name."""
        for gate_id in await asyncio.to_thread(with_controls_among, self._live.root, gates, paths):
            if gate_id in self._live.states:
                self._prove_again(self._live.states[gate_id])

    async def catch_up(self) -> None:
        """Returns once every proof that the changes so far outdate is marked so."""
        await self._tasks.wait_for(_CONTROL_LOOKUP)

    def on_new_suite(self, before: Mapping[str, Gate]) -> None:
        for gate_id in before.keys() - self._live.states.keys():
            self._tasks.cancel(_task_name(gate_id))
        for gate_id, state in self._live.states.items():
            if gate_id not in before:
                self.reread(state)
            elif proof_settings(state.gate) != proof_settings(before[gate_id]):
                self._prove_again(state)

    def on_new_exemption_settings(self) -> None:
        """They decide which survivors are accepted. No result depends on them, so a job may finish first."""
        for gate_id, state in self._live.states.items():
            read_files = partial(self._read_files, state)
            self._tasks.append(_task_name(gate_id), partial(self._run_job, state, None, read_files))

    def on_result(self, state: GateState) -> None:
        # A control may have failed only because the tree was red.
        verdict_has_changed = len(set(state.recent[-2:])) == 2
        if verdict_has_changed and state.proof.activity == "proving":  # on a snapshot from before the change
            self.prove(state)
        elif verdict_has_changed and state.proof.failing and not state.proof.activity:
            self._prove_again(state)

    def on_resume(self) -> None:
        saved, self._saved_while_paused = self._saved_while_paused, set()
        for gate_id, state in self._live.states.items():
            if gate_id in saved:
                self._prove_again(state)

    def adopt_records(self, records: Mapping[str, ProofRecord]) -> None:
        """Takes what another process has found."""
        for gate_id, record in records.items():
            if state := self._live.states.get(gate_id):
                state.adopt_record(record)

    def _prove_again(self, state: GateState) -> None:
        """Reads the gate's files again, and runs its controls if it may run by itself."""
        gate = state.gate
        if self._live.is_paused:
            self._saved_while_paused.add(gate.id)
        self.reread(state, and_prove=self._live.may_run_by_itself(state) and gate.has_controls)

    # Jobs

    def reread(self, state: GateState, *, and_prove: bool = False) -> None:
        """Marks the gate's proof as out of date, and reads its sources and controls again."""

        async def work() -> None:
            await asyncio.sleep(_REREAD_DELAY)
            async with self._rereading:
                await self._read_files(state)
            if and_prove:
                await self._runner.run_controls(state)

        state.outdate_proof()
        self._start(state, "proving" if and_prove else None, work)

    async def forget(self, state: GateState) -> None:
        state.forget_proof()
        self.reread(state)
        await self._tasks.wait_for(_task_name(state.gate.id))

    def prove(self, state: GateState) -> None:
        async def work() -> None:
            await self._read_files(state)
            await self._runner.run_controls(state)

        self._start(state, "proving", work)

    def mutate(self, state: GateState, chosen: str | None = None, *, every_site: bool = False) -> None:
        async def work() -> None:
            await self._read_files(state)
            next_site = state.proof.next_site()
            if next_site is None:
                # Only a fault can prove a gate that has no site, so `gatebench mutate` runs those too.
                await self._runner.run_controls(state)
            elif every_site:
                await self._runner.try_sites(state, list(state.proof.sites))
            elif chosen in state.proof.sites:
                await self._runner.try_sites(state, [chosen])
            else:
                await self._runner.try_sites(state, [next_site.key])

        self._start(state, "mutating", work)

    def _start(self, state: GateState, activity: Activity | None, work: Work) -> None:
        state.begin_proof_job(activity)
        self._tasks.replace(_task_name(state.gate.id), partial(self._run_job, state, activity, work))

    async def _run_job(self, state: GateState, activity: Activity | None, work: Work) -> None:
        await self._watcher_has_begun.wait()
        error = None
        try:
            await work()
        except* (UserError, OSError) as errors:
            error = first_message(errors)
            self._emit(Warned(f"{state.gate.id}: {error}"))
        state.end_proof_job(error)
        if activity:
            self._storage.save_proof(state.proof)

    async def _read_files(self, state: GateState) -> None:
        known_sources = set(state.source_paths)
        state.keep_proof_files(await asyncio.to_thread(read_proof_files, self._live.suite, state.proof))
        self._on_new_sources(state, set(state.source_paths) - known_sources)


def _task_name(gate_id: str) -> tuple[str, str]:
    return "proof", gate_id

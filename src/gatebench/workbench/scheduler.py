"""Decides when each gate runs, so that a verdict that is shown as current always is."""

from collections.abc import Callable, Mapping
from functools import partial

from gatebench.changes.affected import Cause, cause_by_times, first_cause
from gatebench.changes.change import Change, ChangeBatch
from gatebench.repo.files import CLOCK_SLACK
from gatebench.running.job_slots import JobSlots
from gatebench.running.result import Reads, Result, Verdict
from gatebench.suite.model import Gate
from gatebench.workbench.events import Emit, Warned
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.live_runner import LiveRunner
from gatebench.workbench.loops import SUSPECT_ROUNDS, GateWrite, LoopDetector
from gatebench.workbench.own_writes import OwnWrites
from gatebench.workbench.scheduled_run import GateWrites, ScheduledRun
from gatebench.workbench.suite_state import SuiteState
from gatebench.workbench.tasks import NamedTasks

# A suspect whose writes are only guessed waits first, so that a person who keeps saving breaks the chain.
# It also runs alone, so that no other gate's write is taken for its own.
_LONGEST_SUSPECT_WAIT = 5.0


class Scheduler:
    """Runs the gates that changes affect, restarts a run that a change overtakes, and stops loops."""

    def __init__(
        self,
        live: SuiteState,
        tasks: NamedTasks,
        slots: JobSlots,
        measuring: set[str],
        emit: Emit,
        on_result: Callable[[GateState], None],
        on_observed: Callable[[GateState, Result], None],
    ) -> None:
        """`on_observed` follows `on_result`, once it is known what that run has touched, or why not."""
        self._live = live
        self._tasks = tasks
        self._emit = emit
        self._on_result = on_result
        self._on_observed = on_observed
        # By gate id: its newest run, whether that is waiting, running or over.
        self._runs: dict[str, ScheduledRun] = {}
        self._loops = LoopDetector()
        self._runner = LiveRunner(live, tasks, slots, measuring, self._loops)
        self._own_writes = OwnWrites()
        # Gate ids, each with a file that it rewrites unchanged.
        self._own_rewrites: set[tuple[str, str]] = set()

    def close(self) -> None:
        """Remove the workspaces of isolated gates."""
        self._runner.close()

    def rerun(self, state: GateState) -> None:
        """Runs the gate for the user, whatever holds it back."""
        state.release()
        self._start(state, "you asked", ScheduledRun(was_asked_for=True))

    def _trigger_for(self, state: GateState, cause: Cause, gate_writes: GateWrites) -> None:
        own_edits = tuple(
            change.path
            for change, write in gate_writes.items()
            if write.was_seen
            and write.writer == state.gate.id
            and change.is_in_the_tree
            and not change.ignored
        )
        self.trigger(state, str(cause), gate_writes.get(cause.change), own_edits)

    def trigger(
        self, state: GateState, why: str, write: GateWrite | None = None, own_edits: tuple[str, ...] = ()
    ) -> None:
        """Reruns a gate whose result is out of date. One that may not rerun by itself is marked outdated."""
        run = ScheduledRun(own_edits=own_edits)
        if write:
            run.chain = write.chain
            rounds = write.chain.count(state.gate.id)
            if rounds > SUSPECT_ROUNDS and not state.held:
                self._hold(state, why, write)
            elif rounds == SUSPECT_ROUNDS and write.offset is not None:
                run.delay = min(_LONGEST_SUSPECT_WAIT, 0.3 + 2 * write.offset)
            if write.was_seen:
                why += f", written by {write.writer}"
        if self._live.may_run_by_itself(state):
            self._start(state, why, run)
        elif state.phase != "queued":
            state.mark_outdated(why)

    def stop(self, state: GateState, why: str) -> None:
        self._tasks.cancel(_task_name(state.gate.id))
        if run := self._runs.get(state.gate.id):
            run.is_open = False
        state.stop(why)

    def rerun_expired_blocks(self) -> None:
        for state in self._live.states.values():
            if state.standing == Verdict.BLOCKED and state.gate.block and state.gate.block.expired:
                self.trigger(state, "its block has expired")

    def on_resume(self) -> None:
        for state in self._live.states.values():
            if state.outdated:
                self.trigger(state, state.outdated)

    def on_new_suite(self, before: Mapping[str, Gate]) -> None:
        """Ends the runs of the gates that are gone, and reruns those that are new or have new settings."""
        for gate_id in before.keys() - self._live.states.keys():
            self._tasks.cancel(_task_name(gate_id))
        for gate_id, state in self._live.states.items():
            if state.gate == before.get(gate_id):
                continue
            why = _why_settings_differ(state.gate, before.get(gate_id))
            if state.phase == "queued":
                self.stop(state, why)
            self.trigger(state, why)

    def on_changes(self, batch: ChangeBatch) -> list[str]:
        """Triggers the gates that the changes affect, and returns their ids."""
        gate_writes = self._loops.gate_writes(batch)
        if any(change.path.endswith(".py") for change in batch.changes):
            self._runner.note_python_saved()
        affected = []
        for state in sorted(self._live.states.values(), key=self._runner.priority):
            self._note_changes_under_run(state, batch, gate_writes)
            cause = self._cause(state, batch, gate_writes)
            if cause is None:
                continue
            # A person's edit of a held gate may have ended its loop.
            is_edited = cause.change.path in state.source_paths and cause.change not in gate_writes
            if state.standing == "held" and is_edited:
                state.release()
            self._trigger_for(state, cause, gate_writes)
            affected.append(state.gate.id)
        return affected

    def _note_changes_under_run(self, state: GateState, batch: ChangeBatch, gate_writes: GateWrites) -> None:
        run = self._runs.get(state.gate.id)
        if run and run.is_open:
            run.note(batch, gate_writes)
        if run and batch.rewrites and state.current_verdict:
            # A quick gate ends before the watcher reports the save that it read half of.
            rewrites = [change for change in batch.rewrites if change.time <= run.ended]
            self._recheck(state, run, rewrites, gate_writes)

    def _cause(self, state: GateState, batch: ChangeBatch, gate_writes: GateWrites) -> Cause | None:
        batch = self._own_writes.left_out_of(batch, gate_writes, state, self._runs.get(state.gate.id))
        cause = (
            first_cause(state.gate, state.source_paths, state.reads, batch.changes) if batch.changes else None
        )
        return cause or cause_by_times(state.gate, state.reads, batch.rewrites)

    def _hold(self, state: GateState, why: str, write: GateWrite) -> None:
        writer = "it" if write.writer == state.gate.id else write.writer
        state.hold(f"each time {writer} runs, {why}")
        self._emit(Warned(f"{state.gate.id} is held in a loop: {state.held}"))

    def _start(self, state: GateState, why: str, run: ScheduledRun) -> None:
        if before := self._runs.get(state.gate.id):
            run.must_trace = before.is_open if state.phase == "idle" else before.must_trace
        self._runs[state.gate.id] = run
        self._tasks.replace(_task_name(state.gate.id), partial(self._run, state, run))
        state.queue(why)

    async def _run(self, state: GateState, run: ScheduledRun) -> None:
        gate = state.gate
        result = await self._runner.verdict(state, run, lambda: self._runs[gate.id] is run)
        is_trace_due = not (result.reads.trace or result.reads.untraced)
        # Until its trace is there, it is taken to touch what it did last time.
        self._take_reads(state, run, state.reads if is_trace_due else result.reads, is_final=not is_trace_due)
        if state.phase != "running":
            return
        state.finish(result)
        self._on_result(state)
        if is_trace_due:
            result = await self._runner.trace(gate, run, result)
            self._take_reads(state, run, result.reads, is_final=True)
        if self._runs[gate.id] is run:
            state.note_doubts(result)
            self._on_observed(state, result)

    def _take_reads(self, state: GateState, run: ScheduledRun, reads: Reads, *, is_final: bool) -> None:
        """Queues the gate again if, by what it is now known to read, a change during its run affects it."""
        state.note_reads(reads)
        run.is_open = not is_final
        if not state.outdated:
            if cause := self._cause(state, run.seen, run.gate_writes):
                self._trigger_for(state, cause, run.gate_writes)
            else:
                self._recheck(state, run, run.seen.rewrites, run.gate_writes)
        if is_final:
            run.seen, run.gate_writes = ChangeBatch(), {}

    def _recheck(
        self, state: GateState, run: ScheduledRun, rewrites: list[Change], gate_writes: GateWrites
    ) -> None:
        """Runs the gate again if it may have read half of a file that was then saved with the same bytes."""
        gate_id = state.gate.id
        if run.is_recheck:
            # It has happened twice, so the gate does it itself.
            self._own_rewrites.update((gate_id, change.path) for change in rewrites)
            return
        by_others = [
            change
            for change in rewrites
            if change.time >= state.started - CLOCK_SLACK
            and (gate_id, change.path) not in self._own_rewrites
            and not (change in gate_writes and gate_writes[change].writer == gate_id)
        ]
        if not (
            state.gate.watch and not state.held and self._cause(state, ChangeBatch(by_others), gate_writes)
        ):
            return
        if self._live.is_paused:
            state.mark_outdated("a file was saved as it ran")
        else:
            self._start(state, state.why, ScheduledRun(chain=run.chain, is_recheck=True))


def _task_name(gate_id: str) -> tuple[str, str]:
    return "run", gate_id


def _why_settings_differ(gate: Gate, before: Gate | None) -> str:
    if before is None:
        return "it is new in the suite"
    if gate.block != before.block:
        return "its block changed"
    return "its settings changed"

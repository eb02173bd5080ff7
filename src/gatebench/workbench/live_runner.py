"""Starts one gate's processes for the workbench: in a job slot, and traced where that can be."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from msgspec.structs import replace

from gatebench.changes.affected import with_its_code
from gatebench.commands.code_index import CodeIndex
from gatebench.doubts.finder import DoubtFinder, with_doubts
from gatebench.doubts.writes import describe_writes, may_edit_files
from gatebench.errors import UserError
from gatebench.repo.files import CLOCK_SLACK
from gatebench.repo.git import gate_environment
from gatebench.running.job_slots import JobSlots, runs_alone
from gatebench.running.output import Output
from gatebench.running.process import OnOutput
from gatebench.running.result import Doubt, Reads, Result
from gatebench.running.trace import Untraced
from gatebench.running.tracing_choice import is_quicker_run_twice, why_not_to_trace, without_trace
from gatebench.running.write_log import WriteLog
from gatebench.suite.model import Gate
from gatebench.trials.real_runner import RealRunner
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.loops import LoopDetector
from gatebench.workbench.scheduled_run import ScheduledRun
from gatebench.workbench.suite_state import SuiteState
from gatebench.workbench.tasks import RELOAD, NamedTasks

# Python trusts cached bytecode of the same size and second, so none is written this soon after a save.
_BYTECODE_SECONDS = 1.1
# A run that gives no verdict waits for every one that does.
_AFTER_ALL_VERDICTS = 3


class LiveRunner:
    """`measuring` are the ids of the gates that print readings. It adds to them."""

    def __init__(
        self, live: SuiteState, tasks: NamedTasks, slots: JobSlots, measuring: set[str], loops: LoopDetector
    ) -> None:
        self._live = live
        self._tasks = tasks
        self._slots = slots
        self._measuring = measuring
        self._loops = loops
        self._python_changed = time.time()
        self._real_runner = RealRunner(live.root)
        self._doubts = DoubtFinder(live.root)
        # The ids of gates that are traced at once: a second run would not see what the first had fixed.
        self._possible_fixers: set[str] = set()

    def close(self) -> None:
        self._real_runner.close()

    def note_python_saved(self) -> None:
        self._python_changed = time.time()

    def priority(self, state: GateState) -> int:
        """The selected gate runs first, then those that fail, then the rest."""
        if state.gate.id == self._live.selected_id:
            return 0
        if state.result and state.result.verdict.fails_the_run:
            return 1
        return 2

    async def verdict(self, state: GateState, run: ScheduledRun, is_newest: Callable[[], bool]) -> Result:
        """Runs the gate for its verdict. If the result lacks both a trace and why, `trace` is still due."""
        gate = state.gate

        def show_output(output: Output) -> None:
            if is_newest() and state.phase == "running":
                state.show_output(output)

        if run.delay:
            await asyncio.sleep(run.delay)
        alone = run.delay > 0 or runs_alone(gate, gate.id in self._measuring)
        async with self._slots.take(alone, gate.lock, partial(self.priority, state)):
            # If the reload finds new settings for this gate, it cancels this task.
            await self._tasks.wait_for(RELOAD)
            await _keep_suspect_apart(run)
            untraced = why_not_to_trace(gate, None if run.was_asked_for else state.reads.untraced)
            is_put_off = (
                not (run.must_trace or gate.isolated)
                and gate.id not in self._possible_fixers
                and state.result
                and is_quicker_run_twice(state.result, state.reads)
            )
            state.start()
            run.is_open = True
            try:
                with closing(WriteLog()) as writes:
                    # An isolated gate writes nothing in the tree, so no change there is taken for its write.
                    logged = writes if gate.isolated or not untraced else None
                    tracing = None if untraced or is_put_off else writes
                    result = await self._run(gate, run, logged, tracing, show_output)
                if untraced:
                    result = without_trace(result, untraced)
            finally:
                run.ended = time.time()
            await _keep_suspect_apart(run)
        if result.readings:
            self._measuring.add(gate.id)
        if run.own_edits:
            result = with_doubts(gate, result, [Doubt("wrote", describe_writes(run.own_edits))])
        return await self._completed(gate, result)

    async def trace(self, gate: Gate, run: ScheduledRun, plain: Result) -> Result:
        """Runs the gate again, for its trace. That counts only if it ends as the plain run did."""
        alone = runs_alone(gate, gate.id in self._measuring)
        async with self._slots.take(alone, gate.lock, lambda: _AFTER_ALL_VERDICTS):
            with closing(WriteLog()) as writes:
                traced = await self._run(gate, run, writes, writes, None)
        if (traced.verdict, traced.exit_code) != (plain.verdict, plain.exit_code):
            return await self._completed(
                gate, without_trace(plain, Untraced("two runs of it ended differently"))
            )
        return await self._completed(gate, traced)

    async def _run(
        self,
        gate: Gate,
        run: ScheduledRun,
        writes: WriteLog | None,
        tracing: WriteLog | None,
        on_output: OnOutput | None,
    ) -> Result:
        """Without `writes`, the gate's writes are guessed from their times."""
        environment = gate_environment(self._live.root)
        if time.time() - self._python_changed < _BYTECODE_SECONDS:
            environment["PYTHONDONTWRITEBYTECODE"] = "1"
        period = self._loops.begin_run(gate.id, run.chain, time.time(), writes)
        try:
            return await self._real_runner.run_gate(gate, environment, tracing, on_output)
        finally:
            period.end = time.time()

    async def _completed(self, gate: Gate, result: Result) -> Result:
        """The result with its doubts, and the reads that its text implies, once any reload has ended."""

        def read_its_code() -> Reads:
            index = CodeIndex(self._live.root)
            if result.reads.trace and may_edit_files(index, gate):
                self._possible_fixers.add(gate.id)
            return with_its_code(index, gate, result.reads)

        with suppress(UserError):  # the root has gone, which the watcher reports
            result = replace(result, reads=await asyncio.to_thread(read_its_code))
        result = await self._doubts.examine(gate, result)
        await self._tasks.wait_for(RELOAD)
        return result


async def _keep_suspect_apart(run: ScheduledRun) -> None:
    """Waits, so that nothing that is written just before or after a suspect's run is dated inside it."""
    if run.delay:
        await asyncio.sleep(2 * CLOCK_SLACK)

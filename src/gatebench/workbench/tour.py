"""Plays a tour on a live workbench: opens a step, can do it, and notices when it has happened."""

import asyncio
import os
import time
from collections.abc import Callable

from gatebench.audit.results import Standing
from gatebench.errors import UserError
from gatebench.proving.faults import edit_texts
from gatebench.proving.results import Outcome
from gatebench.running.process import run_command
from gatebench.text import one_line, plain
from gatebench.trials.workspace import EditError
from gatebench.workbench.bench import Workbench
from gatebench.workbench.events import Emit, TourChanged
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.tasks import NamedTasks, Work, first_message
from gatebench.workbench.tour_edits import RealFiles, Snapshot
from gatebench.workbench.tour_file import SAVING_ACTIONS, Action, TourFile, TourMove, TourStep

_LOOK_SECONDS = 0.1
_COMMAND_SECONDS = 600
# The shell's exit codes for that. Any other may be what a step means to show.
_COULD_NOT_START = (126, 127)


class Tour:
    """The state of a tour. A step's edits are made in the real files, and undone when it is left."""

    def __init__(self, file: TourFile, bench: Workbench, emit: Emit) -> None:
        self.title = file.title
        self.steps = file.steps
        self.index = 0
        # The step has opened. Opening it cancels a proof that a key or a save has started sooner.
        self.is_ready = False
        # The tour is doing the step for the presenter, and the step's `until` has come true.
        self.is_doing = False
        self.has_happened = False
        # The steps that this one continues are being made anew, or that was cut short.
        self.is_replaying = False
        self.error: str | None = None
        # What the step's `show` command printed.
        self.shown: str | None = None
        self._bench = bench
        self._emit = emit
        self._always_restored = file.restore
        self._files = RealFiles(bench.root)
        self._tasks = NamedTasks()
        # By step, oldest first: the files as they were before its edits.
        self._snapshots: dict[int, Snapshot] = {}
        self._opened = 0.0

    @property
    def step(self) -> TourStep:
        return self.steps[self.index]

    def go_to(self, index: int) -> None:
        if not 0 <= index < len(self.steps):
            return
        # Edits that were made by hand stay, if the next step builds on them.
        keep_edits = index == self.index + 1 and self.steps[index].continues and self.has_happened
        self.index = index
        self._start(lambda: self._open(keep_edits=keep_edits))
        self._emit(TourChanged("opened"))

    def reset(self) -> None:
        """Undoes this step's edits."""
        self._start(lambda: self._open(keep_edits=True))
        self._emit(TourChanged("opened"))

    def do(self) -> None:
        """Does the step for the presenter."""

        async def work() -> None:
            await self._open(keep_edits=True)
            for move in self.step.do:
                await self._make(move)

        self._start(work)
        self.is_doing = True

    async def close(self) -> None:
        await self._tasks.close()
        self._undo_from(0)

    def _start(self, work: Work) -> None:
        """Starts `work` in place of what was under way, and then waits for the step to happen."""
        self.is_ready = False
        self.is_doing = False
        self.has_happened = False
        self.error = None
        self.shown = None

        async def play() -> None:
            try:
                await work()
                await self._wait_for_it()
            except* (UserError, EditError, OSError) as errors:
                self.is_doing = False
                self.error = first_message(errors)
            self._emit(TourChanged())

        self._tasks.replace("step", play)
        self._emit(TourChanged())

    async def _open(self, *, keep_edits: bool) -> None:
        """Puts the files as they should be before this step, with the edits of the steps that it continues.

        With `keep_edits`, those edits stay as they were made. Without, they are made anew.
        """
        first = self.index
        while first and self.steps[first].continues:
            first -= 1
        were_opened = all(index in self._snapshots for index in (first, *range(first, self.index)))
        self._undo_from(self.index if keep_edits and were_opened and not self.is_replaying else 0)
        for index in range(first, self.index):
            if index not in self._snapshots:
                self.is_replaying = True
                self._take_snapshot(index)
                await self._replay(self.steps[index])
        self.is_replaying = False
        self._take_snapshot(self.index)
        self._opened = time.time()
        until = self.step.until
        if until.audit:
            self._bench.forget_audit(self._state(self.step).gate.id)
        await self._bench.catch_up()
        if until.outcome or until.control_fails:
            await self._bench.forget_proof(self._state(self.step).gate.id)
        self.is_ready = True
        self._emit(TourChanged())

    async def _replay(self, step: TourStep) -> None:
        """Makes the moves that a later step can build on: edits, audits, and those that save faults."""
        for move in step.do:
            self._edit(move)
            if move.action in ("audit", *SAVING_ACTIONS):
                await self._bench.catch_up()
                await self._act(move.action, self._state(step))

    def _take_snapshot(self, index: int) -> None:
        paths = [*self.steps[index].paths, *self._always_restored]
        self._snapshots[index] = Snapshot(self._bench.root, paths)

    def _undo_from(self, index: int) -> None:
        for later in reversed([one for one in self._snapshots if one >= index]):
            self._snapshots.pop(later).restore()

    def _edit(self, move: TourMove) -> None:
        if move.paths:
            edit_texts(self._files, move)

    async def _make(self, move: TourMove) -> None:
        self._edit(move)
        if move.run:
            await self._run(move.run)
        if move.action is None:
            return
        await self._bench.catch_up()
        self._emit(TourChanged(move.action))
        # "inspect" is only for the screen to do.
        if move.action != "inspect":
            await self._act(move.action, self._state(self.step))

    async def _act(self, action: Action, state: GateState) -> None:
        """Does what the action's key does. An audit is waited for, as the next move may keep its faults."""
        requests: dict[str, Callable[[str], None]] = {
            "rerun": self._bench.rerun,
            "prove": self._bench.prove,
            "mutate": self._bench.mutate,
            "mutate_all": self._bench.mutate_all,
        }
        if action in requests:
            requests[action](state.gate.id)
        elif action == "audit":
            await self._audit(state)
        elif action == "keep":
            await self._keep(state)
        else:
            await self._add_fault(state)

    async def _audit(self, state: GateState) -> None:
        self._bench.audit(state.gate.id)
        while state.audit.step and state.gate.id in self._bench.states:
            await asyncio.sleep(_LOOK_SECONDS)
        if state.audit.error:
            raise UserError(state.audit.error)

    async def _keep(self, state: GateState) -> None:
        if state.audit.result is None or not state.audit.result.faults:
            raise UserError(f"no audit has found a fault to keep for {state.gate.id}")
        for kept in await self._bench.keep_found_faults(state.gate.id):
            if kept.refusal:
                raise UserError(f"left out {kept.shown.fault.name}: {kept.refusal}")

    async def _add_fault(self, state: GateState) -> None:
        """Saves what the fault dialog offers: above all, the edit that has turned the gate red."""
        found = await self._bench.suggest_fault(state.gate.id, None)
        if found.shown is None:
            raise UserError(f"no fault was found: {found.why_not}")
        await self._bench.add_fault(state.gate.id, found.shown.fault, found.undoing)

    async def _run(self, command: str) -> str:
        finished = await run_command(command, self._bench.root, dict(os.environ), _COMMAND_SECONDS)
        if finished.cut_short or finished.exit_code in _COULD_NOT_START:
            raise UserError(f"`{command}`: {finished.cut_short or one_line(finished.output.text())}")
        return finished.output.text()

    async def _wait_for_it(self) -> None:
        await self._bench.catch_up()
        while not await self._holds():
            await asyncio.sleep(_LOOK_SECONDS)
        if self.step.show:
            self.shown = await self._run(self.step.show)
        self.is_doing = False
        self.has_happened = True
        self._emit(TourChanged("happened"))

    async def _holds(self) -> bool:
        """Whether every key of the step's `until` is true."""
        until = self.step.until
        violations = {violation.kind for violation in self._bench.exemptions.violations}
        if until.violation and until.violation not in violations:
            return False
        if self.step.gate is None:
            return True
        state = self._state(self.step)
        if until.runs:
            runs = await self._bench.past_results(state.gate.id, until.runs, "run")
            if len([run for run in runs if run.time >= self._opened]) < until.runs:
                return False
        if until.control_fails and not state.proof.failing:
            return False
        if until.min_faults and len(state.gate.faults) < until.min_faults:
            return False
        if until.max_faults is not None and len(state.gate.faults) > until.max_faults:
            return False
        return (
            until.verdict in (None, state.standing)
            and until.audit in (None, _audit_standing(state))
            and until.outcome in (None, _final_outcome(state))
            and (until.prints or "") in _current_output(state)
        )

    def _state(self, step: TourStep) -> GateState:
        if step.gate not in self._bench.states:
            raise UserError(f"this step's gate, {step.gate}, is not in the workbench")
        return self._bench.states[step.gate]


def _audit_standing(state: GateState) -> Standing | None:
    if state.audit.result is None:
        return None
    return state.audit.result.standing


def _final_outcome(state: GateState) -> Outcome | None:
    """That of the latest site, once the job has ended: only then is a survivor the latest."""
    proof = state.proof
    if proof.activity == "mutating" or proof.latest not in proof.sites:
        return None
    return proof.sites[proof.latest].outcome


def _current_output(state: GateState) -> str:
    if state.result is None or state.current_verdict is None:
        return ""
    return plain(state.result.output)

"""Runs gates' controls on the tree as it is, with no mutant. It is the engine of `gatebench prove`."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from gatebench.proving import faults
from gatebench.proving.concurrency import AsyncCache, run_all
from gatebench.proving.controls import Control, controls_of
from gatebench.proving.gate_runner import create_runner
from gatebench.proving.hollow import mark_hollow
from gatebench.proving.judgement import ControlsReport, ProofStanding, exit_code_of
from gatebench.proving.record import Recorder
from gatebench.proving.results import ControlResult
from gatebench.proving.trials import ControlRun, run_control, run_gate_trial
from gatebench.repo.state import Warn
from gatebench.running.result import Result
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.model import Gate
from gatebench.text import counted, listed, one_line
from gatebench.trials.runner import TrialRunner
from gatebench.trials.session import TrialSession


@dataclass(frozen=True)
class ProveReport:
    """What the controls of several gates show."""

    gates: Sequence[ControlsReport]

    @property
    def summary(self) -> str:
        standings = [gate.standing for gate in self.gates]
        parts = [f"{standings.count(ProofStanding.PROVEN)} of {counted(len(standings), 'gate')} proven"]
        for standing in (ProofStanding.FAILED, ProofStanding.UNPROVEN):
            if standing in standings:
                parts.append(f"{standings.count(standing)} {standing.lower()}")
        return f"prove: {', '.join(parts)}"

    @property
    def exit_code(self) -> int:
        return exit_code_of(gate.standing for gate in self.gates)


async def prove_gates(
    session: TrialSession, gates: Sequence[Gate], on_gate: Callable[[ControlsReport], None], warn: Warn
) -> ProveReport:
    """Proves the gates concurrently, and stores the results. `on_gate` gets each report, in their order."""
    recorder = Recorder(session.root, [(gate, find_sources(session.root, gate)) for gate in gates], warn)
    runner = await create_runner(session, gates)

    async def prove(gate: Gate) -> ControlsReport:
        results = await prove_controls(runner, gate)
        return ControlsReport(gate, await mark_hollow(runner, gate, results))

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(prove(gate)) for gate in gates]
        for task in tasks:
            on_gate(await task)
    reports = [task.result() for task in tasks]
    recorder.save(controls={report.gate.id: report.results for report in reports}, mutants={})
    return ProveReport(reports)


async def prove_controls(
    runner: TrialRunner, gate: Gate, done: Mapping[Control, ControlRun] | None = None
) -> list[ControlResult]:
    """One result for each of `controls_of(gate)`, in that order. It does not look for hollow commands.

    `done` are runs that need not be repeated.
    """
    cache, runs = AsyncCache(), done or {}
    return await run_all(prove_control(runner, gate, one, cache, runs.get(one)) for one in controls_of(gate))


async def prove_control(
    runner: TrialRunner,
    gate: Gate,
    control: Control,
    cache: AsyncCache | None = None,
    run: ControlRun | None = None,
) -> ControlResult:
    """Runs one control. One that breaks the tree holds only if the gate answers otherwise on an intact tree.

    Controls that are given one `cache` share the run on the intact tree.
    """
    fault, shared = control.fault, cache or AsyncCache()

    async def run_intact() -> Result:
        return await shared.get("intact", lambda: run_gate_trial(runner, gate, fault=fault))

    run = run or await run_control(runner, gate, control, {})
    if run.colour == "green" and _must_change_the_verdict(control):
        intact = await run_intact()
        if intact.denial:
            run = ControlRun("void", intact.reason, intact.output, is_denied=True)
        elif why := _why_it_proves_nothing(control, run, intact):
            run = ControlRun("red", f"it proves nothing: {why}", intact.output)
    reason = run.reason
    is_made_already = fault and run.colour != "green" and faults.is_made_already(runner.root, fault)
    if fault and is_made_already and not faults.unmet_expectation(fault, await run_intact()):
        reason = f"your working tree has its edit already, so undo that; until then {reason}"
    if fault and (folders := faults.new_folders(runner.root, fault)):
        reason += f"; it creates the folder {listed(folders)}, which the repository does not have"
    return ControlResult(
        name=control.name,
        sort=control.sort,
        ok=run.colour == "green",
        reason=one_line(reason),
        output=run.output_to_keep,
        can_turn_red=fault is not None and fault.verdict == "REGRESSION",
        is_denied=run.is_denied,
    )


def _must_change_the_verdict(control: Control) -> bool:
    if control.fault:
        return control.fault.verdict != "PASS"
    return control.sort != "command"


def _why_it_proves_nothing(control: Control, run: ControlRun, intact: Result) -> str | None:
    """Compares a green control's run with the gate's result on the intact tree."""
    if intact.cut_short:
        return f"without it the gate gives no answer ({intact.reason}); mend that first"
    if control.fault:
        if faults.unmet_expectation(control.fault, intact):
            return None
        return (
            f"the gate is {control.fault.verdict} without it too; "
            "give it an `expect` that only this fault makes the gate print"
        )
    # If the need or tool is missing from the real tree too, both runs rightly give the same verdict.
    if intact.exit_code and intact.verdict == run.verdict and control.subject not in intact.missing:
        return f"the gate is {intact.verdict} with {control.subject} too; mend that, or have it exit 3"
    return None

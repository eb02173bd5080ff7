"""Runs a control, or the gate itself, as a trial, and judges how it ended."""

from collections.abc import Mapping
from functools import partial
from typing import Literal

import msgspec
from msgspec.structs import replace

from gatebench.proving import faults
from gatebench.proving.controls import Control
from gatebench.running.result import Result, Verdict
from gatebench.sites.site import PROBE_PATH
from gatebench.suite.model import Gate
from gatebench.suite.schema import Fault
from gatebench.trials.runner import TrialRunner
from gatebench.trials.search_path import path_with_stand_ins, path_without_tool
from gatebench.trials.trial import Edit, Trial, TrialResult
from gatebench.trials.workspace import EditError, Workspace

_OUT_OF_ROOM = ("No space left on device", "no space left on device", "Disk quota exceeded")
_KEPT_CHARACTERS = 8000
_BYTECODE = frozenset({"__pycache__"})


class ControlRun(msgspec.Struct, frozen=True):
    """What one run of a control came to."""

    # "green": it holds. "void": it gave no answer, as it timed out, was killed or could not be set up.
    colour: Literal["green", "red", "void"]
    reason: str
    output: str = ""
    # Whether a probed site was reached.
    reached: bool = False
    # The numbers of those `SiteProbes` that were.
    probes: frozenset[int] = frozenset()
    # The gate's verdict, unless the control is a command.
    verdict: Verdict | None = None
    # It is void because the sandbox denied it something.
    is_denied: bool = False

    @property
    def output_to_keep(self) -> str:
        return self.output[-_KEPT_CHARACTERS:]


def write_sources(workspace: Workspace, files: Mapping[str, bytes]) -> None:
    """Puts mutated or probed sources into the copy."""
    for path, content in files.items():
        workspace.write(path, content.replace(PROBE_PATH, bytes(workspace.probe)))


async def run_gate_trial(
    runner: TrialRunner, gate: Gate, edit: Edit | None = None, fault: Fault | None = None
) -> Result:
    """Run the gate on a tree with `edit` made in it. Of `fault`, only the texts are looked for."""
    return (await runner.run_trial(_create_gate_trial(gate, edit, fault))).result


async def run_control(
    runner: TrialRunner,
    gate: Gate,
    control: Control,
    files: Mapping[str, bytes],
    *,
    alone: bool = False,
    stand_ins: Mapping[str, int] | None = None,
    committed: bool = False,
) -> ControlRun:
    """Runs a control on a tree in which `files` replace the repository's own: a mutant, a probe or a stub.

    `stand_ins` are programs to replace, each by one that only exits with the given status.
    With `committed`, the files are committed.
    """

    async def run_once(is_committed: bool) -> tuple[ControlRun, TrialResult]:
        edit = partial(_prepare_control, control, files, stand_ins or {}, is_committed)
        if control.sort == "command":
            trial = Trial(
                gate, edit, control.subject, kept_caches=_BYTECODE, exports_caches=not (files or stand_ins)
            )
        else:
            trial = _create_gate_trial(faults.started_with(control.fault, gate), edit, control.fault)
        outcome = await runner.run_trial(replace(trial, observed_paths=list(files), is_exclusive=alone))
        run = _judge_control_run(control, outcome.result)
        return replace(run, reached=outcome.probe is not None, probes=outcome.probe_numbers), outcome

    try:
        run, outcome = await run_once(committed)
        if run.colour == "green" and outcome.touched_paths and runner.has_git and not committed:
            # The control may have had git restore the file. A mutant that is committed outlasts that.
            run, outcome = await run_once(True)
    except EditError as error:
        return ControlRun("void", str(error))
    if run.colour == "green" and outcome.rewritten_paths:
        reason = f"it rewrote {outcome.rewritten_paths[0]}, so the mutant was not there to be noticed"
        return replace(run, colour="void", reason=reason)
    if run.colour == "red" and any(words in run.output for words in _OUT_OF_ROOM):
        reason = "it ran out of disk room; free some, or set GATEBENCH_SCRATCH_DIR"
        return ControlRun("void", reason, run.output)
    return run


def _prepare_control(
    control: Control,
    files: Mapping[str, bytes],
    stand_ins: Mapping[str, int],
    is_committed: bool,
    workspace: Workspace,
) -> dict[str, str]:
    """Make the edits for a trial of `control`, and return the variables to set for it."""
    write_sources(workspace, files)
    if is_committed:
        workspace.commit(list(files))
    variables = {}
    if stand_ins:
        variables["PATH"] = path_with_stand_ins(
            workspace, stand_ins, workspace.get_environment().get("PATH", "")
        )
    if control.fault:
        faults.plant(workspace, control.fault)
    elif control.sort == "tool" and "/" not in control.subject:
        search_path = (workspace.get_environment() | variables).get("PATH", "")
        variables["PATH"] = path_without_tool(workspace, control.subject, search_path)
    elif control.sort != "command":  # a need, or a tool that is given by its path
        workspace.delete(control.subject)
    workspace.hide_from_git(list(files))
    return variables


def _create_gate_trial(gate: Gate, edit: Edit | None, unsaved_fault: Fault | None) -> Trial:
    """Return a trial of the gate without its block, which looks for the texts of all its faults."""
    expected = [
        text for fault in (*gate.faults, unsaved_fault) if fault for text in faults.wanted_texts(fault)
    ]
    return Trial(replace(gate, block=None), edit, expected_strings=expected)


def _judge_control_run(control: Control, result: Result) -> ControlRun:
    if result.cut_short:
        verdict = None if control.sort == "command" else result.verdict
        return ControlRun(
            "void", result.reason, result.output, verdict=verdict, is_denied=bool(result.denial)
        )
    if control.sort == "command":
        return ControlRun("red" if result.exit_code else "green", result.reason, result.output)
    return replace(_judge_gate_run(control, result), verdict=result.verdict)


def _judge_gate_run(control: Control, result: Result) -> ControlRun:
    """Whether the gate answered as it should to a planted fault, or to a missing need or tool."""
    if control.fault:
        if problem := faults.unmet_expectation(control.fault, result):
            return ControlRun("red", problem, result.output)
        return ControlRun("green", f"the gate got {result.verdict} (exit {result.exit_code})", result.output)
    if result.exit_code == 0:
        reason = (
            f"vacuous pass: the gate exits 0 without {control.subject}; make it exit 3 when it cannot look"
        )
        return ControlRun("red", reason, result.output)
    return ControlRun("green", f"the gate exits {result.exit_code}", result.output)

"""Plants in today's tree the faults that turned a gate red at the base."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from gatebench.audit.fault_words import edit_lines
from gatebench.audit.results import ShownFault
from gatebench.proving.controls import Control
from gatebench.proving.faults import is_made_already
from gatebench.proving.prove import prove_control
from gatebench.proving.trials import ControlRun, run_control
from gatebench.repo.files import content_of
from gatebench.review.comparison import Comparison
from gatebench.review.gate_pairs import same_fault_in
from gatebench.review.trees import Tree, moved_along
from gatebench.running.result import Verdict
from gatebench.suite.model import Gate
from gatebench.suite.schema import Fault
from gatebench.text import counted

_MOST_LINES_SHOWN = 4
_MOST_FAULTS_SHOWN = 3


async def try_declared_fault(comparison: Comparison, fault: Fault) -> None:
    if outcome := await _how_it_is_missed(comparison, fault, is_declared=True):
        _add_missed(comparison, fault, f"its fault '{fault.name}'", outcome, _edit_of(fault))


async def try_removed_faults(comparison: Comparison, old: Gate) -> None:
    base = comparison.base
    for fault in old.faults:
        if fault.verdict == "PASS" or same_fault_in(comparison.changed.gate, fault):
            continue
        held = await prove_control(base.runner, old, _as_control(fault))
        if held.ok and (outcome := await _how_it_is_missed(comparison, fault)):
            name = f"the fault '{fault.name}', which this change removes"
            _add_missed(comparison, fault, name, outcome, _edit_of(fault))


async def try_found_faults(comparison: Comparison, found: Sequence[ShownFault]) -> None:
    """They share one remark, as they most often share a cause."""
    missed = [
        (shown, outcome) for shown in found if (outcome := await _how_it_is_missed(comparison, shown.fault))
    ]
    if not missed:
        return
    evidence = []
    for shown, _ in missed[:_MOST_FAULTS_SHOWN]:
        if not shown.is_from_history:  # that text may be a secret
            evidence += _edit_of(shown.fault)
            evidence += [f"it said: {shown.complaint}"] if shown.complaint else []
    (first, outcome), *others = missed
    name = f"{first.fault.name}, and {counted(len(others), 'more fault')}" if others else first.fault.name
    _add_missed(comparison, first.fault, name, outcome, evidence)


async def try_guessed_faults(comparison: Comparison, old: Gate, guesses: Sequence[Fault]) -> None:
    """It ends at the first that is red at the base, twice, and is missed today."""
    for fault in guesses:
        for _ in range(2):
            if (await _run(comparison.base, old, fault)).colour != "green":
                break
        else:
            await try_found_faults(comparison, [ShownFault(fault, "")])
        if comparison.broken:
            return


async def _how_it_is_missed(comparison: Comparison, fault: Fault, *, is_declared: bool = False) -> str | None:
    """What the gate does today in place of catching the fault. None if it catches it, or that is not known.

    A fault that is not declared today need only turn the gate red, in whatever words.
    """
    today, gate = comparison.today, comparison.changed.gate
    if not is_declared:
        fault = replace(moved_along(fault, comparison.base, today), expect=None, forbid=())
        if _edits_a_deleted_file(comparison, fault):
            return None
    run = await _run(today, gate, fault)
    if run.colour == "red":  # once more, in case the gate passes by chance
        run = await _run(today, gate, fault)
    intact, verdict = await comparison.result_today(), run.verdict
    if verdict is None and intact.verdict == Verdict.PASS and is_made_already(today.runner.root, fault):
        return "now it passes with that edit in the tree"
    if run.colour == "void":
        comparison.add_unknown("not-tried", f"the fault '{fault.name}' could not be tried: {run.reason}")
    elif verdict == intact.verdict != Verdict.PASS:
        comparison.add_not_passing(intact)
    elif run.colour == "green" or (not is_declared and _still_stops_a_build(fault, verdict)):
        comparison.faults_caught += fault.verdict == "REGRESSION"
    elif is_declared or not await _is_no_fault_today(comparison, fault):
        return "now it passes" if verdict == Verdict.PASS else f"now {run.reason}"
    return None


def _edits_a_deleted_file(comparison: Comparison, fault: Fault) -> bool:
    base, today = comparison.base.runner.root, comparison.today.runner.root
    return any(os.path.lexists(base / path) and not os.path.lexists(today / path) for path in fault.paths)


async def _is_no_fault_today(comparison: Comparison, fault: Fault) -> bool:
    """Whether the old gate passes it too, as it does one more line in a file that is now shorter."""
    base, today, old = comparison.base.runner.root, comparison.today.runner.root, comparison.changed.old
    contents = [(content_of(base / path), content_of(today / path)) for path in fault.paths]
    if old is None or not any(before and before != now for before, now in contents):
        return False
    paths = {*comparison.changed.own_files, *old.sources}
    old_files = {path: content for path in paths if (content := content_of(base / path)) is not None}
    return (await _run(comparison.today, old, fault, old_files)).verdict == Verdict.PASS


async def _run(tree: Tree, gate: Gate, fault: Fault, files: dict[str, bytes] | None = None) -> ControlRun:
    return await run_control(tree.runner, gate, _as_control(fault), files or {})


def _as_control(fault: Fault) -> Control:
    return Control("fault", fault.name, 0, fault)


def _still_stops_a_build(fault: Fault, verdict: Verdict | None) -> bool:
    """To say "I could not look" for a file that is gone is better than to be red for it."""
    if verdict == Verdict.UNMEASURABLE:
        return bool(fault.delete)
    return verdict is not None and verdict.fails_the_run


def _edit_of(fault: Fault) -> list[str]:
    return edit_lines(fault)[:_MOST_LINES_SHOWN]


def _add_missed(comparison: Comparison, fault: Fault, name: str, outcome: str, evidence: list[str]) -> None:
    answer = "red" if fault.verdict == "REGRESSION" else fault.verdict
    comparison.add_broken("fault-missed", f"at the base it was {answer} for {name}; {outcome}", evidence)

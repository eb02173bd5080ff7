"""Runs the controls that a gate has today, and finds those that held at the base and hold no more."""

from msgspec.structs import replace

from gatebench.proving.controls import Control, controls_of
from gatebench.proving.hollow import mark_hollow
from gatebench.proving.prove import prove_controls
from gatebench.proving.results import ControlResult
from gatebench.review.comparison import Comparison
from gatebench.review.gate_pairs import same_fault_in
from gatebench.review.lost_faults import try_declared_fault
from gatebench.review.trees import Tree
from gatebench.running.result import Verdict
from gatebench.suite.model import Gate


async def try_controls(comparison: Comparison) -> None:
    gate, old = comparison.changed.gate, comparison.changed.old
    for control, result in zip(controls_of(gate), await _results(comparison.today, gate), strict=True):
        if _holds(result):
            comparison.faults_caught += control.sort == "fault" and result.can_turn_red
            comparison.commands_held += control.sort == "command"
            continue
        if result.is_denied:
            comparison.add_unknown(
                "not-tried", f"its control '{control.name}' was not tried: {result.reason}"
            )
            continue
        earlier = _with_only(old, control) if old else None
        if earlier and not all(map(_holds, await _results(comparison.base, earlier))):
            continue  # it was already so
        if control.fault and earlier:
            await try_declared_fault(comparison, control.fault)
        elif control.sort != "command" and (today := await comparison.result_today()).verdict != Verdict.PASS:
            comparison.add_not_passing(today)
        else:
            comparison.add_broken(
                "control-fails", f"its control '{control.name}' does not hold: {result.reason}"
            )


async def _results(tree: Tree, gate: Gate) -> list[ControlResult]:
    return await mark_hollow(tree.runner, gate, await prove_controls(tree.runner, gate))


def _holds(result: ControlResult) -> bool:
    return result.ok and not result.hollow


def _with_only(old: Gate, control: Control) -> Gate | None:
    """The gate of the base with this control alone. None if it did not have it."""
    fault = same_fault_in(old, control.fault) if control.fault else None

    def only(sort: str, subjects: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(one for one in subjects if (sort, one) == (control.sort, control.subject))

    alone = replace(
        old,
        faults=(fault,) if fault else (),
        controls=only("command", old.controls),
        needs=only("need", old.needs),
        tools=only("tool", old.tools),
    )
    return alone if alone.has_controls else None

"""Looks for what would get past a gate that can fail."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from gatebench.audit import programs
from gatebench.audit.results import Weakness
from gatebench.audit.targets import PLANTED, Targets
from gatebench.audit.trials import Trials
from gatebench.suite.schema import Fault, GitState
from gatebench.text import counted

_MOST_PROGRAMS = 6
_STATE_REMEDY = "have it check the files on disk, as with `git ls-files -co --exclude-standard`"
_ORDER_REMEDY = "have it check every file, and let a failure in any one decide the exit code"


async def find_weaknesses(
    trials: Trials, targets: Targets, started: Mapping[str, str], fault: Fault
) -> list[Weakness]:
    """`fault` is one that the gate catches."""
    found = [
        await _placement(trials, targets, fault),
        await _broken_tool(trials, started, fault),
        await _empty(trials, targets),
    ]
    return [weakness for weakness in found if weakness]


async def _empty(trials: Trials, targets: Targets) -> Weakness | None:
    """A gate that only forbids a path has no files to take away."""
    files = targets.seen if targets.trace else targets.files
    files = [path for path in files if os.path.lexists(targets.root / path)]
    if not files or trials.is_spent or not (await trials.run(Fault(delete=tuple(files)))).passes:
        return None
    what = files[0] if len(files) == 1 else f"all {counted(len(files), 'file')} that it checks"
    return Weakness(
        "empty", f"it passes with {what} taken away; have it exit 3 when it finds nothing to check"
    )


async def _broken_tool(trials: Trials, started: Mapping[str, str], fault: Fault) -> Weakness | None:
    trusted = []
    for name in list(started)[:_MOST_PROGRAMS]:
        if not trials.is_spent:
            outcome = await trials.run(fault, programs.broken_program(name))
            if outcome.passes and outcome.reached:
                trusted.append(name)
    if not trusted:
        return None
    names = " or ".join(trusted)
    remedy = "test that status, and exit 3 when a tool breaks"
    return Weakness("broken-tool", f"when {names} fails, it passes {fault.name}; {remedy}")


async def _placement(trials: Trials, targets: Targets, fault: Fault) -> Weakness | None:
    by_order, by_state = (
        await _missed_by_order(trials, targets, fault),
        await _missed_by_state(trials, targets, fault),
    )
    if not (by_order or by_state):
        return None
    remedies = ", and ".join([_ORDER_REMEDY] * bool(by_order) + [_STATE_REMEDY] * bool(by_state))
    return Weakness(
        "placement", f"it passes {fault.name} when that is {' or '.join(by_order + by_state)}; {remedies}"
    )


async def _missed_by_order(trials: Trials, targets: Targets, fault: Fault) -> list[str]:
    """Plants the fault's text in a new file at each end of its folder."""
    texts = fault.write | fault.append
    if len(texts) != 1 or len(fault.paths) != 1 or trials.is_spent:
        return []
    [(path, text)] = texts.items()
    place = targets.place_beside(path)
    is_among_others = any(os.path.dirname(file) == place.folder for file in targets.seen or targets.files)
    if not text or not is_among_others or not targets.may_hold(place.path()):
        return []
    ends = {"first": f"0{PLANTED}", "last": f"zz{PLANTED}"}
    moved = {end: replace(fault, write={place.path(stem): text}, append={}) for end, stem in ends.items()}
    missed = [end for end, one in moved.items() if (await trials.run(one)).passes]
    if len(missed) == len(ends) and path != place.path():
        return []  # its rule may be for that one file
    return [f"in the file that sorts {end}" for end in missed]


async def _missed_by_state(trials: Trials, targets: Targets, fault: Fault) -> list[str]:
    is_new = all(not os.path.lexists(targets.root / path) for path in fault.paths)
    states: dict[GitState, str] = {
        "unstaged": "untracked" if is_new else "unstaged",
        "committed": "committed",
    }
    missed = []
    for state, words in states.items():
        is_worth_a_run = trials.uses_git and state != fault.state and not trials.is_spent
        if is_worth_a_run and (await trials.run(replace(fault, state=state))).passes:
            missed.append(words)
    return missed

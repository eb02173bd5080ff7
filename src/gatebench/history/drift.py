"""Finds the changes of verdict from one `run` of a gate to its next, and says what each means."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from gatebench.history.store import History, RunVerdict, StoredResult
from gatebench.running.result import Verdict

_GREEN = (Verdict.PASS, Verdict.STALE_BLOCK)
_RED = (Verdict.REGRESSION, Verdict.BLOCKED)
_NOTES = {
    Verdict.CRASHED: "The gate itself did not run to its end, so this says nothing about what it checks.",
    Verdict.UNMEASURABLE: "A measurement gap: the gate could not look. Check access and limits.",
    Verdict.INCONCLUSIVE: "The gate ran but could not decide. Check the instrument's condition.",
    Verdict.STALE_BLOCK: "The gate passes with a block declared. Lift the block.",
    Verdict.BLOCKED: "The gate fails, and a block says that it is waiting on a person.",
}


@dataclass(frozen=True)
class VerdictChange:
    """Two successive `run` results of a gate, with different verdicts."""

    before: StoredResult
    after: StoredResult
    note: str


@dataclass(frozen=True)
class Drift:
    """The changes of verdict in a span of time."""

    # Loudest first, then newest first.
    changes: list[VerdictChange]
    # How many `run` results were compared with the one before them.
    compared: int
    # Older changes, past the limit.
    omitted: int


class _Transition(NamedTuple):
    """A `VerdictChange` whose results have not been loaded in full."""

    before: RunVerdict
    after: RunVerdict
    note: str


def find_drift(history: History, gate_ids: Collection[str], since: float, limit: int) -> Drift:
    """The newest changes of these gates' verdicts, from the time `since` on."""
    transitions: list[_Transition] = []
    compared = 0
    for runs in history.run_verdicts(gate_ids):
        transitions += [transition for transition in _transitions(runs) if transition.after.time >= since]
        compared += len([run for run in runs[1:] if run.time >= since])
    # The limit goes by age, or last year's regressions would crowd out last night's gap.
    transitions.sort(key=lambda transition: (transition.after.time, transition.after.id), reverse=True)
    changes = _load(history, transitions[:limit])
    changes.sort(key=lambda change: change.after.verdict.rank)
    return Drift(changes, compared, omitted=len(transitions) - len(changes))


def _load(history: History, transitions: list[_Transition]) -> list[VerdictChange]:
    ids = []
    for before, after, _ in transitions:
        ids += [before.id, after.id]
    results = history.results_by_id(ids)
    return [
        VerdictChange(results[before.id], results[after.id], note)
        for before, after, note in transitions
        if before.id in results and after.id in results
    ]


def _transitions(runs: Sequence[RunVerdict]) -> Iterator[_Transition]:
    """Each change of verdict among one gate's runs, which come oldest first."""
    # The last verdict that said something about the repository. A gap neither breaks nor fixes.
    last_answer: Verdict | None = None
    has_regressed = False
    for before, after in pairwise(runs):
        if before.verdict is after.verdict:
            continue
        if before.verdict in _GREEN or before.verdict in _RED:
            last_answer = before.verdict
        if before.verdict == Verdict.REGRESSION:
            has_regressed = True
        note = _NOTES.get(after.verdict) or _note(after.verdict, last_answer, has_regressed)
        yield _Transition(before, after, note)


def _note(verdict: Verdict, last_answer: Verdict | None, has_regressed: bool) -> str:
    """The note on a change into PASS or REGRESSION, whose meaning depends on what went before."""
    if verdict == Verdict.PASS:
        if last_answer in _RED:
            return "Fixed: the gate passes."
        if last_answer == Verdict.STALE_BLOCK:
            return "The stale block was lifted."
        return "The gate has an answer, and passes."
    if last_answer == Verdict.BLOCKED:
        return "Still failing, and no longer excused: the block expired, was lifted or does not match."
    if last_answer == Verdict.REGRESSION:
        return "Still failing, as it was when the gate last had an answer."
    if has_regressed:
        return "A fix broke again: an earlier regression of this gate had been fixed."
    return "A new failure."

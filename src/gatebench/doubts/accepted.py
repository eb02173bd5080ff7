"""Remembers whether each `accept` of a gate still excuses anything."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatebench.repo.state import StateFile, Warn
from gatebench.running.result import Result, Verdict
from gatebench.suite.model import Gate, digest

# The kinds that any run can show, and those that take a trace.
_SEEN_BY_ANY_RUN = ("output", "wrote", "idle-input", "dropped-status")
_SEEN_BY_A_TRACE = ("read-nothing", "outside-inputs")

Witness = Literal["run", "audit"]
# By kind: what an `accept` excused, or "" if that kind was looked for and not found.
Excused = Mapping[str, str]


class Acceptance(Struct, frozen=True):
    """One entry of a gate's `accept`."""

    gate: str
    kind: str
    reason: str
    # None while nothing has looked for that kind.
    unused: bool | None
    # What it excuses, or how it is known that there is nothing.
    evidence: str


class _Record(Struct):
    settings: str = ""
    excused: dict[Witness, dict[str, str]] = {}


def excused_in(result: Result) -> Excused:
    """A run that does not pass has no doubts, and so tells nothing."""
    if result.verdict != Verdict.PASS:
        return {}
    kinds = _SEEN_BY_ANY_RUN + (_SEEN_BY_A_TRACE if result.reads.trace else ())
    return dict.fromkeys(kinds, "") | {doubt.kind: doubt.message for doubt in result.accepted_doubts}


def remember_excused(root: Path, gate: Gate, witness: Witness, excused: Excused, warn: Warn) -> None:
    if not gate.accept or not excused:
        return
    file = StateFile(root, "accepted", _Record, warn)
    record = _current(file, gate)
    record.excused[witness] = record.excused.get(witness, {}) | dict(excused)
    if witness == "audit":
        # The audit has seen all that a run can, and later.
        record.excused.pop("run", None)
    file.put(gate.id, record)
    file.save()


def acceptances(root: Path, gates: Iterable[Gate]) -> Iterator[Acceptance]:
    """Each is needed if the last run or the last audit found what it excuses."""
    accepting = [gate for gate in gates if gate.accept]
    if not accepting:
        return
    file = StateFile(root, "accepted", _Record, lambda warning: None)
    for gate in accepting:
        for kind, reason in gate.accept.items():
            by_witness = _current(file, gate).excused.items()
            seen = {witness: excused[kind] for witness, excused in by_witness if kind in excused}
            if not seen:
                yield Acceptance(gate.id, kind, reason, None, "`gatebench audit` tells if it is needed")
            elif any(seen.values()):
                yield Acceptance(gate.id, kind, reason, False, next(filter(None, seen.values())))
            else:
                evidence = f"it no longer excuses anything, going by the gate's last {' and '.join(seen)}"
                yield Acceptance(gate.id, kind, reason, True, evidence)


def _current(file: StateFile[_Record], gate: Gate) -> _Record:
    settings = digest(gate.run, gate.inputs, sorted(gate.accept))
    record = file.entries.get(gate.id)
    if record is None or record.settings != settings:
        return _Record(settings)
    return record

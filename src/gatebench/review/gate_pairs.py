"""Pairs each gate and fault of today with its counterpart at the base."""

from msgspec.structs import replace

from gatebench.review.changed_files import ChangedFiles
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import Fault


def earlier_gates(before: Suite, suite: Suite, files: ChangedFiles) -> dict[str, Gate]:
    """By today's id. A gate with a new id is an old one if it has its command, or its script renamed."""

    def is_the_same(old: Gate, gate: Gate) -> bool:
        named = [path for path in files.deleted if path in old.run]
        return old.run == gate.run or any(
            files.is_renamed(path, new) for path in named for new in gate.sources
        )

    pairs = {name: before.gates[name] for name in suite.gates if name in before.gates}
    unpaired = [gate for gate in before.gates.values() if gate.id not in pairs]
    for gate in suite.gates.values():
        if gate.id in pairs:
            continue
        if twin := next((old for old in unpaired if is_the_same(old, gate)), None):
            unpaired.remove(twin)
            pairs[gate.id] = twin
    return pairs


def same_fault_in(gate: Gate, fault: Fault) -> Fault | None:
    """The gate's fault that makes the same edit and wants the same verdict, whatever its words are."""

    def bare(one: Fault) -> Fault:
        return replace(one, name="", expect=None, forbid=())

    return next((one for one in gate.faults if bare(one) == bare(fault)), None)

"""A gate's controls: the commands, faults, needs and tools that show that it can fail."""

from dataclasses import dataclass, field

from gatebench.proving.results import ControlSort
from gatebench.suite.model import Gate
from gatebench.suite.schema import Fault


@dataclass(frozen=True)
class Control:
    """One test of a gate. A command tests it by itself. The other sorts break the tree and run the gate."""

    sort: ControlSort
    # The command, the fault's name, the path or the tool.
    subject: str
    # Its place among the gate's controls. It tells apart two faults of one name.
    position: int
    fault: Fault | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        if self.sort in ("need", "tool"):
            return f"without {self.subject}"
        return self.subject


def controls_of(gate: Gate) -> list[Control]:
    """The gate's controls. Faults come first: when one kills a mutant, it shows what the dead gate says."""
    subjects: list[tuple[ControlSort, str, Fault | None]] = []
    subjects += [("fault", fault.name, fault) for fault in gate.faults]
    subjects += [("command", command, None) for command in gate.controls]
    subjects += [("need", need, None) for need in gate.needs]
    subjects += [("tool", tool, None) for tool in gate.tools]
    return [
        Control(sort, subject, position, fault) for position, (sort, subject, fault) in enumerate(subjects)
    ]

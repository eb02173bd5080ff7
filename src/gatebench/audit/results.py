"""What an audit finds out."""

from collections.abc import Collection, Sequence
from enum import StrEnum

from msgspec import Struct

from gatebench.running.result import Doubt
from gatebench.sites.site import Kind
from gatebench.suite.schema import Fault, WeaknessKind
from gatebench.text import counted, listed


class Standing(StrEnum):
    """Whether a gate can fail; see docs/adopt.md. The order is from the most urgent to the least."""

    DEAD = "DEAD"
    UNPROVEN = "UNPROVEN"
    PROVEN = "PROVEN"

    @property
    def glyph(self) -> str:
        return {"DEAD": "✗", "UNPROVEN": "?", "PROVEN": "✓"}[self]


class ShownFault(Struct, frozen=True):
    """An edit, with what the gate said to it."""

    fault: Fault
    # One line of the gate's output. Empty if it printed nothing new.
    complaint: str
    # Its text exists only in git's history, and no made-up text has the same effect. It is never saved.
    is_from_history: bool = False


class DeadCheck(Struct, frozen=True):
    """Evidence that a gate, or one of its checks, cannot fail."""

    message: str
    remedy: str
    # The edit for which it printed a finding, if that is the evidence.
    edit: ShownFault | None = None


class Weakness(Struct, frozen=True):
    """A false pass of a gate that can fail."""

    kind: WeaknessKind
    # What got past it, and the remedy.
    message: str


class RuleProof(Struct, frozen=True):
    """A site that the audit looked for a fault for."""

    path: str
    line: int
    kind: Kind
    # The name of a fault that kills its mutant. None if none was found.
    fault: str | None


class GateAudit(Struct, frozen=True, kw_only=True):
    """All that one audit of a gate has found."""

    gate: str
    # Each has turned it red. The user's own come first.
    faults: tuple[ShownFault, ...] = ()
    rules: tuple[RuleProof, ...] = ()
    dead: tuple[DeadCheck, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    weaknesses: tuple[Weakness, ...] = ()
    # By kind: what the gate's `accept` excuses, or "" where that kind was looked for and not found.
    excused: dict[str, str] = {}
    why_unproven: str = ""
    # What limits this audit, such as a gate that could not be traced.
    notes: tuple[str, ...] = ()
    # A larger budget might find more.
    ran_out: bool = False
    # It is not to be run unless it is named.
    is_skipped: bool = False
    # What is added to gatebench.toml may change its verdict.
    may_read_config: bool = True
    runs: int = 0
    seconds: float = 0.0
    seconds_to_first_fault: float | None = None
    # It is that of an earlier audit, which still stands.
    is_stored: bool = False

    @property
    def standing(self) -> Standing:
        if self.dead:
            return Standing.DEAD
        return Standing.PROVEN if self.faults else Standing.UNPROVEN

    def new_faults(self, declared: Collection[Fault]) -> list[ShownFault]:
        """Those of its faults that are not among a gate's own."""
        return [shown for shown in self.faults if shown.fault not in declared]

    @property
    def unproven_rules(self) -> str | None:
        """Which sites have no fault, in words. None for a gate that has no fault at all."""
        places = [f"{rule.path}:{rule.line}" for rule in self.rules if rule.fault is None]
        if not places or not self.faults:
            return None
        why = "the budget ran out with no fault" if self.ran_out else "no fault was found"
        return f"{why} for {len(places)} of {counted(len(self.rules), 'site')}: {listed(places, 5)}"

    @property
    def reason(self) -> str:
        if self.dead:
            return "; ".join(check.message for check in self.dead)
        if self.faults:
            return f"it turns red for {self.faults[0].fault.name}"
        return self.why_unproven


class AuditReport(Struct, frozen=True):
    """The audits of several gates. With `is_strict`, a weakness fails it."""

    gates: Sequence[GateAudit]
    is_strict: bool = False

    def count(self, standing: Standing) -> int:
        return sum(gate.standing == standing for gate in self.gates)

    @property
    def summary(self) -> str:
        if not self.gates:
            return "audit: no gate was audited"
        parts = [f"{self.count(Standing.PROVEN)} of {counted(len(self.gates), 'gate')} proven"]
        others = {
            "dead": self.count(Standing.DEAD),
            "unproven": self.count(Standing.UNPROVEN),
            "in doubt": sum(bool(gate.doubts) for gate in self.gates),
            "with a weakness": sum(bool(gate.weaknesses) for gate in self.gates),
        }
        parts += [f"{count} {words}" for words, count in others.items() if count]
        return f"audit: {', '.join(parts)}"

    @property
    def exit_code(self) -> int:
        if any(gate.dead or gate.doubts or (self.is_strict and gate.weaknesses) for gate in self.gates):
            return 1
        return 3 if self.count(Standing.UNPROVEN) else 0

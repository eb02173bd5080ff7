"""What a review finds."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from gatebench.text import counted

LoosenedKind = Literal[
    "gate-removed",
    "control-removed",
    "fault-removed",
    "run-changed",
    "inputs-narrowed",
    "setting-loosened",
    "block-added",
    "marker-added",
    "accept-added",
    "baseline-grown",
    "ceiling-raised",
]
BrokenKind = Literal["fault-missed", "control-fails", "new-survivor", "dead-gate"]
UnknownKind = Literal["not-compared", "not-tried", "unproven"]


class Remark(Struct, frozen=True):
    """One thing for a reviewer to look at. Its path is from the root."""

    kind: LoosenedKind | BrokenKind | UnknownKind
    gate: str | None
    path: str | None
    line: int | None
    message: str
    # Lines that show it, such as a fault's edit.
    evidence: tuple[str, ...] = ()


class TriedGate(Struct, frozen=True):
    """A gate that was run, and why."""

    gate: str
    why: str
    # Nothing is broken or unknown.
    holds: bool
    # The faults for which it is red today.
    faults_caught: int
    # What the comparison leaves open.
    limit: str


class ReviewReport(Struct, frozen=True, kw_only=True):
    """`base` is the merge base with `ref`. With `is_strict`, anything loosened fails it."""

    ref: str
    base: str
    gate_count: int
    loosened: Sequence[Remark] = ()
    broken: Sequence[Remark] = ()
    # What could not be told.
    unknown: Sequence[Remark] = ()
    tried: Sequence[TriedGate] = ()
    # What limits this review, and fails nothing.
    notes: Sequence[str] = ()
    is_strict: bool = False

    @property
    def summary(self) -> str:
        counts = {"broken": self.broken, "loosened": self.loosened, "could not be told": self.unknown}
        found = ", ".join(f"{len(remarks)} {words}" for words, remarks in counts.items() if remarks)
        if self.tried:
            tried = f"{len(self.tried)} of {counted(self.gate_count, 'gate')} tried"
        elif any(remark.gate for remark in self.unknown):
            tried = "no gate was tried"
        else:
            tried = "no gate was tried, as none has changed"
        return f"review since {self.ref} ({self.base[:8]}): {found or 'nothing loosened or broken'}; {tried}"

    @property
    def exit_code(self) -> int:
        if self.broken or (self.is_strict and self.loosened):
            return 1
        return 3 if self.unknown else 0

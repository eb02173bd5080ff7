"""The result of one control, and of one mutant. Both are stored, so their field names are fixed."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from gatebench.sites.site import Kind

ControlSort = Literal["command", "fault", "need", "tool"]


class Outcome(StrEnum):
    """What became of a mutant."""

    SURVIVED = "SURVIVED"
    UNMEASURABLE = "UNMEASURABLE"
    KILLED = "KILLED"

    @property
    def glyph(self) -> str:
        return {"SURVIVED": "●", "UNMEASURABLE": "?", "KILLED": "✓"}[self]


class ControlResult(Struct, frozen=True):
    """How one control did on the gate as it is, with no mutant."""

    name: str
    sort: ControlSort
    ok: bool
    reason: str
    output: str
    # It is a fault that must turn the gate red, or a command that was shown to depend on the gate.
    can_turn_red: bool
    # It is a command that is green whatever the gate does.
    hollow: bool = False
    # The sandbox denied it something. So it is not `ok`, and yet has not failed.
    is_denied: bool = False

    @property
    def is_proof(self) -> bool:
        """Whether it shows that the gate can turn red."""
        return self.ok and self.can_turn_red


class Mutant(Struct, frozen=True, kw_only=True):
    """A site made to report success, and whether a control noticed."""

    path: str
    line: int
    column: int
    kind: Kind
    before: str
    after: str
    # None while it has only been listed.
    outcome: Outcome | None = None
    reason: str = ""
    # The control that decided, or the first that stayed green, and what it printed.
    control: str = ""
    output: str = ""
    # The output is the mutated gate's own, on a tree with a fault in it.
    on_broken_tree: bool = False
    # The outcome is a first answer, and is still being confirmed.
    provisional: bool = False
    # The reason of its survivor marker.
    accepted: str | None = None

    @property
    def place(self) -> tuple[str, int, int]:
        return self.path, self.line, self.column

    @property
    def is_open_survivor(self) -> bool:
        """It survived, and no marker accepts that."""
        return self.outcome == Outcome.SURVIVED and self.accepted is None

    @property
    def is_accepted_survivor(self) -> bool:
        return self.outcome == Outcome.SURVIVED and self.accepted is not None


def updated_results(known: Sequence[ControlResult], fresh: Sequence[ControlResult]) -> list[ControlResult]:
    """The results of a gate's controls, after mutating has run some or all of them again.

    Mutating does not look for hollow controls, so a known result stays while the fresh one agrees with it.
    """
    others, updated = list(known), []
    for result in fresh:
        earlier = next((one for one in others if (one.name, one.sort) == (result.name, result.sort)), None)
        if earlier:
            others.remove(earlier)
        updated.append(earlier if earlier and earlier.ok == result.ok else result)
    return updated + others

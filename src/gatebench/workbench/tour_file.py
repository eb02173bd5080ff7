"""The shape of a tour's TOML file."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from gatebench.audit.results import Standing
from gatebench.errors import UserError
from gatebench.exemptions.violations import ViolationKind
from gatebench.running.result import Verdict
from gatebench.suite.load import inside_path
from gatebench.suite.model import Suite
from gatebench.suite.schema import CONFIG_NAME, Count, Edit, Table, Words
from gatebench.suite.tables import read_tables

Action = Literal["mutate", "mutate_all", "prove", "inspect", "rerun", "audit", "keep", "add_fault"]
# These add faults to gatebench.toml.
SAVING_ACTIONS = ("keep", "add_fault")


class Until(Table, frozen=True):
    """What shows that a step has happened. Every key that is given must hold."""

    verdict: Verdict | None = None
    prints: Words | None = None
    violation: ViolationKind | None = None
    outcome: Literal["SURVIVED", "KILLED"] | None = None
    control_fails: Literal[True] | None = None
    runs: Count | None = None
    audit: Standing | None = None
    min_faults: Count | None = None
    max_faults: Annotated[int, Meta(ge=0)] | None = None


class TourMove(Edit, frozen=True):
    """One entry of a step's `do`: an edit, a command to run, or an action of the workbench."""

    run: Words | None = None
    action: Action | None = None


class TourStep(Table, frozen=True):
    """One step of a tour. One that `continues` builds on the edits of the step before."""

    title: Words
    text: Words
    until: Until
    lesson: str = ""
    gate: Words | None = None
    continues: bool = False
    show: Words | None = None
    do: tuple[TourMove, ...] = ()

    @property
    def paths(self) -> list[str]:
        """The paths that it edits."""
        paths = list(chain.from_iterable(move.paths for move in self.do))
        if any(move.action in SAVING_ACTIONS for move in self.do):
            paths.append(CONFIG_NAME)
        return paths


class TourFile(Table, frozen=True):
    """A whole tour."""

    title: Words
    steps: Annotated[tuple[TourStep, ...], Meta(min_length=1)]
    # Paths that every step puts back as it found them, besides those that it edits.
    restore: tuple[Words, ...] = ()


def load_tour(file: Path, suite: Suite) -> TourFile:
    tour = read_tables(file, str(file), TourFile)
    for path in tour.restore:
        inside_path(f"{file}: restore", path)
    for number, step in enumerate(tour.steps, 1):
        try:
            _check(step, suite)
        except UserError as error:
            raise UserError(f"{file}: steps[{number}]: {error}") from error
    return tour


def _check(step: TourStep, suite: Suite) -> None:
    if step.until == Until():
        raise UserError("`until` is empty, so nothing would tell that the step has happened")
    if step.gate:
        suite.select([step.gate])
    elif _needs_a_gate(step):
        raise UserError("its `until` or its actions need a `gate`")
    for move in step.do:
        if len([part for part in (move.paths, move.run, move.action) if part]) != 1:
            raise UserError("each `do` takes one of an edit, `run` and `action`")
    for path in step.paths:
        inside_path("do", path)


def _needs_a_gate(step: TourStep) -> bool:
    """Only a violation and the inspector belong to no gate."""
    if step.until != Until(violation=step.until.violation):
        return True
    return any(move.action not in (None, "inspect") for move in step.do)

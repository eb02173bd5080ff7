"""Presents `gatebench init`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from gatebench.discovery import Discovery, Gaps, Proposal
from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.text import counted, listed, one_line

# These serve the search alone.
_INNER_FIELDS = ("is_test", "is_fixer", "is_of_a_matrix", "runs")


def print_discovery(found: Discovery) -> None:
    """Prints what was found, before the user is asked whether to write it."""
    _print_proposals(found.gates)
    _print_the_rest(found)
    if found.gates:
        ticked = len(found.ticked)
        say(
            f"Found {counted(len(found.gates), 'gate')}: {ticked} "
            f"ticked, {len(found.gates) - ticked} left out."
        )


def _print_proposals(gates: Sequence[Proposal]) -> None:
    for source, group in groupby(gates, key=lambda gate: gate.source):
        say(one_line(source))
        for gate in group:
            title = gate.id if gate.label == gate.id else f"{gate.label} ({gate.id})"
            say(f"[{'x' if gate.ticked else ' '}] {one_line(title)}")
            for name, text in gate.facts():
                heading = f"  {name:<8} "
                say(heading + text.replace("\n", "\n" + " " * len(heading)))
        say()


def _print_the_rest(found: Discovery) -> None:
    if found.ci_only:
        say(f"{counted(len(found.ci_only), 'check')} cannot run outside CI or a hook:")
    for check in found.ci_only:
        say("  " + one_line(f"{check.name} ({check.origin}): {check.why}"))
    for name, text in found.excuses():
        say(one_line(f"{name}: {text}"))
    for note in found.notes:
        say(f"note: {one_line(note)}")


def _discovery_fields(found: Discovery) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(found, enc_hook=str)
    for gate, proposal in zip(fields["gates"], found.gates, strict=True):
        gate["ticked"] = proposal.ticked
        for name in _INNER_FIELDS:
            del gate[name]
    return fields


@dataclass(frozen=True)
class InitPresenter(Presenter):
    """Shows what was found, and whether the config was written."""

    root: Path
    found: Discovery
    written: bool

    def print_text(self) -> None:
        """Prints nothing more than `print_discovery` has."""

    def json_fields(self) -> dict[str, Any]:
        return {"root": self.root, "written": self.written, **_discovery_fields(self.found)}


@dataclass(frozen=True)
class GapsPresenter(Presenter):
    """Shows how the suite compares with what was found: for `--check`, or after `--update`."""

    root: Path
    gaps: Gaps
    is_update: bool

    @property
    def _new(self) -> list[Proposal]:
        return self.gaps.new if self.is_update else self.gaps.new_in_ci

    def print_text(self) -> None:
        gaps = self.gaps
        _print_proposals(self._new)
        if left_out := [gate for gate in gaps.left_out if gate.job]:
            say(f"{counted(len(left_out), 'check')} of CI's left out:")
        for gate in left_out:
            say("  " + one_line(f"{gate.id} ({gate.origin}): {gate.why_unticked or 'it can run here'}"))
        _print_the_rest(gaps.found)
        for difference in gaps.differences:
            say(f"note: {one_line(difference)}")
        say(one_line(self._summary()))

    def _summary(self) -> str:
        found, names = self.gaps.found, [gate.id for gate in self._new]
        if self.is_update:
            added = len([gate for gate in self._new if gate.ticked])
            return (
                f"Added {counted(added, 'gate')}, and left out {len(names) - added}."
                if names
                else "Nothing is new."
            )
        if names:
            return (
                f"CI runs {counted(len(names), 'check')} that the suite lacks: {listed(names, 8)}. Try "
                f"`gatebench init --update`."
            )
        if found.unread:
            return "Not all of CI could be read, so it may run a check that the suite lacks."
        if not found.ci_only and not any(gate.job for gate in found.gates):
            return "No check of CI's was found, so nothing was compared."
        return "Each check that CI runs is a gate, is left out, or is named above."

    def json_fields(self) -> dict[str, Any]:
        return {
            "root": self.root,
            "written": self.is_update and bool(self._new),
            **_discovery_fields(self.gaps.found),
            "new": [gate.id for gate in self._new],
            "left_out": [gate.id for gate in self.gaps.left_out],
            "differences": self.gaps.differences,
        }

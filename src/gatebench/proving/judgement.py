"""Judges a gate's proof from the results of its controls and mutants.

`prove`, `mutate` and the workbench all conclude here. Nothing here runs anything, and results may be partial.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from gatebench.languages.all_languages import language_of
from gatebench.proving.results import ControlResult, Mutant, Outcome
from gatebench.sites.gate_sources import GateSources
from gatebench.suite.model import Gate
from gatebench.text import counted, listed

# The summary of a proof whose controls have not been run.
UNTRIED = "untried"


class ProofStanding(StrEnum):
    """How far a gate has been shown able to fail."""

    # A control fails, or a mutant survived.
    FAILED = "FAILED"
    # There is no answer, or nothing shows that the gate can turn red.
    UNPROVEN = "UNPROVEN"
    # Nothing is wrong so far, but something is untried, or a survivor was accepted.
    PARTIAL = "PARTIAL"
    PROVEN = "PROVEN"


def exit_code_of(standings: Iterable[ProofStanding]) -> int:
    """The exit code of `prove` or `mutate`, for gates with these standings."""
    found = set(standings)
    if ProofStanding.FAILED in found:
        return 1
    if ProofStanding.UNPROVEN in found:
        return 3
    return 0


@dataclass(frozen=True)
class ControlsReport:
    """What a gate's controls show. It is what `prove` says of the gate."""

    gate: Gate
    results: Sequence[ControlResult]

    @property
    def failing(self) -> list[ControlResult]:
        return [result for result in self.results if not (result.ok or result.is_denied)]

    @property
    def has_denial(self) -> bool:
        return any(result.is_denied for result in self.results)

    @property
    def standing(self) -> ProofStanding:
        if self.failing:
            return ProofStanding.FAILED
        if any(result.is_proof for result in self.results) and not self.has_denial:
            return ProofStanding.PROVEN
        return ProofStanding.UNPROVEN

    @property
    def reason(self) -> str | None:
        """Why the gate is unproven, if it is. A control that fails has its own reason."""
        if self.standing == ProofStanding.UNPROVEN and self.has_denial:
            return "the sandbox stopped a control"
        if self.standing == ProofStanding.UNPROVEN:
            return "nothing shows that it can turn red; add a command to `controls`, or a fault"
        return None


class MutantCounts:
    """Mutants, sorted by what became of them."""

    def __init__(self, mutants: Sequence[Mutant]) -> None:
        self.killed = [mutant for mutant in mutants if mutant.outcome == Outcome.KILLED]
        self.survived = [mutant for mutant in mutants if mutant.is_open_survivor]
        self.accepted = [mutant for mutant in mutants if mutant.is_accepted_survivor]
        self.unmeasurable = [mutant for mutant in mutants if mutant.outcome == Outcome.UNMEASURABLE]
        self.tried = len(self.killed) + len(self.survived) + len(self.accepted) + len(self.unmeasurable)


@dataclass(frozen=True)
class MutantsReport:
    """What a gate's mutants show. It is what `mutate` says of the gate."""

    gate: Gate
    sources: GateSources
    # Of some or all of the sites. One without an outcome counts as untried.
    mutants: Sequence[Mutant]
    # The results of its controls with no mutant, as far as they are known.
    controls: Sequence[ControlResult] = ()
    # For each control that was not counted, why.
    unusable: Sequence[str] = ()
    # False if its rules were not asked for.
    with_rules: bool = True

    @property
    def untried_rules(self) -> int:
        """How many rules were left out, as they were not asked for."""
        if self.with_rules:
            return 0
        tried = sum(mutant.kind == "rule" for mutant in self.mutants)
        return sum(site.kind == "rule" for site in self.sources.sites) - tried

    @property
    def _has_sites(self) -> bool:
        """Rules count only if they were asked for."""
        return len(self.sources.sites) > self.untried_rules

    @property
    def counts(self) -> MutantCounts:
        return MutantCounts(self.mutants)

    @property
    def untried(self) -> int:
        """How many of the gate's sites have no outcome, apart from `untried_rules`."""
        return len(self.sources.sites) - self.counts.tried - self.untried_rules

    @property
    def proven_by_fault(self) -> bool:
        """The gate has no site, but a fault turns it red."""
        if self._has_sites:
            return False
        return any(result.sort == "fault" and result.is_proof for result in self.controls)

    @property
    def has_nothing_to_try(self) -> bool:
        """The gate has no site, and no fault turns it red."""
        return not self._has_sites and not self.proven_by_fault

    @property
    def unread(self) -> list[str]:
        """The declared sources that may hold sites and could not be read. No kill speaks for them."""
        if not self._has_sites:
            return []
        # A script that `run` names is left out: the command may make it first.
        known = {*self.sources.content, *(script.path for script in self.gate.scripts)}
        return [path for path in self.gate.sources if path not in known and language_of(Path(path))]

    @property
    def standing(self) -> ProofStanding:
        counts = self.counts
        if counts.survived:
            return ProofStanding.FAILED
        if counts.unmeasurable or self.unread or self.has_nothing_to_try:
            return ProofStanding.UNPROVEN
        if len(counts.killed) < len(self.sources.sites):
            return ProofStanding.PARTIAL
        return ProofStanding.PROVEN

    @property
    def reason(self) -> str | None:
        """What no mutant's outcome says: that there is no site, or that a source was not read."""
        if self.untried_rules and not self._has_sites:
            fault = "a fault turns it red" if self.proven_by_fault else "no fault turns it red"
            return f"no site but its rules; {fault}"
        if self.proven_by_fault:
            return "no site; a fault turns it red"
        if self.has_nothing_to_try and (denied := [result for result in self.controls if result.is_denied]):
            return f"no site, and {denied[0].reason}"
        if self.has_nothing_to_try:
            return "no site, and no fault turns it red; add a fault, or name its script in `sources`"
        if self.unread:
            return f"no site was taken from {listed(self.unread)}"
        return None

    @property
    def notes(self) -> list[str]:
        """What could not be followed in the sources, and the uncounted controls that no mutant names."""
        notes = list(self.sources.notes)
        for why in self.unusable:
            if not any(why in mutant.reason for mutant in self.mutants):
                notes.append(why)
        return notes

    @property
    def summary(self) -> str:
        """The worst of it, in two or three words."""
        counts = self.counts
        if counts.survived:
            return f"{len(counts.survived)} survived"
        if counts.unmeasurable:
            return f"{len(counts.unmeasurable)} unmeasurable"
        if self.unread:
            return f"{counted(len(self.unread), 'source')} not read"
        if self.has_nothing_to_try:
            return "no site, no fault"
        return f"{len(counts.killed)}/{len(self.sources.sites)} killed"


@dataclass(frozen=True)
class ProofReport:
    """A gate's controls and mutants together. Its standing is the worse of `prove`'s and `mutate`'s."""

    standing: ProofStanding
    summary: str


def judge_proof(
    gate: Gate,
    sources: GateSources | None,
    controls: Sequence[ControlResult],
    mutants: Sequence[Mutant],
    *,
    controls_are_stale: bool = False,
    stale_mutants: Sequence[Mutant] = (),
) -> ProofReport:
    """Judges what is known so far. `sources` is None until they have been read.

    A stale result is from before the gate or a control changed. It never proves or fails the gate.
    """
    current_controls = () if controls_are_stale else controls
    by_controls = ControlsReport(gate, current_controls)
    if by_controls.failing:
        return ProofReport(ProofStanding.FAILED, _failing_summary(len(by_controls.failing)))
    if by_controls.has_denial or not gate.has_controls:
        return ProofReport(ProofStanding.UNPROVEN, "denied" if by_controls.has_denial else "no control")
    if sources is None:
        return ProofReport(ProofStanding.PARTIAL, UNTRIED)

    by_mutants = MutantsReport(gate, sources, mutants, current_controls)
    if by_mutants.counts.tried:
        is_clean = by_mutants.standing in (ProofStanding.PARTIAL, ProofStanding.PROVEN)
        if is_clean and not _may_turn_red(gate, current_controls):
            return ProofReport(ProofStanding.UNPROVEN, "unproven")
        if is_clean and (stale_kills := MutantCounts(stale_mutants).killed):
            return ProofReport(ProofStanding.UNPROVEN, f"{by_mutants.summary}, {len(stale_kills)} stale")
        return ProofReport(by_mutants.standing, by_mutants.summary)
    by_stale_mutants = MutantsReport(gate, sources, stale_mutants)
    if by_stale_mutants.counts.tried:
        return ProofReport(ProofStanding.UNPROVEN, f"stale: {by_stale_mutants.summary}")

    if not controls:
        return ProofReport(ProofStanding.PARTIAL, UNTRIED)
    if controls_are_stale:
        return ProofReport(ProofStanding.UNPROVEN, "controls stale")
    if by_controls.standing == ProofStanding.UNPROVEN:
        return ProofReport(ProofStanding.UNPROVEN, "unproven")
    if by_mutants.standing == ProofStanding.UNPROVEN:
        return ProofReport(ProofStanding.UNPROVEN, by_mutants.summary)
    return ProofReport(by_mutants.standing, "controls ok")


def _may_turn_red(gate: Gate, controls: Sequence[ControlResult]) -> bool:
    """Whether `prove` could call the gate proven. A kill by a `needs` or `tools` control is not enough.

    Mutating does not check that a command depends on the gate, so one counts until it is found hollow.
    """
    if any(fault.verdict == "REGRESSION" for fault in gate.faults):
        return True
    hollow = {result.name for result in controls if result.hollow}
    return any(command not in hollow for command in gate.controls)


def _failing_summary(count: int) -> str:
    if count == 1:
        return "control fails"
    return f"{count} controls fail"

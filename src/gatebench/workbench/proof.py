"""What is known of a gate's controls and mutants, and which of it is current. `proving` judges it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import msgspec

from gatebench.proving.judgement import ControlsReport, MutantsReport, ProofReport, ProofStanding, judge_proof
from gatebench.proving.results import ControlResult, Mutant, Outcome
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate

# Not needed for the first paint.
lazy from gatebench.proving.record import Fingerprints

Activity = Literal["proving", "mutating"]


class ProofFiles(msgspec.Struct, frozen=True):
    """What one reading of a gate's sources and controls found."""

    sources: GateSources
    control_paths: tuple[str, ...]
    fingerprints: Fingerprints
    # Each site with its untried mutant, by a key that stays the same when lines move.
    sites: dict[str, tuple[Site, Mutant]]


class SiteState(msgspec.Struct, frozen=True):
    """A site, with the last result of its mutant."""

    site: Site
    key: str
    mutant: Mutant
    is_stale: bool

    @property
    def outcome(self) -> Outcome | None:
        """The mutant's outcome, while that is current."""
        if self.is_stale:
            return None
        return self.mutant.outcome


@dataclass(frozen=True)
class LiveProof:
    """A gate's proof at one moment. `GateState` replaces it at each change, so conclusions can be cached."""

    gate: Gate
    # None until they have been read.
    files: ProofFiles | None = None
    # A source or a control has changed since `files` were read.
    is_outdated: bool = False
    controls: Sequence[ControlResult] = ()
    controls_fingerprint: str = ""
    # By site key: the fingerprint under which the mutant was tried, and its result.
    tried: Mapping[str, tuple[str, Mutant]] = field(default_factory=dict)
    # For each control that the last mutants did not count, why.
    unusable: Sequence[str] = ()
    activity: Activity | None = None
    # How many sites are being mutated, and the keys of those that have no final result yet.
    asked: int = 0
    pending: frozenset[str] = frozenset()
    # The key of the site that was tried last.
    latest: str | None = None
    # Why the last job gave no answer.
    error: str | None = None

    @property
    def read_files(self) -> ProofFiles:
        """`files`, for a job that has read them."""
        assert self.files is not None
        return self.files

    @property
    def fingerprint(self) -> str | None:
        """That of the files as they are. None while it is not known, when every result is stale."""
        if self.files is None or self.is_outdated:
            return None
        return self.files.fingerprints.whole

    def is_current(self, fingerprint: str, mutant: Mutant) -> bool:
        """Whether a result that was stored with this fingerprint holds for the files as they are."""
        if self.files is None or self.is_outdated:
            return False
        return self.files.fingerprints.is_current(fingerprint, mutant)

    @cached_property
    def sites(self) -> dict[str, SiteState]:
        """By key, in the order of the sources, with the rules last."""
        if self.files is None:
            return {}
        sites = {}
        for key, (site, untried) in self.files.sites.items():
            fingerprint, mutant = self.tried.get(key, (self.files.fingerprints.whole, untried))
            is_stale = key in self.tried and not self.is_current(fingerprint, mutant)
            # The site may have moved, or gained a marker, since its mutant was tried.
            mutant = msgspec.structs.replace(
                mutant, line=untried.line, column=untried.column, accepted=untried.accepted
            )
            sites[key] = SiteState(site, key, mutant, is_stale)
        return sites

    @property
    def controls_are_stale(self) -> bool:
        return self.controls_fingerprint != self.fingerprint

    @property
    def current_controls(self) -> Sequence[ControlResult]:
        if self.controls_are_stale:
            return ()
        return self.controls

    @cached_property
    def failing(self) -> list[ControlResult]:
        """The controls that fail on the files as they are."""
        return ControlsReport(self.gate, self.current_controls).failing

    @cached_property
    def mutants_report(self) -> MutantsReport | None:
        """What `mutate` would say of the results that are current and final."""
        if self.files is None or self.is_outdated:
            return None
        final = [mutant for mutant in self._current_mutants if not mutant.provisional]
        return MutantsReport(self.gate, self.files.sources, final, self.current_controls, self.unusable)

    @property
    def progress(self) -> tuple[int, int] | None:
        """While several sites are being mutated: how many are done, and of how many."""
        if self.activity == "mutating" and self.asked > 1:
            return self.asked - len(self.pending), self.asked
        return None

    @cached_property
    def score(self) -> ProofReport:
        """The engine's judgement, unless a job is under way or has failed. A failing control always shows."""
        if self.progress and not self.failing:
            done, asked = self.progress
            return ProofReport(ProofStanding.PARTIAL, f"mutating {done}/{asked}")
        if self.activity and not self.failing:
            return ProofReport(ProofStanding.PARTIAL, f"{self.activity}…")
        if self.error and not self.failing:
            return ProofReport(ProofStanding.UNPROVEN, "no answer")
        return judge_proof(
            self.gate,
            self.files.sources if self.files else None,
            self.controls,
            self._current_mutants,
            controls_are_stale=self.controls_are_stale,
            stale_mutants=[site.mutant for site in self.sites.values() if site.is_stale],
        )

    @property
    def _current_mutants(self) -> list[Mutant]:
        return [site.mutant for site in self.sites.values() if not site.is_stale]

    def next_site(self) -> SiteState | None:
        """The site to mutate when the user has chosen none."""
        sites = list(self.sites.values())
        stale = [site for site in sites if site.is_stale]
        after_latest = []
        if self.latest in self.sites:
            after_latest = sites[list(self.sites).index(self.latest) + 1 :]
        # A survivor that has gone stale comes first: the change may have been made to kill it.
        candidates = [
            *(site for site in stale if site.key == self.latest and site.mutant.outcome != Outcome.KILLED),
            *(site for site in stale if site.mutant.is_open_survivor),
            *(site for site in sites if site.mutant.outcome is None),
            *stale,
            *after_latest,
            *sites,
        ]
        return next(iter(candidates), None)

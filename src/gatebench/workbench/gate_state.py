"""The live state of one gate, and every way in which it can change."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import msgspec

from gatebench.audit.results import ShownFault
from gatebench.proving.judgement import ProofStanding
from gatebench.proving.results import ControlResult, Mutant
from gatebench.running.output import Output
from gatebench.running.result import NOT_RUN_YET, Doubt, Reads, Result, Verdict
from gatebench.suite.model import Gate
from gatebench.workbench.events import ControlsFinished, Emit, GateChanged, GateDoubted, GateFinished
from gatebench.workbench.live_audit import LiveAudit
from gatebench.workbench.proof import Activity, LiveProof, ProofFiles

# Not needed for the first paint.
lazy from gatebench.proving.record import ProofRecord

RECENT_VERDICTS = 12
# Why a gate runs for the first time.
OPENED = "the workbench opened"

# Why a gate has no current verdict.
NoVerdict = Literal["running", "queued", "held", "outdated", "not run"]
GateStanding = Verdict | NoVerdict


class GateState:
    """Only its own methods assign its fields. Each that changes what a view shows emits an event."""

    def __init__(self, gate: Gate, emit: Emit) -> None:
        self.gate = gate
        self.phase: Literal["queued", "running", "idle"] = "idle"
        # Why it runs, or last ran, and when that run started.
        self.why = ""
        self.started = 0.0
        # What it has printed so far, while it runs.
        self.output: Output | None = None
        self.result: Result | None = None
        self.recent: list[Verdict] = []
        self.reads = NOT_RUN_YET
        # The change that its result does not reflect, when it may not rerun by itself.
        self.outdated: str | None = None
        # The loop that it is part of, in words.
        self.held: str | None = None
        self.proof = LiveProof(gate)
        self.audit = LiveAudit()
        self._emit = emit

    @property
    def standing(self) -> GateStanding:
        """Its verdict while that is current, and else why it has none."""
        if self.phase != "idle":
            return self.phase
        if self.held:
            return "held"
        if self.result is None:
            return "not run"
        if self.outdated:
            return "outdated"
        return self.result.verdict

    @property
    def current_verdict(self) -> Verdict | None:
        standing = self.standing
        if isinstance(standing, Verdict):
            return standing
        return None

    @property
    def is_clean(self) -> bool:
        return self.standing == Verdict.PASS and not (self.is_disproved or self.doubts)

    @property
    def is_disproved(self) -> bool:
        """A control of its fails, or its audit has found a dead check."""
        return bool(self.proof.failing) or self.audit.is_dead

    @property
    def is_proven(self) -> bool:
        """Its audit, a control or a killed mutant has shown that it can fail, and nothing says otherwise."""
        if self.is_disproved:
            return False
        if self.audit.result and self.audit.result.faults:
            return True
        by_controls = any(result.is_proof for result in self.proof.current_controls)
        return by_controls or self.proof.score.standing == ProofStanding.PROVEN

    @property
    def found_faults(self) -> list[ShownFault]:
        """Those that its audit found, and that are not in gatebench.toml yet."""
        return self.audit.result.new_faults(self.gate.faults) if self.audit.result else []

    @property
    def doubts(self) -> Sequence[Doubt]:
        """Those of its pass, while that is current."""
        if self.result and self.standing == Verdict.PASS:
            return self.result.doubts
        return ()

    @property
    def source_paths(self) -> tuple[str, ...]:
        """The declared sources, and the files that its status was seen to flow through."""
        if self.proof.files is None:
            return self.gate.sources
        return (*self.gate.sources, *self.proof.files.sources.paths)

    @property
    def proof_paths(self) -> tuple[str, ...]:
        """The paths at which a change outdates its proof."""
        if self.proof.files is None:
            return self.source_paths
        return (*self.source_paths, *self.proof.files.control_paths)

    # Settings and stored state

    def reconfigure(self, gate: Gate) -> None:
        """Takes new settings. They may have ended its loop, and they outdate its trace."""
        self.gate = gate
        self.held = None
        self.reads = msgspec.structs.replace(self.reads, trace=None, untraced=None)
        self._set_proof(replace(self.proof, gate=gate))

    def restore(self, reads: Reads, recent: Sequence[Verdict], record: ProofRecord) -> None:
        """Takes what earlier sessions have stored."""
        self.reads = reads
        self.recent = list(recent)
        self.adopt_record(record)

    # Runs

    def queue(self, why: str) -> None:
        self.phase = "queued"
        self.why = why
        self.outdated = None
        self.output = None
        self._announce()

    def start(self) -> None:
        self.phase = "running"
        self.started = time.time()
        self._announce()

    def show_output(self, output: Output) -> None:
        self.output = output
        self._announce()

    def note_reads(self, reads: Reads) -> None:
        """Takes what a run was seen to read, whether or not its result will count."""
        self.reads = reads
        self._announce()

    def finish(self, result: Result) -> None:
        before = self.result
        self.phase = "idle"
        self.output = None
        self.result = result
        self.recent = [*self.recent, result.verdict][-RECENT_VERDICTS:]
        self._emit(GateFinished(result, self.why, before))

    def note_doubts(self, traced: Result) -> None:
        """Takes the doubts of the traced run that followed its result."""
        if self.result is None or self.phase != "idle":
            return
        known = {doubt.kind for doubt in self.result.doubts}
        if new := [doubt for doubt in traced.doubts if doubt.kind not in known]:
            self.result = msgspec.structs.replace(self.result, doubts=(*self.result.doubts, *new))
            self._emit(GateDoubted(self.result, self.why))

    def mark_outdated(self, why: str) -> None:
        self.outdated = why
        self._announce()

    def stop(self, why: str) -> None:
        """Its run, if it has one, was given up, and its last result is out of date."""
        self.phase = "idle"
        self.output = None
        self.mark_outdated(why)

    def hold(self, loop: str) -> None:
        self.held = loop
        self._announce()

    def release(self) -> None:
        self.held = None
        self._announce()

    def note_audit(self, audit: LiveAudit) -> None:
        if audit != self.audit:
            self.audit = audit
            self._announce()

    # Controls and mutants

    def outdate_proof(self) -> None:
        """A source or a control has changed, so every result is stale until the files are read again."""
        self._set_proof(replace(self.proof, is_outdated=True))

    def keep_proof_files(self, files: ProofFiles) -> None:
        """Takes a new reading of its sources and controls, and drops the results of sites that are gone."""
        proof = self.proof
        if proof.files and proof.files.fingerprints != files.fingerprints:
            proof = replace(proof, unusable=())
        tried = {key: entry for key, entry in proof.tried.items() if key in files.sites}
        self._set_proof(replace(proof, files=files, is_outdated=False, tried=tried))

    def adopt_record(self, record: ProofRecord) -> None:
        """Replaces the results of its controls and mutants with stored ones.

        A job that is under way keeps its own results, and only the mutants that it lacks are taken.
        """
        proof = self.proof
        if proof.activity:
            stored = {key: entry for key, entry in record.mutants.items() if key not in proof.pending}
            current = {key: entry for key, entry in proof.tried.items() if proof.is_current(*entry)}
            self._set_proof(replace(proof, tried={**proof.tried, **stored, **current}))
            return
        fingerprint, controls = record.controls
        tried = dict(record.mutants)
        self._set_proof(
            replace(self.proof, controls=controls, controls_fingerprint=fingerprint, tried=tried, unusable=())
        )

    def forget_proof(self) -> None:
        """Leaves it as if none of its controls had ever been run."""
        self._set_proof(LiveProof(self.gate, self.proof.files, is_outdated=True))

    def begin_proof_job(self, activity: Activity | None) -> None:
        """A job replaces the one before. One without an activity only reads the files."""
        self._set_proof(replace(self._proof_at_rest(), activity=activity, error=None))

    def end_proof_job(self, error: str | None) -> None:
        self._set_proof(replace(self._proof_at_rest(), error=error))

    def keep_controls(self, results: Sequence[ControlResult]) -> None:
        fingerprint = self.proof.read_files.fingerprints.whole
        self._set_proof(replace(self.proof, controls=results, controls_fingerprint=fingerprint))
        self._emit(ControlsFinished(self.gate.id))

    def begin_mutants(self, keys: Sequence[str]) -> None:
        """These sites are about to be tried, so their earlier results go."""
        pending = frozenset(keys)
        tried = {key: entry for key, entry in self.proof.tried.items() if key not in pending}
        self._set_proof(replace(self.proof, tried=tried, pending=pending, asked=len(keys), latest=keys[0]))

    def keep_mutant(self, mutant: Mutant) -> None:
        """Takes a provisional or a final result."""
        if self.proof.is_outdated:
            return  # a job that has just been cancelled can still report one
        key = self._key_of(mutant)
        tried = {**self.proof.tried, key: (self.proof.read_files.fingerprints.to_store_with(mutant), mutant)}
        pending = self.proof.pending
        if not mutant.provisional:
            pending -= {key}
        self._set_proof(replace(self.proof, tried=tried, pending=pending))

    def end_mutants(self, mutants: Iterable[Mutant], unusable: Sequence[str]) -> None:
        """The first survivor becomes the latest site, so that it is the one shown."""
        survivors = (self._key_of(mutant) for mutant in mutants if mutant.is_open_survivor)
        self._set_proof(replace(self.proof, latest=next(survivors, self.proof.latest), unusable=unusable))

    def _proof_at_rest(self) -> LiveProof:
        """The proof with no job under way, and without the provisional results that one has left."""
        final = _without_provisional(self.proof.tried)
        return replace(self.proof, tried=final, activity=None, pending=frozenset(), asked=0)

    def _key_of(self, mutant: Mutant) -> str:
        sites = self.proof.read_files.sites
        return next(key for key, (_, untried) in sites.items() if untried.place == mutant.place)

    def _set_proof(self, proof: LiveProof) -> None:
        self.proof = proof
        self._announce()

    def _announce(self) -> None:
        self._emit(GateChanged(self.gate.id))


def _without_provisional(tried: Mapping[str, tuple[str, Mutant]]) -> dict[str, tuple[str, Mutant]]:
    return {key: (stamp, mutant) for key, (stamp, mutant) in tried.items() if not mutant.provisional}

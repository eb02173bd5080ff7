"""Stores the results of a gate's controls and mutants. The commands and the workbench share them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from gatebench.commands.code_index import CodeIndex
from gatebench.proving.controls import controls_of
from gatebench.proving.results import ControlResult, Mutant, Outcome
from gatebench.repo.files import content_of
from gatebench.repo.state import FollowedStateFile, Warn
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.control_files import control_paths, files_at
from gatebench.suite.gate_code import gate_code
from gatebench.suite.model import Gate, digest


class ProofRecord(msgspec.Struct):
    """One gate's stored results. Each comes with one of the `Fingerprints` that the gate had at the time."""

    controls: tuple[str, list[ControlResult]] = ("", [])
    # By `site_keys`.
    mutants: dict[str, tuple[str, Mutant]] = {}


def open_records(root: Path, warn: Warn) -> FollowedStateFile[ProofRecord]:
    return FollowedStateFile(root, "proofs", ProofRecord, warn)


def site_keys(mutants: dict[Site, Mutant]) -> dict[Site, str]:
    """Names each site by its text, so that its result follows it when lines move."""
    repeats: Counter[str] = Counter()
    keys = {}
    for site, mutant in mutants.items():
        text = "\n".join([mutant.path, mutant.before.strip(), mutant.after.strip()])
        repeats[text] += 1
        keys[site] = f"{text}\n{repeats[text]}"
    return keys


def proof_settings(gate: Gate) -> Gate:
    """The gate without the settings that make no difference to a control or a mutant."""
    return msgspec.structs.replace(
        gate, label="", tags=(), block=None, inputs=None, watch=True, observe=True, cache=True, accept={}
    )


def proof_paths(index: CodeIndex, gate: Gate) -> list[str]:
    """The code of the gate's controls, and all that the gate loads. A change there outdates a proof."""
    return list(dict.fromkeys([*control_paths(index, gate), *_loaded_paths(index, gate)]))


def _loaded_paths(index: CodeIndex, gate: Gate) -> list[str]:
    """What the gate loads besides its sources. Without a control there is no proof for that to outdate."""
    return sorted(gate_code(index, gate).paths - set(gate.sources)) if gate.has_controls else []


def _fingerprint(root: Path, gate: Gate, sources: GateSources, paths: Iterable[str]) -> str:
    """A digest of the gate's settings and sources, and of the files at `paths`."""
    files: set[str] = set()
    for path in paths:
        if os.path.exists(root / path):
            files.update(files_at(root, path))
    digests = [digest(file, content_of(root / file)) for file in sorted(files)]
    return digest(proof_settings(gate), sources.content, digests)


class Fingerprints(msgspec.Struct, frozen=True):
    """What a gate's results depend on. A kill depends only on its own control, so it outlasts the others."""

    whole: str
    # By the name of the control.
    of_kills: dict[str, str]

    @staticmethod
    def of(index: CodeIndex, gate: Gate, sources: GateSources, paths: Iterable[str]) -> Fingerprints:
        """`paths` are the gate's `proof_paths`."""
        bare = msgspec.structs.replace(gate, controls=(), faults=(), needs=(), tools=())
        of_gate = _fingerprint(index.root, bare, sources, _loaded_paths(index, gate))
        of_kills: dict[str, str] = {}
        for control in controls_of(gate):
            code = ""
            if control.sort == "command":
                alone = msgspec.structs.replace(bare, controls=(control.subject,))
                code = _fingerprint(index.root, alone, sources, control_paths(index, alone))
            # Two controls may share a name.
            of_kills[control.name] = digest(
                of_kills.get(control.name), of_gate, control.subject, control.fault, code
            )
        return Fingerprints(_fingerprint(index.root, gate, sources, paths), of_kills)

    def to_store_with(self, mutant: Mutant) -> str:
        return (
            self.of_kills.get(mutant.control, self.whole) if mutant.outcome == Outcome.KILLED else self.whole
        )

    def is_current(self, stored: str, mutant: Mutant) -> bool:
        return stored in (self.whole, self.to_store_with(mutant))


class Recorder:
    """Stores a command's results. Make it before the trials, so that an edit during them outdates them."""

    def __init__(self, root: Path, gates: Iterable[tuple[Gate, GateSources]], warn: Warn) -> None:
        self._root, self._warn = root, warn
        index = CodeIndex(root)
        self._fingerprints = {
            gate.id: Fingerprints.of(index, gate, sources, proof_paths(index, gate))
            for gate, sources in gates
        }

    def current_controls(self, gate_id: str) -> list[ControlResult]:
        """The stored results of the gate's controls, unless they are stale."""
        stored_fingerprint, results = self._stored.get(gate_id, ProofRecord()).controls
        return results if stored_fingerprint == self._fingerprints[gate_id].whole else []

    @cached_property
    def _stored(self) -> dict[str, ProofRecord]:
        return open_records(self._root, self._warn).entries

    def save(
        self, controls: Mapping[str, Sequence[ControlResult]], mutants: Mapping[str, Mapping[str, Mutant]]
    ) -> None:
        """Adds these results to the stored ones. Both are by gate id, and the mutants then by `site_keys`."""
        records = open_records(self._root, self._warn)
        for gate_id, fingerprints in self._fingerprints.items():
            record = records.entries.get(gate_id) or ProofRecord()
            if gate_id in controls:
                record.controls = fingerprints.whole, list(controls[gate_id])
            for key, mutant in mutants.get(gate_id, {}).items():
                record.mutants[key] = fingerprints.to_store_with(mutant), mutant
            records.put(gate_id, record)
        records.save()

"""Keeps each gate's last audit, and tells how much of it still stands."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatebench.audit.results import GateAudit
from gatebench.changes.cache_environment import EnvironmentDigest
from gatebench.repo.files import content_of, stamp_of
from gatebench.repo.git import gate_environment
from gatebench.repo.state import FollowedStateFile, Warn
from gatebench.suite.model import Gate, digest
from gatebench.trials.runner import TrialRunner


class StoredAudit(Struct, frozen=True):
    audit: GateAudit
    # The gate's code and settings files, and a digest of those and of its table.
    own_files: tuple[str, ...]
    gate_digest: str
    # The programs that it started, and a digest of all else that the audit went by.
    programs: tuple[str, ...]
    world_digest: str
    budget: float


def audited_settings(gate: Gate) -> object:
    """Its faults are left out, so that keeping one does not outdate the audit that found it."""
    verdict_rules = gate.needs, gate.tools, gate.unmeasurable, gate.unmeasurable_output, gate.min_condition
    start = gate.run, gate.shell, gate.env, gate.isolated, gate.network
    return start, gate.inputs, gate.sources, verdict_rules, gate.raises, gate.accept, gate.observe


def gate_digest(root: Path, gate: Gate, own_files: Iterable[str]) -> str:
    return digest(audited_settings(gate), [(path, content_of(root / path)) for path in own_files])


def tree_digest(runner: TrialRunner) -> str:
    """It differs once any file has been written, git's index or refs have changed, or the environment has."""
    variables = EnvironmentDigest.of(gate_environment(runner.root)).for_any_gate
    return digest(runner.get_tree_digest(), runner.backend, variables)


def world_digest(of_tree: str, gate: Gate, programs: Iterable[str]) -> str:
    return digest(of_tree, gate, [stamp_of(program) for program in programs])


class AuditStore:
    def __init__(self, root: Path, warn: Warn) -> None:
        self._root = root
        self._file = FollowedStateFile(root, "audits", StoredAudit, warn)

    def has_news(self) -> bool:
        """Whether another process has saved an audit since the last call."""
        return bool(self._file.news())

    def of_this_gate(self, gate: Gate) -> StoredAudit | None:
        """The last audit, unless the gate has changed since."""
        stored = self._file.entries.get(gate.id)
        if stored and stored.gate_digest == gate_digest(self._root, gate, stored.own_files):
            return stored
        return None

    def standing(self, gate: Gate, of_tree: str, budget: float) -> GateAudit | None:
        """The last audit, if a new one could find nothing else."""
        stored = self.of_this_gate(gate)
        if not stored or stored.world_digest != world_digest(of_tree, gate, stored.programs):
            return None
        if stored.audit.ran_out and budget > stored.budget:
            return None
        return replace(stored.audit, is_stored=True)

    def save(self, stored: StoredAudit) -> None:
        self._file.put(stored.audit.gate, stored)
        self._file.save()

"""Finds what has changed since a git ref, and which gates that affects, for `--since`."""

import os
import re
from pathlib import Path

from msgspec import Struct

from gatebench.changes.affected import Cause, first_cause, watched_paths_of, with_its_code
from gatebench.changes.change import Change
from gatebench.changes.declared import WatchedPaths, first_within
from gatebench.changes.supposed import ChangeSimulator
from gatebench.commands.code_index import CodeIndex
from gatebench.errors import UserError
from gatebench.repo.files import is_outside, list_files
from gatebench.repo.git import changed_since, head_commit, links_at, merge_base, untracked
from gatebench.running.result import Reads
from gatebench.sites.gate_sources import GateSources, find_sources
from gatebench.suite.control_files import control_paths, with_controls_among
from gatebench.suite.gate_code import gate_code
from gatebench.suite.load import suite_at
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME


class ChangesSince(Struct, frozen=True):
    """How the working tree differs from the merge base with a ref."""

    suite: Suite
    index: CodeIndex
    # There is no change by which to choose gates, so all are affected. The other fields are then empty.
    nothing_differs: bool = False
    changes: list[Change] = []
    # The ignored files that gates declare, each as a change. Git cannot tell whether they have changed.
    untold: list[Change] = []
    # The gates whose own settings or block differ.
    reconfigured: set[str] = set()
    # Something in the git repository has changed outside the root.
    outside: bool = False
    # HEAD is past the merge base.
    has_commits: bool = False

    def affects(self, gate: Gate) -> bool:
        """Whether the gate must run. Observed reads are not used: they say nothing of another commit."""
        if self.nothing_differs or gate.id in self.reconfigured or self._cause(gate, self.changes):
            return True
        if self.has_commits and gate_code(self.index, gate).reads_history:
            return True
        return self.outside and (gate.inputs is None or _leads_outside(gate.run, *gate.needs, *gate.inputs))

    def untold_cause(self, gate: Gate) -> Cause | None:
        """An ignored file that the gate declares, if there is one."""
        return self._cause(gate, self.untold)

    def _cause(self, gate: Gate, changes: list[Change]) -> Cause | None:
        reads = _declared_reads(self.index, gate)
        cause = first_cause(gate, gate.sources, reads, changes)
        if cause or not changes:
            return cause
        # Only then its other sources, which take a parser to find.
        return first_cause(gate, find_sources(self.suite.root, gate).paths, reads, changes)

    def affects_proof(self, gate: Gate, sources: GateSources) -> bool:
        """Whether its mutants must be tried again, as its code, controls, needs or faults have changed."""
        if self.nothing_differs or gate.id in self.reconfigured:
            return True
        if self.outside and _leads_outside(gate.run, *gate.needs, *gate.controls):
            return True
        if with_controls_among(self.suite.root, [gate], [change.path for change in self.changes]):
            return True
        code = [*sources.paths, *gate_code(self.index, gate).paths, *control_paths(self.index, gate)]
        if self.changes and self.index.unresolved_import(code):
            return True
        paths = [*code, *gate.needs]
        for fault in gate.faults:
            paths += map(os.path.normpath, fault.paths)
        return first_within(paths, self.changes) is not None


def since(suite: Suite, ref: str) -> ChangesSince:
    """Compare the working tree with the merge base of `ref` and HEAD."""
    root = suite.root
    base = merge_base(root, ref)
    changed = changed_since(root, base)
    if not _anything_differs(root, ref, changed):
        return ChangesSince(suite, CodeIndex(root), nothing_differs=True)
    inside = [path for path in changed if not is_outside(path)]
    files = _with_submodule_files(root, inside)
    index = CodeIndex(root, absent=[file for file in files if not os.path.lexists(root / file)])
    watched = [
        watched_paths_of(gate, gate.sources, _declared_reads(index, gate)) for gate in suite.gates.values()
    ]
    simulator = ChangeSimulator(root, WatchedPaths.union(watched))
    return ChangesSince(
        suite,
        index,
        changes=_as_changes(simulator, files, root, base),
        untold=simulator.changes_to_ignored_files(),
        reconfigured=_reconfigured(suite, base, changed),
        outside=changed != inside,
        has_commits=base != head_commit(root),
    )


def _anything_differs(root: Path, ref: str, changed: list[str]) -> bool:
    if not changed:
        return False
    # An untracked report or build product is no change to a branch or a commit. In a working tree, it may be.
    if ref == "HEAD" and "PRE_COMMIT" not in os.environ:
        return True
    return not untracked(root).issuperset(changed)


def _as_changes(simulator: ChangeSimulator, files: list[str], root: Path, base: str) -> list[Change]:
    """A change for each of the files that git has named, under each of its names."""
    if not files:
        return []
    old_links = links_at(root, base)
    # None is marked as ignored or volatile, though a deleted one is tracked no more and could look so.
    return [
        Change(change.path, is_link=change.is_link or change.path in old_links)
        for change in simulator.changes_for((file, "changed", False) for file in files)
    ]


def _declared_reads(index: CodeIndex, gate: Gate) -> Reads:
    """What a gate's text says that it reads, with nothing observed."""
    return with_its_code(index, gate, Reads(unknowable="it declares no inputs"))


def _leads_outside(*texts: str) -> bool:
    """Whether any of these names `..`, or asks git for the repository's top."""
    return any(re.search(r"(?<![\w.])\.\.(?![\w.])|--show-toplevel", text) for text in texts)


def _with_submodule_files(root: Path, paths: list[str]) -> list[str]:
    """Git names a changed submodule and not what changed in it, so all of its files are added."""
    files = []
    for listed in paths:
        path = listed.rstrip("/")
        files.append(path)
        if os.path.lexists(root / path / ".git"):
            files += [f"{path}/{file}" for file in list_files(root / path)]
    return files


def _reconfigured(suite: Suite, base: str, paths: list[str]) -> set[str]:
    """The ids of the gates that were declared differently at `base`. All of them, if that cannot be told."""
    if CONFIG_NAME not in paths and suite.registry not in paths:
        return set()
    if suite.registry in paths and is_outside(suite.registry):
        return set(suite.gates)

    try:
        before = suite_at(suite.root, base)
    except UserError:
        before = None
    if before is None or before.registry != suite.registry:
        return set(suite.gates)
    return {gate.id for gate in suite.gates.values() if before.gates.get(gate.id) != gate}

"""Which gates are affected: by given paths, for `affected`, or since a ref, for `run --since`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gatebench.changes.affected import first_cause, watched_paths_of, with_its_code
from gatebench.changes.change import ChangeKind
from gatebench.changes.declared import WatchedPaths
from gatebench.changes.remembered_reads import RememberedReads
from gatebench.changes.since import since
from gatebench.changes.supposed import ChangeSimulator
from gatebench.changes.traced_runs import TracedRuns
from gatebench.commands.code_index import CodeIndex
from gatebench.errors import UserError
from gatebench.repo.files import ignored_among, list_files
from gatebench.repo.git import git_text, toplevel
from gatebench.repo.state import Warn
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import counted, one_line


@dataclass(frozen=True)
class AffectedReport:
    """The gates that a change would rerun."""

    suite: Suite
    # By gate id: why it would.
    reasons: dict[str, str]

    @property
    def summary(self) -> str:
        return f"{len(self.reasons)} of {counted(len(self.suite.gates), 'gate')} affected"


def affected_by_paths(suite: Suite, start: Path, paths: Sequence[Path], warn: Warn) -> AffectedReport:
    """What the watcher would rerun if these files or folders changed. The paths are from `start`."""
    root = suite.root
    files: list[str] = []
    for path in paths:
        files += _files_at(root, start, path)
    ignored = ignored_among(root, files, toplevel(root) is not None)
    supposed = [(file, _kind_of_change(root, file), file in ignored) for file in files]

    remembered = RememberedReads(root, warn)
    index = CodeIndex(root, absent=[file for file, kind, _ in supposed if kind != "changed"])
    traced = TracedRuns(root, warn)
    known, has_news = [], set()
    for gate in suite.gates.values():
        trace, changed = traced.trace_before(gate, files)
        if changed:
            has_news.add(gate.id)
        reads = with_its_code(index, gate, replace(remembered.get(gate), trace=trace))
        known.append((gate, find_sources(root, gate).paths, reads))
    watched = WatchedPaths.union([watched_paths_of(gate, sources, reads) for gate, sources, reads in known])
    changes = ChangeSimulator(root, watched).changes_for(supposed)
    # Where a folder has changed since a gate was traced, a file that is there now may be new to it.
    as_if_new = [replace(change, how="was created") for change in changes]

    for change in changes:
        if change.path in (CONFIG_NAME, suite.registry):
            reason = f"{change} (it holds the gate's settings)"
            return AffectedReport(suite, dict.fromkeys(suite.gates, reason))
    reasons = {}
    for gate, sources, reads in known:
        if cause := first_cause(gate, sources, reads, changes + (as_if_new if gate.id in has_news else [])):
            reasons[gate.id] = str(cause)
    return AffectedReport(suite, reasons)


def _files_at(root: Path, start: Path, path: Path) -> list[str]:
    """The files that a path stands for, from the root: those in a folder, or else the path itself."""
    place = _place_in_root(root, start, path)
    name = place.relative_to(root).as_posix()
    if not place.is_dir() or place.is_symlink():
        return [name]
    return [os.path.normpath(f"{name}/{file}") for file in list_files(place)] or [name]


def _place_in_root(root: Path, start: Path, path: Path) -> Path:
    written = Path(os.path.normpath(start.resolve() / path))
    # First by its real folder, as a watcher would report it. Its other names are added later.
    for place in (written.parent.resolve() / written.name, written):
        if place.is_relative_to(root):
            return place
    if not written.resolve().is_relative_to(root):
        raise UserError(f"{path}: outside the root, {root}")
    return written.resolve()


def _kind_of_change(root: Path, file: str) -> ChangeKind:
    if os.path.lexists(root / file):
        return "changed"
    if git_text(root, "--literal-pathspecs", "ls-files", "--", file):
        return "was deleted"
    return "was created"


def affected_since(
    suite: Suite, gates: Sequence[Gate], ref: str, notify: Callable[[str], None]
) -> list[Gate]:
    """Those of `gates` that the changes since `ref` may affect. `notify` is told of any surprising choice."""
    changes = since(suite, ref)
    if changes.nothing_differs:
        notify(f"Nothing differs from {ref}, so --since leaves no gate out.")
    affected = []
    for gate in gates:
        if changes.affects(gate):
            affected.append(gate)
        elif cause := changes.untold_cause(gate):
            why = f"git ignores {cause.change.path} ({cause.rule}), and cannot tell whether it has changed"
            notify(one_line(f"{gate.id} runs: {why}."))
            affected.append(gate)
    if not affected:
        notify(f"No gate is affected by the changes since {ref}, so none ran.")
    return affected

"""Finds the tracked files that no gate reads."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from gatebench.changes.observing_runner import ObservingRunner
from gatebench.changes.traced_runs import TracedRuns
from gatebench.changes.unread_groups import UnreadGroup, group_unread
from gatebench.repo.files import tracked_files
from gatebench.repo.git import gate_environment
from gatebench.repo.state import Warn
from gatebench.running.batch import run_batch
from gatebench.running.result import Reads, Result, Verdict
from gatebench.suite.model import Gate
from gatebench.syscalls.uses import FOLLOWED
from gatebench.text import counted
from gatebench.trials.real_runner import RealRunner

_NOT_NAMED = Reads(unknowable="it has `watch = false`, so it runs only when named")


class GateCoverage(Struct, frozen=True):
    """What one gate adds."""

    id: str
    # How many tracked files it was seen to read.
    files: int
    # Why it may read more.
    unknown: str | None
    # None if it has not run.
    verdict: Verdict | None


@dataclass(frozen=True)
class CoverageReport:
    gates: list[GateCoverage]
    tracked: int
    unread: list[str]
    # The odd ones out come first.
    groups: list[UnreadGroup]

    @property
    def unobserved(self) -> list[GateCoverage]:
        return [gate for gate in self.gates if gate.unknown]

    @property
    def is_blind(self) -> bool:
        """Nothing was seen, so that no file can be called unread."""
        return len(self.unobserved) == len(self.gates) and len(self.unread) == self.tracked

    @property
    def caveats(self) -> list[str]:
        """For each gate that may read more than was seen: why."""
        lines = []
        for gate in self.gates:
            if gate.unknown:
                lines.append(f"{gate.id} could not be observed in full: {gate.unknown}")
            elif gate.verdict not in (None, Verdict.PASS):
                lines.append(f"{gate.id} is {gate.verdict}, so it may have stopped early")
        return lines

    @property
    def summary(self) -> str:
        if self.is_blind:
            return "no gate could be observed, so nothing is known of what is read"
        if not self.tracked:
            return "git tracks no file here, so there is nothing to compare with"
        words = f"{self.tracked - len(self.unread)} of {counted(self.tracked, 'tracked file')} read"
        if self.unobserved:
            words += f"; {len(self.unobserved)} of {counted(len(self.gates), 'gate')} could not be observed"
        return words


async def observe_coverage(
    root: Path, gates: Sequence[Gate], named: Collection[Gate], jobs: int, measuring: set[str], warn: Warn
) -> CoverageReport:
    """Runs each gate for which no stored trace still stands. One with `watch = false` must be named."""
    results: list[Result] = []
    may_run = [gate for gate in gates if gate.watch or gate in named]
    with RealRunner(root) as real_runner:
        runner = ObservingRunner(real_runner, warn, TracedRuns.standing_result)
        await run_batch(may_run, root, jobs, measuring, False, results.append, runner.run)
    stored = TracedRuns(root, warn)
    for gate in gates:
        if gate not in may_run and (result := stored.standing_result(gate, gate_environment(root))):
            results.append(result)
    reads = {gate.id: _NOT_NAMED for gate in gates} | {result.gate: result.reads for result in results}
    return find_coverage(root, gates, reads, {result.gate: result.verdict for result in results})


def find_coverage(
    root: Path, gates: Sequence[Gate], reads: Mapping[str, Reads], verdicts: Mapping[str, Verdict]
) -> CoverageReport:
    """`reads` and `verdicts` are by gate id."""
    tracked = tracked_files(root)
    read: set[str] = set()
    own_code: set[str] = set()
    rows = []
    for gate in gates:
        seen = reads[gate.id]
        files = tracked.intersection(seen.files_read)
        if seen.trace:
            files |= tracked.intersection(seen.trace.used_in_root(FOLLOWED))
        read |= files
        own_code.update(gate.sources, (script.path for script in gate.scripts))
        rows.append(GateCoverage(gate.id, len(files), seen.why_incomplete, verdicts.get(gate.id)))
    groups = group_unread(tracked - read, read, own_code)
    return CoverageReport(rows, len(tracked), sorted(tracked - read), groups)

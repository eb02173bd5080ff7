"""Runs gates once, as `gatebench run` does, and stores what came of it."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from gatebench.changes.remembered_reads import RememberedReads
from gatebench.doubts.accepted import excused_in, remember_excused
from gatebench.doubts.finder import DoubtFinder, with_doubts
from gatebench.doubts.writes import TreeSnapshot, writers_by_time
from gatebench.history.store import History
from gatebench.repo.git import head_commit, why_git_refuses
from gatebench.repo.state import Warn
from gatebench.running.batch import RunOne, run_batch
from gatebench.running.result import Doubt, Result
from gatebench.suite.model import Gate, Suite
from gatebench.trials.real_runner import RealRunner


async def run_and_record(
    suite: Suite,
    gates: Sequence[Gate],
    history: History,
    on_result: Callable[[Result], None],
    warn: Warn,
    *,
    jobs: int,
    fail_fast: bool,
    strict: bool,
    cached: bool,
) -> list[Result]:
    """The results, in the order of `gates`. They go into the history, even if the run is cancelled.

    With `cached`, a gate whose last pass still stands is skipped, and the others are traced.
    """
    tree_before = cache(partial(TreeSnapshot, suite.root))
    runner = RealRunner(suite.root)
    doubts = DoubtFinder(suite.root)

    async def run_plainly(gate: Gate, environment: dict[str, str]) -> Result:
        tree_before()
        return await doubts.examine(gate, await runner.run_gate(gate, environment))

    run_one: RunOne = run_plainly
    if cached:
        from gatebench.changes.observing_runner import ObservingRunner
        from gatebench.changes.traced_runs import TracedRuns

        run_one = ObservingRunner(runner, warn, TracedRuns.cached_pass, tree_before).run
    finished: dict[str, Result] = {}

    def collect(result: Result) -> None:
        finished[result.gate] = result
        on_result(result)

    try:
        await run_batch(
            gates, suite.root, jobs, history.measuring_gates(), fail_fast, collect, run_one, strict
        )
    finally:
        runner.close()
        results = [finished[gate.id] for gate in gates if gate.id in finished]
        if any(not result.reads.trace for result in results):
            results = _with_untraced_writes(suite, results, tree_before())
        ran = [result for result in results if not result.is_cached]
        if ran or not cached:
            _record(suite, ran, history, warn)
        if not cached:
            _end_cached_passes(suite, ran, warn)
    return results


def _with_untraced_writes(suite: Suite, results: list[Result], before: TreeSnapshot) -> list[Result]:
    """Adds a doubt for the files that have changed and that no trace accounts for."""
    traces = [result.reads.trace for result in results if result.reads.trace]
    traced_writes = {path for trace in traces for path in trace.left_written}
    paths = [path for path in TreeSnapshot(suite.root).changes_since(before) if path not in traced_writes]
    untraced = [(suite.gates[result.gate], result) for result in results if not result.reads.trace]
    messages = writers_by_time(suite.root, paths, [run for run in untraced if not run[0].isolated])
    return [
        with_doubts(suite.gates[result.gate], result, [Doubt("wrote", messages[result.gate])])
        if result.gate in messages
        else result
        for result in results
    ]


def _record(suite: Suite, results: Sequence[Result], history: History, warn: Warn) -> None:
    """Stores the results, and the files that each gate was seen to read."""
    commit = head_commit(suite.root)
    if commit is None:
        refusal = why_git_refuses(suite.root)
        if refusal:
            warn(refusal)
    history.record(results, "run", commit)
    reads = RememberedReads(suite.root, warn)
    for result in results:
        reads.put(suite.gates[result.gate], result.reads)
        remember_excused(suite.root, suite.gates[result.gate], "run", excused_in(result), warn)
    reads.save()


def _end_cached_passes(suite: Suite, results: Sequence[Result], warn: Warn) -> None:
    for result in results:
        if not result.is_clean:
            from gatebench.changes.traced_runs import TracedRuns  # a clean run never needs it

            TracedRuns(suite.root, warn).end_pass_unless_passed(suite.gates[result.gate], result)

"""Runs a list of gates once, and says what that means for the build."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from pathlib import Path

from gatebench.repo.git import gate_environment
from gatebench.running.job_slots import JobSlots, runs_alone
from gatebench.running.result import Result, Verdict
from gatebench.suite.model import Gate
from gatebench.text import counted

# Gives a gate's result, with an environment.
RunOne = Callable[[Gate, dict[str, str]], Awaitable[Result]]


async def run_batch(
    gates: Sequence[Gate],
    root: Path,
    jobs: int,
    measuring: Collection[str],
    fail_fast: bool,
    on_result: Callable[[Result], None],
    run_one: RunOne,
    strict: bool = False,
) -> None:
    """Run the gates in parallel, and pass on each result as it comes.

    `measuring` are the ids of the gates that are known to print readings.
    """
    slots = JobSlots(jobs)
    environment = gate_environment(root)

    async def run(gate: Gate) -> None:
        async with slots.take(runs_alone(gate, gate.id in measuring), gate.lock):
            result = await run_one(gate, environment)
            on_result(result)
            if fail_fast and exit_code([result], violations=0, strict=strict) == 1:
                for task in set(tasks) - {asyncio.current_task()}:
                    task.cancel()

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(run(gate)) for gate in gates]


def exit_code(results: Sequence[Result], violations: int, strict: bool) -> int:
    """The exit code of `run`: 1 for a failure or a violation, else 3 if a gate could not look, else 0."""
    verdicts = {result.verdict for result in results}
    if violations or any(verdict.fails_the_run for verdict in verdicts):
        return 1
    if strict and verdicts - {Verdict.PASS}:
        return 1
    if Verdict.UNMEASURABLE in verdicts:
        return 3
    return 0


def summary(results: Sequence[Result], total: int, violations: int) -> str:
    """The closing line of `run`. `total` counts all the suite's gates, whether or not they ran."""
    counts = Counter(result.verdict for result in results)
    cached = sum(result.is_cached for result in results)
    of_those = f" ({cached} cached)" if cached else ""
    in_doubt = sum(bool(result.doubts) for result in results)
    if counts[Verdict.PASS] == total and not violations and not in_doubt:
        return f"gates: all {total} clean{of_those}."
    failed = [result for result in results if result.verdict.fails_the_run]
    if not results:
        parts = [f"none of {total} ran"]
    elif failed:
        parts = [f"{len(failed)} of {total} failed"]
    else:
        parts = [f"{counts[Verdict.PASS]} of {total} passed"]
    if in_doubt:
        parts.append(f"{in_doubt} in doubt")
    for verdict in (Verdict.UNMEASURABLE, Verdict.INCONCLUSIVE, Verdict.BLOCKED):
        if counts[verdict]:
            parts.append(f"{counts[verdict]} {verdict.lower()}")
    if results and len(results) < total:
        parts.append(f"{total - len(results)} not run")
    if violations:
        parts.append(counted(violations, "violation"))
    return f"gates: {', '.join(parts)}{of_those}"

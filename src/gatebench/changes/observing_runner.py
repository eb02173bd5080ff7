"""Runs gates under a tracer and stores what they touch, or skips those whose last run still stands."""

import asyncio
from collections.abc import Callable
from functools import partial

from gatebench.changes.traced_runs import TracedRuns
from gatebench.doubts.finder import DoubtFinder
from gatebench.repo.state import Warn
from gatebench.running.result import Result
from gatebench.running.supervisor_server import SERVER
from gatebench.running.tracing_choice import run_traced_if_possible
from gatebench.suite.model import Gate
from gatebench.trials.real_runner import RealRunner

# A method of `TracedRuns` that gives a gate's stored result, if that may stand for a run.
Lookup = Callable[[TracedRuns, Gate, dict[str, str]], Result | None]


class ObservingRunner:
    """Its `run` is for `run_batch`. It calls `before_run` each time that a gate is really to run."""

    def __init__(
        self, runner: RealRunner, warn: Warn, lookup: Lookup, before_run: Callable[[], object] = lambda: None
    ) -> None:
        self._runner, self._before_run, root = runner, before_run, runner.root
        self._doubts = DoubtFinder(root)
        self._runs = TracedRuns(root, warn)
        self._warn = warn
        self._lookup = lookup
        self._has_warned = False

    async def run(self, gate: Gate, environment: dict[str, str]) -> Result:
        """The lookup comes at the gate's own turn, since an earlier gate may have written what it reads."""
        if stored := self._lookup(self._runs, gate, environment):
            return stored
        self._before_run()
        run = partial(self._runner.run_gate, gate, environment)
        result = await run_traced_if_possible(gate, run, self._runs.why_last_untraced(gate))
        result = await self._doubts.examine(gate, result)
        await asyncio.to_thread(self._runs.save, gate, result, environment)
        if gate.observe and SERVER.why_unavailable and not self._has_warned:
            self._has_warned = True
            self._warn(f"no gate is traced, and so none is cached: {SERVER.why_unavailable}")
        return result

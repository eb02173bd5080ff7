"""Runs gates for their verdicts: in the real tree, or in a workspace if they are `isolated`."""

import asyncio
import time
from functools import partial
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from gatebench.commands.scripts import paths_named
from gatebench.errors import UserError
from gatebench.running.process import OnOutput
from gatebench.running.result import Result, Verdict
from gatebench.running.runner import run_gate
from gatebench.running.write_log import WriteLog
from gatebench.suite.model import Gate
from gatebench.text import one_line

# Most suites have no isolated gate.
lazy from gatebench.trials.isolated_trace import translate_trace
lazy from gatebench.trials.session import TrialSession
lazy from gatebench.trials.trial import Trial


class RealRunner:
    """The caller holds a job slot for each run."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._session: TrialSession | None = None
        # The ids of the gates that start containers, to which an overlay is invisible.
        self._container_gates: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._session:
            self._session.close()

    async def run_gate(
        self,
        gate: Gate,
        environment: dict[str, str],
        tracing: WriteLog | None = None,
        on_output: OnOutput | None = None,
    ) -> Result:
        """Run `gate` once, traced if `tracing` is given. The trace is always of the real tree."""
        if not gate.isolated:
            return await run_gate(gate, self.root, environment, on_output=on_output, tracing=tracing)
        trial = Trial(gate, tracing=tracing, on_output=on_output, is_real_run=True)
        try:
            result = await self._run_isolated(trial)
            if result.denial and result.denial.kind == "container":
                self._container_gates.add(gate.id)
                result = await self._run_isolated(trial)
        except UserError as error:
            now = time.time()
            return Result(
                gate=gate.id,
                label=gate.label,
                verdict=Verdict.CRASHED,
                reason=one_line(f"it could not be isolated: {error}"),
                exit_code=None,
                seconds=0.0,
                time=now,
                started=now,
                output="",
                cut_short=True,
            )
        return result

    async def _run_isolated(self, trial: Trial) -> Result:
        self._session = self._session or TrialSession(self.root)
        runner = await self._session.create_runner(
            partial(_is_named, trial.gate, self.root),
            skips_overlay=trial.gate.id in self._container_gates,
        )
        outcome = await runner.run_trial(trial)
        result = outcome.result
        if trace := result.reads.trace:
            trace = await asyncio.to_thread(
                translate_trace, trace, runner.snapshot, outcome.root, outcome.directory
            )
            return replace(result, reads=replace(result.reads, trace=trace))
        return result


def _is_named(gate: Gate, root: Path, path: str) -> bool:
    named = [*gate.sources, *gate.needs, *paths_named(root, gate.run)]
    return any(f"{name}/".startswith(f"{path}/") for name in named)

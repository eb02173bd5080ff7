"""Runs one gate again and again, each time with another edit, within a budget."""

import re
import time
from collections.abc import Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from gatebench.doubts.read_nothing import uses_git_data
from gatebench.proving.faults import plant, started_with, wanted_texts
from gatebench.proving.trials import write_sources
from gatebench.repo.files import TOOL_CACHES
from gatebench.running.result import Result, Verdict
from gatebench.running.tracing_choice import run_traced_if_possible
from gatebench.running.write_log import WriteLog
from gatebench.suite.model import Gate
from gatebench.suite.schema import Fault, GitState
from gatebench.text import plain
from gatebench.trials.runner import TrialRunner
from gatebench.trials.trial import Trial
from gatebench.trials.workspace import EditError, Workspace

# Changes a workspace for one trial, beyond its fault. It gives the variables to set for the gate.
Rigging = Callable[[Workspace], dict[str, str]]

# An edit that makes the gate this much slower has sent it into a loop.
_SLOWER_AT_MOST = 10
_LEAST_TIMEOUT = 10.0
_MOST_LINES = 3000


class Outcome(Struct, frozen=True):
    """What came of one trial."""

    # None if the edit could not be made.
    result: Result | None = None
    # Its output: plain, without blank lines, and with paths from the root.
    lines: tuple[str, ...] = ()
    # Those that the gate does not print without the edit.
    new_lines: tuple[str, ...] = ()
    # The edited files that the gate then changed.
    rewritten: tuple[str, ...] = ()
    # A stand-in for a script or a program was started.
    reached: bool = False
    # What such a stand-in has logged.
    probe_text: str = ""
    # The numbers of the `SiteProbes` that were reached.
    probes: frozenset[int] = frozenset()

    @property
    def is_red(self) -> bool:
        return self.result is not None and self.result.verdict == Verdict.REGRESSION

    @property
    def passes(self) -> bool:
        return self.result is not None and self.result.verdict == Verdict.PASS


class Trials:
    """Call `first_run` before any other. Time spent waiting for a job slot is not counted."""

    def __init__(self, runner: TrialRunner, gate: Gate, budget: float) -> None:
        self.runner, self.budget = runner, budget
        self.runs = 0
        self.uses_git = True
        self.clean = Outcome()
        # An edit that is made before that of each trial.
        self.base: Fault | None = None
        # The root as the first run saw it.
        self.workspace_root = runner.root
        # Why the sandbox first stopped a trial, if it has.
        self.denial_reason: str | None = None
        self.gate = replace(gate, block=None)
        self._started, self._waited = time.monotonic(), 0.0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started - self._waited

    @property
    def is_spent(self) -> bool:
        return self.seconds >= self.budget

    @property
    def git_states(self) -> tuple[GitState, ...]:
        """Those worth trying. A gate that asks git may see only what is committed, or what is not staged."""
        return ("staged", "committed", "unstaged") if self.uses_git else ("staged",)

    async def first_run(self) -> Result:
        """Runs the gate with no edit, traced if it can be."""

        async def run(tracing: WriteLog | None) -> Result:
            outcome = await self.runner.run_trial(Trial(self.gate, tracing=tracing, exports_caches=True))
            # Making a copy does not count either.
            self._waited = time.monotonic() - self._started - outcome.result.seconds
            self.workspace_root = outcome.root
            return outcome.result

        result = await run_traced_if_possible(self.gate, run)
        if trace := result.reads.trace:
            self.uses_git = uses_git_data(trace)
        timeout = min(self.gate.timeout, _LEAST_TIMEOUT + _SLOWER_AT_MOST * result.seconds)
        self.gate = replace(self.gate, timeout=timeout)
        self.runs, self.clean = 1, Outcome(result, self._lines_of(result))
        return result

    async def start_from(self, base: Fault) -> None:
        """From here on, the tree with this edit counts as the unedited one."""
        self.base = base
        self.clean = await self.run(is_fresh=True)

    def compared(self, outcome: Outcome) -> Outcome:
        """The outcome, with the lines that the unedited gate does not print as its `new_lines`."""
        usual = set(self.clean.lines)
        return replace(outcome, new_lines=tuple(line for line in outcome.lines if line not in usual))

    async def run(
        self,
        fault: Fault | None = None,
        rigging: Rigging | None = None,
        *,
        is_fresh: bool = False,
        sources: Mapping[str, bytes] | None = None,
    ) -> Outcome:
        """One trial. With `is_fresh`, no cache of a tool's is left from an earlier one.

        `sources` stand in for the gate's own, with a mutant or probes in them.
        """
        if fault and not self.uses_git:
            fault = replace(fault, state="unstaged")

        def edit(workspace: Workspace) -> dict[str, str]:
            write_sources(workspace, sources or {})
            for planted in filter(None, (self.base, fault)):
                plant(workspace, planted)
            if self.uses_git:
                workspace.hide_from_git(list(sources or ()))
            return rigging(workspace) if rigging else {}

        trial = Trial(
            started_with(fault, self.gate),
            edit,
            expected_strings=wanted_texts(fault) if fault else (),
            observed_paths=[path.strip() for path in fault.paths] if fault else (),
            kept_caches=frozenset() if is_fresh else TOOL_CACHES,
        )
        try:
            done = await self.runner.run_trial(trial)
        except EditError:
            return Outcome()
        self.runs += 1
        self._waited += done.queue_seconds
        if done.result.denial:
            self.denial_reason = self.denial_reason or done.result.reason
        outcome = Outcome(
            done.result,
            self._lines_of(done.result),
            rewritten=done.rewritten_paths,
            reached=done.probe is not None,
            probe_text=(done.probe or b"").decode(errors="replace").replace(f"{done.root}/", ""),
            probes=done.probe_numbers,
        )
        return self.compared(outcome)

    def _lines_of(self, result: Result) -> tuple[str, ...]:
        root = str(self.runner.snapshot.root)
        text = re.sub(rf"{re.escape(root)}(?![\w.-])", ".", plain(result.output).replace(f"{root}/", ""))
        return tuple(line.rstrip() for line in text.split("\n") if line.strip())[:_MOST_LINES]

"""Reviews a change: compares the suites and their excuses, and tries the gates that it touches."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import msgspec

from gatebench.audit.auditor import OnStep
from gatebench.errors import UserError
from gatebench.proving.concurrency import run_all
from gatebench.proving.gate_runner import create_runner
from gatebench.proving.trials import run_gate_trial
from gatebench.repo.git import GitError, changed_since, merge_base
from gatebench.review.changed_files import ChangedFiles
from gatebench.review.changed_gates import ChangedGate, changed_gates
from gatebench.review.comparison import Comparison
from gatebench.review.gate_pairs import earlier_gates
from gatebench.review.gate_review import ReviewOptions, review_gate
from gatebench.review.loosened_exemptions import LoosenedExemptions
from gatebench.review.loosened_settings import LoosenedSettings
from gatebench.review.results import Remark, ReviewReport, TriedGate
from gatebench.review.trees import Tree
from gatebench.running.result import Verdict
from gatebench.suite.load import suite_at, with_scripts_in
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import tail
from gatebench.trials.session import TrialSession

# Hears the id of each gate that has been tried, and in a word what came of it.
OnDone = Callable[[str, str], None]


class Reviewer:
    """Making one reads files and asks git. Only `finish` runs a gate."""

    def __init__(self, suite: Suite, ref: str, options: ReviewOptions) -> None:
        self._suite, self._ref, self._options = suite, ref, options
        self._base = merge_base(suite.root, ref)
        self._notes: list[str] = []
        self._unknown: list[Remark] = []
        paths = changed_since(suite.root, self._base)
        if not paths:
            self._notes.append(f"nothing differs from the merge base with {ref}")
        files = ChangedFiles(suite.root, self._base, paths)
        before = self._suite_at_the_base(files)
        earlier = earlier_gates(before, suite, files)
        self._removed = [gate for gate in before.gates.values() if gate not in earlier.values()]
        self._removed_from = before.registry or CONFIG_NAME
        settings = LoosenedSettings(before, suite, earlier)
        excuses = LoosenedExemptions(before, suite, self._base, set(paths), options.counts_noqa)
        self._loosened = [*settings.of_the_gates(), *settings.of_the_suite(), *excuses.loosened()]
        self._unknown += excuses.unknown()
        self._notes += excuses.notes
        self.to_try = list(changed_gates(suite, earlier, files, options.named))

    def _suite_at_the_base(self, files: ChangedFiles) -> Suite:
        """Where there was none, today's gates are taken to have been there, as far as their scripts were."""
        suite = self._suite
        try:
            if before := suite_at(suite.root, self._base):
                return before
            self._notes.append("the base declares no suite, so its gates are taken to be today's")
        except UserError as error:
            message = f"the settings were not compared, as those of the base are not valid: {error}"
            self._unknown.append(Remark("not-compared", None, CONFIG_NAME, None, message))
        old = [gate for gate in suite.gates.values() if not any(map(files.is_new, gate.sources))]
        return replace(suite, gates={gate.id: gate for gate in old})

    async def finish(self, session: TrialSession, on_step: OnStep, on_done: OnDone) -> ReviewReport:
        reviews: list[Comparison] = []
        removed: list[Remark] = []
        if self.to_try or self._removed:
            gates = [*(one.gate for one in self.to_try), *filter(None, (one.old for one in self.to_try))]
            today = Tree(await create_runner(session, [*gates, *self._removed]))
            removed = await run_all(self._remark_on_removed(today, gate) for gate in self._removed)
            try:
                reviews = await self._try_gates(today, session.jobs, on_step, on_done) if self.to_try else []
            except GitError as error:
                message = f"it was not tried, as the base could not be checked out: {error}"
                self._unknown += [
                    Remark("not-tried", one.gate.id, one.path, one.line, message) for one in self.to_try
                ]
        return ReviewReport(
            ref=self._ref,
            base=self._base,
            gate_count=len(self._suite.gates),
            loosened=[*removed, *self._loosened],
            broken=[remark for one in reviews for remark in one.broken],
            unknown=[*self._unknown, *(remark for one in reviews for remark in one.unknown)],
            tried=list(map(_tried, reviews)),
            notes=self._notes,
            is_strict=self._options.is_strict,
        )

    async def _try_gates(self, today: Tree, jobs: int, on_step: OnStep, on_done: OnDone) -> list[Comparison]:
        at_a_time = asyncio.Semaphore(jobs)

        async def review(changed: ChangedGate, base: Tree) -> Comparison:
            gate = changed.gate
            old = with_scripts_in(base.runner.root, changed.old) if changed.old else None
            comparison = Comparison(msgspec.structs.replace(changed, old=old), today, base)
            async with at_a_time:
                await review_gate(comparison, self._suite.exemptions, self._options, partial(on_step, gate))
            on_done(gate.id, "BROKEN" if comparison.broken else "tried")
            return comparison

        async with today.runner.check_out(self._base) as (runner, renames):
            base = Tree(runner, renames)
            return await run_all(review(changed, base) for changed in self.to_try)

    async def _remark_on_removed(self, today: Tree, gate: Gate) -> Remark:
        """What it would say of today's tree tells whether it was in the way."""
        message, evidence = f"the gate is removed; it ran `{gate.run}`", []
        if (
            gate.watch
            and not gate.network
            and all(os.path.exists(today.runner.root / script.path) for script in gate.scripts)
        ):
            result = await run_gate_trial(today.runner, gate)
            if result.verdict == Verdict.REGRESSION:
                message += ", which is red on this tree"
                evidence = tail(result.output, 3)
        return Remark("gate-removed", gate.id, self._removed_from, None, message, tuple(evidence))


def _tried(comparison: Comparison) -> TriedGate:
    changed, holds = comparison.changed, not (comparison.broken or comparison.unknown)
    return TriedGate(changed.gate.id, changed.why, holds, comparison.faults_caught, comparison.limit)

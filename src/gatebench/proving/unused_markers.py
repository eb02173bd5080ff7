"""Finds out whether a marker still excuses anything: takes it out in a sandbox, and reruns the gates."""

import asyncio
import re
from collections.abc import Sequence

from gatebench.changes.affected import first_cause
from gatebench.changes.change import Change
from gatebench.commands.code_index import CodeIndex
from gatebench.errors import UserError
from gatebench.exemptions.inventory import InventoryScanner
from gatebench.exemptions.marker_patterns import marker_patterns, search_literals
from gatebench.exemptions.markers import Marker, MarkerUse, without_marker
from gatebench.proving.concurrency import AsyncCache, run_all
from gatebench.proving.gate_runner import create_runner
from gatebench.proving.judgement import MutantsReport
from gatebench.proving.mutant_tester import MutantTester
from gatebench.proving.survivor_markers import SURVIVOR_RULE, judge_survivor_marker
from gatebench.proving.trials import run_gate_trial
from gatebench.running.result import NOT_RUN_YET, Reads, Result, Verdict
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.gate_code import deciding_lines, gate_code
from gatebench.suite.model import Gate, Suite
from gatebench.text import listed
from gatebench.trials.runner import TrialRunner
from gatebench.trials.session import TrialSession
from gatebench.trials.workspace import EditError, Workspace


async def try_markers(
    session: TrialSession, suite: Suite, markers: Sequence[Marker]
) -> dict[Marker, MarkerUse]:
    """Whether each marker is still needed.

    Another tool's suppression gets no answer: it may serve a linter that is no gate here.
    """
    own = [marker for marker in markers if not marker.foreign]
    tester = _MarkerTester(await create_runner(session, suite.gates.values()), suite)
    await tester.prepare(own)
    return dict(zip(own, await run_all(map(tester.try_marker, own)), strict=True))


class _MarkerTester:
    """Tries the markers of one suite, and shares the runs that several of them need."""

    def __init__(self, runner: TrialRunner, suite: Suite) -> None:
        self._runner, self._suite = runner, suite
        self._index = CodeIndex(suite.root)
        self._cache = AsyncCache()
        # Of each gate that may read a marker's file, with every marker in place.
        self._intact_results: list[Result] = []
        self._mutant_testers: list[MutantTester] = []

    async def prepare(self, markers: Sequence[Marker]) -> None:
        suite = self._suite
        paths = [marker.path for marker in markers if marker.rule != SURVIVOR_RULE]
        readers = [gate for gate in suite.gates.values() if _may_read(gate, NOT_RUN_YET, paths)]
        self._intact_results = await run_all(self._run_without(gate, []) for gate in readers)
        if any(marker.rule == SURVIVOR_RULE for marker in markers):
            for gate in suite.gates.values():
                sources = await asyncio.to_thread(find_sources, suite.root, gate)
                tester = MutantTester(self._runner, gate, sources, suite.exemptions)
                self._mutant_testers.append(tester)

    async def try_marker(self, marker: Marker) -> MarkerUse:
        if marker.rule == SURVIVOR_RULE:
            return await self._try_survivor_marker(marker)
        try:
            return await self._try_gate_marker(marker)
        except EditError as error:
            return MarkerUse(unused=None, reason=str(error))

    async def _try_survivor_marker(self, marker: Marker) -> MarkerUse:
        """Tries the mutants on the marker's line. No gate honours such a marker: gatebench itself does."""
        place = marker.path, marker.excused_line
        reports = []
        for tester in self._mutant_testers:
            sites = [site for site in tester.sources.sites if (site.path, site.line) == place]
            mutants = await tester.try_sites(sites) if sites else []
            reports.append(MutantsReport(tester.gate, tester.sources, mutants))
        return judge_survivor_marker(*place, reports)

    async def _try_gate_marker(self, marker: Marker) -> MarkerUse:
        """Reruns, without the marker, each passing gate that reads its file."""
        passing: list[Gate] = []
        unclear: list[str] = []
        for result in self._intact_results:
            gate = self._suite.gates[result.gate]
            if not _may_read(gate, result.reads, [marker.path]):
                continue
            if result.verdict == Verdict.PASS:
                passing.append(gate)
            elif result.verdict == Verdict.REGRESSION:
                # Blocks are ignored here, so the user may know this gate as BLOCKED.
                unclear.append(f"{gate.id} fails even with it")
            else:
                unclear.append(f"{gate.id} is {result.verdict} even with it")
        if not passing and not unclear:
            return MarkerUse(unused=None, reason=f"no gate reads {marker.path}")

        for gate in passing:
            result = await self._run_without(gate, [marker])
            if result.verdict == Verdict.REGRESSION:
                return MarkerUse(unused=False, reason=f"without it, {gate.id} is REGRESSION")
            if result.verdict != Verdict.PASS:
                unclear.append(f"without it, {gate.id} is {result.verdict}")
        if unclear:
            return MarkerUse(unused=None, reason="; ".join(unclear))

        # A gate that knows nothing of such markers passes without one too, and that says nothing.
        honouring = [gate.id for gate in passing if await self._honours(gate, marker.rule)]
        if not honouring:
            names = listed([gate.id for gate in passing])
            reason = f"nothing shows that {names} honours a marker for {marker.rule}"
            return MarkerUse(unused=None, reason=reason)
        return MarkerUse(unused=True, reason=f"without it, still PASS: {listed(honouring)}")

    async def _honours(self, gate: Gate, rule: str) -> bool:
        """Whether there is evidence that the gate lets a marker for this rule excuse a line."""

        async def find_out() -> bool:
            if await asyncio.to_thread(self._code_names, gate, rule):
                return True
            return await self._fails_without_any(gate, rule)

        return await self._cache.get((gate.id, rule), find_out)

    def _code_names(self, gate: Gate, rule: str) -> bool:
        """Whether the gate's code has a marker's fixed text, and the rule either beside it or as a string."""
        lines = [gate.run, *deciding_lines(self._index, gate_code(self._index, gate).paths)]
        literals = search_literals(marker_patterns(self._suite.exemptions)) or ()
        fixed_texts = [literal.strip(": ") for literal in literals]
        marker_lines = [line for line in lines if any(text in line for text in fixed_texts)]
        if not marker_lines:
            return False
        name = re.escape(rule)
        if any(re.search(rf"(?<![\w ]){name}(?![\w-])|{name}:", line) for line in marker_lines):
            return True
        return any(re.search(rf"""["'=]{name}(["']|$)""", line) for line in lines)

    async def _fails_without_any(self, gate: Gate, rule: str) -> bool:
        """Whether the gate fails once every marker for the rule is taken out."""
        scan = InventoryScanner(self._suite).scan
        inventory = await self._cache.get("inventory", lambda: asyncio.to_thread(scan))
        # One a line: once a marker is cut out, the columns of its neighbours are wrong.
        by_line = {(marker.path, marker.line): marker for marker in inventory.markers if marker.rule == rule}
        result = await self._run_without(gate, list(by_line.values()))
        return result.verdict == Verdict.REGRESSION

    async def _run_without(self, gate: Gate, markers: Sequence[Marker]) -> Result:
        def take_out(workspace: Workspace) -> None:
            for marker in markers:
                try:
                    content = without_marker(workspace.read(marker.path) or b"", marker)
                except UserError as error:
                    raise EditError(str(error)) from error
                workspace.write(marker.path, content)
            workspace.stage([marker.path for marker in markers])

        return await run_gate_trial(self._runner, gate, take_out)


def _may_read(gate: Gate, reads: Reads, paths: Sequence[str]) -> bool:
    """Whether a change to one of these files would rerun the gate."""
    return any(first_cause(gate, gate.sources, reads, [Change(path)]) is not None for path in set(paths))

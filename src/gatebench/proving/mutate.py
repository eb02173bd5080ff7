"""Tries the mutants of many gates at once. It is the engine of `gatebench mutate`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from gatebench.proving.concurrency import run_all
from gatebench.proving.controls import controls_of
from gatebench.proving.gate_runner import create_runner
from gatebench.proving.judgement import ControlsReport, MutantCounts, MutantsReport, exit_code_of
from gatebench.proving.listing import list_mutants
from gatebench.proving.mutant_tester import MutantTester
from gatebench.proving.record import Recorder, site_keys
from gatebench.proving.results import Mutant, updated_results
from gatebench.proving.selection import GateSites
from gatebench.proving.survivor_markers import judge_survivor_marker
from gatebench.repo.state import Warn
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.model import Gate, Suite
from gatebench.text import counted
from gatebench.trials.session import TrialSession


@dataclass(frozen=True)
class MutateReport:
    """What the mutants of several gates show."""

    gates: Sequence[MutantsReport]
    # The path and line of each site whose survivor marker is not needed.
    unused_markers: Sequence[tuple[str, int]] = ()

    @property
    def summary(self) -> str:
        mutants = [mutant for gate in self.gates for mutant in gate.mutants]
        counts = MutantCounts(mutants)
        if mutants:
            parts = [f"{len(counts.killed)} of {counted(len(mutants), 'mutant')} killed"]
        else:
            parts = ["no mutant was tried"]
        others = {
            "survived": counts.survived,
            "accepted": counts.accepted,
            "unmeasurable": counts.unmeasurable,
        }
        parts += [f"{len(group)} {word}" for word, group in others.items() if group]
        if untestable := [gate for gate in self.gates if gate.has_nothing_to_try]:
            parts.append(f"{counted(len(untestable), 'gate')} with neither a site nor a passing fault")
        if unread := sum(len(gate.unread) for gate in self.gates):
            parts.append(f"{counted(unread, 'source')} not read")
        if rules := sum(gate.untried_rules for gate in self.gates):
            parts.append(f"{counted(rules, 'rule')} not tried (--rules tries them)")
        return f"mutate: {', '.join(parts)}"

    @property
    def exit_code(self) -> int:
        return exit_code_of(gate.standing for gate in self.gates)


def list_sites(suite: Suite, chosen: Sequence[GateSites]) -> MutateReport:
    """The chosen sites' mutants, untried."""
    reports = []
    for one in chosen:
        mutants = list_mutants(one.sources, suite.exemptions)
        listed = [mutants[site] for site in one.sites]
        reports.append(MutantsReport(one.gate, one.sources, listed, with_rules=one.with_rules))
    return MutateReport(reports)


async def mutate_gates(
    session: TrialSession,
    suite: Suite,
    chosen: Sequence[GateSites],
    on_mutant: Callable[[Gate, Mutant], None],
    warn: Warn,
) -> MutateReport:
    """Tries the chosen sites concurrently, and stores the results."""
    recorder = Recorder(suite.root, [(one.gate, one.sources) for one in chosen], warn)
    runner = await create_runner(session, [one.gate for one in chosen])

    async def mutate(one: GateSites) -> MutantsReport:
        gate = one.gate
        if not one.sites:  # only a fault can prove it, so its other controls need not run
            gate = replace(gate, controls=(), needs=(), tools=())
        tester = MutantTester(runner, gate, one.sources, suite.exemptions)
        mutants = await tester.try_sites(one.sites, partial(on_mutant, one.gate))
        controls = await tester.control_results()
        return MutantsReport(one.gate, one.sources, mutants, controls, tester.unusable, one.with_rules)

    reports = await run_all(map(mutate, chosen))
    _record(recorder, suite, chosen, reports)
    return MutateReport(reports, _unused_markers(suite, reports))


def _record(
    recorder: Recorder, suite: Suite, chosen: Sequence[GateSites], reports: Sequence[MutantsReport]
) -> None:
    controls, mutants = {}, {}
    for one, report in zip(chosen, reports, strict=True):
        keys = site_keys(list_mutants(one.sources, suite.exemptions))
        tried = zip(one.sites, report.mutants, strict=True)
        mutants[one.gate.id] = {keys[site]: mutant for site, mutant in tried}
        results = updated_results(recorder.current_controls(one.gate.id), report.controls)
        # Of a gate with no site, only the faults were run. That they hold says nothing of its other controls.
        if len(results) == len(controls_of(one.gate)) or ControlsReport(one.gate, results).failing:
            controls[one.gate.id] = results
    recorder.save(controls, mutants)


def _unused_markers(suite: Suite, reports: Sequence[MutantsReport]) -> list[tuple[str, int]]:
    accepted: set[tuple[str, int]] = set()
    for report in reports:
        accepted.update((one.path, one.line) for one in report.mutants if one.accepted is not None)
    unused = [place for place in sorted(accepted) if judge_survivor_marker(*place, reports).unused]
    if not unused:
        return []
    # A gate that was not chosen may share the line. Finding its sites is slow, so that is left until here.
    tried = {report.gate.id for report in reports}
    every_report = list(reports)
    for gate in suite.gates.values():
        if gate.id not in tried:
            every_report.append(MutantsReport(gate, find_sources(suite.root, gate), mutants=()))
    return [place for place in unused if judge_survivor_marker(*place, every_report).unused]

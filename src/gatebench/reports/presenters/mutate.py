"""Presents `gatebench mutate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gatebench.proving.judgement import MutantsReport
from gatebench.proving.listing import fault_to_fill_in
from gatebench.proving.mutate import MutateReport
from gatebench.proving.results import Mutant, Outcome
from gatebench.reports.output import say, say_tail
from gatebench.reports.presenter import Case, CaseList, CaseStatus, Presenter
from gatebench.suite.model import Gate
from gatebench.text import counted, one_line, plain

_MUTANT_FIELDS = (
    "path",
    "line",
    "column",
    "kind",
    "before",
    "after",
    "outcome",
    "reason",
    "accepted",
    "control",
    "on_broken_tree",
)


@dataclass(frozen=True)
class MutatePresenter(Presenter):
    """Its text is a row for each gate, and then each mutant that needs attention."""

    names_sandbox = True

    report: MutateReport
    root: Path
    with_killed: bool = False

    def print_text(self) -> None:
        gates = self.report.gates
        width = max((len(report.gate.id) for report in gates), default=0)
        for report in gates:
            score = f"{len(report.counts.killed)}/{len(report.mutants)}"
            say(f"{one_line(report.gate.id):<{width}}  {score}  {_row(report)}{_rules_left_out(report)}")
            _print_notes(report)
        for report in gates:
            for mutants in self._groups_to_print(report):
                _print_group(report.gate, mutants)
        for path, line in self.report.unused_markers:
            place = f"{one_line(path)}:{line}"
            say(f"\nunused marker: {place} accepts a survivor whose mutant is killed; remove it")
        say(f"\n{self.report.summary}")

    def _groups_to_print(self, report: MutantsReport) -> list[list[Mutant]]:
        groups = [[mutant] for mutant in report.mutants if mutant.outcome == Outcome.SURVIVED]
        # Grouped by reason, or a gate with no control would say so once for every site.
        by_reason: dict[str, list[Mutant]] = {}
        for mutant in report.counts.unmeasurable:
            by_reason.setdefault(mutant.reason, []).append(mutant)
        groups += by_reason.values()
        if self.with_killed:
            groups += [[mutant] for mutant in report.counts.killed]
        return groups

    def json_fields(self) -> dict[str, Any]:
        return {"gates": [self._gate_fields(report) for report in self.report.gates]}

    def _gate_fields(self, report: MutantsReport) -> dict[str, Any]:
        return {
            "id": report.gate.id,
            "mutants": [self._mutant_fields(mutant) for mutant in report.mutants],
            "sources": report.sources.paths,
            "notes": report.sources.notes,
            "unread": report.unread,
            "unusable": report.unusable,
            "proven_by_fault": report.proven_by_fault,
            "untried_rules": report.untried_rules,
        }

    def _mutant_fields(self, mutant: Mutant) -> dict[str, Any]:
        fields = {name: getattr(mutant, name) for name in _MUTANT_FIELDS}
        fields["output"] = plain(mutant.output)
        fields["marker_unused"] = (mutant.path, mutant.line) in self.report.unused_markers
        return fields

    def case_list(self) -> CaseList:
        cases = []
        for report in self.report.gates:
            cases += _gate_cases(report)
        return CaseList("mutate", self.root, self.report.summary, cases)


class SiteListPresenter(MutatePresenter):
    """Presents `mutate --list`, whose mutants have not been tried."""

    def print_text(self) -> None:
        for report in self.report.gates:
            rules = counted(report.untried_rules, "rule")
            unlisted = f", and {rules} that --rules lists" if report.untried_rules else ""
            say(f"{one_line(report.gate.title)}: {counted(len(report.mutants), 'site')}{unlisted}")
            for mutant in report.mutants:
                place = one_line(f"{mutant.path}:{mutant.line}:{mutant.column}")
                say(f"  {place}  {mutant.kind:<6}  {one_line(mutant.before)}  →  {one_line(mutant.after)}")
            _print_notes(report)


def _print_notes(report: MutantsReport) -> None:
    for note in report.notes:
        say(f"  note: {one_line(note)}")


def _row(report: MutantsReport) -> str:
    """What became of a gate's mutants, in one line."""
    if not report.mutants:
        return report.reason or ""
    counts = report.counts
    groups = {
        "SURVIVED": counts.survived,
        "UNMEASURABLE": counts.unmeasurable,
        "accepted survivor": counts.accepted,
    }
    parts = []
    for word, mutants in groups.items():
        places = _places(mutants, main_path=report.sources.paths[0])
        if len(places) == 1:
            parts.append(f"{word} at line {places[0]}")
        elif places:
            parts.append(f"{word} at lines {', '.join(places)}")
    if report.reason:
        return f"{'; '.join(parts) or 'KILLED'}; {one_line(report.reason)}"
    if parts:
        return "; ".join(parts)
    if report.untried:
        return f"KILLED; {counted(report.untried, 'site')} not tried"
    return "KILLED" if report.untried_rules else "all KILLED"


def _rules_left_out(report: MutantsReport) -> str:
    return f"; {counted(report.untried_rules, 'rule')} not tried" if report.untried_rules else ""


def _places(mutants: Sequence[Mutant], main_path: str) -> list[str]:
    """Each line that the mutants are on, as PATH:LINE, or as LINE alone in the file `main_path`."""
    places = []
    for mutant in mutants:
        if mutant.path == main_path:
            places.append(str(mutant.line))
        else:
            places.append(one_line(f"{mutant.path}:{mutant.line}"))
    return list(dict.fromkeys(places))


def _diff(mutant: Mutant) -> list[str]:
    removed = [f"- {line}" for line in mutant.before.split("\n")]
    added = [f"+ {line}" for line in mutant.after.split("\n")]
    return removed + added


def _print_group(gate: Gate, mutants: Sequence[Mutant]) -> None:
    """Prints mutants that share one outcome and one reason."""
    first = mutants[0]
    assert first.outcome is not None
    is_alone = len(mutants) == 1
    places = [one_line(f"{first.path}:{first.line}"), *_places(mutants, main_path=first.path)[1:]]
    say()
    say(f"{first.outcome.glyph} {first.outcome}  {one_line(gate.title)}  {', '.join(places)}")
    if is_alone:
        for line in _diff(first):
            say(f"    {line}")
    say(f"    {first.reason}")
    if first.control:
        _print_output(first)
    if is_alone and first.accepted is not None:
        say(f"    accepted: {one_line(first.accepted)}")
    elif first.is_open_survivor or not gate.has_controls:
        say("    A fault to fill in, for gatebench.toml:")
        for line in fault_to_fill_in(gate, first).split("\n"):
            say(f"      {line}")


def _print_output(mutant: Mutant) -> None:
    if mutant.on_broken_tree:
        speaker = f"On the broken tree ({one_line(mutant.control)}), the mutated gate"
    else:
        speaker = f"'{one_line(mutant.control)}'"
    if mutant.output.strip():
        say(f"    {speaker} printed:")
        say_tail(mutant.output, 5)
    else:
        say(f"    {speaker} printed nothing.")


def _gate_cases(report: MutantsReport) -> list[Case]:
    gate = report.gate
    cases = [_mutant_case(gate, mutant) for mutant in report.mutants]
    if report.reason and report.proven_by_fault:
        cases.append(Case(gate.id, gate.title, "passed", "PROVEN", report.reason))
    elif report.reason:
        cases.append(Case(gate.id, gate.title, "error", "UNMEASURABLE", report.reason))
    if report.untried_rules:
        message = f"{counted(report.untried_rules, 'rule')} not tried; --rules tries them"
        cases.append(Case(gate.id, f"{gate.id} rules", "skipped", "NOTE", message))
    # A note tells of sites that may be missing, so without it a list of kills would claim too much.
    if report.mutants:
        for number, note in enumerate(report.sources.notes, start=1):
            cases.append(Case(gate.id, f"{gate.id} note {number}", "skipped", "NOTE", note))
    return cases


def _mutant_case(gate: Gate, mutant: Mutant) -> Case:
    message = mutant.reason
    if mutant.is_accepted_survivor:
        message += f"; accepted: {mutant.accepted}"
    return Case(
        group=gate.id,
        name=f"{gate.id} {mutant.path}:{mutant.line}:{mutant.column}",
        status=_status(mutant),
        word=str(mutant.outcome),
        message=message,
        output="\n".join(_diff(mutant)),
        path=mutant.path,
        line=mutant.line,
    )


def _status(mutant: Mutant) -> CaseStatus:
    if mutant.outcome == Outcome.KILLED:
        return "passed"
    if mutant.is_open_survivor:
        return "failure"
    if mutant.is_accepted_survivor:
        return "skipped"
    return "error"

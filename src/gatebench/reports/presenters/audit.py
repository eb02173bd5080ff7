"""Presents `gatebench audit`, as a report to paste into an issue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from gatebench.audit.fault_words import FROM_HISTORY, edit_lines
from gatebench.audit.keep import Kept
from gatebench.audit.results import AuditReport, GateAudit, ShownFault, Standing
from gatebench.reports.output import say
from gatebench.reports.presenter import Case, CaseList, CaseStatus, Presenter
from gatebench.reports.presenters.results import doubt_cases, doubt_fields, doubt_text, title_of
from gatebench.suite.edits import fault_keys, fault_toml
from gatebench.suite.model import Suite
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import counted, listed, one_line

_STATUSES: dict[Standing, CaseStatus] = {
    Standing.DEAD: "failure",
    Standing.UNPROVEN: "skipped",
    Standing.PROVEN: "passed",
}
_LONGEST_QUOTE = 60
_LONGEST_LINE = 200


@dataclass(frozen=True)
class AuditPresenter(Presenter):
    """With `in_full`, it shows every fault. `kept` is None unless faults were to be written."""

    names_sandbox = True

    report: AuditReport
    suite: Suite
    kept: Sequence[Kept] | None
    in_full: bool

    def print_text(self) -> None:
        ranked = sorted(self.report.gates, key=_rank)
        for audit in ranked:
            self._print_gate(audit)
        if not self.in_full:
            self._print_weaknesses(ranked)
        notes: dict[str, list[str]] = {}
        for audit in ranked:
            for note in audit.notes:
                notes.setdefault(note, []).append(audit.gate)
        for note, gates in notes.items():
            say(one_line(f"note: {_some_of(gates, len(ranked))}: {note}"))
        self._print_kept()
        say(f"\n{self.report.summary}")

    def _print_gate(self, audit: GateAudit) -> None:
        heading = f"{audit.standing.glyph} {audit.standing:<9} {title_of(self.suite, audit.gate)}"
        if audit.dead:
            say(heading)
        elif audit.faults and not self.in_full:
            say(f"{heading}: {_in_brief(audit)}")
        else:
            say(f"{heading}: {one_line(audit.reason)}")
        for check in audit.dead:
            say(f"    {one_line(check.message)}")
            if check.edit:
                _print_edit(check.edit)
            say(f"    remedy: {one_line(check.remedy)}")
        for doubt in audit.doubts:
            say(f"    {doubt_text(doubt)}")
        for shown in audit.faults if self.in_full else ():
            say(f"    fault: {one_line(shown.fault.name)}")
            _print_edit(shown)
        if audit.unproven_rules and self.in_full:
            say(f"    {one_line(audit.unproven_rules)}")
        for weakness in audit.weaknesses if self.in_full else ():
            say(f"    weakness ({weakness.kind}): {one_line(weakness.message)}")
        if audit.dead:
            say()

    def _print_weaknesses(self, audits: Sequence[GateAudit]) -> None:
        """Each kind once, with one example, as most gates of a suite share them."""
        by_kind: dict[str, list[tuple[str, str]]] = {}
        for audit in audits:
            for weakness in audit.weaknesses:
                by_kind.setdefault(weakness.kind, []).append((audit.gate, weakness.message))
        if by_kind:
            say("\nWhat would get past the gates that can fail (--verbose has each case):")
        for kind, cases in by_kind.items():
            others = f". So too {listed([gate for gate, _ in cases[1:]], most=6)}" * (len(cases) > 1)
            say(f"  {one_line(f'weakness ({kind}) of {cases[0][0]}: {cases[0][1]}{others}')}")

    def _print_kept(self) -> None:
        if self.kept is None:
            found = (
                shown
                for one in self.report.gates
                for shown in one.new_faults(self.suite.gates[one.gate].faults)
            )
            if count := sum(not shown.is_from_history for shown in found):
                say(f"\n--write adds the {counted(count, 'found fault')} to {CONFIG_NAME}.")
            return
        added = [one for one in self.kept if not one.refusal]
        say(f"\nAdded {counted(len(added), 'fault')} to {CONFIG_NAME}{':' if added else '.'}")
        for one in added:
            say(f"\n{fault_toml(one.gate, one.shown.fault).rstrip()}")
            if one.is_escaped:
                say("# It is written with escapes, or a gate would find it there.")
        for one in self.kept:
            if one.refusal:
                say(f"\n# {one_line(f'Left out: {one.refusal}.')}")
                if not one.shown.is_from_history:
                    say(fault_toml(one.gate, one.shown.fault).rstrip())

    def json_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"gates": [_gate_fields(audit) for audit in self.report.gates]}
        if self.kept is not None:
            fields["written"] = [
                {"gate": one.gate, "name": one.shown.fault.name, "left_out": one.refusal or None}
                for one in self.kept
            ]
        return fields

    def case_list(self) -> CaseList:
        cases = [case for audit in self.report.gates for case in self._cases(audit)]
        return CaseList("audit", self.suite.root, self.report.summary, cases)

    def _cases(self, audit: GateAudit) -> Iterator[Case]:
        gate = self.suite.gates[audit.gate]
        remedies = [check.remedy for check in audit.dead]
        message = "; ".join(filter(None, [audit.reason, *remedies, audit.unproven_rules, *audit.notes]))
        edits = [check.edit.fault for check in audit.dead if check.edit and not check.edit.is_from_history]
        evidence = [line for fault in edits for line in edit_lines(fault)]
        status, path = _STATUSES[audit.standing], next(iter(gate.sources), None)
        yield Case(
            gate.id, gate.title, status, audit.standing, message, "\n".join(evidence), audit.seconds, path
        )
        yield from doubt_cases(gate, audit.doubts, "failure")
        status = "failure" if self.report.is_strict else "skipped"
        for weakness in audit.weaknesses:
            yield Case(
                gate.id, f"{gate.title}: {weakness.kind}", status, "WEAKNESS", weakness.message, path=path
            )


def _rank(audit: GateAudit) -> tuple[bool, bool, bool]:
    return not audit.dead, not audit.doubts, bool(audit.faults)


def _some_of(gates: list[str], total: int) -> str:
    return "every gate" if len(gates) == total > 1 else ", ".join(gates)


def _in_brief(audit: GateAudit) -> str:
    fault = audit.faults[0].fault
    words = f"red for {fault.name}"
    if (lines := edit_lines(fault)) and not audit.faults[0].is_from_history:
        line = one_line(lines[-1][2:])
        words += f" (`{line[:_LONGEST_QUOTE]}{'…' * (len(line) > _LONGEST_QUOTE)}`)"
    if len(audit.faults) > 1:
        words += f", and {counted(len(audit.faults) - 1, 'more fault')}"
    if unproven := sum(rule.fault is None for rule in audit.rules):
        why = "out of time" if audit.ran_out else "none"
        words += f"; {why} for {unproven} of {counted(len(audit.rules), 'site')}"
    return one_line(words)


def _print_edit(shown: ShownFault) -> None:
    if shown.is_from_history:  # a report may end up in a public log
        say(f"      {FROM_HISTORY}")
        return
    for line in edit_lines(shown.fault):
        say(f"      {line[:_LONGEST_LINE]}")
    say(f"      │ {shown.complaint[:_LONGEST_LINE] or '(it prints nothing new)'}")


def _get_fault_fields(shown: ShownFault) -> dict[str, object]:
    return (
        {"name": shown.fault.name, "from_history": True} if shown.is_from_history else fault_keys(shown.fault)
    )


def _gate_fields(audit: GateAudit) -> dict[str, Any]:
    return {
        "id": audit.gate,
        "standing": audit.standing,
        "reason": audit.reason,
        "faults": [_get_fault_fields(shown) for shown in audit.faults],
        "rules": msgspec.to_builtins(audit.rules),
        **doubt_fields(audit.doubts),
        "weaknesses": msgspec.to_builtins(audit.weaknesses),
        "remedies": [check.remedy for check in audit.dead],
        "notes": audit.notes,
        "runs": audit.runs,
        "seconds": audit.seconds,
        "seconds_to_first_fault": audit.seconds_to_first_fault,
        "cached": audit.is_stored,
    }

"""Presents `gatebench run`."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from gatebench.exemptions.report import ExemptionsReport
from gatebench.exemptions.violations import Violation
from gatebench.history.alerts import Alert
from gatebench.reports.formats import ReportFormat
from gatebench.reports.output import say, say_tail
from gatebench.reports.presenter import NOT_RUN, Case, CaseList, CaseStatus, Presenter
from gatebench.reports.presenters.inventory import print_inventory, print_violations
from gatebench.reports.presenters.results import (
    TAIL_LINES,
    cached_since,
    doubt_cases,
    doubt_fields,
    headline,
    print_readings,
    result_fields,
    verdict_column,
)
from gatebench.running.result import Result, Verdict
from gatebench.running.run_report import RunReport
from gatebench.suite.model import Suite
from gatebench.text import listed, one_line, plain


def print_result(suite: Suite, report_format: ReportFormat, result: Result) -> None:
    """Prints a gate's result as soon as it has finished."""
    line = headline(suite.gates[result.gate], result)
    if not report_format.prints_text:
        say(line, err=True)
        return
    say(line)
    if result.verdict != Verdict.PASS:
        say(f"    {result.reason}")
        say_tail(result.output, TAIL_LINES)
    if result.doubts:
        say(f"    in doubt ({', '.join(doubt.kind for doubt in result.doubts)}); see below")
    print_readings(result.readings)


class RunPresenter(Presenter):
    """Its text is what follows the results, which `print_result` has printed already."""

    names_sandbox = True

    def __init__(
        self, run: RunReport, exemptions: ExemptionsReport, alerts: Sequence[Alert], *, with_inventory: bool
    ) -> None:
        self._run, self._exemptions, self._alerts = run, exemptions, alerts
        self._with_inventory = with_inventory

    def print_text(self) -> None:
        print_violations(self._exemptions.violations)
        if self._with_inventory:
            say()
            print_inventory(self._exemptions)
        for alert in self._alerts:
            say(f"alert ({alert.rule}) for {alert.gate}: {alert.message}")
        say()
        if left_out := list(self._run.suite.left_out):
            say(one_line(f"left out of the suite, and so not checked: {listed(left_out, 5)}"))
        say(self._run.summary)
        for result in self._run.not_passed:
            say(f"{verdict_column(result.verdict)} {one_line(result.label)}")
        for result in self._run.in_doubt:
            say(f"? {'DOUBT':<12} {one_line(result.label)}")
            for doubt in result.doubts:
                say(f"    {doubt.kind}: {doubt.message}")
        for gate in self._run.cut_off:
            say(f"· {'not run':<12} {one_line(gate.label)}")

    def json_fields(self) -> dict[str, Any]:
        return {
            "gates": [
                result_fields(result) | {"cached": result.is_cached} | doubt_fields(result.doubts)
                for result in self._run.results
            ],
            "violations": [asdict(violation) for violation in self._exemptions.violations],
            "not_run": [gate.id for gate in self._run.not_run],
            "left_out": self._run.suite.left_out,
            "alerts": [{"gate": alert.gate, "rule": alert.rule} for alert in self._alerts],
            "summary": self._run.summary,
        }

    def case_list(self) -> CaseList:
        cases = [self._result_case(result) for result in self._run.results]
        for result in self._run.in_doubt:
            cases += doubt_cases(self._run.suite.gates[result.gate], result.doubts, "skipped")
        cases += [
            Case(gate.id, gate.title, "skipped", NOT_RUN, "it did not run") for gate in self._run.not_run
        ]
        cases += map(_violation_case, self._exemptions.violations)
        return CaseList("run", self._run.suite.root, self._run.summary, cases)

    def _result_case(self, result: Result) -> Case:
        from gatebench.running.findings import first_finding  # only the CI formats need it

        suite = self._run.suite
        path, line = None, None
        if result.verdict != Verdict.PASS:
            finding = first_finding(suite.root, plain(result.output))
            if finding:
                path, line = finding.path, finding.line
        return Case(
            group=result.gate,
            name=suite.gates[result.gate].title,
            status=self._status(result),
            word=result.verdict,
            message=cached_since(result) if result.is_cached else result.reason,
            output=result.output,
            seconds=result.seconds,
            path=path,
            line=line,
        )

    def _status(self, result: Result) -> CaseStatus:
        if result.verdict == Verdict.PASS:
            return "passed"
        if result.verdict in (Verdict.CRASHED, Verdict.UNMEASURABLE):
            return "error"
        if self._run.fails_the_build(result):
            return "failure"
        return "skipped"


def _violation_case(violation: Violation) -> Case:
    return Case(
        group="violations",
        name=f"{violation.kind} at {violation.place}",
        status="failure",
        word="VIOLATION",
        message=violation.message,
        path=violation.path,
        line=violation.line,
    )

"""Presents `gatebench prove`."""

from dataclasses import dataclass
from typing import Any

from gatebench.proving.judgement import ControlsReport, ProofStanding
from gatebench.proving.prove import ProveReport
from gatebench.proving.results import ControlResult
from gatebench.reports.formats import ReportFormat
from gatebench.reports.output import say, say_tail
from gatebench.reports.presenter import Presenter
from gatebench.text import one_line

_GLYPHS = {ProofStanding.FAILED: "✗", ProofStanding.UNPROVEN: "?", ProofStanding.PROVEN: "✓"}
_CONTROL_FIELDS = ("name", "ok", "reason", "sort", "hollow", "is_denied")


def print_controls(report_format: ReportFormat, report: ControlsReport) -> None:
    """Prints a gate's controls as soon as they have all run."""
    if not report_format.prints_text:
        return
    say(f"{_GLYPHS[report.standing]} {report.standing:<9} {one_line(report.gate.title)}")
    for control in report.results:
        say(f"    {_word(control):<6} {one_line(control.name)}: {control.reason}")
        if not control.ok:
            say_tail(control.output, 10, indent=6)
    if report.reason:
        say(f"    {report.reason}")


def _word(control: ControlResult) -> str:
    if control.is_denied:
        return "denied"
    if not control.ok:
        return "FAILED"
    if control.hollow:
        return "hollow"
    return "ok"


@dataclass(frozen=True)
class ProvePresenter(Presenter):
    """Its text is what follows the gates, which `print_controls` has printed already."""

    names_sandbox = True

    report: ProveReport

    def print_text(self) -> None:
        say(f"\n{self.report.summary}")

    def json_fields(self) -> dict[str, Any]:
        return {"gates": [_gate_fields(gate) for gate in self.report.gates]}


def _gate_fields(report: ControlsReport) -> dict[str, Any]:
    return {
        "id": report.gate.id,
        "proven": report.standing == ProofStanding.PROVEN,
        "controls": [_control_fields(control) for control in report.results],
    }


def _control_fields(control: ControlResult) -> dict[str, Any]:
    return {name: getattr(control, name) for name in _CONTROL_FIELDS}

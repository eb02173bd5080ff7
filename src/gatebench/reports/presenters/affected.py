"""Presents `gatebench affected`."""

from dataclasses import dataclass
from typing import Any

from gatebench.changes.affected_gates import AffectedReport
from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.text import one_line


@dataclass(frozen=True)
class AffectedPresenter(Presenter):
    """Its text is a line for each gate, with why it would rerun."""

    report: AffectedReport

    def print_text(self) -> None:
        for gate_id, why in self.report.reasons.items():
            say(one_line(f"{self.report.suite.gates[gate_id].title}: {why}"))
        say(self.report.summary)

    def json_fields(self) -> dict[str, Any]:
        return {"gates": [{"id": gate_id, "why": why} for gate_id, why in self.report.reasons.items()]}

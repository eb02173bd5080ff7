"""Presents `gatebench eval`."""

from dataclasses import dataclass
from typing import Any

from gatebench.evals.report import EvalReport
from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter


@dataclass(frozen=True)
class EvalPresenter(Presenter):
    """Its text is one line: the decision, and the rates behind it."""

    report: EvalReport

    def print_text(self) -> None:
        say(f"eval: {self.report.decision}: {self.report.reason}")

    def json_fields(self) -> dict[str, Any]:
        found = self.report.comparison
        return {
            "decision": self.report.decision,
            "reason": self.report.reason,
            "baseline": float(found.baseline),
            "current": float(found.current),
            "drop": float(found.drop),
            "band": float(found.band),
            "cases": found.cases,
            "hard_failures": found.hard_failures,
            "band_too_wide": found.band_too_wide,
        }

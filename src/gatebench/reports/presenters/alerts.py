"""Presents `gatebench alerts`."""

from dataclasses import dataclass
from typing import Any

from gatebench.history.queries import AlertsReport
from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.reports.presenters.results import title_of
from gatebench.suite.model import Suite


@dataclass(frozen=True)
class AlertsPresenter(Presenter):
    """Its text is a line for each rule that fires."""

    suite: Suite
    report: AlertsReport

    def print_text(self) -> None:
        for alert in self.report.alerts:
            say(f"! {alert.rule:<8} {title_of(self.suite, alert.gate)}: {alert.message}")
        say(self.report.summary)

    def json_fields(self) -> dict[str, Any]:
        return {"alerts": [alert._asdict() for alert in self.report.alerts], "not_run": self.report.not_run}

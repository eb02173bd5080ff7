"""`gatebench alerts`"""

import click

from gatebench.cli import options
from gatebench.errors import UserError
from gatebench.history.queries import alerts_report
from gatebench.reports.formats import FORMATS, ReportFormat, show
from gatebench.reports.output import emit
from gatebench.reports.presenters.alerts import AlertsPresenter


@click.command()
@options.gate_selection
@click.option("--prometheus-rules", "rules", is_flag=True, help="Print the same two rules for Prometheus.")
@options.format_option()
def command(names: tuple[str, ...], tags: tuple[str, ...], rules: bool, report_format: ReportFormat) -> int:
    """Say which gates are going dark.

    Their `run`s keep ending INCONCLUSIVE or UNMEASURABLE. Exit 1 while a rule fires, else 3 with no
    `run` in 7 days, else 0.

    \b
    Rules:
      burst     2 such runs in 6 hours
      chronic   25% or more of at least 4 runs in 7 days

    \b
    Examples:
      gatebench alerts
      gatebench alerts --prometheus-rules > gatebench.rules.yml
    """
    if rules:
        from gatebench.history.metrics import prometheus_rules

        if names or tags or report_format != FORMATS["text"]:
            raise UserError(
                "--prometheus-rules prints YAML for every gate; it takes no GATE, --tag or --format"
            )
        emit(prometheus_rules().rstrip())
        return 0
    suite = options.current_suite()
    report = alerts_report(suite, suite.select(names, tags))
    show(AlertsPresenter(suite, report), report_format)
    return report.exit_code

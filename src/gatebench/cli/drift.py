"""`gatebench drift`"""

import click

from gatebench.cli import options
from gatebench.history.queries import drift_report
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.presenters.history import DriftPresenter


@click.command()
@options.gate_selection
@click.option("--days", type=click.IntRange(1, 36500), metavar="N", help="Only changes in the last N days.")
@click.option("--limit", type=click.IntRange(min=1), default=100, metavar="N", help="The newest N (100).")
@options.format_option()
def command(
    names: tuple[str, ...], tags: tuple[str, ...], days: int | None, limit: int, report_format: ReportFormat
) -> None:
    """List changes of verdict between `run`s, loudest first.

    Results from the workbench do not count. A change is news, not a failure: the exit code is 0.

    \b
    Examples:
      gatebench drift
      gatebench drift links --days 7 --format json
    """
    suite = options.current_suite()
    report = drift_report(suite, suite.select(names, tags), days, limit)
    show(DriftPresenter(suite, report), report_format)

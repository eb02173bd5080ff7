"""`gatebench history`"""

import click

from gatebench.cli import options
from gatebench.history.queries import history_report
from gatebench.history.store import ROOM, Origin
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.presenters.history import HistoryPresenter


@click.command()
@click.argument("gate", required=False, shell_complete=options.complete_gates)
@click.option("--limit", type=click.IntRange(1, 10**9), default=100, metavar="N", help="The newest N (100).")
@click.option("--origin", type=click.Choice(list(ROOM)), help="Only what `run`, or the workbench, made.")
@click.option("--output", "with_output", is_flag=True, help="Show each result's last lines of output.")
@options.format_option()
def command(
    gate: str | None, limit: int, origin: Origin | None, with_output: bool, report_format: ReportFormat
) -> None:
    """List stored results, newest first.

    \b
    Examples:
      gatebench history
      gatebench history speed --origin run --limit 5 --output
    """
    suite = options.current_suite()
    show(HistoryPresenter(suite, history_report(suite, gate, origin, limit), with_output), report_format)

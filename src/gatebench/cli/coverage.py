"""`gatebench coverage`"""

import click

from gatebench.changes.coverage import observe_coverage
from gatebench.cli import options
from gatebench.cli.interrupt import run_async
from gatebench.history.store import History
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import warn
from gatebench.reports.presenters.coverage import CoveragePresenter


@click.command()
@options.gate_selection
@click.option("--all", "in_full", is_flag=True, help="List every unread file.")
@options.jobs_option
@options.format_option()
@options.sandbox_option
def command(
    names: tuple[str, ...],
    tags: tuple[str, ...],
    in_full: bool,
    jobs: int | None,
    report_format: ReportFormat,
) -> None:
    """List the tracked files that no gate reads, the odd ones out first.

    It runs each gate whose reads are not known already. Exit 0, whatever it finds.

    \b
    Examples:
      gatebench coverage
      gatebench coverage lint --all
    """
    suite = options.current_suite()
    gates = suite.select(names, tags)
    measuring = History(suite.root, warn).measuring_gates()
    named = suite.select(names, ()) if names else []
    report = run_async(observe_coverage(suite.root, gates, named, jobs or suite.jobs, measuring, warn))
    show(CoveragePresenter(report, in_full), report_format)

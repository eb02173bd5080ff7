"""`gatebench affected`"""

from pathlib import Path

import click

from gatebench.changes.affected_gates import affected_by_paths
from gatebench.cli import options
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import warn
from gatebench.reports.presenters.affected import AffectedPresenter


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@options.format_option()
def command(paths: tuple[Path, ...], report_format: ReportFormat) -> None:
    """List the gates that a change to these paths would rerun, and why.

    \b
    Examples:
      gatebench affected app/clock.py
      gatebench affected catalog/ --format json
    """
    report = affected_by_paths(options.current_suite(), options.start_folder(), paths, warn)
    show(AffectedPresenter(report), report_format)

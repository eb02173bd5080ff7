"""`gatebench calibrate`"""

import click

from gatebench.cli import options
from gatebench.history.queries import calibration_report
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.presenters.calibrate import CalibrationPresenter


@click.command()
@click.argument("name", metavar="GATE", shell_complete=options.complete_gates)
@options.format_option()
def command(name: str, report_format: ReportFormat) -> int:
    """Propose a gate's `min_condition` from its past readings.

    It goes by the conditions under which readings cleared. Only `run`s count: an idle workbench is
    not where the gate measures. Exit 3 with fewer than 20 such readings.

    \b
    Examples:
      gatebench calibrate speed
    """
    suite = options.current_suite()
    [gate] = suite.select([name])
    report = calibration_report(suite, gate)
    show(CalibrationPresenter(report), report_format)
    return report.exit_code

"""`gatebench unblock`"""

import click

from gatebench.cli import options
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.presenters.blocks import UnblockPresenter
from gatebench.suite.edits import lift_block


@click.command()
@click.argument(
    "gate_id", metavar="GATE", shell_complete=options.completing(lambda suite: list(suite.blocks))
)
@options.format_option()
def command(gate_id: str, report_format: ReportFormat) -> None:
    """Lift a gate's block, or one whose gate is gone.

    Every other line of gatebench.toml stays as it was.

    \b
    Examples:
      gatebench unblock catalog
    """
    lift_block(options.current_root(), gate_id)
    show(UnblockPresenter(gate_id), report_format)

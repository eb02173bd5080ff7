"""`gatebench block`"""

from datetime import datetime

import click

from gatebench.cli import options
from gatebench.errors import UserError
from gatebench.exemptions.blocks import BlockFieldError, new_block
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.presenters.blocks import BlockPresenter
from gatebench.suite.edits import set_block


@click.command()
@click.argument("gate_id", metavar="GATE", shell_complete=options.complete_gates)
@click.option("--reason", required=True, metavar="TEXT", help="Who or what the gate is waiting on.")
@click.option("--expect", metavar="TEXT", help="Excuse only a failure that prints TEXT.")
@click.option("--owner", metavar="TEXT", help="Who can lift it.")
@click.option(
    "--until", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Its last day, as 2027-01-31."
)
@options.format_option()
def command(
    gate_id: str,
    reason: str,
    expect: str | None,
    owner: str | None,
    until: datetime | None,
    report_format: ReportFormat,
) -> None:
    """Declare that a gate is red and waiting on a person.

    Its failure then counts as BLOCKED, and its pass as STALE_BLOCK. A block that the gate already
    has is replaced. Every other line of gatebench.toml stays as it was.

    \b
    Examples:
      gatebench block catalog --reason "Legal is reviewing row 12" --expect "row 12"
      gatebench block links --reason "The feed is down" --owner ops --until 2027-01-31
    """
    suite = options.current_suite()
    [gate] = suite.select([gate_id])
    try:
        block = new_block(reason.strip(), expect, owner, until.date() if until else None)
    except BlockFieldError as error:
        raise UserError(f"--{error}") from error
    set_block(suite.root, gate.id, block)
    show(BlockPresenter(gate, block), report_format)

"""`gatebench prove`"""

from functools import partial

import click

from gatebench.cli import options
from gatebench.cli.interrupt import run_async
from gatebench.cli.trial_session import open_trial_session
from gatebench.proving.prove import prove_gates
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import warn
from gatebench.reports.presenters.prove import ProvePresenter, print_controls


@click.command()
@options.gate_selection
@options.jobs_option
@options.format_option()
@options.sandbox_option
def command(
    names: tuple[str, ...], tags: tuple[str, ...], jobs: int | None, report_format: ReportFormat
) -> int:
    """Run the gates' controls, faults, needs and tools in a sandbox.

    Exit 1 if one fails, else 3 if nothing shows that a gate can turn red, else 0.

    \b
    Examples:
      gatebench prove
      gatebench prove catalog --format json
    """
    suite = options.current_suite()
    gates = suite.select(names, tags)
    with open_trial_session(suite, jobs) as session:
        report = run_async(prove_gates(session, gates, partial(print_controls, report_format), warn))
    show(ProvePresenter(report), report_format)
    return report.exit_code

"""`gatebench exemptions`"""

import click
from msgspec.structs import replace

from gatebench.cli import options
from gatebench.exemptions.inventory import InventoryScanner
from gatebench.exemptions.markers import Marker, MarkerUse
from gatebench.exemptions.report import ExemptionsReport, judge_exemptions
from gatebench.exemptions.since import changes_since
from gatebench.repo.git import why_git_refuses
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import warn
from gatebench.reports.presenters.exemptions import ExemptionsPresenter
from gatebench.suite.model import Suite


@click.command()
@click.option("--since", "ref", metavar="REF", help="Show what was added and removed since REF.")
@click.option("--unused", is_flag=True, help="Try each marker and each `accept` in a sandbox.")
@click.option("--all", "foreign", is_flag=True, help="Add other tools' suppressions, such as noqa.")
@options.format_option()
@options.sandbox_option
def command(ref: str | None, unused: bool, foreign: bool, report_format: ReportFormat) -> int:
    """List what this repository has excused: markers, blocks and baselines.

    Exits 1 for a violation, such as a marker with no reason, or for an unused marker or `accept`.

    \b
    Examples:
      gatebench exemptions
      gatebench exemptions --since origin/main   what does this branch excuse?
      gatebench exemptions --unused              which markers excuse nothing?
      gatebench exemptions --all --format json
    """
    suite = options.current_suite()
    if unused:
        _audit_what_accepts(suite)
    report = judge_exemptions(suite, InventoryScanner(suite, foreign).scan())
    if ref is not None:
        report = replace(report, changes=changes_since(suite, report.inventory, ref))
    for warning in report.idle_patterns:
        warn(warning)
    if unused:
        report = replace(report, marker_uses=_try_markers(report))
    elif refusal := why_git_refuses(suite.root):
        warn(refusal)
    show(ExemptionsPresenter(report), report_format)
    return report.exit_code


def _audit_what_accepts(suite: Suite) -> None:
    """An audit remembers what each `accept` excuses."""
    from gatebench.audit.auditor import DEFAULT_BUDGET, audit_gates
    from gatebench.cli.interrupt import run_async
    from gatebench.cli.trial_session import open_trial_session

    if gates := [gate for gate in suite.gates.values() if gate.accept]:
        with open_trial_session(suite) as session:
            run_async(
                audit_gates(
                    session,
                    gates,
                    suite.exemptions,
                    (),
                    DEFAULT_BUDGET,
                    lambda *_: None,
                    lambda _: None,
                    warn,
                )
            )


def _try_markers(report: ExemptionsReport) -> dict[Marker, MarkerUse]:
    # Only --unused runs anything, so only it loads these.
    from gatebench.cli.interrupt import run_async
    from gatebench.cli.trial_session import open_trial_session
    from gatebench.proving.unused_markers import try_markers

    with open_trial_session(report.suite) as session:
        return run_async(try_markers(session, report.suite, report.inventory.markers))

"""`gatebench review`"""

from pathlib import Path

import click

from gatebench.cli import options
from gatebench.cli.audit import budget_option
from gatebench.cli.interrupt import run_async
from gatebench.cli.trial_session import open_trial_session
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.presenters.review import ReviewPresenter
from gatebench.reports.progress import GateProgress
from gatebench.review.gate_review import ReviewOptions
from gatebench.review.reviewer import Reviewer


@click.command()
@click.option("--since", "ref", required=True, metavar="REF", help="Compare with the merge base of REF.")
@click.option("--strict", is_flag=True, help="Exit 1 for anything loosened too.")
@click.option(
    "--gate",
    "names",
    multiple=True,
    metavar="GATE",
    shell_complete=options.complete_gates,
    help="Try GATE too, changed or not, and audit it even if it is not watched.",
)
@click.option("--rules", is_flag=True, help="Look for new survivors among the rules too.")
@click.option("--noqa", is_flag=True, help="Count other tools' suppressions as markers too.")
@budget_option
@options.jobs_option
@options.format_option(for_ci=True)
@options.junit_options
@options.sandbox_option
def command(
    ref: str,
    strict: bool,
    names: tuple[str, ...],
    rules: bool,
    noqa: bool,
    budget: float,
    jobs: int | None,
    report_format: ReportFormat,
    junit: Path | None,
    junit_places: bool,
) -> int:
    """Find out whether a change loosens the checks, or breaks one.

    It runs only the gates that the change touches. What was so at the merge base fails nothing.
    Exit 1 for anything broken, else 3 if something could not be told, else 0.

    \b
    Examples:
      gatebench review --since HEAD          your uncommitted edits
      gatebench review --since origin/main --format github
    """
    suite = options.current_suite()
    suite.select(names)
    reviewer = Reviewer(suite, ref, ReviewOptions(budget, names, rules or suite.rules, noqa, strict))
    progress = GateProgress("review", len(reviewer.to_try))
    with open_trial_session(suite, jobs) as session, progress.bar:
        report = run_async(reviewer.finish(session, progress.on_step, progress.on_done))
    show(ReviewPresenter(report, suite.root), report_format, junit=junit, junit_places=junit_places)
    return report.exit_code

"""`gatebench mutate`"""

from functools import partial
from pathlib import Path

import click

from gatebench.cli import options
from gatebench.cli.interrupt import run_async
from gatebench.cli.trial_session import open_trial_session
from gatebench.errors import UserError
from gatebench.proving import selection
from gatebench.proving.mutate import list_sites, mutate_gates
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import say, warn
from gatebench.reports.presenters.mutate import MutatePresenter, SiteListPresenter
from gatebench.reports.progress import mutant_progress


@click.command()
@options.gate_selection
@click.option(
    "--site", "places", multiple=True, metavar="PATH:LINE", help="Only the sites at PATH:LINE[:COLUMN]."
)
@click.option("--rules", is_flag=True, help="Also silence each finding that a gate records, one at a time.")
@click.option("--list", "only_list", is_flag=True, help="List the sites, and run nothing.")
@click.option("--since", "ref", metavar="REF", help="Only gates whose sources or controls changed since REF.")
@click.option("--shard", metavar="K/N", help="Only the Kth of N shares of the sites, counted from 1.")
@click.option("--verbose", "-v", is_flag=True, help="Show killed mutants too, as --site does.")
@options.jobs_option
@options.format_option(for_ci=True)
@options.junit_options
@options.sandbox_option
def command(
    names: tuple[str, ...],
    tags: tuple[str, ...],
    places: tuple[str, ...],
    rules: bool,
    only_list: bool,
    ref: str | None,
    shard: str | None,
    verbose: bool,
    jobs: int | None,
    report_format: ReportFormat,
    junit: Path | None,
    junit_places: bool,
) -> int:
    """Make each failure path report success in a sandbox, and see whether a control notices.

    Exit 1 for a survivor, else 3 where there is no answer, else 0.

    \b
    Examples:
      gatebench mutate catalog --rules
      gatebench mutate --site scripts/check_catalog.py:42
      gatebench mutate --since origin/main --shard 1/4 --format github
    """
    if only_list and (junit or report_format.for_ci):
        raise UserError("--list runs nothing, so it has no JUnit or GitHub report")
    suite = options.current_suite()
    notify = partial(say, err=True)
    chosen = selection.all_sites(suite.root, suite.select(names, tags), with_rules=rules or suite.rules)
    if places:
        chosen = selection.at_places(chosen, places, suite.root, options.start_folder())
    if ref is not None:
        chosen = selection.changed_since_ref(chosen, suite, ref, notify)
    if shard is not None:
        chosen = selection.in_shard(chosen, shard, notify)
    if only_list:
        show(SiteListPresenter(list_sites(suite, chosen), suite.root), report_format)
        return 0

    total = sum(len(one.sites) for one in chosen)
    with open_trial_session(suite, jobs) as session, mutant_progress(total) as on_mutant:
        report = run_async(mutate_gates(session, suite, chosen, on_mutant, warn))
    presenter = MutatePresenter(report, suite.root, with_killed=verbose or bool(places))
    show(presenter, report_format, junit=junit, junit_places=junit_places)
    return report.exit_code

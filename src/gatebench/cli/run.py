"""`gatebench run`"""

from functools import partial
from pathlib import Path

import click

from gatebench.cli import options
from gatebench.cli.interrupt import run_async
from gatebench.exemptions.inventory import InventoryScanner
from gatebench.exemptions.report import judge_exemptions
from gatebench.history.alerts import firing
from gatebench.history.recorded_run import run_and_record
from gatebench.history.store import History
from gatebench.repo.git import toplevel
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import say, warn, write_report
from gatebench.reports.presenters.run import RunPresenter, print_result
from gatebench.running.run_report import RunReport
from gatebench.suite.load import NoSuiteError, load_suite
from gatebench.suite.model import Suite
from gatebench.trials.scratch_directory import remove_abandoned


@click.command()
@options.gate_selection
@click.option("--fail-fast", is_flag=True, help="Stop at the first gate that fails.")
@click.option("--no-inventory", is_flag=True, help="Leave out the list of exemptions.")
@click.option("--registry", type=click.Path(path_type=Path), metavar="PATH", help="Use this registry.")
@click.option("--since", "ref", metavar="REF", help="Only the gates that changes since REF affect.")
@click.option("--cached", is_flag=True, help="Skip each gate whose last PASS still stands.")
@options.jobs_option
@click.option("--strict", is_flag=True, help="Fail on anything but PASS.")
@options.format_option(for_ci=True)
@options.junit_options
@click.option(
    "--metrics", type=click.Path(path_type=Path), metavar="FILE", help="Also write Prometheus counters."
)
@options.sandbox_option
def command(
    names: tuple[str, ...],
    tags: tuple[str, ...],
    fail_fast: bool,
    no_inventory: bool,
    registry: Path | None,
    ref: str | None,
    cached: bool,
    jobs: int | None,
    strict: bool,
    report_format: ReportFormat,
    junit: Path | None,
    junit_places: bool,
    metrics: Path | None,
) -> int:
    """Run the gates once, in parallel.

    Exit 1 for a failure or a violation, else 3 if a gate could not look, else 0.
    Exit 2 if the suite is unusable.

    \b
    Examples:
      gatebench run
      gatebench run --tag fast --since origin/main
      gatebench run --cached
      gatebench run --format github --junit gates.xml
    """
    suite = _suite(registry)
    gates = selected = suite.select(names, tags)
    for warning in suite.warnings:
        warn(warning)
    if ref is not None:
        from gatebench.changes.affected_gates import affected_since

        gates = affected_since(suite, selected, ref, notify=partial(say, err=not report_format.prints_text))

    remove_abandoned()
    history = History(suite.root, warn)
    on_result = partial(print_result, suite, report_format)
    running = run_and_record(
        suite,
        gates,
        history,
        on_result,
        warn,
        jobs=jobs or suite.jobs,
        fail_fast=fail_fast,
        strict=strict,
        cached=cached,
    )
    results = run_async(running)

    # The scan comes after the gates, so that it skews no gate's readings.
    affected_ids = {gate.id for gate in gates}
    unaffected = [gate for gate in selected if gate.id not in affected_ids]
    exemptions = judge_exemptions(suite, InventoryScanner(suite).scan(), unaffected)
    with_inventory = report_format.prints_text and not no_inventory
    for warning in exemptions.idle_patterns:
        warn(warning)
    if not with_inventory:  # the inventory lists them itself
        for warning in exemptions.not_searched:
            warn(warning)

    report = RunReport(suite, gates, results, len(exemptions.violations), strict)
    presenter = RunPresenter(report, exemptions, firing(history, suite.gates), with_inventory=with_inventory)
    other_files = []
    if metrics:
        other_files.append(partial(_write_metrics, metrics, suite, history))
    show(presenter, report_format, junit=junit, junit_places=junit_places, other_files=other_files)
    return report.exit_code


def _suite(registry: Path | None) -> Suite:
    """The suite here. With a registry of its own, it needs no gatebench.toml."""
    if registry is None:
        return options.current_suite()
    start = options.start_folder()
    try:
        root = options.current_root()
    except NoSuiteError:
        root = toplevel(start.resolve()) or start.resolve()
    return load_suite(root, str((start / registry).resolve()))


def _write_metrics(path: Path, suite: Suite, history: History) -> None:
    from gatebench.history.metrics import metrics_text

    write_report(path, metrics_text(suite, history))

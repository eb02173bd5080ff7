"""`gatebench init`"""

import os
import sys
from pathlib import Path

import click

from gatebench.cli import options
from gatebench.discovery import (
    Discovery,
    compare_with_suite,
    discover,
    init_root,
    refuse_existing,
    render_config,
    update_config,
    write_config,
)
from gatebench.errors import UserError
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import say, warn
from gatebench.reports.presenters.init import GapsPresenter, InitPresenter, print_discovery
from gatebench.suite.load import load_suite
from gatebench.suite.model import Suite
from gatebench.suite.registry import USUAL_PLACES
from gatebench.suite.schema import CONFIG_NAME


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Write the file without asking.")
@click.option("--update", is_flag=True, help="Add what is new to the file. No line that is there changes.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if CI runs a check that the suite lacks.")
@options.format_option()
def command(yes: bool, update: bool, check: bool, report_format: ReportFormat) -> int:
    """Write a gatebench.toml from the checks that are already here.

    Starts from what CI runs, and adds pre-commit hooks and scripts that are named like checks.
    It runs none of them, and never overwrites.

    \b
    Examples:
      gatebench init                 show what was found, then ask
      gatebench init --yes           write it without asking
      gatebench init --update        add the checks that are new
      gatebench init --check         in CI: has the suite kept up?
      gatebench init --format json   what was found, for a program
    """
    if update and check:
        raise click.UsageError("--check writes nothing, so it cannot go with --update")
    root = init_root(options.start_folder())
    if check:
        gaps = compare_with_suite(root, _suite_at(root), only_ci=True)
        show(GapsPresenter(root, gaps, is_update=False), report_format)
        return gaps.exit_code
    if update and os.path.lexists(root / CONFIG_NAME):
        _update(root, report_format)
    else:
        _start(root, report_format, yes=yes or update)
    return 0


def _suite_at(root: Path) -> Suite | None:
    is_declared = any(os.path.lexists(root / name) for name in (CONFIG_NAME, *USUAL_PLACES))
    return load_suite(root) if is_declared else None


def _update(root: Path, report_format: ReportFormat) -> None:
    gaps = compare_with_suite(root, load_suite(root), only_ci=False)
    refusal = update_config(root, gaps, [gate.id for gate in gaps.new if gate.ticked])
    show(GapsPresenter(root, gaps, is_update=True), report_format)
    if refusal:
        warn(refusal)


def _start(root: Path, report_format: ReportFormat, *, yes: bool) -> None:
    refuse_existing(root)
    found = discover(root)
    if report_format.prints_text:
        print_discovery(found)
    refusal = _why_not_write(found, root, yes=yes, may_ask=report_format.prints_text)
    if not refusal:
        write_config(root, render_config(found, found.ticked))
    show(InitPresenter(root, found, written=not refusal), report_format)
    if refusal:
        raise UserError(refusal)
    advice = "Read its commands, then try `gatebench`."
    say(f"Wrote {root / CONFIG_NAME}. {advice}", err=not report_format.prints_text)


def _why_not_write(found: Discovery, root: Path, *, yes: bool, may_ask: bool) -> str | None:
    """None if the config is to be written. It asks the user, unless `yes` has answered already."""
    if not found.gates:
        return (
            f"found no gate in {root}, and wrote nothing. Searched for {found.searched}.\n"
            f'To start by hand, put this in {CONFIG_NAME}:\n\n  [gates.NAME]\n  run = "COMMAND"'
        )
    if not found.ticked:
        return (
            "no gate is ticked, so nothing was written; install what is missing, or tick one in `gatebench`"
        )
    if yes:
        return None
    if not (may_ask and sys.stdin and sys.stdin.isatty()):
        return f"nothing was written; pass --yes to write {root / CONFIG_NAME}"
    say(f"Write {root / CONFIG_NAME}? [y/N]", err=True)
    if sys.stdin.readline().strip().lower() in ("y", "yes"):
        return None
    return "nothing was written"

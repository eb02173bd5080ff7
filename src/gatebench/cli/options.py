"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gatebench.errors import UserError
from gatebench.reports.output import warn
from gatebench.suite.load import find_root, is_in_another_clone, load_suite
from gatebench.suite.model import Suite
from gatebench.trials.backend import BACKEND_VARIABLE, Backend


def _remember_folder(context: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder is not None:
        context.meta["gatebench.folder"] = folder


folder_option = click.option(
    "-C",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    expose_value=False,
    is_eager=True,
    callback=_remember_folder,
    help="Look for the suite from DIR upward.",
)


def start_folder(context: click.Context | None = None) -> Path:
    """The folder that `-C` gave, or else the current one."""
    folder: Path = (context or click.get_current_context()).meta.get("gatebench.folder", Path())
    return folder


def current_root() -> Path:
    root = find_root(start_folder())
    if is_in_another_clone(start_folder(), root):
        warn(f"this is the suite of {root}, outside this repository; `gatebench init` writes one here")
    return root


def current_suite() -> Suite:
    return load_suite(current_root())


def completing(
    names: Callable[[Suite], list[str]],
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """A shell completer that offers these names of the suite, and nothing where no suite loads."""

    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        try:
            suite = load_suite(find_root(start_folder(context)))
            return [name for name in names(suite) if name.startswith(typed)]
        except UserError:
            return []

    return complete


complete_gates = completing(lambda suite: list(suite.gates))
complete_tags = completing(lambda suite: sorted({tag for gate in suite.gates.values() for tag in gate.tags}))

tag_option = click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="TAG",
    shell_complete=complete_tags,
    help="Take the gates with TAG.",
)
jobs_option = click.option("--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Run N at a time.")


def junit_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds the parameters `junit` and `junit_places`."""
    file = click.option(
        "--junit", type=click.Path(path_type=Path), metavar="FILE", help="Also write JUnit XML to FILE."
    )
    places = click.option(
        "--junit-places", is_flag=True, help="Add `file` and `line` to it; Jenkins refuses those."
    )
    return file(places(command))


def gate_selection[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds the parameters `names` and `tags`, for `Suite.select`."""
    names = click.argument("names", nargs=-1, metavar="[GATE]...", shell_complete=complete_gates)
    return names(tag_option(command))


def format_option[Command: Callable[..., Any]](*, for_ci: bool = False) -> Callable[[Command], Command]:
    """Adds the parameter `report_format`. With `for_ci`, the formats for CI are offered too."""
    from gatebench.reports.formats import FORMATS  # the workbench has no report, and does not load them

    names = [name for name, report_format in FORMATS.items() if for_ci or not report_format.for_ci]
    return click.option(
        "--format",
        "report_format",
        type=click.Choice(names),
        default="text",
        callback=lambda context, parameter, name: FORMATS.get(name),
        help="How to report.",
    )


def _disable_sandbox(context: click.Context, _: click.Parameter, is_given: bool) -> None:
    if is_given:
        os.environ[BACKEND_VARIABLE] = Backend.NONE


sandbox_option = click.option(
    "--no-sandbox",
    is_flag=True,
    expose_value=False,
    callback=_disable_sandbox,
    help="Use unconfined copies, from which a gate can change your files.",
)
poll_option = click.option("--poll", is_flag=True, help="Look for changes by polling, as on a network drive.")

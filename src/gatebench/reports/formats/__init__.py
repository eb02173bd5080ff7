"""The report formats.

To add one, write a module in this package with a function `write(presenter)`, and add a row to FORMATS.
JUnit has no row: it goes to a file of its own, with `--junit`, beside any format.
"""

import importlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from msgspec import Struct

from gatebench.reports.output import Writer, write_each
from gatebench.reports.presenter import Presenter


class ReportFormat(Struct, frozen=True, kw_only=True):
    """One value of `--format`."""

    # The module of this package that writes it. It is imported only when it is used.
    module: str | None = None
    # The text report is printed too. Otherwise stdout is the format's alone, and progress goes to stderr.
    prints_text: bool = False
    # It is made from `Presenter.case_list`, so only `run`, `audit`, `mutate` and `review` offer it.
    for_ci: bool = False


FORMATS = {
    "text": ReportFormat(prints_text=True),
    "json": ReportFormat(module="json"),
    "github": ReportFormat(module="github", prints_text=True, for_ci=True),
}


def show(
    presenter: Presenter,
    report_format: ReportFormat,
    *,
    junit: Path | None = None,
    junit_places: bool = False,
    other_files: Iterable[Writer] = (),
) -> None:
    """Writes a command's report in the format that was asked for, and then its files."""
    if report_format.prints_text:
        presenter.print_text()
    writers: list[Writer] = []
    if report_format.module:
        module = importlib.import_module(f"{__name__}.{report_format.module}")
        writers.append(partial(module.write, presenter))
    if junit:
        from gatebench.reports.formats.junit import write_junit

        writers.append(partial(write_junit, presenter, junit, with_places=junit_places))
    write_each([*writers, *other_files])

"""`--format github`: annotations in the log, and a table in the step's summary."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gatebench.errors import UserError
from gatebench.repo.git import toplevel
from gatebench.reports.output import emit, write_each
from gatebench.reports.presenter import NOT_RUN, Case, Presenter
from gatebench.text import one_line, plain, tail

_LOUDEST_FIRST = ("failure", "error", "skipped", "passed")
_ANNOTATION_LEVELS = {"failure": "error", "error": "error", "skipped": "warning"}
# GitHub drops a step's whole summary above 1 MiB. Half is left for the step's other commands.
_SUMMARY_BYTES = 512 * 1024
# What Markdown, HTML, a mention or an emoji code would take for its own.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#]|:(?=\S)")


def write(presenter: Presenter) -> None:
    found = presenter.case_list()
    write_each(
        [
            partial(_annotate, found.root, found.cases),
            partial(append_step_summary, found.summary, found.cases),
        ]
    )


def _loudest_first(cases: Sequence[Case]) -> list[Case]:
    """Sorts failures to the front, since GitHub shows only the first ten annotations of a kind."""
    return sorted(cases, key=lambda case: _LOUDEST_FIRST.index(case.status))


def _annotate(root: Path, cases: Sequence[Case]) -> None:
    """Prints a workflow command for each case that ran and did not pass."""
    top = toplevel(root) or root
    for case in _loudest_first(cases):
        if case.status == "passed" or case.word == NOT_RUN:
            continue
        properties = {"title": one_line(f"{case.word}: {case.name}")}
        if case.path:
            properties["file"] = os.path.relpath(root / case.path, top)
        if case.path and case.line:
            properties["line"] = str(case.line)
        fields = ",".join(f"{key}={_escape_property(value)}" for key, value in properties.items())
        lines = [one_line(case.message)[:1000], *(line[:300] for line in tail(case.output, 10))]
        message = _escape_message("\n".join(lines))
        emit(f"::{_ANNOTATION_LEVELS[case.status]} {fields}::{message}")


def _escape_message(text: str) -> str:
    """Escapes text for a workflow command, and breaks up any command of the older form in it."""
    escaped = plain(text).replace("%", "%25").replace("\n", "%0A")
    return re.sub(r"##(?=(?:vso)?\[)", "## ", escaped)


def _escape_property(text: str) -> str:
    return _escape_message(text).replace(":", "%3A").replace(",", "%2C")


def append_step_summary(heading: str, cases: Sequence[Case]) -> None:
    """Adds a table of the cases to the file that GITHUB_STEP_SUMMARY names, if it is set."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    lines = [f"### {_cell(heading)}", "", "| Result | What | Why |", "|---|---|---|", *_rows(cases), "", ""]
    try:
        with open(path, "a", encoding="utf-8") as summary:
            summary.write("\n".join(lines))
    except OSError as error:
        raise UserError(f"{path}: the step summary could not be written: {error.strerror}") from error


def _rows(cases: Sequence[Case]) -> list[str]:
    """A row for each case, as far as there is room."""
    rows: list[str] = []
    size = 0
    for case in _loudest_first(cases):
        row = f"| {case.word} | {_cell(case.name)} | {_why(case)} |"
        size += len(row.encode()) + 1
        if size > _SUMMARY_BYTES:
            rows.append(f"| … | {len(cases) - len(rows)} more | see the log |")
            break
        rows.append(row)
    return rows


def _why(case: Case) -> str:
    """The case's message and, unless it passed, the end of its output. An exit code alone tells little."""
    parts = [_cell(case.message)]
    if case.status != "passed":
        parts += [f"<code>{_cell(line[:300])}</code>" for line in tail(case.output, 5) if line.strip()]
    return "<br>".join(parts)


def _cell(text: str) -> str:
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", one_line(text)[:1000])

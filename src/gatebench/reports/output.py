"""Prints and writes. All that a command prints goes through here, so that a gate's text stays text."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from gatebench.errors import UserError
from gatebench.repo.atomic import write_atomically
from gatebench.text import plain, tail

# Writes one report. It raises UserError if it cannot.
Writer = Callable[[], None]

_COLOURS = {
    **dict.fromkeys(("REGRESSION", "CRASHED", "SURVIVED", "FAILED", "DEAD", "BROKEN"), "red"),
    **dict.fromkeys(("UNMEASURABLE", "INCONCLUSIVE", "STALE_BLOCK", "UNPROVEN", "DOUBT"), "yellow"),
    **dict.fromkeys(("LOOSENED", "UNKNOWN"), "yellow"),
    **dict.fromkeys(("PASS", "KILLED", "PROVEN", "HOLDS"), "green"),
    "BLOCKED": "blue",
}
_LEADING_WORD = re.compile(rf"^\S {{1,2}}({'|'.join(_COLOURS)})\b")
# GitHub's runner obeys `::` after any indent, and `##[` anywhere in a line.
_WORKFLOW_COMMAND = re.compile(r"(?m)^([^\S\n]*):(?=:)|##(?=(?:vso)?\[)")


def say(text: str = "", *, err: bool = False) -> None:
    """Prints text, made safe. A verdict or outcome that starts the line, after its glyph, gets its colour."""
    safe = _WORKFLOW_COMMAND.sub(lambda found: f"{found[0]} ", plain(text))
    if not os.environ.get("NO_COLOR"):
        safe = _LEADING_WORD.sub(lambda word: click.style(word[0], fg=_COLOURS[word[1]], bold=True), safe)
    emit(safe, err=err)


def say_tail(output: str, lines: int, indent: int = 4) -> None:
    """Quotes the last lines of what a gate or a control printed."""
    for line in tail(output, lines):
        say(f"{' ' * indent}│ {line[:1000]}")


def warn(message: str) -> None:
    say(f"warning: {message}", err=True)


def emit(line: str, *, err: bool = False) -> None:
    """Prints a line that is already safe. A closed pipe is no error, so that it changes no exit code."""
    try:
        click.echo(line, err=err)
    except OSError as error:
        # Otherwise Python would fail again when it flushes the stream at exit.
        stream = sys.stderr if err else sys.stdout
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        click.get_current_context().meta["gatebench.unread"] = True
        if not err and not isinstance(error, BrokenPipeError):
            raise UserError(f"could not write the report: {error.strerror}") from error


def reader_has_gone() -> bool:
    """Whether printing has failed, as it does once the other end of a pipe is closed."""
    return bool(click.get_current_context().meta.get("gatebench.unread"))


def write_report(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        raise UserError(f"{path}: could not be written: {error.strerror}") from error
    written_reports().append(path)


def written_reports() -> list[Path]:
    """The files that this command has written with `write_report`."""
    reports: list[Path] = click.get_current_context().meta.setdefault("gatebench.written", [])
    return reports


def write_each(writers: Iterable[Writer]) -> None:
    """Calls every writer, even after one has failed: an old file would go on saying what it said."""
    failures = []
    for write in writers:
        try:
            write()
        except UserError as error:
            failures.append(str(error))
    if failures:
        raise UserError("; ".join(failures))

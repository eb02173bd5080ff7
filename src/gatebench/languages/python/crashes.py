"""How Python says that it could not start, or that a script broke."""

import os
import re

from gatebench.languages.errors import short_name
from gatebench.languages.failed_run import FailedRun, UncaughtError

_TRACEBACK = re.compile(r"(?m)^(?:  \+ Exception Group )?Traceback \(most recent call last\):\n")
_FIRST_FRAME = re.compile(r'[ |]+File "(.*)", line \d+, in (?:<module>|_run_module_as_main)\n')
_MAIN_FRAME = re.compile(r'File "(.*)", line \d+, in <module>')
_ERROR_LINE = re.compile(r"(?m)^(?:  \| )?([A-Za-z_][\w.<>]*)(?::.*)?$")
_SYNTAX_ERROR = re.compile(r'(?m)^  File "(.*)", line \d+\n(?:    .*\n)*((?:Syntax|Indentation|Tab)Error.*)')
_NO_MODULE = re.compile(r"(?m)^\S*python[\d.]*: (No module named .*|Error while finding module .*)")
_NO_FILE = re.compile(r"(?im)^\S*python[\d.]*: (can't open file '?([^':\n]+).*)")
# A frame's file, its line of source, and the marks that Python puts below the part of it that failed.
_FRAME = re.compile(r'(?m)^[ |]+File "(.*)", line \d+, in .*\n(?:( +\|? {4}.*|    .*)\n(?:([ |]+)[~^]+\n)?)?')
# Not 126 or 127, with which a shell says that it could not run the command.
_COMMAND_FAILED = re.compile(r"returned non-zero exit status (?!12[67]\b)")


def last_error(output: str) -> UncaughtError | None:
    *before, traceback = _TRACEBACK.split(output)
    error = _ERROR_LINE.search(traceback) if before else None
    frames = _FRAME.findall(traceback[: error.start()]) if error else []
    if not error or not frames:
        return None
    (path, line, before_marks), name = frames[-1], short_name(error[1])
    is_raised = (
        re.match(r"raise\b", line[len(before_marks) :])
        if before_marks
        else re.search(r"(^[ |]*|[:;] *)raise\b", line)
    )
    # An earlier traceback is that of the command itself.
    is_failed_command = (
        name == "CalledProcessError" and len(before) == 1 and _COMMAND_FAILED.search(traceback)
    )
    return UncaughtError(name, path, bool(is_raised), bool(is_failed_command))


def find_crash(run: FailedRun) -> str | None:
    return _did_not_start(run) or _syntax_error(run) or _uncaught_error(run)


def _did_not_start(run: FailedRun) -> str | None:
    missing = _NO_MODULE.search(run.last_lines)
    if missing and (run.ending.endswith(missing[0]) or not run.could_not_look):
        return missing[1]
    for found in _NO_FILE.finditer(run.ending):
        if os.path.basename(found[2]) in run.command or run.is_child(found[2]):
            return found[1]
    return None


def _syntax_error(run: FailedRun) -> str | None:
    for found in _SYNTAX_ERROR.finditer(run.ending):
        path, message = found.groups()
        is_own = run.is_script(path) and found.end() == len(run.ending)
        if is_own or (run.is_child(path) and not _TRACEBACK.search(run.ending)):
            return f"its script does not parse: {message}"
    return None


def _uncaught_error(run: FailedRun) -> str | None:
    """The error of the last traceback, unless it is a failed assertion or was caught and printed."""
    *before, traceback = _TRACEBACK.split(run.ending)
    # A traceback that was caught starts inside a function, or has more output after it.
    if not before or not _FIRST_FRAME.match(traceback):
        return None
    error, main = _ERROR_LINE.search(traceback), _MAIN_FRAME.search(traceback)
    if not error or error[1].endswith("AssertionError"):
        return None
    is_own = error.end() == len(traceback) or (main and run.is_script(main[1]))
    if (is_own and not run.ended_in_order) or (main and run.is_child(main[1])):
        return f"uncaught {error[0].lstrip(' |')}"
    return None

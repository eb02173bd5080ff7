"""Recognises the exits by which well-known tools say that they broke or did not look."""

import os
import re

from msgspec import Struct

from gatebench.commands.calls import main_calls
from gatebench.commands.scripts import is_python
from gatebench.running.result import Verdict
from gatebench.suite.model import Gate
from gatebench.text import tail

# A test runner's summary of failed tests. With several workers and `-x`, pytest then exits 2.
TESTS_FAILED = re.compile(
    r"(?m)^(?:[= ]*\d+ failed\b.* in \d|FAILED \((?:failures|errors)=|Tests: +\d+ failed)"
)
_MAKE_ERROR = re.compile(r"g?make\S*: \*\*\* \[.*\] Error (\d+)")
_SAYS_IT_FAILED = re.compile(r"(?i)^(g?make|p?npm|yarn)\b|fail|error|abort|crash|exit")
_NAMES_A_PLACE = re.compile(r"^\S+:\d")
_LINES_SEARCHED = 30


class ToolExit(Struct, frozen=True):
    """An exit code of a tool that reports no finding, and the verdict that it earns."""

    code: int
    # A pattern for a line that the tool prints with it.
    sign: str
    verdict: Verdict
    reason: str
    # If the command ends in this program, the code is enough.
    program: str | None = None
    # Under another exit code, the line may be what a gate has found and quotes.
    needs_its_code: bool = False


_EXITS = (
    ToolExit(
        2,
        r"!+ (Interrupted: \d+ errors? during collection|KeyboardInterrupt)",
        Verdict.CRASHED,
        "pytest was interrupted, or could not collect its tests",
        "pytest",
    ),
    ToolExit(3, r"INTERNALERROR>", Verdict.CRASHED, "pytest had an internal error", "pytest"),
    ToolExit(
        4,
        r"ERROR: (file or directory not found|not found|usage): |ImportError while loading conftest",
        Verdict.CRASHED,
        "pytest refused its arguments or settings",
        "pytest",
    ),
    ToolExit(
        5, r"[= ]*(no tests ran|\d+ deselected) in \d", Verdict.UNMEASURABLE, "pytest found no test", "pytest"
    ),
    ToolExit(5, r"NO TESTS RAN", Verdict.UNMEASURABLE, "unittest found no test", "unittest"),
    ToolExit(
        1,
        r"No tests? (files )?found, exiting with code 1",
        Verdict.UNMEASURABLE,
        "the test runner found no test",
    ),
    ToolExit(9, r"\S*node: bad option", Verdict.CRASHED, "node refused its arguments"),
    ToolExit(
        13, r"Warning: Detected unsettled top-level await", Verdict.CRASHED, "a top-level await never settled"
    ),
    ToolExit(2, r"\S*bash: [-+]\S+: invalid option", Verdict.CRASHED, "bash refused its arguments"),
    ToolExit(2, r"Oops! Something went wrong!", Verdict.CRASHED, "ESLint could not run"),
    ToolExit(
        1,
        r"An error has occurred: \w+Error|No hook with id `|\[ERROR\] `\S+` is not present in repository",
        Verdict.CRASHED,
        "pre-commit refused its arguments or settings",
    ),
    ToolExit(1, r"Executable `.*` not found$", Verdict.CRASHED, "pre-commit did not find the hook's program"),
    ToolExit(
        3, r"An unexpected error has occurred: ", Verdict.UNMEASURABLE, "pre-commit could not set the hook up"
    ),
    ToolExit(2, r"ruff failed$", Verdict.CRASHED, "ruff could not run"),
    ToolExit(
        2,
        r"[\w. -]+: error: (unrecognized arguments|the following arguments are required|argument \S+:)"
        r"|Error: No such option|error: unexpected argument '-"
        r"|\w+: (unrecognized option '-|invalid option -- )",
        Verdict.CRASHED,
        "the command refused its arguments",
        needs_its_code=True,
    ),
)


def tool_exit(gate: Gate, exit_code: int, output: str) -> ToolExit | None:
    """The known exit that a failed command ended with, if any. Failed tests are always a finding."""
    lines = [line for line in tail(output, _LINES_SEARCHED) if line.strip()]
    if TESTS_FAILED.search("\n".join(lines)):
        return None
    code = _code_under_make(lines) or exit_code
    for known in _EXITS:
        if _is_shown_by(known, code, lines):
            return known
    # Of several programs, it may be an earlier one that failed and printed why.
    if lines and len(main_calls(gate.run)) != 1:
        return None
    program = _last_program(gate.run)
    for known in _EXITS:
        if known.program == program and known.code == exit_code:
            return known
    return None


def _code_under_make(lines: list[str]) -> int | None:
    """The exit code of the command that failed under make. make prints it, and itself exits 2."""
    for line in lines:
        if found := _MAKE_ERROR.match(line):
            return int(found[1])
    return None


def _is_shown_by(known: ToolExit, code: int, lines: list[str]) -> bool:
    """Whether the output has the tool's line: with its exit code, or as the last thing that matters."""
    signs = [index for index, line in enumerate(lines) if re.match(known.sign, line)]
    if not signs:
        return False
    if code == known.code:
        return True
    return not known.needs_its_code and only_says_it_failed(lines[signs[-1] + 1 :])


def only_says_it_failed(lines: list[str]) -> bool:
    """Whether the lines after a tool's message only pass its failure on, and report no finding."""
    return all(
        _SAYS_IT_FAILED.search(line) and not _NAMES_A_PLACE.match(line) for line in lines if line.strip()
    )


def _last_program(command: str) -> str:
    """The name of the program that a command ends with. `python -m pytest` counts as pytest."""
    found = main_calls(command)
    if not found:
        return ""
    words = found[-1].words
    if is_python(words[0]) and "-m" in words[:-1]:
        return words[words.index("-m") + 1]
    return os.path.basename(words[0])

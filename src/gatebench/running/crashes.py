"""Tells a gate that broke from a gate that found something: both exit non-zero.

A script that the gate's own code starts is part of the gate, and its crash is the gate's. One that the gate
only examines, such as an example that it finds by a pattern, is not.
"""

import os
import re
from functools import cached_property
from pathlib import Path

from gatebench.commands.calls import calls, programs_named
from gatebench.commands.code_index import CodeIndex
from gatebench.languages.all_languages import LANGUAGES
from gatebench.languages.failed_run import FailedRun
from gatebench.running.raised_errors import is_declared, is_meant, last_error
from gatebench.running.tool_exits import TESTS_FAILED, only_says_it_failed
from gatebench.suite.gate_code import CommandCode, gate_code
from gatebench.suite.model import Gate
from gatebench.text import plain, tail

_CHILD_BROKE = re.compile(
    r"(?m)^(?:Segmentation fault|Bus error|Illegal instruction|Aborted \(core dumped\)|Killed$).*"
    r"|^g?make\S*: \*\*\* (?:\[.*\] (?:Error 1(?:2[467]|[3-5]\d)|Seg|Abort|Kill)|No rule to make target).*"
    r"|^npm (?:error|ERR!) Missing script.*"
)
# A file that the gate only checks for syntax is examined, and no part of it.
_ONLY_PARSES = re.compile(r"sh -n\b|py_compile|compileall|node (--check|-c) ")
# After its child's last words, a wrapper may print a few lines of its own.
_LAST_LINES = 4
_LONGEST_ERROR = 250
# What `sys.exit(child.returncode)` makes of SIGABRT, SIGKILL and SIGSEGV.
_NEGATED_SIGNALS = {250: "SIGABRT", 247: "SIGKILL", 245: "SIGSEGV"}


def why_crashed(
    gate: Gate, root: Path, visible_root: Path, exit_code: int, output: str, uncaught: str | None
) -> str | None:
    """Why a failed command counts as crashed, if it does.

    `uncaught` is the error that an observer saw: "" for none, and None where there was no observer.
    The gate's code is read from `root`. `visible_root` has the files as the command saw them.
    """
    for script in gate.scripts:
        # In `cc check.c && ./a.out`, it may be the compiler that failed.
        is_cause = len(calls(gate.run)) == 1 or os.path.basename(script.path) in output
        if is_cause and not os.path.exists(visible_root / script.path):
            return f"{script.path} is missing"
    run = _FailedGateRun(gate, root, exit_code, output, ended_in_order=uncaught == "")
    crash = _crash_in(run, uncaught)
    error = last_error(plain(output)) if crash and crash.startswith("uncaught ") else None
    if error and is_declared(error, root, gate.raises, run.code_text if gate.raises else ""):
        return None
    if crash and error and is_meant(error, root):
        return f'{crash[:_LONGEST_ERROR]}; if that is a finding, set raises = ["{error.name}"]'
    return crash


def _crash_in(run: FailedRun, uncaught: str | None) -> str | None:
    if uncaught:
        lines = re.findall(rf"(?m)^(?:[\w.<>]+\.)?{re.escape(uncaught)}\b.*", run.ending)
        return f"uncaught {lines[-1] if lines else uncaught}"
    if TESTS_FAILED.search(run.last_lines):
        return None
    # A script in one language may start one in another, so each is asked.
    for language in LANGUAGES.values():
        if crash := language.find_crash(run):
            return crash
    return _child_crash(run)


def _child_crash(run: FailedRun) -> str | None:
    """A child that was killed or could not start, as its parent reports it."""
    if run.could_not_look:
        return None
    if run.exit_code in _NEGATED_SIGNALS and run.code_names("subprocess"):
        return f"its child was ended by {_NEGATED_SIGNALS[run.exit_code]}"
    found = _CHILD_BROKE.search(run.last_lines)
    if not found or not run.ends_after(found.end()):
        return None
    if found[0] == "Killed" and run.code_names("kill"):
        return None  # the gate may have meant to
    return f"its child broke: {found[0]}"


class _FailedGateRun(FailedRun):
    """Reads the gate's code only when a crash finder asks about it."""

    def __init__(self, gate: Gate, root: Path, exit_code: int, output: str, *, ended_in_order: bool) -> None:
        self._gate, self._root = gate, root
        self.exit_code = exit_code
        self.could_not_look = exit_code in gate.unmeasurable
        self.ended_in_order = ended_in_order
        self.command = gate.run
        self.programs = programs_named(gate.run)
        self.sources = gate.sources
        lines = [line[:2000] for line in tail(output, 400)]
        self.ending = "\n".join(lines)
        self.last_lines = "\n".join([line for line in lines if line.strip()][-_LAST_LINES:])

    @cached_property
    def _code(self) -> CommandCode:
        return gate_code(CodeIndex(self._root), self._gate)

    @property
    def code_text(self) -> str:
        return self._code.text

    @property
    def code_files(self) -> list[str]:
        return [path for path in self._code.paths if os.path.isfile(self._root / path)]

    def code_names(self, word: str) -> bool:
        return self._code.names(word)

    def is_script(self, path: str) -> bool:
        # `path` may be absolute, or relative to a folder that the command has entered.
        for folder in {"", *(call.folder for call in calls(self.command))}:
            place = f"/{os.path.normpath(os.path.join(folder, path))}"
            if any(place.endswith(f"/{script.path}") for script in self._gate.scripts):
                return True
        return False

    def is_child(self, path: str) -> bool:
        if self.is_script(path) or path.startswith("<"):
            return False
        # A wrapper that answers "I could not look", or a test that fails, has dealt with its child's crash.
        if self.could_not_look or re.search(r"(?m)^AssertionError\b", self.ending):
            return False
        name = os.path.basename(path)
        if any(name in line and _ONLY_PARSES.search(line) for line in self.code_text.split("\n")):
            return False
        return self.code_names(name) or any(path.endswith(f"/{own}") for own in self._code.paths)

    def ends_after(self, offset: int) -> bool:
        return only_says_it_failed(self.last_lines[offset:].split("\n"))

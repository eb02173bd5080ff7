"""How a shell says that a script broke."""

import os
import re

from gatebench.languages.failed_run import FailedRun
from gatebench.languages.shell import SHELL

_NO_FILE = re.compile(r"(?im)^\S*sh: 0: (can(?:'t|not) open (?:file )?'?([^':\n]+).*)")
_COMPLAINT = re.compile(r"(?m)^(\S.*?):(?: -c:)? (?:line )?(\d+): +(.+)")
_SYNTAX_ERROR = re.compile(r"(?i)syntax error|unexpected EOF")
# With these, whatever the script says next is wrong: a comparison was never made.
_BROKEN_TEST = re.compile(r"(\[\[?|test): .*(operator|expected|Illegal number|too many arguments|missing)")
_ERROR = re.compile(
    r"(?i)not found$|permission denied$|illegal (option|number)|invalid option|bad substitution|syntax error"
    r"|unbound variable|not set$|can't (shift|cd)|cannot (open|create)|no such file or directory$"
    r"|numeric argument|arithmetic expression|\d (segmentation fault|aborted|bus error)"
)
_SYNTAX_EXIT_CODE = 2


def find_crash(run: FailedRun) -> str | None:
    return _did_not_start(run) or _syntax_error(run) or _complaint(run)


def _did_not_start(run: FailedRun) -> str | None:
    for found in _NO_FILE.finditer(run.ending):
        if os.path.basename(found[2]) in run.command or run.is_child(found[2]):
            return found[1]
    return None


def _syntax_error(run: FailedRun) -> str | None:
    if run.exit_code != _SYNTAX_EXIT_CODE:
        return None
    for name, _, message in _COMPLAINT.findall(run.ending):
        if _SYNTAX_ERROR.match(message) and _is_own_shell(run, name):
            return f"its script does not parse: {message}"
    return None


def _complaint(run: FailedRun) -> str | None:
    """A message of the shell's, such as "not found", that the failure follows from."""
    # A gate may see a missing program or folder for itself, and answer "I could not look".
    if run.could_not_look:
        return None
    for found in _COMPLAINT.finditer(run.last_lines):
        name, line, message = found.groups()
        is_cause = _ERROR.search(message) and run.ends_after(found.end())
        if (is_cause or _BROKEN_TEST.match(message)) and _is_own_shell(run, name):
            return f"the shell complained at {name}:{line}: {message}"
    return None


def _is_own_shell(run: FailedRun, name: str) -> bool:
    """Whether the shell that signs a message with `name` runs the gate's own code."""
    if name in ("/bin/sh", "sh", "bash") or run.is_script(name):
        return True
    return name.endswith(SHELL.suffixes) and run.is_child(name)

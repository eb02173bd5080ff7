"""How Node says that a script broke."""

import re
from urllib.parse import unquote

from gatebench.languages.failed_run import FailedRun, UncaughtError
from gatebench.languages.javascript import JAVASCRIPT

_FOOTER = re.compile(r"(?m)^Node\.js v[\d.]+$")
_ERROR_LINE = re.compile(r"(?m)^\w*Error\b.*")
_FILE = re.compile(r"(?<![^\s('])(?:file://)?(/[^\s:']+\.[cm]?[jt]s)\b")
_TYPESCRIPT_FILE = re.compile(r"\.[cm]?tsx?\b")
_COMPILE_ERROR = re.compile(r"(?m)^TSError: .*Unable to compile TypeScript")
_EXITS_WITH_VARIABLE = re.compile(r"(?m)(exit\(|exitCode\s*=)\s*[A-Za-z_][\w.]*\s*(\)|;|$)")
# Wherever it stands: `find -exec node --check {} +` reports a finding too.
_ONLY_CHECKS = re.compile(r"\bnode (--check|-c) ")
_UNSETTLED_AWAIT = 13
# The file, the source line, the space before its mark and the error with which a report starts.
_REPORT = re.compile(
    r"(?m)^(?:file://)?(\S.*):\d+\n(.*)\n([ \t]*)\^+\n+(?:<ref \*\d+> )?(?:([A-Z][\w$]*)(?:[: ]|$))?"
)
_FIRST_FRAME = re.compile(r"(?m)^    at (?:.*? \()?(?:file://)?(.+?):\d+:\d+\)?(?: \{)?$")
_COMMAND_FAILED = re.compile(r"Error: Command failed: (?s:.*)\n\s*status: (?!12[67]\b)\d")


def last_error(output: str) -> UncaughtError | None:
    *reports, _ = _FOOTER.split(output)
    starts = _REPORT.findall(reports[-1]) if reports else []
    if not starts:
        return None
    path, line, before_mark, name = starts[-1]
    is_thrown = re.match(r"throw\b|new\b", line[len(before_mark) :])
    # An error that is thrown again was made where its stack starts.
    if made := _FIRST_FRAME.search(reports[-1], reports[-1].rfind(line)):
        path = made[1]
    # An earlier report is that of the command itself.
    is_failed_command = len(reports) == 1 and _COMMAND_FAILED.search(reports[-1])
    return UncaughtError(name or "Error", unquote(path), bool(is_thrown), bool(is_failed_command))


def find_crash(run: FailedRun) -> str | None:
    if _COMPILE_ERROR.search(run.ending) and _TYPESCRIPT_FILE.search(" ".join([run.command, *run.sources])):
        return "its script does not compile"
    if run.exit_code == _UNSETTLED_AWAIT and _awaits_for_ever(run):
        return "a top-level await never settled"
    return _uncaught_error(run)


def _awaits_for_ever(run: FailedRun) -> bool:
    """Before version 22, Node prints nothing then. So rule out an exit with a count of findings."""
    is_node = "node" in run.programs or any(path.endswith(JAVASCRIPT.suffixes) for path in run.code_files)
    may_count = run.ending and _EXITS_WITH_VARIABLE.search(run.code_text)
    return is_node and run.code_names("await") and not run.code_names("13") and not may_count


def _uncaught_error(run: FailedRun) -> str | None:
    """The error of Node's last report, unless it is a failed assertion or is about another's file."""
    *reports, rest = _FOOTER.split(run.ending)
    if not reports or _ONLY_CHECKS.search(run.command):
        return None
    files = _FILE.findall(reports[-1])
    if rest and not any(run.is_script(file) or run.is_child(file) for file in files):
        return None
    errors = _ERROR_LINE.findall(reports[-1])
    if not errors:
        return "uncaught Node error"
    if errors[-1].startswith("AssertionError"):
        return None
    return f"uncaught {errors[-1]}"

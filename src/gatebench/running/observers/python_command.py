"""Decides whether a command is one Python process that will load the audit hook.

The hook sees only its own process, so nothing else in the command may read files.
"""

import os
import re
from pathlib import Path

from msgspec import Struct

from gatebench.commands.calls import read_command
from gatebench.commands.model import ShellCall
from gatebench.commands.scripts import is_python, scripts_named
from gatebench.languages.all_languages import shebang
from gatebench.repo.files import is_outside

_NOT_SINGLE = "it is not a single Python command"
# Poetry and its like are Python programs themselves, and the others may start any number of processes.
_OTHER_LAUNCHERS = {"poetry", "pipenv", "pdm", "hatch", "pnpm", "yarn", "npx", "xargs"}
# -I, -E and -S keep the hook out; -v and importtime would print its name.
_BLINDING_OPTION = re.compile(r"-[A-Za-z]*[IESv][A-Za-z]*|(-X)?importtime(=.*)?")
_UV_SETTINGS = ("pyproject.toml", "uv.toml")
PYTHONPATH_ASSIGNMENT = re.compile(r"(?<![^\s;&(])PYTHONPATH=")


class UnobservableError(Exception):
    """The hook would not see all that a command reads. The message says why, in words for the user."""


class PythonProcess(Struct, frozen=True):
    """The one Python process that a command starts."""

    script: str | None
    # Files below the root that are read for it before its Python starts.
    launcher_reads: frozenset[str]
    # The command assigns PYTHONPATH itself.
    sets_pythonpath: bool


def python_process(root: Path, command: str) -> PythonProcess:
    """Describes the command's one Python process, or raises UnobservableError."""
    shell = read_command(command)
    if len(shell.calls) != 1 or shell.reads_input:
        raise UnobservableError(_NOT_SINGLE)
    (call,) = shell.calls
    launcher, python = _split_at_python(root, call)
    launcher_names = {os.path.basename(word) for word in launcher}
    scripts = scripts_named(root, command)
    is_uv_script = "uv" in launcher_names and [script.language for script in scripts] == ["python"]
    if not (python or is_uv_script) or launcher_names & _OTHER_LAUNCHERS:
        raise UnobservableError(_NOT_SINGLE)
    if option := _blinding_option(python[1:]):
        raise UnobservableError(f"its Python runs with {option}")
    sets_pythonpath = "PYTHONPATH" in " ".join([command, *launcher])
    clears_environment = "-i" in launcher  # `env -i`
    if clears_environment or (sets_pythonpath and not _assigns_pythonpath_once(command, call)):
        raise UnobservableError("it sets up its own environment")
    launcher_reads: frozenset[str] = frozenset()
    if "uv" in launcher_names:
        launcher_reads = _uv_reads(root, call.folder, launcher)
    return PythonProcess(scripts[0].path if scripts else None, launcher_reads, sets_pythonpath)


def _split_at_python(root: Path, call: ShellCall) -> tuple[list[str], list[str]]:
    """The words before the Python interpreter, and those from it on. A script's `#!` line counts too."""
    program = call.words[0]
    if is_python(program):
        return list(call.launcher), list(call.words)
    if "/" not in program:
        return list(call.launcher), []
    words = shebang(root / call.folder / program)
    for index, word in enumerate(words):
        if is_python(word):
            return [*call.launcher, *words[:index]], words[index:]
    return [*call.launcher, *words], []


def _assigns_pythonpath_once(command: str, call: ShellCall) -> bool:
    """Whether there is just one `PYTHONPATH=…`, before the program, to add the hook's folder to."""
    assignments = [word for word in call.launcher if word.startswith("PYTHONPATH=")]
    return len(assignments) == 1 and len(PYTHONPATH_ASSIGNMENT.findall(command)) == 1


def _blinding_option(arguments: list[str]) -> str | None:
    """The first of Python's own options that rules the hook out. They end at the script, `-c` or `-m`."""
    previous = ""
    for word in arguments:
        if not word.startswith("-") and previous not in ("-W", "-X"):
            break
        if _BLINDING_OPTION.fullmatch(word) and not word.startswith(("-W", "-m", "-c")):
            return word
        if word in ("-c", "-m"):
            break
        previous = word
    return None


def _uv_reads(root: Path, folder: str, launcher: list[str]) -> frozenset[str]:
    """What uv reads: the settings that decide what is installed, and files such as `--env-file=.env`."""
    start = Path(os.path.normpath(root / folder))
    named = [start / word.rpartition("=")[2] for word in launcher]
    files = list(named)
    for place in (start, *start.parents, *named):
        files += [place / name for name in _UV_SETTINGS]
    paths = (os.path.relpath(file, root) for file in files if os.path.isfile(file))
    return frozenset(path for path in paths if not is_outside(path))

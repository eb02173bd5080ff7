"""What a shell command names: the repository scripts that it runs, and the paths that it mentions."""

import os
import re
import shlex
from pathlib import Path

from msgspec import Struct

from gatebench.commands.calls import calls
from gatebench.commands.model import ShellCall
from gatebench.languages.all_languages import (
    LANGUAGES,
    OTHER_INTERPRETER,
    LanguageName,
    language_by_suffix,
    language_of,
    language_run_by,
)
from gatebench.languages.language import Interpreter
from gatebench.repo.files import is_outside


class Script(Struct, frozen=True):
    """A file of the repository that a command runs, with the arguments that it is given."""

    path: str
    language: LanguageName | None
    arguments: tuple[str, ...] = ()


def scripts_named(root: Path, command: str) -> list[Script]:
    """The scripts below `root` that `command` runs. One may be missing: that is how a gate crashes."""
    by_path = {}
    for call in calls(command):
        for script in scripts_of(root, call):
            by_path[script.path] = script
    return list(by_path.values())


def paths_named(root: Path, command: str) -> list[str]:
    """Every file or folder below `root` that `command` runs or is given."""
    paths = [script.path for script in scripts_named(root, command)]
    for call in calls(command):
        for word in call.words[1:]:
            # The path may be an option's value, or start a pytest id: `--config=a.toml`, `a.py::test`.
            path = _path_named(root, call.folder, word.partition("::")[0].rpartition("=")[2])
            if path and os.path.exists(root / path):
                paths.append(path)
            elif is_python(call.words[0]) and re.fullmatch(r"\w+(\.\w+)*", word):
                paths += _modules_in(root, call.folder, word)
    return list(dict.fromkeys(paths))


def is_python(program: str) -> bool:
    return language_run_by(program) == "python"


def _path_named(root: Path, folder: str, word: str) -> str | None:
    """The path from the root that a word names. None if it leaves the root, or the shell would expand it."""
    if not word or re.search(r"[$*?`~\0]", word) or len(word) > 1024:
        return None
    path = os.path.relpath(os.path.join(root, folder, word), root)
    if path == "." or is_outside(path):
        return None
    return path


def scripts_of(root: Path, call: ShellCall) -> list[Script]:
    """The scripts below `root` that one call runs: its program, or what an interpreter is given."""
    program, *arguments = call.words
    if language := language_run_by(program):
        return _interpreted(root, call, LANGUAGES[language].interpreter, language)
    if _matches(OTHER_INTERPRETER.programs, os.path.basename(program)):
        return _interpreted(root, call, OTHER_INTERPRETER, language=None)
    path = _path_named(root, call.folder, program)
    if path is None or re.search(r"(^|/)(\.?venv|node_modules)/", path):
        return []
    if "/" in program or (language_by_suffix(path) and os.path.isfile(root / path)):
        return [Script(path, language_of(root / path), tuple(arguments))]
    return []


def _interpreted(
    root: Path, call: ShellCall, interpreter: Interpreter, language: LanguageName | None
) -> list[Script]:
    """The script among an interpreter's arguments."""
    words = list(call.words[1:])
    while words:
        word = words.pop(0)
        if _matches(interpreter.no_script_options, word):
            break
        if _matches(interpreter.command_option, word) and words:
            return scripts_named(root, f"cd {shlex.quote(call.folder or '.')}; {words[0]}")
        if _matches(interpreter.module_option, word) and words:
            module = _module_file(root, call.folder, words[0], interpreter)
            return [Script(module, language, tuple(words[1:]))] if module else []
        if _matches(interpreter.value_options, word):
            del words[:1]
        elif not word.startswith("-") and word != interpreter.subcommand:
            path = _path_named(root, call.folder, word)
            if path is None:
                return []
            file = _entry_file(root, path, interpreter)
            may_be_a_task = _matches(interpreter.task_runners, os.path.basename(call.words[0]))
            if may_be_a_task and not (language_by_suffix(file) or os.path.isfile(root / file)):
                return []
            return [Script(file, language, tuple(words))]
    return []


def _matches(pattern: str | None, word: str) -> bool:
    return pattern is not None and re.fullmatch(pattern, word) is not None


def _entry_file(root: Path, path: str, interpreter: Interpreter) -> str:
    """The file that the interpreter runs when it is given `path`, which may be a folder."""
    for ending in ("", *interpreter.script_endings):
        if os.path.isfile(root / (path + ending)):
            return path + ending
    return path


def _modules_in(root: Path, folder: str, name: str) -> list[str]:
    """The file behind a name that a test runner takes, such as `tests.test_gate.Case.test_red`."""
    parts = name.split(".")
    for end in range(len(parts), 0, -1):
        if file := _module_file(root, folder, ".".join(parts[:end]), LANGUAGES["python"].interpreter):
            return [file]
    return []


def _module_file(root: Path, folder: str, module: str, interpreter: Interpreter) -> str | None:
    for candidate in interpreter.module_files(module):
        path = _path_named(root, folder, candidate)
        if path and os.path.isfile(root / path):
            return path
    return None

"""The files that a gate's control commands are made of."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from gatebench.commands.code_index import CodeIndex
from gatebench.commands.scripts import paths_named
from gatebench.languages.all_languages import language_of
from gatebench.repo.files import list_files
from gatebench.suite.gate_code import command_code
from gatebench.suite.model import Gate

_TEST_STEM = re.compile(r"test[-_](.+)|(.+)(?:[-_.]test|\.spec)")


def tested_name(path: str) -> str | None:
    """What a test file is named after: `links` for `test_links.py`. None for any other file."""
    file = PurePosixPath(path)
    if found := _TEST_STEM.fullmatch(file.stem):
        return found[1] or found[2]
    return file.stem if file.suffix == ".bats" else None


def control_paths(index: CodeIndex, gate: Gate) -> list[str]:
    """The files that the controls name, and all that those load or start.

    If a control searches for its tests, every test file counts as named. Some of the paths have no file:
    a module could appear there.
    """
    root = index.root
    named = []
    for command in gate.controls:
        named += paths_named(root, command)
    if _finds_its_own_tests(root, gate):
        named += filter(tested_name, list_files(root))
    files = []
    for path in named:
        files += files_at(root, path)
    files += _conftest_files(files)
    loaded: set[str] = set()
    for command in gate.controls:
        loaded |= command_code(index, command, files).paths
    return list(dict.fromkeys([*named, *sorted(loaded)]))


def _conftest_files(files: list[str]) -> set[str]:
    """Where pytest looks for code to load with these tests, which do not import it."""
    folders: set[PurePosixPath] = set()
    for file in files:
        if file.endswith(".py"):
            folders.update(PurePosixPath(file).parents)
    return {(folder / "conftest.py").as_posix() for folder in folders}


def files_at(root: Path, path: str) -> list[str]:
    """The path itself, or for a folder the repository's files in it."""
    if not os.path.isdir(root / path):
        return [path]
    return [f"{path}/{inner}" for inner in list_files(root / path) if "__pycache__/" not in inner]


def with_controls_among(root: Path, gates: Iterable[Gate], paths: Sequence[str]) -> set[str]:
    """The gates whose controls may be among `paths`. It goes by names, as a file may be new or gone."""
    has_a_test = any(map(tested_name, paths))
    chosen = set()
    for gate in gates:
        commands = "\n".join(gate.controls)
        is_named = any(path in commands for path in paths)
        if is_named or (has_a_test and _finds_its_own_tests(root, gate)):
            chosen.add(gate.id)
    return chosen


def _finds_its_own_tests(root: Path, gate: Gate) -> bool:
    """Whether a control names no code, and so must search for its tests, as a bare `pytest` does."""
    for command in gate.controls:
        if not any(_is_code(root, path) for path in paths_named(root, command)):
            return True
    return False


def _is_code(root: Path, path: str) -> bool:
    return bool(language_of(root / path) or tested_name(path)) or os.path.isdir(root / path)

"""Finds violations: mistakes in the suite itself, which fail a run whatever its gates say."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from gatebench import limits
from gatebench.commands.scripts import paths_named
from gatebench.errors import UserError
from gatebench.exemptions.blocks import is_orphan
from gatebench.exemptions.exit_codes import CONSTANT, ExitCodeFinder
from gatebench.exemptions.inventory import Inventory
from gatebench.repo.files import TOOL_CACHES, likely_matches, list_files, patterns
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME
from gatebench.suite.tables import suggestion

ViolationKind = Literal["unregistered", "exit-code", "no-reason", "orphan-block"]

_LEFTOVERS = (".pyc", ".pyo", ".swp", ".swo", ".orig", "~")
_TEST_RUNNER = re.compile(r"\b(pytest|unittest|bats|jest|vitest|mocha|go run)\b|--test\b")


class Violation(Struct, frozen=True):
    """One mistake in the suite, and where it is."""

    kind: ViolationKind
    path: str
    line: int | None
    message: str

    @property
    def place(self) -> str:
        if self.line is None:
            return self.path
        return f"{self.path}:{self.line}"


def find_violations(suite: Suite, inventory: Inventory) -> list[Violation]:
    return [
        *_unregistered(suite, inventory),
        *_wrong_exit_codes(suite),
        *_without_reason(inventory),
        *_orphan_blocks(suite),
    ]


def _own_files(gate: Gate) -> list[str]:
    return [*gate.sources, *(script.path for script in gate.scripts)]


def _unregistered(suite: Suite, inventory: Inventory) -> Iterator[Violation]:
    """The files that `must_register` matches and that no gate runs or uses."""
    if not suite.must_register:
        return
    files: Iterable[str] | None = inventory.files
    if files is None:
        files = list_files(suite.root)
    suspects = set(likely_matches(suite.must_register, files)) - {suite.registry, CONFIG_NAME}
    suspects -= {os.path.normpath(path) for path in suite.exemptions.baselines}
    for gate in suite.gates.values():
        suspects -= {*_own_files(gate), *gate.needs}
    suspects = {path for path in suspects if patterns(suite.must_register).match_file(path)}
    for gate in suite.gates.values():
        if suspects:
            suspects -= _paths_run_by_commands(suite, gate)
    for path in sorted(suspects):
        is_leftover = path.endswith(_LEFTOVERS) or not TOOL_CACHES.isdisjoint(path.split("/"))
        if not is_leftover and os.path.isfile(suite.root / path):
            remedy = f"add it to {suite.registry or CONFIG_NAME}, or narrow suite.must_register"
            yield Violation("unregistered", path, None, f"no gate runs {path}; {remedy}")


def _paths_run_by_commands(suite: Suite, gate: Gate) -> set[str]:
    """The paths that the gate's controls name, and those that its `run` gives to a test runner."""
    commands = list(gate.controls)
    if _TEST_RUNNER.search(gate.run):  # a file that is merely given to a linter is not run
        commands.append(gate.run)
    return {path for command in commands for path in paths_named(suite.root, command)}


def _wrong_exit_codes(suite: Suite) -> Iterator[Violation]:
    finder = ExitCodeFinder(suite.root)
    for gate in suite.gates.values():
        for setting in finder.wrong_settings(_own_files(gate), gate.unmeasurable):
            message = (
                f"{CONSTANT} is {setting.code}, "
                f"but gate {gate.id} has unmeasurable = {list(gate.unmeasurable)}, "
                'so its "could not look" would be misread; make them agree'
            )
            yield Violation("exit-code", setting.path, setting.line, message)


def _without_reason(inventory: Inventory) -> Iterator[Violation]:
    for marker in inventory.markers:
        if marker.lacks_reason:
            message = f"the marker for {marker.rule} has no reason; say after it why the line is excused"
            yield Violation("no-reason", marker.path, marker.line, message)


def _orphan_blocks(suite: Suite) -> Iterator[Violation]:
    for name in suite.blocks:
        if is_orphan(suite, name):
            message = f"the block for '{name}' belongs to no gate; {suggestion(name, list(suite.gates))}"
            yield Violation("orphan-block", CONFIG_NAME, config_line(suite, ("blocks", name)), message)


def config_line(suite: Suite, keys: tuple[str, ...]) -> int | None:
    """The line of gatebench.toml that declares these keys, as a table, a dotted key or an inline table."""
    try:
        lines = _key_lines(limits.read_text(suite.root / CONFIG_NAME, CONFIG_NAME, limits.CONFIG_BYTES))
    except UserError, ValueError, RecursionError:  # it has been broken since the suite was loaded
        return None
    return next((lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in lines), None)


@lru_cache(maxsize=1)
def _key_lines(text: str) -> dict[tuple[str, ...], int]:
    """The first line of each statement's keys, and of the tables below the top that those imply."""
    from gatebench.suite.toml_text import statements

    tomllib.loads(text)  # `statements` takes only a valid document
    lines: dict[tuple[str, ...], int] = {}
    line, counted_to = 1, 0
    for statement in statements(text):
        line += text.count("\n", counted_to, statement.start)
        counted_to = statement.start
        for depth in (2, 3):
            lines.setdefault(statement.path[:depth], line)
    return lines

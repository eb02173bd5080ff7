"""Creates the trial runner for some gates. A copy holds the ignored paths that they name, however large."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from gatebench.changes.declared import WatchedPaths
from gatebench.commands.code_index import CodeIndex
from gatebench.commands.scripts import paths_named
from gatebench.suite.control_files import control_paths
from gatebench.suite.gate_code import CommandCode, command_code
from gatebench.suite.model import Gate
from gatebench.trials.runner import TrialRunner
from gatebench.trials.session import TrialSession


async def create_runner(session: TrialSession, gates: Iterable[Gate]) -> TrialRunner:
    """Return a runner for trials of `gates`, on the tree as it is now."""
    return await session.create_runner(_NamedPaths(session.root, list(gates)).includes)


class _NamedPaths:
    """The paths that some gates name, in their settings or their code."""

    def __init__(self, root: Path, gates: Sequence[Gate]) -> None:
        self._root, self._gates = root, gates

    def includes(self, path: str) -> bool:
        if self._in_settings.covers(path):
            return True
        mention = re.compile(rf"(?<![\w-]){re.escape(path)}(/|['\"])")
        return any(mention.search(code.text) for code in self._code)

    @cached_property
    def _in_settings(self) -> WatchedPaths:
        return WatchedPaths.union([_paths_in_settings(self._root, gate) for gate in self._gates])

    @cached_property
    def _code(self) -> list[CommandCode]:
        index = CodeIndex(self._root)
        return [
            command_code(index, gate.run, [*gate.sources, *control_paths(index, gate)])
            for gate in self._gates
        ]


def _paths_in_settings(root: Path, gate: Gate) -> WatchedPaths:
    named = [*gate.sources, *gate.needs]
    for command in (gate.run, *gate.controls):
        named += paths_named(root, command)
    planted = [os.path.normpath(path) for fault in gate.faults for path in fault.paths]
    return WatchedPaths.of(named, planted, [gate.inputs])

"""Finds the files that a gate has changed: from its trace, or else by comparing the tree before and after."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gatebench.commands.code_index import CodeIndex
from gatebench.repo.files import (
    CLOCK_SLACK,
    TOOL_OWNED_NAMES,
    content_of,
    ignored_among,
    list_files,
    stamp_of,
)
from gatebench.repo.git import GitError, git, split_paths, toplevel
from gatebench.running.result import Result
from gatebench.running.trace import Trace
from gatebench.suite.gate_code import gate_code
from gatebench.suite.model import Gate
from gatebench.syscalls.uses import KEPT_ITS_BYTES
from gatebench.text import listed

# Beyond this many bytes in all, a file's times stand for its content.
_MOST_BYTES_HASHED = 20_000_000
_FIXER = (
    r"(?<![\w.-])(?:ruff|black|isort|autopep8|autoflake|yapf|pyupgrade|prettier|eslint|biome|stylelint|dprint"
    r"|gofmt|goimports|rustfmt|fmt|shfmt|clang-format|rubocop|pre-commit|prek)(?![\w.])"
    r"|--(?:fix|write|update)\b|\b(?:sed|perl) +-\w*i|\bwrite_(?:text|bytes)\("
    r"|\b(?:write|append)File(?:Sync)?\(|\bopen\(.*['\"][wa]b?['\"]"
)


def written_by_trace(root: Path, trace: Trace) -> list[str]:
    """The files that it changed or left behind, less the ignored ones."""
    paths = [path for path in trace.left_written if not trace.uses_of(path) & KEPT_ITS_BYTES]
    files = [path for path in _in_the_tree(paths) if not os.path.isdir(root / path)]
    if not files:
        return []
    ignored = ignored_among(root, files, toplevel(root) is not None)
    return [path for path in files if path not in ignored]


def _in_the_tree(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path[0] != "/" and TOOL_OWNED_NAMES.isdisjoint(path.split("/"))]


def describe_writes(paths: Sequence[str]) -> str:
    return f"it changed {listed(list(paths))}; a gate should only look"


def may_edit_files(index: CodeIndex, gate: Gate) -> bool:
    """Whether its text names a tool that fixes files, or has a statement that writes one."""
    return re.search(_FIXER, gate_code(index, gate).text) is not None


class TreeSnapshot:
    """The files that differ from git's index, or outside a repository all files, at one moment."""

    def __init__(self, root: Path) -> None:
        self._root = root
        try:
            paths = split_paths(git(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard"))
        except GitError:
            paths = list_files(root) if root.is_dir() else []
        self._room = _MOST_BYTES_HASHED
        self._states = {path: self._state_of(root / path) for path in _in_the_tree(paths)}

    def _state_of(self, file: Path) -> object:
        if os.path.islink(file):
            return os.readlink(file)
        if not os.path.isfile(file):
            return None
        self._room -= os.path.getsize(file)
        if self._room < 0:
            return stamp_of(file)
        return hashlib.blake2b(content_of(file) or b"").digest(), os.access(file, os.X_OK)

    def changes_since(self, before: TreeSnapshot) -> list[str]:
        clean = object()
        paths = sorted(self._states.keys() | before._states.keys())
        return [path for path in paths if self._states.get(path, clean) != before._states.get(path, clean)]


def writers_by_time(root: Path, paths: Sequence[str], runs: Sequence[tuple[Gate, Result]]) -> dict[str, str]:
    """By gate id: a doubt's message, for the untraced gates that were running when these files changed."""
    index = CodeIndex(root)
    sure: dict[str, list[str]] = {}
    shared: dict[str, str] = {}
    for path in paths:
        suspects = _likeliest(index, path, [run for run in runs if _ran_during(run[1], root / path)])
        if len(suspects) == 1:
            sure.setdefault(suspects[0], []).append(path)
            continue
        for gate_id in suspects:
            others = listed([other for other in suspects if other != gate_id])
            shared.setdefault(gate_id, f"it or {others} changed {path}; `gatebench audit` tells which")
    return shared | {gate_id: describe_writes(written) for gate_id, written in sure.items()}


def _ran_during(result: Result, file: Path) -> bool:
    """A file that has gone is dated by its folder."""
    stamp = next(filter(None, map(stamp_of, (file, *file.parents))))
    return result.started - CLOCK_SLACK <= stamp[0] / 1e9 <= result.time


def _likeliest(index: CodeIndex, path: str, runs: list[tuple[Gate, Result]]) -> list[str]:
    """Of gates that ran side by side, those with the most signs of having written the file."""

    def signs(gate: Gate, result: Result) -> int:
        text, name = gate_code(index, gate).text, os.path.basename(path)
        says_so = re.search(r"(?i)\b(?:fixed|fixing|reformatted|wrote|rewrote|updated)\b", result.output)
        is_redirected = re.search(rf"(?:>|\b(?:tee|touch|cp|mv|rm) )[^\n;|&]*{re.escape(name)}", text)
        return 3 * bool(is_redirected) + 2 * bool(says_so) + 2 * may_edit_files(index, gate) + (name in text)

    if len(runs) < 2:
        return [gate.id for gate, _ in runs]
    scores = {gate.id: signs(gate, result) for gate, result in runs}
    return [gate_id for gate_id, score in scores.items() if score == max(scores.values())]

"""Tells whether a command control is a self-check: the gate's own script, started with a switch."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gatebench.commands.calls import calls
from gatebench.commands.code_index import CodeIndex
from gatebench.commands.model import ShellCall
from gatebench.commands.scripts import paths_named, scripts_of
from gatebench.suite.gate_code import command_code, deciding_lines, gate_code
from gatebench.suite.model import Gate

_SELF_CHECK = re.compile(r"(?i)self.?(check|test)")
_NO_SELF_CHECK = {"-h", "--help", "-V", "--version", "-v", "--verbose", "-q", "--quiet"}
# A flag's name on such a line is only declared, and decides nothing.
_ONLY_DECLARES = re.compile(r"(?i)^\s*(def|function)\b|add_argument|usage|^\s*\w+\(\) *\{")
# A longer word is no path, and the system refuses to look it up.
_LONGEST_PATH = 200


def switches_of(index: CodeIndex, gate: Gate, command: str) -> list[str]:
    """The flags, words and variables that `command` gives the gate's script, and that `run` does not."""
    gate_paths = gate_code(index, gate).paths
    usual_words: set[str] = set()
    for call in calls(gate.run):
        usual_words.update(call.launcher, call.words)

    switches = set(_flags_in_wrappers(index, command, gate_paths)) - usual_words
    for call in calls(command):
        for script in scripts_of(index.root, call):
            if script.path in gate_paths:
                switches.update(_switches_in_call(index.root, call, script.arguments, usual_words))
        # The gate's own tool, as in `make self-test` beside `make check`.
        if call.words[0] in usual_words:
            switches.update(word for word in set(call.words) - usual_words if _SELF_CHECK.search(word))
    return sorted(switches - _NO_SELF_CHECK)


def _switches_in_call(
    root: Path, call: ShellCall, arguments: Sequence[str], usual_words: set[str]
) -> Iterator[str]:
    """The names of a call's variables and arguments. One that names a file only says where to look."""
    variables = [word for word in call.launcher if "=" in word]
    for word in (*variables, *arguments):
        name, _, value = word.partition("=")
        if word not in usual_words and not _is_path(root, name) and not _is_path(root, value):
            yield name


def _is_path(root: Path, word: str) -> bool:
    return bool(word) and os.path.exists(root / word[:_LONGEST_PATH])


def _flags_in_wrappers(index: CodeIndex, command: str, gate_paths: frozenset[str]) -> Iterator[str]:
    """The flags that follow the name of a file of the gate's, in the command or in its other scripts."""
    wrappers = set(paths_named(index.root, command)) - gate_paths
    text = command_code(index, command, wrappers).text
    for name in {os.path.basename(path) for path in gate_paths}:
        yield from re.findall(rf"""(?<![\w-]){re.escape(name)}["', ]+(--?\w[\w-]*)""", text)


def acts_on_any(index: CodeIndex, gate: Gate, switches: Iterable[str]) -> bool:
    """Whether the gate's code tests for one of the switches, as it is written or as an option's attribute."""
    for switch in switches:
        attribute = "[-_]?".join(map(re.escape, switch.lstrip("-").split("-")))
        mention = re.compile(rf"(?i)(?<![\w-]){re.escape(switch)}(?![\w-])|\w\.{attribute}\b(?!\()")
        lines = deciding_lines(index, gate_code(index, gate).paths)
        if any(mention.search(line) and not _ONLY_DECLARES.search(line) for line in lines):
            return True
    return False

"""Tells the files that make up a gate, its code and its settings, from those that it checks."""

import os
import re
from functools import cached_property
from itertools import pairwise

from gatebench.commands.calls import calls
from gatebench.commands.code_index import CodeIndex
from gatebench.commands.model import ShellCall
from gatebench.languages.all_languages import language_of_text
from gatebench.suite.gate_code import CommandCode, command_code, task_files
from gatebench.suite.model import Gate
from gatebench.suite.schema import CONFIG_NAME

# The files in which tools look for their settings, without being told to.
_SETTINGS = (
    r"\.[\w.-]*(?:rc|ignore|attributes|config|rc\.\w+|version)|\.(?!env)[\w.-]+\.(?:toml|ya?ml|jsonc?|ini|cfg)"
    r"|\.flake8|\.clang-\w+|[\w.-]+\.config\.[cm]?[jt]s|[tj]sconfig[\w.-]*\.json|package\.json|biome\.jsonc?"
    r"|(?:pyproject|ruff|_?typos|rustfmt|clippy|uv)\.toml|(?:tox|mypy|pytest)\.ini|setup\.cfg|pylintrc"
    r"|pyrightconfig\.json|pyvenv\.cfg|py\.typed"
)
# Code below these folders of the root serves the checks, wherever the gate's own script is.
_TOOLING_FOLDERS = {"scripts", "script", "tools", "tool", "ci", ".ci", ".github", "hack", "checks", "gates"}
_INTERPRETED = (
    r"(?<![\w.-])(?:python[\d.]*|node|bash|sh|perl|ruby|(?:g?awk|sed|jq) (?:-\w+ )*-f) +(?:\./)?(\w[\w./-]*)"
)
_HELPER_NAME = r"(?i)check|lint|scan|gate|rule|valid|verif|util|help|common|lib|^_"
_ASSERTS = r"(?m)^\s*(?:assert\b|self\.assert|expect\()"


def is_tooling(path: str) -> bool:
    return "/" in path and path.partition("/")[0] in _TOOLING_FOLDERS


class OwnFiles:
    """What belongs to one gate. Paths are from the root."""

    def __init__(self, index: CodeIndex, gate: Gate) -> None:
        self._index, self._gate = index, gate
        self._entries = {*gate.sources, *(script.path for script in gate.scripts), *task_files(gate.run)}
        # As in `find . -exec python3 check.py {} +`.
        self._entries.update(filter(index.files.has, re.findall(_INTERPRETED, gate.run)))

    @cached_property
    def all_code(self) -> CommandCode:
        """All that it may load or start, the code under test included."""
        return command_code(self._index, self._gate.run, self._entries)

    @cached_property
    def code(self) -> frozenset[str]:
        """Its scripts and their helpers. What it loads from the rest of the project is what it checks."""
        return frozenset(self._index.reachable_from(self._entries, only=self._is_helper))

    def _is_helper(self, path: str) -> bool:
        if is_tooling(path):
            return True
        if path.endswith(".json"):
            return False
        for entry in self._entries:
            folder = os.path.dirname(entry)
            is_beside = path.startswith(f"{folder}/") if folder else "/" not in path
            is_sourced = path.endswith((".sh", ".bash"))
            if is_sourced or (is_beside and not re.search(_ASSERTS, self._index.files.text_of(entry))):
                return True
        return False

    @cached_property
    def texts(self) -> dict[str, str]:
        """The text of each file of its `code`, less whole-line comments. Its scripts come first."""
        paths = sorted(self.code, key=lambda path: (path not in self._entries, path))
        return {path: text for path in paths if (text := self._index.files.text_of(path))}

    @cached_property
    def text(self) -> str:
        """Its command and its `code`."""
        return "\n".join([self._gate.run, *self.texts.values()])

    def names(self, path: str) -> bool:
        """Whether its `text` has the last part of the path as a whole word."""
        name = os.path.basename(path)
        return (
            name in self.text and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", self.text) is not None
        )

    def starts(self, programs: str) -> bool:
        """Whether its command, a shell script or a recipe of its has a call that starts with this pattern."""
        start = rf"@?(?:\S*/)?(?:python[\d.]* -m )?(?:{programs})(?![\w-])"
        return any(re.match(start, " ".join(call.words[:3])) for call in self.shell_calls)

    @cached_property
    def shell_calls(self) -> list[ShellCall]:
        """Those of its command, its shell scripts and its recipes."""
        recipes = [path for path in task_files(self._gate.run) if not os.path.splitext(path)[1]]
        texts = [self._gate.run]
        for path, text in self.texts.items():
            if path in recipes or language_of_text(path, text) == "shell":
                texts.append(text)
        return [call for text in texts for call in calls(text)]

    def may_be_under_test(self, path: str) -> bool:
        """A module that the gate's script imports from its own folder may be a helper, or its subject."""
        if path not in self.code or path in self._entries or is_tooling(path):
            return False
        name = os.path.basename(path)
        return not re.search(_HELPER_NAME, name) and not re.search(rf"\s{re.escape(path)}", self.text)

    def is_setting(self, path: str) -> bool:
        """A tool's usual settings file counts, unless the gate names it as something to check."""
        if path == CONFIG_NAME or path in self._given_as_settings:
            return True
        if not re.fullmatch(_SETTINGS, os.path.basename(path)):
            return False
        return not self.names(path) and "valid" not in self._gate.run

    @cached_property
    def _given_as_settings(self) -> set[str]:
        """The values of options such as `--config`."""
        option = r"-p|--project|--?c(?:onf(?:ig)?)?(?:-file)?|--rcfile|--settings[\w-]*|--ignore-path"
        found = set()
        for call in calls(self._gate.run):
            words = [part for word in call.words for part in word.split("=", 1)]
            for before, word in pairwise(words):
                if re.fullmatch(option, before):
                    found.add(os.path.normpath(os.path.join(call.folder, word)))
        return found

    def includes(self, path: str) -> bool:
        return path in self.code or self.is_setting(path) or self.is_module_it_uses(path)

    def is_module_it_uses(self, path: str) -> bool:
        """For Perl and Ruby, whose imports are not followed."""
        stem, suffix = os.path.splitext(os.path.basename(path))
        if suffix not in (".pm", ".pl", ".rb"):
            return False
        statement = rf"\b(?:use|require|require_relative) +['\"]?(?:[\w.]+(?:::|/))*{re.escape(stem)}\b"
        return re.search(statement, self.text) is not None

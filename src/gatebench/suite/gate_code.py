"""The code behind a command: its scripts, its task file, and all that those load or start."""

import os
import re
from collections.abc import Iterable

from msgspec import Struct

from gatebench.commands.calls import calls
from gatebench.commands.code_index import CodeIndex
from gatebench.languages.comments import without_comments
from gatebench.suite.model import Gate

# Where a task runner finds the commands that it runs.
_TASK_FILES = {
    **dict.fromkeys(("make", "gmake"), ("Makefile", "makefile", "GNUmakefile")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
    **dict.fromkeys(("pre-commit", "prek"), (".pre-commit-config.yaml",)),
    "just": ("justfile", "Justfile"),
    "tox": ("tox.ini",),
    "nox": ("noxfile.py",),
}
_DOCSTRING = re.compile(r'''(?ms)^[ \t]*""".*?"""''')
_PRINTING = re.compile(r"""(?<![\w.-])(?:echo|printf?|console\.\w+)[ (](?:"[^"]*"|'[^']*'|[^|;&}"'])*""")
_GIT = re.compile(
    r"(?<![\w.])(?:git(?:leaks|lint)?|pre-commit|prek|commitlint|lint-staged|pygit2|dulwich)(?![\w.])"
    r"|\.git/|\$\{?GIT\b"
)
_HISTORY = re.compile(
    r"\bgit\b[^\n|;&]{0,60}\b(?:log|rev-list|describe|tag|merge-base)\b|\b(?:git|commit)lint\b"
)


class CommandCode(Struct, frozen=True):
    """A command with all the code behind it."""

    # A path may have no file: a module could appear there.
    paths: frozenset[str]
    # The command and the text of every file, less whole-line comments.
    text: str

    @property
    def asks_git(self) -> bool:
        """Whether the code names git, or a tool that asks git."""
        return _GIT.search(self.text) is not None

    @property
    def reads_history(self) -> bool:
        """Whether the code seems to read commits or tags, so that a commit alone may change its verdict."""
        return _HISTORY.search(self.text) is not None

    def names(self, word: str) -> bool:
        """Whether the code has `word` as a whole word."""
        return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self.text) is not None


def command_code(index: CodeIndex, command: str, scripts: Iterable[str]) -> CommandCode:
    """The code of a command that starts at `scripts` and at its task runner's file."""
    paths = index.reachable_from([*scripts, *task_files(command)])
    texts = [index.files.text_of(path) for path in sorted(paths)]
    return CommandCode(frozenset(paths), "\n".join([command, *filter(None, texts)]))


def gate_code(index: CodeIndex, gate: Gate) -> CommandCode:
    return command_code(index, gate.run, [*gate.sources, *(script.path for script in gate.scripts)])


def deciding_lines(index: CodeIndex, paths: Iterable[str]) -> list[str]:
    """The lines of these files, less what decides nothing: comments, docstrings and what is printed."""
    lines = []
    for path in sorted(paths):
        if text := index.files.text_of(path):
            lines += _DOCSTRING.sub("", without_comments(path, text)).split("\n")
    return [_PRINTING.sub("", line) for line in lines]


def task_files(command: str) -> list[str]:
    """The files in which the command's task runners may find what to run."""
    paths = []
    for call in calls(command):
        for word in (*call.launcher, call.words[0]):
            names = _TASK_FILES.get(os.path.basename(word), ())
            paths += [os.path.normpath(os.path.join(call.folder, name)) for name in names]
    return paths

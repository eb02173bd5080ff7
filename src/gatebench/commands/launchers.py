"""Tells the program that a list of words starts from the words that only launch it."""

import os
import re
from collections.abc import Sequence

_WRAPPERS = {"env", "exec", "time", "nice", "timeout", "command", "npx", "xargs"}
# These launch the program that follows `run` or `exec`.
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "hatch", "pnpm", "yarn"}
_VALUE_OPTIONS = {
    "--with",
    "--with-requirements",
    "--env-file",
    "--python",
    "-p",
    "--extra",
    "--group",
    "--only-group",
    "--no-group",
    "--project",
    "--package",
    "-u",
    "-I",
}
_TIMEOUT_OPTIONS = ("-s", "--signal", "-k", "--kill-after")
_ASSIGNMENT = re.compile(r"\w+=")
_OPTION_OR_DURATION = re.compile(r"-.*|[\d.]+[smh]?")


def split_launcher(words: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What only launches the program (`FOO=1`, `timeout 5`, `uv run --frozen`), and the rest."""
    position = 0
    while position < len(words):
        word, name = words[position], os.path.basename(words[position])
        following = words[position + 1] if position + 1 < len(words) else None
        follows_launcher = position > 0
        if follows_launcher and word == "-m":  # `uv run -m pytest`
            return tuple(words[:position]), ("python", *words[position:])
        if name in _RUNNERS and following in ("run", "exec"):
            position += 2
        elif name in _WRAPPERS or _ASSIGNMENT.match(word):
            position += 1
        elif follows_launcher and _takes_a_value(word, words[:position]):
            position += 2
        elif follows_launcher and _OPTION_OR_DURATION.fullmatch(word):
            position += 1
        else:
            break
    return tuple(words[:position]), tuple(words[position:])


def _takes_a_value(option: str, launcher: Sequence[str]) -> bool:
    return option in _VALUE_OPTIONS or (option in _TIMEOUT_OPTIONS and "timeout" in launcher)

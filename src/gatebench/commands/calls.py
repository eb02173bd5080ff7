"""The one reader of shell commands: shlex for a plain list of words, and tree-sitter for all else."""

import os
import re
import shlex
from functools import lru_cache

from gatebench.commands.launchers import split_launcher
from gatebench.commands.model import ShellCall, ShellCommand

# Words and quoted strings on one line, with no operator, expansion, comment or opening keyword.
_PLAIN_WORDS = re.compile(
    r"""(?![!{]\s|\[\[)(?:[^\n;&|<>()$`#\\'"]|\\.|'[^']*'|"(?:[^"$`\\]|\\[^\n$`])*")*"""
)


@lru_cache(maxsize=4096)
def read_command(command: str) -> ShellCommand:
    """What `command` starts, and how. Of one that does not parse, as much as can be made out."""
    command = command.strip(" \t\n")
    if not _PLAIN_WORDS.fullmatch(command):
        # Imported here, so that a suite of plain commands loads no parser.
        from gatebench.commands.parsing import parse_command

        return parse_command(command)
    launcher, words = split_launcher(shlex.split(command))
    if not words or words[0] == "cd":
        return ShellCommand(calls=())
    return ShellCommand(calls=(ShellCall(words, launcher=launcher, stages=(command,)),))


def calls(command: str) -> tuple[ShellCall, ...]:
    """Every program that `command` starts."""
    return read_command(command).calls


def main_calls(command: str) -> list[ShellCall]:
    """The calls of `command`, less those that only supply another's arguments."""
    return [call for call in calls(command) if not call.is_argument]


def programs_named(command: str) -> list[str]:
    return [os.path.basename(call.words[0]) for call in calls(command)]

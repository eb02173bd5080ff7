"""Warnings about a gate's command that loads and runs, and yet hides what a check found."""

import os
from collections.abc import Iterator
from pathlib import Path

from gatebench.commands.calls import programs_named, read_command
from gatebench.commands.model import ShellCall, ShellCommand
from gatebench.commands.scripts import scripts_of
from gatebench.suite.model import Gate

# These succeed whatever came before them.
_PRINTERS = {"tee", "cat", "head", "tail", "sort", "echo", "printf", "true", ":"}
# These prepare or tidy up, and nobody expects them to fail a gate.
_CHORES = {".", "source", "export", "unset", "umask", "ulimit", "sleep"}
_CHORES |= {"mkdir", "touch", "rm", "cp", "mv", "ln", "chmod"}
_TESTS = {"[", "[[", "test"}


def cautions(root: Path, gate: Gate) -> Iterator[str]:
    if {"make", "gmake"} & set(programs_named(gate.run)) and not gate.isolated:
        yield (
            f"{gate.id} runs through make, which turns every failure into exit 2 and hides the script; "
            "run the script itself"
        )
    if "dropped-status" not in gate.accept and (caution := dropped_status(root, gate)):
        yield f"{gate.id} {caution}"


def dropped_status(root: Path, gate: Gate) -> str | None:
    """How the command drops a check's status, if it does. The words are to follow the gate's name."""
    command = read_command(gate.run)
    call = _dropped_check(command)
    if call is None:
        return None
    scripts = scripts_of(root, call)
    what = scripts[0].path if scripts else f"`{call.words[0]}`"
    last = "done" if command.ends_in_loop else os.path.basename(command.calls[-1].words[0])
    return (
        f"ends with the status of `{last}`, so {what} cannot fail it; "
        "make that the last command, or join the commands with &&"
    )


def _dropped_check(command: ShellCommand) -> ShellCall | None:
    """The first check whose failure is surely replaced by the status of a later call."""
    if command.has_own_logic:
        return None
    for index, call in enumerate(command.calls):
        if not _is_check(call):
            continue
        only_printers_follow = all(later.words[0] in _PRINTERS for later in command.calls[index + 1 :])
        if call.is_overrun or (call.is_overridden and only_printers_follow):
            return call
    return None


def _is_check(call: ShellCall) -> bool:
    program = call.words[0]
    if program in _TESTS:
        return not call.is_guard  # `[ -d out ] || mkdir out` checks nothing
    return program not in _PRINTERS and program not in _CHORES

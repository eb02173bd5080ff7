"""Finds the earlier commands of a job that make what a check reads, and so must run in front of it."""

import re
from dataclasses import replace

from gatebench.discovery.steps.check import Check
from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.roles import Role
from gatebench.text import shortened

_MAY_CHANGE_FILES = (Role.WRITE, Role.FIX, Role.BUILD, Role.UNKNOWN)
_USERS_SETTINGS = re.compile(r"(~|\$\{?HOME\}?)/\.")


def with_generators(check: Check) -> Check:
    """`git diff --exit-code` checks the commands in front of it, back to the last check."""
    generators: list[Command] = []
    for command in reversed(check.earlier):
        installs_in_its_step = command.role == Role.INSTALL and command.step.place == check.command.step.place
        if _may_change_files(command):
            generators.insert(0, command)
        elif command.role > Role.NONE and not installs_in_its_step:
            break
    if all(one.text.startswith("git ") for one in generators):
        return check.left_to_ci("it checks that earlier steps have changed no file")
    return replace(check, preparation=tuple(generators))


def with_preparation(check: Check, before: list[Command]) -> Check:
    """`before` are the commands in front of it in its own step."""
    command = check.command
    makers = []
    for one in check.earlier:
        may_be_read = (command.is_inline or one in before) and one.role not in (Role.INSTALL, Role.PUBLISH)
        if (may_be_read and reads_the_output(command, one)) or (
            one in before[-1:] and _leads_into(one, command)
        ):
            makers.append(one)
        elif _rewrites_sources_for(one, command):
            makers.append(one)
            if one.scripts or one.inner:  # that it is needed, and harmless, is a guess
                check = check.unticked(
                    f"CI first writes files with `{shortened(one.text)}`, and so does this"
                )
    for path in (path for one in before for path in one.outside if _USERS_SETTINGS.match(path)):
        check = check.unticked(f"CI first writes {path}")
    return replace(check, preparation=tuple(makers))


def reads_the_output(reader: Command, writer: Command) -> bool:
    paths = [re.escape(path.rstrip("/")) for path in writer.written if path != "."]
    return not writer.outside and any(
        re.search(rf"(?<![\w/.>-])(?<!> ){path}(?![\w.-])", reader.text) for path in paths
    )


def _may_change_files(command: Command) -> bool:
    return command.role in _MAY_CHANGE_FILES and not command.step.action and not command.outside


def _leads_into(last: Command, command: Command) -> bool:
    """Whether the line just in front of a check is there for it, as one that writes its settings is."""
    if command.is_inline:
        return _may_change_files(last)
    is_redirected = ">" in last.text and not last.scripts
    return _may_change_files(last) and last.role == Role.WRITE and last.writes and is_redirected


def _rewrites_sources_for(writer: Command, command: Command) -> bool:
    """Whether a script generates or edits files, or `sed -i` edits one that the command names."""
    if writer.role != Role.WRITE or not writer.writes or writer.outside:
        return False
    if writer.scripts or writer.inner:
        return not command.is_well_known
    return writer.text.startswith(("sed ", "perl ")) and writer.text.split()[-1] in command.text

"""Finds the checks of one job. What a check is depends on what the job has done before it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gatebench.discovery.ci.model import NOT_FOR_EACH_CHANGE, Job, Step
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.steps.check import Check
from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.named_roles import role_by_name
from gatebench.discovery.steps.names import id_for, slug
from gatebench.discovery.steps.preparation import reads_the_output, with_generators, with_preparation
from gatebench.discovery.steps.reader import commands_of
from gatebench.discovery.steps.roles import Role
from gatebench.discovery.steps.variables import set_for_later_steps


def checks_of(files: SearchedFiles, job: Job) -> Iterator[Check]:
    steps = list(_commands_by_step(files, job))
    everything = [command for commands in steps for command in commands]
    position, publishes = 0, any(command.role == Role.PUBLISH for command in everything)
    for commands in steps:
        found = []
        for index, command in enumerate(commands):
            check = Check(command, job, earlier=tuple(everything[:position]), job_publishes=publishes)
            position += 1
            later = everything[position:]
            if any(
                one.role == Role.CHECK and reads_the_output(one, command) for one in commands[index + 1 :]
            ):
                continue  # it goes with that check
            if command.compares_the_tree:
                found.append(with_generators(check))
            elif _is_offered(check, later):
                found.append(with_preparation(check, commands[:index]))
            elif command.role == Role.UNKNOWN and not (_is_followed_up(later) or command.step.why_unticked):
                files.passed_over.setdefault(id_for(command), command.step.place)
        if not found and _is_named_as_a_check(commands):
            files.passed_over.setdefault(slug(commands[0].step.name), commands[0].step.place)
        yield from (replace(check, is_whole_step=len(found) == 1) for check in found)


def _is_named_as_a_check(step: list[Command]) -> bool:
    """Whether the step's name says so, and its commands do not show that it is something else."""
    if not step or re.match("echo|printf", step[0].text) or role_by_name(step[0].step.name) != Role.CHECK:
        return False
    return all(command.role not in (Role.PUBLISH, Role.INSTALL, Role.FIX) for command in step)


def _commands_by_step(files: SearchedFiles, job: Job) -> Iterator[list[Command]]:
    handed_on: dict[str, str] = {}
    for step in job.steps:
        step = replace(step, job_name=job.name, env={**handed_on, **step.env})
        yield commands_of(files, step) if step.text else [_of_an_action(step)]
        handed_on |= set_for_later_steps(step.text)


def _of_an_action(step: Step) -> Command:
    """An action that has no command here. It is judged by its name, and a check is left to CI."""
    action = (step.action or "").partition("@")[0]
    role = role_by_name(action.rpartition("/")[2].removeprefix("action-").removeprefix("actions-"))
    if "download-artifact" in action:
        role = Role.BUILD
    elif "autofix" in action:
        role = Role.PUBLISH  # it pushes what the steps before it have changed
    elif role == Role.UNKNOWN and role_by_name(step.name) == Role.CHECK:
        role = Role.CHECK
    elif role == Role.UNKNOWN and re.search(r"\.ya?ml$", action):
        role = Role.TEST  # another repository's workflow may run anything
    elif role in (Role.UNKNOWN, Role.WRITE, Role.FIX) or ("codeql" in action and role != Role.CHECK):
        role = Role.INSTALL
    return Command(action, replace(step, why_only_ci=f"it uses {action}"), role)


def _is_followed_up(later: list[Command]) -> bool:
    """Whether the job goes on to compare or to publish what a command may have made."""
    return any(one.compares_the_tree or one.role == Role.PUBLISH for one in later)


def _is_offered(check: Check, later: list[Command]) -> bool:
    command = check.command
    if command.step.why_unticked == NOT_FOR_EACH_CHANGE and command.role != Role.CHECK:
        return False
    if command.role == Role.FIX:
        return not _is_followed_up(later) and (command.is_well_known or bool(command.scripts))
    if command.role == Role.UNKNOWN:
        is_the_last = all(one.role == Role.NONE for one in later)
        return is_the_last and role_by_name(command.step.job_name) == Role.CHECK
    if command.is_inline and "$" in command.text and check.job_publishes:
        return role_by_name(command.step.name) == Role.CHECK  # else it is a guard of the release
    return command.role in (Role.CHECK, Role.TEST)

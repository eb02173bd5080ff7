"""Tells what one call is for: by its program, its words, its step's name or its script's text, in turn."""

import os
import re

from msgspec.structs import replace

from gatebench.commands.model import ShellCall
from gatebench.commands.scripts import Script, scripts_of
from gatebench.discovery.ci.model import Step
from gatebench.discovery.searched_files import SearchedFiles, joined
from gatebench.discovery.steps.named_roles import role_by_name, role_by_words
from gatebench.discovery.steps.roles import Role, is_well_known, program_words, role_by_program
from gatebench.discovery.steps.script_effects import Effects, effects_of
from gatebench.discovery.steps.statements import fails_on_a_change, statements
from gatebench.suite.control_files import tested_name

# `FIX=1 check.sh` is the fixing call.
_SWITCHED_ON = re.compile(
    r"(?:MODE=|(?:[A-Z]+_)?(?<!NO_)(?<!SKIP_)(?=\w+=(?:1|true|yes)$))((?i:(?:auto)?fix|write|update|regen|publish|deploy|upload))\w*(?:=\w+)?"
)
_CHECKING_ARGUMENT = re.compile(r"(--)?(check|verify|lint|validate)[^./\s]*")
# These leave files, or run commands that are not known here.
_MAY_WRITE = (
    "sphinx-build",
    "mkdocs",
    "pre-commit",
    "prek",
    "tox",
    "nox",
    "hatch",
    "make",
    "just",
    "task",
    "rake",
)


def scripts_run_by(files: SearchedFiles, call: ShellCall, folder: str) -> list[Script]:
    """Those that are there. `folder` is where the call's command starts."""
    placed = replace(call, folder=os.path.join(folder, call.folder))
    found = scripts_of(files.root, placed) or scripts_of(
        files.root, replace(placed, words=program_words(call))
    )
    return [script for script in found if files.has(script.path)]


def asks_for_a_check(call: ShellCall) -> bool:
    """Whether an argument picks the checking one of a script's tasks, whatever its others do."""
    return any(map(_CHECKING_ARGUMENT.fullmatch, program_words(call)[1:]))


def role_of(files: SearchedFiles, call: ShellCall, step: Step) -> Role:
    words = program_words(call)
    if call.words[0] == "sudo":
        return Role.INSTALL
    if words[-1] in ("--version", "--help", "-V"):
        return Role.NONE
    if words[:2] == ("cargo", "doc") and ("RUSTDOCFLAGS" in step.env or "RUSTDOCFLAGS" in step.text):
        return Role.CHECK
    scripts = scripts_run_by(files, call, step.folder)
    if not scripts and (known := role_by_program(words)) is not None:
        return known
    effects = [effects_of(files, script.path) for script in scripts]
    if any(one.publishes for one in effects) and not asks_for_a_check(call):
        return Role.PUBLISH
    switches = [
        *call.launcher,
        *(f"{name}={step.env[name]}" for name in step.own_variables if name in step.env),
    ]
    for found in filter(None, map(_SWITCHED_ON.fullmatch, switches)):
        return Role.PUBLISH if role_by_name(found[1]) == Role.PUBLISH else Role.FIX
    if any(tested_name(script.path) for script in scripts):
        return Role.TEST
    role = role_by_words(words)
    if role == Role.TEST and role_by_name(step.name) == Role.BUILD:
        return Role.BUILD  # as in "Build the tests"
    return role if role != Role.UNKNOWN else _role_by_surroundings(words, step, effects)


def _role_by_surroundings(words: tuple[str, ...], step: Step, effects: list[Effects]) -> Role:
    """A script that can fail, and does nothing but look, is a check."""
    if re.search("GITHUB_(OUTPUT|ENV)", step.text):
        return Role.NONE  # it is run for a value
    if "git " in step.text and any(map(fails_on_a_change, statements(step.text))):
        return Role.WRITE  # in a step with `git diff --exit-code`
    if (by_step := role_by_name(step.name)) != Role.UNKNOWN:
        return by_step
    if is_well_known(words) or (effects and not step.name and role_by_name(step.job_name) == Role.CHECK):
        return Role.CHECK
    if any(one.writes or one.fixes for one in effects):
        return Role.WRITE
    if any(one.has_outputs or not one.can_fail for one in effects):
        return Role.NONE
    return Role.CHECK if effects and not any(one.installs for one in effects) else Role.UNKNOWN


def may_leave_files(files: SearchedFiles, call: ShellCall, role: Role, folder: str) -> bool:
    """Whether a program that is no plain file tool may change the tree."""
    words = program_words(call)
    program = os.path.basename(words[0])
    if role == Role.NONE:
        return False
    if program in ("tsc", "tsgo"):
        config = [word for word in ("tsconfig.json", *words) if word.endswith(".json")][-1]
        return "--noEmit" not in words and not re.search(
            r'"noEmit": *true', files.text(joined(folder, config))
        )
    if "--check" not in words and any(
        effects_of(files, one.path).writes for one in scripts_run_by(files, call, folder)
    ):
        return True
    return program in _MAY_WRITE or role == Role.BUILD or (role == Role.WRITE and not role_by_program(words))

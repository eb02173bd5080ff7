"""Says how CI comes by what this machine lacks."""

import os
import re
from collections.abc import Sequence

from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.needs import PACKAGES, is_launched
from gatebench.discovery.steps.roles import Role
from gatebench.text import shortened

_INSTALLS_PACKAGES = re.compile(r"^(p?npm|yarn|bun)( (ci|i|install))?( -\S+)*$|install-deps")
_INSTALLS_MANY = re.compile(r"\b(pip3?|uv|poetry|pdm|apt|apk|brew|dnf)\b.* (install|sync|add)\b")
# What an install calls the thing that brings a program.
_COMES_WITH = {"npx": "node", "npm": "node", "cargo": "rust", "rg": "ripgrep"}
_LONGEST = 240


def why_missing(need: str, commands: Sequence[Command], image: str) -> str:
    """`commands` are those of a job, up to and with the one that has the need."""
    everything = [one for command in commands for one in command.with_all_inner()]
    installs = [
        one.text for one in everything if one.role == Role.INSTALL and not one.text.startswith(f"{need} ")
    ]
    if need == PACKAGES:
        how = [f"; CI gets them with {_quoted(text)}" for text in installs if _INSTALLS_PACKAGES.search(text)]
        return "".join(["its npm packages are not installed", *how[:1]])
    return f"{need} is not installed{_how(need, installs, commands[-1:], image)}"


def _how(need: str, installs: list[str], last: Sequence[Command], image: str) -> str:
    name = os.path.basename(need.rpartition(" ")[2])
    name = re.escape(_COMES_WITH.get(name, name)).replace("_", "[-_]")
    if by_name := [text for text in installs if re.search(rf"(?i)(?<![a-z]){name}(?![a-z])", text)]:
        return f"; CI gets it with {_quoted(by_name[0])}"
    for command in last:
        if command.step.action:
            return f"; CI gets it with {command.step.action.partition('@')[0]}"
        if (
            is_launched(start := (*command.via, command.text)[0])
            and name in start + command.text
            and not start.startswith(need)
        ):
            return f"; CI gets it through {_quoted(start)}"
    if in_bulk := list(filter(_INSTALLS_MANY.search, installs)):
        return f"; CI first runs {_quoted(in_bulk[-1])}"
    return f"; CI runs in the image {image.partition('@')[0]}" if image and "$" not in image else ""


def _quoted(command: str) -> str:
    return f"`{shortened(command, _LONGEST)}`"

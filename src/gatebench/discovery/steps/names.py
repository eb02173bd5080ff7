"""Names the gate of a check."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile

from gatebench.discovery.ci.model import UNKNOWN
from gatebench.discovery.steps.command import Command, all_calls
from gatebench.discovery.steps.named_roles import role_by_name
from gatebench.discovery.steps.roles import TAKES_A_VERB, Role, is_plumbing, is_well_known, program_words
from gatebench.text import one_line

_LONGEST_ID = 40
_LONGEST_LABEL = 70


def slug(text: str) -> str:
    """Letters, digits and dashes, cut at a word."""
    words = re.sub(r"[^A-Za-z0-9_]+", "-", re.sub(r"\$\{\{.*?\}\}", "", text)).strip("-")
    return (
        words
        if len(words) <= _LONGEST_ID
        else words[: _LONGEST_ID + 1].rpartition("-")[0] or words[:_LONGEST_ID]
    )


def id_for(command: Command, preparation: Sequence[Command] = ()) -> str:
    """After its script, its task or its tool. Shell logic is named after its step."""
    if command.compares_the_tree and preparation:
        generators = [one for one in preparation if not one.text.startswith("git ")]
        return slug(f"{id_for(generators[-1])}-is-current")
    if not command.step.text and command.step.action:
        return (
            command.step.name if command.text.endswith(("yml", "yaml")) else command.text.rpartition("/")[2]
        )
    programs = [
        program_words(call)
        for call in all_calls(command.text)
        if not call.is_argument and not is_plumbing(program_words(call)[0])
    ]
    if command.task and (command.inner or command.is_inline):
        return slug(command.task)
    if command.is_inline or not programs:
        plain = [word for call in all_calls(command.text)[:1] for word in call.words if word[:1] != "-"]
        of_its_words = slug("-".join(plain[:3])) if "\n" not in command.text else ""
        return slug(command.step.name.lower()) or of_its_words or slug(command.step.job_name) or "check"
    words = next(filter(is_well_known, programs), programs[-1])
    verbs = [
        word
        for word in takewhile(lambda word: word[:1] != "-", words[1:4])
        if re.fullmatch(r"[a-z][\w:-]*", word) and word != "run"
    ]
    if command.scripts:
        stem = os.path.splitext(os.path.basename(command.scripts[-1]))[0]
        if role_by_name(stem) != Role.UNKNOWN or "-" in stem or "_" in stem:
            return stem
        verbs = [word for word in verbs if word != stem and role_by_name(word) >= Role.CHECK]
        return slug(command.task) or (slug(verbs[0]) if verbs else stem)
    program = re.sub(r"@.*|-v\d.*", "", os.path.basename(words[0]))
    if program in ("npm", "pnpm", "yarn") and (
        names := [word for word in words[1:] if role_by_name(word) >= Role.CHECK]
    ):
        return slug(names[-1])
    has_verb = TAKES_A_VERB.fullmatch(program) or not (is_well_known(words) or command.role == Role.TEST)
    return slug("-".join([program, *verbs[: bool(has_verb)]])) or "check"


def label_for(command: Command, gate_id: str) -> str:
    """The name of its step, if that says more than the id."""
    name = one_line(command.step.name)
    words = set(re.findall(r"[a-z]+", name.lower())) - {"run", "check", "lint", "test", "with"}
    is_news = not words <= set(re.findall(r"[a-z]+", gate_id.lower()))
    is_of_a_task = name == command.task or (command.via and " " not in name)
    if is_news and not is_of_a_task and UNKNOWN not in name and len(name) <= _LONGEST_LABEL:
        return name
    return gate_id

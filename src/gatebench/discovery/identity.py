"""Tells whether two commands are the same check, however each is started."""

import os
import re

from gatebench.commands.calls import main_calls
from gatebench.discovery.hooks import hooks_asked_for
from gatebench.discovery.searched_files import SearchedFiles, joined
from gatebench.discovery.steps.call_roles import scripts_run_by
from gatebench.discovery.steps.roles import TAKES_A_VERB, is_plumbing, program_words
from gatebench.languages.all_languages import language_run_by

# Each call that matters: its folder, its program or script, and its arguments.
Signature = frozenset[tuple[str, ...]]

ALL_HOOKS: tuple[str, ...] = ("", "pre-commit")
_ONLY_STEER = ("set", "export", "echo", "printf", "exit", "true", "tee")


def signature(files: SearchedFiles, command: str, folder: str | None) -> Signature:
    if asked := hooks_asked_for(command):
        return frozenset((*ALL_HOOKS, name) for name in asked[0]) or frozenset([ALL_HOOKS])
    found = set()
    for call in main_calls(command):
        words = program_words(call)
        if scripts := scripts_run_by(files, call, folder or ""):
            words = (scripts[0].path, *scripts[0].arguments)
        elif words[0] in _ONLY_STEER:
            continue
        elif words[0] in ("npm", "pnpm", "yarn", "bun"):
            words = tuple(word for word in words[1:] if word != "run") or words
        else:
            words = (re.sub(r"^python[\d.]+$", "python", os.path.basename(words[0])), *words[1:])
        found.add((joined(folder or "", call.folder), *words))
    return frozenset(found)


def subjects(calls: Signature) -> Signature:
    """The same without arguments, but for those that say what is checked."""
    return frozenset(map(_subject, calls))


def _subject(call: tuple[str, ...]) -> tuple[str, ...]:
    program = call[1]
    if is_plumbing(program) or language_run_by(program):  # two `grep`s have nothing in common
        return call
    return call[:3] if TAKES_A_VERB.fullmatch(program) else call[:2]

"""What a script's text shows that it does besides looking."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from gatebench.commands.calls import calls
from gatebench.discovery.scripts import accepted_flag, code_in
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.steps.roles import Role, may_download, program_words, role_by_program
from gatebench.discovery.steps.statements import written_paths
from gatebench.discovery.tasks import tasks_called
from gatebench.languages.all_languages import language_of, language_run_by

# In any language but shell: the strings that begin a call which starts a program.
_STARTED = re.compile(
    r"\b(?:run|call|check_\w+|Popen|system|exec\w*|spawn\w*|sh)\s*\(\s*\[?"
    r"""((?:\s*f?["'`][^"'`\n]*["'`]\s*,?\s*\[?){1,4})"""
)
_WRITES = re.compile(
    r"\.write_(?:text|bytes)\(|\b(?:write|append)File(?:Sync)?\(|\bBun\.write\("
    r"""|\bopen\b.*["'](?:[wa]b?["']|>)"""
)
_SENDS = re.compile(
    r"""\b(?:requests|httpx|session)\.(?:post|put|patch)\(|method\s*[:=]\s*["'](?:POST|PUT|PATCH)"""
)
_TEMPORARY = re.compile(r"tempfile|mkd?temp|tmpdir|/tmp/")
_NOT_IN_THE_TREE = re.compile(r"[$/~]|\.\./")
_FIXING_MODE = r"--(?:fix|write|update|regen|overwrite)[\w-]*|fix|update"
_PUBLISHING_WORDS = "publish|push|upload|deploy|release"
# A script that tests itself does these in a temporary repository, or against a local cluster.
_STAYS_LOCAL = re.compile(r"git.* (commit|tag)|kubectl")
_FAILS = re.compile(r"\b(?:exit|Exit)\b[ (]*(?![0 )])|\bexitCode\b|\b(?:die|raise|throw|assert)\b")
_DEEPEST = 2


@dataclass(frozen=True)
class Effects:
    """What it may do when it is given no option to fix or to publish."""

    publishes: bool
    installs: bool
    # It starts a fixer, or else it changes files in some other way.
    fixes: bool
    writes: bool
    can_fail: bool
    # It hands a value on to later steps.
    has_outputs: bool


def effects_of(files: SearchedFiles, path: str) -> Effects:
    return files.once(("effects", path), partial(_read_effects, files, path))


def _read_effects(files: SearchedFiles, path: str) -> Effects:
    text = files.text(path)
    code, is_shell = code_in(files, path), language_of(files.root / path) == "shell"
    uses_temporary_files = _TEMPORARY.search(code) is not None
    if is_shell:
        others = {other for call in calls(text) for other in _scripts_started(files, program_words(call))}
        writes = any(not _NOT_IN_THE_TREE.match(target) for target in written_paths(text))
        writes = writes or any(_writes_files(code_in(files, other)) for other in others)
        downloads = any(may_download(call) for call in calls(text))
    else:
        writes, downloads = _writes_files(code), False
    roles = {words: role_by_program(words) for words in _started_by(files, path, _DEEPEST) if words}
    edits = [words for words, role in roles.items() if role in (Role.WRITE, Role.BUILD)]
    writes = writes or any(_edits_the_tree(words, uses_temporary_files) for words in edits)
    publishing = [" ".join(words) for words, role in roles.items() if role == Role.PUBLISH]
    publishes = bool(_SENDS.search(code)) or not all(map(_STAYS_LOCAL.match, publishing))
    # In any other language, a bare word in quotes may be the very argument of `git push`.
    dashes = "-{0,2}" if is_shell else "--"
    has_a_publishing_mode = accepted_flag(code, rf"{dashes}(?:{_PUBLISHING_WORDS})|--comment|--post[\w-]*")
    has_a_fixing_mode = accepted_flag(code, _FIXING_MODE) is not None
    return Effects(
        publishes=publishes and not has_a_publishing_mode,
        installs=downloads or Role.INSTALL in roles.values(),
        fixes=Role.FIX in roles.values(),
        writes=writes and not has_a_fixing_mode,
        can_fail=is_shell or _FAILS.search(code) is not None,
        has_outputs=re.search("GITHUB_(OUTPUT|ENV)|set-output", code) is not None,
    )


def _writes_files(code: str) -> bool:
    """For a script in any language but shell."""
    return (
        bool(_WRITES.search(code)) and not _TEMPORARY.search(code) and not accepted_flag(code, _FIXING_MODE)
    )


def _started_by_shell(files: SearchedFiles, text: str, depth: int) -> Iterator[tuple[str, ...]]:
    """The words of each call, and of those in the tasks and scripts that it starts."""
    for call in calls(text):
        if call.only_looks_it_up:
            continue
        words = program_words(call)
        tasks = tasks_called(files, words, "", {}) if depth else []
        for task in tasks:
            yield from _started_by_shell(files, "\n".join(task.scripts), depth - 1)
        if not tasks:
            yield words
        for path in _scripts_started(files, words) if depth else ():
            yield from _started_by(files, path, depth - 1)


def _scripts_started(files: SearchedFiles, words: tuple[str, ...]) -> list[str]:
    """Its folder may be a variable, so a script is found by its name. A sourced one is not counted."""
    if len(words) > 1 and language_run_by(words[0]) and words[0] not in ("source", "."):
        written = next((word for word in words[1:] if word != "run" and word[:1] != "-"), "")
    elif "/" in words[0]:
        written = words[0]
    else:
        return []
    ending = re.sub(r"^(.*[$)}][^/]*/|\./)", "", written)
    return files.first_ending_in(ending) if re.fullmatch(r"[\w./-]+", ending) else []


def _started_by(files: SearchedFiles, path: str, depth: int) -> Iterator[tuple[str, ...]]:
    if language_of(files.root / path) == "shell":
        yield from _started_by_shell(files, files.text(path), depth)
    else:
        for strings in _STARTED.findall(code_in(files, path)):
            yield tuple(re.findall(r"""[^\s"'`,\[]+""", strings))


def _edits_the_tree(words: tuple[str, ...], uses_temporary_files: bool) -> bool:
    if os.path.basename(words[0]) in ("touch", "mkdir"):
        return False
    may_be_temporary = words[0] == "git" or _NOT_IN_THE_TREE.match(words[-1])
    return not (uses_temporary_files and may_be_temporary)

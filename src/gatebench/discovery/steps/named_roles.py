"""Tells from its name what a script, a task, a step or an action is for."""

import os
import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from gatebench.discovery.steps.roles import CHECKING_OPTION, Role, fixes, is_a_linter
from gatebench.languages.all_languages import OTHER_INTERPRETER, language_run_by


def _words(pattern: str) -> re.Pattern[str]:
    """Finds one of these as a word of a name, such as `check` in `doc_check.py` and in `checkRules`."""
    return re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{pattern})(?![a-z])")


_CHECK_WORD = _words(
    r"(?!checkout|checksum|checkpoint|splint|flint)[a-z]*(?:check|lint)[a-z]*|verif[a-z]+|validat[a-z]+|audit|assert|guards?"
    r"|gate|typing|types|scan|analy[sz]e|vet|clippy|quality|compare|cmp|[a-z]+diff|drift|spell[a-z]*|sign-?off|dco|required|qa"
    r"|[a-z]*critic|detect(?!.changes)"
)
_TEST_WORD = _words(r"(?:unit|doc|c|py)?test(?:s|ing|suite)?|specs?|e2e|fuzz[a-z]*|smoke|mocha|cypress")
_PUBLISH_WORD = _words(r"publish|deploy|upload|push|notify|comment|announce|promote|login")
_RELEASE_WORD = _words(r"release|commit|tag|label(?:er)?|slack|discord|mirror|post|send")
_INSTALL_WORD = _words(
    r"(?:un)?install|set[-_ ]?up|bootstrap|download|fetch|provision|cache|restore|toolchain"
    r"|checkout|prereqs|deps|ensure"
)
_BUILD_WORD = _words(
    r"(?:re|auto)?build|compile|configure|package|bundle|dist|start|serve|dev|migrate|init|d?make(?!file)[a-z]+"
)
_WRITE_WORD = _words(
    r"(?:re)?gen(?:erate)?|codegen|render|update|sync|prepare|create|write|extract|bump|clean[a-z]*|trim[a-z]*|strip"
    r"|filter|remove|delete|merge|copy|move|patch"
)
_FIX_WORD = _words(r"(?:auto)?fix(?:up)?|(?:re)?format|fmt|tidy|bless")
_REPORT_WORD = _words(
    r"report|print|show|dump|logs?|summar[a-z]+|calculate|compute|determine|get|list|inspect|a?wait|env(?:ironment)?"
    r"|versions?|status|aggregate|info|debug|detect-changes|coverage|bench(?:marks?)?|freeze"
)
_OTHER_WORDS = {
    _FIX_WORD: Role.FIX,
    _INSTALL_WORD: Role.INSTALL,
    _BUILD_WORD: Role.BUILD,
    _WRITE_WORD: Role.WRITE,
    _RELEASE_WORD: Role.PUBLISH,
    _REPORT_WORD: Role.NONE,
}

_ONLY_STARTS = re.compile(f"{OTHER_INTERPRETER.programs}|go|docker|podman")
_PUBLISHING_OPTION = re.compile(
    r"--(publish|upload|push|post|comment|notify|commit|release-to)(-[a-z]+)?(=.*)?"
)
_TAKES_TASK_NAMES = re.compile(r"[nt]ox|g?make|just|task|p?npm|yarn|turbo|nx|lerna|mvnw?|gradlew?|rake")


def _names_in(words: Sequence[str]) -> list[str]:
    """That of the program or the script, and its first arguments. A path or a value says nothing."""
    program = os.path.basename(words[0])
    is_interpreter = language_run_by(program) or _ONLY_STARTS.fullmatch(program)
    rest = list(dropwhile(re.compile(r"-|run$").match, words[1:] if is_interpreter else words))
    values = {value for option, value in pairwise(rest[1:]) if option.startswith("-")}
    if _TAKES_TASK_NAMES.fullmatch(program):
        values = set()
    plain = [word for word in rest if not re.match(r"-|run$|setup\.py$|.*\s", word) and word not in values]
    arguments = [word for word in plain[1:4] if re.fullmatch(r"[A-Za-z][\w:-]*", word)]
    modes = re.findall(r" --(?:mode|action|command|cmd|op|task)[= ]([\w-]+)", " ".join(words))
    return [*map(os.path.basename, plain[:1]), *arguments, *modes]


def role_by_words(words: Sequence[str]) -> Role:
    """Goes by the names in a call, and by its options."""
    names = _names_in(words)
    roles = [role_by_name(name) for name in names]
    if Role.PUBLISH in roles[1:] or any(map(_PUBLISHING_OPTION.fullmatch, words)):
        return Role.PUBLISH
    if fixes(words):
        return Role.FIX
    if any(CHECKING_OPTION.fullmatch(word) for word in words if re.match("--(?!dry|locked)", word)):
        return Role.CHECK
    if Role.FIX in roles[1:] or roles[:2] == [Role.CHECK, Role.WRITE]:
        return Role.FIX
    if names[1:2] in (["check"], ["verify"], ["lint"], ["validate"]) and roles[0] != Role.TEST:
        return Role.CHECK
    known = [role for role in roles if role > Role.UNKNOWN]
    return next(iter(known or roles), Role.UNKNOWN)


def role_by_name(name: str) -> Role:
    """What the name of a script, a task, a step or an action says. `check-release` checks."""
    name = name.removeprefix("Run ").removeprefix("run ")
    if is_a_linter(name) and " " not in name:
        return Role.CHECK
    checks, tests, publishes = _CHECK_WORD.search(name), _TEST_WORD.search(name), _PUBLISH_WORD.search(name)
    leads = any(found and not found.start() for found in (checks, tests))
    if publishes and (not leads or re.search(r"(?i)[\W_](and|then|&)[\W_]", name)):
        return Role.PUBLISH
    if name.startswith("clean"):
        return Role.WRITE
    if _INSTALL_WORD.match(name) and not re.match("(?i)ensure|deps|cache-", name):
        return Role.INSTALL
    if checks and not re.search(r"(?i)(^|[\W_])fix$|^fix[\W_]", name):
        return Role.TEST if tests and not tests.start() and "type" not in name.lower() else Role.CHECK
    if _REPORT_WORD.match(name):
        return Role.NONE
    if tests and not (_BUILD_WORD.match(name) or _WRITE_WORD.match(name)):
        return Role.TEST
    return next((role for pattern, role in _OTHER_WORDS.items() if pattern.search(name)), Role.UNKNOWN)

"""Tells a command that checks from one that only sets up, where the failure of either ends the gate."""

import os
import re
from collections.abc import Sequence
from enum import Enum, auto

from gatebench.commands.checkers import CHECKERS, TEST_RUNNERS

# These start the command that follows them.
_LAUNCHER = re.compile(
    r"xargs|env|sudo|time|timeout|nice|exec|command|npx|bunx|uvx?|pnpm|yarn|npm|poetry|pipx|run"
    r"|python[\d.]*|node|bun|deno|(ba|z|da)?sh|perl|ruby|make|just|\d+|\{\}"
)
_COMPARES = re.compile(r"cmp|diff|test|\[|false|[ef]?grep|rg")
_CHECKING_TOOL = re.compile(rf"\b({CHECKERS}|{TEST_RUNNERS}|vet|clippy|tox|nox|pre-commit|diff)\b")
_CHECKING_WORD = re.compile(r"(?i)check|lint|verif|valid|audit|assert|(?<![a-z])tests?(?![a-z])")
_CHECKING_OPTION = re.compile(
    r"--(check|verify|validate|exit-code|exit-status|list-different)\b|\bsum -c\b|sum --check|\bjq -e\b"
    r"|\b(ba)?sh -n\b|\bperl -\w*c\b|\bgit (diff\S* .*--quiet|grep)\b|--is-ancestor|--error-unmatch"
)
_SET_UP_WORD = re.compile(
    r"(?i)(?<![a-z])(install|ensure|set-?up|bootstrap|build|fetch|download|gen(erate)?|render|prepare|sync"
    r"|clean(up)?|configure|update|write|fix|create|init|make\w+|dmake\w*|ci)(?![a-z])"
)
# Their failure says that something could not be done, and not that something is wrong with the tree.
_PLUMBING = re.compile(
    r":|\.|true|echo|printf|cat|tee|rm|rmdir|mkdir|mktemp|touch|cp|mv|ln|ls|cd|pwd|pushd|popd|set|unset|shopt"
    r"|shift|trap|sleep|date|break|continue|let|read|mapfile|readarray|tput|head|tail|sort|uniq|sed|awk|tr|wc"
    r"|cut|column|comm|paste|find|chmod|chown|tar|g?(un)?zip|curl|wget|git|pip3?|apt(-get)?|export|source|eval"
    r"|getopts|umask|ulimit|kill|hash|type|which|rsync|jq|yq|dirname|basename|realpath|\w+sum|stat|du|exit"
    r"|return|iconv|seq|uname|alias"
)
_WORDS_READ = 3


class Purpose(Enum):
    # Its name or an option says that it checks.
    CHECK = auto()
    # It is a program of which nothing is known, so it counts as a check.
    UNKNOWN = auto()
    # Its name says that it prepares something. It may check on the way.
    SET_UP = auto()
    PLUMBING = auto()


def purpose_of(words: Sequence[str]) -> Purpose:
    """`words` are the program and its arguments, without quotes."""
    if _CHECKING_OPTION.search(" ".join(words)):
        return Purpose.CHECK
    plain = [os.path.basename(word) for word in words if not re.match(r"-|\w+=", word)]
    while len(plain) > 1 and _LAUNCHER.fullmatch(plain[0]):
        plain.pop(0)
    if not plain or _PLUMBING.fullmatch(plain[0]) or "--version" in words:
        return Purpose.PLUMBING
    if _COMPARES.fullmatch(plain[0]) or _CHECKING_TOOL.match(plain[0]):
        return Purpose.CHECK
    for word in plain[:_WORDS_READ]:
        if _CHECKING_WORD.search(word) or _CHECKING_TOOL.search(word):
            return Purpose.SET_UP if _SET_UP_WORD.match(word) else Purpose.CHECK
        if _SET_UP_WORD.search(word) or word in ("save", "pull", "push"):
            return Purpose.SET_UP
    return Purpose.UNKNOWN


def only_filters(words: Sequence[str]) -> bool:
    """Whether the command is a `grep` that is run for its output."""
    return bool(words) and "grep" in words[0] and not any(re.match(r"-\w*q|--quiet", word) for word in words)

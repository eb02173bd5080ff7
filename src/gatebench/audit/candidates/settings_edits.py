"""Edits of JSON, TOML, YAML and INI files after which they still parse."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from gatebench.audit.candidates.blind_edits import each_line, is_item
from gatebench.audit.candidates.candidate import Candidate
from gatebench.audit.splices import Splice
from gatebench.audit.targets import PLANTED

_TITLE = "keys, values and items changed"
_TEXT_VALUE = re.compile(r'([:=] *")([^"\\]*)(")')
_NUMBER_VALUE = re.compile(r"([:=] *)\d+\b(?![.\w-])")
_TABLE_START = re.compile(r'\{(?=\s*("|$))')
_LONG_AND_ODD = "Planted_" * 8

Texts = dict[str, tuple[str, ...]]


def edited_settings(texts: Texts, words: Sequence[str]) -> Iterator[Candidate]:
    """Each word as a new key, and at the start of each value. Then values and items of other kinds."""
    edits = []
    for word in filter(lambda word: not re.search(r'["\\\n]', word), words):
        edits += [
            _swapped(texts, _TABLE_START, f'{{"{word}": "{PLANTED}", '),
            _swapped(texts, _TEXT_VALUE, rf"\g<1>{word}\2\3"),
        ]
    edits.append(_swapped(texts, _TEXT_VALUE, rf"\g<1>{_LONG_AND_ODD}\3"))
    edits += [_swapped(texts, _NUMBER_VALUE, rf"\g<1>{number}") for number in (0, 999_999_999)]
    edits.append(_swapped(texts, re.compile(r"\{\}"), f'{{"{PLANTED}": ""}}'))
    edits += [each_line(texts, _repeated_item), each_line(texts, _after_a_plain_item)]
    return (Candidate(_TITLE, splices) for splices in edits)


def _swapped(texts: Texts, pattern: re.Pattern[str], new: str) -> tuple[Splice, ...]:
    return each_line(texts, partial(_with_matches_swapped, pattern, new))


def _with_matches_swapped(pattern: re.Pattern[str], new: str, line: str) -> list[str] | None:
    return [pattern.sub(new, line).rstrip()] if pattern.search(line) else None


def _repeated_item(line: str) -> list[str] | None:
    return [line, line] if is_item(line) else None


def _after_a_plain_item(line: str) -> list[str] | None:
    """In a list of tables, an item that is none."""
    return [f'"{PLANTED}",', line] if is_item(line) and "{" in line else None

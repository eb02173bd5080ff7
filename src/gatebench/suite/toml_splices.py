"""Add, change and remove one table in TOML text, and leave every other byte."""

import re
from collections.abc import Mapping

from gatebench.suite.toml_text import key_text, statements, value_text

KeyPath = tuple[str, ...]

_LAST_NEWLINE = re.compile(r"\r?\n\Z")
_LAST_BLANK_LINE = re.compile(r"(?<=\n)\r?\n\Z")
# Comments that close a table, as against those that lead into the next.
_CLOSING_COMMENTS = re.compile(r"(?:[ \t]*#.*(?:\n|\Z))+(?=[ \t]*(?:\r?\n|\Z))")


def with_table(text: str, lines: list[str], after: KeyPath | None = None) -> str:
    """Adds a table below those within `after`, or else at the end. `without_table` undoes it exactly."""
    at = len(text)
    for statement in statements(text):
        if after and statement.table[: len(after)] == after:
            at = statement.end
    if comments := _CLOSING_COMMENTS.match(text, at):
        at = comments.end()
    if text:
        lines = ["", *lines]
    return inserted(text, at, lines)


def without_table(text: str, path: KeyPath) -> str:
    # A cut can take the line end of the statement before it, so each is found afresh.
    while own := [statement for statement in statements(text) if statement.is_within(path)]:
        text = _cut(text, own[-1].start, own[-1].end, is_header=own[-1].value is None)
    return text


def with_values(text: str, path: KeyPath, old: Mapping[str, object], new: Mapping[str, object]) -> str:
    """Changes the keys that differ in an existing table. None stands for an absent key."""
    for key, value in new.items():
        if value == old[key]:
            continue
        own = [statement for statement in statements(text) if statement.is_within(path)]
        if not own:
            break
        if own[0].path == path and own[0].value:  # an inline table
            return _replaced(text, own[0].value, new)
        pair = next((statement for statement in own if statement.path[len(path) :] == (key,)), None)
        if pair is None:
            last = own[-1]
            indent = re.split(r"\S", text[last.start : last.end], maxsplit=1)[0]
            line = f"{indent}{key_text(*path[len(last.table) :], key)} = {value_text(value)}"
            text = inserted(text, last.end, [line])
        elif value is None:
            text = _cut(text, pair.start, pair.end, is_header=False)
        elif pair.value:
            text = _replaced(text, pair.value, value)
    return text


def _replaced(text: str, span: tuple[int, int], value: object) -> str:
    return text[: span[0]] + value_text(value) + text[span[1] :]


def inserted(text: str, at: int, lines: list[str]) -> str:
    """`text` with `lines` at an offset, ended as most of its lines are."""
    newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
    body = newline.join(lines)
    if at and text[at - 1] != "\n":  # no final newline, and it stays so
        return text + newline + body
    return text[:at] + body + newline + text[at:]


def _cut(text: str, start: int, end: int, *, is_header: bool) -> str:
    """`text` without a statement. With a table's header goes the blank line that sets it off."""
    before, after = text[:start], text[end:]
    if is_header and not before:
        after = re.sub(r"\A\r?\n", "", after)
    elif is_header and (not after or after[0] in "\r\n"):
        before = _LAST_BLANK_LINE.sub("", before)
    if text[end - 1] != "\n":
        before = _LAST_NEWLINE.sub("", before)
    return before + after

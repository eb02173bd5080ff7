"""Splits comments into lines, and finds each line's text between the comment's opener and closer."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from gatebench.languages.comments import Span

_CLOSERS = {
    "/*": "*/",
    "<!--": "-->",
    "{#": "#}",
    "(*": "*)",
    "{-": "-}",
    "--[[": "]]",
    "<#": "#>",
    "#=": "=#",
    "#|": "|#",
    "{{!--": "--}}",
    "{{!": "}}",
    "<%#": "%>",
    "<%--": "--%>",
    "{{--": "--}}",
    "@*": "*@",
}
# It matches any line, if only with nothing.
_OPENER = re.compile(rf"\s*(?:{'|'.join(map(re.escape, _CLOSERS))}|[#/;%!*-]+)?[*!]*\s*")
_ANY_CLOSER = re.compile(rf"(?:{'|'.join(map(re.escape, _CLOSERS.values()))})$")
_LINE_COMMENT = re.compile(r"\s*(#|//|;|%|--|!)")


class CommentLine(Struct, frozen=True):
    """One line of a comment, by its columns. The body is what lies between opener and closer."""

    # The whole line of the file, and its index from 0.
    text: str
    index: int
    start: int
    body_start: int
    body_end: int
    end: int
    # The comment begins and ends on this line, so it can be removed whole.
    is_whole: bool

    @property
    def shares_line_with_code(self) -> bool:
        around = self.text[: self.start].strip(), self.text[self.end :].strip()
        return around not in (("", ""), ("{", "}"))  # JSX wraps a comment in braces


def comment_lines(text: str, lines: list[str], spans: Iterable[Span]) -> Iterator[CommentLine]:
    """The lines of the comments at `spans`, which are in order. `lines` are those of `text`."""
    index = counted_to = 0
    for start, end in spans:
        index += text.count("\n", counted_to, start)
        counted_to = start
        comment = text[start:end].rstrip()
        closer, is_complete = _closer_of(comment)
        parts = comment.split("\n")
        column = start - text.rfind("\n", 0, start) - 1
        for offset, part in enumerate(parts):
            body = part
            if offset == len(parts) - 1:
                body = part.removesuffix(closer)
            body = body.rstrip()
            opener = _OPENER.match(body)
            assert opener
            yield CommentLine(
                text=lines[index + offset],
                index=index + offset,
                start=column,
                body_start=column + opener.end(),
                body_end=column + len(body),
                end=column + len(part),
                is_whole=is_complete and len(parts) == 1,
            )
            column = 0


def _closer_of(comment: str) -> tuple[str, bool]:
    """The text that closes the comment, if any, and whether the comment is known to be complete."""
    expected = [closer for opener, closer in _CLOSERS.items() if comment.lstrip().startswith(opener)]
    for closer in expected:
        if comment.endswith(closer):
            return closer, True
    # `#=` opens a block in Julia and a line comment in Python. Without its closer, it may be either.
    if _LINE_COMMENT.match(comment):
        return "", not expected
    if found := _ANY_CLOSER.search(comment):
        return found[0], bool(expected)
    return "", False

"""Finds markers, the comments that excuse a line from a gate, and takes one out of a file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest

from msgspec import Struct

from gatebench.errors import UserError
from gatebench.exemptions.comment_lines import CommentLine, comment_lines
from gatebench.exemptions.marker_patterns import MarkerPattern, marker_patterns, search_literals
from gatebench.languages.comments import Span, comment_spans
from gatebench.languages.source_files import readable
from gatebench.suite.schema import CONFIG_NAME, Exemptions
from gatebench.timed_regex import SlowPatternError

_STRAY_CLOSER = re.compile(r"(?:\*/|-->|#\}|-?%>(?!%).*)$")
# A second `#` or `//` inside a comment, as in `# gatebench:allow-x`.
_INNER_OPENER = re.compile(r"(?:(?<!#)#+|(?<!/)//+)\s*$")
# Any other tool's directive, such as `# fmt: skip`, is no part of a reason.
_DIRECTIVE = re.compile(r"(?<=\s)(?:#|//) ?(?=[a-z][\w-]*:|NOSONAR|nosemgrep|\w+-ignore)")
_IN_BACKTICKS = re.compile(r"(?<!`)(`+)[^`]+\1")
_UNDECODABLE = re.compile("[\ud800-\udfff]")
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class Marker:
    """A comment that excuses one line from one rule."""

    path: str
    line: int
    rule: str
    reason: str
    # Another tool's suppression: listed on request, and never a violation.
    foreign: bool = False
    needs_reason: bool = field(default=True, repr=False)
    # The line that it excuses, and its text: the marker's own, or the next if the comment stands alone.
    excused_line: int = 0
    code: str = ""
    # The marker's line as it was read, and the columns to drop from it to take the marker out.
    written: str = field(default="", repr=False)
    cut: Span = field(default=(0, 0), repr=False)

    @property
    def lacks_reason(self) -> bool:
        """It must give a reason, and gives none."""
        return self.needs_reason and not self.reason


class MarkerUse(Struct, frozen=True):
    """Whether a marker still excuses anything."""

    # None where it cannot be told.
    unused: bool | None
    reason: str


class _Hit(Struct, frozen=True):
    """A match of a marker pattern, by its columns."""

    start: int
    reason_start: int
    reason_end: int
    end: int
    rule: str
    foreign: bool
    needs_reason: bool


def may_hold_markers(path: str, text: str, exemptions: Exemptions, foreign: bool = False) -> bool:
    with _naming_slow_patterns(path, exemptions):
        return any(pattern.may_be_in(text) for pattern in marker_patterns(exemptions, foreign=foreign))


def find_markers(path: str, content: bytes, exemptions: Exemptions, foreign: bool = False) -> list[Marker]:
    """The markers in a file's comments. With `foreign`, other tools' suppressions too."""
    text = readable(content)
    with _naming_slow_patterns(path, exemptions):
        present = [one for one in marker_patterns(exemptions, foreign=foreign) if one.may_be_in(text)]
        if not present:
            return []
        spans = [
            (start, end)
            for start, end in comment_spans(path, text, search_literals(present))
            if any(pattern.may_be_in(text[start:end].rstrip()) for pattern in present)
        ]
        lines = text.split("\n")
        markers: list[Marker] = []
        for comment in comment_lines(text, lines, spans):
            # Other tools' suppressions are always looked for, since one ends the reason before it.
            hits = _hits(comment, marker_patterns(exemptions, foreign=True))
            for hit, following in zip_longest(hits, hits[1:]):
                if foreign or not hit.foreign:
                    markers.append(_marker(path, lines, comment, hit, following))
        return markers


@contextmanager
def _naming_slow_patterns(path: str, exemptions: Exemptions) -> Iterator[None]:
    """Turns a pattern's timeout into an error that says which pattern, and on which file."""
    try:
        yield
    except SlowPatternError as error:
        number = exemptions.patterns.index(error.written) + 1
        raise UserError(
            f"{CONFIG_NAME}: exemptions.patterns[{number}] takes too long on {path}; "
            "a repeat inside a repeat, as in (\\w+-?)+, is the usual cause"
        ) from error


def without_marker(content: bytes, marker: Marker) -> bytes:
    """`content` less this one marker. Raises UserError if its line has changed since it was found."""
    lines = content.decode("utf-8", "surrogateescape").split("\n")
    index = marker.line - 1
    line = ""
    if index < len(lines):
        line = lines[index]
    # The marker's columns were counted without a byte order mark.
    skipped = 0
    if index == 0 and line.startswith(_BYTE_ORDER_MARK):
        skipped = len(_BYTE_ORDER_MARK)
    if not marker.written or line[skipped:] not in (marker.written, marker.written + "\r"):
        raise UserError(f"{marker.path}:{marker.line}: the line has changed since its marker was found")
    start, end = marker.cut
    lines[index] = line[: skipped + start] + line[skipped + end :]
    return "\n".join(lines).encode("utf-8", "surrogateescape")


def _hits(comment: CommentLine, patterns: Sequence[MarkerPattern]) -> list[_Hit]:
    """The markers on one line of a comment, from left to right."""
    quoted = [found.span() for found in _IN_BACKTICKS.finditer(comment.text, comment.start, comment.end)]
    matches: list[_Hit] = []
    for pattern in patterns:
        matches += _matches(comment, pattern)
    hits: list[_Hit] = []
    for hit in sorted(matches, key=lambda hit: hit.start):
        if any(start < hit.start < end for start, end in quoted):
            continue  # it is only mentioned
        if hits and (hit.start == hits[-1].start or hit.start < hits[-1].reason_start):
            continue  # a second pattern matches the same marker
        opens_comment = hit.start == comment.body_start or _INNER_OPENER.search(comment.text[: hit.start])
        if opens_comment or not hit.foreign:
            hits.append(hit)
    return hits


def _matches(comment: CommentLine, pattern: MarkerPattern) -> Iterator[_Hit]:
    if pattern.literals and not any(literal in comment.text for literal in pattern.literals):
        return
    # A pattern may be written with the comment's opener or, anchored, without it.
    for base in (comment.start, comment.body_start):
        text = comment.text[base : comment.body_end]
        position = 0
        while position < len(text):
            found = pattern.regex.search(text, position)
            if not found:
                break
            start, end = found.span()
            reason_start, reason_end = end, end
            if found["reason"] is not None:
                reason_start, reason_end = found.span("reason")
            if end > start:
                name = found.groupdict().get("rule") or text[start:reason_start]
                yield _Hit(
                    start=max(base + start, comment.body_start),
                    reason_start=base + reason_start,
                    reason_end=base + reason_end,
                    end=base + end,
                    rule=pattern.foreign_rule or _printable(name).strip("#/*<!-:=([ \t") or "allow",
                    foreign=pattern.foreign_rule is not None,
                    needs_reason=pattern.needs_reason,
                )
            position = max(end, start + 1)
            if reason_end == end and reason_start > start:
                position = reason_start  # a reason that runs to the end may hold the next marker
        if position:
            return


def _marker(path: str, lines: list[str], comment: CommentLine, hit: _Hit, following: _Hit | None) -> Marker:
    excused_index = comment.index
    if not comment.shares_line_with_code:
        excused_index += 1
    code = ""
    if excused_index < len(lines):
        code = _printable(lines[excused_index])
    end = _end_of(comment, hit, following)
    return Marker(
        path=path,
        line=comment.index + 1,
        rule=hit.rule,
        reason=_tidy_reason(comment.text[hit.reason_start : min(hit.reason_end, end)]),
        foreign=hit.foreign,
        needs_reason=hit.needs_reason,
        excused_line=excused_index + 1,
        code=code,
        written=comment.text,
        cut=_columns_to_cut(comment, hit.start, end),
    )


def _end_of(comment: CommentLine, hit: _Hit, following: _Hit | None) -> int:
    """The column at which a marker ends: before the next marker or directive, if there is one."""
    end = hit.end
    if following and following.start <= end:
        end = len(_INNER_OPENER.sub("", comment.text[: following.start]))
    if directive := _DIRECTIVE.search(comment.text, hit.reason_start, end):
        end = directive.start()
    return max(len(comment.text[:end].rstrip()), hit.start)


def _tidy_reason(text: str) -> str:
    """The reason without the punctuation around it. Punctuation alone is no reason."""
    reason = _STRAY_CLOSER.sub("", _printable(text)).strip().lstrip("-–—:;,=#> \t")
    if not any(character.isalnum() for character in reason):
        return ""
    return reason


def _columns_to_cut(comment: CommentLine, start: int, end: int) -> Span:
    """What to drop to take out the marker from `start` to `end`, and leave the rest of the line working."""
    line = comment.text
    opens_comment = start == comment.body_start
    inner_opener = _INNER_OPENER.search(line, comment.body_start, start)
    if rest := line[end : comment.body_end].lstrip():
        if opens_comment or inner_opener:  # what follows takes over this marker's opener
            rest = re.sub(r"^(#+|//+)\s*", "", rest)
        return start, comment.body_end - len(rest)
    if opens_comment and comment.is_whole and not line[comment.end :].strip():
        code = line[: comment.start].rstrip()
        if code.endswith("\\"):  # at the very end of the line, it would join the next one to it
            return comment.start, len(line)
        return len(code), len(line)
    if opens_comment and line[end:].strip():
        return start, end
    if inner_opener:
        start = inner_opener.start()
    return len(line[:start].rstrip()), end


def _printable(text: str) -> str:
    return _UNDECODABLE.sub("\ufffd", text)

"""Splices: edits of lines that can be tried in any selection, cut smaller, and written as a fault."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from msgspec import Struct

from gatebench.languages.source_files import readable
from gatebench.repo.files import content_of
from gatebench.suite.schema import Fault, GitState, Replacement

_LARGEST_TEXT = 1_000_000


class Splice(Struct, frozen=True):
    """`lines` in place of a file's lines from `start`, counted from 0, up to `end`. A new file has none."""

    path: str
    start: int
    end: int
    # Without their line ends.
    lines: tuple[str, ...] = ()


def lines_of(content: bytes) -> tuple[str, ...] | None:
    """None for a file that a fault cannot quote: a large one, or one that is not UTF-8 text."""
    if (
        len(content) > _LARGEST_TEXT
        or b"\0" in content
        or content.decode(errors="ignore").encode() != content
    ):
        return None
    text = readable(content)
    return tuple(text.removesuffix("\n").split("\n")) if text else ()


def text_of(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def by_path(splices: Iterable[Splice]) -> dict[str, list[Splice]]:
    grouped: dict[str, list[Splice]] = {}
    for splice in splices:
        grouped.setdefault(splice.path, []).append(splice)
    return grouped


def line_numbers(splices: Sequence[Splice]) -> Iterator[tuple[Splice, range]]:
    """Each splice, with the numbers that its lines have once all of them are made."""
    for in_file in by_path(splices).values():
        shift = 0
        for splice in sorted(in_file, key=lambda splice: splice.start):
            first = splice.start + shift + 1
            yield splice, range(first, first + len(splice.lines))
            shift += len(splice.lines) - (splice.end - splice.start)


class Originals:
    """The lines of the repository's files, as they are before any edit.

    `earlier` has the text of each file that is to count as it once was, or None if it was not there.
    """

    def __init__(self, root: Path, earlier: Mapping[str, str | None] | None = None) -> None:
        self._root = root
        self._lines: dict[str, tuple[str, ...] | None] = {}
        self._lacks_last_newline: set[str] = set()
        self._new: set[str] = set()
        self._earlier = earlier or {}
        for path, text in self._earlier.items():
            self._take(path, None if text is None else text.encode())

    def lines(self, path: str) -> tuple[str, ...] | None:
        """Empty for a file that is not there, and None for one that cannot be spliced."""
        if path not in self._lines:
            file = self._root / path
            if not os.path.lexists(file):
                self._take(path, None)
            elif os.path.islink(file) or (content := content_of(file)) is None:
                self._lines[path] = None
            else:
                self._take(path, content)
        return self._lines[path]

    def _take(self, path: str, content: bytes | None) -> None:
        self._lines[path] = lines_of(content or b"")
        if content is None:
            self._new.add(path)
        elif content and not content.endswith(b"\n"):
            self._lacks_last_newline.add(path)

    def is_new(self, path: str) -> bool:
        return self.lines(path) == () and path in self._new

    def at_end(self, path: str, lines: Iterable[str]) -> list[Splice]:
        """A splice for each of these lines, which adds it to the file."""
        old = self.lines(path)
        return [] if old is None else [Splice(path, len(old), len(old), (line,)) for line in lines]

    def cut(self, splice: Splice) -> list[Splice]:
        """Smaller splices that add up to this one: its hunks, or else its lines."""
        path, start, end, lines = splice.path, splice.start, splice.end, splice.lines
        if end - start <= 1 and len(lines) <= 1:
            return [splice]
        matcher = SequenceMatcher(None, (self.lines(path) or ())[start:end], lines)
        hunks = [
            Splice(path, start + old_start, start + old_end, lines[new_start:new_end])
            for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
            if tag != "equal"
        ]
        if hunks != [splice]:
            return hunks
        if path in self._earlier and end - start == len(lines):  # a person's changed lines stay changes
            return [Splice(path, number, number + 1, (line,)) for number, line in enumerate(lines, start)]
        dropped = [Splice(path, number, number + 1) for number in range(start, end)]
        return dropped + [Splice(path, end, end, (line,)) for line in lines]

    def fault(self, splices: Sequence[Splice], state: GitState, *, is_to_keep: bool = False) -> Fault:
        """One that is to be kept quotes only the lines that it changes, and enough to find them."""
        write, append = {}, {}
        swaps: list[Replacement] = []
        for path, in_file in by_path(splices).items():
            old = self.lines(path) or ()
            ordered = sorted(in_file, key=lambda splice: splice.start)
            new = list(old)
            for splice in reversed(ordered):
                new[splice.start : splice.end] = splice.lines
            if old and all(splice.start == len(old) for splice in in_file):
                append[path] = "\n" * (path in self._lacks_last_newline) + text_of(new[len(old) :])
            elif old and new and is_to_keep:
                swaps += self._replacements(path, list(old), ordered)
            else:
                write[path] = text_of(new)
        return Fault(write=write, append=append, replace=tuple(swaps), state=state)

    def _replacements(self, path: str, lines: list[str], ordered: list[Splice]) -> Iterator[Replacement]:
        """From the last to the first, each with the neighbours that make its old text unique."""
        for splice in reversed(ordered):
            start, end, whole = splice.start, splice.end, text_of(lines)
            while not text_of(lines[start:end]).strip() or whole.count(text_of(lines[start:end])) > 1:
                if (start, end) == (0, len(lines)):
                    break
                start, end = (start - 1, end) if start else (start, end + 1)
            old = text_of(lines[start:end])
            new = text_of([*lines[start : splice.start], *splice.lines, *lines[splice.end : end]])
            if end == len(lines) and path in self._lacks_last_newline:
                old, new = old.removesuffix("\n"), new.removesuffix("\n")
            yield Replacement(path, old, new)
            lines[splice.start : splice.end] = splice.lines

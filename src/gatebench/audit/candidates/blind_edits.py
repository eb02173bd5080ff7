"""Edits that need no knowledge of the gate's rule."""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.splices import Splice
from gatebench.audit.targets import PLANTED
from gatebench.doubts.read_nothing import paths_it_may_forbid
from gatebench.suite.schema import Fault

_MOST_FILES = 12
_MOST_LINES_A_FILE = 400
FILLER_LINES = 8192
_FILES_GROWN = 6
_OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "+": "-", "-": "+", "*": "+", "<": ">="}
_OPPOSITES |= {">": "<=", "true": "false", "false": "true", "True": "False", "False": "True"}
_VALUE = re.compile(r"(?<![\w\\])\d{1,9}(?!\w)|\b(?:[Tt]rue|[Ff]alse)\b|(?<= )(?:[!=]==?|[-+*<>])(?= )")
_FILE_NAME = r"[\w-]*\.[A-Za-z][\w.]*"
_SETTING = re.compile(r"""^([\s{]*"?[\w.-]+"?\s*[:=] ?["']?)[A-Za-z][\w .-]*(["']?[,}]*)$""")


def with_other_value(line: str) -> list[str] | None:
    """The line with its last number, truth value or operator changed."""
    found = list(_VALUE.finditer(line))
    if not found or not line[: found[-1].start()].strip():
        return None
    value = found[-1]
    return [
        line[: value.start()] + (_OPPOSITES.get(value[0]) or str(int(value[0]) + 1)) + line[value.end() :]
    ]


def each_line(
    texts: dict[str, tuple[str, ...]], edit: Callable[[str], list[str] | None]
) -> tuple[Splice, ...]:
    """A splice for each line for which `edit` gives the lines to stand in its place."""
    splices = []
    for path, lines in texts.items():
        edits = [(number, new) for number, line in enumerate(lines) if (new := edit(line)) is not None]
        splices += [
            Splice(path, number, number + 1, tuple(new)) for number, new in edits[:_MOST_LINES_A_FILE]
        ]
    return tuple(splices)


def without_lines_that_have(texts: dict[str, tuple[str, ...]], words: Sequence[str]) -> tuple[Splice, ...]:
    return each_line(texts, lambda line: [] if any(word in line for word in words) else None)


def with_word_changed(texts: dict[str, tuple[str, ...]], word: str) -> tuple[Splice, ...]:
    return each_line(texts, lambda line: [line.replace(word, PLANTED)] if word in line else None)


def is_item(line: str) -> bool:
    """Without one item of a list, or with one more, a file still parses."""
    is_whole = all(line.count(one) == line.count(other) for one, other in ("()", "[]", "{}"))
    return is_whole and re.search(r",$|^\s*[-*] |^\|", line) is not None


def edited_lines(material: Material) -> Iterator[Candidate]:
    texts = material.texts(_MOST_FILES)
    words = [word for word in (*material.strings.samples, *material.strings.literals) if len(word) > 3]

    def with_other_word(line: str) -> list[str] | None:
        return [_SETTING.sub(rf"\g<1>{PLANTED}\2", line)] if _SETTING.match(line) else None

    yield Candidate("lines dropped", without_lines_that_have(texts, words))
    yield Candidate("lines dropped", each_line(texts, lambda line: [] if is_item(line) else None))
    yield Candidate("values changed", each_line(texts, with_other_value))
    yield Candidate("values changed", each_line(texts, with_other_word))
    yield Candidate("lines repeated", each_line(texts, lambda line: [line, line] if line.strip() else None))
    yield Candidate("lines dropped", tuple(Splice(path, 0, len(lines)) for path, lines in texts.items()))
    # One file at a time, for a gate that compares two.
    for path in list(texts)[:2]:
        yield Candidate("a line added", tuple(material.originals.at_end(path, [PLANTED])))


def other_than_text(material: Material) -> Iterator[Candidate]:
    targets = material.targets
    grown = dict.fromkeys(material.texts(_FILES_GROWN), FILLER_LINES)
    yield Candidate("files grown", fault=Fault(grow=grown))
    files = [path for path in targets.sample(_MOST_FILES) if not os.path.islink(targets.root / path)]
    flipped = {path: not os.stat(targets.root / path).st_mode & 0o100 for path in files}
    yield Candidate("run bits changed", fault=Fault(executable=flipped))
    if re.search(r"(?i)sym_?link|symbolic|120000|islink|readlink|-x?type l", targets.own.text):
        # A link that leads nowhere makes many a program fail, so it is only for a gate that speaks of such.
        is_broken = re.search(r"(?i)broken|dangling|-xtype l", targets.own.text)
        links = {
            targets.place_beside(path).path(): PLANTED + "-is-missing"
            if is_broken
            else os.path.basename(path)
            for path in files[:2]
        }
        yield Candidate("a symbolic link", fault=Fault(link=links))


def last_resorts(material: Material) -> Iterator[Candidate]:
    targets = material.targets
    paths = [place.path() for place in targets.places]
    names = [
        word
        for word in (*material.strings.samples, *material.strings.literals)
        if re.fullmatch(_FILE_NAME, word)
    ]
    paths += [f"{PLANTED}{name}" if name[0] == "." else name for name in names[:_MOST_FILES]]
    if targets.trace:
        paths += paths_it_may_forbid(targets.trace, targets.own)
    paths = list(filter(targets.may_create, paths))
    texts = material.texts(_MOST_FILES)
    for title, fault in (
        ("empty files", Fault(write=dict.fromkeys(paths, ""))),
        ("empty files", Fault(write=dict.fromkeys(texts, ""))),
        ("files made unparsable", Fault(append=dict.fromkeys(texts, ") planted (]\n"))),
        ("files deleted", Fault(delete=tuple(targets.sample(_MOST_FILES)))),
    ):
        yield Candidate(title, fault=fault, is_last_resort=True)

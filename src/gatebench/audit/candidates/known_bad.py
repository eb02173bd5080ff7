"""Lines that common linters, type checkers, formatters and test runners object to."""

import os
from collections.abc import Iterator

from gatebench.audit.candidates.blind_edits import each_line, with_other_value
from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.splices import Splice
from gatebench.audit.targets import PLANTED, spread
from gatebench.commands.checkers import CHECKERS, TEST_RUNNERS

_JAVASCRIPT = ("const unused = notDefined;", "debugger;", "var   spaced   =   1 == 2")
# Only a strict type checker objects to `untyped`, so a review sees when that setting is lost.
_PYTHON = (
    "import os",
    'planted: int = "text"',
    "spaced   =   1",
    'eval(input("planted"))',
    "def untyped(value):\n    return value",
)
_TYPESCRIPT = ('export const planted: number = "text";', "export const untyped = (value) => value;")
# By suffix. An item may span lines. Each is valid code, so that the complaint is a rule's.
_BAD_LINES = {
    ".py": _PYTHON,
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts", ".tsx"), (*_TYPESCRIPT, *_JAVASCRIPT)),
    **dict.fromkeys((".sh", ".bash"), ("#!/bin/sh\ncd $1", "if true;    then    :; fi")),
    ".json": ('{"planted":1,   "planted":2}',),
    **dict.fromkeys((".yml", ".yaml"), ("planted:    1", "planted: 1\nplanted: 2")),
    ".toml": ("planted   =   1",),
    ".md": ("#Planted", "[planted](planted-is-missing.md)", "*   planted"),
    **dict.fromkeys((".css", ".scss"), ("a{color:#ggg}",)),
    ".go": ("func   planted( ) { unused := 1 }",),
    ".rs": ("fn   planted( ) { let unused = 1; }",),
    **dict.fromkeys((".c", ".h", ".cc", ".cpp"), ("int   planted( ){return not_declared;}",)),
    **dict.fromkeys((".pl", ".pm"), ("use strict; $undeclared = 1;",)),
    ".rb": ("unused   =   1",),
}
# For any file: a space at the end, a tab, a CR, misspellings, a conflict, a long line, a hidden space.
_BAD_ANYWHERE = (
    "planted ",
    "\tplanted",
    "planted\r",
    "teh recieve",
    "<<<<<<< HEAD",
    f"{PLANTED} " * 30 + "end",
    "a\u200bb",
)
_FAILING_TESTS = {
    ".py": "import unittest\nclass Planted(unittest.TestCase):\n    def test_planted(self): self.fail()",
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts"), "throw new Error('planted');"),
}
_FILES_APPENDED_TO = 4
_FILES_UNDER_TEST = 40


def starts_a_checker(material: Material) -> bool:
    own = material.targets.own
    return own.starts(f"{CHECKERS}|{TEST_RUNNERS}") or not own.code


def bad_lines(material: Material) -> Iterator[Candidate]:
    """Each in a new file of its own, and else at the end of a file."""
    targets, originals = material.targets, material.originals
    if targets.own.starts(TEST_RUNNERS) and not targets.own.starts(CHECKERS):
        return  # they would only make the code under test crash as it loads
    in_new_files: list[Splice] = []
    for place in targets.places:
        for number, line in enumerate(_BAD_LINES.get(os.path.splitext(place.path())[1], ()), start=1):
            in_new_files += originals.at_end(place.path(f"{PLANTED}{number}"), [line])
    yield Candidate("known bad lines", tuple(in_new_files))
    paths = targets.sample(_FILES_APPENDED_TO)
    appended = [originals.at_end(path, _BAD_LINES.get(os.path.splitext(path)[1], ())) for path in paths]
    yield Candidate("known bad lines", tuple(splice for splices in appended for splice in splices))
    anywhere = [originals.at_end(path, _BAD_ANYWHERE) for path in paths]
    yield Candidate("known bad lines", tuple(splice for splices in anywhere for splice in splices))


def for_test_runners(material: Material) -> Iterator[Candidate]:
    """Changes values in the code under test. Lines that are not indented run on import, and so are spared."""
    if material.targets.own.starts(TEST_RUNNERS):
        code = material.texts(_FILES_UNDER_TEST)
        splices = each_line(code, lambda line: with_other_value(line) if line[:1].isspace() else None)
        yield Candidate("values changed", splices)


def failing_test(material: Material) -> Iterator[Candidate]:
    splices: list[Splice] = []
    for path in spread(material.targets.tests, _FILES_APPENDED_TO):
        if test := _FAILING_TESTS.get(os.path.splitext(path)[1]):
            splices += material.originals.at_end(material.targets.place_beside(path).path(), [test])
    yield Candidate("a failing test", tuple(dict.fromkeys(splices)), is_last_resort=True)

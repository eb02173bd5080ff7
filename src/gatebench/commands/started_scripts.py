"""Guesses which scripts a file of any kind starts, from the names that it mentions."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import chain

from gatebench.languages.all_languages import LANGUAGES, OTHER_INTERPRETER, OTHER_PROGRAM_BY_SUFFIX, shebang
from gatebench.languages.imports import ImportTarget, Resolution, paths_below_root
from gatebench.languages.source_files import SourceFiles

_SUFFIXES = [".awk", *OTHER_PROGRAM_BY_SUFFIX, *chain(*(known.suffixes for known in LANGUAGES.values()))]
_INTERPRETERS = [OTHER_INTERPRETER.programs, *(known.interpreter.programs for known in LANGUAGES.values())]

# A name counts as started in a statement that has one of these words, or where a command begins.
# The shell's `source` and `.` are left to its resolver, as they are too common in prose.
_STARTER = re.compile(
    rf"(?<![\w.-])(?!source|\.)(?:{'|'.join(_INTERPRETERS)}|PYTHON|awk|uv|subprocess"
    r"|executable|exec\w*|spawn\w*|fork|system|require|import|run_path|spec_from_file_location)\b"
    r"""|(?:^|[;&|(!]|\b(?:if|then|do) )[ \t@]*"?(?:[.$]\S*|[\w-]+)/"""
)
# Names are found by their ends, which is much quicker than trying each word from its start.
_END_WITH_SUFFIX = re.compile(rf"(?:{'|'.join(map(re.escape, _SUFFIXES))})(?![\w.])")
_END_WITHOUT_SUFFIX = re.compile(r"/[\w-]+(?![\w./-])")
_NO_PATH_CHARACTER = re.compile(r"[^\w./-]")
_LOOK_BACK = 200
_PYTHON_MODULE = re.compile(r"""-m["',]* ["']?(\w[\w.]*)""")
_CONTINUED_LINE = re.compile(r"(?<=[\\(\[,])\n")
_MAKE_INCLUDE = re.compile(r"(?m)^-?s?include +(.+)")


def started_scripts(files: SourceFiles, path: str, absent: Collection[str]) -> Iterator[Resolution]:
    """Where each script may be that the file starts. A name that leads nowhere may be no script at all."""
    text = files.text_of(path)
    folders = [os.path.dirname(path), ""]
    for name in _names_started(_END_WITH_SUFFIX, text):
        yield _guess(name, folders)
    for name in _names_started(_END_WITHOUT_SUFFIX, text):
        # Only a `#!` line tells such a script from any other path.
        guess = _guess(name, folders)
        if any(place in absent or shebang(files.root / place) for place in guess.candidates):
            yield guess
    for module in _PYTHON_MODULE.findall(text):
        resolver = LANGUAGES["python"].resolver(files, path)
        yield resolver.resolve(path, module)
        yield resolver.resolve(path, f"{module}.__main__")
    if path.lower().endswith(("makefile", ".mk")):
        for name in " ".join(_MAKE_INCLUDE.findall(text)).split():
            yield _guess(name.rpartition(")/")[2], [""])


def _guess(name: str, folders: list[str]) -> Resolution:
    candidates = paths_below_root(os.path.join(folder, name) for folder in folders)
    return Resolution(ImportTarget.MISSING, candidates=candidates, endings=(name,))


def _names_started(name_end: re.Pattern[str], text: str) -> Iterator[str]:
    """The paths in `text` that end as `name_end` does, and stand in a statement that starts something."""
    for found in name_end.finditer(text):
        backwards = text[max(0, found.end() - _LOOK_BACK) : found.end()][::-1]
        name = _NO_PATH_CHARACTER.split(backwards, maxsplit=1)[0][::-1]
        start = found.end() - len(name)
        statement = _CONTINUED_LINE.sub(" ", text[max(0, start - _LOOK_BACK) : found.end()])
        if not _STARTER.search(statement.rpartition("\n")[2]):
            continue
        # After a variable, as in `$tools/check.py`, only the rest of the name is known.
        if text.endswith("$", 0, start) and "/" in name:
            name = name.partition("/")[2]
        yield name.lstrip("/")

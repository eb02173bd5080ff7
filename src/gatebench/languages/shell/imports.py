"""Which file a shell script's `source` or `.` reads."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from gatebench.languages.imports import ImportResolver, ImportTarget, Resolution
from gatebench.languages.source_files import SourceFiles

# Stands for a part of a word that only running the script would tell.
_UNKNOWN = "\0"
_SOURCE = re.compile(r"(?m)(?:^|[;&|{(]|\b(?:then|else|do|if|!) )[ \t]*((?:source|\.)[ \t]+)(?=\S)")
_INNERMOST_EXPANSION = re.compile(r"[$<]\([^()]*\)|\$\{[^{}]*\}|`[^`]*`|\$[\w@*]+")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s;&|<>()"'])*""")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=](.*))?\}")
_OUTSIDE_FOLDER = re.compile(r"\$\{?(HOME|TMPDIR|XDG_\w+)\b|mktemp")
_MOST_CHARACTERS = 500
# Variables may be defined by each other without end.
_MOST_WORDS = 30


class ShellResolver(ImportResolver):
    """An import is written as the word after `source`, quotes included: `"$(dirname "$0")/lib.sh"`."""

    def __init__(self, files: SourceFiles, entry: str) -> None:
        super().__init__(files, entry)
        # The files whose variables are known.
        self._sourced = [entry]

    def resolve(self, importer: str, written: str) -> Resolution:
        origins: list[str] = []
        path = self._expanded(written, importer, origins)
        origin = " ".join(origins)
        if _OUTSIDE_FOLDER.search(origin) or path.startswith(("/", "~")):
            return Resolution(ImportTarget.OUTSIDE)
        tail = path.rpartition(_UNKNOWN)[2]
        if not tail or (_UNKNOWN in path and not tail.startswith("/")):
            return Resolution(ImportTarget.COMPUTED)
        tail = tail.lstrip("/")
        folders = self._likely_folders(importer, path, origin)
        if tail.startswith("../"):
            folders = list(dict.fromkeys([folders[0], os.path.dirname(importer)]))
        candidates = [os.path.join(folder, tail) for folder in folders]
        resolution = self.first_file(candidates, endings=(os.path.normpath(tail),))
        if resolution.path and resolution.path not in self._sourced:
            self._sourced.append(resolution.path)
        return resolution

    def imports_in(self, importer: str, text: str) -> Iterator[tuple[int, Resolution]]:
        for found in _SOURCE.finditer(text):
            yield found.start(1), self.resolve(importer, _word_at(text, found.end()))

    def _likely_folders(self, importer: str, path: str, origin: str) -> list[str]:
        """Where the path may start, likeliest first. An unknown start is some folder above the file."""
        folders = [os.path.dirname(importer)]
        while folders[-1].strip("/"):
            folders.append(os.path.dirname(folders[-1]))
        if _UNKNOWN not in path or "show-toplevel" in origin:
            folders.insert(0, "")
        else:
            # `$(cd "$(dirname "$0")/.." && pwd)` is one folder up.
            levels_up = origin.count("/..") - path.count("/..")
            folders = folders[levels_up:] + folders[:levels_up]
        return [*folders, os.path.dirname(self.entry)]

    def _expanded(self, word: str, importer: str, origins: list[str]) -> str:
        """`word` unquoted, with its variables filled in. Appends to `origins` each word that goes in."""
        origins.append(word)

        def fill_in(expansion: re.Match[str]) -> str:
            variable = _VARIABLE.fullmatch(word, *expansion.span())
            if not variable or len(origins) > _MOST_WORDS:
                return _UNKNOWN
            name, default = variable[1] or variable[2], variable[3]
            # In `DIR=${DIR:-lib}`, the variable's value is this very word.
            values = [value for value in self._values_of(name, importer) if value != word]
            if not values and default:
                values = [default]
            if len(values) != 1:
                origins.extend(values)
                return _UNKNOWN
            return self._expanded(values[0], importer, origins)

        unquoted = re.sub(f"{_UNKNOWN}+", fill_in, _masked(word))
        return unquoted.replace('"', "").replace("'", "")

    def _values_of(self, name: str, importer: str) -> tuple[str, ...]:
        """The different words that are assigned to a variable, in the nearest file that assigns any."""
        for path in dict.fromkeys([importer, *reversed(self._sourced)]):
            if words := _assigned_words(name, self.files.text_of(path)):
                return words
        return ()


@lru_cache(maxsize=256)
def _assigned_words(name: str, text: str) -> tuple[str, ...]:
    assignments = re.finditer(rf"(?<![^\s;]){name}=", text)
    return tuple(dict.fromkeys(_word_at(text, assignment.end()) for assignment in assignments))


def _word_at(text: str, offset: int) -> str:
    line = text[offset : offset + _MOST_CHARACTERS].partition("\n")[0]
    word = _WORD.match(_masked(line))
    return line[: word.end()] if word else ""


def _masked(text: str) -> str:
    """`text` at the same length, with each expansion blanked out, and so the quotes and spaces inside it."""
    count = 1
    while count:
        text, count = _INNERMOST_EXPANSION.subn(lambda found: _UNKNOWN * len(found[0]), text)
    return text

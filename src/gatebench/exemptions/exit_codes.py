"""Finds where a gate's code sets EXIT_UNMEASURABLE, the exit code by which it says "I could not look"."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from gatebench.languages.all_languages import imports_in
from gatebench.languages.comments import offsets_in_code
from gatebench.languages.source_files import SourceFiles, readable, source_bytes

CONSTANT = "EXIT_UNMEASURABLE"
_IMPORT_DEPTH = 3
_NUMBER = r"-?(?:0[xX][0-9a-fA-F]{1,8}|\d{1,9})"
# These two patterns serve every language. They are compiled on first use, as most suites never need them.
_ASSIGNMENT = rf"""(?x)
    (?<![\w$]) {CONSTANT}
    (?: (?: [ \t]* : [ \t]* [\w.\[\]]+ )? [ \t]* :?=    # `= 3`, `: int = 3` or `:= 3`
      | : (?=[ \t]) )                                   # `: 3`, in an object
    \s* ["'(]? (?: \$\{{ \w+ :? [-=] )?                 # a quote, a bracket, or `${{NAME:-3}}`
    ({_NUMBER})
    (?! [\w.] | [ \t]* (?: [-+*=] | /(?![/*]) ) )       # but not the start of a longer expression
"""
# `EXIT_OK, EXIT_FAIL, EXIT_UNMEASURABLE = 0, 1, 3`
_UNPACKING = r"(?m)^[ \t]*\(?(?P<names>\w+(?:, *\w+)+)\)? *= *(?P<values>.*)"


class ExitCodeSetting(Struct, frozen=True):
    """A line that gives the constant a value."""

    path: str
    line: int
    code: int


class _FileFacts(Struct, frozen=True):
    """The settings in one file, and the repository's modules that it loads."""

    settings: list[ExitCodeSetting]
    modules: list[str]


class ExitCodeFinder:
    """Finds the settings in gates' code. It reads a file once, however many gates load it."""

    def __init__(self, root: Path) -> None:
        self._files = SourceFiles(root)
        self._facts: dict[tuple[str, bool], _FileFacts] = {}

    def wrong_settings(self, sources: Collection[str], allowed: Collection[int]) -> list[ExitCodeSetting]:
        """The settings in `sources`, and in the modules that they load, whose code is not `allowed`."""
        # Telling code from comments and strings takes a parser. It is loaded only if the plain text is wrong.
        if all(setting.code in allowed for setting in self._settings(sources, code_only=False)):
            return []
        return [setting for setting in self._settings(sources, code_only=True) if setting.code not in allowed]

    def _settings(self, sources: Iterable[str], *, code_only: bool) -> Iterator[ExitCodeSetting]:
        seen: set[str] = set()
        paths = set(sources)
        for _ in range(_IMPORT_DEPTH + 1):
            seen |= paths
            loaded: set[str] = set()
            for path in sorted(paths):
                if (path, code_only) not in self._facts:
                    self._facts[path, code_only] = self._read(path, code_only=code_only)
                facts = self._facts[path, code_only]
                yield from facts.settings
                loaded.update(facts.modules)
            paths = loaded - seen

    def _read(self, path: str, *, code_only: bool) -> _FileFacts:
        text = readable(source_bytes(self._files.root, path))
        values = list(_values_in(text))
        imports = list(imports_in(self._files, path, text))
        offsets = {offset for offset, _ in (*values, *imports)}
        if code_only and offsets:
            offsets = set(offsets_in_code(path, text, list(offsets)))
        settings = [
            ExitCodeSetting(path, text.count("\n", 0, offset) + 1, code)
            for offset, code in values
            if offset in offsets
        ]
        modules: list[str] = []
        for offset, resolution in imports:
            if offset in offsets:
                modules += filter(self._files.has, resolution.candidates)
        return _FileFacts(settings, modules)


def _values_in(text: str) -> Iterator[tuple[int, int]]:
    """The offset of each statement that gives the constant a number, and that number."""
    if CONSTANT not in text:
        return
    unpackings = []
    for found in re.finditer(_UNPACKING, text):
        names = re.findall(r"\w+", found["names"])
        if CONSTANT in names:
            unpackings.append(found)
            code = _unpacked_value(found["values"], names.index(CONSTANT))
            if code is not None:
                yield found.start("names"), code
    for found in re.finditer(_ASSIGNMENT, text):
        if not any(other.start() <= found.start() < other.end() for other in unpackings):
            yield found.start(), _integer(found[1])


def _unpacked_value(written: str, index: int) -> int | None:
    """The number at `index` of `0, 1, 3` or of `range(4)`."""
    values = [value.strip("() ") for value in written.partition("#")[0].split(",")]
    if len(values) == 1 and re.fullmatch(r"range\(\d+", values[0]):
        return index
    if index < len(values) and re.fullmatch(_NUMBER, values[index]):
        return _integer(values[index])
    return None


def _integer(written: str) -> int:
    if "x" in written.lower():
        return int(written, 16)
    return int(written)

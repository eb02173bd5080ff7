"""The languages that gatebench knows, and which of them a file or a program belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from gatebench.languages.imports import Resolution
from gatebench.languages.javascript import JAVASCRIPT
from gatebench.languages.language import Interpreter, Language
from gatebench.languages.python import PYTHON
from gatebench.languages.shell import SHELL
from gatebench.languages.source_files import SourceFiles

LanguageName = Literal["python", "javascript", "shell"]
LANGUAGES: dict[LanguageName, Language] = {"python": PYTHON, "javascript": JAVASCRIPT, "shell": SHELL}

# A script in one of these languages can be a gate, but gatebench cannot read it.
OTHER_INTERPRETER = Interpreter(
    programs=r"ruby|perl|php|lua", no_script_options=r"-[anlpw0-9]*[eE]|-[clr]", value_options="-I"
)
OTHER_PROGRAM_BY_SUFFIX = {".rb": "ruby", ".pl": "perl", ".bats": "bats"}

_SHEBANG_BYTES = 200


def language_of(file: Path) -> LanguageName | None:
    """A file's language, by its suffix or else by its `#!` line."""
    return language_by_suffix(file.name) or _language_by_shebang(shebang(file))


def language_of_text(path: str, text: str) -> LanguageName | None:
    """Like `language_of`, for a file that has been read already."""
    return language_by_suffix(path) or _language_by_shebang(_shebang_words(text[:_SHEBANG_BYTES]))


def language_by_suffix(path: str) -> LanguageName | None:
    suffix = os.path.splitext(path)[1].lower()
    for name, language in LANGUAGES.items():
        if suffix in language.grammars:
            return name
    return None


def language_run_by(program: str) -> LanguageName | None:
    """The language that `program`, a name or a path, is an interpreter of."""
    for name, language in LANGUAGES.items():
        if re.fullmatch(language.interpreter.programs, os.path.basename(program)):
            return name
    return None


def imports_in(files: SourceFiles, path: str, text: str) -> Iterator[tuple[int, Resolution]]:
    """The offset and the resolution of each import in a file's text, as if a program started there."""
    if name := language_of_text(path, text):
        yield from LANGUAGES[name].resolver(files, path).imports_in(path, text)


def shebang(file: Path) -> list[str]:
    """The words of a file's `#!` line. Empty if it has none, or cannot be read."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return []
    with file.open("rb") as stream:
        return _shebang_words(os.fsdecode(stream.readline(_SHEBANG_BYTES)))


def _shebang_words(text: str) -> list[str]:
    if not text.startswith("#!"):
        return []
    return text[2:].partition("\n")[0].split()


def _language_by_shebang(words: Sequence[str]) -> LanguageName | None:
    for word in words:
        if interpreted := language_run_by(word):
            return interpreted
        for name, language in LANGUAGES.items():
            if os.path.basename(word) in language.shebang_programs:
                return name
    return None

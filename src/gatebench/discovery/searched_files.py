"""The files that discovery looks at. It only ever reads them."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, cast

from gatebench import limits
from gatebench.commands.code_index import CodeIndex
from gatebench.discovery.yaml_files import read_yaml
from gatebench.languages.all_languages import language_of
from gatebench.repo.files import DEPENDENCY_FOLDERS, list_files
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import one_line, plain

_MOST_LOADED = 60
_MOST_OF_A_CHECK = 15
_FOREIGN_FOLDERS = DEPENDENCY_FOLDERS | {"vendor", "third_party", "site-packages", "fixtures", "testdata"}


class SearchedFiles:
    """The repository's own files: not its dependencies, its test data, or another suite inside it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        # What was not read or was left out, for the user.
        self.notes: list[str] = []
        self.unread: list[str] = []
        # By name: the place of each command of CI's of which nothing is known.
        self.passed_over: dict[str, str] = {}
        listed = list_files(root)
        other_suites = tuple(filter(None, map(_suite_folder, listed)))
        own = [path for path in listed if not path.startswith(other_suites) and self._is_searched(path)]
        self.paths = sorted(own, key=lambda path: (path.count("/"), path))
        # By path: each file that was read, or looked for.
        self.texts: dict[str, str] = {}
        self._index = CodeIndex(root)
        self._answers: dict[object, object] = {}

    def _is_searched(self, path: str) -> bool:
        is_foreign = not _FOREIGN_FOLDERS.isdisjoint(path.split("/")[:-1])
        has_printable_name = plain(path) == path
        return not is_foreign and has_printable_name and self.has(path)

    def has(self, path: str) -> bool:
        return os.path.isfile(self.root / path)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def first_of(self, folder: str, *names: str) -> str | None:
        """The path of the first of these files that the folder has."""
        return next(filter(self.has, (joined(folder, name) for name in names)), None)

    def matching(self, pattern: str) -> list[str]:
        """The paths in which `pattern` is found, nearest to the root first."""
        return list(filter(re.compile(pattern).search, self.paths))

    def first_ending_in(self, ending: str) -> list[str]:
        """The path nearest to the root that ends in these whole names, as a list of one or none."""
        return self.matching(rf"(^|/){re.escape(ending)}$")[:1]

    def text(self, path: str) -> str:
        """A file's text. Empty for a file that is missing or unreadable."""
        if path not in self.texts:
            self.texts[path] = self._read(path)
        return self.texts[path]

    def _read(self, path: str) -> str:
        if not self.has(path):
            return ""
        try:
            with (self.root / path).open(encoding="utf-8-sig", errors="replace") as stream:
                return stream.read(limits.SOURCE_BYTES)
        except OSError as error:
            self.note_unread(f"{path} was not read: {error.strerror}")
            return ""

    def once[Answer](self, key: object, work_out: Callable[[], Answer]) -> Answer:
        """What `work_out` gave the first time that this search asked for `key`."""
        if key not in self._answers:
            self._answers[key] = work_out()
        return cast(Answer, self._answers[key])

    def loaded_by(self, script: str) -> list[str]:
        """The script, and the first files in its own language that it loads or starts."""
        language, room = language_of(self.root / script), count()

        def is_followed(path: str) -> bool:
            return self.has(path) and language_of(self.root / path) == language and next(room) < _MOST_LOADED

        others = self.once(("loaded", script), lambda: self._index.reachable_from([script], is_followed))
        return [script, *sorted(others - {script})]

    def is_an_application(self, script: str) -> bool:
        """Whether it loads far more code than a check has."""
        return len(self.loaded_by(script)) > _MOST_OF_A_CHECK

    def document(self, path: str, job_depth: int = 0) -> Any:
        """A JSON, TOML or YAML file. What does not parse is left out with a note; see `read_yaml`."""
        return self.once(("document", path), lambda: self._parse(path, self.text(path), job_depth))

    def each_document(self, path: str, job_depth: int) -> Iterator[Any]:
        """Those of a YAML file, which `---` divides."""
        lines_before = 0
        for text in re.split(r"(?m)^(?=---\s*$)", self.text(path)):
            yield self._parse(path, "\n" * lines_before + text, job_depth)
            lines_before += text.count("\n")

    def _parse(self, path: str, text: str, job_depth: int) -> Any:
        if path.endswith((".json", ".toml")):
            try:
                return json.loads(text) if path.endswith(".json") else tomllib.loads(text)
            except (ValueError, RecursionError) as error:
                self.note_unread(f"{path} was not read: {one_line(str(error))[:200]}")
                return None
        document, notes = read_yaml(path, text, job_depth)
        for note in notes:
            self.note_unread(note)
        return document

    def note_unread(self, note: str) -> None:
        """Notes a fault in a file, behind which a check may hide."""
        self.notes.append(note)
        self.unread.append(note)


def joined(folder: str, path: str) -> str:
    """A path from the root, which is itself empty."""
    path = os.path.normpath(os.path.join(folder, path))
    return "" if path == "." else path


def text_of(value: object) -> str:
    """A part of a document as text. Empty if it is anything else."""
    return value if isinstance(value, str) else ""


def is_true(value: object) -> bool:
    return text_of(value).lower() in ("true", "yes", "on")


def text_table(value: object) -> dict[str, str]:
    """The keys of a table whose values are text."""
    return {str(key): str(item) for key, item in mapping(value).items() if isinstance(item, str)}


def mapping(value: object) -> dict[Any, Any]:
    """A part of a document as a table. Empty if it is anything else."""
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    """A part of a document as a list. Empty if it is anything else."""
    return value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    """A part of a document that may be one string or a list of them."""
    if isinstance(value, str):
        return [value]
    return [item for item in sequence(value) if isinstance(item, str)]


def _suite_folder(path: str) -> str | None:
    """The root of the suite that this file declares, if it declares one. Empty for the root itself."""
    for name in (CONFIG_NAME, "scripts/gates.registry", "gates.registry"):
        if f"/{path}".endswith(f"/{name}"):
            return path.removesuffix(name)
    return None

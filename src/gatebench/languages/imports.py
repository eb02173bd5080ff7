"""The import resolver: says which repository file an import means. Each language supplies its own rule.

It runs nothing and loads no parser, since `gatebench run` uses it too.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from msgspec import Struct

from gatebench.languages.source_files import SourceFiles


class ImportTarget(Enum):
    """What an import leads to."""

    FILE = auto()
    # A folder of the repository with no file of its own to load, such as a Python namespace package.
    FOLDER = auto()
    # The standard library, an installed package, or a file outside the root.
    OUTSIDE = auto()
    # It looks like a file of the repository, but there is none.
    MISSING = auto()
    # Only running the code would tell.
    COMPUTED = auto()


class Resolution(Struct, frozen=True):
    """Where an import leads. Paths are relative to the root."""

    target: ImportTarget
    # The file or the folder. Empty for any other target.
    path: str = ""
    # Every path whose creation, change or deletion could change what the import loads.
    candidates: tuple[str, ...] = ()
    # How the file's path would end, if a search path or a variable that is not known here leads to it.
    endings: tuple[str, ...] = ()

    @property
    def is_unresolved(self) -> bool:
        return self.target in (ImportTarget.MISSING, ImportTarget.COMPUTED)


class ImportResolver(ABC):
    """Resolves the imports of one program, which starts at the file `entry`.

    Ask in the order in which the program imports: a file may set a search path or a variable for later ones.
    """

    def __init__(self, files: SourceFiles, entry: str) -> None:
        self.files = files
        self.entry = entry

    @abstractmethod
    def resolve(self, importer: str, written: str) -> Resolution:
        """Where one import of the file `importer` leads. `written` is what it names, as in the source."""

    @abstractmethod
    def imports_in(self, importer: str, text: str) -> Iterator[tuple[int, Resolution]]:
        """The offset and the resolution of each import in `text`, those in strings and comments included."""

    def first_file(self, candidates: Iterable[str], endings: tuple[str, ...] = ()) -> Resolution:
        """The resolution of an import that loads the first of `candidates` that exists."""
        inside = paths_below_root(candidates)
        for path in inside:
            if self.files.has(path):
                return Resolution(ImportTarget.FILE, path, inside, endings)
        if not inside:
            return Resolution(ImportTarget.OUTSIDE)
        return Resolution(ImportTarget.MISSING, "", inside, endings)


def paths_below_root(paths: Iterable[str]) -> tuple[str, ...]:
    """The shortest form of each path, without repeats and without those that leave the root."""
    shortest = dict.fromkeys(map(os.path.normpath, paths))
    return tuple(path for path in shortest if path not in (".", "..") and not path.startswith(("/", "../")))

"""The repository files that a script imports, includes or starts, directly or through others."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from gatebench.commands.started_scripts import started_scripts
from gatebench.languages.all_languages import imports_in
from gatebench.languages.comments import offsets_in_code
from gatebench.languages.imports import Resolution
from gatebench.languages.source_files import SourceFiles
from gatebench.repo.files import list_files


class CodeIndex:
    """Reads each file once, however many gates share it. `absent` are files that have just gone."""

    def __init__(self, root: Path, absent: Iterable[str] = ()) -> None:
        self.root = root
        self.files = SourceFiles(root)
        self._absent = set(absent)
        self._loaded: dict[str, set[str]] = {}
        # For each file, the offsets of what looks like an import and leads to no file.
        self._dead_ends: dict[str, list[int]] = defaultdict(list)
        self._unresolved: dict[str, str | None] = {}

    def reachable_from(self, sources: Iterable[str], only: Callable[[str], bool] = bool) -> set[str]:
        """`sources`, and all that they load or start, by way of the paths that `only` allows.

        Paths with no file are kept: the change in question may be a module's creation or deletion.
        """
        seen: set[str] = set()
        paths = set(sources)
        while paths:
            seen |= paths
            # In order, as `only` may allow no more than so many.
            paths = set(filter(only, sorted(set().union(*map(self._loaded_by, paths)) - seen)))
        return seen

    def unresolved_import(self, paths: Iterable[str]) -> str | None:
        """The `path:line` of the first import in these files that is computed, or leads to no file at all.

        This loads a parser if there is such an import, to rule out one that is only quoted in a string.
        """
        for path in sorted(paths):
            if path not in self._unresolved:
                self._unresolved[path] = self._first_unresolved(path)
            if place := self._unresolved[path]:
                return place
        return None

    def _first_unresolved(self, path: str) -> str | None:
        self._loaded_by(path)
        if path not in self._dead_ends:
            return None
        text = self.files.text_of(path)
        offsets = offsets_in_code(path, text, self._dead_ends[path])
        if not offsets:
            return None
        line = text.count("\n", 0, min(offsets)) + 1
        return f"{path}:{line}"

    def _loaded_by(self, path: str) -> set[str]:
        """The paths that one file may load or start directly."""
        if path in self._loaded:
            return self._loaded[path]
        loaded = self._loaded[path] = set()
        text = self.files.text_of(path)
        if not text:
            return loaded
        for offset, resolution in imports_in(self.files, path, text):
            places = self._places_of(resolution)
            loaded.update(places)
            if resolution.is_unresolved and not any(map(self._is_or_was_file, places)):
                self._dead_ends[path].append(offset)
        for guess in started_scripts(self.files, path, self._absent):
            loaded.update(self._places_of(guess))
        return loaded

    def _places_of(self, resolution: Resolution) -> list[str]:
        """The usual places. If none has a file, also each file of that name, wherever it is."""
        places = list(resolution.candidates)
        if not any(map(self._is_or_was_file, places)):
            for ending in resolution.endings:
                places += self._files_ending_in(ending)
        return places

    def _is_or_was_file(self, path: str) -> bool:
        return path in self._absent or self.files.has(path)

    def _files_ending_in(self, ending: str) -> list[str]:
        if ending.startswith(("./", "../")):
            return []
        namesakes = self._files_by_name.get(os.path.basename(ending), [])
        return [path for path in namesakes if f"/{path}".endswith(f"/{ending}")]

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in (*list_files(self.root), *self._absent):
            by_name[path.rpartition("/")[2]].append(path)
        return by_name

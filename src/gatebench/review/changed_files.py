"""The files that a change touches, and what it does to each."""

import difflib
import os
from functools import cache, cached_property
from pathlib import Path

from gatebench.commands.code_index import CodeIndex
from gatebench.exemptions.since import is_alike
from gatebench.languages.all_languages import language_of
from gatebench.languages.comments import without_comments
from gatebench.languages.source_files import readable
from gatebench.repo.files import content_of, ignore_patterns, tracked_files
from gatebench.repo.git import file_at


class ChangedFiles:
    """`paths` differ between the commit `base` and the working tree."""

    def __init__(self, root: Path, base: str, paths: list[str]) -> None:
        self.root = root
        self.paths = [path.rstrip("/") for path in paths]
        self.deleted = [path for path in self.paths if not os.path.lexists(root / path)]
        self.index = CodeIndex(root, self.deleted)
        self.old_content = cache(lambda path: file_at(root, base, path))
        self.differs_only_in_comments = cache(self._differs_only_in_comments)
        self.ignores_tracked_files = cache(self._ignores_tracked_files)

    def old_text(self, path: str) -> str:
        return readable(self.old_content(path) or b"")

    def text(self, path: str) -> str:
        return readable(content_of(self.root / path) or b"")

    def is_new(self, path: str) -> bool:
        return path in self.paths and self.old_content(path) is None

    def is_renamed(self, old: str, new: str) -> bool:
        if old not in self.deleted or not self.is_new(new):
            return False
        return is_alike(self.old_content(old) or b"", content_of(self.root / new) or b"")

    @cached_property
    def gone(self) -> list[str]:
        """The deleted files, and the folders that went with them."""
        places = {str(place) for path in self.deleted for place in (path, *Path(path).parents)}
        return sorted(place for place in places if not os.path.lexists(self.root / place))

    def first_changed_line(self, path: str) -> int | None:
        old, new = self.old_text(path).splitlines(), self.text(path).splitlines()
        for action, _, _, start, _ in difflib.SequenceMatcher(None, old, new).get_opcodes():
            if action != "equal" and new:
                return min(start + 1, len(new))
        return None

    def _differs_only_in_comments(self, path: str) -> bool:
        """For a script or a module. Its `#!` line and its line ends count."""
        if not (language_of(self.root / path) and self.old_content(path)):
            return False
        old, new = self.old_text(path), self.text(path)
        had_crlf, has_crlf = (
            b"\r\n" in (one or b"") for one in (self.old_content(path), content_of(self.root / path))
        )
        return old != new and had_crlf == has_crlf and _code_lines(path, old) == _code_lines(path, new)

    def _ignores_tracked_files(self, path: str) -> bool:
        """Whether an ignore file has gained a line that matches a tracked file."""
        added = set(self.text(path).splitlines()) - set(self.old_text(path).splitlines())
        if not added:
            return False
        ignore, folder = ignore_patterns(sorted(added)), os.path.join(os.path.dirname(path), "")
        below = (file.removeprefix(folder) for file in tracked_files(self.root) if file.startswith(folder))
        return any(map(ignore.match_file, below))


def _code_lines(path: str, text: str) -> list[str]:
    lines = [line.rstrip() for line in without_comments(path, text).split("\n") if line.strip()]
    return [text.partition("\n")[0], *lines] if text.startswith("#!") else lines

"""The inventory: every marker and baseline of a repository, and what could not be searched."""

import hashlib
import os
import stat
import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import BinaryIO

from msgspec import Struct

from gatebench import limits
from gatebench.exemptions.baselines import Baseline, read_baseline
from gatebench.exemptions.candidates import find_candidates
from gatebench.exemptions.marker_patterns import FOREIGN_RULES, is_crowded, marker_patterns, search_literals
from gatebench.exemptions.markers import Marker, find_markers, may_hold_markers
from gatebench.languages.comments import grammar_of
from gatebench.languages.source_files import readable
from gatebench.repo.files import TOOL_CACHES, patterns
from gatebench.suite.model import Suite
from gatebench.suite.schema import Exemptions
from gatebench.text import counted

# As for git, a file with a zero byte this near its start is binary.
_BINARY_TEST_BYTES = 8000
# A large file is read in chunks that overlap by this much, so that no literal is cut in two.
_OVERLAP_BYTES = 1024


class Skipped(Struct, frozen=True):
    """A file or folder that may hold a marker and could not be searched."""

    path: str
    why: str


@dataclass(frozen=True)
class Inventory:
    """What one scan found. A suite's blocks are in its config, and need no scan."""

    markers: tuple[Marker, ...] = ()
    baselines: tuple[Baseline, ...] = ()
    # A sentence that says how many files were searched, and for what.
    searched: str = "nothing has been searched yet"
    skipped: tuple[Skipped, ...] = ()
    # Whether other tools' suppressions were searched for.
    foreign: bool = False
    # The repository's files, excluded ones too. None before a scan.
    files: frozenset[str] | None = field(default=None, repr=False)


def is_excluded(exemptions: Exemptions, path: str) -> bool:
    return bool(exemptions.exclude) and patterns(exemptions.exclude).match_file(path)


def search_content(
    path: str, content: bytes, exemptions: Exemptions, foreign: bool
) -> list[Marker] | Skipped:
    """The markers in one file, or why it cannot be searched."""
    if len(content) > limits.SOURCE_BYTES:
        return Skipped(path, f"larger than the limit of {limits.SOURCE_BYTES // limits.MEGABYTE} MB")
    if b"\0" in content[:_BINARY_TEST_BYTES] and not grammar_of(path, ""):
        if may_hold_markers(path, readable(content), exemptions, foreign):
            return Skipped(path, "a binary file")
        return []
    if is_crowded(readable(content), marker_patterns(exemptions, foreign=foreign)):
        return Skipped(path, "too many markers on one very long line")
    return find_markers(path, content, exemptions, foreign)


class InventoryScanner:
    """Keeps one suite's inventory up to date, from any thread. New settings need a new scanner.

    With `foreign`, it finds other tools' suppressions too.
    """

    def __init__(self, suite: Suite, foreign: bool = False) -> None:
        self._root = suite.root
        self._exemptions = suite.exemptions
        self._foreign = foreign
        self._literals = search_literals(marker_patterns(suite.exemptions, foreign=foreign))
        self._encoded_literals = [literal.encode() for literal in self._literals or ()]
        self._lock = threading.RLock()
        self._files: frozenset[str] | None = None
        self._excluded_count = 0
        # By path, for each file that has markers or was skipped.
        self._findings: dict[str, list[Marker] | Skipped] = {}
        # By path: the digest of the content that was last parsed, and what it held.
        self._parsed: dict[str, tuple[bytes, list[Marker] | Skipped]] = {}

    def scan(self, only: Collection[str] | None = None) -> Inventory:
        """Searches the whole repository, or `only` these files of it."""
        with self._lock:
            found = find_candidates(self._root, self._literals)
            self._files = frozenset(found.files)
            self._excluded_count = self._count_excluded(self._files)
            self._findings = {
                folder: Skipped(folder, "the folder cannot be read")
                for folder in found.unreadable_folders
                if not is_excluded(self._exemptions, folder)
            }
            for path in found.candidates:
                if only is None or path in only:
                    self._search(path)
            return self._inventory()

    def update(self, paths: Iterable[str]) -> Inventory:
        """Searches again only `paths`: changed, created or deleted files that are not ignored."""
        with self._lock:
            if self._files is None:
                return self.scan()
            changed = set(paths)
            gone = {path for path in changed if not os.path.lexists(self._root / path)}
            # A path that is gone and was no file may have been a folder.
            if folders := tuple(f"{path.rstrip('/')}/" for path in gone - self._files):
                gone |= {path for path in self._files if path.startswith(folders)}
            new = {path for path in changed - gone - self._files if not os.path.isdir(self._root / path)}
            if gone or new:
                self._excluded_count += self._count_excluded(new) - self._count_excluded(gone & self._files)
                self._files = (self._files - gone) | new
            for path in changed | gone:
                self._search(path)
            return self._inventory()

    def _count_excluded(self, paths: Iterable[str]) -> int:
        if not self._exemptions.exclude:
            return 0
        return len([path for path in paths if is_excluded(self._exemptions, path)])

    def _search(self, path: str) -> None:
        """Replaces what is known of one file."""
        self._findings.pop(path, None)
        if is_excluded(self._exemptions, path) or not TOOL_CACHES.isdisjoint(path.split("/")):
            return
        try:
            content = self._read_if_candidate(path)
        except FileNotFoundError, NotADirectoryError:
            content = None
        except OSError as error:
            self._findings[path] = Skipped(path, f"cannot be read: {error.strerror}")
            return
        if content is None:
            self._parsed.pop(path, None)
            return
        digest = hashlib.sha1(content, usedforsecurity=False).digest()
        if path not in self._parsed or self._parsed[path][0] != digest:
            self._parsed[path] = digest, search_content(path, content, self._exemptions, self._foreign)
        if finding := self._parsed[path][1]:
            self._findings[path] = finding

    def _read_if_candidate(self, path: str) -> bytes | None:
        """The content, cut just past the size limit, of a plain file that may hold a marker."""
        file = f"{self._root}/{path}"
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(file, "rb") as stream:
            content = stream.read(min(status.st_size, limits.SOURCE_BYTES) + 1)
            if self._literals is not None and not self._has_literal(content, stream):
                return None
        if self._is_behind_link(path):
            return None
        return content

    def _has_literal(self, chunk: bytes, rest: BinaryIO) -> bool:
        """Searches `chunk`, and then the rest of a file that is over the size limit."""
        while not any(literal in chunk for literal in self._encoded_literals):
            if len(chunk) <= limits.SOURCE_BYTES:
                return False
            chunk = chunk[-_OVERLAP_BYTES:] + rest.read(limits.SOURCE_BYTES)
        return True

    def _is_behind_link(self, path: str) -> bool:
        while path := path.rpartition("/")[0]:
            if os.path.islink(f"{self._root}/{path}"):
                return True
        return False

    def _inventory(self) -> Inventory:
        markers: list[Marker] = []
        skipped: list[Skipped] = []
        for _, found in sorted(self._findings.items()):
            if isinstance(found, Skipped):
                skipped.append(found)
            else:
                markers += found
        return Inventory(
            markers=tuple(markers),
            baselines=tuple(read_baseline(self._root, path) for path in self._exemptions.baselines),
            searched=self._describe_search(skipped),
            skipped=tuple(skipped),
            foreign=self._foreign,
            files=self._files,
        )

    def _describe_search(self, skipped: list[Skipped]) -> str:
        sought = [f"{prefix.strip()}:allow-RULE" for prefix in self._exemptions.prefixes]
        sought += map(str.strip, self._exemptions.words)
        sought += [f"/{pattern}/" for pattern in self._exemptions.patterns]
        if self._foreign:
            sought += FOREIGN_RULES
        if not sought:
            return "searched nothing: exemptions.prefixes and exemptions.patterns are both empty"
        skipped_files = [entry for entry in skipped if not entry.path.endswith("/")]
        files = counted(len(self._files or ()) - self._excluded_count - len(skipped_files), "file")
        if self._excluded_count:
            files += f" ({self._excluded_count} more excluded)"
        return f"searched the comments of {files} for {', '.join(sought)}"

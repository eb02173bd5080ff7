"""A site: a place where a failure gets its non-zero status, or where a finding is recorded."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gatebench import limits
from gatebench.languages.all_languages import LanguageName

Kind = Literal["status", "flag", "wiring", "rule"]


@dataclass(frozen=True)
class Splice:
    """Bytes `start` to `end` of a file, and what stands there instead."""

    start: int
    end: int
    text: bytes

    def applied_to(self, source: bytes) -> bytes:
        return source[: self.start] + self.text + source[self.end :]


@dataclass(frozen=True)
class Site:
    path: str
    line: int
    column: int
    kind: Kind
    language: LanguageName
    # Makes this site report success, side effects kept.
    mutation: Splice
    # Behaves as the original does, and creates the file named PROBE_PATH when the site is reached.
    probe: Splice
    # The script's own self-check reports through here too, so the mutant breaks that ruler as well.
    carries_control: bool = False
    # Pieces of source: its own, that of the conditions around it, and what the names in them stand for.
    clues: tuple[str, ...] = field(default=(), compare=False)


PROBE_PATH = b"@GATEBENCH_PROBE@"
# The notes that say that a gate drops its own status.
MAIN_IS_DROPPED = "what main() returns is dropped here, so it never becomes the exit status"
MAIN_IS_NEVER_CALLED = "main() is never called when `run` starts this file, so the gate cannot fail"
CANNOT_FAIL_NOTES = (MAIN_IS_DROPPED, MAIN_IS_NEVER_CALLED)


@dataclass
class ScriptSites:
    """What was found by following one gate's status to its exit."""

    sites: list[Site] = field(default_factory=list)
    # The entry script, and every repository module that its status flows through.
    sources: list[str] = field(default_factory=list)
    # What could not be read or followed, so that "no site" never passes for "no failure path".
    notes: list[str] = field(default_factory=list)
    # The errors by which it fails, if it has no other way. They are what its `raises` should be.
    raises: list[str] = field(default_factory=list)
    # The scripts that it starts as other processes. Their sites are not among its own.
    started: list[str] = field(default_factory=list)


def why_unreadable(root: Path, path: str) -> str | None:
    """The note for a source that cannot be searched for sites. None if it can."""
    file = root / path
    if not os.path.isfile(file):
        return f"{path} is missing"
    if not os.access(file, os.R_OK):
        return f"{path} cannot be read"
    if file.stat().st_size > limits.SOURCE_BYTES:
        return f"{path} is larger than the limit of {limits.SOURCE_BYTES // limits.MEGABYTE} MB"
    return None

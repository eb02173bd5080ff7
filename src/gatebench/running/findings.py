"""Finds `file:line` places in a gate's output."""

import os
import re
from pathlib import Path

from msgspec import Struct

from gatebench.repo.files import is_outside

# Python's `File "a.py", line 3`, or `a.py:3`, or `a.py(3`.
_PLACE = re.compile(r'File "([^"\n]{1,300})", line (\d{1,8})|(?<![\w./@+-])([\w./@+-]{1,300})[:(](\d{1,8})')


class Finding(Struct, frozen=True):
    """A line of a file that a gate's output points to. The path is from the root."""

    path: str
    line: int


def finding_in(root: Path, line: str) -> Finding | None:
    """The first place in one line of plain output that names a file below the root."""
    for match in _PLACE.finditer(line[:2000]):
        path = os.path.relpath(root / (match[1] or match[3]), root)
        if not is_outside(path) and os.path.isfile(root / path):
            return Finding(path, max(1, int(match[2] or match[4])))
    return None


def first_finding(root: Path, output: str) -> Finding | None:
    """The first such place in plain output."""
    for line in output.split("\n")[:2000]:
        if finding := finding_in(root, line):
            return finding
    return None

"""Reads baselines: files that list the problems that a gate has been told to accept."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from gatebench import limits
from gatebench.errors import UserError

_COUNT = r"(?P<count>\d{1,15}(?:\.\d+)?)"
# `name count` with any notes after it, `a longer name count`, `count name`, and a count alone.
# `a.py:12` is a place, and no count.
_COUNTED_ENTRIES = (
    rf"(?P<name>[^\s,=]+?):?[\s,=]+{_COUNT}(?:[\s,].*)?",
    rf"(?P<name>.*[^\s,=:]):?[\s,=]+{_COUNT}",
    rf"{_COUNT}\s*(?P<name>(?<=\s)\S.*|)",
)
_LONGEST_COUNTED_ENTRY = 2000


class Baseline(Struct, frozen=True):
    """A baseline file, and how many entries it has."""

    path: str
    # None when it could not be counted, and then `problem` says why.
    entries: int | None
    problem: str | None = None
    # The sum of its counts, if its entries are `name count`.
    total: float | None = None

    @property
    def size(self) -> str:
        if self.entries is None:
            return f"NOT COUNTED: {self.problem}"
        return size_text(self.entries, self.total)


def size_text(entries: int, total: float | None) -> str:
    """`3 entries`, or `40 in 3 entries` for a baseline of counts."""
    words = "1 entry" if entries == 1 else f"{entries} entries"
    return words if total is None else f"{total} in {words}"


def read_baseline(root: Path, path: str) -> Baseline:
    try:
        entries = read_entries(root, path)
        return Baseline(path, len(entries), total=total_of(entries))
    except UserError as error:
        return Baseline(path, None, str(error).removeprefix(path).lstrip(":").strip())


def name_and_count(entry: str) -> tuple[str, float] | None:
    """None for an entry that has no count."""
    for pattern in _COUNTED_ENTRIES:
        if found := re.fullmatch(pattern, entry[:_LONGEST_COUNTED_ENTRY]):
            count = found["count"]
            return found["name"], float(count) if "." in count else int(count)
    return None


def counts_of(entries: Iterable[str]) -> dict[str, float]:
    """The count of each name, among the entries that have one."""
    counts: dict[str, float] = {}
    for name, count in filter(None, map(name_and_count, entries)):
        counts[name] = counts.get(name, 0) + count
    return counts


def total_of(entries: list[str]) -> float | None:
    """The sum of the counts. None unless every entry has one."""
    if not entries or not all(map(name_and_count, entries)):
        return None
    return round(sum(counts_of(entries).values()), 6)


def read_entries(root: Path, path: str) -> list[str]:
    if not os.path.exists(root / path):
        raise UserError(f"{path}: missing")
    if not os.path.isfile(root / path):
        raise UserError(f"{path}: not a file")
    return parse_entries(path, limits.read_text(root / path, path, limits.EVAL_BYTES))


def parse_entries(path: str, text: str) -> list[str]:
    """The items of a JSON baseline, or the lines of any other, less blanks and comments."""
    try:
        document = json.loads(text)
        if isinstance(document, list | dict):
            return _json_entries(document)
    except (ValueError, RecursionError) as error:
        if path.endswith(".json"):
            raise UserError(f"{path}: not valid JSON: {error}") from error
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def _json_entries(value: object, label: str = "") -> list[str]:
    """One line for each entry of a JSON value. `label` has the keys that lead to the value."""
    if isinstance(value, list):
        return [label + _written(item) for item in value]
    if not isinstance(value, dict):
        return [label + _written(value)]
    collections = [item for item in value.values() if isinstance(item, list | dict)]
    if not label and len(collections) == 1 and len(value) > 1:  # the entries, beside a version or a note
        ceilings = [f"{key}: {item}" for key, item in value.items() if _is_limit(key, item)]
        return [*_json_entries(collections[0]), *ceilings]
    entries = []
    for key, item in value.items():
        if isinstance(item, dict) and len(value) > 1:  # one of many records
            entries.append(f"{label}{key}: {_written(item)}")
        else:
            entries += _json_entries(item, f"{label}{key}: ")
    return entries


def _is_limit(key: str, value: object) -> bool:
    return type(value) in (int, float) and bool(re.search(r"(?i)max|limit|ceiling|budget|threshold", key))


def _written(item: object) -> str:
    if isinstance(item, str):
        return item
    return json.dumps(item, sort_keys=True)

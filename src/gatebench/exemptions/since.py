"""Finds the exemptions that have been added and removed since the merge base with a ref."""

import os
import tomllib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct

from gatebench.errors import UserError
from gatebench.exemptions.baselines import (
    counts_of,
    name_and_count,
    parse_entries,
    read_entries,
    size_text,
    total_of,
)
from gatebench.exemptions.candidates import grep_arguments
from gatebench.exemptions.inventory import Inventory, Skipped, is_excluded, search_content
from gatebench.exemptions.marker_patterns import marker_patterns, search_literals
from gatebench.exemptions.markers import Marker
from gatebench.languages.source_files import readable
from gatebench.repo.files import is_outside
from gatebench.repo.git import changed_since, file_at, git, merge_base, split_paths
from gatebench.suite.model import Suite
from gatebench.suite.schema import CONFIG_NAME, Block

# The share of lines that a deleted and a created file must have in common to count as one, renamed.
_RENAME_LIKENESS = 0.5
NESTED_REPOSITORY = "a repository of its own"


class CountChange(Struct, frozen=True):
    """A `name count` entry of a baseline whose count differs."""

    name: str
    before: float
    after: float


class BaselineChange(Struct, frozen=True):
    """How a baseline's entries differ. `before` and `after` are how many it has."""

    path: str
    before: int
    after: int
    added: tuple[str, ...]
    removed: tuple[str, ...]
    # The entries of these are among both `added` and `removed`.
    counts: tuple[CountChange, ...] = ()
    total_before: float | None = None
    total_after: float | None = None

    @property
    def sizes(self) -> str:
        before = self.before if self.total_before is None else self.total_before
        return f"{before} → {size_text(self.after, self.total_after)}"

    @property
    def new_entries(self) -> list[str]:
        """Those that were added under a name that it did not have."""
        known = counts_of(self.removed)
        return [entry for entry in self.added if (name_and_count(entry) or [entry])[0] not in known]


class ExemptionChanges(Struct, frozen=True):
    """How the exemptions differ from those at `base`, the merge base with `ref`."""

    ref: str
    base: str
    added: tuple[Marker, ...]
    # With the path and line that they had at `base`.
    removed: tuple[Marker, ...]
    # A block that was edited is in both.
    added_blocks: dict[str, Block]
    removed_blocks: dict[str, Block]
    # Only those whose entries differ.
    baselines: tuple[BaselineChange, ...]
    # What could not be compared.
    skipped: tuple[Skipped, ...]


def changes_since(suite: Suite, inventory: Inventory, ref: str) -> ExemptionChanges:
    base = merge_base(suite.root, ref)
    inside = (path for path in changed_since(suite.root, base) if not is_outside(path))
    changed = {path for path in inside if not is_excluded(suite.exemptions, path)}
    skipped = [
        Skipped(path, NESTED_REPOSITORY)
        for path in sorted(changed)
        if os.path.lexists(suite.root / path / ".git")
    ]
    unsearched = {entry.path for entry in inventory.skipped}
    before = _markers_at(suite, base, changed - unsearched, inventory.foreign, skipped)
    now = [marker for marker in inventory.markers if marker.path in changed]
    added, removed = _difference(now, before, _renames(suite, base, before, now))
    earlier = _blocks_at(suite, base, skipped)
    baselines = [_baseline_change(suite, base, path, skipped) for path in suite.exemptions.baselines]
    return ExemptionChanges(
        ref=ref,
        base=base,
        added=tuple(added),
        removed=tuple(removed),
        added_blocks={gate: block for gate, block in suite.blocks.items() if earlier.get(gate) != block},
        removed_blocks={gate: block for gate, block in earlier.items() if suite.blocks.get(gate) != block},
        baselines=tuple(change for change in baselines if change and (change.added or change.removed)),
        skipped=tuple(skipped),
    )


def _markers_at(
    suite: Suite, base: str, paths: set[str], foreign: bool, skipped: list[Skipped]
) -> list[Marker]:
    """The markers that these files had at `base`. A file that cannot be searched is added to `skipped`."""
    literals = search_literals(marker_patterns(suite.exemptions, foreign=foreign))
    if paths and literals:
        hits = git(suite.root, *grep_arguments(literals), base, "--", ok=(0, 1))
        paths = paths & {hit.removeprefix(f"{base}:") for hit in split_paths(hits)}
    markers: list[Marker] = []
    for path in sorted(paths):
        found = search_content(path, file_at(suite.root, base, path) or b"", suite.exemptions, foreign)
        if isinstance(found, Skipped):
            skipped.append(Skipped(path, f"at the merge base, {found.why}"))
        else:
            markers += found
    return markers


def _renames(suite: Suite, base: str, before: list[Marker], now: list[Marker]) -> dict[str, str]:
    """The new path of each renamed file. Git itself sees only staged renames, and would write the index."""
    deleted = {marker.path for marker in before if not os.path.lexists(suite.root / marker.path)}
    if not deleted:
        return {}
    existed = set(split_paths(git(suite.root, "ls-tree", "-r", "-z", "--name-only", base)))
    created: dict[str, bytes] = {}
    for path in sorted({marker.path for marker in now} - existed):
        with suppress(OSError):
            created[path] = (suite.root / path).read_bytes()
    renames: dict[str, str] = {}
    for old in sorted(deleted):
        content = file_at(suite.root, base, old) or b""
        best = max(created, key=lambda new: _likeness(content, created[new]), default=None)
        if best and is_alike(content, created[best]):
            renames[old] = best
            del created[best]
    return renames


def is_alike(deleted: bytes, created: bytes) -> bool:
    """Whether a deleted and a created file count as one, renamed."""
    return _likeness(deleted, created) >= _RENAME_LIKENESS


def _likeness(one: bytes, other: bytes) -> float:
    first, second = ({line.strip() for line in text.splitlines()} - {b""} for text in (one, other))
    return len(first & second) / max(len(first), len(second), 1)


def _difference(
    now: list[Marker], before: list[Marker], renames: dict[str, str]
) -> tuple[list[Marker], list[Marker]]:
    """The markers that were added, and those that were removed. One that has only moved is neither."""

    def wording(marker: Marker) -> Hashable:
        return renames.get(marker.path, marker.path), marker.rule, marker.reason

    def wording_and_code(marker: Marker) -> Hashable:
        return wording(marker), marker.code.strip()

    # Among markers that read alike, those still on the same code pair off first.
    for key in (wording_and_code, wording):
        now, before = _unpaired(now, before, key), _unpaired(before, now, key)
    return now, before


def _unpaired(
    markers: list[Marker], others: Iterable[Marker], key: Callable[[Marker], Hashable]
) -> list[Marker]:
    """The markers that are left once each of `others` has cancelled one with its key."""
    partners = Counter(map(key, others))
    unpaired = []
    for marker in markers:
        partners[key(marker)] -= 1
        if partners[key(marker)] < 0:
            unpaired.append(marker)
    return unpaired


def _blocks_at(suite: Suite, base: str, skipped: list[Skipped]) -> dict[str, Block]:
    try:
        tables = tomllib.loads(readable(file_at(suite.root, base, CONFIG_NAME) or b""))
        return msgspec.convert(tables.get("blocks", {}), dict[str, Block])
    except ValueError, RecursionError, msgspec.ValidationError:
        skipped.append(Skipped(CONFIG_NAME, "not valid at the merge base, so every block counts as added"))
        return {}


def _baseline_change(suite: Suite, base: str, path: str, skipped: list[Skipped]) -> BaselineChange | None:
    try:
        before: Counter[str] = Counter()
        if content := file_at(suite.root, base, path):
            before.update(parse_entries(path, readable(content)))
        after = Counter(read_entries(suite.root, path))
    except UserError as error:
        skipped.append(Skipped(path, str(error).removeprefix(f"{path}: ")))
        return None
    added, removed = tuple((after - before).elements()), tuple((before - after).elements())
    old, new = counts_of(before.elements()), counts_of(after.elements())
    counts = [
        CountChange(name, old[name], count) for name, count in new.items() if old.get(name, count) != count
    ]
    totals = total_of(list(before.elements())), total_of(list(after.elements()))
    return BaselineChange(path, before.total(), after.total(), added, removed, tuple(counts), *totals)

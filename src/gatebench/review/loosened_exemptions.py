"""Finds the markers and the baseline entries that a change adds."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from gatebench.exemptions.inventory import InventoryScanner
from gatebench.exemptions.since import NESTED_REPOSITORY, BaselineChange, changes_since
from gatebench.languages.source_files import readable
from gatebench.repo.files import content_of
from gatebench.review.results import Remark
from gatebench.suite.model import Suite
from gatebench.suite.schema import CONFIG_NAME, Exemptions
from gatebench.text import listed, shortened

# In a baseline with such a name, a count is a least value, so to lower it is to loosen it.
_FLOORS = re.compile(r"(?i)(?:.*[\W_])?(?:coverage(?:[\W_](?:baseline|thresholds?))?|floors?|minimum)\.\w+")


class LoosenedExemptions:
    """`changed` are the paths that differ. With `counts_noqa`, other tools' suppressions count as markers."""

    def __init__(
        self, before: Suite, suite: Suite, base: str, changed: Collection[str], counts_noqa: bool
    ) -> None:
        self._root = suite.root
        widened = replace(suite, exemptions=_of_both(before.exemptions, suite, changed))
        inventory = InventoryScanner(widened, counts_noqa).scan(only=changed)
        self._changes = changes_since(widened, inventory, base)
        # The suites themselves are compared elsewhere.
        skipped = [one for one in (*inventory.skipped, *self._changes.skipped) if one.path != CONFIG_NAME]
        self._skipped = [one for one in skipped if one.path in changed]

    @property
    def notes(self) -> list[str]:
        nested = [one.path for one in self._skipped if one.why == NESTED_REPOSITORY]
        return [f"markers in {listed(nested)} are not compared: {NESTED_REPOSITORY}"] if nested else []

    def unknown(self) -> Iterator[Remark]:
        for one in self._skipped:
            if one.why != NESTED_REPOSITORY:
                yield Remark(
                    "not-compared", None, one.path, None, f"its excuses were not compared: {one.why}"
                )

    def loosened(self) -> Iterator[Remark]:
        for marker in self._changes.added:
            message = f"a marker excuses this line from {marker.rule}: {marker.reason or '(no reason)'}"
            yield Remark(
                "marker-added",
                None,
                marker.path,
                marker.line,
                message,
                tuple(marker.code.strip().splitlines()),
            )
        for change in self._changes.baselines:
            yield from _looser_baseline(self._root, change)


def _of_both(old: Exemptions, suite: Suite, changed: Collection[str]) -> Exemptions:
    """What either side searches for, so that a change cannot hide its own marker."""
    new = suite.exemptions

    def either(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*getattr(new, key), *getattr(old, key)]))

    paths = map(os.path.normpath, either("baselines"))
    # One that is gone excuses nothing.
    baselines = tuple(path for path in paths if path in changed and os.path.lexists(suite.root / path))
    exclude = tuple(pattern for pattern in old.exclude if pattern in new.exclude)
    return Exemptions(
        prefixes=either("prefixes"),
        words=either("words"),
        patterns=either("patterns"),
        baselines=baselines,
        exclude=exclude,
    )


def _looser_baseline(root: Path, change: BaselineChange) -> Iterator[Remark]:
    lines = readable(content_of(root / change.path) or b"").split("\n")

    def line_of(text: str) -> int | None:
        """In JSON, an entry's text is not written as one piece."""
        for piece in (text, text.rpartition(": ")[2], text.partition(": ")[0]):
            word = re.compile(rf"(?<![\w./-]){re.escape(piece)}(?![\w./-])")
            for number, line in enumerate(lines, 1):
                if piece in line and word.search(line) and not line.startswith("#"):
                    return number
        return None

    if entries := change.new_entries:
        message = f"the baseline gains {listed([shortened(entry) for entry in entries])} ({change.sizes})"
        yield Remark("baseline-grown", None, change.path, line_of(entries[0]), message)
    for count in change.counts:
        is_floor = bool(_FLOORS.fullmatch(os.path.basename(change.path)))
        if (count.after < count.before) == is_floor:
            limit, moved = ("floor", "lowered") if is_floor else ("ceiling", "raised")
            of_what = f" of {count.name}" if count.name else ""
            message = f"the {limit}{of_what} is {moved}: {count.before} → {count.after}"
            yield Remark(
                "ceiling-raised", None, change.path, line_of(count.name or str(count.after)), message
            )

"""The inspector's entries, sorted and filtered."""

import math
from collections import Counter

from gatebench.exemptions.markers import Marker
from gatebench.exemptions.report import ExemptionsReport
from gatebench.tui.exemption_rows import DeclaredBlock, InspectorEntry, SuiteWarning, columns_of
from gatebench.workbench.bench import Workbench

_SORTS = ("file", "rule", "age")


class ExemptionList:
    """There may be thousands of entries, so they are sorted and filtered only when something has changed."""

    def __init__(self, bench: Workbench) -> None:
        self.sort = _SORTS[0]
        # Those that match the filter, in the order shown.
        self.entries: list[InspectorEntry] = []
        self.markers_by_rule: Counter[str] = Counter()
        self._bench = bench
        # Every entry, with the text that the filter searches.
        self._searchable: list[tuple[InspectorEntry, str]] = []
        self._sorted_from: object = None
        self._filtered_by: str | None = None

    @property
    def report(self) -> ExemptionsReport:
        """Before the first search has ended, an empty one."""
        return self._bench.exemptions.report or ExemptionsReport(self._bench.suite)

    @property
    def total(self) -> int:
        """How many entries there are without the filter."""
        return len(self._searchable)

    def next_sort(self) -> None:
        self.sort = _SORTS[(_SORTS.index(self.sort) + 1) % len(_SORTS)]

    def update(self, filter_text: str) -> bool:
        """Brings `entries` up to date. Returns whether it made them anew."""
        report = self.report
        ages = self._bench.blamed_files if self.sort == "age" else None
        if (report, self.sort, ages) != self._sorted_from:
            self._sorted_from = (report, self.sort, ages)
            self._filtered_by = None
            markers = self._sorted_markers(report)
            entries = [*_entries_before_markers(report), *markers]
            self._searchable = [(entry, " ".join(columns_of(entry)).lower()) for entry in entries]
            self.markers_by_rule = Counter(marker.rule for marker in markers)
        if filter_text == self._filtered_by:
            return False
        self._filtered_by = filter_text
        matching = self._searchable
        for word in filter_text.lower().split():
            matching = [pair for pair in matching if word in pair[1]]
        self.entries = [entry for entry, _ in matching]
        return True

    def _sorted_markers(self, report: ExemptionsReport) -> list[Marker]:
        markers = list(report.changes.added if report.changes else report.inventory.markers)
        if self.sort == "rule":
            markers.sort(key=lambda marker: marker.rule)
        elif self.sort == "age":
            markers.sort(key=self._time_written)
        return markers

    def _time_written(self, marker: Marker) -> float:
        """A line that is not committed, or that git has not answered for yet, is the newest."""
        authors = self._bench.authors_of(marker.path, urgent=False)
        if authors is None or marker.line not in authors:
            return math.inf
        return authors[marker.line].time


def _entries_before_markers(report: ExemptionsReport) -> list[InspectorEntry]:
    """All but the markers, the loudest sort first. Beside a ref, only new exemptions count."""
    blocks = report.suite.blocks
    baselines = list(report.inventory.baselines)
    skipped = list(report.inventory.skipped)
    if report.changes:
        blocks = report.changes.added_blocks
        grown = {change.path for change in report.changes.baselines if change.added}
        baselines = [baseline for baseline in baselines if baseline.path in grown]
        skipped += report.changes.skipped
    return [
        *report.violations,
        *(SuiteWarning(message) for message in report.warnings),
        *(DeclaredBlock(gate_id, block) for gate_id, block in blocks.items()),
        *(() if report.changes else report.acceptances),
        *baselines,
        *skipped,
    ]

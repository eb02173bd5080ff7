"""Keeps a live suite's exemptions, violations and warnings current, and tries its markers."""

import asyncio
import os
from functools import partial

from msgspec.structs import replace

from gatebench.changes.change import Change
from gatebench.errors import UserError
from gatebench.exemptions.inventory import InventoryScanner
from gatebench.exemptions.markers import Marker, MarkerUse
from gatebench.exemptions.report import ExemptionsReport, judge_exemptions
from gatebench.exemptions.since import changes_since
from gatebench.exemptions.violations import config_line
from gatebench.proving.unused_markers import try_markers
from gatebench.suite.model import Suite
from gatebench.trials.session import TrialSession
from gatebench.workbench.events import Emit, Warned
from gatebench.workbench.suite_state import LiveExemptions, SuiteState
from gatebench.workbench.tasks import RELOAD, NamedTasks, first_message

# After a save, the gates' own reruns get this head start.
_SEARCH_DELAY = 0.05
_SEARCH = "search"
_FOREIGN_USE = MarkerUse(None, "another tool's suppression may serve a linter that is no gate here")


class ExemptionSearch:
    """Searches in a thread, one search at a time. After the first, it reads only the files that changed."""

    def __init__(self, live: SuiteState, tasks: NamedTasks, session: TrialSession, emit: Emit) -> None:
        self._live = live
        self._tasks = tasks
        self._session = session
        self._emit = emit
        # None when the next search must read every file.
        self._scanner: InventoryScanner | None = None
        self._scanned_for = live.suite.exemptions
        self._changed_paths: set[str] = set()
        # A search has been asked for and has not begun to read; a search is due or under way.
        self._is_due = False
        self._is_searching = False

    @property
    def _known(self) -> LiveExemptions:
        return self._live.exemptions

    def refresh(self) -> None:
        """Searches, or searches once more if a search is under way."""
        if not self._is_due:
            self._is_due = self._is_searching = True
            self._tasks.append(_SEARCH, self._search_in_turn)

    async def catch_up(self) -> None:
        """Returns once the report reflects the changes so far. It waits for no later search."""
        await self._tasks.wait_for(_SEARCH)

    def toggle_foreign(self) -> None:
        self._live.note_exemptions(replace(self._known, includes_foreign=not self._known.includes_foreign))
        self._scanner = None
        self.refresh()

    def compare_with(self, ref: str | None) -> None:
        self._live.note_exemptions(replace(self._known, ref=ref))
        self.refresh()

    def on_changes(self, changes: list[Change]) -> None:
        if self._known.ref and any(change.of_git for change in changes):
            self.refresh()
        paths = {change.path for change in changes if not (change.ignored or change.of_git)}
        if not paths:
            return
        self._changed_paths |= {path for path in paths if not path.endswith("/")}
        if any(os.path.basename(path) == ".gitignore" for path in paths):
            self._scanner = None
        # Any change may decide whether a marker is needed. The trials start again after the search.
        for marker in self._known.on_trial:
            self._tasks.cancel(marker)
        self._live.note_exemptions(replace(self._known, marker_uses={}))
        self.refresh()

    # Searching

    async def _search_in_turn(self) -> None:
        await asyncio.sleep(_SEARCH_DELAY)
        await self._tasks.wait_for(RELOAD)
        self._is_due = False
        await self._search(self._live.suite)
        if not self._is_due:
            self._is_searching = False
            self._restart_trials()

    async def _search(self, suite: Suite) -> None:
        if self._scanner is None or suite.exemptions != self._scanned_for:
            self._scanner = InventoryScanner(suite, self._known.includes_foreign)
            self._scanned_for = suite.exemptions
        paths, self._changed_paths = self._changed_paths, set()
        error = None
        try:
            inventory = await asyncio.to_thread(self._scanner.update, paths)
            report = await self._with_changes(await asyncio.to_thread(judge_exemptions, suite, inventory))
        except (UserError, OSError) as failure:
            report, error = ExemptionsReport(suite), str(failure)
            self._scanner = None
        lines = await asyncio.to_thread(_config_lines, suite)
        for warning in report.warnings:
            if warning not in self._known.warnings:
                self._emit(Warned(warning, is_listed=True))
        self._live.note_exemptions(replace(self._known, report=report, error=error, config_lines=lines))

    async def _with_changes(self, report: ExemptionsReport) -> ExemptionsReport:
        """Adds what was excused since the chosen ref. A ref that git refuses is dropped, with a warning."""
        ref = self._known.ref
        if ref is None:
            return report
        try:
            changes = await asyncio.to_thread(changes_since, report.suite, report.inventory, ref)
        except UserError as error:
            self._emit(Warned(str(error)))
            if self._known.ref == ref:
                self._live.note_exemptions(replace(self._known, ref=None))
            return report
        return replace(report, changes=changes)

    # Trying markers

    def try_marker(self, shown: Marker) -> None:
        marker = self._current_marker(shown)
        if marker is None:
            return
        if marker.foreign:
            self._keep_use(marker, _FOREIGN_USE)
            return
        self._live.note_exemptions(replace(self._known, on_trial=self._known.on_trial | {marker}))
        if not self._is_searching:
            self._tasks.replace(marker, partial(self._try_marker, marker))

    async def _try_marker(self, marker: Marker) -> None:
        try:
            use = (await try_markers(self._session, self._live.suite, [marker]))[marker]
        except* (UserError, OSError) as errors:
            use = MarkerUse(None, first_message(errors))
        self._keep_use(marker, use)

    def _keep_use(self, marker: Marker, use: MarkerUse) -> None:
        uses = {**self._known.marker_uses, marker: use}
        self._live.note_exemptions(
            replace(self._known, marker_uses=uses, on_trial=self._known.on_trial - {marker})
        )

    def _restart_trials(self) -> None:
        markers = self._known.on_trial
        self._live.note_exemptions(replace(self._known, on_trial=frozenset()))
        for marker in markers:
            self._tasks.cancel(marker)
            self.try_marker(marker)

    def _current_marker(self, shown: Marker) -> Marker | None:
        """The nearest marker with the same words: it may have moved, or gone, since it was drawn."""
        report = self._known.report
        if report is None:
            return None
        if shown in report.inventory.markers:
            return shown
        alike = [
            marker
            for marker in report.inventory.markers
            if (marker.path, marker.rule, marker.reason) == (shown.path, shown.rule, shown.reason)
        ]
        return min(alike, key=lambda marker: abs(marker.line - shown.line), default=None)


def _config_lines(suite: Suite) -> dict[tuple[str, ...], int | None]:
    wanted: list[tuple[str, ...]] = [("blocks", gate_id) for gate_id in suite.blocks]
    wanted += [("gates", gate.id, "accept") for gate in suite.gates.values() if gate.accept]
    return {keys: config_line(suite, keys) for keys in wanted}

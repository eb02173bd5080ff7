"""The live state of a whole suite, and every way in which it can change."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from msgspec import Struct

from gatebench.changes.change import Change
from gatebench.running.result import Verdict
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME
from gatebench.workbench.events import Emit, ExemptionsChanged, SuiteChanged
from gatebench.workbench.gate_state import GateStanding, GateState, NoVerdict

# Not needed for the first paint.
lazy from gatebench.changes.watcher import WatchStatus
lazy from gatebench.discovery import Gaps
lazy from gatebench.exemptions.markers import Marker, MarkerUse
lazy from gatebench.exemptions.report import ExemptionsReport
lazy from gatebench.exemptions.violations import Violation
lazy from gatebench.history.alerts import Alert


class ChangeEffect(Struct, frozen=True):
    """Changes that came together, and the ids of the gates that they affected."""

    changes: list[Change]
    gates: list[str]


class LiveExemptions(Struct, frozen=True):
    """The suite's exemptions, violations and warnings at one moment."""

    # None until the first search has ended.
    report: ExemptionsReport | None = None
    # Why the last search failed.
    error: str | None = None
    # By their keys: the lines of gatebench.toml that declare each block and each `accept`.
    config_lines: Mapping[tuple[str, ...], int | None] = {}
    # Whether other tools' suppressions are listed too.
    includes_foreign: bool = False
    # The git ref that the report's `changes` are counted from.
    ref: str | None = None
    # The markers that are being tried, and the answers for those tried since the last change.
    on_trial: frozenset[Marker] = frozenset()
    marker_uses: Mapping[Marker, MarkerUse] = {}

    @property
    def violations(self) -> Sequence[Violation]:
        if self.report is None:
            return ()
        return self.report.violations

    @property
    def warnings(self) -> Sequence[str]:
        if self.report is None:
            return ()
        return self.report.warnings


class SuiteState:
    """Only its own methods assign its fields, and each emits the event that tells the views."""

    def __init__(self, suite: Suite, gates: Sequence[Gate], emit: Emit) -> None:
        self.root = suite.root
        # The last suite that loaded, and why the config does not load, if it does not.
        self.suite = suite
        self.config_error: str | None = None
        self.is_reloading = False
        # By id: the gates that the user's names and tags select.
        self.states = {gate.id: GateState(gate, emit) for gate in gates}
        # The gate that the user is looking at, which runs first. `watch` has none.
        self.selected_id: str | None = None
        self.is_paused = False
        # None until the watcher has begun.
        self.watch_status: WatchStatus | None = None
        self.last_change: ChangeEffect | None = None
        self.alerts: list[Alert] = []
        self.exemptions = LiveExemptions()
        # How the suite compares with CI. None until that is known, and where there is no CI.
        self.gaps: Gaps | None = None
        self._emit = emit

    @property
    def is_watching(self) -> bool:
        """The watcher has begun, and can see the root."""
        return self.watch_status is not None and not self.watch_status.blind

    @property
    def selected(self) -> GateState:
        """The selected gate, or the first while none is."""
        if self.selected_id is None:
            return next(iter(self.states.values()))
        return self.states[self.selected_id]

    @property
    def settings_file(self) -> str:
        """gatebench.toml, or the registry of a suite that has only that."""
        if self.suite.registry and not (self.root / CONFIG_NAME).exists():
            return self.suite.registry
        return CONFIG_NAME

    def standing_counts(self) -> list[tuple[GateStanding, int]]:
        """How many gates have each standing. The worst verdict is first, and PASS last."""
        counts = Counter(state.standing for state in self.states.values())
        *troubles, passed = Verdict
        order = (*troubles, *get_args(NoVerdict), passed)
        return [(standing, counts[standing]) for standing in order if counts[standing]]

    def may_run_by_itself(self, state: GateState) -> bool:
        return state.gate.watch and not state.held and not self.is_paused

    def select(self, gate_id: str) -> None:
        """The view that selects redraws itself, so there is no event."""
        if gate_id in self.states:
            self.selected_id = gate_id

    def note_paused(self, *, paused: bool) -> None:
        self.is_paused = paused
        self._emit(SuiteChanged())

    def note_reloading(self, *, reloading: bool) -> None:
        self.is_reloading = reloading
        self._emit(SuiteChanged())

    def note_gaps(self, gaps: Gaps) -> None:
        self.gaps = gaps
        self._emit(SuiteChanged())

    def note_config_error(self, error: str) -> None:
        self.config_error = error
        self._emit(SuiteChanged())

    def adopt_suite(self, suite: Suite, gates: Sequence[Gate]) -> None:
        """Takes a suite that has loaded. A gate that stays keeps its state."""
        states = {}
        for gate in gates:
            states[gate.id] = self.states.get(gate.id) or GateState(gate, self._emit)
            if states[gate.id].gate != gate:
                states[gate.id].reconfigure(gate)
        self.suite = suite
        self.states = states
        self.config_error = None
        if self.selected_id is not None and self.selected_id not in states:
            self.selected_id = gates[0].id
        self._emit(SuiteChanged())

    def note_watch_status(self, status: WatchStatus) -> None:
        self.watch_status = status
        self._emit(SuiteChanged())

    def note_change(self, effect: ChangeEffect) -> None:
        """Changes in ignored files and in git's data are left out, unless they affected a gate."""
        changes = effect.changes
        if not effect.gates:
            changes = [change for change in changes if not (change.ignored or change.of_git)]
        if changes:
            self.last_change = ChangeEffect(changes, effect.gates)
            self._emit(SuiteChanged())

    def note_alerts(self, alerts: list[Alert]) -> None:
        if alerts != self.alerts:
            self.alerts = alerts
            self._emit(SuiteChanged())

    def note_exemptions(self, exemptions: LiveExemptions) -> None:
        if exemptions != self.exemptions:
            self.exemptions = exemptions
            self._emit(ExemptionsChanged())

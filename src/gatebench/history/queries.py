"""The report objects of the commands that read the history: `history`, `drift`, `alerts` and `calibrate`."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gatebench.errors import UserError
from gatebench.history.alerts import CHRONIC_DAYS, Alert, firing, week_of_runs
from gatebench.history.calibration import Calibration, calibrate
from gatebench.history.drift import Drift, find_drift
from gatebench.history.store import History, Origin, StoredResult
from gatebench.suite.model import Gate, Suite
from gatebench.text import counted, listed, plain

_DAY_SECONDS = 86400


@contextmanager
def _readable_history(suite: Suite) -> Iterator[History]:
    """Raises UserError after the block if the store could not be read: it must not pass for an empty one."""
    history = History(suite.root, warn=lambda _: None)
    yield history
    if history.trouble:
        raise UserError(history.trouble)


@dataclass(frozen=True)
class HistoryReport:
    """Stored results, newest first, of one gate or origin if those are given."""

    gate_id: str | None
    origin: Origin | None
    results: Sequence[StoredResult]
    # There are older ones, past the limit.
    has_more: bool


def history_report(suite: Suite, gate_id: str | None, origin: Origin | None, limit: int) -> HistoryReport:
    if gate_id is not None and gate_id not in suite.gates:
        gate_id = plain(gate_id)  # SQLite takes only valid text
    with _readable_history(suite) as history:
        results = history.results(gate_id, limit + 1, origin)
    # A gate that has left the suite still has its past. Any other unknown name is refused.
    if gate_id is not None and not results:
        suite.select([gate_id])
    return HistoryReport(gate_id, origin, results[:limit], has_more=len(results) > limit)


@dataclass(frozen=True)
class DriftReport:
    """The changes of verdict in the last `days` days, or ever."""

    drift: Drift
    days: int | None

    @property
    def summary(self) -> str:
        drift = self.drift
        span = ""
        if self.days:
            span = f" in the last {counted(self.days, 'day')}"
        if not drift.compared:
            return f"drift: nothing to compare: no gate has a `run`{span} that follows an earlier one"
        found = counted(len(drift.changes), "change") if drift.changes else "no change"
        summary = f"drift: {found} of verdict in {counted(drift.compared, 'comparison')}{span}"
        if drift.omitted:
            summary += f"; --limit shows {drift.omitted} more"
        return summary


def drift_report(suite: Suite, gates: Sequence[Gate], days: int | None, limit: int) -> DriftReport:
    since = -math.inf
    if days:
        since = time.time() - days * _DAY_SECONDS
    with _readable_history(suite) as history:
        drift = find_drift(history, [gate.id for gate in gates], since, limit)
    return DriftReport(drift, days)


@dataclass(frozen=True)
class AlertsReport:
    """Which gates are going dark."""

    alerts: Sequence[Alert]
    # The ids of the gates that have a recent `run` to judge by, and of those that have none.
    judged: list[str]
    not_run: list[str]

    @property
    def summary(self) -> str:
        no_run = f"no `run` in the last {CHRONIC_DAYS} days"
        if not self.judged:
            return f"alerts: {no_run}, so nothing is known"
        dark = {alert.gate for alert in self.alerts}
        summary = f"alerts: {len(dark) or 'none'} of {counted(len(self.judged), 'gate')} going dark"
        if self.not_run:
            summary += f"; {no_run} for {listed(self.not_run, 10)}"
        return summary

    @property
    def exit_code(self) -> int:
        if self.alerts:
            return 1
        if not self.judged:
            return 3
        return 0


def alerts_report(suite: Suite, gates: Sequence[Gate]) -> AlertsReport:
    gate_ids = [gate.id for gate in gates]
    now = time.time()
    with _readable_history(suite) as history:
        alerts = firing(history, gate_ids, now)
        ran = week_of_runs(history, gate_ids, now)
    return AlertsReport(
        alerts,
        judged=[gate_id for gate_id in gate_ids if gate_id in ran],
        not_run=[gate_id for gate_id in gate_ids if gate_id not in ran],
    )


@dataclass(frozen=True)
class CalibrationReport:
    """A proposal for one gate's `min_condition`."""

    gate: Gate
    calibration: Calibration

    @property
    def exit_code(self) -> int:
        if self.calibration.proposed is None:
            return 3
        return 0


def calibration_report(suite: Suite, gate: Gate) -> CalibrationReport:
    with _readable_history(suite) as history:
        readings = history.run_readings(gate.id)
    return CalibrationReport(gate, calibrate(readings))

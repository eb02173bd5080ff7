"""Finds the gates that are going dark: their `run`s keep ending without an answer."""

import time
from collections.abc import Collection
from typing import Literal, NamedTuple

from gatebench.history.store import History
from gatebench.running.result import Verdict

DARK = (Verdict.INCONCLUSIVE, Verdict.UNMEASURABLE)
BURST_HOURS = 6
BURST_RUNS = 2
CHRONIC_DAYS = 7
CHRONIC_RUNS = 4
CHRONIC_PERCENT = 25


class Alert(NamedTuple):
    """A rule that fires for a gate."""

    gate: str
    rule: Literal["burst", "chronic"]
    message: str


def firing(history: History, gate_ids: Collection[str], now: float | None = None) -> list[Alert]:
    """The alerts that fire for these gates."""
    if now is None:
        now = time.time()
    lately = history.run_counts(gate_ids, DARK, now - BURST_HOURS * 3600, now)
    words = " or ".join(DARK)
    alerts = []
    for gate, (dark, runs) in week_of_runs(history, gate_ids, now).items():
        burst, _ = lately.get(gate, (0, 0))
        if burst >= BURST_RUNS:
            alerts.append(Alert(gate, "burst", f"{burst} runs in the last {BURST_HOURS} hours were {words}"))
        if runs >= CHRONIC_RUNS and dark * 100 >= runs * CHRONIC_PERCENT:
            message = f"{dark} of {runs} runs in the last {CHRONIC_DAYS} days were {words}"
            alerts.append(Alert(gate, "chronic", message))
    return alerts


def week_of_runs(history: History, gate_ids: Collection[str], now: float) -> dict[str, tuple[int, int]]:
    """For each gate that ran in the last week: how many runs were dark, and how many there were."""
    return history.run_counts(gate_ids, DARK, now - CHRONIC_DAYS * 86400, now)

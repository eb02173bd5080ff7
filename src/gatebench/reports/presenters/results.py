"""Pieces that every report of a gate's results shares, whether they are fresh or stored."""

from collections.abc import Iterable
from typing import Any

import msgspec

from gatebench.reports.output import say
from gatebench.reports.presenter import Case, CaseStatus
from gatebench.running.result import Doubt, Reading, Result, Verdict
from gatebench.suite.model import Gate, Suite
from gatebench.text import age, one_line, plain

TAIL_LINES = 20


def result_fields(result: Result) -> dict[str, Any]:
    return {
        "id": result.gate,
        "label": result.label,
        "verdict": result.verdict,
        "reason": result.reason,
        "exit_code": result.exit_code,
        "seconds": result.seconds,
        "output": plain(result.output),
        "readings": msgspec.to_builtins(result.readings),
    }


def doubt_fields(doubts: Iterable[Doubt]) -> dict[str, Any]:
    return {"doubts": msgspec.to_builtins(list(doubts))}


def doubt_text(doubt: Doubt) -> str:
    return f"doubt ({doubt.kind}): {doubt.message}"


def doubt_cases(gate: Gate, doubts: Iterable[Doubt], status: CaseStatus) -> list[Case]:
    return [Case(gate.id, f"{gate.title}: {doubt.kind}", status, "DOUBT", doubt.message) for doubt in doubts]


def verdict_column(verdict: Verdict) -> str:
    return f"{verdict.glyph} {verdict:<12}"


def headline(gate: Gate, result: Result) -> str:
    took = cached_since(result) if result.is_cached else f"{result.seconds:.1f}s"
    return f"{verdict_column(result.verdict)} {one_line(gate.title)}  {took}"


def cached_since(result: Result) -> str:
    since = age(result.time)
    return f"cached, from {since}" if since == "just now" else f"cached, {since} old"


def print_readings(readings: Iterable[Reading]) -> None:
    for reading in readings:
        say(f"    reading: {reading.describe()}, {'cleared' if reading.cleared else 'missed'}")


def title_of(suite: Suite, gate_id: str) -> str:
    """The gate's title, or only its id if it has left the suite."""
    if gate_id in suite.gates:
        return one_line(suite.gates[gate_id].title)
    return one_line(gate_id)

"""Presents `gatebench history` and `gatebench drift`, which both show stored results."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec

from gatebench.history.drift import VerdictChange
from gatebench.history.queries import DriftReport, HistoryReport
from gatebench.history.store import StoredResult
from gatebench.reports.output import say, say_tail
from gatebench.reports.presenter import Presenter
from gatebench.reports.presenters.results import TAIL_LINES, print_readings, title_of, verdict_column
from gatebench.running.result import Verdict
from gatebench.suite.model import Suite
from gatebench.text import counted, plain


@dataclass(frozen=True)
class HistoryPresenter(Presenter):
    """Its text is a line for each result, with the reason of any that did not pass."""

    suite: Suite
    report: HistoryReport
    with_output: bool

    def print_text(self) -> None:
        report = self.report
        for result in report.results:
            self._print_result(result)
        if report.has_more:
            say(f"history: the newest {counted(len(report.results), 'result')}; --limit shows more")
        if not report.results:
            what, whose = "result", "this suite"
            if report.origin:
                what = f"result from {report.origin}"
            if report.gate_id:
                whose = title_of(self.suite, report.gate_id)
            say(f"history: no {what} is stored for {whose}")

    def _print_result(self, result: StoredResult) -> None:
        commit = (result.commit or "-")[:7]
        facts = f"{_local_time(result.time)}  {result.origin:<9}  {commit:<7} {result.seconds:>5.1f}s"
        say(f"{verdict_column(result.verdict)} {facts}  {title_of(self.suite, result.gate)}")
        if result.verdict != Verdict.PASS:
            say(f"    {_reason_with_exit_code(result)}")
        print_readings(result.readings)
        if self.with_output:
            say_tail(result.output, TAIL_LINES)

    def json_fields(self) -> dict[str, Any]:
        results = [_stored_fields(result) for result in self.report.results]
        return {"results": results, "more": self.report.has_more}


def _stored_fields(result: StoredResult) -> dict[str, Any]:
    return msgspec.structs.asdict(result) | {
        "time": _iso_time(result.time),
        "output": plain(result.output),
        "readings": msgspec.to_builtins(result.readings),
    }


@dataclass(frozen=True)
class DriftPresenter(Presenter):
    """Its text is a paragraph for each change of verdict."""

    suite: Suite
    report: DriftReport

    def print_text(self) -> None:
        for change in self.report.drift.changes:
            before, after = change.before, change.after
            say(f"{verdict_column(after.verdict)} {title_of(self.suite, after.gate)}")
            say(f"    {before.verdict} → {after.verdict}, {_when(change)}")
            say(f"    {change.note}")
            say(f"    {_reason_with_exit_code(after)}")
            say_tail(after.output, 10)
            say()
        say(self.report.summary)

    def json_fields(self) -> dict[str, Any]:
        drift = self.report.drift
        changes = [_change_fields(change) for change in drift.changes]
        return {"changes": changes, "compared": drift.compared, "omitted": drift.omitted}


def _when(change: VerdictChange) -> str:
    """The time of the change, and its commits if both are known."""
    time = _local_time(change.after.time)
    if not change.before.commit or not change.after.commit:
        return time
    old, new = change.before.commit[:7], change.after.commit[:7]
    if old == new:
        return f"{time}, both at commit {new}"
    return f"{time}, commits {old}..{new}"


def _change_fields(change: VerdictChange) -> dict[str, Any]:
    before, after = change.before, change.after
    return {
        "gate": after.gate,
        "time": _iso_time(after.time),
        "from": before.verdict,
        "to": after.verdict,
        "note": change.note,
        "reason": after.reason,
        "exit_code": after.exit_code,
        "output": plain(after.output),
        "commit": after.commit,
        "from_time": _iso_time(before.time),
        "from_commit": before.commit,
    }


def _reason_with_exit_code(result: StoredResult) -> str:
    if result.exit_code is None or result.reason.startswith(f"exit {result.exit_code}"):
        return result.reason
    return f"exit {result.exit_code}; {result.reason}"


def _iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _local_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"

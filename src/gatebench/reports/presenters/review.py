"""Presents `gatebench review`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gatebench.reports.output import say
from gatebench.reports.presenter import Case, CaseList, CaseStatus, Presenter
from gatebench.review.results import Remark, ReviewReport, TriedGate
from gatebench.text import counted, one_line, plain

_GLYPHS = {"BROKEN": "✗", "UNKNOWN": "?", "LOOSENED": "~"}
_LONGEST_LINE = 200


@dataclass(frozen=True)
class ReviewPresenter(Presenter):
    """The loudest come first: what is broken, what could not be told, and what is loosened."""

    names_sandbox = True

    report: ReviewReport
    root: Path

    def _remarks(self) -> Iterator[tuple[str, CaseStatus, Remark]]:
        report = self.report
        yield from (("BROKEN", "failure", remark) for remark in report.broken)
        yield from (("UNKNOWN", "error", remark) for remark in report.unknown)
        status: CaseStatus = "failure" if report.is_strict else "skipped"
        yield from (("LOOSENED", status, remark) for remark in report.loosened)

    def _holding(self) -> list[TriedGate]:
        return [one for one in self.report.tried if one.holds]

    def print_text(self) -> None:
        last_heading = ""
        for word, _, remark in self._remarks():
            heading = f"{_GLYPHS[word]} {word:<9} {_subject(remark)}"
            if heading != last_heading:
                say(heading)
            last_heading = heading
            say(f"    {one_line(remark.message)}")
            for line in remark.evidence:
                say(f"      {plain(line)[:_LONGEST_LINE]}")
        for one in self._holding():
            say(f"✓ HOLDS     {one_line(one.gate)}: {_what_was_tried(one)}")
        for note in self.report.notes:
            say(one_line(f"note: {note}"))
        say(one_line(self.report.summary))

    def json_fields(self) -> dict[str, Any]:
        fields = ("ref", "base", "loosened", "broken", "unknown", "tried", "notes")
        return {field: msgspec.to_builtins(getattr(self.report, field)) for field in fields}

    def case_list(self) -> CaseList:
        cases = [
            Case(
                remark.gate or "suite",
                f"{_subject(remark)}: {remark.kind}",
                status,
                word,
                remark.message,
                "\n".join(remark.evidence),
                path=remark.path,
                line=remark.line,
            )
            for word, status, remark in self._remarks()
        ]
        cases += [
            Case(one.gate, one.gate, "passed", "HOLDS", _what_was_tried(one)) for one in self._holding()
        ]
        return CaseList("review", self.root, self.report.summary, cases)


def _subject(remark: Remark) -> str:
    place = ":".join(str(part) for part in (remark.path, remark.line) if part)
    return one_line(f"{remark.gate} ({place})" if remark.gate else place)


def _what_was_tried(gate: TriedGate) -> str:
    found = "no control has begun to fail"
    if gate.faults_caught:
        found = f"it is red for {counted(gate.faults_caught, 'fault')}"
    return one_line("; ".join(filter(None, [gate.why, found, gate.limit])))

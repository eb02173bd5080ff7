"""Presents `gatebench watch`."""

from dataclasses import dataclass
from typing import Any

from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.reports.presenters.results import doubt_fields, doubt_text, headline, result_fields
from gatebench.running.result import Result, Verdict
from gatebench.suite.model import Gate
from gatebench.text import one_line
from gatebench.workbench.bench import Workbench


@dataclass(frozen=True)
class WatchPresenter(Presenter):
    """Presents one result, on one line."""

    gate: Gate
    result: Result
    # Why the gate ran.
    why: str

    json_indent = None

    def print_text(self) -> None:
        line = headline(self.gate, self.result)
        if self.result.verdict != Verdict.PASS:
            line += f"  {self.result.reason}"
        for doubt in self.result.doubts:
            line += f"  {doubt_text(doubt)}"
        say(f"{line}  ← {one_line(self.why)}")

    def json_fields(self) -> dict[str, Any]:
        return result_fields(self.result) | {"why": self.why} | doubt_fields(self.result.doubts)


class ProblemPrinter:
    """Prints each lasting problem of a live suite on stderr: once, when it arises."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._printed: set[str] = set()

    def print_new(self) -> None:
        problems = self._problems()
        for problem in problems:
            if problem not in self._printed:
                say(one_line(problem), err=True)
        self._printed = set(problems)

    def _problems(self) -> list[str]:
        bench = self._bench
        problems = []
        if bench.config_error:
            problems.append(f"the last good suite goes on: {bench.config_error}")
        for violation in bench.exemptions.violations:
            problems.append(f"violation at {violation.place}: {violation.message}")
        for gate_id, state in bench.states.items():
            for control in state.proof.failing:
                problems.append(f"a control of {gate_id} fails: {control.name}: {control.reason}")
            if not state.gate.watch:
                problems.append(f"{gate_id} is not run here (watch = false)")
        return problems

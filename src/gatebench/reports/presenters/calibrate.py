"""Presents `gatebench calibrate`."""

from dataclasses import asdict, astuple, dataclass
from typing import Any

from gatebench.history.calibration import ENOUGH
from gatebench.history.queries import CalibrationReport
from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.text import counted, one_line


@dataclass(frozen=True)
class CalibrationPresenter(Presenter):
    """Its text is a table of the readings' conditions, and then the proposal."""

    report: CalibrationReport

    def print_text(self) -> None:
        self._print_table()
        self._print_proposal()

    def _print_table(self) -> None:
        found = self.report.calibration
        say(f"{one_line(self.report.gate.title)}: the instrument's condition in `run`s")
        rows = [
            ["readings", "count", "minimum", "p10", "median", "maximum"],
            ["cleared", *map(_number, astuple(found.cleared))],
            ["missed", *map(_number, astuple(found.missed))],
        ]
        width = max(len(cell) for row in rows for cell in row) + 2
        for heading, *cells in rows:
            say(f"  {heading:<8}" + "".join(cell.rjust(width) for cell in cells))
        if found.without_condition:
            say(f"  left out: {counted(found.without_condition, 'reading')} with no condition")

    def _print_proposal(self) -> None:
        gate, found = self.report.gate, self.report.calibration
        if found.proposed is None:
            say(f"calibrate: too few to propose from: {found.cleared.count} cleared, and it takes {ENOUGH}")
            if not found.cleared.count and not found.missed.count:
                say(
                    f"  they come from `gatebench run`, when {gate.id} prints READING lines with a condition="
                )
            return
        current = _number(gate.min_condition, missing="not set")
        say(f"calibrate: proposed min_condition = {_number(found.proposed)} (now {current})")
        if found.missed.count:
            misses = counted(found.missed.count, "missed reading")
            say(f"  {found.starved_misses} of {misses} would count as starved")

    def json_fields(self) -> dict[str, Any]:
        gate = self.report.gate
        return {"gate": gate.id, "min_condition": gate.min_condition, **asdict(self.report.calibration)}


def _number(value: float | None, missing: str = "-") -> str:
    if value is None:
        return missing
    return f"{value:.10g}"

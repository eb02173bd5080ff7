"""The report object of `gatebench eval`."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from gatebench.evals.comparison import EvalComparison, compare
from gatebench.evals.eval_file import read_eval_file
from gatebench.running.result import Verdict
from gatebench.text import counted, listed, one_line


@dataclass(frozen=True)
class EvalReport:
    """The decision on two eval files."""

    comparison: EvalComparison
    # Why the comparison may be unable to fail.
    warnings: list[str]

    @property
    def decision(self) -> Verdict:
        if self.comparison.regressed:
            return Verdict.REGRESSION
        return Verdict.PASS

    @property
    def exit_code(self) -> int:
        return int(self.comparison.regressed)

    @property
    def reason(self) -> str:
        found = self.comparison
        places = _places_to_tell_apart(found.drop, found.band)
        rates = (
            f"pass rate {_decimal(found.current, places)} against the baseline's "
            f"{_decimal(found.baseline, places)} on {counted(found.cases, 'case')}: {_trend(found, places)}"
        )
        if not found.hard_failures:
            return rates
        names = listed([one_line(case_id)[:80] for case_id in found.hard_failures], 5)
        return f"{counted(len(found.hard_failures), 'hard case')} failed ({names}); {rates}"


def eval_report(folder: Path, baseline: str, current: str) -> EvalReport:
    """Compares two eval files, given by their paths from `folder`."""
    found = compare(read_eval_file(folder / baseline, baseline), read_eval_file(folder / current, current))
    warnings = []
    if (folder / baseline).samefile(folder / current):
        warnings.append(f"{baseline} is compared with itself, so no drop can show")
    if found.band_too_wide:
        warnings.append(
            f"the band ({_decimal(found.band, 3)}) is so wide that no drop from {_decimal(found.baseline, 3)}"
            " could fail; record a steadier baseline, or one with more cases"
        )
    return EvalReport(found, warnings)


def _trend(found: EvalComparison, places: int) -> str:
    change, band = _decimal(abs(found.drop), places), _decimal(found.band, places)
    if found.drop > found.band:
        return f"a drop of {change}, beyond the band of {band}"
    if found.drop > 0:
        return f"a drop of {change}, within the band of {band}"
    if found.drop < 0:
        return f"a rise of {change}, with a band of {band}"
    return f"no change, with a band of {band}"


def _places_to_tell_apart(drop: Fraction, band: Fraction) -> int:
    """How many decimals to show, so that it never says "a drop of 0.020, beyond the band of 0.020"."""
    for places in range(3, 16):
        if _decimal(drop, places) != _decimal(band, places):
            return places
    return 3


def _decimal(rate: Fraction, places: int) -> str:
    return f"{float(rate):.{places}f}"

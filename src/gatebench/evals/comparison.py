"""Decides whether a noisy test suite is worse than its baseline, by more than the baseline's own noise."""

from dataclasses import dataclass
from fractions import Fraction

from gatebench.errors import UserError
from gatebench.evals.eval_file import EvalFile
from gatebench.text import listed

LEAST_BAND = Fraction(2, 100)


@dataclass(frozen=True)
class EvalComparison:
    """Two eval files, compared."""

    cases: int
    # Mean pass rates, exact: in floats, a drop of exactly the band can come out larger than it.
    baseline: Fraction
    current: Fraction
    # The largest drop that may be noise.
    band: Fraction
    # The ids of the hard cases that failed in any current run.
    hard_failures: list[str]

    @property
    def drop(self) -> Fraction:
        return self.baseline - self.current

    @property
    def regressed(self) -> bool:
        return bool(self.hard_failures) or self.drop > self.band

    @property
    def band_too_wide(self) -> bool:
        """Whether even a current rate of zero would be inside the band."""
        return self.band >= self.baseline


def compare(baseline: EvalFile, current: EvalFile) -> EvalComparison:
    """Compare two files with the same cases. Raises UserError if their cases differ."""
    _require_same_cases(baseline, current)
    before = _passes(baseline)
    after = _passes(current)
    cases = len(baseline.cases)
    baseline_spread = Fraction(max(before) - min(before), cases)
    hard_failures = []
    for case_id, case in current.cases.items():
        is_hard = case.hard or baseline.cases[case_id].hard
        if is_hard and not all(case.runs):
            hard_failures.append(case_id)
    return EvalComparison(
        cases=cases,
        baseline=Fraction(sum(before), cases * len(before)),
        current=Fraction(sum(after), cases * len(after)),
        band=max(LEAST_BAND, 2 * baseline_spread),
        hard_failures=hard_failures,
    )


def _require_same_cases(baseline: EvalFile, current: EvalFile) -> None:
    differences = []
    for one, other in ((baseline, current), (current, baseline)):
        only = [f"'{case_id[:80]}'" for case_id in one.cases if case_id not in other.cases]
        if only:
            differences.append(f"only {one.name} has {listed(only, 5)}")
    if differences:
        raise UserError(f"the case ids differ, so the files cannot be compared: {'; '.join(differences)}")


def _passes(file: EvalFile) -> list[int]:
    """How many cases passed in each run."""
    by_case = [case.runs for case in file.cases.values()]
    return [run.count(True) for run in zip(*by_case, strict=True)]

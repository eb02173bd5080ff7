"""What was measured, whether it meets its target, and the table that says so."""

from dataclasses import dataclass
from statistics import median, quantiles


class NotMeasured(Exception):
    """A peer is missing, or one side did not do the work that was to be timed."""


@dataclass
class Ratio:
    """Seconds of gatebench, beside the seconds of something else."""

    work: str
    ours: list[float]
    peer: str
    theirs: list[float]
    most: float

    HEADINGS = ("Work", "gatebench", "Beside", "Takes", "Ratio", "Target", "Result")

    @property
    def ratio(self):
        return median(self.ours) / median(self.theirs)

    @property
    def met(self):
        return self.ratio <= self.most

    def cells(self):
        sides = spread(self.ours), self.peer, spread(self.theirs)
        return self.work, *sides, f"{self.ratio:.3g}×", f"≤ {self.most:g}×", result(self.met)


@dataclass
class Limit:
    """Values in `unit`, whose median must stay under a fixed limit."""

    work: str
    values: list[float]
    most: float
    unit: str

    HEADINGS = ("What", "gatebench", "Worst", "Target", "Result")

    @property
    def met(self):
        return median(self.values) <= self.most

    def cells(self):
        worst = f"{number(max(self.values))} {self.unit}" if len(self.values) > 1 else ""
        target = f"≤ {self.most:g} {self.unit}"
        return self.work, spread(self.values, 1, self.unit), worst, target, result(self.met)


@dataclass
class Unmeasured:
    row: str
    why: str

    met = None
    HEADINGS = ("Work", "Result")

    def cells(self):
        return f"`{self.row}`: {self.why}", "**not measured**"


def interleaved(repeats, *sides):
    """Each side's seconds. They take turns to go first, so that a drifting machine favours neither."""
    samples = [[] for _ in sides]
    for repeat in range(repeats):
        for side, taken in list(zip(sides, samples, strict=True))[:: -1 if repeat % 2 else 1]:
            taken.append(side())
    return samples


def number(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def spread(values, factor=1000, unit="ms"):
    """The median, and the quartiles."""
    if len(values) == 1:
        return f"{number(values[0] * factor)} {unit}"
    low, middle, high = (number(value * factor) for value in quantiles(values, method="inclusive"))
    return f"{middle} {unit} ({low}–{high})"


def result(met):
    return "met" if met else "**missed**"


def table(figures):
    headings = max((figure.HEADINGS for figure in figures), key=len)
    rows = [headings, ["---"] * len(headings)]
    for figure in figures:
        *cells, outcome = figure.cells()
        rows.append([*cells, *[""] * (len(headings) - 1 - len(cells)), outcome])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)

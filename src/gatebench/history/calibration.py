"""Proposes a `min_condition`, going by the conditions under which a gate's readings have cleared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal

from gatebench.running.result import Reading

# The fewest cleared readings to propose from.
ENOUGH = 20
_MARGIN = Decimal("0.05")


@dataclass(frozen=True)
class Spread:
    """A summary of some conditions. With none, it has only its count."""

    count: int
    min: float | None = None
    p10: float | None = None
    median: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Calibration:
    """The conditions of a gate's cleared and missed readings, and the proposal."""

    cleared: Spread
    missed: Spread
    without_condition: int
    # None with fewer than ENOUGH cleared readings.
    proposed: float | None
    # The misses that the proposal would put down to the instrument.
    starved_misses: int


def calibrate(readings: Sequence[Reading]) -> Calibration:
    """Propose a minimum just below the tenth percentile of the cleared conditions."""
    cleared = sorted(one.condition for one in readings if one.condition is not None and one.cleared)
    missed = sorted(one.condition for one in readings if one.condition is not None and not one.cleared)
    proposed = _just_below(_p10(cleared)) if len(cleared) >= ENOUGH else None
    starved_misses = [one for one in readings if not one.cleared and one.starved(proposed)]
    return Calibration(
        cleared=_spread(cleared),
        missed=_spread(missed),
        without_condition=len(readings) - len(cleared) - len(missed),
        proposed=proposed,
        starved_misses=len(starved_misses),
    )


def _spread(ordered: Sequence[float]) -> Spread:
    if not ordered:
        return Spread(0)
    # Each is halved first, as the sum of two huge conditions would overflow.
    median = ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2
    return Spread(len(ordered), ordered[0], _p10(ordered), median, ordered[-1])


def _p10(ordered: Sequence[float]) -> float:
    """The tenth percentile, by nearest rank, so that it is a condition that was really seen."""
    return ordered[math.ceil(len(ordered) / 10) - 1]


def _just_below(condition: float) -> float:
    """The condition less the margin, rounded down to three significant digits."""
    exact = Decimal(str(condition))
    return float(Context(prec=3, rounding=ROUND_FLOOR).subtract(exact, (abs(exact) or 1) * _MARGIN))

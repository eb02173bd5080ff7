"""Which values of an expression lead to a failure."""

import operator

from msgspec import Struct

from gatebench.sites.model.expr import Scalar

OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
# The same comparison, with its sides swapped.
MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A count that is past any budget.
_MANY = 1_000_000_000


class Alarm(Struct, frozen=True):
    """It rings for the values that compare so with `limit`, or that are "truthy" or "falsy"."""

    comparison: str
    limit: Scalar = None
    # What a variable that is not set is read as: the `no` of `${failed:-no}`.
    default: Scalar = None

    def rings_at(self, value: Scalar) -> bool | None:
        """None if the value cannot be compared."""
        if value is None:
            value = self.default
        if self.comparison in ("truthy", "falsy"):
            return bool(value) == (self.comparison == "truthy")
        return compare(value, self.comparison, self.limit)

    @property
    def rings_for_many(self) -> bool:
        """Whether a count can make it ring by going up."""
        return bool(self.rings_at(_MANY))

    @property
    def rings_for_any_item(self) -> bool:
        """Whether a list or a text makes it ring by not being empty."""
        return self.comparison == "truthy" or (self.comparison == "!=" and self.limit in ("", None))

    def passing_value(self, like: Scalar) -> Scalar:
        """A value for which it does not ring, of the same type as `like` if there is one. Else None."""
        candidates: list[Scalar] = ["", self.default]
        if isinstance(like, bool):
            candidates.insert(0, not like)
        elif isinstance(like, int):
            candidates.insert(0, 0)
        return next((value for value in candidates if self.rings_at(value) is False), None)


TRUTHY, FALSY = Alarm("truthy"), Alarm("falsy")
# For a count whose budget is not known. One that stays at 0 is within any budget.
ABOVE_ZERO = Alarm(">", 0)


def alarm_when(truth: bool) -> Alarm:
    """The alarm for a condition that leads to failure when it comes out as `truth`."""
    return TRUTHY if truth else FALSY


def compare(value: Scalar, comparison: str, limit: Scalar) -> bool | None:
    """None if it cannot be told. A variable that is not set counts as 0, false and empty."""
    if comparison in ("==", "!="):
        is_equal = value == limit or (value is None and not limit)
        return is_equal == (comparison == "==")
    number = value or 0
    if comparison in _ORDERINGS and isinstance(number, int) and isinstance(limit, int):
        return bool(_ORDERINGS[comparison](number, limit))
    return None

"""Variables, the writes to them, and the scopes that hold them."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.site import Kind

# With one of these, a variable keeps its old value and takes in a further one.
_JOINING_OPERATORS = ("and", "or", "add", "max", "number", "ternary", "default", "either")


class Write(Struct, eq=False):
    """One way in which a variable or a member gets a value."""

    # An "item" is a value that a collection starts with, and an "argument" one that a call passes.
    form: Literal["assignment", "item", "argument"]
    value: Expression
    place: expr.Place
    # What it joins to the old value: the `f()` of `rc |= f()` or of `rc = max(rc, f())`.
    added: list[Expression] = []
    # The old value is gone afterwards.
    overwrites: bool = True
    # The variable belongs to the function that writes it.
    is_local: bool = False

    @property
    def operator(self) -> expr.Operator | None:
        """The outermost operator of the value, such as "add" for `n += 1`."""
        if isinstance(self.value, expr.Operation):
            return self.value.operator
        return None

    @property
    def site_kind(self) -> Kind:
        return "flag" if self.form == "assignment" else "status"


class Parameter(Struct, eq=False):
    function: expr.Function
    name: str
    # None stands for every argument, as shell's `$@` does.
    position: int | None
    default: Expression | None
    reads: list[expr.Name] = []


class Variable(Struct, eq=False):
    writes: list[Write] = []
    # The function that declares it.
    function: expr.Function | None = None
    parameter: Parameter | None = None
    # What an import bound it to, such as `sys.exit`.
    imported_name: str = ""


class Scope(Struct, eq=False):
    """The variables of a file, a function or a block, or the members of a collection."""

    parent: Scope | None = None
    # The key None holds the members whose key is computed.
    variables: dict[str | None, Variable] = {}
    # What else lends it members: a base class, a spread, a star import.
    includes: list[Expression] = []

    def find(self, name: str) -> Variable | None:
        if name in self.variables or self.parent is None:
            return self.variables.get(name)
        return self.parent.find(name)

    def declare(self, name: str | None, function: expr.Function | None = None) -> Variable:
        return self.variables.setdefault(name, Variable(function=function))

    def add_item(self, key: str | None, value: Expression) -> None:
        self.declare(key).writes.append(Write("item", value, value.place))

    def written_values(self) -> list[Expression]:
        return [write.value for variable in self.variables.values() for write in variable.writes]

    @property
    def outermost(self) -> Scope:
        return self.parent.outermost if self.parent else self


def assignment(target: Expression, value: Expression, place: expr.Place) -> Write:
    """The write for `target = value`."""
    if reads(value, target):
        return Write("assignment", value, place, _added_terms(value, target), overwrites=False)
    return Write("assignment", value, place)


def reads(value: Expression, target: Expression) -> bool:
    """Whether `value` is the target, or is worked out from it."""
    match value, target:
        case expr.Operation(operands=operands), _:
            return any(reads(operand, target) for operand in operands)
        case expr.Comparison(left=left, right=right), _:
            return reads(left, target) or reads(right, target)
        case expr.Name(name=name), expr.Name(name=target_name):
            return name == target_name
        case expr.Member(owner=owner, key=key), expr.Member(owner=target_owner, key=target_key):
            return key == target_key and reads(owner, target_owner)
    return False


def _added_terms(value: Expression, target: Expression) -> list[Expression]:
    """The parts of `value` that stand beside the target, however they are nested."""
    if not reads(value, target):
        return expr.arms_of(value)
    if not isinstance(value, expr.Operation) or value.operator not in _JOINING_OPERATORS:
        return []
    terms = []
    for operand in value.operands:
        # The number in `min(255, rc + f())` is only a bound.
        if value.operator != "number" or not isinstance(operand, expr.Literal):
            terms += _added_terms(operand, target)
    return terms

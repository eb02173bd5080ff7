"""Which branches the gate's own command rules out, as `--check` does the branch that writes."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.policy import names
from gatebench.sites.policy.self_check import ControlFlags, WithoutControlFlag
from gatebench.sites.tracer.conditions import ConditionReader
from gatebench.sites.tracer.values import Values

_FIXING = re.compile(r"(auto_?)?(fix|write|overwrite|update|regen(erate)?|generate|in_place)(_and_\w+)?")
_MOVES_ARGUMENTS = re.compile(rb"\bshift\b|\bset --|argv\.(pop|shift|splice|remove)")
# Where the first argument stands.
_ARGUMENT_LISTS = {"sys.argv": 1, "process.argv": 2}


class _FixingFlags(ControlFlags):
    """The options with which a script mends what it would report."""

    def is_flag(self, argument: Scalar) -> bool:
        return str(argument).startswith("--") and self.is_option_name(str(argument))

    def is_option_name(self, name: str) -> bool:
        return bool(_FIXING.fullmatch(names.snake_case(name)))


class WithArguments(ConditionReader):
    """What conditions come to with the arguments that `run` gives.

    A fault may add more, so an option that is absent decides nothing, unless it is one that fixes.
    """

    def __init__(self, values: Values, arguments: Sequence[str]) -> None:
        super().__init__(values)
        self._arguments = arguments
        pairs = zip_longest(arguments, arguments[1:], fillvalue="-")
        self._switches = {
            word for word, following in pairs if re.fullmatch(r"--[\w-]+", word) and following.startswith("-")
        }
        self._option_names = set(map(names.snake_case, self._switches))
        fixing = _FixingFlags(frozenset())
        self._may_fix = any(fixing.is_option_name(word) or "$" in word for word in arguments)
        self._without_fixing = WithoutControlFlag(values, fixing)

    def assumed(self, expression: Expression) -> set[Scalar] | None:
        match expression:
            case expr.Comparison(left=left, operator="in", right=right) if self._is_switch(left):
                return {True} if names.is_invocation(expr.last_name(right)) else None
            case expr.Member(owner=owner, key=str(key)) if self._holds_options(owner):
                if names.snake_case(key) in self._option_names:
                    return {True}
                if given := self._at_position(expression):
                    return given
            case expr.Name() if given := self._at_position(expression) or self._set_by_switch(expression):
                return given
            case expr.Name() | expr.Member():
                return None
        return None if self._may_fix else self._without_fixing.assumed(expression)

    def _is_switch(self, word: Expression) -> bool:
        constant = self.values.constant(word)
        return constant is not None and constant.value in self._switches

    def _holds_options(self, owner: Expression) -> bool:
        if expr.library_name(owner) in _ARGUMENT_LISTS:
            return True
        return any(isinstance(origin, expr.Options) for origin in self.values.origins(owner))

    def _at_position(self, read: expr.Name | expr.Member) -> set[Scalar] | None:
        """The value of `$1`, `sys.argv[1]` or `process.argv[2]`."""
        if isinstance(read, expr.Name):
            index, first = read.name, 1 if read.variable is None and not read.block.function else None
        else:
            index, first = read.key or "", _ARGUMENT_LISTS.get(expr.library_name(read.owner))
        if first is None or not index.isdecimal() or not 0 <= int(index) - first < len(self._arguments):
            return None
        if _MOVES_ARGUMENTS.search(read.place.file.source):
            return None
        words = self._arguments[: int(index) - first + 1]
        is_plain = all(re.fullmatch(r"[\w./=-]+", word) for word in words) and not words[-1].isdecimal()
        return {words[-1]} if is_plain else None

    def _set_by_switch(self, read: expr.Name) -> set[Scalar] | None:
        """The value of `check` after `check = False`, and `check = True` for the argument `--check`."""
        writes = self.values.variable(read).writes
        if len(writes) != 2 or writes[0].place.block.is_conditional:
            return None
        branch, value = writes[1].place.block.start, self.values.constant(writes[1].value)
        tests = [branch.condition]
        if isinstance(branch.condition, expr.Operation) and branch.condition.operator in ("or", "either"):
            tests = list(branch.condition.operands)
        for test in tests if value and branch.when else ():
            if isinstance(test, expr.Comparison) and test.operator == "==" and self._is_switch(test.right):
                return {value.value} if value else None
        return None

"""Which code belongs to a script's own self-check. No site is there: it is the control, and not the gate."""

import re

from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.policy import names
from gatebench.sites.tracer.conditions import ConditionReader
from gatebench.sites.tracer.values import Values

_SELF_CHECK_FLAG = re.compile(r"-{0,2}(run[-_]?)?self[-_]?(test|check)s?", re.IGNORECASE)
# The functions that say whether an argument was given. Any other call with the flag only passes it on.
_ASKS_FOR_ARGUMENT = re.compile(r"count|(has|get)\w*|(\w+_)?(flag|arg|opt|option)s?")


class ControlFlags:
    """The arguments that start the self-check: the usual ones such as `--self-test`, and the gate's own."""

    def __init__(self, declared: frozenset[str]) -> None:
        self._declared = {flag.partition("=")[0] for flag in declared} - {"", "-", "--"}
        self._option_names = {names.snake_case(flag) for flag in self._declared if flag.startswith("--")}

    def is_flag(self, argument: Scalar) -> bool:
        return argument in self._declared or bool(_SELF_CHECK_FLAG.fullmatch(str(argument)))

    def add_option_name(self, name: str | None) -> None:
        """Notes a name under which the script's argument parser stores one of the flags."""
        if name:
            self._option_names.add(names.snake_case(name))

    def is_option_name(self, name: str) -> bool:
        return names.snake_case(name) in self._option_names or bool(_SELF_CHECK_FLAG.fullmatch(name))


def is_named_as_test(definition: Expression) -> bool:
    if isinstance(definition, expr.Class):
        own_and_bases = [definition.name, *map(expr.last_name, definition.members.includes)]
        return any(map(names.is_test_class, own_and_bases))
    return isinstance(definition, expr.Function) and names.is_test_function(definition.name)


class WithoutControlFlag(ConditionReader):
    """What conditions come to when the script runs as the gate, with none of the control's flags."""

    def __init__(self, values: Values, flags: ControlFlags) -> None:
        super().__init__(values)
        self._flags = flags

    def assumed(self, expression: Expression) -> set[Scalar] | None:
        match expression:
            case expr.Comparison(left=left, operator="==" | "!=" | "in" as operator, right=right):
                if self._is_flag([left]) or self._is_flag([right]):
                    return {operator == "!="}
            case expr.Operation(operator="or", operands=tests):
                if self._is_flag(
                    [test.right if isinstance(test, expr.Comparison) else test for test in tests]
                ):
                    return {False}
            case expr.Call(arguments=arguments) if any(self._is_flag([one]) for one in arguments):
                name = names.snake_case(expr.last_name(expression))
                if name == "index_of":
                    return {-1}
                if _ASKS_FOR_ARGUMENT.fullmatch(name):
                    return {False}
            case expr.Name() | expr.Member() if self._flags.is_option_name(expr.last_name(expression)):
                if not self.values.functions(expression):
                    return self.held_by(expression) or {False}
        return None

    def _is_flag(self, words: list[Expression]) -> bool:
        """Whether all the words are flags. A short alias may stand beside one, as in `-t|--self-test)`."""
        if len(words) == 1 and type(words[0]) is expr.Collection:
            words = words[0].members.written_values()
        constants = [self.values.constant(word) for word in words]
        others = [one for one in constants if not one or not self._flags.is_flag(one.value)]
        return len(others) < len(words) and all(
            one and re.fullmatch(r"-\w", str(one.value)) for one in others
        )

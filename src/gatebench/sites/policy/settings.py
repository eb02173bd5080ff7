"""Tells how a gate was called from what it found. An option or a setting is never a flag."""

import re

from gatebench.languages.syntax_trees import text
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.variables import Variable, Write
from gatebench.sites.policy import names
from gatebench.sites.tracer.values import Values

# These methods look at nothing but the texts that they are given.
_TEXT_METHOD = re.compile(
    r"(to_)?(lower|upper)(_case)?|strip|trim|split|slice|(starts|ends)_?with|test|match"
)


class SettingsPolicy:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._variables: dict[Variable, bool] = {}

    def is_setting(self, condition: Expression) -> bool:
        """Whether it depends only on arguments, the environment and literals, and looks at nothing."""
        if names.is_invocation(expr.last_name(condition)) or self._values.constant(condition):
            return True
        match condition:
            case expr.Options():
                return True
            case expr.Operation(operands=operands):
                return all(map(self.is_setting, operands))
            case expr.Comparison(left=left, right=right):
                return self.is_setting(left) and self.is_setting(right)
            case expr.Member(owner=owner):
                return self.is_setting(owner)
            case expr.Call(callee=expr.Member(owner=owner), arguments=arguments):
                if _TEXT_METHOD.fullmatch(names.snake_case(expr.last_name(condition))):
                    return all(map(self.is_setting, [owner, *arguments]))
                return names.is_invocation(expr.last_name(owner))
            case expr.Name():
                return self._holds_setting(self._values.variable(condition))
        return False

    def sets_option(self, write: Write, name: str) -> bool:
        """Whether the write is like `if arg == "--strict": strict = True`, with no look around it."""
        nearest = next((block for block in write.place.block.enclosing() if block.condition), None)
        if nearest is None:
            return False
        if self._is_named_after_option(name, nearest.condition):
            return True
        if not names.is_mode(name) and not self._asks_for_option(nearest.condition, nearest.when):
            return False
        # An `else` says nothing of what was found, and it is how `elif` is nested.
        branches = [block for block in nearest.enclosing() if block is nearest or block.kind == "branch"]
        return all(block.condition and self.is_setting(block.condition) for block in branches)

    def _is_named_after_option(self, name: str, condition: Expression | None) -> bool:
        """As `check` is under `arg == "--check"`, wherever `arg` comes from."""
        if not isinstance(condition, expr.Comparison) or not self._spells_option(condition.right):
            return False
        return names.snake_case(text(condition.right.node)) == names.snake_case(name)

    def _holds_setting(self, variable: Variable) -> bool:
        """A variable that nothing writes comes from the environment."""
        if variable not in self._variables:
            self._variables[variable] = True  # ends recursion
            self._variables[variable] = all(self.is_setting(write.value) for write in variable.writes)
        return self._variables[variable]

    def _asks_for_option(self, condition: Expression | None, truth: bool) -> bool:
        """Whether the condition comes out as `truth` because an argument such as `--strict` was given."""
        match condition:
            case expr.Operation(operator=operator, operands=operands):
                return any(self._asks_for_option(one, truth != (operator == "not")) for one in operands)
            case expr.Comparison(left=left, operator=operator, right=right) if truth != (operator == "!="):
                return self._spells_option(left) or self._spells_option(right)
            case expr.Call(arguments=[word]) if truth:
                return self._spells_option(word)
        return False

    def _spells_option(self, word: Expression) -> bool:
        constant = self._values.constant(word)
        return bool(constant and re.match(r"--?[A-Za-z]", str(constant.value)))

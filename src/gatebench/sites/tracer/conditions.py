"""Works out conditions under an assumption, such as that no `--self-test` was given."""

from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.model.variables import Variable, Write
from gatebench.sites.policy.alarm import compare
from gatebench.sites.tracer.values import Values


class ConditionReader:
    """Gives the values that an expression can have. None means that the assumption does not decide them."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self._known: dict[Expression | Variable, set[Scalar] | None] = {}

    def assumed(self, expression: Expression) -> set[Scalar] | None:
        """The assumption. Unless a subclass has another, it is that an imported file was not started."""
        if isinstance(expression, expr.MainGuard) and not expression.value:
            return {False}
        return None

    def enters(self, block: CodeBlock) -> bool | None:
        """Whether the block's own condition lets it run."""
        if block.condition is None or (truth := self._truth(block.condition)) is None:
            return None
        return truth == block.when

    def rules_out(self, block: CodeBlock) -> bool:
        """Whether the block, or a branch around it, is never taken."""
        return any(self.enters(one) is False for one in (block, *block.enclosing()))

    def held_by(self, read: Expression) -> set[Scalar] | None:
        """The values of a variable: what its writes store, less those that are ruled out."""
        variable = self.values.variable(read)
        if variable not in self._known:
            self._known[variable] = None  # ends recursion
            self._known[variable] = self._written(variable.writes)
        return self._known[variable]

    def _truth(self, condition: Expression) -> bool | None:
        truths = {bool(value) for value in self._possible(condition) or ()}
        return truths.pop() if len(truths) == 1 else None

    def _possible(self, expression: Expression) -> set[Scalar] | None:
        if expression not in self._known:
            self._known[expression] = None  # ends recursion
            self._known[expression] = self.assumed(expression) or self._derived(expression)
        return self._known[expression]

    def _derived(self, expression: Expression) -> set[Scalar] | None:
        match expression:
            case expr.Operation(operator="not", operands=[operand]):
                return {not value for value in self._possible(operand) or ()} or None
            case expr.Operation(operator="and" | "or" as operator, operands=operands):
                truths, decisive = set(map(self._truth, operands)), operator == "or"
                if decisive in truths or truths == {not decisive}:
                    return {decisive if decisive in truths else not decisive}
            case expr.Operation(operator="number" | "either", operands=[first]):
                return self._possible(first)
            case expr.Operation(operator="default", operands=[first, *_]):
                return self._possible(first)
            case expr.Comparison():
                return self._compared(expression)
            case expr.Name() | expr.Member():
                return self.held_by(expression)
            case expr.Call() if len(results := self.values.sources(expression)) == 1:
                return self._possible(results[0])
        return None

    def _compared(self, comparison: expr.Comparison) -> set[Scalar] | None:
        possible = self._possible(comparison.left)
        if not possible or not (limit := self.values.constant(comparison.right)):
            return None
        # An option that is only known to be on or off may be spelled as any word.
        if isinstance(limit.value, str) and any(isinstance(value, bool) for value in possible):
            return None
        answers: set[Scalar] = {compare(value, comparison.operator, limit.value) for value in possible}
        return None if None in answers else answers

    def _written(self, writes: list[Write]) -> set[Scalar] | None:
        self.values.count_steps(len(writes))
        usual = [write.value for write in writes if not self.rules_out(write.place.block)]
        if len(usual) == len(writes):
            is_alias = len(writes) == 1 and writes[0].form != "argument"
            return self._possible(usual[0]) if is_alias else None
        values: set[Scalar] = set()
        for value in usual:
            if isinstance(value, expr.Operation) and value.operator == "default":
                value = value.operands[-1]
            if (constant := self.values.constant(value)) is None:
                return None
            values.add(constant.value)
        # With no other write, it is not set.
        return values or {None}

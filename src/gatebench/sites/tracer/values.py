"""Where the value of an expression may come from, across variables, calls, collections and modules."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable

from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock, Program
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.variables import Variable, Write

# These give the value of one of their operands.
PASSING_OPERATORS = ("or", "max", "ternary", "default", "either")
# Far more than a gate needs. They bound the work on a large program.
_MOST_VISITS = 400
_LONGEST_ALIAS_CHAIN = 16


class Values:
    def __init__(self, program: Program, count_steps: Callable[[int], None]) -> None:
        self.program = program
        self.count_steps = count_steps
        # The calls of each function, once `Reach` has linked them.
        self.callers: dict[expr.Function, list[expr.Call]] = {}
        self.forget()

    def forget(self) -> None:
        """Drops the answers that were given before all the callers and functions were known."""
        self._origins: dict[Variable | Expression, list[Expression]] = {}
        self._variables: dict[Hashable, Variable] = {}
        self._overwrites: dict[Variable, dict[CodeBlock, list[Write]]] = {}
        self._member_writes: dict[str | None, dict[Expression, list[Write]]] = {}

    def calls_of(self, function: expr.Function | None) -> list[expr.Call]:
        calls = self.callers.get(function, []) if function else []
        self.count_steps(len(calls))
        return calls

    def sources(self, expression: Expression) -> list[Expression]:
        """The expressions whose value this one takes, one step back."""
        match expression:
            case expr.Name() | expr.Member():
                return [write.value for write in self.variable(expression).writes]
            case expr.Call(callee=callee):
                classes = [
                    one for one in self.with_included(self.origins(callee)) if isinstance(one, expr.Class)
                ]
                return [*classes, *(value for one in self.functions(callee) for value in one.returns)]
            case expr.Operation(operator=operator, operands=operands) if operator in PASSING_OPERATORS:
                return operands
            case expr.CommandStatus(command=command):
                return [command]
            case expr.Import(load=load) if module := load():
                return [module]
        return []

    def origins(self, expression: Expression) -> list[Expression]:
        """Where following `sources` ends: functions, collections, literals, and whatever is unknown."""
        key = self.variable(expression) if isinstance(expression, expr.Name | expr.Member) else expression
        if key not in self._origins:
            found = self._origins[key] = []
            pending, seen = [expression], {expression}
            while pending and len(seen) < _MOST_VISITS:
                sources = self.sources(pending[-1])[:_MOST_VISITS]
                self.count_steps(1 + len(sources))
                if not sources:
                    found.append(pending[-1])
                pending[-1:] = [source for source in reversed(sources) if source not in seen]
                seen.update(sources)
        return self._origins[key]

    def functions(self, callee: Expression) -> list[expr.Function]:
        """The script's own functions that may run when `callee` is called."""
        found = []
        for origin in self.with_included(self.origins(callee)):
            if isinstance(origin, expr.Function):
                found.append(origin)
            elif isinstance(origin, expr.Literal) and origin.function:
                found += self.functions(origin.function)
            elif isinstance(origin, expr.Class) and origin.constructor:
                found.append(origin.constructor)
        return found

    def with_included(self, holders: list[Expression]) -> list[Expression]:
        """The holders, then their base classes, what is spread into them, and so on."""
        found = list(holders)
        for holder in found:
            if isinstance(holder, expr.Collection):
                for included in holder.members.includes:
                    found += [origin for origin in self.origins(included) if origin not in found]
        return found

    def constant(self, expression: Expression) -> expr.Literal | None:
        """The literal that the expression is, or that a name only ever stands for."""
        function = expression.block.function
        for _ in range(_LONGEST_ALIAS_CHAIN):
            if not isinstance(expression, expr.Name | expr.Member):
                break
            declared = expression.variable if isinstance(expression, expr.Name) else None
            variable = declared or self.variable(expression)
            if len(variable.writes) != 1 or variable.parameter or variable.writes[0].form == "argument":
                break
            # What another function sets or returns is a result, however few values it has.
            block = variable.writes[0].place.block
            if block.function not in (None, function) or block.is_conditional:
                break
            expression = variable.writes[0].value
        return expression if isinstance(expression, expr.Literal) else None

    def variable(self, read: Expression) -> Variable:
        """The writes that a read of a name or a member may see. Reads that see the same share one object."""
        if read not in self._variables:
            self._variables[read] = Variable()  # ends recursion
            if isinstance(read, expr.Member):
                self._variables[read] = self._member([read.owner], read.key)
            elif isinstance(read, expr.Name) and (declared := read.variable):
                self._variables[read] = self._lifetime(declared, read) or self._with_arguments(declared)
            elif isinstance(read, expr.Name):
                self._variables[read] = self._member(read.scope.outermost.includes, read.name)
        return self._variables[read]

    def _lifetime(self, variable: Variable, read: expr.Name) -> Variable | None:
        """The writes from the last overwrite that always precedes the read, up to the next one beside it.

        This keeps two uses of one name apart. It needs all the writes to be in the reader's function.
        """
        if variable not in self._overwrites:
            self._overwrites[variable] = defaultdict(list)
            if len({write.place.block.function for write in variable.writes}) == 1:
                for write in filter(lambda write: write.overwrites, variable.writes):
                    self._overwrites[variable][write.place.block.start].append(write)
        for block in read.block.enclosing():
            overwrites = self._overwrites[variable].get(block, [])
            if following := _count_before(overwrites, read.place.order):
                first = overwrites[following - 1]
                end = overwrites[following].place.order if following < len(overwrites) else block.end_order
                if first not in self._variables:
                    start, stop = (_count_before(variable.writes, one) for one in (first.place.order, end))
                    self._variables[first] = Variable(variable.writes[start:stop])
                return self._variables[first]
        return None

    def _with_arguments(self, variable: Variable) -> Variable:
        """A parameter is written by each call of its function. With no call, its value is unknown."""
        if (parameter := variable.parameter) is None:
            return variable
        if variable not in self._variables:
            unknown, writes = expr.Unknown(parameter.function.place), []
            for call in self.calls_of(parameter.function):
                given = call.arguments_for(parameter) or [parameter.default or unknown]
                writes += [Write("argument", value, call.place) for value in given]
            writes = writes or [Write("argument", unknown, unknown.place)]
            self._variables[variable] = Variable(writes + variable.writes)
        return self._variables[variable]

    def _member(self, owners: list[Expression], key: str | None) -> Variable:
        """The writes to one member of whatever the owners may be."""
        holders = [origin for owner in owners for origin in self.origins(owner)]
        if key == "value" and holders and all(isinstance(holder, expr.Literal) for holder in holders):
            # Only a member of an enum is a literal that has a `.value`.
            return Variable([Write("item", owner, owner.place) for owner in owners])
        # `self` in a base class may be an instance of any subclass.
        for holder in holders:
            if isinstance(holder, expr.Class):
                holders += [heir for heir in self.program.subclasses[holder.name] if heir not in holders]
        if (key, *holders) not in self._variables:
            writes = []
            for holder in self.with_included(holders):
                writes += self._initial_writes(holder, key) + self._later_writes(key).get(holder, [])
            self.count_steps(1 + len(writes))
            self._variables[key, *holders] = Variable(list(dict.fromkeys(writes)))
        return self._variables[key, *holders]

    def _initial_writes(self, holder: Expression, key: str | None) -> list[Write]:
        """What a collection, a class or a module holds under the key when it is made."""
        if not isinstance(holder, expr.Collection):
            return []
        variables, writes = holder.members.variables, []
        for one in list(variables) if key is None else (key, None):
            if one in variables:
                writes += self._with_arguments(variables[one]).writes
        if (
            key
            and isinstance(holder, expr.Module)
            and holder.submodule
            and (submodule := holder.submodule(key))
        ):
            writes.append(Write("item", submodule, submodule.place))
        return writes

    def _later_writes(self, key: str | None) -> dict[Expression, list[Write]]:
        """Each `owner.key = value`, by what the owner may be."""
        if key not in self._member_writes:
            by_holder = self._member_writes[key] = defaultdict(list)
            for target, write in list(self.program.member_writes[key]):
                for holder in self.origins(target.owner):
                    by_holder[holder].append(write)
        return self._member_writes[key]


def _count_before(writes: list[Write], order: float) -> int:
    return bisect_left(writes, order, key=lambda write: float(write.place.order))

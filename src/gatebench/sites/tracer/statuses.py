"""Follows a status backward, from an exit to the places that make it non-zero."""

from collections.abc import Iterable

from gatebench.languages.syntax_trees import text
from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.variables import Variable, Write
from gatebench.sites.policy import names
from gatebench.sites.policy.alarm import TRUTHY
from gatebench.sites.policy.findings import only_formats
from gatebench.sites.site import Kind
from gatebench.sites.tracer.guards import Flow, Goal, GuardTracer
from gatebench.sites.tracer.reach import Reach
from gatebench.sites.tracer.values import PASSING_OPERATORS


class StatusTracer:
    def __init__(self, front_end: FrontEnd, reach: Reach, guards: GuardTracer) -> None:
        self._front_end, self._collector = front_end, front_end.collector
        self._reach, self._values = reach, reach.values
        self._guards = guards
        self._traced: dict[Expression | Variable, Flow] = {}
        self._control_statuses: set[Expression] = set()

    def trace_exit(self, status: Expression) -> None:
        """Adds the sites behind one exit of the gate, and the exit's own."""
        for arm in expr.arms_of(status):
            kind: Kind = "status" if self._values.constant(arm) or self._is_computed(arm) else "wiring"
            flow = self._trace(arm, kind)
            if flow & (Flow.FAILURE | Flow.UNCLAIMED):
                self._guards.force(arm, 0, kind, flow)
            elif Flow.MESSAGE in flow:
                self._guards.add_site(arm, "status", self._front_end.silence(arm), flow)
            if self._reach.is_control_helper(arm.block):
                self._collector.mark_as_carrying_control(arm)

    def trace_control_status(self, status: Expression) -> None:
        """Marks the shared code that a status of the self-check comes through. It adds no site."""
        pending = [status]
        for expression in pending:
            if expression not in self._control_statuses and expression.block in self._reach.control:
                self._control_statuses.add(expression)
                self._collector.mark_as_carrying_control(expression)
                pending += self._values.sources(expression)

    def _trace(self, expression: Expression, kind: Kind) -> Flow:
        """What an expression on the way to the exit can hold. `kind` is that of a site there."""
        self._collector.count_steps()
        if expression.block not in self._reach.gate:
            return self._from_control(expression, expression.block)
        if expression not in self._traced:
            self._traced[expression] = Flow.NOTHING  # ends recursion
            flow = self._follow(expression, kind)
            if Flow.UNCLAIMED in flow:
                flow = self._guards.force(expression, 0, kind, flow)
            if flow & ~Flow.CONTROL:
                self._collector.add_source(expression.place.file)
            self._traced[expression] = flow
        return self._traced[expression]

    def _from_control(self, expression: Expression, block: CodeBlock) -> Flow:
        """What a value contributes if the gate does not run the block that hands it on."""
        constant = self._values.constant(expression)
        if block not in self._reach.control or (constant and not constant.value):
            return Flow.NOTHING
        self.trace_control_status(expression)
        return Flow.CONTROL

    def _follow(self, expression: Expression, kind: Kind) -> Flow:
        # A named constant is mutated where it is used, so that each use is a site of its own.
        constant = self._values.constant(expression)
        if constant and (expression.place.is_editable or constant is expression):
            return self._constant(constant)
        if self._is_computed(expression):
            return Flow.UNCLAIMED | self._behind_computed(expression, kind)
        match expression:
            case expr.Text():
                return Flow.MESSAGE
            case expr.Name() | expr.Member():
                return self._variable(expression)
            case expr.Call():
                return self._results(expression)
            case expr.Operation() | expr.CommandStatus():
                return _joined(self._trace(source, kind) for source in self._values.sources(expression))
            case expr.Collection() | expr.Function():
                return Flow.FAILURE
        return Flow.UNCLAIMED

    def _constant(self, constant: expr.Literal) -> Flow:
        if isinstance(constant.value, str) and constant.value:
            return Flow.MESSAGE
        if not isinstance(constant.value, int) or constant.value % 256 == 0:
            return Flow.NOTHING
        self._collector.add_source(constant.place.file)
        return Flow.UNCLAIMED

    def _is_computed(self, expression: Expression) -> bool:
        """Whether the expression makes a status out of data, and does not just hand one on."""
        if not isinstance(expression, expr.Operation):
            return isinstance(expression, expr.Comparison)
        if expression.operator in ("or", "default") and expression.operands:
            # In `code or 1`, neither side alone can report success.
            fallback = self._values.constant(expression.operands[-1])
            return fallback is not None and bool(fallback.value)
        return expression.operator not in PASSING_OPERATORS

    def _behind_computed(self, expression: Expression, kind: Kind) -> Flow:
        """Adds the flags and the verdicts that a computed status is worked out from."""
        match expression:
            case expr.Operation(operator="or"):
                return Flow.NOTHING
            case expr.Operation(operator="default", operands=[given, *_]):
                return self._follow(given, kind)
            case expr.Operation(operator="add"):
                # The terms of a sum are statuses themselves, whatever they are called.
                return self._guards.behind(expression, Goal(TRUTHY, is_verdict=True))
        return self._guards.behind(expression, Goal(TRUTHY))

    def _results(self, call: expr.Call) -> Flow:
        functions = [one for one in self._values.functions(call.callee) if self._reach.runs(one.body)]
        if functions and all(map(only_formats, functions)):
            return Flow.MESSAGE
        if functions:
            returned = [value for function in functions for value in function.returns]
            return _joined(self._returned(arm) for value in returned for arm in expr.arms_of(value))
        if self._front_end.could_hide_sites(call):
            shown = " ".join(text(call.callee.node).split())[:60]
            self._collector.note(
                f"could not follow {shown}(), so sites inside it are missing", call.place.file, call.node
            )
        return Flow.UNCLAIMED

    def _returned(self, value: Expression) -> Flow:
        flow = self._trace(value, "wiring" if isinstance(value, expr.CommandStatus) else "status")
        if expr.is_text(value) and Flow.MESSAGE in flow:
            return self._guards.add_site(value, "status", self._front_end.silence(value), flow)
        return flow

    def _variable(self, read: Expression) -> Flow:
        variable = self._values.variable(read)
        if not variable.writes and names.is_success_status(expr.last_name(read)):
            return Flow.NOTHING
        if not variable.writes or self._is_lookup(read, variable):
            return Flow.UNCLAIMED
        if variable not in self._traced:
            self._traced[variable] = Flow.NOTHING  # ends recursion
            self._traced[variable] = _joined(map(self._write, variable.writes))
        return self._traced[variable]

    def _is_lookup(self, read: Expression, table: Variable) -> bool:
        """Every entry of `CODES[result]` is evaluated, used or not, so the lookup is the site."""
        if not isinstance(read, expr.Member) or read.key is not None:
            return False
        return all(write.form == "item" and self._values.constant(write.value) for write in table.writes)

    def _write(self, write: Write) -> Flow:
        """Each added term is a site. Zeroing the sum would also wipe the failures before it."""
        if write.place.block not in self._reach.gate:
            return self._from_control(write.value, write.place.block)
        flow = Flow.NOTHING
        for term in write.added or [write.value]:
            term_flow = self._trace(term, write.site_kind)
            is_site = Flow.FAILURE in term_flow if write.added else self._collector.has_site(term)
            if is_site and write.form == "assignment":
                term_flow = self._guards.raise_flag(write, term, 0, term_flow)
            flow |= term_flow
        return flow


def _joined(flows: Iterable[Flow]) -> Flow:
    total = Flow.NOTHING
    for flow in flows:
        total |= flow
    return total

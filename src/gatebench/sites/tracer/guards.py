"""Follows the conditions around a site back to the flags and the verdicts that make them hold."""

from collections.abc import Hashable
from enum import Flag, auto

from msgspec import Struct
from msgspec.structs import replace

from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.model.variables import Write
from gatebench.sites.policy import names
from gatebench.sites.policy.alarm import ABOVE_ZERO, FALSY, MIRRORED, OPPOSITE, TRUTHY, Alarm, alarm_when
from gatebench.sites.policy.findings import holds_findings, is_empty, tests_what_is_added
from gatebench.sites.policy.flags import FlagVariable, can_be_verdict, follows_complaint, reads_verdict
from gatebench.sites.policy.settings import SettingsPolicy
from gatebench.sites.site import Kind, Splice
from gatebench.sites.tracer.reach import Reach


class Flow(Flag):
    """What can arrive at one point on the way to an exit, besides success."""

    NOTHING = 0
    # A failure that a site further back answers for.
    FAILURE = auto()
    # One that none answers for. The nearest expression that can be edited becomes its site.
    UNCLAIMED = auto()
    # Text, which Python's `sys.exit` prints before it exits with 1.
    MESSAGE = auto()
    # A result of the script's own self-check.
    CONTROL = auto()


class Goal(Struct, frozen=True):
    """What is looked for behind an expression."""

    alarm: Alarm
    # A name or a complaint on the way has shown that the value is a verdict, and not data.
    is_verdict: bool = False


class GuardTracer:
    """It also adds every site, since each new site has guards of its own to follow."""

    def __init__(self, front_end: FrontEnd, reach: Reach) -> None:
        self._front_end, self._collector = front_end, front_end.collector
        self._reach, self._values = reach, reach.values
        self._settings = SettingsPolicy(reach.values)
        self._traced: dict[Hashable, Flow] = {}
        # The values that lead to a site by being non-empty, such as a list of problems.
        self.watched: list[Expression] = []
        # The value that each mutant of `force` gives.
        self.forced: dict[Expression, Scalar] = {}
        # The sites that are a failure whenever they are reached, though they are no constant.
        self.unconditional: set[Expression] = set()

    def force(self, at: Expression, value: Scalar, kind: Kind, flow: Flow = Flow.NOTHING) -> Flow:
        """Adds the site whose mutant gives the expression this value. `flow` is what arrives there."""
        if not at.place.is_editable:
            return flow
        constant = self._values.constant(at)
        if constant and isinstance(constant.value, bool) and value == 0:
            value = False
        self.forced.setdefault(at, value)
        if constant:
            self._watch_loop(at.block)
        special = self._front_end.special_mutations.get(at)
        return self.add_site(
            at, kind, special or self._front_end.force(at, value, is_constant=bool(constant)), flow
        )

    def add_site(self, at: Expression, kind: Kind, mutation: Splice | None, flow: Flow) -> Flow:
        """Gives what flows on from there."""
        if mutation is None or not at.place.is_editable:
            return flow
        self._record(at, kind, mutation)
        if Flow.CONTROL not in flow | self._guards_of(at.block) or at.block not in self._reach.control:
            return Flow.FAILURE
        self._collector.mark_as_carrying_control(at)
        return Flow.FAILURE | Flow.CONTROL

    def add_collected(self, at: Expression, mutation: Splice | None) -> None:
        """Adds a rule that fills a list of findings.

        Most conditions around one are about what is checked, so only those that name a verdict are followed.
        """
        if mutation is None or not at.place.is_editable:
            return
        self._record(at, "rule", mutation)
        nearest = next(at.block.guards(), None)
        if nearest and (condition := nearest.condition):
            if holds_findings(condition) or tests_what_is_added(condition, at):
                self.behind(condition, Goal(alarm_when(nearest.when)))
        elif nearest and nearest.items and holds_findings(nearest.items):
            self.watched.append(nearest.items)

    def _record(self, at: Expression, kind: Kind, mutation: Splice) -> None:
        probe = self._front_end.special_probes.get(at) or self._front_end.probe(at)
        self._collector.add_site(at, kind, mutation, probe, self._front_end.shown_at(at))

    def _watch_loop(self, block: CodeBlock) -> None:
        """In `for problem in problems: failed = True`, any item at all is a failure."""
        nearest = next(block.guards(), None)
        if nearest and nearest.items:
            self.watched.append(nearest.items)

    def raise_flag(self, write: Write, term: Expression, quiet: Scalar, flow: Flow) -> Flow:
        """Adds the site for what a write stores or adds."""
        if not write.is_local and self._reach.is_control_helper(term.block):
            flow |= Flow.CONTROL
        return self.force(term, quiet, "flag", flow)

    def behind(self, expression: Expression, goal: Goal, kind: Kind = "status") -> Flow:
        """Adds the sites that make the expression ring the goal's alarm."""
        self._collector.count_steps()
        if self._reach.is_control_only(expression.block):
            return Flow.CONTROL
        if (expression, goal) not in self._traced:
            self._traced[expression, goal] = Flow.NOTHING  # ends recursion
            self._traced[expression, goal] = self._behind(expression, goal, kind)
        return self._traced[expression, goal]

    def _guards_of(self, block: CodeBlock) -> Flow:
        """Goes outward past settings such as `strict`.

        Beyond any other guard, a variable only switches a section on, unless it is named as a verdict.
        """
        if block in self._traced:
            return self._traced[block]
        self._traced[block] = flow = Flow.NOTHING  # ends recursion
        is_nearest = True
        for guard in block.guards():
            self._collector.count_steps()
            condition = guard.condition
            if condition and (is_nearest or reads_verdict(condition)):
                flow |= self.behind(condition, Goal(alarm_when(guard.when)))
            if condition is None or Flow.FAILURE in flow or not self._settings.is_setting(condition):
                is_nearest = False
        self._traced[block] = flow
        # Failing is the whole job of a helper such as `die`, so its callers hold the guards.
        if not block.is_conditional:
            for call in self._values.calls_of(block.function):
                if call.block in self._reach.gate:
                    self._guards_of(call.block)
        return flow

    def _behind(self, expression: Expression, goal: Goal, kind: Kind) -> Flow:
        if constant := self._values.constant(expression):
            return self._verdict(expression, constant.value, goal, kind)
        if goal.alarm.rings_for_any_item:
            self.watched.append(expression)
        match expression:
            case expr.Operation():
                return self._operation(expression, goal, kind)
            case expr.Comparison() if goal.alarm in (TRUTHY, FALSY) and expression.operator in OPPOSITE:
                return self._comparison(expression, goal)
            case expr.Name() | expr.Member():
                return self._variable(expression, goal)
            case expr.Call():
                return self._results(expression, goal)
            case expr.CommandStatus(command=command):
                return self.behind(command, goal)
        return Flow.NOTHING

    def _verdict(self, at: Expression, value: Scalar, goal: Goal, kind: Kind) -> Flow:
        """The `False` of a check's `return False` is a site. A predicate's is only an answer."""
        passing = goal.alarm.passing_value(like=value)
        is_failing_verdict = goal.is_verdict and can_be_verdict(value) and goal.alarm.rings_at(value)
        if is_failing_verdict and isinstance(passing, int) and at.block in self._reach.gate:
            return self.force(at, passing, kind)
        return Flow.NOTHING

    def _operation(self, operation: expr.Operation, goal: Goal, kind: Kind) -> Flow:
        operands = [one for one in operation.operands if not self._values.constant(one)]
        match operation.operator, operation.operands:
            case "length", [problems] if goal.alarm.rings_for_many and not goal.alarm.rings_at(0):
                # What fills the list of problems is no status, but the self-check may fill it too.
                return self.behind(problems, Goal(TRUTHY)) & Flow.CONTROL
            case "subtract", [count, budget] if goal.alarm.rings_for_many:
                return self._over_budget(count, budget)
            case "scale", _ if operands and goal.alarm.rings_for_many:
                return self.behind(operands[0], Goal(ABOVE_ZERO))
            case "not", _ if goal.alarm in (TRUTHY, FALSY):
                goal = Goal(alarm_when(goal.alarm == FALSY), goal.is_verdict)
            case "not" | "subtract" | "scale" | "length" | "other", _:
                return Flow.NOTHING
            case "default", [_, expr.Literal(value=default)] if isinstance(default, str):
                goal = Goal(replace(goal.alarm, default=default), goal.is_verdict)
            case "ternary", arms:
                operands = arms
        flow = Flow.NOTHING
        needs_all = operation.operator == ("or" if goal.alarm == FALSY else "and")
        has_several_looks = needs_all and sum(not self._settings.is_setting(one) for one in operands) > 1
        for operand in operands:
            watched = len(self.watched)
            flow |= self.behind(operand, goal, kind)
            # In `if files and grep(files)`, a list that is not empty is not yet a finding.
            if has_several_looks and not any(map(holds_findings, self.watched[watched:])):
                del self.watched[watched:]
        return flow

    def _comparison(self, comparison: expr.Comparison, goal: Goal) -> Flow:
        left, operator, right = comparison.left, comparison.operator, comparison.right
        if goal.alarm == FALSY:
            operator = OPPOSITE[operator]
        if self._values.constant(left) or (operator in ("<", "<=") and not self._values.constant(right)):
            left, operator, right = right, MIRRORED[operator], left
        if limit := self._values.constant(right):
            return self.behind(left, Goal(Alarm(operator, limit.value)))
        if operator in (">", ">="):
            return self._over_budget(left, right)
        if operator == "!=" and is_empty(right):
            self.watched.append(left)
        return Flow.NOTHING

    def _over_budget(self, count: Expression, budget: Expression) -> Flow:
        """A budget that is counted up too is none: in `total > passed`, `total` counts what was looked at."""
        if not reads_verdict(count) and any(write.added for write in self._values.variable(budget).writes):
            return Flow.NOTHING
        return self.behind(count, Goal(ABOVE_ZERO))

    def _results(self, call: expr.Call, goal: Goal) -> Flow:
        flow = Flow.NOTHING
        for function in self._values.functions(call.callee):
            if names.is_predicate(function.name):
                continue
            is_check = goal.is_verdict or names.is_check(function.name)
            for returned in function.returns:
                flow |= self.behind(returned, Goal(goal.alarm, is_check or follows_complaint(returned)))
        return flow

    def _variable(self, read: Expression, goal: Goal) -> Flow:
        is_unpacked_verdict = goal.is_verdict and not read.place.is_editable
        goal = Goal(goal.alarm, is_unpacked_verdict or names.is_verdict(expr.last_name(read)))
        variable = self._values.variable(read)
        # Reads in the same loop of the same function see the same flags.
        key = variable, goal, next(one for one in read.block.enclosing() if one.kind in ("loop", "body"))
        if key not in self._traced:
            self._traced[key] = flow = Flow.NOTHING  # ends recursion
            self._collector.count_steps(len(variable.writes))
            flag = FlagVariable(self._values, read, goal.alarm)
            for write in variable.writes:
                for term in write.added or expr.arms_of(write.value):
                    flow |= self._written(write, term, flag, goal)
            self._traced[key] = flow
        return self._traced[key]

    def _written(self, write: Write, term: Expression, flag: FlagVariable, goal: Goal) -> Flow:
        """One value that a write stores or adds."""
        constant, block = self._values.constant(term), write.place.block
        if constant and not write.added and not goal.alarm.rings_at(constant.value):
            return Flow.NOTHING
        if block not in self._reach.gate:
            return Flow.CONTROL if block in self._reach.control else Flow.NOTHING
        if flag.is_start(write) or self._settings.sets_option(write, flag.name):
            return Flow.NOTHING
        quiet, flow = flag.quiet_values(write, term), Flow.NOTHING
        if not constant or not (quiet or write.added):
            flow = self.behind(term, goal, write.site_kind)
        # Shell's `rc=$?` is a site, unless it only hands on what a site further back made.
        if isinstance(term, expr.CommandStatus) and goal.alarm.rings_at(0) is False:
            quiet = [0] if write.added or Flow.FAILURE not in flow else []
        if not quiet:
            return flow
        return self.raise_flag(write, term, quiet[0], flow)

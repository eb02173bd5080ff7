"""Finds the rules that fill a list or a text of findings, once a failure is known to depend on it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from gatebench.languages.syntax_trees import text
from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Addition, Derivation
from gatebench.sites.model.variables import Variable, Write
from gatebench.sites.policy import findings, names
from gatebench.sites.tracer.guards import GuardTracer
from gatebench.sites.tracer.reach import Reach
from gatebench.sites.tracer.values import PASSING_OPERATORS

_SET = re.compile(r"(frozen)?set\(|\{|[\w.]+\.keys\(\)")
_KEEPS_EMPTINESS = (*PASSING_OPERATORS, "add", "number", "length")


class CollectedFindings:
    """`quiet` is always the source text of "nothing found" for the variable or the function at hand."""

    def __init__(self, front_end: FrontEnd, reach: Reach, guards: GuardTracer) -> None:
        self._front_end, self._collector, self._guards = front_end, front_end.collector, guards
        self._reach, self._values = reach, reach.values
        self._known = front_end.program.findings
        # Whether a rule lies behind each.
        self._followed: dict[Hashable, bool] = {}
        self._additions: dict[Expression, list[Addition]] = defaultdict(list)
        for addition in self._known.additions:
            if addition.at.block in reach.gate:
                for holder in self._holders(addition.holder):
                    self._additions[holder].append(addition)

    def trace(self) -> None:
        """Follows each value that the guards of the sites so far need to be empty."""
        while self._guards.watched:
            self._follow(self._guards.watched.pop(), None)

    def unconnected(self) -> Iterator[Addition]:
        """Those that add to a list with a name such as `errors`, and are no site."""
        for addition in self._known.additions:
            is_missed = addition.at.block in self._reach.gate and not self._collector.has_site(addition.at)
            if is_missed and names.is_problems(expr.last_name(addition.holder)):
                yield addition

    def _holders(self, owner: Expression) -> Iterator[Expression]:
        """What is added to `table[key]` or to `table.setdefault(key, [])` is added to `table`."""
        yield from self._values.origins(owner)
        match owner:
            case expr.Member(owner=table, key=None) | expr.Call(callee=expr.Member(owner=table)):
                yield from self._holders(table)

    def _follow(self, value: Expression, quiet: str | None) -> bool:
        """Adds the rules that can make the value non-empty. Returns whether there are any."""
        self._collector.count_steps()
        if value.block not in self._reach.gate:
            return False
        key = value, quiet
        if key not in self._followed:
            self._followed[key] = False  # ends recursion
            additions = [self._add(one) for one in self._additions.get(value, ())]
            self._followed[key] = any([self._follow_back(value, quiet), *additions])
        return self._followed[key]

    def _follow_all(self, values: list[Expression], quiet: str | None = None) -> bool:
        has_rules = [self._follow(value, quiet) for value in values]
        return any(has_rules)

    def _follow_back(self, value: Expression, quiet: str | None) -> bool:
        if derivation := self._known.derivations.get(value):
            return self._derived(value, derivation)
        is_found_here = findings.is_written_out(value) and findings.is_guarded(value.block)
        is_list = quiet in ("[]", "()") and type(value) is expr.Collection and not _spread_into(value)
        if quiet and is_found_here and (is_list or findings.reads_as_finding(value)):
            self._add_value(value, quiet)
            self._follow_all(_spread_into(value))
            return True
        match value:
            case expr.Name() | expr.Member():
                return self._variable(self._values.variable(value))
            case expr.Call(callee=callee):
                has_rules = [self._returned(function) for function in self._run_by(callee)]
                return any(has_rules)
            case expr.Operation(operator=operator, operands=operands) if operator in _KEEPS_EMPTINESS:
                arms = [
                    text(arm.node) for arm in operands if operator == "ternary" and findings.is_empty(arm)
                ]
                return self._follow_all(operands, next(iter(arms), quiet))
            case expr.Operation(operator="subtract", operands=operands) if any(map(self._is_set, operands)):
                self._add_value(value, "set()")
                return True
            case expr.Comparison(left=left, operator=">" | "!=") if isinstance(left, expr.Operation):
                return self._follow(left, None)
        return self._follow_all(_spread_into(value))

    def _run_by(self, callee: Expression) -> list[expr.Function]:
        """What is taken from a list of unknown functions may be any that a decorator has registered."""
        is_unknown = isinstance(callee, expr.Name) and not expr.library_name(callee)
        return self._values.functions(callee) or (self._known.registered if is_unknown else [])

    def _add(self, addition: Addition) -> bool:
        self._add_statement(addition.at, is_single=not addition.lists)
        self._follow_all([one for one in addition.lists if not findings.is_written_out(one)])
        return True

    def _add_statement(self, at: Expression, *, is_single: bool) -> None:
        if is_single:
            self._guards.unconditional.add(at)
        self._guards.add_collected(at, self._front_end.special_mutations[at])

    def _add_value(self, value: Expression, quiet: str) -> None:
        self._guards.add_collected(value, self._front_end.emptied(value, quiet))

    def _derived(self, made: Expression, derivation: Derivation) -> bool:
        """A filter over files is the rule itself. One over findings has more rules behind it."""
        sources = [
            one for one in derivation.sources if findings.holds_findings(one) or not derivation.is_filter
        ]
        if derivation.items and not derivation.is_filter:
            # Of nested loops, the outer ones go through what is checked.
            sources = [
                one for one in sources[-1:] if isinstance(one, expr.Call) or findings.holds_findings(one)
            ]
        items = [item for item in derivation.items if not findings.is_written_out(item)]
        parts = self._follow_all([*sources, *items], None if derivation.items else "[]")
        if derivation.is_filter or (not parts and any(map(findings.is_written_out, derivation.items))):
            self._add_value(made, "[]")
            return True
        return parts

    def _variable(self, variable: Variable) -> bool:
        if variable not in self._followed:
            self._followed[variable] = False  # ends recursion
            self._collector.count_steps(len(variable.writes))
            writes = [write for write in variable.writes if write.place.block in self._reach.gate]
            quiet = self._start_of(writes)
            has_rules = [self._written(write, quiet) for write in writes]
            self._followed[variable] = any(has_rules)
        return self._followed[variable]

    def _start_of(self, writes: list[Write]) -> str | None:
        """What the variable holds while nothing is found."""
        assigned = [write for write in writes if write.form != "argument"]
        for write in assigned:
            if findings.is_empty(write.value):
                return text(write.value.node)
        starts = [write.value for write in assigned if not write.added]
        if any(map(self._is_list, starts)):
            return "[]"
        is_unset_at_first = len(starts) == len(assigned) and all(one.block.is_conditional for one in starts)
        return self._front_end.nothing if is_unset_at_first else None

    def _is_set(self, value: Expression) -> bool:
        """As Python writes one. No other language has `wanted - found` for sets."""
        return any(_SET.match(text(one.node)) for one in (value, *self._values.sources(value)[:1]))

    def _is_list(self, value: Expression) -> bool:
        return any(type(origin) is expr.Collection for origin in self._values.origins(value))

    def _written(self, write: Write, quiet: str | None) -> bool:
        if at := self._known.accumulations.get(write):
            self._add_statement(at, is_single=True)
            return True
        if not write.added or not quiet:
            return self._follow_all(
                write.added or [write.value], quiet if write.form == "assignment" else None
            )
        for term in write.added:
            if term not in self._known.derivations or not self._follow(term, None):
                self._add_value(term, quiet)
        self._follow_all(write.added)
        return True

    def _returned(self, function: expr.Function) -> bool:
        arms = [arm for value in function.returns for arm in expr.arms_of(value)]
        return self._follow_all(arms, self._nothing_from(function, arms))

    def _nothing_from(self, function: expr.Function, arms: list[Expression]) -> str | None:
        """What the function returns when it finds nothing. None if it always gives something."""
        if names.is_predicate(function.name):
            return None
        for arm in arms:
            if findings.is_empty(arm):
                return text(arm.node)
        if all(value.block.is_conditional for value in function.returns):
            return self._front_end.nothing
        return "[]" if any(map(self._is_list, arms)) else None


def _spread_into(made: Expression) -> list[Expression]:
    """`a` and `b` for `[*a, *b]` and `[...a, ...b]`."""
    if type(made) is not expr.Collection:
        return []
    items = made.members.written_values()
    spread = [item.owner for item in items if isinstance(item, expr.Member) and _is_spread(item)]
    return [*spread, *made.members.includes]


def _is_spread(item: expr.Member) -> bool:
    return item.key is None and (item.node.type == "spread_element" or not item.place.is_editable)

"""Which writes raise a flag, and which constants are a verdict."""

import re
from functools import cached_property

from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.model.variables import Write
from gatebench.sites.policy import names
from gatebench.sites.policy.alarm import Alarm
from gatebench.sites.tracer.values import Values

_ENDLESS = re.compile(r"\(?(true|1|:|;)\)?", re.IGNORECASE)


class FlagVariable:
    """A variable as one condition reads it. It can be a flag only if it starts at a value that passes.

    So `found = False` before `if not found: exit(1)` is none, and neither is a count of the files seen.
    """

    def __init__(self, values: Values, read: Expression, alarm: Alarm) -> None:
        self._values, self._read, self._alarm = values, read, alarm
        self.name = expr.last_name(read)
        self._writes = values.variable(read).writes
        self._setup = next(filter(self._sets_up, self._writes), None)
        # The values that it may hold while nothing has gone wrong.
        self._resting = [value for value in self._starts() if alarm.rings_at(value) is False]

    def is_start(self, write: Write) -> bool:
        """Whether the write only gives the variable a constant to start from."""
        is_assigned = write is self._setup and write.form == "assignment"
        return is_assigned and len(self._writes) > 1 and not self._has_computed_start()

    def quiet_values(self, write: Write, term: Expression) -> list[Scalar]:
        """What the stored or added `term` could be to leave the flag down. Empty if it raises no flag."""
        if not self._resting or write.form != "assignment" or self._is_loop_state(write):
            return []
        constant = self._values.constant(term)
        if write.added:
            return self._neutral_terms(write, constant or term)
        if constant is None or not self._alarm.rings_at(constant.value):
            return []
        if self._has_computed_start():
            return []
        if self._resting[0] is not None:
            return self._resting
        passing = self._alarm.passing_value(like=constant.value)
        if passing is None and self._setup is None:
            return []  # only being unset passes, and no value spells that
        return [passing]

    def _sets_up(self, write: Write) -> bool:
        """Whether the write always comes before the read, and so gives the starting value."""
        block = write.place.block
        if write.form != "assignment" or not write.overwrites:
            return write.overwrites
        if block.start in self._read.block.enclosing():
            return write.place.order < self._read.place.order
        return not block.is_conditional and (block.function is None or block.function.runs_unnamed)

    def _has_computed_start(self) -> bool:
        return self._setup is not None and not self._values.constant(self._setup.value)

    def _starts(self) -> list[Scalar]:
        """The values that it may start at. None stands for not being set."""
        constants = [self._values.constant(write.value) for write in self._writes]
        states = [constant.value for constant in constants if constant]
        if self._setup is None:
            # As in `if a: ok = True` `else: ok = False`, any of its states may be the start.
            return [*states, None]
        start = self._values.constant(self._setup.value)
        if start is None:
            return [0]  # at best, a count that has found nothing so far
        if start.value in (None, "") and all(constants):
            # An empty start may be only a placeholder for one of the states.
            return [start.value, *states]
        return [start.value]

    def _neutral_terms(self, write: Write, term: Expression) -> list[Scalar]:
        """Adding to a list of problems or to a message raises no flag. Adding to a count or a truth does."""
        resting = self._resting[0]
        if expr.is_text(term) or isinstance(term, expr.Collection) or isinstance(resting, str):
            return []
        if not isinstance(term, expr.Literal):
            if self._has_computed_start():
                return []  # it may be a list
        elif write.operator in ("max", "ternary") and not self._alarm.rings_at(term.value):
            return []  # a level that is too low to fail
        if isinstance(resting, bool) or (resting and write.operator == "and"):
            return [resting]
        if self._alarm.rings_for_many and not self._alarm.rings_at(resting or 0):
            return [0]
        return []

    def _is_loop_state(self, write: Write) -> bool:
        """An index, a retry count or a parser's state. Frozen, it would hang the loop or hide no finding."""
        if write.added and names.is_index(self.name):
            return True
        for loop in write.place.block.enclosing():
            if self.name in re.findall(r"\w+", loop.loop_test):
                return True
            starts_afresh = self._setup is not None and loop in self._setup.place.block.enclosing()
            if loop.kind != "loop" or starts_afresh or loop not in self._read.block.enclosing():
                continue
            if write.added:
                return _counts_retries(write, loop, self.name)
            return not names.is_verdict(self.name) and self._outlasts_a_round(write)
        return False

    def _outlasts_a_round(self, write: Write) -> bool:
        """Whether the loop is meant to go on after the write: it reads it next time, or takes it back."""
        return self._read.place.order < write.place.order or self._is_ever_reset

    @cached_property
    def _is_ever_reset(self) -> bool:
        constants = [self._values.constant(one.value) for one in self._writes if one is not self._setup]
        return any(constant and constant.value in self._resting for constant in constants)


def _counts_retries(write: Write, loop: CodeBlock, name: str) -> bool:
    """Whether the count may be all that ends a `while` loop."""
    if not loop.loop_test:
        return False
    return write.place.block is loop or bool(_ENDLESS.fullmatch(loop.loop_test)) or not names.is_verdict(name)


def reads_verdict(condition: Expression) -> bool:
    """Whether the condition tests variables that are named as verdicts, such as `failed`, and no other."""
    match condition:
        case expr.Operation(operator="and" | "or", operands=operands):
            return all(map(reads_verdict, operands))
        case expr.Operation(operands=operands):
            return any(map(reads_verdict, operands))
        case expr.Comparison(left=left, right=right):
            return reads_verdict(left) or reads_verdict(right)
        case expr.Name() | expr.Member():
            return names.is_verdict(expr.last_name(condition))
    return False


def can_be_verdict(value: Scalar) -> bool:
    """A negative number is a sentinel, a 0 is a count, and a string is data."""
    return isinstance(value, bool) or (isinstance(value, int) and value > 0)


def follows_complaint(returned: Expression) -> bool:
    """Whether the function tells the user something before it returns this, as a check does."""
    calls = [call for call in returned.block.calls if call.place.order < returned.place.order]
    if calls and not returned.block.is_conditional:
        # Outside a branch only the statement just before counts. An earlier one says what will be checked.
        between = returned.place.file.source[calls[-1].node.end_byte : returned.node.start_byte]
        calls = calls[-1:] if re.fullmatch(rb"[^\n]*\s*return\s*\(?", between) else []
    return any(names.is_complaint(expr.last_name(call)) for call in calls)

"""Finds the calls of helpers such as `die`, `fail` and `report`. Each call is a rule of its own."""

from collections import defaultdict

from msgspec.structs import replace

from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.policy import names
from gatebench.sites.policy.commands import Purpose, purpose_of
from gatebench.sites.policy.findings import is_guarded, is_guarded_by_parameter
from gatebench.sites.tracer.guards import Flow, GuardTracer
from gatebench.sites.tracer.reach import Reach


class HelperCalls:
    def __init__(self, front_end: FrontEnd, reach: Reach, guards: GuardTracer) -> None:
        self._front_end, self._collector, self._guards = front_end, front_end.collector, guards
        self._reach, self._values = reach, reach.values
        self._commands = {one.at for one in front_end.program.findings.errors if one.form == "command"}
        self._seen: set[expr.Call] = set()

    def trace(self) -> None:
        inside: dict[expr.Function, list[Expression]] = defaultdict(list)
        for site in self._collector.expressions():
            if site.block.function:
                inside[site.block.function].append(site)
        for function, sites in inside.items():
            if failing := next(filter(self._always_fails, sites), None):
                self._add_failing(function, failing)
            elif self._checks_what_it_is_given(function, sites):
                runs_commands = self._commands.issuperset(sites)
                for call in self._new_calls(function):
                    if not (runs_commands and self._only_sets_up(call)):
                        self._skip(call, always_fails=False)

    def _new_calls(self, function: expr.Function) -> list[expr.Call]:
        """Those that name it. One through a variable or a parameter may run any check."""
        calls = []
        for call in self._values.calls_of(function):
            is_named = expr.last_name(call).removesuffix("()") == function.name or expr.library_name(
                call.callee
            )
            if is_named and call.block in self._reach.gate and call.block.function is not function:
                calls.append(call)
        new = [call for call in calls if call not in self._seen]
        self._seen.update(new)
        return new

    def _add_failing(self, function: expr.Function, site: Expression) -> None:
        """A call that nothing guards decides nothing. If it is in a function, that function's calls do."""
        passing = self._guards.forced.get(site) if site in function.returns else None
        for call in self._new_calls(function):
            if passing is not None:
                self._guards.forced.setdefault(call, passing)
            if not is_guarded(call.block):
                if call.block.function and (passing is None or call in call.block.function.returns):
                    self._add_failing(call.block.function, call)
            elif passing is None:
                self._skip(call, always_fails=True)
            elif call.arguments and not self._collector.has_site_within(call.place.file, call.node):
                self._guards.force(
                    replace(call, place=replace(call.place, is_editable=True)), passing, "rule"
                )

    def _always_fails(self, site: Expression) -> bool:
        """Whether each run of the site's function records a failure there."""
        if is_guarded(site.block):
            return False
        if site in self._guards.unconditional:
            return True
        if isinstance(site, expr.Operation) and site.operator in ("default", "or"):
            site = site.operands[-1]
        if isinstance(site, expr.Name) and not self._values.constant(site):
            is_given = any(write.form == "argument" for write in self._values.variable(site).writes)
            return is_given and all(map(_is_failing_argument, self._values.origins(site)))
        return bool(self._values.constant(site)) or expr.is_text(site)

    def _checks_what_it_is_given(self, function: expr.Function, sites: list[Expression]) -> bool:
        """As `expect(condition, message)` does, or `forbid(pattern)`."""
        given = [call for call in self._values.calls_of(function) if call.arguments or call.keywords]
        if names.is_reporter(function.name):
            return any(is_guarded(call.block) for call in given) or len(given) > 1
        is_runner = names.is_rule_runner(function.name) or self._commands.issuperset(sites)
        return len(given) > 1 and (is_runner or any(map(is_guarded_by_parameter, sites)))

    def _skip(self, call: expr.Call, *, always_fails: bool) -> None:
        if self._collector.has_site_within(call.place.file, call.node):
            return
        if mutation := self._front_end.skipped_call(call, always_fails=always_fails):
            at = expr.Unknown(replace(call.place, is_editable=True))
            self._guards.add_site(at, "rule", mutation, Flow.NOTHING)

    def _only_sets_up(self, call: expr.Call) -> bool:
        words = self._front_end.words_given_to(call)
        return bool(words) and purpose_of(words) in (Purpose.SET_UP, Purpose.PLUMBING)


def _is_failing_argument(value: Expression) -> bool:
    return isinstance(value, expr.Text) or (isinstance(value, expr.Literal) and bool(value.value))

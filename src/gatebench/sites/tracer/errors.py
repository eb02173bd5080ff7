"""Follows each `raise`, `throw`, assertion and checked subprocess to a handler, or out of the gate."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from gatebench.languages.errors import error_family, is_among, is_built_in
from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Handler, RaisedError
from gatebench.sites.site import Kind
from gatebench.sites.tracer.guards import Flow, GuardTracer
from gatebench.sites.tracer.reach import Reach

# They report a mistake in the code, or steer it.
_NO_FINDING = ("NotImplementedError", "StopIteration", "KeyboardInterrupt", "ArgumentTypeError")
# No runtime raises these by itself, so a gate that does means to fail.
_PLAIN_ERRORS = ("Exception", "Error")


class _Fate(Struct):
    """What may become of one error."""

    is_uncaught: bool = False
    handlers: list[Handler] = []
    # The bare `raise` of each handler that hands it on.
    raised_again: list[RaisedError] = []


class ErrorTracer:
    """`declared` is the gate's `raises`."""

    def __init__(
        self, front_end: FrontEnd, reach: Reach, guards: GuardTracer, declared: Sequence[str]
    ) -> None:
        self._front_end, self._collector, self._guards = front_end, front_end.collector, guards
        self._reach, self._values, self._declared = reach, reach.values, declared
        self._families: dict[str, list[str]] = {}
        self._fates: dict[tuple[CodeBlock, str], _Fate] = {}
        errors = [error for error in front_end.program.findings.errors if error.at.block in reach.gate]
        self._errors = [
            error for error in errors if error.name not in _NO_FINDING or self._is_declared(error)
        ]
        self._handlers = [handler for block in reach.gate for handler in block.handlers]
        self._again = {
            block: error
            for error in self._errors
            if error.form == "again"
            for block in error.at.block.enclosing()
            if block.kind == "handler" or (block.kind == "body" and block.function)
        }

    def trace_verdicts(self) -> None:
        """Adds the uncaught errors that the gate declares, or all of them if it has no other way to fail."""
        uncaught = [error for error in self._errors if self._fate(error).is_uncaught]
        own = [error for error in uncaught if self._is_near(error) or self._is_declared(error)]
        made = [error for error in own if error.form != "again"]
        has_other_way = self._collector.has_sites() or any(error.form == "report" for error in own)
        is_lone = len(made) == 1 and not self._collector.has_sites()
        for error in own:
            is_verdict = error.form == "raise" and (self._is_declared(error) or not has_other_way)
            if is_verdict or (is_lone and error.form != "again"):
                self._add(error, "status")
            if error.form in ("raise", "command") and not has_other_way:
                self._collector.add_raised(error.name)

    def trace_rules(self) -> None:
        """Adds those that a failing handler takes, and the uncaught ones that are surely meant."""
        failing = self._collector.blocks_with_sites()
        for error in self._errors:
            fate = self._fate(error)
            is_meant = fate.is_uncaught and self._is_near(error) and self._is_meant(error)
            handlers = fate.handlers or self._asking_for(error)
            if is_meant or any(self._reports(handler, error, failing) for handler in handlers):
                self._add(error, "rule")
            for again in fate.raised_again if self._collector.has_site(error.at) else ():
                self._add(again, "rule")

    def left_out(self) -> Iterator[RaisedError]:
        """The uncaught errors of the gate's own code that are no site."""
        for error in self._errors:
            if (
                self._is_near(error)
                and self._fate(error).is_uncaught
                and not self._collector.has_site(error.at)
            ):
                yield error

    def _add(self, error: RaisedError, kind: Kind) -> None:
        if error.form == "raise" or not error.can_be_caught:
            self._guards.unconditional.add(error.at)
        if not self._collector.has_site(error.at):
            self._guards.add_site(error.at, kind, self._front_end.special_mutations[error.at], Flow.NOTHING)

    def _is_meant(self, error: RaisedError) -> bool:
        """Beside other sites, any other error counts as a crash until `raises` names it."""
        if error.form in ("report", "command") or self._is_declared(error):
            return True
        if not self._collector.has_exits:
            return True
        is_own_class = self._front_end.own_errors_are_findings and not is_built_in(error.name)
        return error.form == "raise" and (error.name in _PLAIN_ERRORS or is_own_class)

    def _reports(self, handler: Handler, error: RaisedError, failing: set[CodeBlock]) -> bool:
        """Whether the handler makes a failure of it. A library's error counts only if it is asked for."""
        is_asked_for = (
            handler.names is not None and not is_built_in(error.name) and error.name in handler.names
        )
        if not (self._is_near(error) or is_asked_for):
            return False
        return any(block in failing for block in self._run_by(handler))

    def _asking_for(self, error: RaisedError) -> list[Handler]:
        """The handlers that name its own class. It may get there through code that is not followed."""
        own = [name for name in self._family(error.name) if not is_built_in(name)]
        return [handler for handler in self._handlers if is_among(own, handler.names or ())]

    def _run_by(self, handler: Handler) -> list[CodeBlock]:
        """The handler's block, and the bodies of the functions that it calls."""
        called = [one for call in handler.block.calls for one in self._values.functions(call.callee)]
        return [handler.block, *(function.body for function in called)]

    def _is_declared(self, error: RaisedError) -> bool:
        return is_among(self._family(error.name), self._declared)

    def _is_near(self, error: RaisedError) -> bool:
        """Whether it is in the gate's own code, and not in the application that the gate imports."""
        return self._collector.is_near(error.at.place.file.path)

    @cached_property
    def _code(self) -> str:
        return "\n".join(file.text for file in self._front_end.program.modules)

    def _family(self, name: str) -> list[str]:
        if name not in self._families:
            self._families[name] = [*error_family(name, self._code), "Exception", "BaseException"]
        return self._families[name]

    def _fate(self, error: RaisedError) -> _Fate:
        if not error.can_be_caught:
            return _Fate(is_uncaught=True)
        key = error.at.block, error.name
        if key not in self._fates:
            self._fates[key] = fate = _Fate()
            pending, seen = [error.at], {error.at}
            for place in pending:
                self._collector.count_steps()
                if not self._is_caught(place, error.name, fate):
                    further = self._callers(place.block.function)
                    fate.is_uncaught |= place.block.function is None
                    pending += [one for one in further if one not in seen]
                    seen.update(further)
        return self._fates[key]

    def _is_caught(self, place: Expression, name: str, fate: _Fate) -> bool:
        """Whether a handler in the function of `place` ends the error's way."""
        handlers = [[one] if (one := self._front_end.program.findings.promise_handlers.get(place)) else []]
        handlers += [block.handlers for block in place.block.enclosing()]
        for beside_each_other in handlers:
            for handler in beside_each_other:
                if handler.names is None or is_among(self._family(name), handler.names):
                    again = next(filter(None, map(self._again.get, self._run_by(handler))), None)
                    if again is None:
                        fate.handlers.append(handler)
                        return True
                    fate.raised_again.append(again)
                    break
        return False

    def _callers(self, function: expr.Function | None) -> list[Expression]:
        """A callback that a library calls counts as called where it is defined."""
        calls = [call for call in self._values.calls_of(function) if call.block in self._reach.gate]
        if function and not calls:
            return [function]
        return list(calls)

"""The search for one script's sites, from reading it to the notes on what could not be followed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gatebench.sites.collector import MAY_BE_MISSING, SiteCollector, TooManySteps
from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import Note
from gatebench.sites.model.findings import RaisedError
from gatebench.sites.policy.self_check import is_named_as_test
from gatebench.sites.site import MAIN_IS_DROPPED, ScriptSites
from gatebench.sites.tracer.collected import CollectedFindings
from gatebench.sites.tracer.errors import ErrorTracer
from gatebench.sites.tracer.guards import GuardTracer
from gatebench.sites.tracer.helper_calls import HelperCalls
from gatebench.sites.tracer.reach import Reach
from gatebench.sites.tracer.statuses import StatusTracer
from gatebench.sites.tracer.values import Values
from gatebench.text import listed


def search(front_end: FrontEnd, raises: Sequence[str], *, is_started: bool) -> ScriptSites:
    """At a limit the sites found so far are kept, and a note says that there may be more."""
    collector, entry, arguments = front_end.collector, front_end.collector.entry, front_end.arguments
    started: list[str] = []
    try:
        if script := front_end.read_entry(is_started=is_started):
            values, flags = Values(front_end.program, collector.count_steps), front_end.control_flags
            reach = Reach(values, script.block, flags, arguments, follows_tests=False)
            guards = _trace_exits(front_end, reach)
            if reach.has_passed_over_own_tests:
                # Beside other sites, such a function may as well test the gate's helpers.
                collector.finds_rules = collector.has_sites()
                reach = Reach(values, script.block, flags, arguments, follows_tests=True)
                guards = _trace_exits(front_end, reach)
                collector.finds_rules = False
            _trace_rules(front_end, reach, guards, raises)
            _add_notes(collector, reach)
            started = list(front_end.started_scripts(reach))
    except RecursionError:
        collector.note(f"{entry}: calls or values are chained too deeply to follow, {MAY_BE_MISSING}")
    except TooManySteps:
        collector.note(f"{entry}: too many branches, reads and writes to follow, {MAY_BE_MISSING}")
    return replace(collector.result(), started=started)


def _trace_exits(front_end: FrontEnd, reach: Reach) -> GuardTracer:
    guards, collector = GuardTracer(front_end, reach), front_end.collector
    tracer = StatusTracer(front_end, reach, guards)
    for block in reach.gate:
        for status in block.exits:
            tracer.trace_exit(status)
            collector.has_exits |= any(map(collector.has_site, expr.arms_of(status)))
    for status in front_end.implied_exits(reach):
        tracer.trace_exit(status)
    if not reach.has_passed_over_own_tests:
        for block in filter(reach.is_control_only, reach.control):
            for status in block.exits:
                tracer.trace_control_status(status)
    return guards


def _trace_rules(front_end: FrontEnd, reach: Reach, guards: GuardTracer, raises: Sequence[str]) -> None:
    """It goes in rounds, as a rule may lead to more: the calls of its helper, the errors of its handler."""
    collector = front_end.collector
    errors = ErrorTracer(front_end, reach, guards, raises)
    errors.trace_verdicts()
    collector.finds_rules = True
    for command in front_end.checking_commands(reach):
        guards.force(command, 0, "rule")
    collected, helpers = CollectedFindings(front_end, reach, guards), HelperCalls(front_end, reach, guards)
    count = None
    while count != (count := len(collector.expressions())):
        collector.count_steps(count)
        collected.trace()
        errors.trace_rules()
        helpers.trace()
    _add_grouped(collector, map(_left_out_note, errors.left_out()))
    if collector.has_sites():
        why = f"what is recorded here was not seen to reach an exit, {MAY_BE_MISSING}"
        missed = [one.at for one in collected.unconnected() if collector.is_near(one.at.place.file.path)]
        _add_grouped(collector, (Note(why, at) for at in missed))


def _left_out_note(error: RaisedError) -> Note:
    advice = "if it is a finding, add it to `raises`"
    return Note(f"an uncaught {error.name} counts as a crash, {MAY_BE_MISSING}; {advice}", error.at)


def _add_grouped(collector: SiteCollector, notes: Iterable[Note]) -> None:
    """Each message once for each file, with its lines."""
    lines: dict[tuple[str, str], set[int]] = defaultdict(set)
    for note in notes:
        file = note.at.place.file
        lines[note.message, file.path].add(file.line_of(note.at.node))
    for (message, path), numbers in lines.items():
        collector.note(f"{path}:{listed(list(map(str, sorted(numbers))))}: {message}")


def _add_notes(collector: SiteCollector, reach: Reach) -> None:
    """The notes of the code that the gate runs, and its calls that may hide a failure path."""
    _add_grouped(collector, (note for block in reach.gate for note in block.notes))
    for function, calls in reach.values.callers.items():
        for call in calls:
            if call.block not in reach.gate or expr.last_name(call).removesuffix("()") != function.name:
                continue
            if is_named_as_test(function) and function.body not in reach.gate:
                message = f"did not follow `{function.name}`, which is named as a test"
            elif (
                function.name == "main"
                and not call.block.function
                and _is_dropped(function, collector, reach)
            ):
                message = MAIN_IS_DROPPED
            else:
                continue
            collector.note(message, call.place.file, call.node)


def _is_dropped(function: expr.Function, collector: SiteCollector, reach: Reach) -> bool:
    """Whether it returns failing statuses, none of which was seen to reach an exit."""
    arms = [arm for value in function.returns for arm in expr.arms_of(value) if arm.block in reach.gate]
    failing = [arm for arm in arms if isinstance(arm, expr.Literal) and type(arm.value) is int and arm.value]
    return bool(failing) and not any(map(collector.has_site, failing))

"""Decides whether a gate is traced, and whether its verdict should wait for that."""

from collections.abc import Awaitable, Callable
from contextlib import closing

from msgspec.structs import replace

from gatebench.running.result import Reads, Result
from gatebench.running.supervisor_server import SERVER
from gatebench.running.trace import Untraced
from gatebench.running.write_log import WriteLog
from gatebench.suite.model import Gate
from gatebench.syscalls import uses

# To run a slower gate twice costs more than to wait for its tracer.
_LONGEST_RUN_TWICE = 10.0
_NOTICEABLE_SHARE = 0.1


def why_not_to_trace(gate: Gate, last_time: Untraced | None) -> Untraced | None:
    """`last_time` is why its last run was not traced, if it was not."""
    if not gate.observe:
        return Untraced("it has `observe = false`")
    if SERVER.why_unavailable:
        return Untraced(SERVER.why_unavailable)
    if last_time and last_time.will_recur:
        return last_time
    return None


async def run_traced_if_possible(
    gate: Gate, run: Callable[[WriteLog | None], Awaitable[Result]], last_time: Untraced | None = None
) -> Result:
    """Call `run` once, with a log if `gate` can be traced. The result has a trace, or says why not."""
    if why := why_not_to_trace(gate, last_time):
        return without_trace(await run(None), why)
    with closing(WriteLog()) as writes:
        return await run(writes)


def note_on_tracing(gate: Gate) -> str | None:
    """What to tell the user, once, of gates like this one if they are never traced."""
    rule = "may rerun on every change that git does not ignore"
    if not gate.observe:
        return f"a gate with `observe = false` is not traced, so it {rule}"
    if SERVER.why_unavailable:
        return f"{SERVER.why_unavailable}, so a gate {rule}"
    return None


def without_trace(result: Result, why: Untraced) -> Result:
    """A plain run's result, with why it was not traced."""
    return replace(result, reads=replace(result.reads, untraced=why))


def is_quicker_run_twice(last: Result, reads: Reads) -> bool:
    """Whether to take the next verdict from a plain run, and to trace a second run afterwards.

    So it is for a short gate that its tracer would hold up, if nobody could tell that it ran twice.
    A gate in doubt is traced at once, or its doubt would go and come back with each run.
    """
    trace = reads.trace
    if last.doubts or trace is None or trace.unseen or trace.left_written or trace.used_in_root(uses.WROTE):
        return False
    return last.seconds < _LONGEST_RUN_TWICE and trace.delay > _NOTICEABLE_SHARE * last.seconds

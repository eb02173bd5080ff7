"""The verdict table. The first row that fits decides."""

from collections.abc import Sequence

from msgspec import Struct

from gatebench.running.process import ProcessResult
from gatebench.running.readings import misses
from gatebench.running.result import Reading, Verdict
from gatebench.suite.model import Gate
from gatebench.text import listed

# A verdict and its reason.
Judgement = tuple[Verdict, str]

_CANNOT_RUN = {126: "exit 126: the command cannot be executed", 127: "exit 127: command not found"}


class Evidence(Struct, frozen=True):
    """All that a verdict goes by. The process is that of the last attempt."""

    process: ProcessResult
    # Those of `needs` and `tools` that were not there.
    missing: Sequence[str]
    # From every attempt.
    readings: Sequence[Reading]
    # Why the gate itself broke, if it did.
    crash: str | None
    # The verdict, if a well-known tool said that it broke or did not look.
    tool_said: Judgement | None
    # The files that an isolated gate changed in its copy.
    changed: Sequence[str] = ()


def judge(gate: Gate, evidence: Evidence) -> Judgement:
    """Apply the table of docs/verdicts.md, from its top."""
    process = evidence.process
    code = process.exit_code or 0
    if process.denial:
        return Verdict.UNMEASURABLE, process.denial.describe(gate.id)
    if reason := process.cut_short or _CANNOT_RUN.get(code):
        return Verdict.CRASHED, reason
    if evidence.crash:
        return Verdict.CRASHED, f"exit {code}; {evidence.crash}"
    if reason := _why_unmeasurable(gate, code, evidence):
        return Verdict.UNMEASURABLE, reason
    if evidence.tool_said:
        verdict, reason = evidence.tool_said
        return verdict, f"exit {code}; {reason}"
    if evidence.changed:
        return _failed(gate, f"exit {code}; it would change {listed(list(evidence.changed))}", process)
    if code:
        return _failed(gate, f"exit {code}", process)
    if missed := misses(evidence.readings):
        return _missed_readings(gate, missed, process)
    if process.output.inconclusive:
        return Verdict.INCONCLUSIVE, f"exit 0; it printed: {process.output.inconclusive}"
    if gate.block:
        reason = f"exit 0, yet a block is declared, so lift it (it says: {gate.block.reason})"
        return Verdict.STALE_BLOCK, reason
    return Verdict.PASS, "exit 0"


def _why_unmeasurable(gate: Gate, code: int, evidence: Evidence) -> str | None:
    """The reason, if the gate said that it could not look, or exited 0 without having looked."""
    missing = listed(list(evidence.missing))
    if code in gate.unmeasurable:
        if evidence.missing:
            return f"exit {code} with {missing} missing"
        return f"exit {code}; set `unmeasurable = []` if that is a finding"
    if code:
        return None
    if evidence.missing:
        return f"exit 0 with {missing} missing: it cannot have looked"
    if gate.unmeasurable_output in evidence.process.output.printed:
        return f"exit 0, but it printed '{gate.unmeasurable_output}': it did not look"
    if gate.min_condition is not None and not evidence.readings:
        return "exit 0 with no READING line, though it has a min_condition"
    return None


def _missed_readings(gate: Gate, missed: list[list[Reading]], process: ProcessResult) -> Judgement:
    """A failure if any miss was on a healthy instrument, and else INCONCLUSIVE."""
    for attempts in missed:
        for reading in attempts:
            if not reading.starved(gate.min_condition):
                return _failed(gate, f"missed {reading.describe()}", process)
    starved = f"below the minimum of {gate.min_condition:.10g}: the instrument was starved"
    return Verdict.INCONCLUSIVE, f"missed {missed[0][-1].describe()}, {starved}"


def _failed(gate: Gate, failure: str, process: ProcessResult) -> Judgement:
    """BLOCKED if a block excuses the failure, and else REGRESSION."""
    block = gate.block
    if block is None:
        return Verdict.REGRESSION, failure
    if block.expired:
        return Verdict.REGRESSION, f"{failure}; the block expired after {block.until}"
    if block.expect is not None and block.expect not in process.output.printed:
        return Verdict.REGRESSION, f"{failure}; the block expects '{block.expect}', which was not printed"
    owner = f" on {block.owner}" if block.owner else ""
    return Verdict.BLOCKED, f"{failure}; waiting{owner}: {block.reason}"

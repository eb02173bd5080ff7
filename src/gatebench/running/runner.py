"""Runs one gate, for as many attempts as it is allowed, and gives its result."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from gatebench.repo.environment import STARTUP, with_startup
from gatebench.running.git_refusals import why_git_did_not_look
from gatebench.running.observers import create_observer
from gatebench.running.output import Output
from gatebench.running.process import TIMEOUT_EXIT, OnOutput, ProcessResult, Shell, run_command
from gatebench.running.readings import misses, parse_readings
from gatebench.running.result import Doubt, Reading, Reads, Result, Verdict
from gatebench.running.trace import Untraced
from gatebench.running.verdict import Evidence, Judgement, judge
from gatebench.running.write_log import WriteLog
from gatebench.suite.model import Gate
from gatebench.text import listed, one_line, plain
lazy from gatebench.running.observers.tracer import Tracer
lazy from gatebench.running.supervised_shell import SupervisedShell

# A result holds the output of only this many attempts: the last ones.
_MOST_OUTPUTS = 5
_LONGEST_REASON = 400
_LONGEST_DIFF = 100_000
# A tracer's delay is harmless below either of these: in seconds, and as a share of the run.
_HARMLESS_SECONDS = 0.02
_HARMLESS_SHARE = 0.05


class _Attempt(Struct, frozen=True):
    """One run of a gate's command."""

    process: ProcessResult
    output: str
    reads: Reads
    readings: list[Reading]
    # Why the gate itself broke, if it did.
    crash: str | None
    was_interfered_with: bool


class Changes(Struct, frozen=True):
    """The files that were changed, added or removed, and their diff."""

    paths: tuple[str, ...] = ()
    diff: str = ""


class Sandbox(Protocol):
    """Where a command runs, if not in the real tree."""

    # A directory that both the command and gatebench can write.
    directory: Path

    @property
    def visible_root(self) -> Path:
        """The path by which gatebench sees the files that the command has in its root."""

    @property
    def source_root(self) -> Path:
        """A plain directory from which the gate's code can be analysed. It may lack the trial's edits."""

    def create_shell(self, writes: WriteLog | None) -> Shell:
        """Return a shell for one run. With `writes` it is a traced `SupervisedShell`."""

    def get_changes(self) -> Changes:
        """Return what has changed since everything was committed, as it is for an isolated gate."""


async def run_gate(
    gate: Gate,
    root: Path,
    environment: dict[str, str],
    wanted: Iterable[str] = (),
    on_output: OnOutput | None = None,
    tracing: WriteLog | None = None,
    sandbox: Sandbox | None = None,
) -> Result:
    """Run a gate and judge it. Only a missed reading earns it another attempt.

    `wanted` are further texts to look for; `Result.printed` holds those that appeared.
    With `tracing`, its first attempt is traced, and what it writes is logged there.
    An isolated gate needs a `sandbox`, in which a change to the files is a failure unless it accepts `wrote`.
    """
    assert sandbox or not gate.isolated, f"isolated gate '{gate.id}' was started in the real tree"
    texts = _texts_to_look_for(gate, wanted)
    environment = with_variables_of(gate, environment)
    missing = missing_needs_and_tools(gate, sandbox.visible_root if sandbox else root, environment)
    readings: list[Reading] = []
    reads: list[Reads] = []
    outputs: deque[str] = deque(maxlen=_MOST_OUTPUTS)
    started, seconds = time.time(), 0.0
    for number in range(1, gate.attempts + 1):
        run_once = partial(_run_once, gate, root, environment, number, texts, on_output, sandbox)
        attempt = await (_traced_attempt(run_once, tracing) if tracing and number == 1 else run_once(None))
        seconds += attempt.process.seconds
        readings += attempt.readings
        reads.append(attempt.reads)
        heading = f"[attempt {number}]\n" if number > 1 else ""
        outputs.append(heading + attempt.output)
        if attempt.process.exit_code != 0 or attempt.process.denial or attempt.crash or not misses(readings):
            break
    process = attempt.process
    tool_said = _tool_said(gate, root, process.exit_code, attempt.output)
    changed: tuple[str, ...] = ()
    accepted: tuple[Doubt, ...] = ()
    if sandbox and gate.isolated:
        changes = await asyncio.to_thread(sandbox.get_changes)
        if "wrote" not in gate.accept:
            changed = changes.paths
            outputs.append(plain(changes.diff[:_LONGEST_DIFF]))
            process.output.printed.update(text for text in texts if text in changes.diff)
        elif changes.paths:
            accepted = (Doubt("wrote", f"it changed {listed(list(changes.paths))} in its sandbox"),)
    verdict, reason = judge(gate, Evidence(process, missing, readings, attempt.crash, tool_said, changed))
    return Result(
        gate=gate.id,
        label=gate.label,
        verdict=verdict,
        reason=one_line(reason)[:_LONGEST_REASON],
        exit_code=process.exit_code,
        seconds=round(seconds, 3),
        time=time.time(),
        started=started,
        output="".join(outputs),
        readings=tuple(readings),
        reads=_merged(reads),
        printed=frozenset(process.output.printed),
        missing=tuple(missing),
        cut_short=bool(process.cut_short or process.denial),
        denial=process.denial,
        accepted_doubts=accepted if verdict == Verdict.PASS else (),
    )


async def _traced_attempt(
    run_once: Callable[[WriteLog | None], Awaitable[_Attempt]], log: WriteLog
) -> _Attempt:
    """Where the tracer may have made a difference, the verdict comes from a further, plain run."""
    traced = await run_once(log)
    if not (traced.was_interfered_with or _may_have_been_too_slow(traced)):
        return traced
    plain = await run_once(None)
    if traced.reads.trace and traced.process.exit_code == plain.process.exit_code:
        return replace(plain, reads=traced.reads)
    untraced = traced.reads.untraced or Untraced("it ends otherwise when it is traced", will_recur=True)
    return replace(plain, reads=replace(plain.reads, untraced=untraced))


def _may_have_been_too_slow(traced: _Attempt) -> bool:
    """Whether the tracer's delay may have skewed a reading, or brought on a timeout."""
    if misses(traced.readings):
        return True
    delay = traced.reads.trace.delay if traced.reads.trace else 0.0
    is_slowed = delay > max(_HARMLESS_SECONDS, _HARMLESS_SHARE * traced.process.seconds)
    return is_slowed and bool(traced.readings or traced.process.exit_code in (None, TIMEOUT_EXIT))


async def _run_once(
    gate: Gate,
    root: Path,
    environment: dict[str, str],
    number: int,
    texts: list[str],
    on_output: OnOutput | None,
    sandbox: Sandbox | None,
    tracing: WriteLog | None,
) -> _Attempt:
    source_root, visible_root = (sandbox.source_root, sandbox.visible_root) if sandbox else (root, root)
    observer = create_observer(
        root,
        source_root,
        gate.run,
        environment,
        sandbox.directory if sandbox else None,
        is_traced=bool(tracing),
    )
    shell = sandbox.create_shell(tracing) if sandbox else SupervisedShell(root, tracing) if tracing else None
    if tracing:
        assert isinstance(shell, SupervisedShell)
        observer = Tracer(observer, shell)
    try:
        process = _without_its_folder(gate, visible_root) or await run_command(
            observer.command, root, observer.environment, gate.timeout, texts, on_output, shell, gate.shell
        )
    finally:
        observation = observer.finish()
    output = process.output.text()
    crash = None
    if process.exit_code and not observation.has_interfered:
        from gatebench.running.crashes import why_crashed  # its patterns are slow to compile

        relocated = output.replace(f"{root}/", f"{source_root}/")
        crash = why_crashed(
            gate, source_root, visible_root, process.exit_code, relocated, observation.uncaught
        )
    try:
        readings = parse_readings(process.output.reading_lines, number)
    except ValueError as error:
        readings = []
        crash = crash or str(error)
    return _Attempt(process, output, observation.reads, readings, crash, observation.has_interfered)


def with_variables_of(gate: Gate, environment: dict[str, str]) -> dict[str, str]:
    """The environment with the gate's `env`. A scratch copy's start-up folder stays on the PYTHONPATH."""
    if "PYTHONPATH" in gate.env and environment.get("PYTHONPATH", "").startswith(STARTUP):
        return with_startup(environment | gate.env)
    return environment | gate.env


async def run_control_command(
    gate: Gate, command: str, root: Path, environment: dict[str, str], sandbox: Sandbox
) -> Result:
    """Run `command` with the gate's shell, variables and timeout. The verdict goes by its exit code alone."""
    started = time.time()
    process = _without_its_folder(gate, sandbox.visible_root) or await run_command(
        command,
        root,
        with_variables_of(gate, environment),
        gate.timeout,
        shell=sandbox.create_shell(None),
        shell_name=gate.shell,
    )
    if process.denial:
        verdict, reason = Verdict.UNMEASURABLE, process.denial.describe(gate.id)
    elif process.cut_short:
        verdict, reason = Verdict.CRASHED, process.cut_short
    else:
        verdict, reason = (
            Verdict.REGRESSION if process.exit_code else Verdict.PASS,
            f"exit {process.exit_code}",
        )
    return Result(
        gate=gate.id,
        label=gate.label,
        verdict=verdict,
        reason=reason,
        exit_code=process.exit_code,
        seconds=round(process.seconds, 3),
        time=time.time(),
        started=started,
        output=process.output.text(),
        cut_short=bool(process.cut_short or process.denial),
        denial=process.denial,
    )


def _without_its_folder(gate: Gate, root: Path) -> ProcessResult | None:
    """The end of a run whose `dir` cannot be entered. The command would go on in the root."""
    if gate.dir and not os.access(f"{root / gate.dir}/.", os.X_OK):
        return ProcessResult(
            None, 0.0, Output(()), f"its `dir`, {gate.dir}, is no folder that can be entered"
        )
    return None


def _texts_to_look_for(gate: Gate, wanted: Iterable[str]) -> list[str]:
    texts = [*wanted, gate.unmeasurable_output]
    if gate.block:
        texts.append(gate.block.expect)
    return [text for text in texts if text]


def _merged(attempts: list[Reads]) -> Reads:
    """The reads of all attempts as one. They are unknown if those of any attempt are."""
    files: set[str] = set()
    unknowable = None
    for reads in attempts:
        files |= reads.files
        unknowable = unknowable or reads.unknowable
    return replace(attempts[0], files=frozenset(files), unknowable=unknowable, modules=attempts[-1].modules)


def _tool_said(gate: Gate, root: Path, exit_code: int | None, output: str) -> Judgement | None:
    """The verdict, if git or another well-known tool says that it broke or did not look."""
    if why := why_git_did_not_look(gate, root, output):
        return Verdict.UNMEASURABLE, why
    if not exit_code:
        return None
    from gatebench.running.tool_exits import tool_exit  # a run that passes never needs it

    if known := tool_exit(gate, exit_code, output):
        return known.verdict, known.reason
    return None


def missing_needs_and_tools(gate: Gate, root: Path, environment: dict[str, str]) -> list[str]:
    needs = [need for need in gate.needs if not os.path.exists(root / need)]
    tools = [tool for tool in gate.tools if not _is_installed(tool, root, environment)]
    return needs + tools


def _is_installed(tool: str, root: Path, environment: dict[str, str]) -> bool:
    """Whether a gate would find the tool. It runs in the root, so relative paths start there."""
    import shutil  # slow to load, and few gates have `tools`

    if "/" in tool:
        return shutil.which(root / tool) is not None
    search_path = os.pathsep.join(os.path.join(root, entry) for entry in os.get_exec_path(environment))
    return shutil.which(tool, path=search_path) is not None

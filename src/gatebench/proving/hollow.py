"""Finds hollow controls: commands that are green whatever the gate does, and so prove nothing."""

import asyncio
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gatebench.commands.calls import calls, read_command
from gatebench.commands.code_index import CodeIndex
from gatebench.commands.scripts import scripts_of
from gatebench.languages.all_languages import language_of, language_run_by, shebang
from gatebench.languages.source_files import source_bytes
from gatebench.proving.concurrency import run_all
from gatebench.proving.controls import Control, controls_of
from gatebench.proving.results import ControlResult
from gatebench.proving.self_checks import acts_on_any, switches_of
from gatebench.proving.stubs import crashing_script, emptied_script
from gatebench.proving.trials import ControlRun, run_control, run_gate_trial
from gatebench.suite.control_files import control_paths
from gatebench.suite.gate_code import CommandCode, command_code, gate_code
from gatebench.suite.model import Gate
from gatebench.text import listed, one_line, plain
from gatebench.trials.runner import TrialRunner

# Programs that run other code, as interpreters do.
_RUNNERS = re.compile(r"pytest|g?make|p?npm|yarn|just|tox|nox|go|cargo")
_MOST_EMPTIED_ALONE = 12


class _DisabledGate(msgspec.Struct, frozen=True):
    """One way to put the gate out of action in a copy."""

    files: dict[str, bytes] = {}
    # Programs to replace, each by one that only exits with this status.
    stand_ins: dict[str, int] = {}


async def mark_hollow(
    runner: TrialRunner, gate: Gate, results: Sequence[ControlResult]
) -> list[ControlResult]:
    """`results`, with each green command marked either as `hollow` or as `can_turn_red`."""

    async def mark(control: Control, result: ControlResult) -> ControlResult:
        if control.sort != "command" or not result.ok:
            return result
        why = await _HollowCheck(runner, gate, control).why_hollow(result.output)
        if why is None:
            return replace(result, can_turn_red=True)
        reason = one_line(f"{result.reason}, but it proves nothing: {why}")
        return replace(result, hollow=True, reason=reason)

    return await run_all(map(mark, controls_of(gate), results, strict=False))


class _HollowCheck:
    """Disables the gate in one way after another, and sees whether one command control turns red."""

    def __init__(self, runner: TrialRunner, gate: Gate, control: Control) -> None:
        self._runner, self._gate, self._control = runner, gate, control
        self._root = runner.root
        self._index = CodeIndex(runner.root)

    async def why_hollow(self, usual_output: str) -> str | None:
        """None if the control depends on the gate. `usual_output` is what it prints with the gate intact."""
        gate, command = self._gate, self._control.subject
        if command.split() == gate.run.split():
            return "it is the gate's own command; have it show the gate a bad case"
        # These read and parse code, which must not hold up the workbench's event loop.
        if await asyncio.to_thread(self._shares_runner_and_names_target):
            return None
        switches = await asyncio.to_thread(switches_of, self._index, gate, command)
        is_self_check = await asyncio.to_thread(acts_on_any, self._index, gate, switches)
        emptied = await asyncio.to_thread(self._emptied_scripts)
        for disabled in await asyncio.to_thread(self._ways_to_disable, emptied, by_crashing=is_self_check):
            run = await self._run(disabled)
            if run.colour == "void":
                return f"with the gate made to do nothing, it gave no answer ({run.reason})"
            if run.colour == "red":
                return None
        # It may test a clone, which has only what is committed. A commit that fails tells nothing.
        if self._runner.has_git and emptied:
            run = await self._run(_DisabledGate(emptied), committed=True)
            if run.colour == "red":
                return None

        sources = listed(list(gate.sources)) or "the gate"
        if is_self_check:
            return f"it stays green with {sources} made to crash; have it pass on the self-check's status"
        if not switches:
            return f"it stays green with {sources} made to do nothing; have it show the gate a bad case"
        if await self._prints_more_than_the_gate(usual_output):
            return None
        return f"the gate ignores {listed(switches)}, and prints what it prints without"

    async def _run(self, disabled: _DisabledGate, *, committed: bool = False) -> ControlRun:
        return await run_control(
            self._runner,
            self._gate,
            self._control,
            disabled.files,
            stand_ins=disabled.stand_ins,
            committed=committed,
        )

    def _ways_to_disable(self, emptied: dict[str, bytes], *, by_crashing: bool) -> list[_DisabledGate]:
        """`by_crashing` is for a self-check, which stays green when its script is emptied."""
        gate = self._gate
        ways = []
        if by_crashing:
            files = {path: crashing_script(emptied[path], language_of(self._root / path)) for path in emptied}
            ways.append(_DisabledGate(files))
        if emptied:
            ways.append(_DisabledGate(emptied))
        if len(emptied) > 1:
            # A Makefile names the control's script too, which must not be emptied with the gate's.
            sources_first = sorted(emptied, key=lambda path: (path not in gate.sources, path))
            for path in sources_first[:_MOST_EMPTIED_ALONE]:
                ways.append(_DisabledGate({path: emptied[path]}))
        if tools := _tools_of(self._root, gate):
            ways.append(_DisabledGate(stand_ins=dict.fromkeys(tools, 0)))
            # Under a `!`, a tool that fails disables the gate. That would fail any other use of the tool
            # too, so it is tried only on a control that names what the gate gives the tool.
            operands = _operands(gate)
            if _may_invert_status(gate) and operands and self._control_code().names(operands[0]):
                ways.append(_DisabledGate(stand_ins=dict.fromkeys(tools, 1)))
        return ways

    def _emptied_scripts(self) -> dict[str, bytes]:
        """The gate's scripts and modules, by their real paths, each with nothing left but its `#!` line."""
        emptied = {}
        for path in gate_code(self._index, self._gate).paths:
            real = Path(os.path.realpath(self._root / path))
            is_script = path in self._gate.sources or language_of(real) or shebang(real)
            if is_script and os.path.isfile(real) and real.is_relative_to(self._root):
                emptied[str(real.relative_to(self._root))] = emptied_script(source_bytes(self._root, path))
        return emptied

    def _shares_runner_and_names_target(self) -> bool:
        """Whether one runner, such as pytest, runs both, and the control's files name what the gate runs.

        That must do as evidence: a stand-in for the runner would stop the control as well.
        """
        command = self._control.subject
        shared = set(_tools_of(self._root, self._gate)) & {call.words[0] for call in calls(command)}
        if not any(map(_is_runner, shared)):
            return False
        code = self._control_code()
        files_only = CommandCode(code.paths, code.text.removeprefix(command))
        return any(map(files_only.names, _operands(self._gate)))

    def _control_code(self) -> CommandCode:
        command = self._control.subject
        paths = control_paths(self._index, replace(self._gate, controls=(command,)))
        return command_code(self._index, command, paths)

    async def _prints_more_than_the_gate(self, control_output: str) -> bool:
        """Whether the control prints a line that the gate does not, which shows that its switch is heeded."""
        outputs = []
        for _ in range(2):
            result = await run_gate_trial(self._runner, self._gate)
            outputs.append(_without_numbers(result.output))
        if outputs[0] != outputs[1]:  # then any difference may be chance
            return False
        known = f"{outputs[0]}\n{_without_numbers(self._control.subject)}"
        return any(line not in known for line in _without_numbers(control_output).split("\n"))


def _is_runner(program: str) -> bool:
    return bool(language_run_by(program) or _RUNNERS.fullmatch(os.path.basename(program)))


def _may_invert_status(gate: Gate) -> bool:
    """Whether `run` may pass when one of its programs fails, as `! grep` does."""
    command = read_command(gate.run)
    return command.has_own_logic or any(call.is_examined for call in command.calls)


def _tools_of(root: Path, gate: Gate) -> list[str]:
    """The programs of `run` that start no script of the repository's."""
    tools = []
    for call in calls(gate.run):
        program = call.words[0]
        if "/" in program:
            program = os.path.join(call.folder, program)
        if not scripts_of(root, call) and re.fullmatch(r"[\w.][\w./+-]*", program):
            tools.append(program)
    return list(dict.fromkeys(tools))


def _operands(gate: Gate) -> list[str]:
    """The arguments in `run` that are no options, such as a test file or a make target."""
    operands = []
    for call in calls(gate.run):
        operands += [word for word in call.words[1:] if not word.startswith("-") and word != "run"]
    return operands


def _without_numbers(output: str) -> str:
    """The output without what differs from run to run: timings, and the names of scratch directories."""
    return re.sub(r"gatebench-copy-\w+(/\w+)?|\d+", "", plain(output))

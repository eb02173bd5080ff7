"""Makes each check that a gate starts fail, to see whether the gate then fails too."""

import re
from collections.abc import Iterator, Mapping

from gatebench.audit import programs
from gatebench.audit.results import DeadCheck
from gatebench.audit.trials import Rigging, Trials
from gatebench.commands.calls import calls, read_command
from gatebench.doubts.output import is_tool_error, quote
from gatebench.suite.gate_code import task_files
from gatebench.suite.model import Gate
from gatebench.suite.own_files import OwnFiles
from gatebench.suite.schema import Fault

_CHECK_NAME = re.compile(r"(?i)(?:^|[/_.-])(?:check|verify|validate|lint|scan|audit|tests?)(?:[_.-][^/]*)?$")
_FAILING_EXIT = re.compile(r"\b(?:exit|SystemExit|exitCode)\b[ (=]*(?!0\b)[\w$]")
_MOST_CHECKS = 12


def _checks(gate: Gate, own: OwnFiles, started: Mapping[str, str]) -> Iterator[tuple[str, Rigging]]:
    """A script is a check by its name, or if the gate's command starts it and it has a failing exit."""
    if len(calls(gate.run)) == 1 and not read_command(gate.run).has_own_logic:
        whole_gate = {calls(gate.run)[0].words[0], *(script.path for script in gate.scripts)}
    else:
        whole_gate = set()
    for path, text in own.texts.items():
        is_in_command = any(script.path == path for script in gate.scripts)
        is_check = _CHECK_NAME.search(path) or (is_in_command and _FAILING_EXIT.search(text))
        if is_check and path not in whole_gate and path not in task_files(gate.run):
            yield path, programs.failing_script(path)
    for name in programs.checkers_among(started):
        if name not in whole_gate:
            yield name, programs.failing_checker(name, started[name])


def _is_a_question(own: OwnFiles, name: str) -> bool:
    """Whether it only ever decides an `if`. Then failing is one of its two answers."""
    its_calls = [call for call in own.shell_calls if any(word.endswith(name) for word in call.words[:2])]
    return bool(its_calls) and all(call.is_examined and not call.is_overridden for call in its_calls)


async def unheeded_checks(
    trials: Trials, gate: Gate, own: OwnFiles, started: Mapping[str, str], faults: list[Fault]
) -> list[DeadCheck]:
    """One that a fault needs is not dead: the gate goes by its output, and not by its status."""
    dead = []
    checks = [
        (name, rigging) for name, rigging in _checks(gate, own, started) if not _is_a_question(own, name)
    ]
    for name, rigging in checks[:_MOST_CHECKS]:
        if trials.is_spent:
            break
        outcome = await trials.run(rigging=rigging)
        if (
            outcome.passes
            and outcome.reached
            and not [fault for fault in faults if not (await trials.run(fault, rigging)).is_red]
        ):
            message = f"{name} was made to report a finding and exit 1, and the gate still exits 0"
            remedy = f"pass on the exit code of {name}: use `set -o pipefail`, or `|| exit 1` after it"
            dead.append(DeadCheck(message, remedy))
    return dead


async def hidden_tool_error(trials: Trials, started: Mapping[str, str]) -> str | None:
    """A doubt's message, if a program fails in every run and the gate sends its error nowhere."""
    if not started or not (outcome := await trials.run(rigging=programs.logging_errors(started))).passes:
        return None
    line = next(filter(is_tool_error, outcome.probe_text.split("\n")), "")
    return f"it hides a tool's error: {quote(line)}" if line else None

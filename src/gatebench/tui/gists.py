"""A gate's gist: the one line that says most about it."""

import re
from collections.abc import Iterable

from rich.text import Text

from gatebench.running.result import Result, Verdict
from gatebench.suite.model import Gate
from gatebench.text import one_line
from gatebench.tui.wording import safe
from gatebench.workbench.gate_state import GateState

# How much of each end of a gate's output is searched for a line to show.
_GIST_CHARACTERS = 1000


def gist(state: GateState) -> Text:
    if state.phase != "idle":
        if state.output is None:
            return Text()
        return safe(_last_line(state.output.text()), "quiet")
    if state.held:
        return safe(state.held, "doubt")
    if state.result is None:
        if state.gate.watch:
            return Text()
        return safe("runs only on request", "quiet")
    if state.outdated:
        return safe(f"was {state.result.verdict}, then {state.outdated}", "quiet")
    return _gist_of_result(state.gate, state.result)


def _gist_of_result(gate: Gate, result: Result) -> Text:
    if result.doubts:
        return safe(result.doubts[0].message, "doubt")
    if result.verdict == Verdict.PASS:
        return safe(_without_name(gate, _last_line(result.output)), "quiet")
    if result.verdict == Verdict.BLOCKED and gate.block:
        return safe(gate.block.reason)
    if result.exit_code and not result.cut_short and result.verdict != Verdict.CRASHED:
        return safe(_without_name(gate, _first_line(result.output)) or result.reason)
    return safe(result.reason)


def _without_name(gate: Gate, line: str) -> str:
    """Many scripts start each line with their own name, which the board shows already."""
    return re.sub(rf"^\[?{re.escape(gate.id)}(?:\.\w+)?(?:\]:?|:) +", "", line)


def _first_line(output: str) -> str:
    return _first_with_text(output[:_GIST_CHARACTERS].split("\n"))


def _last_line(output: str) -> str:
    return _first_with_text(reversed(output[-_GIST_CHARACTERS:].split("\n")))


def _first_with_text(lines: Iterable[str]) -> str:
    for line in lines:
        if text := one_line(line):
            return re.sub(r"\.{5,}", ": ", text)  # pre-commit leads up to its verdict with dots
    return ""

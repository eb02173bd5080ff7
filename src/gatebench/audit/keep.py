"""Adds found faults to gatebench.toml, without changing any gate's verdict.

A fault holds the very text that its gate forbids, and some gates read every file.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatebench.audit.fault_words import FROM_HISTORY
from gatebench.audit.results import ShownFault
from gatebench.doubts.read_nothing import uses_git_data
from gatebench.errors import UserError
from gatebench.proving.concurrency import run_all
from gatebench.proving.faults import plant
from gatebench.proving.gate_runner import create_runner
from gatebench.proving.trials import run_gate_trial
from gatebench.repo.files import content_of
from gatebench.running.result import Reads, Verdict
from gatebench.suite.edits import add_fault, with_fault
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME, Fault
from gatebench.syscalls.uses import ANY_LISTING
from gatebench.text import listed
from gatebench.trials.runner import TrialRunner
from gatebench.trials.session import TrialSession
from gatebench.trials.workspace import Workspace


class Kept(Struct, frozen=True):
    """What became of one fault."""

    gate: str
    shown: ShownFault
    is_escaped: bool = False
    # Why it was left out, if it was.
    refusal: str = ""
    # That is because the file could not be written.
    is_error: bool = False


def may_read_config(reads: Reads) -> bool:
    """A registry's suite may have no gatebench.toml yet, which a gate would find by listing the root."""
    trace = reads.trace
    return not trace or bool(
        trace.uses_of(CONFIG_NAME) or trace.uses_of(".") & ANY_LISTING or uses_git_data(trace)
    )


async def keep_faults(
    session: TrialSession,
    suite: Suite,
    faults: Sequence[Kept],
    witnesses: Sequence[Gate],
    undoing: Fault | None = None,
) -> list[Kept]:
    """Writes each fault that changes no verdict of `witnesses`: plainly, or else with escapes.

    The verdicts are taken with the edit `undoing` made. On a gate that is red anyway, no change would show.
    """
    left_out = [replace(one, refusal=FROM_HISTORY) for one in faults if one.shown.is_from_history]
    faults = [one for one in faults if not one.shown.is_from_history]
    if not faults:
        return left_out
    drafts = _Drafts(await create_runner(session, witnesses), undoing)
    kept = list(faults)
    if tripped := await drafts.tripped_by(kept, witnesses):
        kept = []
        for fault in faults:
            accepted = [one for one in kept if not one.refusal]
            for is_escaped in (False, True):
                spelt = Kept(fault.gate, fault.shown, is_escaped)
                if not (still := await drafts.tripped_by([*accepted, spelt], tripped)):
                    break
            else:
                why = f"in {CONFIG_NAME} it would change the verdict of {listed([gate.id for gate in still])}"
                spelt = Kept(fault.gate, fault.shown, refusal=why)
            kept.append(spelt)
    return [*(one if one.refusal else _written(suite, one) for one in kept), *left_out]


def _written(suite: Suite, fault: Kept) -> Kept:
    try:
        add_fault(suite.root, fault.gate, fault.shown.fault, is_escaped=fault.is_escaped)
    except UserError as error:
        return Kept(fault.gate, fault.shown, refusal=str(error), is_error=True)
    return fault


class _Drafts:
    """Runs gates on a tree whose gatebench.toml has more faults, and is staged."""

    def __init__(self, runner: TrialRunner, undoing: Fault | None) -> None:
        self._runner, self._undoing = runner, undoing
        self._text = (content_of(runner.root / CONFIG_NAME) or b"").decode()
        self._before: dict[str, tuple[Verdict, int | None]] = {}

    async def tripped_by(self, faults: Sequence[Kept], gates: Sequence[Gate]) -> list[Gate]:
        text = self._text
        for one in faults:
            text = with_fault(text, one.gate, one.shown.fault, is_escaped=one.is_escaped)

        async def is_tripped(gate: Gate) -> bool:
            verdict = await self._verdict(gate, text)
            if verdict == (Verdict.PASS, 0):
                return False
            if gate.id not in self._before:
                self._before[gate.id] = await self._verdict(gate, self._text)
            return verdict != self._before[gate.id]

        return [
            gate for gate, is_so in zip(gates, await run_all(map(is_tripped, gates)), strict=True) if is_so
        ]

    async def _verdict(self, gate: Gate, text: str) -> tuple[Verdict, int | None]:
        """Return the exit code too, as a gate that the sandbox stops always has the same verdict."""

        def edit(workspace: Workspace) -> None:
            if self._undoing:
                plant(workspace, self._undoing)
            workspace.delete(CONFIG_NAME)  # it may be a link
            workspace.write(CONFIG_NAME, text.encode())
            workspace.stage([CONFIG_NAME], untracked=True)

        result = await run_gate_trial(self._runner, gate, edit)
        return result.verdict, result.exit_code

"""Adds its doubts to the result of a gate that has passed."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gatebench.commands.code_index import CodeIndex
from gatebench.doubts.dropped_status import why_status_is_dropped
from gatebench.doubts.output import doubt_in_output
from gatebench.doubts.writes import describe_writes, written_by_trace
from gatebench.errors import UserError
from gatebench.running.result import Doubt, Result, Verdict
from gatebench.running.trace import Trace
from gatebench.suite.model import Gate, digest
from gatebench.text import one_line
from gatebench.trials.backend import SandboxError


def with_doubts(gate: Gate, result: Result, doubts: Iterable[Doubt]) -> Result:
    """The result with these doubts too, if it is a pass. It keeps one of each kind."""
    if result.verdict != Verdict.PASS:
        return result
    by_kind: dict[str, Doubt] = {}
    for doubt in (*result.doubts, *result.accepted_doubts, *doubts):
        by_kind.setdefault(doubt.kind, Doubt(doubt.kind, one_line(doubt.message)))
    return replace(
        result,
        doubts=tuple(doubt for kind, doubt in by_kind.items() if kind not in gate.accept),
        accepted_doubts=tuple(doubt for kind, doubt in by_kind.items() if kind in gate.accept),
    )


class DoubtFinder:
    """It finds all but the writes of an untraced gate. For those, see `writes.TreeSnapshot`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # By pattern of `inputs`: a file that it matched.
        self._matched: dict[str, str] = {}
        # By a digest of a gate's text and some paths: whether it forbids one of them.
        self._forbids: dict[str, bool] = {}

    async def examine(self, gate: Gate, result: Result, ran_in: Path | None = None) -> Result:
        """`ran_in` is the root of the workspace in which it ran, if it did."""
        if result.verdict != Verdict.PASS or result.is_cached:
            return result
        doubts: list[Doubt] = []
        with suppress(UserError, OSError):  # the root has gone, which others report
            doubts += await asyncio.to_thread(self._evident_doubts, gate, result)
            trace = result.reads.trace
            if trace and (message := await self._why_nothing_was_read(gate, trace, ran_in or self._root)):
                doubts.append(Doubt("read-nothing", message))
        return with_doubts(gate, result, doubts)

    def _evident_doubts(self, gate: Gate, result: Result) -> list[Doubt]:
        """Those that take no further run."""
        doubts = []
        if message := doubt_in_output(result.output.replace(f"{self._root}/", "")):
            doubts.append(Doubt("output", message))
        if result.reads.trace and (paths := written_by_trace(self._root, result.reads.trace)):
            doubts.append(Doubt("wrote", describe_writes(paths)))
        if gate.inputs is not None:
            from gatebench.doubts.inputs import InputDoubts

            doubts += InputDoubts(self._root, self._matched).of(gate, result.reads)
        if message := why_status_is_dropped(self._root, gate):
            doubts.append(Doubt("dropped-status", message))
        return doubts

    async def _why_nothing_was_read(self, gate: Gate, trace: Trace, ran_in: Path) -> str | None:
        from gatebench.doubts import read_nothing  # plain `run` has no trace, and never loads these
        from gatebench.suite.own_files import OwnFiles
        from gatebench.trials.workspace import EditError

        own = OwnFiles(CodeIndex(self._root), gate)
        if await asyncio.to_thread(read_nothing.looked_at_something, self._root, ran_in, trace, own):
            return None
        if paths := read_nothing.paths_it_may_forbid(trace, own):
            key = digest(own.text, paths)
            if key not in self._forbids:
                with suppress(EditError, SandboxError):
                    self._forbids[key] = await read_nothing.forbids_one_of(self._root, gate, trace, paths)
            if self._forbids.get(key):
                return None
        return read_nothing.describe_nothing_read(trace, own)

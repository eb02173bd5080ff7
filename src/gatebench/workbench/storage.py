"""Reads and writes what outlives a session: the history, each gate's reads, and its proof."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatebench.changes.remembered_reads import RememberedReads
from gatebench.changes.traced_runs import TracedRuns
from gatebench.doubts.accepted import excused_in, remember_excused
from gatebench.history.alerts import Alert, firing
from gatebench.history.store import History, Origin, StoredResult
from gatebench.proving.record import ProofRecord, open_records
from gatebench.repo.git import gate_environment
from gatebench.repo.state import FollowedStateFile, Warn
from gatebench.running.result import Reads, Result, Verdict
from gatebench.suite.model import Gate
from gatebench.workbench.gate_state import RECENT_VERDICTS
from gatebench.workbench.proof import LiveProof


class StoredGate(Struct, frozen=True):
    """What earlier sessions know of a gate."""

    reads: Reads
    recent: Sequence[Verdict]
    record: ProofRecord


class Storage:
    """All its work is done on one thread, in the order asked, so the event loop never waits for the disk."""

    def __init__(self, root: Path, warn: Warn) -> None:
        self._root = root
        self._warn = warn
        self._history = History(root, warn)
        self._traced_runs = TracedRuns(root, warn)
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, "storage")

    # These two read their files when first used, which is on the thread.
    @cached_property
    def _reads(self) -> RememberedReads:
        return RememberedReads(self._root, self._warn)

    @cached_property
    def _proofs(self) -> FollowedStateFile[ProofRecord]:
        return open_records(self._root, self._warn)

    async def recall(self, gates: Sequence[Gate]) -> dict[str, StoredGate]:
        def read() -> dict[str, StoredGate]:
            recent = self._history.recent_verdicts([gate.id for gate in gates], RECENT_VERDICTS)
            stored = {}
            for gate in gates:
                record = self._proofs.entries.get(gate.id) or ProofRecord()
                reads = replace(self._reads.get(gate), untraced=self._traced_runs.why_last_untraced(gate))
                stored[gate.id] = StoredGate(reads, recent.get(gate.id, ()), record)
            return stored

        return await self._ask(read)

    async def measuring_gates(self) -> set[str]:
        return await self._ask(self._history.measuring_gates)

    async def alerts(self, gate_ids: Sequence[str]) -> list[Alert]:
        return await self._ask(partial(firing, self._history, gate_ids))

    async def past_results(self, gate_id: str, limit: int, origin: Origin | None) -> list[StoredResult]:
        return await self._ask(partial(self._history.results, gate_id, limit, origin))

    def look_for_saved_proofs(self, on_found: Callable[[dict[str, ProofRecord]], None]) -> None:
        """If `prove` or `mutate` has saved proofs since the last look, passes them on, from the thread.

        There is seldom one, and an answer that is awaited would wake an idle loop for nothing.
        """

        def look() -> None:
            if records := self._proofs.news():
                on_found(records)

        self._submit(look)

    def save_result(self, gate: Gate, result: Result, commit: str | None) -> None:
        """Adds it to the history."""

        def write() -> None:
            self._history.record([result], "workbench", commit)
            self._traced_runs.end_pass_unless_passed(gate, result)

        self._submit(write)

    def save_observed(self, gate: Gate, result: Result) -> None:
        """Stores its trace at once. What the Python hook saw is written by the next `save_reads`."""

        def write() -> None:
            self._reads.put(gate, result.reads)
            self._traced_runs.save(gate, result, gate_environment(self._root))
            remember_excused(self._root, gate, "run", excused_in(result), self._warn)

        self._submit(write)

    async def flush(self) -> None:
        """Returns once all that was to be saved so far is written."""
        await self._ask(lambda: None)

    def save_reads(self) -> None:
        self._submit(lambda: self._reads.save())

    def save_proof(self, proof: LiveProof) -> None:
        record = ProofRecord((proof.controls_fingerprint, list(proof.controls)), dict(proof.tried))

        def write() -> None:
            self._proofs.put(proof.gate.id, record)
            self._proofs.save()

        self._submit(write)

    def close(self) -> None:
        """Returns once everything is written."""
        self.save_reads()
        self._submit(self._history.close)
        self._thread.shutdown()

    async def _ask[Value](self, question: Callable[[], Value]) -> Value:
        return await self._loop.run_in_executor(self._thread, question)

    def _submit(self, work: Callable[[], None]) -> None:
        self._thread.submit(work).add_done_callback(self._pass_on_a_bug)

    def _pass_on_a_bug(self, work: Future[None]) -> None:
        """The stores warn of a disk's failures themselves. Any other error must reach the loop's handler."""
        if work.exception():
            self._loop.call_soon_threadsafe(work.result)

"""Keeps what a gate writes for itself, such as its cache, from rerunning it."""

from gatebench.changes.change import Change, ChangeBatch
from gatebench.changes.touched import is_scratch_of
from gatebench.repo.files import CLOCK_SLACK
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.loops import SUSPECT_ROUNDS
from gatebench.workbench.scheduled_run import GateWrites, ScheduledRun


class OwnWrites:
    """A tracer says which changes those are. For an untraced gate they are learnt over a few rounds."""

    def __init__(self) -> None:
        # Gate ids, each with an ignored place that it builds in.
        self._outputs: set[tuple[str, str]] = set()

    def left_out_of(
        self, batch: ChangeBatch, gate_writes: GateWrites, state: GateState, run: ScheduledRun | None
    ) -> ChangeBatch:
        """The batch without those changes. `run` is the gate's newest."""
        gate_id = state.gate.id
        for change, write in gate_writes.items():
            if change.ignored and write.writer == gate_id and write.chain.count(gate_id) > SUSPECT_ROUNDS:
                self._outputs.add((gate_id, _top_of(change)))
        if run is None or not (gate_writes or self._outputs):
            return batch

        def counts(change: Change) -> bool:
            write = gate_writes.get(change)
            if write and write.was_seen:
                # Its own write is judged once the run has shown whether it also reads that.
                if write.writer == gate_id and (change.ignored or run.is_open):
                    return False
                return not (state.reads.trace and is_scratch_of(state.reads.trace, change))
            is_output = change.ignored and (gate_id, _top_of(change)) in self._outputs
            return not (is_output and state.started - CLOCK_SLACK <= change.time <= run.ended)

        return ChangeBatch(list(filter(counts, batch.changes)), list(filter(counts, batch.rewrites)))


def _top_of(change: Change) -> str:
    """The file or folder of the root that holds the change."""
    return change.path.partition("/")[0]

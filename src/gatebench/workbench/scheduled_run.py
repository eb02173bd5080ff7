"""One run of a gate in the workbench, from when it is queued until its trace is known."""

import math
from dataclasses import dataclass, field

from gatebench.changes.change import Change, ChangeBatch
from gatebench.workbench.loops import Chain, GateWrite

GateWrites = dict[Change, GateWrite]


@dataclass
class ScheduledRun:
    """What led to it, and what changed while it ran."""

    chain: Chain = ()
    # Seconds that a suspect waits first.
    delay: float = 0.0
    # It only checks that a file which was rewritten under the last run was not read half-written.
    is_recheck: bool = False
    # The user asked for it, so a gate that could not be traced is tried again.
    was_asked_for: bool = False
    # The run before it was cut off before its trace was known, so this one is traced at once.
    must_trace: bool = False
    # The gate's own edits of the tree, which led to this run. It will find nothing left to edit.
    own_edits: tuple[str, ...] = ()
    # It has started, and what it touches is not known yet.
    is_open: bool = False
    ended: float = math.inf
    seen: ChangeBatch = field(default_factory=ChangeBatch)
    gate_writes: GateWrites = field(default_factory=dict)

    def note(self, batch: ChangeBatch, gate_writes: GateWrites) -> None:
        self.seen.changes += batch.changes
        self.seen.rewrites += batch.rewrites
        self.gate_writes |= gate_writes

"""Decides which changes affect a gate. In doubt, they all do."""

import os
import re
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatebench.changes.change import Change
from gatebench.changes.declared import WatchedPaths, first_input, first_within
from gatebench.changes.touched import how_it_was_touched, may_go_by_its_times
from gatebench.commands.code_index import CodeIndex
from gatebench.running.result import Reads
from gatebench.suite.gate_code import gate_code
from gatebench.suite.model import Gate

# The files that decide which packages a Python gate has.
_LOCK_FILE = re.compile(r".*\.lock|requirements.*\.txt|pylock\.toml|\.python-version", re.DOTALL)


class Cause(Struct, frozen=True):
    """A change that affects a gate."""

    change: Change
    # The rule by which it affects the gate.
    rule: str

    def __str__(self) -> str:
        return f"{self.change} ({self.rule})"


def first_cause(
    gate: Gate, sources: Collection[str], reads: Reads, changes: Sequence[Change]
) -> Cause | None:
    """The most direct way in which `changes` affect the gate, by the table in docs/watch.md."""
    if change := first_within([*sources, *reads.modules], changes):
        return Cause(change, "its source")
    if change := first_within(gate.needs, changes):
        return Cause(change, "it needs that")
    if gate.inputs is not None:
        return _cause_by_inputs(gate.inputs, reads, changes)
    return _cause_by_reads(reads, changes)


def cause_by_times(gate: Gate, reads: Reads, rewrites: Sequence[Change]) -> Cause | None:
    """How files that were saved with the same bytes affect the gate."""
    if reads.trace and gate.inputs is None:
        for change in rewrites:
            if may_go_by_its_times(reads.trace, change.path):
                return Cause(change, "it looked at its times")
    return None


def _cause_by_inputs(inputs: tuple[str, ...], reads: Reads, changes: Sequence[Change]) -> Cause | None:
    if change := first_input(inputs, changes):
        return Cause(change, "one of its inputs")
    if reads.asks_git:
        for change in changes:
            if change.of_git:
                return Cause(change, "it runs git")
    if reads.unresolved_import:
        for change in changes:
            is_touched = reads.why_incomplete or (reads.trace and how_it_was_touched(reads.trace, change))
            if is_touched and not (change.ignored or change.of_git):
                return Cause(change, f"the import at {reads.unresolved_import} may load it")
    return None


def _cause_by_reads(reads: Reads, changes: Sequence[Change]) -> Cause | None:
    for change in changes:
        if reads.trace:
            if rule := how_it_was_touched(reads.trace, change):
                return Cause(change, rule)
        elif change.path in reads.files:
            return Cause(change, "it read that")
    for change in changes:
        if rule := _indirect_rule(reads, change):
            return Cause(change, rule)
    return None


def _indirect_rule(reads: Reads, change: Change) -> str | None:
    """Why a change affects a gate without `inputs` that was not seen to read the file."""
    if change.ignored:
        return None
    if reads.why_incomplete:
        return f"every change reruns it: {reads.why_incomplete}"
    if reads.trace:
        return None
    if change.how != "changed":  # a test for existence leaves no trace among the reads
        return "it may test for that"
    if _LOCK_FILE.fullmatch(os.path.basename(change.path)):
        return "a lock file"
    return None


def with_its_code(index: CodeIndex, gate: Gate, reads: Reads) -> Reads:
    """Complete unknown reads from the gate's text: the files that it may load, and whether it runs git."""
    if not reads.unknowable or (gate.inputs is None and not reads.why_incomplete):
        return reads
    code = gate_code(index, gate)
    return replace(
        reads,
        modules=reads.modules | code.paths,
        asks_git=code.asks_git,
        unresolved_import=index.unresolved_import(code.paths),
    )


def watched_paths_of(gate: Gate, sources: Collection[str], reads: Reads) -> WatchedPaths:
    """What a watcher must have in view to see every change that `first_cause` would name."""
    declared = [*sources, *reads.modules, *gate.needs]
    if reads.trace and gate.inputs is None:
        return replace(WatchedPaths.of(declared), traces=(reads.trace,))
    return WatchedPaths.of(declared, reads.files, [gate.inputs])


def describe_watching(gate: Gate, reads: Reads) -> str:
    """Says in one line what reruns the gate."""
    if not gate.watch:
        return "runs only on request (watch = false)"
    if gate.inputs is not None and reads.unresolved_import and reads.why_incomplete:
        return f"reruns on every change, as the import at {reads.unresolved_import} cannot be resolved"
    if gate.inputs is not None:
        also = ", git's state" if reads.asks_git else ""
        return f"reruns for its sources{also} and inputs: {', '.join(gate.inputs) or 'none'}"
    if reads.why_incomplete:
        return f"reruns on every change that git does not ignore, as {reads.why_incomplete}; declare `inputs`"
    if reads.trace:
        return "reruns only when something that it touched changes"
    return f"reruns for the files it was seen to read ({len(reads.files)}), and when files come or go"

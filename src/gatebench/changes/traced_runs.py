"""Stores each gate's last traced run, for the workbench, `watch`, `coverage` and `run --cached` to share."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatebench.changes.cache_environment import EnvironmentDigest
from gatebench.changes.trace_check import TraceCheck
from gatebench.repo.atomic import write_atomically
from gatebench.repo.files import TOOL_OWNED_NAMES, ignored_among
from gatebench.repo.git import toplevel
from gatebench.repo.state import Warn, create_private_directory, state_folder
from gatebench.running.result import Reads, Result
from gatebench.running.runner import missing_needs_and_tools
from gatebench.running.trace import Trace, Untraced
from gatebench.suite.model import Gate, digest
from gatebench.syscalls.uses import SEES_EDITS

# Nobody sees a gate read the clock, so nothing is trusted for longer.
_LONGEST_TRUSTED = 24 * 3600
# The number changes with the meaning of what is stored.
_FOLDER = "traces-2"


class _Heading(Struct, frozen=True):
    """The part of a `_StoredRun` that is quick to read."""

    settings: str
    time: float
    untraced: Untraced | None


class _StoredRun(_Heading, frozen=True):
    environment: EnvironmentDigest
    # Without its reads.
    result: Result
    # Without its paths. They are apart, as bytes, since a name need not be UTF-8.
    trace: Trace | None
    paths: bytes
    # See `TraceCheck.contents_of`.
    contents: bytes
    is_cacheable: bool

    def whole_trace(self) -> Trace | None:
        return self.trace and replace(self.trace, paths=tuple(os.fsdecode(self.paths).split("\0")))


class TracedRuns:
    """A file for each gate. They are a cache, so a damaged one counts as missing."""

    def __init__(self, root: Path, warn: Warn) -> None:
        self._root = root
        self._warn = warn
        self._folder = state_folder(root) / _FOLDER
        self._check = TraceCheck(root)
        self._has_warned = False

    def save(self, gate: Gate, result: Result, environment: Mapping[str, str]) -> None:
        """Replaces the gate's run with this one, which has a trace or says why not."""
        self._check.forget()  # the gate may have written
        trace, untraced = result.reads.trace, result.reads.untraced
        if untraced and untraced == self.why_last_untraced(gate):
            return  # so that it grows old, and tracing is tried again
        run = _StoredRun(
            settings=digest(gate),
            time=result.time,
            untraced=untraced,
            environment=EnvironmentDigest.of(environment),
            result=replace(result, reads=Reads()),
            trace=trace and replace(trace, paths=()),
            paths=os.fsencode("\0".join(trace.paths if trace else ())),
            contents=self._check.contents_of(trace) if trace else b"",
            is_cacheable=self._is_cacheable(gate, result),
        )
        try:
            create_private_directory(self._folder.parent)
            self._folder.mkdir(exist_ok=True)
            write_atomically(self._file(gate), msgspec.msgpack.encode(run))
        except (OSError, UnicodeError) as error:
            self._forget(gate)
            if not self._has_warned:
                self._warn(f"could not save traces in {self._folder}: {error}")
            self._has_warned = True

    def end_pass_unless_passed(self, gate: Gate, result: Result) -> None:
        """Any run that is not clean ends the gate's cached pass, whether or not it was traced."""
        if not result.is_clean and not self.why_last_untraced(gate):
            self._forget(gate)

    def _forget(self, gate: Gate) -> None:
        with suppress(OSError):
            self._file(gate).unlink()

    def why_last_untraced(self, gate: Gate) -> Untraced | None:
        heading = self._read(gate, _Heading)
        return heading.untraced if heading else None

    def cached_pass(self, gate: Gate, environment: dict[str, str]) -> Result | None:
        """The gate's last result, if that is a PASS that it would give again."""
        run = self._read(gate, _StoredRun)
        if run is None or not run.is_cacheable or missing_needs_and_tools(gate, self._root, environment):
            return None
        return self._if_it_stands(run, environment)

    def standing_result(self, gate: Gate, environment: Mapping[str, str]) -> Result | None:
        """The gate's last result, whatever its verdict, if it would touch the same again."""
        run = self._read(gate, _StoredRun)
        return self._if_it_stands(run, environment) if run else None

    def trace_before(self, gate: Gate, edited: Collection[str]) -> tuple[Trace | None, bool]:
        """What the gate touched, if nothing in the root has changed but these paths and their folders.

        With it comes whether any of those has come or gone since.
        """
        run = self._read(gate, _StoredRun)
        if run is None or (trace := run.whole_trace()) is None:
            return None, False
        changed = {path for path in self._check.changed_paths(trace, run.contents) if not os.path.isabs(path)}
        if not changed <= {*edited, *(os.path.dirname(path) or "." for path in edited)}:
            return None, False
        return trace, any(not trace.uses_of(path) & SEES_EDITS for path in changed)

    def _if_it_stands(self, run: _StoredRun, environment: Mapping[str, str]) -> Result | None:
        trace = run.whole_trace()
        if trace is None or trace.unseen or not trace.is_settled:
            return None
        if not run.environment.is_the_same_for(trace, EnvironmentDigest.of(environment)):
            return None
        if next(self._check.changed_paths(trace, run.contents), None) is not None:
            return None
        return replace(run.result, reads=Reads(trace=trace), is_cached=True)

    def _is_cacheable(self, gate: Gate, result: Result) -> bool:
        trace = result.reads.trace
        if trace is None or not gate.cache or not result.is_clean or result.readings:
            return False
        # It has judged a tree that is no longer there, unless all that it wrote is ignored.
        written = {
            path
            for path in trace.left_written
            if not os.path.isabs(path)
            and TOOL_OWNED_NAMES.isdisjoint(path.split("/"))
            and not os.path.isdir(self._root / path)
        }
        return not written or written <= ignored_among(self._root, written, toplevel(self._root) is not None)

    def _read[Part: _Heading](self, gate: Gate, part: type[Part]) -> Part | None:
        """Nothing for a run with other settings, or one that is too old."""
        try:
            run = msgspec.msgpack.decode(self._file(gate).read_bytes(), type=part)
        except OSError, ValueError, msgspec.MsgspecError:
            return None
        if run.settings != digest(gate) or not 0 <= time.time() - run.time < _LONGEST_TRUSTED:
            return None
        return run

    def _file(self, gate: Gate) -> Path:
        return self._folder / digest(gate.id)

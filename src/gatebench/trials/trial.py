"""What a caller asks of a trial, and what it gets back."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from gatebench.running.process import OnOutput
from gatebench.running.result import Result
from gatebench.running.write_log import WriteLog
from gatebench.suite.model import Gate
from gatebench.trials.workspace import Workspace

# Edits a workspace before the command runs, and returns any variables to set for the command. It runs in a
# thread, may be called again if the trial is repeated, and may raise EditError.
Edit = Callable[[Workspace], dict[str, str] | None]


class Trial(Struct, frozen=True):
    """One run of a gate, or of a `command` with the gate's shell, variables and timeout."""

    gate: Gate
    edit: Edit | None = None
    command: str | None = None
    # Texts to look for in the gate's output. `Result.printed` holds those that appeared.
    expected_strings: Sequence[str] = ()
    # Files from the root, for which the result says whether the command wrote them.
    observed_paths: Sequence[str] = ()
    # With a log, the gate is traced.
    tracing: WriteLog | None = None
    on_output: OnOutput | None = None
    # No other gate or trial runs beside it.
    is_exclusive: bool = False
    # In a copy, tool caches with these names may be left from earlier trials, which had other edits.
    kept_caches: frozenset[str] = frozenset()
    # It has no edit, so its caches are valid for the snapshot. Overlays for the same command start with them.
    exports_caches: bool = False
    # It is the user's own run of an isolated gate. It has the network, and only the repository is protected.
    is_real_run: bool = False


class TrialResult(Struct, frozen=True):
    # Its output has the repository's real path, wherever the command ran.
    result: Result
    # The root as the command saw it, and the directory for its stubs and probes.
    root: Path
    directory: Path
    # Of `observed_paths`: those that were written, and those whose content then differed.
    touched_paths: tuple[str, ...]
    rewritten_paths: tuple[str, ...]
    # The content of the workspace's probe file, or None if nothing created it.
    probe: bytes | None
    # The number N of each file `PROBE.N` that was created.
    probe_numbers: frozenset[int]
    # Seconds spent waiting for a job slot.
    queue_seconds: float = 0.0

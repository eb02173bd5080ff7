"""The result of one run of a gate, and its parts."""

from enum import StrEnum

from msgspec import Struct

from gatebench.running.denial import Denial
from gatebench.running.trace import Trace, Untraced
from gatebench.suite.schema import DoubtKind


class Verdict(StrEnum):
    """How a run ended; see docs/verdicts.md. The order is from the most urgent to the least."""

    REGRESSION = "REGRESSION"
    CRASHED = "CRASHED"
    UNMEASURABLE = "UNMEASURABLE"
    INCONCLUSIVE = "INCONCLUSIVE"
    STALE_BLOCK = "STALE_BLOCK"
    BLOCKED = "BLOCKED"
    PASS = "PASS"

    @property
    def rank(self) -> int:
        """Its place in that order, from 0."""
        return _RANKS[self]

    @property
    def glyph(self) -> str:
        return "✗!?~◇■✓"[self.rank]

    @property
    def fails_the_run(self) -> bool:
        return self in (Verdict.REGRESSION, Verdict.CRASHED, Verdict.STALE_BLOCK)


_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}


class Reading(Struct, frozen=True):
    """One measurement. It has a floor or a ceiling, never both."""

    name: str
    value: float
    floor: float | None = None
    ceiling: float | None = None
    # The health of the measuring instrument at that moment; higher is better.
    condition: float | None = None
    attempt: int = 1

    @property
    def cleared(self) -> bool:
        """Whether the value is within its bound."""
        above_floor = self.floor is None or self.value >= self.floor
        below_ceiling = self.ceiling is None or self.value <= self.ceiling
        return above_floor and below_ceiling

    def starved(self, min_condition: float | None) -> bool:
        """Whether the instrument was in too poor a condition for a miss to count."""
        return min_condition is not None and self.condition is not None and self.condition < min_condition

    def describe(self) -> str:
        if self.ceiling is None:
            words = f"{self.name} {self.value:.10g} against floor {self.floor:.10g}"
        else:
            words = f"{self.name} {self.value:.10g} against ceiling {self.ceiling:.10g}"
        if self.condition is not None:
            words += f", condition {self.condition:.10g}"
        return words


class Reads(Struct, frozen=True):
    """What a gate was seen to read. A `trace` stands in place of `files` and `unknowable`."""

    # The files below the root that the Python hook saw it read.
    files: frozenset[str] = frozenset()
    # Why `files` may be incomplete.
    unknowable: str | None = None
    # Its code: the files that it imported, or that its text may load or start.
    modules: frozenset[str] = frozenset()
    # Its code names git.
    asks_git: bool = False
    # The `path:line` of an import in its code that could load any file, so that `modules` may be incomplete.
    unresolved_import: str | None = None
    trace: Trace | None = None
    # Why it has none, where one was wanted.
    untraced: Untraced | None = None

    @property
    def files_read(self) -> list[str]:
        """The files below the root that it was seen to read, by either observer."""
        return self.trace.files_read if self.trace else sorted(self.files)

    @property
    def why_incomplete(self) -> str | None:
        """Why it may depend on more than it was seen to touch."""
        if self.trace:
            return self.trace.unseen or None
        if self.unknowable and self.untraced:
            return self.untraced.why
        return self.unknowable


NOT_RUN_YET = Reads(unknowable="it has not run yet")


class Doubt(Struct, frozen=True):
    """Evidence that a pass means less than it seems."""

    kind: DoubtKind
    message: str


class Result(Struct, frozen=True, kw_only=True):
    """One run of a gate, with all its attempts."""

    gate: str
    label: str
    verdict: Verdict
    reason: str
    # None when the gate timed out or never started.
    exit_code: int | None
    seconds: float
    # Seconds since the epoch, at the end of the run.
    time: float
    # Head and tail, with colour codes and no other control character.
    output: str
    readings: tuple[Reading, ...] = ()
    reads: Reads = NOT_RUN_YET
    # Which of the texts that were looked for appeared anywhere in the output.
    printed: frozenset[str] = frozenset()
    # Those of `needs` and `tools` that were not there.
    missing: tuple[str, ...] = ()
    # A timeout or a signal ended it, or a sandbox denied it something. So it gave no answer of its own.
    cut_short: bool = False
    denial: Denial | None = None
    # It is that of an earlier run, which still stands.
    is_cached: bool = False
    # Seconds since the epoch, at the start of the run.
    started: float = 0.0
    # Only a pass has any, and only once a `DoubtFinder` has examined it.
    doubts: tuple[Doubt, ...] = ()
    # Those that the gate's `accept` excuses.
    accepted_doubts: tuple[Doubt, ...] = ()

    @property
    def is_clean(self) -> bool:
        return self.verdict == Verdict.PASS and not self.doubts

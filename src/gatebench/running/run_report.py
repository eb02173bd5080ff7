"""The report object of `gatebench run`."""

from collections.abc import Sequence

from msgspec import Struct

from gatebench.running import batch
from gatebench.running.result import Result, Verdict
from gatebench.suite.model import Gate, Suite


class RunReport(Struct, frozen=True):
    """What one run of a suite's gates means for the build."""

    suite: Suite
    # The gates that were to run, and the results of those that did.
    chosen: Sequence[Gate]
    results: Sequence[Result]
    violations: int
    strict: bool

    @property
    def not_run(self) -> list[Gate]:
        """The suite's gates that have no result, whether or not they were chosen."""
        ran = {result.gate for result in self.results}
        return [gate for gate in self.suite.gates.values() if gate.id not in ran]

    @property
    def cut_off(self) -> list[Gate]:
        """The chosen gates that `--fail-fast` stopped."""
        ran = {result.gate for result in self.results}
        return [gate for gate in self.chosen if gate.id not in ran]

    @property
    def not_passed(self) -> list[Result]:
        """Loudest first."""
        results = [result for result in self.results if result.verdict != Verdict.PASS]
        return sorted(results, key=lambda result: result.verdict.rank)

    @property
    def in_doubt(self) -> list[Result]:
        return [result for result in self.results if result.doubts]

    def fails_the_build(self, result: Result) -> bool:
        return batch.exit_code([result], violations=0, strict=self.strict) == 1

    @property
    def summary(self) -> str:
        return batch.summary(self.results, len(self.suite.gates), self.violations)

    @property
    def exit_code(self) -> int:
        return batch.exit_code(self.results, self.violations, self.strict)

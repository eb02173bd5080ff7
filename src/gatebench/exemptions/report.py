"""The report object of a suite's exemptions: the inventory, the violations, and the warnings."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from gatebench.doubts.accepted import Acceptance, acceptances
from gatebench.exemptions.idle_patterns import idle_patterns
from gatebench.exemptions.inventory import Inventory
from gatebench.exemptions.markers import Marker, MarkerUse
from gatebench.exemptions.violations import Violation, find_violations
from gatebench.suite.model import Gate, Suite
from gatebench.text import counted, listed, one_line

# Only `--since` loads it.
lazy from gatebench.exemptions.since import ExemptionChanges


class ExemptionsReport(Struct, frozen=True):
    """What a suite has excused, and what is wrong with it."""

    suite: Suite
    inventory: Inventory = Inventory()
    violations: tuple[Violation, ...] = ()
    # A warning for each pattern of the config that matches no file.
    idle_patterns: tuple[str, ...] = ()
    acceptances: tuple[Acceptance, ...] = ()
    # What was added and removed since a ref, if one was given.
    changes: ExemptionChanges | None = None
    # Whether each marker is still needed, if the markers were tried.
    marker_uses: Mapping[Marker, MarkerUse] | None = None

    @property
    def not_searched(self) -> list[str]:
        """A warning of the files that may hide a marker, if there are any."""
        if not self.inventory.skipped:
            return []
        paths = [entry.path for entry in self.inventory.skipped]
        return [one_line(f"not searched for markers: {listed(paths)}")]

    @property
    def warnings(self) -> list[str]:
        """All that fails nothing, and yet may make the suite check less than it seems to."""
        return [*self.suite.warnings, *self.idle_patterns, *self.not_searched]

    @property
    def unused_summary(self) -> str:
        if not self.marker_uses:
            return "unused: there was no marker to try"
        answers = [use.unused for use in self.marker_uses.values()]
        return (
            f"unused: {answers.count(True)} of {counted(len(answers), 'marker')}; "
            f"{answers.count(False)} needed, {answers.count(None)} could not be told"
        )

    @property
    def exit_code(self) -> int:
        uses = self.marker_uses or {}
        if self.violations or any(use.unused for use in uses.values()):
            return 1
        if self.marker_uses is not None and any(entry.unused for entry in self.acceptances):
            return 1
        return 0


def judge_exemptions(suite: Suite, inventory: Inventory, unaffected: Iterable[Gate] = ()) -> ExemptionsReport:
    """Reads files to find the violations and warnings. `unaffected` are the gates that `--since` left out."""
    return ExemptionsReport(
        suite,
        inventory,
        violations=tuple(find_violations(suite, inventory)),
        idle_patterns=tuple(idle_patterns(suite, inventory, unaffected)),
        acceptances=tuple(acceptances(suite.root, suite.gates.values())),
    )

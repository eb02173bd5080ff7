"""Orders a gate's controls for one mutant, so that the likeliest to kill it runs first."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from gatebench.proving.controls import Control
from gatebench.proving.site_probes import SiteProbes
from gatebench.proving.trials import ControlRun
from gatebench.sites.site import Site
from gatebench.suite.schema import Fault

_WORD = re.compile(r"\w{2,}")
_OUTPUT_READ = 2000


class ControlOrder:
    """It goes by the sites that a fault reaches, the words that it shares with one, and the kills so far."""

    def __init__(self, controls: Sequence[Control]) -> None:
        self._controls = controls
        self._probed: frozenset[Site] = frozenset()
        self._reached: dict[Control, frozenset[Site]] = {}
        self._words = {control: _words_of(control.fault) for control in controls if control.fault}
        self._kills: Counter[Control] = Counter()

    def note_run(self, control: Control, run: ControlRun, probes: SiteProbes) -> None:
        """Takes a fault's run with these probes. One that reaches none tells nothing."""
        self._probed = frozenset(probes.sites)
        if reached := probes.reached(run.probes):
            self._reached[control] = reached
        self._words[control].update(_WORD.findall(run.output[-_OUTPUT_READ:]))

    def note_kill(self, control: Control) -> None:
        self._kills[control] += 1

    def reaches(self, control: Control, site: Site) -> bool | None:
        """None if it is not known."""
        if site not in self._probed or control not in self._reached:
            return None
        return site in self._reached[control]

    def for_site(self, site: Site, unusable: Collection[Control]) -> list[Control]:
        """A fault that is known not to reach the site cannot kill its mutant, so only one such is run."""
        own_words = set(_WORD.findall(" ".join(site.clues[:2])))

        def rank(control: Control) -> tuple[int, ...]:
            if control.sort != "fault":
                return 1, control.sort != "command", -self._kills[control]
            # Where a gate stops at its first failure, the fault that gets least far fails there.
            shared_words = len(own_words & self._words[control])
            return 0, not self.reaches(control, site), len(self._reached.get(control, ())), -shared_words

        usable = [control for control in self._controls if control not in unusable]
        may_kill = [control for control in usable if self.reaches(control, site) is not False]
        if not any(control.fault for control in may_kill):
            may_kill += [control for control in usable if control.fault][:1]
        return sorted(may_kill, key=rank)


def _words_of(fault: Fault) -> set[str]:
    return set(_WORD.findall(" ".join([fault.name, fault.expect or "", *fault.paths, *fault.new_texts])))

"""Looks for a fault that kills the mutant of one site."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from gatebench.audit import complaints
from gatebench.audit.candidates import candidates, last_resorts
from gatebench.audit.candidates.aimed_edits import aimed_at
from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.fault_words import edit_lines
from gatebench.audit.found_faults import FoundFaults
from gatebench.audit.shrink import MOST_LINES_KEPT, smallest_fault
from gatebench.audit.splice_trials import SpliceTrials
from gatebench.audit.splices import Splice, by_path
from gatebench.audit.trials import Outcome, Trials
from gatebench.proving.faults import unmet_expectation
from gatebench.proving.site_probes import SiteProbes
from gatebench.proving.survivor_check import can_probe
from gatebench.running.result import Verdict
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.schema import Fault

# How often an edit is halved while another rule, or a crash, may keep the gate from getting to the site.
_HALVINGS_IF_AIMED = 4
_HALVINGS_IF_BLIND = 2
_LINES_READ = 300


class SiteSearch:
    """One gate's search, for any of `sites`. A fault that is found is added to `found`.

    Trials have a probe at every site, so an edit that is tried for one need not be run again for the next.
    """

    def __init__(
        self,
        trials: Trials,
        material: Material,
        found: FoundFaults,
        sources: GateSources,
        sites: Sequence[Site],
    ) -> None:
        # The verdicts that a fault may have.
        self.verdicts: Collection[Verdict] = (Verdict.REGRESSION,)
        # Whether a file may be deleted, emptied or broken.
        self.takes_last_resorts = True
        self._trials, self._material, self._found, self._sources = trials, material, found, sources
        self._probes = SiteProbes(sources, sites if can_probe() else ())
        # Those that the gate passes through even when it passes. To reach one of them shows nothing.
        self._always_reached: frozenset[Site] = frozenset()
        self._blind: list[Candidate] = []
        self._more_blind = chain(candidates(material), last_resorts(material))
        self._whole: dict[str, Outcome] = {}
        self._last_run = 0

    async def prepare(self) -> None:
        clean = await self._trials.run(sources=self._probes.files)
        if not clean.passes:  # it checks its own source, and the probes break a rule
            self._probes = SiteProbes(self._sources, ())
        self._always_reached = self._probes.reached(clean.probes)
        self._edits = SpliceTrials(self._trials, self._material.originals, self._probes.files)

    async def killer_among(self, faults: Sequence[Fault], site: Site) -> Fault | None:
        """One of these faults that holds, and no longer does with the site's mutant."""
        reaching = []
        for fault in faults:
            outcome = await self._run_whole(fault)
            if not outcome.result or unmet_expectation(fault, outcome.result):
                continue
            if site not in self._probes.sites or site in self._probes.reached(outcome.probes):
                reaching.append((len(outcome.probes), fault))
        for _, fault in sorted(reaching, key=lambda pair: pair[0]):
            silenced = await self._run_mutant(fault, site)
            if (
                silenced.result
                and not silenced.result.cut_short
                and unmet_expectation(fault, silenced.result)
            ):
                return fault
        return None

    async def find(self, site: Site, most_runs: int) -> bool:
        """Returns whether it has found one."""
        self._last_run = self._trials.runs + most_runs
        known_to_work = [one.fault.state for one in self._found.faults[:1]]
        for state in dict.fromkeys([*known_to_work, *self._trials.git_states]):
            self._edits.state = state
            aimed = await asyncio.to_thread(list, aimed_at(site, self._material))
            for candidate in aimed:
                if await self._try(candidate, site, _HALVINGS_IF_AIMED):
                    return True
            blind = self._blind_candidates()
            while not self._is_spent and (candidate_or_none := await asyncio.to_thread(next, blind, None)):
                if await self._try(candidate_or_none, site, _HALVINGS_IF_BLIND):
                    return True
            if self._found.faults:  # so the gate sees edits in this state
                break
        return False

    @property
    def _is_spent(self) -> bool:
        return self._trials.is_spent or self._trials.runs >= self._last_run

    def _blind_candidates(self) -> Iterator[Candidate]:
        """Those for any gate. Each is made once."""
        yield from list(self._blind)
        for candidate in self._more_blind:
            self._blind.append(candidate)
            yield candidate

    async def _try(self, candidate: Candidate, site: Site, halvings: int) -> bool:
        if self._is_spent or not (candidate.splices or (candidate.fault and candidate.fault.paths)):
            return False
        if candidate.is_last_resort and not self.takes_last_resorts:
            return False
        if candidate.fault:
            return await self._try_whole_files(replace(candidate.fault, state=self._edits.state), site)
        outcome = await self._edits.run(candidate.splices)
        if await self._hits(site, self._edits.as_fault(candidate.splices), outcome):
            if await self._make_a_fault(candidate, site):
                return True
        elif outcome.passes or not halvings:
            return False
        for part in _parts_of(candidate, outcome):
            if halvings and await self._try(part, site, halvings - 1):
                return True
        return False

    async def _hits(self, site: Site, fault: Fault, outcome: Outcome) -> bool:
        """Whether the site has a part in the gate's answer to the edit."""
        if outcome.result is None or outcome.result.verdict not in self.verdicts:
            return False
        if site in self._probes.sites:
            if site not in self._probes.reached(outcome.probes):
                return False
            if site not in self._always_reached:
                return True
        if outcome.is_red and not complaints.is_caught(outcome):
            return False
        silenced = await self._run_mutant(fault, site)
        return _changes_verdict(outcome, silenced) or bool(complaints.lost_lines(outcome, silenced))

    async def _make_a_fault(self, candidate: Candidate, site: Site) -> bool:
        async def hits(splices: Sequence[Splice], outcome: Outcome) -> bool:
            return await self._hits(site, self._edits.as_fault(splices), outcome)

        shrinker = await self._edits.shrunk(candidate.splices, hits)
        await shrinker.make_lasting(self._material.targets)
        if candidate.has_own_words:
            await shrinker.use_harmless_text()
        if candidate.is_from_history:
            await shrinker.trim_words()
        fault = self._edits.as_fault(shrinker.splices, is_to_keep=True)
        is_small = len(edit_lines(fault)) <= MOST_LINES_KEPT
        return is_small and await self._confirm(fault, site, is_from_history=candidate.is_from_history)

    async def _try_whole_files(self, fault: Fault, site: Site) -> bool:
        async def holds(smaller: Fault) -> Outcome | None:
            outcome = Outcome() if self._trials.is_spent else await self._run_whole(smaller)
            return outcome if await self._hits(site, smaller, outcome) else None

        if smallest := await smallest_fault(fault, holds):
            return await self._confirm(smallest[0], site)
        # With several files broken, the gate may stop at another.
        if len(fault.paths) > 1 and not (await self._run_whole(fault)).passes:
            for path in fault.paths:
                if not self._is_spent and await self._try_whole_files(fault.only([path]), site):
                    return True
        return False

    async def _confirm(self, fault: Fault, site: Site, *, is_from_history: bool = False) -> bool:
        red = await self._trials.run(fault, is_fresh=True)
        if red.result is None or red.result.verdict not in self.verdicts:
            return False
        silenced = await self._run_mutant(fault, site)
        fault = replace(fault, verdict=red.result.verdict.value)
        lost = None if _changes_verdict(red, silenced) else silenced
        return await self._found.confirm_for_site(fault, red, lost, is_from_history=is_from_history)

    async def _run_whole(self, fault: Fault) -> Outcome:
        if repr(fault) not in self._whole:
            self._whole[repr(fault)] = await self._trials.run(fault, sources=self._probes.files)
        return self._whole[repr(fault)]

    async def _run_mutant(self, fault: Fault, site: Site) -> Outcome:
        return await self._trials.run(
            fault, sources={site.path: site.mutation.applied_to(self._sources.content[site.path])}
        )


def _parts_of(candidate: Candidate, outcome: Outcome) -> list[Candidate]:
    """The files of which the gate says nothing, and then the others. Else the halves."""
    named = {
        path
        for path in by_path(candidate.splices)
        if any(complaints.names(line, path) for line in outcome.new_lines[-_LINES_READ:])
    }
    parts = [
        tuple(one for one in candidate.splices if (one.path in named) == is_named)
        for is_named in (False, True)
    ]
    return [replace(candidate, splices=part) for part in parts] if all(parts) else candidate.halves()


def _changes_verdict(red: Outcome, silenced: Outcome) -> bool:
    if not red.result or not silenced.result or silenced.result.cut_short:
        return False
    return silenced.result.verdict != red.result.verdict

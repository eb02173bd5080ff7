"""The part of an audit that looks for a fault for each of a gate's rules."""

import asyncio

from gatebench.audit.candidates.candidate import Material
from gatebench.audit.found_faults import FoundFaults
from gatebench.audit.results import RuleProof
from gatebench.audit.site_search import SiteSearch
from gatebench.audit.trials import Trials
from gatebench.proving.listing import list_mutants, says_it_could_not_look
from gatebench.sites.gate_sources import GateSources, find_sources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate
from gatebench.suite.schema import Exemptions

# An `exit` that no fault has killed is most often for a wrong argument or a missing tool. It gets fewer runs.
_RUNS_FOR_A_RULE = 80
_RUNS_FOR_AN_EXIT = 12


class RuleFaults:
    def __init__(
        self, trials: Trials, material: Material, found: FoundFaults, exemptions: Exemptions
    ) -> None:
        self._trials, self._material, self._found, self._exemptions = trials, material, found, exemptions
        self._search: SiteSearch | None = None
        self._sites: list[Site] | None = None

    async def _prepare(self) -> list[Site]:
        if self._sites is None:
            gate, root = self._material.gate, self._material.targets.root
            sources = await asyncio.to_thread(find_sources, root, gate)
            self._sites = await asyncio.to_thread(_sites_to_prove, gate, sources, self._exemptions)
            if self._sites:
                self._search = SiteSearch(self._trials, self._material, self._found, sources, self._sites)
                await self._search.prepare()
        return self._sites

    async def first_fault(self) -> None:
        """For a gate that no other edit has turned red."""
        for site in await self._prepare():
            if not self._found.faults and site.kind != "status":
                await self._find(site)

    async def prove_each(self, *, may_search: bool = True) -> tuple[RuleProof, ...]:
        proofs = []
        for site in await self._prepare():
            assert self._search
            faults = [shown.fault for shown in self._found.faults]
            killer = None if self._trials.is_spent else await self._search.killer_among(faults, site)
            if killer is None and may_search and await self._find(site):
                killer = self._found.faults[-1].fault
            proofs.append(RuleProof(site.path, site.line, site.kind, killer.name if killer else None))
        return tuple(sorted(proofs, key=lambda proof: (proof.path, proof.line)))

    async def _find(self, site: Site) -> bool:
        assert self._search
        # That a gate notices a missing file must not be all that proves it.
        self._search.takes_last_resorts = bool(self._found.faults)
        return await self._search.find(site, _RUNS_FOR_AN_EXIT if site.kind == "status" else _RUNS_FOR_A_RULE)


def _sites_to_prove(gate: Gate, sources: GateSources, exemptions: Exemptions) -> list[Site]:
    """Rules first. Any fault at all proves an `exit(main())`, so that is left out."""
    sites = []
    for site, mutant in list_mutants(sources, exemptions).items():
        # In shell, a check that is the last command is wiring too.
        only_hands_on = site.kind == "wiring" and (
            site.language != "shell" or "exit" in mutant.before.split()
        )
        if not only_hands_on and mutant.accepted is None and not says_it_could_not_look(gate, mutant):
            sites.append(site)
    return sorted(sites, key=lambda site: site.kind == "status")

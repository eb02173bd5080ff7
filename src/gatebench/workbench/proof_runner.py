"""Runs a live gate's controls and mutants, and hands each result to the gate's state."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import msgspec

from gatebench.commands.code_index import CodeIndex
from gatebench.proving.controls import controls_of
from gatebench.proving.gate_runner import create_runner
from gatebench.proving.hollow import mark_hollow
from gatebench.proving.listing import list_mutants
from gatebench.proving.mutant_tester import MutantTester
from gatebench.proving.prove import prove_control
from gatebench.proving.record import Fingerprints, proof_paths, site_keys
from gatebench.proving.results import ControlResult, Mutant, updated_results
from gatebench.repo.files import content_of
from gatebench.sites.gate_sources import GateSources, find_sources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import Fault
from gatebench.trials.runner import TrialRunner
from gatebench.trials.session import TrialSession
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.proof import LiveProof, ProofFiles
from gatebench.workbench.suite_state import SuiteState


def read_proof_files(suite: Suite, proof: LiveProof) -> ProofFiles:
    """Reads and parses a gate's sources and controls. It is for a thread."""
    root, gate = suite.root, proof.gate
    if proof.files and not proof.is_outdated and _is_unchanged(root, proof.files.sources):
        sources = proof.files.sources
    else:
        sources = find_sources(root, gate)
    index = CodeIndex(root)
    paths = proof_paths(index, gate)
    mutants = list_mutants(sources, suite.exemptions)
    # The exits come first. While they are unguarded, so is every rule.
    keyed = sorted(site_keys(mutants).items(), key=lambda pair: pair[0].kind == "rule")
    sites = {key: (site, mutants[site]) for site, key in keyed}
    return ProofFiles(sources, tuple(paths), Fingerprints.of(index, gate, sources, paths), sites)


def _is_unchanged(root: Path, sources: GateSources) -> bool:
    return all(content_of(root / path) == sources.content.get(path) for path in sources.paths)


class ProofRunner:
    """It keeps the last tester, so that a second mutant does not run the unmutated controls again."""

    def __init__(self, live: SuiteState, session: TrialSession) -> None:
        self._live = live
        self._session = session
        # One is enough, and each holds a snapshot of the whole tree.
        self._last_tester: MutantTester | None = None

    async def run_controls(self, state: GateState) -> None:
        """Does what `gatebench prove` does. The gate's files must have been read."""
        tester = await self._new_tester(state)
        results = await tester.control_results()
        state.keep_controls(await mark_hollow(tester.runner, state.gate, results))

    async def try_sites(self, state: GateState, keys: Sequence[str]) -> None:
        """Does what `gatebench mutate` does for these sites. The gate's files must have been read."""
        sites = [state.proof.sites[key].site for key in keys]
        state.begin_mutants(keys)
        tester = self._reusable_tester(state)
        if tester and await self._try_sites_while_comparing(state, tester, sites):
            return
        tester = await self._new_tester(state)
        await self._keep_control_results(state, tester)
        state.end_mutants(await tester.try_sites(sites, state.keep_mutant), tester.unusable)

    async def try_fault(
        self, state: GateState, fault: Fault, site_key: str | None
    ) -> tuple[ControlResult, Mutant | None]:
        """Tries the fault as the gate's only control, and keeps nothing. One that fails gets no mutant."""
        gate = msgspec.structs.replace(state.gate, faults=(fault,), controls=(), needs=(), tools=())
        runner = await self._create_runner()
        result = await prove_control(runner, gate, controls_of(gate)[0])
        proof = state.proof
        if not result.ok or site_key not in proof.sites:
            return result, None
        tester = await self._make_tester(runner, gate, proof.read_files.sources)
        (mutant,) = await tester.try_sites([proof.sites[site_key].site])
        return result, mutant

    async def _create_runner(self) -> TrialRunner:
        return await create_runner(self._session, self._live.suite.gates.values())

    async def _make_tester(self, runner: TrialRunner, gate: Gate, sources: GateSources) -> MutantTester:
        # Making one parses the sources for markers.
        exemptions = self._live.suite.exemptions
        return await asyncio.to_thread(MutantTester, runner, gate, sources, exemptions)

    async def _new_tester(self, state: GateState) -> MutantTester:
        tester = await self._make_tester(
            await self._create_runner(), state.gate, state.proof.read_files.sources
        )
        self._last_tester = tester
        return tester

    def _reusable_tester(self, state: GateState) -> MutantTester | None:
        """The last tester, if it is this gate's. A control that it found unusable must be tried afresh."""
        tester = self._last_tester
        if tester is None or tester.unusable:
            return None
        if (tester.gate, tester.sources) != (state.gate, state.proof.read_files.sources):
            return None
        return tester

    async def _keep_control_results(self, state: GateState, tester: MutantTester) -> None:
        results = await tester.control_results()
        state.keep_controls(updated_results(state.proof.current_controls, results))

    async def _try_sites_while_comparing(
        self, state: GateState, tester: MutantTester, sites: Sequence[Site]
    ) -> bool:
        """Try the sites on the tester's snapshot while that is compared with the tree, which saves the wait.

        The results count only if the two are the same. Return whether they are.
        """
        held_back: list[Mutant] = []
        is_current = False

        def on_mutant(mutant: Mutant) -> None:
            if is_current:
                state.keep_mutant(mutant)
            else:
                held_back.append(mutant)

        async with asyncio.TaskGroup() as group:
            trying = group.create_task(tester.try_sites(sites, on_mutant))
            if not await asyncio.to_thread(tester.runner.is_current):
                trying.cancel()
                return False
            await self._keep_control_results(state, tester)
            is_current = True
            for mutant in held_back:
                state.keep_mutant(mutant)
        state.end_mutants(trying.result(), tester.unusable)
        return True

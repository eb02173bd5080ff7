"""Suggests a fault for one gate: the user's own red edit, or one that kills a survivor, or any at all."""

import asyncio
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatebench.audit.candidates.candidate import Material
from gatebench.audit.fault_words import FROM_HISTORY
from gatebench.audit.found_faults import FoundFaults
from gatebench.audit.gate_audit import get_skip_reason
from gatebench.audit.red_edit import RedEdit
from gatebench.audit.results import ShownFault
from gatebench.audit.search import Search
from gatebench.audit.site_search import SiteSearch
from gatebench.audit.splices import Originals
from gatebench.audit.targets import Targets
from gatebench.audit.trials import Trials
from gatebench.commands.code_index import CodeIndex
from gatebench.proving.gate_runner import create_runner
from gatebench.repo.files import list_files
from gatebench.running.result import Result, Verdict
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate
from gatebench.suite.own_files import OwnFiles
from gatebench.suite.schema import Fault
from gatebench.text import counted
from gatebench.trials.session import TrialSession

_BUDGET = 45.0
_MOST_RUNS = 250
_ANSWERS = (Verdict.REGRESSION, Verdict.UNMEASURABLE)


class Suggestion(Struct, frozen=True):
    """A fault that has been shown to hold, or else why there is none."""

    shown: ShownFault | None = None
    why_not: str = ""
    # For a fault that is the user's own edit: what takes that edit out of the working tree.
    undoing: Fault | None = None
    # Edits were tried, and none of them killed the mutant.
    seems_unreachable: bool = False
    # The name of a fault of the gate's that kills it, so that no other is needed.
    killed_by: str | None = None


class Aim(Struct, frozen=True):
    """The site whose mutant a fault is to kill."""

    sources: GateSources
    site: Site
    # The gate's faults have changed since the mutant was tried.
    is_stale: bool


async def suggest_fault(session: TrialSession, gate: Gate, aim: Aim | None) -> Suggestion:
    if reason := get_skip_reason(gate):
        return Suggestion(why_not=f"{reason}, and a search runs it many times")
    root, trials = session.root, Trials(await create_runner(session, [gate]), gate, _BUDGET)
    first = await trials.first_run()
    if first.denial:
        return Suggestion(why_not=first.reason)
    own, found = OwnFiles(CodeIndex(root), gate), FoundFaults(trials, gate.faults)
    if first.verdict in _ANSWERS:
        why = await RedEdit(root, own, trials, found).record() or _known_as(found, gate)
        return Suggestion(why_not=why) if why else Suggestion(found.faults[-1], undoing=trials.base)
    if first.verdict != Verdict.PASS:
        return Suggestion(why_not=f"it is {first.verdict} ({first.reason})")
    material = await asyncio.to_thread(_material, root, gate, own, first)
    suggestion = await (_for_site(trials, material, found, aim) if aim else _any_new(trials, material, found))
    if suggestion.shown and suggestion.shown.is_from_history:
        return Suggestion(why_not=f"an edit turns it red, but {FROM_HISTORY}")
    return suggestion


def _known_as(found: FoundFaults, gate: Gate) -> str | None:
    for fault in gate.faults:
        if replace(fault, name="") == replace(found.faults[-1].fault, name=""):
            return f"your edit is its fault '{fault.name}' already"
    return None


def _material(root: Path, gate: Gate, own: OwnFiles, first: Result) -> Material:
    targets = Targets(root, gate, own, first.reads.trace, frozenset(list_files(root)))
    return Material(gate, targets, Originals(root))


async def _for_site(trials: Trials, material: Material, found: FoundFaults, aim: Aim) -> Suggestion:
    search = SiteSearch(trials, material, found, aim.sources, [aim.site])
    search.verdicts = _ANSWERS
    await search.prepare()
    if aim.is_stale and (killer := await search.killer_among(material.gate.faults, aim.site)):
        return Suggestion(killed_by=killer.name)
    if await search.find(aim.site, _MOST_RUNS):
        return Suggestion(found.faults[-1])
    return Suggestion(
        why_not=f"no edit killed the mutant in {counted(trials.runs, 'run')}", seems_unreachable=True
    )


async def _any_new(trials: Trials, material: Material, found: FoundFaults) -> Suggestion:
    """One of which the gate complains in other words than of the faults that it has."""
    for fault in material.gate.faults:
        await found.take_if_it_holds(ShownFault(fault, ""))
    known = len(found.faults)
    await Search(trials, material, found).one_more_fault()
    if len(found.faults) > known:
        return Suggestion(found.faults[known])
    which = "in a new way " * bool(known)
    return Suggestion(why_not=f"no edit turned it red {which}in {counted(trials.runs, 'run')}")

"""Proposes gates: from a registry, from CI, from pre-commit's hooks and by name, in that order of trust."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gatebench import limits
from gatebench.commands.scripts import scripts_named
from gatebench.discovery import scripts
from gatebench.discovery.by_name import ScriptFinder, task_gates
from gatebench.discovery.ci import read_jobs
from gatebench.discovery.ci_checks import ci_checks, distinct
from gatebench.discovery.controls import ControlFinder
from gatebench.discovery.details import with_details
from gatebench.discovery.excuses import own_excuses
from gatebench.discovery.human_blocks import with_blocks
from gatebench.discovery.identity import signature, subjects
from gatebench.discovery.known_commands import find_known_commands
from gatebench.discovery.proposal import Discovery, Proposal
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.start_commands import StartCommands
from gatebench.discovery.steps.names import slug
from gatebench.discovery.steps.needs import Needs
from gatebench.suite.registry import USUAL_PLACES, parse_registry, unique_id
from gatebench.text import listed

SEARCHED = (
    "the files of GitHub, GitLab and other CI systems, hooks in .pre-commit-config.yaml, a registry "
    "(gates.registry, scripts/gates.registry), and scripts and tasks named check_*, "
    "check-*, verify*, validate* or lint*"
)
_RUNS_THE_SUITE = re.compile(
    r"(?m)(^|[;&|(]|\b(run|exec|then|if|m|0|uvx) )[ \t]*[\w./]*gatebench +(-C +\S+ +)?"
    r"(run|watch|prove|mutate|audit|review|init|coverage)\b"
)


def discover(root: Path) -> Discovery:
    """The gates to propose for the repository at `root`. It reads files, and runs none of them."""
    return Search(SearchedFiles(root)).everything()


class Search:
    """One search of one repository."""

    def __init__(self, files: SearchedFiles) -> None:
        self._files = files
        self._needs = Needs(files)
        self._jobs = read_jobs(files)
        self._registry = self._find_registry()
        registered = list(self._from_registry())
        of_ci = ci_checks(files, self._needs, self._jobs)
        gates, self._ci_only, self._scripts_of_ci = of_ci.gates, of_ci.ci_only, of_ci.scripts
        if unknown := [f"{name} ({place})" for name, place in files.passed_over.items()]:
            files.notes.append(f"passed over, as not known to be checks: {listed(unknown, 6)}")
        self._has_ci = any(gate.job for gate in gates) or any(check.job for check in self._ci_only)
        self._gates = registered + self._other_than(registered, gates)

    def in_ci(self) -> Discovery:
        """What CI runs, with the ids that `everything` gives it. It is quicker, as it seeks no controls."""
        return self._discovery(self._named(self._gates))

    def everything(self) -> Discovery:
        files = self._files
        known = find_known_commands(files, self._jobs)
        starts = StartCommands(files, known)
        taken = {gate.script for gate in self._gates if gate.script} | self._scripts_of_ci
        for gate in self._gates:
            taken.update(script.path for script in scripts_named(files.root / (gate.dir or ""), gate.run))
        finder = ScriptFinder(files, self._needs, known, starts, has_ci=self._has_ci)
        gates = self._gates + finder.gates(taken)
        tasks = distinct(files, list(task_gates(files, self._needs, has_ci=self._has_ci)))
        gates += self._other_than(gates, [gate for gate in tasks if gate.script not in self._scripts_of_ci])
        controls = ControlFinder(files, known, starts)
        gates = with_blocks(files, [with_details(files, controls, gate) for gate in self._named(gates)])
        return replace(self._discovery(gates), exemptions=own_excuses(files, gates))

    def _discovery(self, gates: list[Proposal]) -> Discovery:
        notes, unread = list(dict.fromkeys(self._files.notes)), list(dict.fromkeys(self._files.unread))
        return Discovery(
            _in_reading_order(gates), SEARCHED, notes, self._registry, self._ci_only, unread=unread
        )

    def _other_than(self, known: list[Proposal], found: list[Proposal]) -> list[Proposal]:
        """Those of `found` whose script or tool no `known` gate runs."""
        scripts_run = {gate.script for gate in known if gate.script}
        tools = {subjects(signature(self._files, gate.run, gate.dir)) for gate in known}
        return [
            gate
            for gate in found
            if gate.script not in scripts_run
            and subjects(signature(self._files, gate.run, gate.dir)) not in tools
        ]

    def _named(self, found: list[Proposal]) -> list[Proposal]:
        """With an id of its own for each, and without those that cannot be gates."""
        if endless := [gate for gate in found if self._runs_the_suite(gate)]:
            names = listed([gate.id for gate in endless])
            self._files.notes.append(f"left out, as it would run itself without end: {names}")
            found = [gate for gate in found if gate not in endless]
        if len(found) > limits.GATES:
            self._files.note_unread(f"left out {len(found) - limits.GATES} gates past the limit")
        gates: dict[str, Proposal] = {}
        for gate in found[: limits.GATES]:
            gate_id = unique_id(told_from(gates.get(gate.id), gate), set(gates))
            gates[gate_id] = gate.with_id(gate_id)
        return list(gates.values())

    def _runs_the_suite(self, gate: Proposal) -> bool:
        """Whether the gate would start gatebench's own run of the suite."""
        code = scripts.code_in(self._files, gate.script) if gate.script else ""
        return not gate.registered and _RUNS_THE_SUITE.search(f"{gate.run}\n{gate.runs}\n{code}") is not None

    def _find_registry(self) -> str | None:
        places = [place for place in USUAL_PLACES if self._files.has(place)]
        self._files.notes += [f"left out {place}: a suite has one registry" for place in places[1:]]
        return places[0] if places else None

    def _from_registry(self) -> Iterator[Proposal]:
        if not self._registry:
            return
        root = self._files.root
        text = limits.read_text(root / self._registry, self._registry, limits.CONFIG_BYTES)
        for entry in parse_registry(text, self._registry, root):
            script = next((script.path for script in scripts_named(root, entry.command)), None)
            yield Proposal(
                entry.id, entry.label, entry.command, origin=self._registry, script=script, registered=True
            )


def _in_reading_order(gates: list[Proposal]) -> list[Proposal]:
    """By source, with what will be run and watched first."""
    groups: dict[str, list[Proposal]] = {}
    for gate in sorted(gates, key=lambda gate: (not gate.registered, not gate.ticked, gate.is_test)):
        groups.setdefault(gate.source, []).append(gate)
    return [gate for group in groups.values() for gate in group]


def told_from(namesake: Proposal | None, gate: Proposal) -> str:
    """The gate's id, with what sets it apart from its namesake: its folder, its job or a word."""
    if namesake is None:
        return gate.id
    if gate.dir and gate.dir != namesake.dir:
        return f"{gate.id}-{slug(os.path.basename(gate.dir))}"
    if gate.job and gate.job != namesake.job and (gate.is_test or "\n" in gate.run):
        return f"{gate.id}-{slug(gate.job.partition(': ')[2])}"
    words = [*gate.run.split(), *gate.env.values()]
    own = [
        slug(os.path.basename(word.rstrip("/'\"")))
        for word in words
        if word not in (*namesake.run.split(), *namesake.env.values())
    ]
    return "-".join([gate.id, *[word for word in own if word and word not in gate.id][:1]])

"""Collects the checks of all CI's jobs, each once, and the pre-commit hooks."""

from collections import Counter
from dataclasses import dataclass, replace

from gatebench.discovery import hooks
from gatebench.discovery.ci.model import Job
from gatebench.discovery.identity import signature, subjects
from gatebench.discovery.proposal import CiOnly, Proposal
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.steps.check import Check
from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.jobs import checks_of
from gatebench.discovery.steps.needs import Needs
from gatebench.discovery.steps.offers import offer_for
from gatebench.discovery.steps.roles import Role
from gatebench.text import counted

# How many gates one step of a matrix may become. Of a test suite, one is enough.
_MOST_VARIANTS = 8


@dataclass(frozen=True)
class CiChecks:
    gates: list[Proposal]
    ci_only: list[CiOnly]
    # All the scripts that those run.
    scripts: set[str]


def ci_checks(files: SearchedFiles, needs: Needs, jobs: list[Job]) -> CiChecks:
    offers: list[Proposal | CiOnly | None] = []
    hook_runs: list[Check] = []
    scripts: set[str] = set()
    rows = Counter(job.title for job in jobs)
    checks = [check for job in jobs for check in checks_of(files, job)]
    # A release repeats checks, which are better known by the jobs that run them for each change.
    for check in sorted(
        checks, key=lambda check: (bool(check.command.step.why_unticked), check.job_publishes)
    ):
        commands = [one for one in check.command.with_all_inner() if not one.inner]
        covered = [check.command] if check.command.step.why_unticked else check.command.with_all_inner()
        scripts.update(path for one in covered for path in one.scripts)
        own_runs = [one for one in commands if _runs_the_hooks(files, one)]
        hook_runs += [replace(check, command=one) for one in own_runs]
        if not own_runs or any(one.role >= Role.FIX and one not in own_runs for one in commands):
            offer = offer_for(files, needs, check)
            if isinstance(offer, Proposal):
                offer = replace(offer, is_of_a_matrix=rows[check.job.title] > 1)
            offers.append(offer)
    offers += hooks.hook_gates(files, needs, hook_runs)
    gates = _without_variants(distinct(files, [offer for offer in offers if isinstance(offer, Proposal)]))
    return CiChecks(
        gates, _each_once([offer for offer in offers if isinstance(offer, CiOnly)], gates), scripts
    )


def _runs_the_hooks(files: SearchedFiles, command: Command) -> bool:
    return not command.step.folder and files.has(hooks.CONFIG) and bool(hooks.hooks_asked_for(command.text))


def _each_once(checks: list[CiOnly], gates: list[Proposal]) -> list[CiOnly]:
    """Less those that are offered for another row of their matrix."""
    seen = {(gate.origin, gate.label) for gate in gates}
    kept = []
    for check in checks:
        keys = {(check.origin, check.name), (check.name, check.why)}
        if seen.isdisjoint(keys):
            kept.append(check)
        seen |= keys
    return kept


def distinct(files: SearchedFiles, gates: list[Proposal]) -> list[Proposal]:
    """Each check once, ticked if it is so anywhere. A fixer gives way to a checking call of the same tool."""
    checked = {subjects(signature(files, gate.run, gate.dir)) for gate in gates if not gate.is_fixer}
    by_meaning: dict[object, Proposal] = {}
    for gate in gates:
        calls = signature(files, gate.run, gate.dir)
        if gate.is_fixer and subjects(calls) in checked:
            continue
        code = gate.run + (files.text(gate.script) if gate.script else "")
        meaning = calls, frozenset((name, value) for name, value in gate.env.items() if name in code)
        if meaning not in by_meaning or (gate.ticked and not by_meaning[meaning].ticked):
            by_meaning[meaning] = gate
    return list(by_meaning.values())


def _without_variants(gates: list[Proposal]) -> list[Proposal]:
    totals = Counter((gate.origin, gate.id) for gate in gates if gate.is_of_a_matrix)
    seen: Counter[tuple[str, str]] = Counter()
    kept = []
    for gate in gates:
        key, most = (gate.origin, gate.id), 1 if gate.is_test else _MOST_VARIANTS
        seen[key] += 1
        if totals[key] > most and seen[key] == 1:
            others = counted(totals[key] - most, "more variant")
            gate = replace(
                gate, cautions=(*gate.cautions, f"the matrix at {gate.origin} runs {others} of it")
            )
        if seen[key] <= most or not gate.is_of_a_matrix:
            kept.append(gate)
    return kept

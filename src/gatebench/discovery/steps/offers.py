"""Makes a gate of a job's check, or says why only CI can run it."""

import re
from dataclasses import replace
from functools import partial
from itertools import chain

from gatebench.discovery.proposal import CiOnly, Proposal
from gatebench.discovery.scripts import code_in
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.steps.check import Check
from gatebench.discovery.steps.command import describe
from gatebench.discovery.steps.gate_text import as_ci_starts_it, is_plain, joined_text, without_its_report
from gatebench.discovery.steps.names import id_for, label_for
from gatebench.discovery.steps.needs import Needs
from gatebench.discovery.steps.obstacles import reasons_for_ci_only, why_unticked
from gatebench.discovery.steps.roles import Role
from gatebench.discovery.steps.variables import kept_variables, what_only_ci_has
from gatebench.suite.gate_code import task_files

_ASKS_FOR_CI = re.compile(
    r"""\$[{(]?CI\b|(environ|getenv|ENV)\W+(get\W+)?CI["']|["']CI["'] in os|env\.CI\b|ifn?def CI\b"""
)
_LEAVES_FILES = "it may leave files, which CI does not mind"


def offer_for(files: SearchedFiles, needs: Needs, check: Check) -> Proposal | CiOnly | None:
    """None for what only CI can run, and may be no check."""
    check = _without_its_report(files, check)
    command, step, run = check.command, check.command.step, joined_text(check.parts)
    everything = [one for part in check.parts for one in part.with_all_inner()]
    scripts = list(dict.fromkeys(path for one in everything for path in one.scripts))
    code = "\n".join([run, *(one.text for one in everything), *(code_in(files, path) for path in scripts)])
    for part in check.preparation:
        step = replace(
            step,
            env={**part.step.env, **step.env},
            own_variables=step.own_variables | part.step.own_variables,
        )
    gate_id, is_test = id_for(command, check.preparation), command.role == Role.TEST
    label = label_for(command, gate_id) if check.is_whole_step else gate_id
    may_read_any = is_test or not (command.is_well_known or scripts)
    why = what_only_ci_has(step, run, code, may_read_any=may_read_any)
    if why := step.why_only_ci or why or next(reasons_for_ci_only(files, check), None):
        is_about_the_build = command.is_inline and re.search(r"needs (needs|steps|job)\.", why)
        if command.role == Role.UNKNOWN or is_about_the_build:
            return None
        return CiOnly(label, step.place, check.job.title, why)
    variables = kept_variables(step, partial(_is_named, files, code, scripts), is_a_test=is_test)
    if check.job.is_of_ci and _ASKS_FOR_CI.search("\n".join([code, *map(files.text, task_files(run))])):
        variables = {"CI": "true"} | variables
    paths = {name: value for name, value in variables.items() if "$PWD" in value}
    is_about_changes = any(one.compares_the_tree or one.fixes for one in everything)
    is_isolated = is_about_changes or any(part.writes for part in check.parts)
    return Proposal(
        gate_id,
        label,
        as_ci_starts_it(needs, check.parts, paths),
        origin=step.place,
        job=check.job.title if check.job.is_of_ci else "",
        script=next(iter(command.scripts or (scripts if len(scripts) == 1 else ())), None),
        shell="sh" if is_plain(run) else "bash",
        env={name: value for name, value in variables.items() if name not in paths},
        dir=step.folder or None,
        isolated=is_isolated,
        accept={"wrote": _LEAVES_FILES} if is_isolated and not is_about_changes else {},
        watch=not is_test,
        why_unticked=why_unticked(files, needs, check, code),
        is_test=is_test,
        is_fixer=command.role == Role.FIX,
    )


def _without_its_report(files: SearchedFiles, check: Check) -> Check:
    command = check.command
    text = without_its_report(command.text)
    if check.preparation or text == command.text:
        return check
    plain = describe(files, text, command.step)
    writes = any(one.writes for one in command.inner) if command.inner else plain.writes
    return replace(check, command=replace(command, text=text, writes=writes, outside=plain.outside))


def _is_named(files: SearchedFiles, code: str, scripts: list[str], variable: str) -> bool:
    """Whether the code names the variable, or a file that its scripts load does."""
    texts = chain([code], (files.text(path) for script in scripts for path in files.loaded_by(script)))
    return any(variable in text and re.search(rf"\b{variable}\b", text) for text in texts)

"""Completes a proposed gate from its script: its controls, sources, errors and whether to watch it."""

import re
from dataclasses import replace

from gatebench.commands.scripts import Script, scripts_named
from gatebench.discovery import scripts
from gatebench.discovery.controls import ControlFinder
from gatebench.discovery.proposal import Proposal
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.languages.all_languages import language_of
from gatebench.sites.gate_sources import find_script_sites
from gatebench.suite.load import started_in

_MAY_RAISE = r"\b(raise|throw|subprocess|child_process|execa)\b"


def with_details(files: SearchedFiles, controls: ControlFinder, gate: Proposal) -> Proposal:
    if gate.is_test:
        return gate
    if script := gate.script:
        gate = _with_what_its_sites_show(files, gate, script)
        if not gate.dir:
            gate = replace(gate, controls=controls.controls_for(script, gate.run))
        if script not in [named.path for named in scripts_named(files.root, started_in(gate.dir, gate.run))]:
            gate = replace(gate, sources=(script,))
    if slow := _slow_program(files, gate):
        return replace(gate, watch=False, cautions=(*gate.cautions, f"it calls {slow}, so it is not watched"))
    return gate


def _with_what_its_sites_show(files: SearchedFiles, gate: Proposal, path: str) -> Proposal:
    """Any command of a shell script may fail it, so those are not looked at."""
    language = language_of(files.root / path)
    is_a_guess = gate.origin == path
    if language in (None, "shell") or not (is_a_guess or re.search(_MAY_RAISE, files.text(path))):
        return gate
    if files.is_an_application(path):
        return gate
    found = find_script_sites(files.root, Script(path, language))
    cautions = [note for note in found.notes if "`raises`" in note]
    if is_a_guess and not found.sites:
        cautions.append("no failing exit was found in it: see whether it is a gate at all")
    return replace(gate, raises=tuple(found.raises), cautions=(*gate.cautions, *cautions))


def _slow_program(files: SearchedFiles, gate: Proposal) -> str | None:
    slow = scripts.slow_program_in_shell(gate.run)
    if slow or not gate.script:
        return slow
    if language_of(files.root / gate.script) == "shell":
        return scripts.slow_program_in_shell(files.text(gate.script))
    return scripts.slow_program_in_code(files.text(gate.script))

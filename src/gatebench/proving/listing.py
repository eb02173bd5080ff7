"""Lists a gate's mutants before they are tried, and drafts the fault that a survivor calls for."""

import json
import re
from collections import Counter

from gatebench.exemptions.markers import find_markers
from gatebench.proving.results import Mutant
from gatebench.proving.survivor_markers import SURVIVOR_RULE
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate
from gatebench.suite.schema import Exemptions
from gatebench.suite.toml_text import key_text


def list_mutants(sources: GateSources, exemptions: Exemptions) -> dict[Site, Mutant]:
    """The mutant of each site, with no outcome yet."""
    accepted = _accepted_lines(sources, exemptions)
    mutants = {}
    for site in sources.sites:
        before, after = sources.changed_lines(site)
        mutants[site] = Mutant(
            path=site.path,
            line=site.line,
            column=site.column,
            kind=site.kind,
            before=before,
            after=after,
            accepted=accepted.get((site.path, site.line)),
        )
    return mutants


def _accepted_lines(sources: GateSources, exemptions: Exemptions) -> dict[tuple[str, int], str]:
    """The reason of each survivor marker, by the path and line that it excuses."""
    reasons: dict[tuple[str, int], str] = {}
    for path in {site.path for site in sources.sites}:
        for marker in find_markers(path, sources.content[path], exemptions):
            if marker.rule == SURVIVOR_RULE and marker.reason:
                reasons.setdefault((path, marker.excused_line), marker.reason)
    return reasons


def fault_to_fill_in(gate: Gate, mutant: Mutant) -> str:
    """The TOML of a fault that would kill the mutant, with capitals where the user must fill it in."""
    name = json.dumps(f"reaches {mutant.path}:{mutant.line}", ensure_ascii=False)
    lines = [f"[[gates.{key_text(gate.id)}.faults]]", f"name = {name}"]
    if says_it_could_not_look(gate, mutant):
        lines.append('delete = ["WHAT THE GATE MUST READ"]  # or write, append, replace')
        lines.append('verdict = "UNMEASURABLE"')
    else:
        lines.append('write = { "PATH" = "TEXT THAT THE GATE MUST REFUSE" }  # or append, replace, delete')
    lines.append('expect = "WHAT THE GATE THEN PRINTS"')
    return "\n".join(lines)


def says_it_could_not_look(gate: Gate, mutant: Mutant) -> bool:
    """Whether the status that the mutant takes away reads as one of the gate's `unmeasurable`."""
    removed_words = Counter(re.findall(r"\w+", mutant.before)) - Counter(re.findall(r"\w+", mutant.after))
    codes = [str(code) for code in gate.unmeasurable]
    return any(word in codes or "UNMEASURABLE" in word.upper() for word in removed_words)

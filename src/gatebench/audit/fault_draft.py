"""Guesses a fault from the code around a site, without running anything. It fills the form."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from gatebench.audit.site_clues import SiteClues
from gatebench.proving.listing import says_it_could_not_look
from gatebench.proving.results import Mutant
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate
from gatebench.suite.schema import Fault

_QUOTED = re.compile(r""""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`\n]*)`""")
_PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|\$\([^)]*\)|\$\w+|%\w|\\.")
_OPENS_A_BRANCH = re.compile(r"\s*(\} *)?(if|elif|else|for|while|except|catch|def|function|case)\b")
_OPTION = re.compile(r"""(?<![\w-])(--[a-z][\w-]+)["' \]]|\b(?:args|opts|options)\.([a-z]\w+)\b(?!\()""")
_VARIABLE = re.compile(
    r"""(?:environ(?:\.get\(|\[)|getenv\()["'](\w+)|process\.env\.(\w+)|\$\{?([A-Z][A-Z_\d]+)"""
)
_LINES_AROUND = 6
_SHORTEST_EXPECT = 6


def draft_fault(gate: Gate, sources: GateSources, site: Site, mutant: Mutant, files: Sequence[str]) -> Fault:
    """`files` are those that the gate reads. A part that cannot be guessed is left empty."""
    clues = SiteClues(site)
    named = [path for word in clues.words for path in files if word in (path, os.path.basename(path))]
    path = next(iter([*named, *files]), "")
    source = sources.content[site.path].decode(errors="replace")
    fault = Fault(expect=_message_near(site, source))
    if says_it_could_not_look(gate, mutant):
        fault = replace(fault, verdict="UNMEASURABLE")
    nearest = "".join(site.clues[1:2])
    if option := _OPTION.search(f"{nearest} "):
        fault = replace(fault, args=(option[1] or f"--{option[2].replace('_', '-')}",))
    variables = ["".join(found) for found in _VARIABLE.findall(nearest)]
    fault = replace(fault, env={name: "1" for name in variables if f"{name}=" not in source})
    if not path or ((fault.args or fault.env) and not named):
        return fault
    if clues.asks_if_there or fault.verdict == "UNMEASURABLE":
        return replace(fault, delete=(path,))
    lines = [
        line for line in clues.lines() if line not in (path, os.path.basename(path), *fault.args, *fault.env)
    ]
    return replace(fault, append={path: next(iter(lines), "")})


def _message_near(site: Site, source: str) -> str | None:
    """The longest fixed part of the nearest sentence in the site's own branch."""
    lines, here = source.split("\n"), site.line - 1
    before = []
    for line in reversed(lines[max(0, here - _LINES_AROUND) : here + 1]):
        before.append(line)
        if _OPENS_A_BRANCH.match(line):
            break
    for text in ("".join(site.clues[:1]), "\n".join(before), "".join(lines[here + 1 : here + 2])):
        strings = ["".join(found) for found in _QUOTED.findall(text)]
        parts = [part.strip(" :;,(") for string in strings for part in _PLACEHOLDER.split(string)]
        if sentences := [part for part in parts if " " in part and len(part) >= _SHORTEST_EXPECT]:
            return max(sentences, key=len)
    return None

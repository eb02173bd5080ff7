"""A gate's sources and sites, whatever their language."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from gatebench.commands.calls import calls
from gatebench.commands.scripts import Script, scripts_of
from gatebench.languages.all_languages import language_of
from gatebench.languages.source_files import source_bytes
from gatebench.sites.site import ScriptSites, Site, why_unreadable
from gatebench.suite.model import Gate
from gatebench.text import listed

# How much of a line is shown on each side of a mutation. One line may hold thousands of sites.
_CONTEXT_BYTES = 1000


@dataclass(frozen=True)
class GateSources:
    """The files that a gate's status flows through, as they were when its sites were found."""

    paths: tuple[str, ...]
    content: dict[str, bytes]
    sites: tuple[Site, ...]
    notes: tuple[str, ...]

    def changed_lines(self, site: Site) -> tuple[str, str]:
        """The lines that the mutation touches, before and after. Of a very long line, the part around it."""
        source, splice = self.content[site.path], site.mutation
        left = source[max(0, splice.start - _CONTEXT_BYTES) : splice.start].rpartition(b"\n")[2]
        right = source[splice.end : splice.end + _CONTEXT_BYTES].partition(b"\n")[0]
        if len(left) == _CONTEXT_BYTES:
            left = f"…{left.decode(errors='ignore')}".encode()
        if len(right) == _CONTEXT_BYTES:
            right = f"{right.decode(errors='ignore')}…".encode()
        original = source[splice.start : splice.end]
        return _as_text(left + original + right), _as_text(left + splice.text + right)


def _as_text(lines: bytes) -> str:
    return lines.decode("utf-8-sig", errors="replace").replace("\r", "")


def find_sources(root: Path, gate: Gate, stand_ins: Mapping[str, bytes] | None = None) -> GateSources:
    """Searches each declared source of the gate, and merges what is found. Scripts may share a module.

    `stand_ins` are read in place of the files at their paths.
    """
    languages = {script.path: script.language for script in gate.scripts}
    paths, notes = list(gate.sources), []
    sites: dict[tuple[str, int, int], Site] = {}
    # A site is a range of bytes, so a file that is saved or deleted meanwhile must not be read again.
    content = dict(stand_ins or {})
    for path in gate.sources:
        script = Script(path, languages.get(path) or language_of(root / path), _arguments(root, gate, path))
        flags = _control_flags(root, gate, path)
        found = find_script_sites(
            root, script, flags, path in languages, content, gate.raises, _launch(root, gate, path)
        )
        paths += found.sources
        notes += found.notes
        if unlisted := [script for script in dict.fromkeys(found.started) if script not in gate.sources]:
            notes.append(f"{path} starts {listed(unlisted)}, whose sites are missing; name it in `sources`")
        for site in found.sites:
            sites.setdefault((site.path, site.mutation.start, site.mutation.end), site)
    paths += [script.path for script in gate.scripts]
    places = {path: place for place, path in enumerate(dict.fromkeys(paths))}
    for path in places:
        if path not in content and not why_unreadable(root, path):
            content[path] = source_bytes(root, path)
    return GateSources(
        paths=tuple(places),
        content={path: content[path] for path in places if path in content},
        sites=tuple(sorted(sites.values(), key=lambda site: (places[site.path], site.line, site.column))),
        notes=tuple(dict.fromkeys(notes)),
    )


def find_script_sites(
    root: Path,
    script: Script,
    control_flags: frozenset[str] = frozenset(),
    is_started: bool = False,
    content: dict[str, bytes] | None = None,
    raises: Sequence[str] = (),
    launch: str = "",
) -> ScriptSites:
    """Searches one script with the front end of its language. For `content`, see `SiteCollector`.

    `launch` is the interpreter with its options, such as `bash -e`.
    """
    if problem := why_unreadable(root, script.path):
        return ScriptSites(notes=[problem])
    real = (root / script.path).resolve()
    if not real.is_relative_to(root):
        return ScriptSites(notes=[f"{script.path} is a link that leaves the root, so it is not mutated"])
    if script.language is None:
        return ScriptSites(notes=[f"{script.path} is not Python, shell or JavaScript; a fault can prove it"])
    # Imported here, so that a command that looks for no sites loads no parser.
    from gatebench.sites.collector import SiteCollector
    from gatebench.sites.policy.self_check import ControlFlags
    from gatebench.sites.tracer.search import search

    front_end = importlib.import_module(f"gatebench.sites.front_ends.{script.language}.front_end").FRONT_END
    if content is None:
        content = {}
    collector = SiteCollector(root, real.relative_to(root).as_posix(), script.language, content)
    reader = front_end(collector, ControlFlags(control_flags), script.arguments)
    reader.set_options(launch)
    return search(reader, raises, is_started=is_started)


def _arguments(root: Path, gate: Gate, path: str) -> tuple[str, ...]:
    """What `run` gives the script. Nothing if it starts it twice, as each may take another branch."""
    starts = [script for call in calls(gate.run) for script in scripts_of(root, call) if script.path == path]
    return starts[0].arguments if len(starts) == 1 else ()


def _launch(root: Path, gate: Gate, path: str) -> str:
    """The words that `run` has before the script."""
    for call in calls(gate.run):
        for script in scripts_of(root, call):
            if script.path == path:
                return " ".join(call.words[: len(call.words) - len(script.arguments) - 1])
    return ""


def _control_flags(root: Path, gate: Gate, path: str) -> frozenset[str]:
    """What a self-check passes to this script that the gate's own command does not."""
    own = {word for script in gate.scripts if script.path == path for word in script.arguments}
    checks = (script for command in gate.controls for script in _self_checks(root, command))
    return frozenset(flag for script in checks if script.path == path for flag in _switches(script)) - own


def _self_checks(root: Path, command: str) -> Iterator[Script]:
    """A script that the control expects to fail, or whose answer it examines, runs as the gate does."""
    for call in calls(command):
        if not call.is_examined:
            yield from scripts_of(root, call)


def _switches(script: Script) -> Iterator[str]:
    """An option that takes a value, as in `--file fixture`, only says where to look."""
    for word, following in zip_longest(script.arguments, script.arguments[1:], fillvalue="-"):
        if not word.startswith("-") or ("=" not in word and following.startswith("-")):
            yield word

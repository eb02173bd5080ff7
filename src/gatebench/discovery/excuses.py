"""Finds a repository's own excuses: the markers and the allowlists that its gates go by."""

import os
import re
from collections.abc import Iterable

from gatebench import limits
from gatebench.commands.checkers import CHECKERS
from gatebench.commands.code_index import CodeIndex
from gatebench.discovery.proposal import Proposal
from gatebench.discovery.scripts import code_in, is_script
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.exemptions.baselines import read_baseline
from gatebench.exemptions.candidates import find_candidates
from gatebench.exemptions.marker_patterns import FOREIGN_PATTERNS
from gatebench.exemptions.markers import Marker, find_markers
from gatebench.repo.files import content_of
from gatebench.suite.schema import Exemptions

_EXCUSING = r"(?:allow|ok|ignore|skip|exempt|disable|waive|suppress|nocheck)"
_MARKER_WORD = re.compile(
    rf"(?i)(?<![\w$/.-])(?:(?:[a-z][a-z0-9]*(?:[-:]|: ))+{_EXCUSING}(?:-[a-z0-9]+)*-?"
    rf"|{_EXCUSING}(?:-[a-z0-9]+)+-?|no-?(?:check|lint)[a-z-]+)(?![\w/-]|\.\w)"
    rf"|(?<=# )(?:[A-Z]+_)*{_EXCUSING}(?:_[A-Z]+)+(?=[:\"' ])"
)
_BASELINE_NAME = re.compile(
    r"(?i)baseline|(allow|white|skip|ignore)[-_.]?list|allowed|limits|ceiling|exempt|exception|waiver|suppress|known[-_.]"
    r"|ratchet|budget|grandfather"
)
_MOST_FILES_TRIED = 200


def own_excuses(files: SearchedFiles, gates: Iterable[Proposal]) -> Exemptions:
    """Only a word that some comment outside the gates' own code really uses is proposed."""
    scripts = {
        gate.script for gate in gates if gate.script and not gate.is_test and (gate.job or gate.ticked)
    }
    entries, scripts = scripts, {script for script in scripts if not files.is_an_application(script)}
    folders = {os.path.dirname(script) for script in scripts}
    own = CodeIndex(files.root).reachable_from(scripts, only=lambda path: os.path.dirname(path) in folders)
    code = "\n".join(code_in(files, path) for path in sorted(own))
    words = {
        word
        for word in set(_MARKER_WORD.findall(code))
        if not re.match(f"(?i)(gate|harness):|[a-z]+-list(ed)?$|{CHECKERS}", word)
        and not any(one.regex.search(word) for one in FOREIGN_PATTERNS)
    }
    used = [word for word in sorted(words) if _is_in_use(files, word, own)]
    code += "\n".join(code_in(files, path) for path in entries - scripts)
    baselines = [
        path
        for path in files.paths
        if _BASELINE_NAME.search(os.path.basename(path))
        and not (is_script(files, path) or path.endswith(".md"))
        and (path in code or (os.path.dirname(path) in folders and os.path.basename(path) in code))
        and read_baseline(files.root, path).problem is None
    ]
    mentions = sorted(f"/{path}" for path in own if _mentions_its_own(files, path, used))
    if used:  # it tells of markers, and is often too large to be searched
        mentions += [
            f"/{path}"
            for path in files.matching(r"(?i)^(changelog|changes|history)\.md$")
            if used[0] in files.text(path) or len(files.text(path)) >= limits.SOURCE_BYTES
        ]
    return Exemptions(words=tuple(used), baselines=tuple(baselines), exclude=tuple(mentions))


def _mentions_its_own(files: SearchedFiles, path: str, words: list[str]) -> bool:
    """Whether a comment of the script names a word that its code looks for. That is no marker."""
    sought = tuple(word for word in words if word in code_in(files, path))
    return bool(sought and _markers(files, path, sought))


def _is_in_use(files: SearchedFiles, word: str, own: set[str]) -> bool:
    """Whether at least half of the comments that have the word begin with it. Else it is prose."""
    candidates = [
        path
        for path in find_candidates(files.root, [word]).candidates
        if path not in own and not path.endswith(".md")
    ]
    markers = [marker for path in candidates[:_MOST_FILES_TRIED] for marker in _markers(files, path, (word,))]
    leading = [
        marker for marker in markers if re.search(rf"(#|//|\*|--|;) *{re.escape(word)}", marker.written)
    ]
    return bool(leading) and 2 * len(leading) >= len(markers)


def _markers(files: SearchedFiles, path: str, words: tuple[str, ...]) -> list[Marker]:
    return find_markers(path, content_of(files.root / path) or b"", Exemptions(prefixes=(), words=words))

"""Edits that are aimed at one site, made from the strings and the conditions that guard it."""

import os
import re
from collections.abc import Iterator

from gatebench.audit.candidates.blind_edits import (
    FILLER_LINES,
    with_word_changed,
    without_lines_that_have,
)
from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.candidates.settings_edits import edited_settings
from gatebench.audit.site_clues import SiteClues
from gatebench.audit.splices import Splice
from gatebench.audit.targets import PLANTED, Targets
from gatebench.sites.site import Site
from gatebench.suite.schema import Fault

_TITLE = "the strings that guard a rule"
_FILE_NAME = re.compile(r"[\w.*/-]*\.\w{1,10}")
_FILES_EDITED = 6
_PLACES_TRIED = 3


def _named_paths(clues: SiteClues, targets: Targets) -> list[str]:
    """The files and folders of the repository that the clues name."""
    named = {os.path.normpath(word.lstrip("/")) for text in clues.words for word in (text, *text.split())}
    found = [
        path
        for path in (*targets.files, *targets.looked_at)
        if path in named or os.path.basename(path) in named
    ]
    found += [path for path in sorted(named & targets.named_paths) if not targets.holds_own_code(path)]
    return list(dict.fromkeys(found))[:_FILES_EDITED]


def aimed_at(site: Site, material: Material) -> Iterator[Candidate]:
    clues, targets, originals = SiteClues(site), material.targets, material.originals
    named = _named_paths(clues, targets)
    deletions = [Candidate(_TITLE, fault=Fault(delete=(path,)), is_last_resort=True) for path in named]
    if clues.asks_if_there:
        yield from deletions
    files = list(dict.fromkeys([*filter(targets.files.__contains__, named), *targets.sample(_FILES_EDITED)]))
    new_files = [place.path() for place in targets.places[:_PLACES_TRIED]]
    lines = [line for line in clues.lines() if line not in named]
    # By line, so that each half of the edit has the same files.
    splices = [
        one for line in lines for path in (*new_files, *files) for one in originals.at_end(path, [line])
    ]
    yield Candidate(_TITLE, tuple(splices), has_own_words=True)
    texts = {path: text for path in files if (text := originals.lines(path))}
    for word in clues.first_words:
        yield Candidate(_TITLE, without_lines_that_have(texts, [word]))
        yield Candidate(_TITLE, with_word_changed(texts, word))
    yield Candidate(
        _TITLE, tuple(Splice(path, 0, 0, (PLANTED,)) for path in new_files if originals.is_new(path))
    )
    yield from _whole_files(clues, material, list(texts), new_files)
    yield from edited_settings(texts, clues.first_words)
    yield from deletions


def _whole_files(
    clues: SiteClues, material: Material, files: list[str], new_files: list[str]
) -> Iterator[Candidate]:
    folders = dict.fromkeys(["", *(os.path.dirname(path) for path in (*new_files, *files))])
    paths = []
    for name in filter(_FILE_NAME.fullmatch, clues.words):
        name = (
            f"{PLANTED}{name}"
            if re.fullmatch(r"\.\w+", name)
            else re.sub(r"\*+", PLANTED, name.replace("**/", ""))
        )
        paths += [os.path.normpath(os.path.join(folder, name)) for folder in folders]
    paths = [path for path in paths if not path.startswith(("/", "..")) and material.targets.may_create(path)]
    yield Candidate(_TITLE, fault=Fault(write=dict.fromkeys(paths, f"{PLANTED}\n")))
    if clues.measures:
        for limit in (*clues.limits, FILLER_LINES):
            yield Candidate(_TITLE, fault=Fault(grow=dict.fromkeys(files, min(limit + 1, FILLER_LINES))))
    # No line end after the last line.
    yield Candidate(_TITLE, fault=Fault(append=dict.fromkeys([*new_files, *files], PLANTED)))

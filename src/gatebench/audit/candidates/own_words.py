"""Plants the gate's own strings, and samples of its regexes, in what it checks."""

import os
import re
from collections.abc import Iterator

from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.regex_samples import looks_like_a_regex
from gatebench.audit.shrink import MOST_LINES_KEPT
from gatebench.audit.splices import Splice
from gatebench.audit.targets import PLANTED

_TITLE = "its own strings and samples of its regexes planted"
_FILES_APPENDED_TO = 6
_PLACES_FOR_SINGLE_LINES = 2


def own_lines(material: Material) -> list[str]:
    """The lines to plant. A path is none: it says where the gate looks, and not what for."""
    strings, named = material.strings, material.targets.named_paths
    literals = [line for line in strings.literals if os.path.normpath(line) not in named]
    return [*strings.samples, *(line for line in literals if not material.targets.own.includes(line))]


def planted_together(material: Material) -> Iterator[Candidate]:
    """All lines in one file. Then fewer, as a plain word among them may be one that excuses the file."""
    targets, originals = material.targets, material.originals
    paths = [place.path() for place in targets.places]
    paths += targets.sample(_FILES_APPENDED_TO)
    every_line, samples = own_lines(material), material.strings.samples
    literals = [line for line in every_line if line not in samples and not looks_like_a_regex(line)]
    punctuated = [*samples, *(line for line in literals if not re.fullmatch(r"[\w :#-]+", line))]
    for lines in dict.fromkeys(map(tuple, (every_line, samples, punctuated))):
        splices = [splice for path in paths for splice in originals.at_end(path, lines)]
        yield Candidate(_TITLE, tuple(splices), has_own_words=True)


def planted_apart(material: Material) -> Iterator[Candidate]:
    """Each line in a file of its own, and then each many times."""
    splices: list[Splice] = []
    for place in material.targets.places[:_PLACES_FOR_SINGLE_LINES]:
        for number, line in enumerate(own_lines(material), start=1):
            splices += material.originals.at_end(place.path(f"{PLANTED}{number}"), [line])
    yield Candidate(_TITLE, tuple(splices), has_own_words=True)
    for place in material.targets.places[:1]:
        # For a gate that allows a few.
        repeated = [Splice(place.path(), 0, 0, (line,) * MOST_LINES_KEPT) for line in own_lines(material)]
        yield Candidate(_TITLE, tuple(repeated) if material.originals.is_new(place.path()) else ())

"""Makes faults for what a changed gate no longer looks at, and for what it no longer looks for.

An audit finds one fault for each complaint. That misses a word dropped from a list, and a folder left out.
"""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from gatebench.audit.candidates.own_words import own_lines
from gatebench.audit.fault_words import name_for
from gatebench.audit.targets import spread
from gatebench.repo.files import content_of
from gatebench.review.trees import TreeAudit
from gatebench.suite.schema import Fault

_MOST_FILES = 4
_MOST_TEXTS = 2
_MOST_LINES = 16


def faults_for_what_is_dropped(earlier: TreeAudit, today: TreeAudit) -> Iterator[Fault]:
    """They are guesses: only one that is red at the base is a fault."""
    if not (earlier.material and today.material):
        return
    before, now = earlier.material.targets, today.material.targets
    planted = [
        (path, text)
        for shown in earlier.audit.faults
        for path, text in (shown.fault.write | shown.fault.append).items()
        if text.strip() and not shown.is_from_history
    ]
    unread = sorted(set(before.seen) - set(now.seen)) if now.trace else []
    by_kind = {
        (os.path.dirname(path), os.path.splitext(path)[1]): path
        for path in unread
        if (now.root / path).is_file()
    }
    for path in spread(list(by_kind.values()), _MOST_FILES):
        for _, text in planted[:_MOST_TEXTS]:
            yield _appended(before.root, path, text)
    kept = set(own_lines(today.material))
    dropped = (line for line in own_lines(earlier.material) if line not in kept)
    places = [*(path for path, _ in planted), *(place.path() for place in before.places), *before.sample(1)]
    for path in places[:1]:
        yield from (_appended(before.root, path, f"{line}\n") for line in islice(dropped, _MOST_LINES))


def _appended(root: Path, path: str, text: str) -> Fault:
    """On a line of its own."""
    is_at_a_line_start = (content_of(root / path) or b"\n").endswith(b"\n")
    fault = Fault(append={path: text if is_at_a_line_start else f"\n{text}"})
    return replace(fault, name=name_for(fault))

"""The edits that an audit tries, in the order in which it tries them."""

from collections.abc import Iterator

from gatebench.audit.candidates import blind_edits, known_bad, own_words
from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.candidates.history import from_history


def candidates(material: Material) -> Iterator[Candidate]:
    """Those that are likeliest to break the gate's own rule come first. Each is made only when it is due."""
    is_known_tool = known_bad.starts_a_checker(material)
    if is_known_tool:
        yield from known_bad.for_test_runners(material)
        yield from known_bad.bad_lines(material)
    yield from own_words.planted_together(material)
    yield from from_history(material)
    yield from blind_edits.edited_lines(material)
    yield from own_words.planted_apart(material)
    if not is_known_tool:
        yield from known_bad.bad_lines(material)
    yield from blind_edits.other_than_text(material)


def last_resorts(material: Material) -> Iterator[Candidate]:
    """A linter that is red only for a broken file has no rule that can fail."""
    if not material.is_plain_tool:
        yield from blind_edits.last_resorts(material)
    yield from known_bad.failing_test(material)

"""The plain text by which files are ruled out. A wrong one would hide a marker without a word."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebench.exemptions.regex_literals import depends_on_context, required_literals

LITERALS = {
    r"(?P<rule>[\w-]+): allow\b(?P<reason>.*)": (": allow",),
    r"(?:skip|WAIVE): (?P<reason>.*)": ("skip", "WAIVE"),
    r"waive|\w+": (),
    r"(?:waived)? ok": (" ok",),
    r"waives?d": ("waive",),
    r"waives{0,2}d": ("waive",),
    r"ab+cd": ("ab",),
    r"(?:waive){2}": ("waive",),
    r"TODO\(x\)": ("TODO(x)",),
    r"[]long text|(]ok": ("ok",),
    r"\x41BC\u0044E\101F": ("BC",),
    r"(?!long text)ok": ("ok",),
    r"(?i:long text)ok": ("ok",),
    r"(?i)waive": (),
    r"(?x) w a i v e": (),
    r"waives(?#plural)?": (),
}


@pytest.mark.parametrize(("pattern", "literals"), LITERALS.items())
def test_the_most_telling_text_is_found(pattern, literals):
    assert required_literals(pattern) == literals


@pytest.mark.parametrize("pattern", [pattern for pattern, literals in LITERALS.items() if literals])
@settings(max_examples=10, deadline=None, database=None)
@given(data=st.data())
def test_every_match_holds_one(pattern, data):
    text = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="ascii")))
    assert any(literal in text for literal in required_literals(pattern))


@pytest.mark.parametrize("pattern", ["^ok", "ok$", r"\Aok", "(?<!#)ok", "ok(?=:)", r"\w++k", "(?>o+)k"])
def test_anchors_and_look_arounds_depend_on_the_context(pattern):
    assert depends_on_context(pattern)


@pytest.mark.parametrize("pattern", [r"\bok\b", r"[^:]+ok", r"(?i)(?P<rule>ok)"])
def test_word_boundaries_negated_sets_and_flags_do_not(pattern):
    assert not depends_on_context(pattern)

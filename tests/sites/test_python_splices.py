"""In a generated Python gate, each mutant and probe compiles and differs in one line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebench.sites.site import Splice
from tests.sites.shapes import sites_of

FORMS = [
    "({}) or ({})",
    "({}) | ({})",
    "({}) if ({}) else 0",
    "max({}, {})",
    "(not ({})) + ({})",
    "[{}, {}][0]",
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["1", "-1", "0", "True", "'é'", "rc", "f()", "len(bad)", "x.code", "(y := 2)"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=5,
)
STATEMENTS = st.builds(
    str.format,
    st.sampled_from(["return {}", "return({})", "rc = {}", "rc |= {}", "exit({})", "assert {}, 'no'"]),
    EXPRESSIONS,
)


def spans_one_line(splice: Splice, source: bytes, line: int) -> bool:
    pairs = zip(source.splitlines(), splice.applied_to(source).splitlines(), strict=True)
    return [number for number, (old, new) in enumerate(pairs, 1) if old != new] == [line]


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(st.lists(STATEMENTS, min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_every_mutant_compiles_and_differs_in_one_place(
    tmp_path_factory: pytest.TempPathFactory, statements: list[str], newline: str
) -> None:
    body = "".join(f"    if x: {statement}\n" for statement in statements)
    text = f"def f():\n    return 1\ndef main():\n    rc = 0\n{body}    return rc\nexit(main())\n"
    source = text.replace("\n", newline).encode()
    for site in sites_of(tmp_path_factory.getbasetemp() / "generated", {"gate.py": source}).sites:
        for splice in (site.mutation, site.probe):
            compile(splice.applied_to(source), "gate.py", "exec")
            assert spans_one_line(splice, source, site.line)

"""Seeded properties of the registry's parser."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gatebench.errors import UserError
from gatebench.suite.registry import parse_registry

ROOT = Path(__file__).parent
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def field(without):
    characters = st.characters(codec="utf-8", exclude_characters="\0\r\n" + without)
    return st.text(characters).map(str.strip).filter(lambda text: text and text[0] != "#")


labels = field("|") | st.sampled_from(["A", "a!", "a 2", "a-2"])
commands = field("") | st.sampled_from(["sh a.sh", "./a-2.py | grep '#'", "echo 'open"])
spaces = st.text(" \t\xa0", max_size=2)
skipped = st.sampled_from(["", "\n", " \t\n", "# A|false\n", "  #\n"])
pieces = st.sampled_from(
    [*"|#\n\0'\"\\();&<> ", "cd ", "sh -c ", "python3 ", "-m ", "uv run ", "../", "a.py", "x" * 300 + "/"]
)


@seeded
@given(st.lists(st.tuples(labels, commands, spaces, skipped), max_size=8))
def test_every_gate_comes_back_in_order_with_an_id_of_its_own(gates):
    text = "".join(f"{gap}{pad}{label}{pad}|{pad}{run}{pad}\n" for label, run, pad, gap in gates)
    entries = parse_registry(text, "gates.registry", ROOT)
    assert [(entry.label, entry.command) for entry in entries] == [gate[:2] for gate in gates]
    assert len({entry.id for entry in entries if entry.id.strip()}) == len(gates)


@seeded
@given(st.lists(st.lists(pieces | st.text(max_size=3), max_size=10).map("".join), min_size=1, max_size=3))
def test_a_garbled_line_is_a_gate_or_an_error_and_never_dropped(tails):
    text = "\n".join(f"A|{tail}" for tail in tails)
    lines = enumerate(map(str.strip, text.split("\n")), start=1)
    meant = [number for number, line in lines if line[:1] not in ("", "#")]
    try:
        assert len(parse_registry(text, "gates.registry", ROOT)) == len(meant)
    except UserError as error:
        assert int(str(error).split(":")[1]) in meant  # noqa: PT017

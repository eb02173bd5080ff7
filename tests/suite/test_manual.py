"""The manual says what the code does."""

import re

import pytest

from gatebench import limits
from gatebench.suite import schema
from tests.support import PROJECT


def page(name):
    return (PROJECT / "docs" / name).read_text()


@pytest.mark.parametrize(
    ("heading", "table"),
    [
        ("[suite]", schema.SuiteTable),
        ("[gates.ID]", schema.GateTable),
        ("[[gates.ID.faults]]", schema.Fault),
        ("[blocks.ID]", schema.Block),
        ("[exemptions]", schema.Exemptions),
    ],
)
def test_every_key_has_its_row(heading, table):
    section = page("configuration.md").partition(f"## `{heading}`")[2].partition("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `(\w+)`", section)) == set(table.__struct_fields__)


def test_the_stated_limits_are_the_real_ones():
    for row in (
        f"registry | {limits.CONFIG_BYTES // limits.MEGABYTE} MB |",
        f"source file | {limits.SOURCE_BYTES // limits.MEGABYTE} MB |",
        f"eval file | {limits.EVAL_BYTES // limits.MEGABYTE} MB |",
        f"suite | {limits.GATES:,} |",
        f"command | {limits.COMMAND_CHARACTERS:,} characters |",
    ):
        assert row in page("limits.md")


def test_the_example_gate_passes_is_proven_and_has_no_survivor(repo):
    section = page("verdicts.md").partition("\n## Writing a gate\n")[2]
    blocks = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", section))
    repo.write("scripts/check_todo.py", blocks["python"])
    repo.config(blocks["toml"])
    repo.write("posts/first.md", "Done.\n")
    commands = re.findall(r"`gatebench (\w+) todo`", section)
    assert {name: repo.run(name, "todo").returncode for name in commands} == {
        "run": 0,
        "prove": 0,
        "mutate": 0,
    }

"""For each small suite, the commands and the workbench conclude the same, and what the table says."""

import asyncio
from dataclasses import dataclass, field, replace

import pytest
import tomlkit

from tests.conformance.conclusions import (
    Conclusions,
    ask_the_commands,
    ask_the_workbench,
    read_the_stored_score,
)
from tests.proving.gates import BAD_DATA, IS_MUTANT, KILLS, MISSES, PYTHON_GATE, SHELL_GATE


@dataclass(frozen=True)
class Row:
    name: str
    # The exit codes of `run`, `prove`, `mutate` and `exemptions --unused`.
    exits: tuple[int, int, int, int]
    # The words of the score in the gate's pane.
    score: str
    expected: Conclusions
    # The gate's settings, over a `run` of check.sh, and the other tables of gatebench.toml.
    gate: dict = field(default_factory=lambda: {"faults": [BAD_DATA]})
    tables: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)


ACCEPTING_GATE = SHELL_GATE.replace("exit 1", "exit 1  # gate:allow-survivor it needs a real server")
MARKER_GATE = SHELL_GATE.replace("grep -q BAD data.txt", "grep BAD data.txt | grep -qv gate:allow-bad")
RED_ONCE = f'! ({IS_MUTANT} && mkdir "$GATEBENCH_STATE_DIR/seen")'
RED_TREE = {"data.txt": "BAD\n"}
# A fault that a gate which is red anyway still answers in a way of its own.
WORSE_DATA = {"faults": [{"name": "worse", "write": {"data.txt": "BAD WORSE\n"}, "expect": "WORSE"}]}
LOUD_GATE = {"check.sh": SHELL_GATE.replace("grep -q", "grep")}
NO_CONTROL = Conclusions(controls=(), mutants=("UNMEASURABLE",), standing="amber")
FAILING_CONTROL = Conclusions(all_clean=False, controls=("FAILS",), mutants=("UNMEASURABLE",), standing="red")

ROWS = [
    # Controls and mutants
    Row("a fault kills the mutant", (0, 0, 0, 0), "1/1 killed", Conclusions()),
    Row("a command kills the mutant", (0, 0, 0, 0), "1/1 killed", Conclusions(), {"controls": [KILLS]}),
    Row("no control", (0, 3, 3, 0), "no control: press A", NO_CONTROL, {}),
    Row("a failing control", (0, 1, 3, 0), "control fails", FAILING_CONTROL, {"controls": ["false"]}),
    Row(
        "a hollow control that never reaches the site",
        (0, 3, 1, 0),
        "1 survived",
        Conclusions(controls=("hollow",), mutants=("SURVIVED",), standing="red"),
        {"controls": [MISSES]},
    ),
    Row(
        "a flaky control",
        (0, 3, 3, 0),
        "1 unmeasurable",
        Conclusions(controls=("hollow",), mutants=("UNMEASURABLE",), standing="amber"),
        {"controls": [RED_ONCE]},
    ),
    Row(
        "a flaky control beside one that kills",
        (0, 0, 0, 0),
        "1/1 killed",
        Conclusions(controls=("hollow", "holds"), notes=(f"'{RED_ONCE}' is flaky: red",)),
        {"controls": [RED_ONCE, KILLS]},
    ),
    Row(
        "a kill by a control that cannot show a finding",
        (0, 3, 0, 0),
        "unproven",
        Conclusions(standing="amber"),
        {"needs": ["data.txt"]},
        files={"check.sh": "test -f data.txt || exit 3\necho OK\n"},
    ),
    Row(
        "a mutant that does not parse",
        (0, 0, 3, 0),
        "1 unmeasurable",
        Conclusions(mutants=("KILLED", "UNMEASURABLE"), standing="amber"),
        {"faults": [BAD_DATA], "sources": ["check.sh", "broken.py"]},
        files={"broken.py": f"{PYTHON_GATE}return 5\n"},
    ),
    Row(
        "an accepted survivor",
        (0, 0, 0, 0),
        "0/1 killed",
        Conclusions(mutants=("SURVIVED",), standing="grey", markers=("needed",)),
        {"controls": ["sh check.sh | grep -q OK"]},
        files={"check.sh": ACCEPTING_GATE},
    ),
    Row(
        "a survivor marker whose mutant is killed",
        (0, 0, 0, 1),
        "1/1 killed",
        Conclusions(marker_outlived=True, markers=("UNUSED",)),
        files={"check.sh": ACCEPTING_GATE},
    ),
    # Sources and sites
    Row(
        "a declared source is missing",
        (0, 0, 3, 0),
        "1 source not read",
        Conclusions(standing="amber", notes=("gone.sh is missing",)),
        {"faults": [BAD_DATA], "sources": ["check.sh", "gone.sh"]},
    ),
    Row(
        "a source in a language without sites",
        (0, 0, 0, 0),
        "1/1 killed",
        Conclusions(notes=("rules.awk is not Python",)),
        {"faults": [BAD_DATA], "sources": ["check.sh", "rules.awk"]},
        files={"rules.awk": "/BAD/\n"},
    ),
    Row(
        "no site, and a fault",
        (0, 0, 0, 0),
        "controls ok",
        Conclusions(mutants=()),
        {"run": "! grep BAD data.txt", "faults": [BAD_DATA]},
    ),
    Row(
        "no site, and only a command",
        (0, 0, 3, 0),
        "no site, no fault",
        Conclusions(mutants=(), standing="amber"),
        {"run": "grep -q fine data.txt", "controls": ["echo BAD > data.txt; ! grep -q fine data.txt"]},
    ),
    # Verdicts and blocks
    Row(
        "a red gate",
        (1, 1, 3, 0),
        "control fails",
        replace(FAILING_CONTROL, verdict="REGRESSION"),
        files=RED_TREE,
    ),
    Row(
        "a gate that cannot look",
        (3, 3, 3, 0),
        "no control: press A",
        replace(NO_CONTROL, verdict="UNMEASURABLE", all_clean=False),
        {},
        files={"check.sh": "test -f absent || exit 3\necho OK\n"},
    ),
    Row(
        "a blocked gate",
        (0, 0, 0, 0),
        "1/1 killed",
        Conclusions("BLOCKED", all_clean=False, blocks=("holding",)),
        WORSE_DATA,
        {"blocks": {"gate": {"reason": "waits"}}},
        RED_TREE | LOUD_GATE,
    ),
    Row(
        "an expired block",
        (1, 0, 0, 0),
        "1/1 killed",
        Conclusions("REGRESSION", all_clean=False, blocks=("expired",)),
        WORSE_DATA,
        {"blocks": {"gate": {"reason": "waits", "until": tomlkit.date("2001-01-01")}}},
        RED_TREE | LOUD_GATE,
    ),
    Row(
        "a stale block, and one for no gate",
        (1, 0, 0, 1),
        "1/1 killed",
        Conclusions("STALE_BLOCK", all_clean=False, violations=("orphan-block",), blocks=("stale", "orphan")),
        tables={"blocks": {"gate": {"reason": "waits"}, "other": {"reason": "waits"}}},
    ),
    # Markers and violations
    Row(
        "a marker without a reason, and one that excuses nothing",
        (1, 0, 0, 1),
        "1/1 killed",
        Conclusions(all_clean=False, violations=("no-reason",), markers=("needed", "UNUSED")),
        files={"check.sh": MARKER_GATE, "data.txt": "BAD # gate:allow-bad\nfine # gate:allow-bad why\n"},
    ),
    Row(
        "a script that no gate runs",
        (1, 0, 0, 1),
        "1/1 killed",
        Conclusions(all_clean=False, violations=("unregistered",)),
        tables={"suite": {"must_register": ["scripts/check_*"]}},
        files={"scripts/check_forgotten.sh": "exit 1\n"},
    ),
    # Warnings
    Row(
        "a mistyped must_register",
        (0, 0, 0, 0),
        "1/1 killed",
        Conclusions(all_clean=False, warnings=("suite.must_register matches no file",)),
        tables={"suite": {"must_register": ["script/check_*"]}},
        files={"scripts/check_forgotten.sh": "exit 1\n"},
    ),
    Row(
        "a run that drops the status",
        (0, 3, 3, 0),
        "no control: press A",
        replace(NO_CONTROL, all_clean=False, warnings=("gate ends with the status of `cat`",)),
        {"run": "sh check.sh | cat"},
    ),
    Row(
        "an empty registry",
        (0, 0, 0, 0),
        "1/1 killed",
        Conclusions(all_clean=False, warnings=("gates.registry lists no gate",)),
        files={"gates.registry": ""},
    ),
    Row(
        "a file that cannot be searched for markers",
        (0, 0, 0, 0),
        "1/1 killed",
        Conclusions(all_clean=False, warnings=("not searched for markers: blob.bin",)),
        files={"blob.bin": b"\0 # gate:allow-bad why\n"},
    ),
]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_the_commands_and_the_workbench_conclude_the_same(repo, tmp_path, monkeypatch, row):
    if RED_ONCE in row.gate.get("controls", ()):  # it keeps a file from one trial to the next
        monkeypatch.setenv("GATEBENCH_SANDBOX", "none")
    repo.config(tomlkit.dumps({"gates": {"gate": {"run": "sh check.sh"} | row.gate}} | row.tables))
    for path, content in ({"check.sh": SHELL_GATE, "data.txt": "fine\n"} | row.files).items():
        repo.write(path, content)

    assert ask_the_commands(repo) == (row.exits, row.expected)
    assert asyncio.run(read_the_stored_score(repo)) == (row.score, row.expected.standing)
    monkeypatch.setenv("GATEBENCH_STATE_DIR", str(tmp_path / "other state"))
    assert asyncio.run(ask_the_workbench(repo)) == (row.score, row.expected)


def test_a_suite_without_gates_is_refused_everywhere(repo):
    repo.config("")
    for command in ("run", "prove", "mutate", "exemptions", "open", "watch"):
        done = repo.run(command)
        assert (done.returncode, "the suite has no gates" in done.stderr) == (2, True), command

"""`gatebench mutate`: its flags, reports and exit codes."""

import contextlib
import os
import pty
import subprocess
import textwrap
from xml.etree import ElementTree

import pytest

from tests.proving.gates import BAD_DATA, KILLS, MISSES, SHELL_GATE, copies, declare, mutate
from tests.support import GATEBENCH

THREE_SITES = """\
test -f data.txt || exit 3
grep -q BAD data.txt && exit 1; grep -q WORSE data.txt && exit 2
echo OK
"""
ACCEPTED = SHELL_GATE.replace("exit 1", "exit 1  # gate:allow-survivor covered by the nightly build")


def places(gates):
    return [(name, one["line"], one["column"]) for name, mutants in gates.items() for one in mutants]


def test_exit_codes(repo):
    no_site = {"run": "grep -q fine data.txt"}
    declare(
        repo,
        killed=KILLS,
        survived=MISSES,
        unmeasurable="false",
        by_fault=no_site | {"faults": [BAD_DATA]},
        by_command=no_site | {"controls": ["true"]},
        by_dud=no_site | {"faults": [{"name": "dud", "write": {"other": "x"}}]},
    )
    assert mutate(repo, "killed", "by_fault")[0] == 0
    assert mutate(repo, "killed", "unmeasurable")[0] == 3
    assert mutate(repo, "killed", "by_command")[0] == 3
    done = repo.run("mutate", "by_dud")
    assert done.returncode == 3
    assert "note: 'dud' is red without the mutant (the gate got PASS" in done.stdout
    assert done.stdout.endswith("no mutant was tried, 1 gate with neither a site nor a passing fault\n")
    assert mutate(repo)[0] == 1
    assert not copies()


def test_the_report_shows_a_row_a_gate_and_each_survivors_diff(repo):
    repo.write("check.sh", THREE_SITES)
    declare(repo, rows={"faults": [BAD_DATA]}, bare={})
    done = repo.run("mutate")
    assert done.stdout.startswith(
        "rows  1/3  SURVIVED at lines 1, 2\nbare  0/3  UNMEASURABLE at lines 1, 2\n"
    )
    assert "- test -f data.txt || exit 3\n    + test -f data.txt || exit 0\n" in done.stdout
    assert "? UNMEASURABLE  bare  check.sh:1, 2\n    no control;" in done.stdout
    assert "KILLED" not in done.stdout
    assert done.stdout.endswith("mutate: 1 of 6 mutants killed, 2 survived, 3 unmeasurable\n")
    assert done.stderr.splitlines()[-1].startswith("[6/6] rows check.sh:")


def test_the_offered_fault_kills_its_survivor_once_it_is_filled_in(repo):
    repo.write("check.sh", f'test -f data.txt || {{ echo "no data"; exit 3; }}\n{SHELL_GATE}')
    declare(repo, **{"my.gate": MISSES})
    offers = repo.run("mutate").stdout.split("A fault to fill in, for gatebench.toml:\n")[1:]
    unread, refused = (textwrap.dedent(offer.partition("\n\n")[0]) for offer in offers)
    unread = unread.replace("WHAT THE GATE MUST READ", "data.txt").replace(
        "WHAT THE GATE THEN PRINTS", "no data"
    )
    refused = refused.replace("PATH", "data.txt").replace("TEXT THAT THE GATE MUST REFUSE", "BAD")
    refused = refused.replace("WHAT THE GATE THEN PRINTS", "found BAD")
    repo.config("\n".join([repo.read("gatebench.toml"), unread, refused]))
    done = repo.run("mutate", "--verbose")
    assert done.returncode == 0
    assert done.stdout.startswith("my.gate  2/2  all KILLED\n")
    assert (
        "On the broken tree (reaches check.sh:4), the mutated gate printed:\n    │ found BAD\n" in done.stdout
    )


def test_list_runs_nothing(repo, notes):
    declare(repo, gate="touch $NOTES/ran")
    assert repo.run("mutate", "--list").stdout == "gate: 1 site\n  check.sh:3:3  status  exit 1  →  exit 0\n"
    code, gates = mutate(repo, "--list")
    wanted = {"path": "check.sh", "line": 3, "column": 3, "kind": "status", "outcome": None}
    assert code == 0
    assert gates["gate"][0].items() >= (wanted | {"before": "  exit 1", "after": "  exit 0"}).items()
    assert not list(notes.iterdir())


def test_site_takes_a_line_or_a_column_from_any_folder(repo):
    repo.write("check.sh", THREE_SITES)
    repo.write("docs/a", "")
    declare(repo, gate={"faults": [BAD_DATA]}, other={"run": "true"})
    assert places(mutate(repo, "--list", "--site", "../check.sh:2", cwd="docs")[1]) == [
        ("gate", 2, 25),
        ("gate", 2, 59),
    ]
    done = repo.run("mutate", "--site", "check.sh:2:25", cwd="docs")
    assert done.returncode == 0
    assert done.stdout.startswith("gate  1/1  KILLED; 2 sites not tried\n")
    assert "the mutated gate printed nothing." in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--site", "check.sh"], "write PATH:LINE"),
        (["--site", "check.sh:4"], "check.sh has them at 3:3"),
        (["--site", "other.sh:3"], "no chosen gate has a site in other.sh"),
        (["--shard", "0/2"], "write K/N"),
        (["--shard", "3/2"], "write K/N"),
        (["--since", "nowhere"], "git knows no such commit"),
        (["--list", "--junit", "out.xml"], "--list runs nothing"),
        (["--junit", "data.txt/out.xml"], "could not be written"),
    ],
)
def test_bad_arguments_are_exit_2(repo, arguments, message):
    declare(repo, gate=KILLS)
    done = repo.run("mutate", *arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_shards_cover_everything_once(repo):
    repo.write("check.sh", THREE_SITES)
    declare(repo, first={}, no_site={"run": "true"}, second={})
    shards = [mutate(repo, "--list", "--shard", f"{number}/3")[1] for number in (1, 2, 3)]
    assert sorted(place for shard in shards for place in places(shard)) == places(mutate(repo, "--list")[1])
    assert [len(places(shard)) for shard in shards] == [2, 2, 2]
    assert sum("no_site" in shard for shard in shards) == 1
    done = repo.run("mutate", "--shard", "9/9")
    assert done.returncode == 0
    assert "was dealt no site" in done.stderr
    assert "no mutant was tried" in done.stdout


def test_since_takes_the_gates_whose_proof_changed(repo):
    for name in ("edited.sh", "control.sh"):
        repo.write(name, SHELL_GATE)
    gates = {"same": KILLS, "source": {"run": "sh edited.sh"}, "control": "sh control.sh", "settings": {}}
    declare(repo, **gates)
    repo.commit()
    repo.write("README", "")
    done = repo.run("mutate", "--since", "HEAD")
    assert done.returncode == 0
    assert "no mutant ran" in done.stderr
    repo.write("edited.sh", f"{SHELL_GATE}# edited\n")
    repo.commit()
    repo.write("control.sh", "true\n")
    declare(repo, **gates | {"settings": MISSES})
    assert list(mutate(repo, "--since", "HEAD~1")[1]) == ["source", "control", "settings"]


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_since_takes_any_test_file_for_a_control_that_names_none(repo, change):
    repo.write("runner.ini", "")
    test = repo.write("deep/test_gate.py", "")
    declare(repo, same=KILLS, bare="true", configured="true -c runner.ini")
    repo.commit()
    repo.write("notes.md", "")
    assert "no mutant ran" in repo.run("mutate", "--since", "HEAD").stderr
    test.write_text("pass") if change == "edit" else test.unlink()
    assert list(mutate(repo, "--since", "HEAD")[1]) == ["bare", "configured"]


def test_an_accepted_survivor_is_run_and_shown_and_fails_nothing(repo):
    repo.write("check.sh", ACCEPTED)
    declare(repo, gate=MISSES)
    done = repo.run("mutate")
    assert done.returncode == 0
    assert done.stdout.startswith("gate  0/1  accepted survivor at line 3\n")
    assert "accepted: covered by the nightly build" in done.stdout
    repo.write("check.sh", ACCEPTED.replace(" covered by the nightly build", ""))
    assert repo.run("mutate").returncode == 1


def test_a_survivors_marker_is_unused_only_when_no_gate_needs_it(repo):
    repo.write("check.sh", ACCEPTED)
    declare(repo, kills=KILLS)
    assert "unused marker: check.sh:3" in repo.run("mutate").stdout
    declare(repo, kills=KILLS, misses=MISSES)
    for selection in ([], ["kills"]):
        assert not mutate(repo, *selection)[1]["kills"][0]["marker_unused"]


def test_reports_for_ci_keep_each_outcome_apart(repo, tmp_path):
    repo.write("accepted.sh", ACCEPTED)
    accepted = {"run": "sh accepted.sh", "controls": ["sh accepted.sh"]}
    declare(repo, killed=KILLS, survived=MISSES, unmeasurable={}, accepted=accepted, unproven={"run": "true"})
    done = repo.run("mutate", "--format", "github", "--junit", tmp_path / "out.xml")
    cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    assert {
        case.get("classname"): [one.tag for one in case if one.tag != "system-out"] for case in cases
    } == {
        "killed": [],
        "survived": ["failure"],
        "unmeasurable": ["error"],
        "accepted": ["skipped"],
        "unproven": ["error"],
    }
    annotations = [line for line in done.stdout.splitlines() if line.startswith("::")]
    assert [line.split()[0] for line in annotations] == ["::error"] * 3 + ["::warning"]
    assert "file=check.sh,line=3::no control reached line 3" in annotations[0]


def test_a_terminal_gets_a_progress_bar(repo):
    declare(repo, gate=KILLS)
    reader, terminal = pty.openpty()
    process = subprocess.Popen(
        [GATEBENCH, "mutate"], cwd=repo.root, stdout=subprocess.DEVNULL, stderr=terminal
    )
    os.close(terminal)
    drawn = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(reader, 4096):
            drawn += chunk
    os.close(reader)
    assert process.wait() == 0
    assert b"50%  1/1 tried, 0 settled" in drawn
    assert b"100%  1/1 tried, 1 settled" in drawn


@pytest.mark.parametrize("helper", ["tests/support/cases.py", "conftest.py", "limits.py"])
def test_since_takes_a_gate_when_what_its_control_or_its_script_loads_has_changed(repo, helper):
    repo.write("check.py", "import limits\nraise SystemExit(1)\n")
    repo.write("tests/test_gate.py", "from support.cases import cases\n")
    repo.write(helper, "cases = [1]\n")
    declare(repo, same=KILLS, gate={"run": "python3 check.py", "controls": ["pytest tests/test_gate.py"]})
    repo.commit()
    repo.write(helper, "cases = []\n")
    assert list(mutate(repo, "--list", "--since", "HEAD")[1]) == ["gate"]

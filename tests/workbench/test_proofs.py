"""The workbench's score is that of the code as it is now, whoever worked it out."""

import pytest

from tests.proving.gates import BAD_DATA, KILLS, MISSES, SHELL_GATE, declare
from tests.support import create_sleep_command, find_processes
from tests.workbench.harness import release


def score(bench):
    return bench.bench.states["gate"].proof.score.summary


def test_what_prove_and_mutate_find_from_a_shell_shows_in_the_workbench(repo, live):
    declare(repo, gate=KILLS)
    repo.run("prove")
    bench = live()
    bench.settle()
    assert score(bench) == "controls ok"
    repo.run("mutate")
    bench.until(lambda: score(bench) == "1/1 killed")


def test_a_hollow_control_leaves_the_gate_unproven(repo, live):
    declare(repo, gate=f"{MISSES} && echo ok")
    bench = live()
    bench.settle()
    bench.do(bench.bench.prove, "gate")
    bench.settle()
    assert score(bench) == "unproven"


def test_gutting_a_helper_of_a_control_outdates_the_score(repo, live):
    repo.write("control.py", "from helpers.cases import run\nrun()\n")
    repo.write("helpers/cases.py", f"import os\ndef run():\n    assert os.system({KILLS!r}) == 0\n")
    declare(repo, gate="python3 control.py")
    repo.run("mutate")
    bench = live()
    bench.settle()
    assert score(bench) == "1/1 killed"
    repo.write("helpers/cases.py", "def run():\n    pass\n")
    bench.settle()
    assert score(bench) == "stale: 1/1 killed"


def test_mutating_a_gate_without_a_site_runs_its_faults(repo, live):
    declare(repo, gate={"run": "! grep BAD data.txt", "faults": [BAD_DATA]})
    bench = live()
    bench.settle()
    bench.do(bench.bench.mutate_all, "gate")
    bench.settle()
    assert score(bench) == "controls ok"


def test_a_request_that_comes_before_the_watcher_has_begun_is_carried_out(repo, live):
    declare(repo, gate=KILLS)
    bench = live()
    bench.do(bench.bench.mutate_all, "gate")
    bench.settle()
    assert score(bench) == "1/1 killed"


def held_in_the_workbench(repo):
    """A control that kills. It waits for `release`, except in a command that is given $HURRY."""
    return f'until [ -n "$HURRY" ] || [ -e {repo.root.parent}/go ]; do sleep 0.01; done; {KILLS}'


def test_new_exemption_settings_cancel_no_mutant(repo, live):
    declare(repo, gate=held_in_the_workbench(repo))
    bench = live()
    bench.settle()
    bench.do(bench.bench.mutate_all, "gate")
    repo.config((repo.root / "gatebench.toml").read_text() + '[exemptions]\nexclude = ["x"]\n')
    bench.until(lambda: bench.bench.suite.exemptions.exclude)
    release(repo)
    bench.settle()
    assert score(bench) == "1/1 killed"


def test_a_survivor_that_mutate_finds_while_the_workbench_proves_is_kept(repo, live):
    repo.write("check.sh", f"{SHELL_GATE}if grep -q UGLY data.txt; then exit 1; fi\n")
    declare(repo, gate=held_in_the_workbench(repo))
    bench = live()
    bench.settle()
    bench.do(bench.bench.prove, "gate")
    assert repo.run("mutate", env={"HURRY": "1"}).returncode == 1
    bench.until(lambda: bench.bench.states["gate"].proof.tried)
    release(repo)
    bench.settle()
    assert score(bench) == "1 survived"


@pytest.mark.parametrize("run", ["sh check.sh", "! grep BAD data.txt"], ids=["a site", "no site"])
def test_mutate_corrects_what_prove_found_of_a_fault(repo, live, run):
    fault = {"replace": [{"path": "data.txt", "old": "fine", "new": "BAD"}]}
    declare(repo, gate={"run": run, "faults": [fault]})
    assert repo.run("prove").returncode == 0
    bench = live()
    bench.settle()
    repo.write("data.txt", "other\n")
    assert repo.run("mutate").returncode == 3
    bench.until(lambda: score(bench) == "control fails")
    repo.write("data.txt", "fine\n")
    assert repo.run("mutate").returncode == 0
    bench.until(lambda: score(bench) in ("1/1 killed", "controls ok"))


def test_controls_that_began_on_a_red_tree_start_again_when_it_turns_green(repo, live):
    sleep = create_sleep_command()
    declare(repo, gate=f"if grep -q BAD data.txt; then {sleep}; exit 1; fi; {KILLS}")
    repo.write("data.txt", "BAD\n")
    bench = live()
    bench.until_standing(gate="REGRESSION")
    bench.do(bench.bench.prove, "gate")
    bench.until(lambda: find_processes(sleep))
    repo.write("data.txt", "fine\n")
    bench.until(lambda: score(bench) == "controls ok")

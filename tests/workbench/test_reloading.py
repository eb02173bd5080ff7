"""The config is read in a thread, and nothing from the old one passes for current meanwhile."""

import threading

import pytest

from gatebench.suite.load import load_suite
from gatebench.workbench import coordinator
from tests.proving import gates
from tests.support import is_alive
from tests.workbench.harness import WAIT, declare, logged, release


@pytest.fixture
def may_load(monkeypatch):
    """An event that holds up the real loading of the config while it is clear."""
    event = threading.Event()
    event.set()

    def load_when_allowed(root):
        assert event.wait(30)
        return load_suite(root)

    monkeypatch.setattr(coordinator, "load_suite", load_when_allowed)
    yield event
    event.set()


def see_another_change(repo, bench):
    """Shows that the loop still turns, and gives a run that is not held up the time to go on."""
    for name in ("first", "second", "third"):
        repo.write(name, "")
        bench.until(lambda name=name: name in str(bench.bench.last_change))


def test_a_result_that_comes_during_a_reload_does_not_count_for_new_settings(repo, live, may_load):
    declare(repo, gate={"run": f"echo $$ >> ../log; {WAIT}", "inputs": []})
    bench = live()
    bench.until(lambda: logged(repo))
    may_load.clear()
    declare(repo, gate={"run": "false", "inputs": []})
    bench.until(lambda: bench.bench.is_reloading)
    release(repo)
    bench.until(lambda: not is_alive(logged(repo)[0]))
    see_another_change(repo, bench)
    may_load.set()
    bench.settle()
    assert [result.verdict for result in bench.results] == ["REGRESSION"]


def test_a_command_that_was_replaced_is_not_started_during_the_reload(repo, live, may_load):
    declare(repo, gate="ls; echo old >> ../log")
    bench = live()
    bench.settle()
    may_load.clear()
    declare(repo, gate="echo new >> ../log")
    see_another_change(repo, bench)
    assert bench.standings == {"gate": "queued"}
    may_load.set()
    bench.settle()
    assert logged(repo) == ["old", "new"]


def test_the_last_change_names_the_gate_whose_settings_it_changed(repo, live):
    kept = {"run": "true", "inputs": []}
    declare(repo, kept=kept, edited=kept)
    bench = live()
    bench.settle()
    declare(repo, kept=kept, edited=kept | {"run": "false"})
    bench.settle()
    assert bench.bench.last_change.gates == ["edited"]


def test_when_the_selected_gate_leaves_the_suite_the_first_is_selected(repo, live):
    declare(repo, first="true", second="true")
    bench = live()
    bench.bench.select("second")
    bench.settle()
    declare(repo, first="true")
    bench.settle()
    assert bench.bench.selected.gate.id == "first"


def test_a_survivor_is_no_longer_accepted_once_its_marker_has_lost_its_prefix(repo, live):
    repo.write("check.sh", gates.SHELL_GATE.replace("exit 1", "exit 1  # gate:allow-survivor why"))
    gates.declare(repo, gate="sh check.sh | grep -q OK")
    repo.run("mutate")
    bench = live()
    bench.settle()
    state = bench.bench.states["gate"]
    assert state.proof.score.summary == "0/1 killed"
    repo.config(repo.read("gatebench.toml") + '\n[exemptions]\nprefixes = ["other"]\n')
    bench.settle()
    assert (state.proof.score.summary, repo.run("mutate").returncode) == ("1 survived", 1)


def test_a_warning_is_given_once_and_is_listed_until_it_is_mended(repo, live):
    declare(repo, 'suite.must_register = ["checks/*"]\n', gate="sh checks/a.sh")
    bench = live()
    bench.settle()
    repo.write("other", "")
    bench.settle()
    assert bench.warnings == bench.bench.exemptions.warnings
    assert bench.warnings[0].startswith("suite.must_register matches no file")
    repo.write("checks/a.sh", "true\n")
    bench.settle()
    assert bench.bench.exemptions.warnings == []

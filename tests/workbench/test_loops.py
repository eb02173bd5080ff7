"""Gates that keep triggering themselves or each other are held. People and bystanders are not."""

import pytest

from tests.tracing import WITHOUT_TRACING
from tests.workbench.harness import WAIT, declare, logged, release


def test_a_gate_that_triggers_itself_finishes_a_run_and_is_held_until_asked(repo, is_traced, live):
    declare(repo, gate="cat report.txt; [ -e ../go ] || echo $$ >> report.txt; sleep 0.1")
    bench = live()
    bench.until_standing(gate="held")
    assert bench.results[-1].verdict == "PASS"
    assert "gate is held in a loop: each time it runs, report.txt changed" in str(bench.warnings)
    bench.settle()
    repo.write("other", "")
    assert bench.settle() == {}
    release(repo)
    bench.do(bench.bench.rerun, "gate")
    assert (bench.settle(), bench.standings) == ({"gate": "you asked"}, {"gate": "PASS"})


@pytest.mark.parametrize("launcher", [(), WITHOUT_TRACING], ids=["traced", "refused"])
def test_a_gate_that_keeps_making_new_files_is_held(repo, watch, launcher):
    declare(repo, gate="ls; touch out.$$")
    watch(launcher=launcher).expect_said("gate is held in a loop: each time it runs, out.")


def test_a_traced_gate_is_not_rerun_by_a_log_or_a_cache_that_it_writes(repo, live):
    declare(repo, logs="echo $$ >> report.txt", caches="mkdir -p .cache; cat .cache/a; echo $$ > .cache/a")
    repo.write(".gitignore", ".cache/\n")
    bench = live()
    bench.settle()
    assert sorted(result.gate for result in bench.results) == ["caches", "logs"]


def test_a_gate_that_triggers_another_is_named_the_first_time(repo, live):
    declare(
        repo,
        "suite.jobs = 4\n",
        reader="cat made",
        bystander="cat source; sleep 0.1",
        maker="cat source > made",
    )
    repo.write("source", "one")
    bench = live()
    bench.settle()
    repo.write("source", "two")
    assert bench.settle()["reader"] == "made changed (it read that), written by maker"
    repo.write("made", "by a person")
    assert bench.settle()["reader"] == "made changed (it read that)"


def test_gates_that_trigger_each_other_are_held_with_gate_and_file_named(repo, live):
    declare(
        repo,
        ping={"run": "echo $$ >> to-pong", "inputs": ["to-ping"]},
        pong={"run": "echo $$ >> to-ping", "inputs": ["to-pong"]},
    )
    bench = live()
    bench.settle()
    assert "held" in bench.standings.values()
    assert set(bench.warnings) <= {
        "ping is held in a loop: each time pong runs, to-ping changed (one of its inputs)",
        "pong is held in a loop: each time ping runs, to-pong changed (one of its inputs)",
    }


def test_a_gate_that_only_runs_beside_a_loop_is_not_held(repo, is_traced, live):
    reader = "cat report.txt; sleep 0.1"
    repo.write("report.txt", "")
    declare(
        repo, "suite.jobs = 4\n", before=reader, writer="cat report.txt; echo $$ >> report.txt", after=reader
    )
    bench = live()
    bench.settle()
    assert bench.standings == {"before": "PASS", "writer": "held", "after": "PASS"}


def test_gates_whose_writes_come_to_rest_are_not_held(repo, is_traced, live):
    declare(repo, same="echo same > report.txt", other="true")
    bench = live()
    bench.settle()
    assert bench.standings == {"same": "PASS", "other": "PASS"}


def test_a_person_who_keeps_saving_under_a_slow_gate_is_not_held(repo, is_traced, live):
    declare(repo, gate=f"cat data; echo $$ >> ../log; {WAIT}")
    bench = live()
    bench.until(lambda: logged(repo))
    for save in range(12):
        repo.write("data", f"{save}")
        bench.catch_up()
    release(repo)
    bench.settle()
    assert bench.standings == {"gate": "PASS"}
    assert not [warning for warning in bench.warnings if "held" in warning]


def test_fifty_red_saves_make_no_hold_no_drift_and_no_alert(repo, watch):
    declare(repo, gate="exit $(cat data)")
    repo.write("data", "0")
    repo.run("run")
    watching = watch()
    watching.expect(gate="PASS")
    for status, verdict in [("1", "REGRESSION"), ("3", "UNMEASURABLE")] * 25:
        repo.write("data", status)
        watching.expect(gate=verdict)
    watching.close()
    repo.write("data", "0")
    repo.run("run")
    assert "held" not in watching.said
    assert len(repo.json("history", "--limit", "99")[1]["results"]) >= 53
    assert repo.json("drift")[1]["changes"] == []
    code, document = repo.json("alerts")
    assert (code, document["alerts"]) == (0, [])


def test_a_gate_that_builds_into_an_ignored_folder_that_its_pattern_matches_is_not_held(
    repo, is_traced, live
):
    run = "mkdir -p dist; echo $$ > dist/bundle.js; ! grep bad src/a.js"
    declare(repo, gate={"run": run, "inputs": ["*.js"]})
    repo.write(".gitignore", "dist/\n")
    repo.write("src/a.js", "good")
    bench = live()
    bench.settle()
    assert bench.standings == {"gate": "PASS"}
    repo.write("src/a.js", "bad")
    bench.settle()
    assert bench.standings == {"gate": "REGRESSION"}

"""When gates run, and that a verdict shown as current is."""

import re
import threading

from gatebench.changes.tree import TreeScanner
from tests.support import is_alive
from tests.workbench.harness import WAIT, declare, logged, release


def on(path, run, **settings):
    return {"run": run, "inputs": [path], **settings}


def test_a_change_restarts_a_running_gate_and_its_old_answer_is_never_shown(repo, live):
    declare(repo, gate=f"status=$(cat data); echo $$ >> ../log; {WAIT}; exit $status")
    repo.write("data", "0")
    bench = live()
    bench.until(lambda: len(logged(repo)) == 1)
    repo.write("data", "1")
    bench.until(lambda: len(logged(repo)) == 2)
    assert not is_alive(logged(repo)[0])
    release(repo)
    bench.settle()
    assert [result.verdict for result in bench.results] == ["REGRESSION"]

    (repo.root.parent / "go").unlink()
    repo.write("data", "0")
    bench.until_standing(gate="running")
    assert not bench.bench.states["gate"].is_clean


def test_a_file_that_a_gate_reads_for_the_first_time_may_change_under_it(repo, live):
    repo.write(
        "gate.py",
        """
        import os, time
        name = open("pointer").read()
        status = int(open(name).read())
        print(name, file=open("../log", "a"))
        while name != "first" and not os.path.exists("../go"):
            time.sleep(0.01)
        raise SystemExit(status)
        """,
    )
    declare(repo, gate="python3 gate.py")
    repo.write(".gitignore", "build/\n")
    repo.write("pointer", "first")
    for path in ("first", "second", "build/third"):
        repo.write(path, "0")
    bench = live()
    bench.settle()
    for path in ("second", "build/third"):
        repo.write("pointer", path)
        bench.until(lambda path=path: path in logged(repo))
        repo.write(path, "1")
        bench.catch_up()
        release(repo)
        assert re.fullmatch(rf"{path} .* \(it read that\)", bench.settle()["gate"])
        assert bench.standings == {"gate": "REGRESSION"}
        (repo.root.parent / "go").unlink()


def test_a_gate_that_may_have_read_half_of_a_save_runs_again(repo, is_traced, live, monkeypatch):
    # The save is too quick for the watcher, which sees only the same bytes.
    saving, look_at = threading.Lock(), TreeScanner.look_at

    def look_between_saves(*arguments):
        with saving:
            return look_at(*arguments)

    monkeypatch.setattr(TreeScanner, "look_at", look_between_saves)
    rest = "until grep -q x data; do :; done"
    read = "grep -q x data; status=$?; echo $$ >> ../log"
    declare(repo, gate=f"echo began >> ../log; {WAIT}; {read}; {rest}; exit $status")
    repo.write("data", "x")
    bench = live()
    bench.until(lambda: logged(repo))
    bench.catch_up()
    with saving:
        repo.write("data", "")
        release(repo)
        bench.until(lambda: len(logged(repo)) == 2)
        repo.write("data", "x")
    bench.settle()
    assert bench.standings == {"gate": "PASS"}


def test_the_selected_gate_goes_first_and_then_the_failing(repo, live):
    gates = {
        name: f"echo {name} >> ../log; cat data; test {name} != red" for name in ("a", "red", "b", "chosen")
    }
    declare(repo, "suite.jobs = 1\n", **gates)
    bench = live()
    bench.settle()
    bench.bench.select("chosen")
    repo.write("data", "")
    bench.settle()
    assert logged(repo)[4:] == ["chosen", "red", "a", "b"]


def test_gates_with_one_lock_take_turns_and_an_exclusive_gate_runs_alone(repo, live):
    declare(
        repo,
        "suite.jobs = 9\n",
        first=on("a", WAIT, lock="cargo"),
        second=on("a", "true", lock="cargo"),
        free=on("b", "true"),
        alone=on("c", "echo alone >> ../log; until [ -e ../end ]; do sleep 0.01; done", exclusive=True),
    )
    bench = live()
    bench.until_standing(first="running", second="queued", free="PASS", alone="queued")
    release(repo)
    bench.until_standing(first="PASS", second="PASS", alone="running")
    repo.write("b", "")
    bench.catch_up()
    bench.catch_up()
    assert bench.standings["free"] == "queued"
    (repo.root.parent / "end").touch()
    bench.settle()
    assert set(bench.standings.values()) == {"PASS"}


def test_watch_takes_names_and_tags_and_leaves_out_metered_gates(repo, watch):
    gates = {name: {"run": f"echo {name} >> ../log"} for name in ("named", "tagged", "metered", "other")}
    gates["tagged"] |= {"tags": ["fast"]}
    gates["metered"] |= {"tags": ["fast"], "watch": False}
    declare(repo, **gates)
    watching = watch("named", "--tag", "fast")
    result = watching.expect(named="PASS", tagged="PASS")["named"]
    assert result.keys() >= {"version", "id", "label", "verdict", "reason", "exit_code", "seconds", "output"}
    watching.expect_said("metered is not run here (watch = false)")
    assert sorted(logged(repo)) == ["named", "tagged"]
    assert repo.run("watch", "--tag", "fats").returncode == 2


def test_a_gate_with_watch_false_runs_on_request_and_then_falls_out_of_date(repo, live):
    declare(repo, slow=on("data", "true", watch=False))
    bench = live()
    assert (bench.settle(), bench.standings) == ({}, {"slow": "not run"})
    bench.do(bench.bench.rerun, "slow")
    assert (bench.settle(), bench.standings) == ({"slow": "you asked"}, {"slow": "PASS"})
    repo.write("data", "")
    assert (bench.settle(), bench.standings) == ({}, {"slow": "outdated"})


def test_while_paused_nothing_runs_and_affected_verdicts_are_outdated(repo, live):
    declare(repo, a=on("a", "test ! -e a"), b=on("b", "true"), running=on("a", WAIT))
    bench = live()
    bench.until_standing(a="PASS", b="PASS", running="running")
    bench.do(bench.bench.pause)
    repo.write("a", "")
    bench.catch_up()
    release(repo)
    bench.settle()
    assert bench.standings == {"a": "outdated", "b": "PASS", "running": "outdated"}
    bench.do(bench.bench.resume)
    assert bench.settle() == dict.fromkeys(("a", "running"), "a was created (one of its inputs)")
    assert bench.standings == {"a": "REGRESSION", "b": "PASS", "running": "PASS"}


def test_the_config_reloads_and_reruns_the_gates_whose_settings_changed(repo, live):
    gates = {"kept": on("x", "true"), "edited": on("x", "true"), "blocked": on("x", "false")}
    declare(repo, **gates, dropped=on("x", f"echo $$ >> ../log; {WAIT}"))
    bench = live()
    bench.until(lambda: len(bench.results) == 3 and logged(repo))
    declare(repo, 'blocks.blocked.reason = "r"\n', **gates | {"edited": on("x", "false")}, new="true")
    assert bench.settle() == {
        "kept": "the workbench opened",
        "edited": "its settings changed",
        "blocked": "its block changed",
        "new": "it is new in the suite",
    }
    assert bench.standings == {"kept": "PASS", "edited": "REGRESSION", "blocked": "BLOCKED", "new": "PASS"}
    assert not is_alive(logged(repo)[0])


def test_while_the_config_is_broken_the_last_good_suite_goes_on(repo, watch):
    repo.write("gates.registry", "First|test ! -e bad\n")
    watching = watch()
    watching.expect(first="PASS")
    repo.write("gates.registry", "First|test ! -e bad\nno command\n")
    watching.expect_said("the last good suite goes on: gates.registry:2")
    repo.write("bad", "")
    watching.expect(first="REGRESSION")
    repo.write("gates.registry", "First|true\nSecond|true\n")
    watching.expect(first="PASS", second="PASS")
    assert watching.said.count("the last good suite") == 1


def test_saving_a_gate_or_its_control_reruns_its_controls(repo, live):
    repo.write("gate.sh", "test ! -e bad || exit 1\n")
    repo.write("control.sh", "touch bad; ! sh gate.sh\n")
    declare(repo, gate={"run": "sh gate.sh", "controls": ["sh control.sh"]})
    bench = live()
    bench.settle()
    state = bench.bench.states["gate"]
    for path, text, is_clean in (
        ("gate.sh", "test ! -e bad || exit 0\n", False),
        ("gate.sh", "test ! -e bad || exit 2\n", True),
        ("control.sh", "touch bad; sh gate.sh; test $? = 1\n", False),
    ):
        repo.write(path, text)
        bench.settle()
        assert (state.standing, state.is_clean, state.proof.controls_are_stale) == ("PASS", is_clean, False)
    assert not (repo.root / "bad").exists()


def test_saving_a_test_reruns_a_control_that_finds_its_own_files(repo, live):
    repo.write("gate.sh", "test ! -e bad || exit 1\n")
    repo.write("a_test.sh", "touch bad; ! sh gate.sh\n")
    declare(repo, gate={"run": "sh gate.sh", "controls": ["cat *_test.sh | sh"]})
    bench = live()
    bench.settle()
    state = bench.bench.states["gate"]
    bench.do(bench.bench.mutate, "gate")
    bench.settle()
    assert state.proof.score.summary == "1/1 killed"
    repo.write("a_test.sh", "true\n")
    bench.settle()
    assert state.proof.score.summary == "stale: 1/1 killed"
    repo.write("b_test.sh", "false\n")
    bench.settle()
    assert state.proof.score.summary == "control fails"


def test_watch_says_that_a_control_fails(repo, watch):
    repo.write("gate.sh", "test ! -e bad\n")
    declare(repo, gate={"run": "sh gate.sh", "controls": ["touch bad; ! sh gate.sh"]})
    watching = watch()
    watching.expect(gate="PASS")
    repo.write("gate.sh", "true\n")
    watching.expect_said("a control of gate fails")


def test_a_second_mutant_is_judged_on_the_tree_as_it_is_now(repo, live):
    repo.write("gate.sh", "test -e fine || exit 1\n")
    repo.write("control.sh", "grep -q lax mode || ! sh gate.sh\n")
    declare(repo, gate={"run": "sh gate.sh", "controls": ["sh control.sh"]})
    repo.write("mode", "strict")
    bench = live()
    bench.settle()
    state, seen = bench.bench.states["gate"], []
    for mode in ("strict", None, "lax"):
        if mode:
            repo.write("mode", mode)
        bench.do(bench.bench.mutate, "gate")
        bench.settle()
        seen.append(next(iter(state.proof.sites.values())).outcome)
    assert seen == ["KILLED", "KILLED", "UNMEASURABLE"]

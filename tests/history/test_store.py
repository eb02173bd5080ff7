import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import product
from pathlib import Path

import pytest

from gatebench.history import database, schema, store
from gatebench.history.alerts import firing
from gatebench.history.metrics import metrics_text
from gatebench.history.store import History
from gatebench.running.result import Reading
from gatebench.suite.load import load_suite
from tests.history.records import declare, record, result, run_with_no_room, store_file
from tests.support import GATEBENCH

READERS = [["history"], ["drift"], ["alerts"], ["calibrate", "speed"]]


def sql(repo, script):
    store_file(repo).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store_file(repo))) as connection:
        connection.executescript(script)


def version_one(repo):
    sql(repo, Path(__file__).with_name("store_v1.sql").read_text())


def set_aside(repo):
    return list(store_file(repo).parent.glob("*.damaged-*"))


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def history(repo, warnings):
    declare(repo, "speed")
    return History(repo.root, warnings.append)


def test_reading_creates_nothing(repo, history, warnings, tmp_path):
    assert history.results(None, 5) == []
    assert history.recent_verdicts(["a"], 5) == {"a": []}
    assert history.measuring_gates() == set()
    assert not (tmp_path / "state").exists()
    assert warnings == []


def test_results_come_back_in_order_of_time(history):
    history.record([result("a", "REGRESSION", ago=1), result("b", ago=2)], "workbench", None)
    history.record([result("a", ago=3), result("a", "CRASHED", ago=4)], "run", "c0ffee")
    assert [one.gate for one in history.results(None, 3)] == ["a", "b", "a"]
    assert [(one.verdict, one.commit) for one in history.results("a", 1, "run")] == [("PASS", "c0ffee")]
    assert history.recent_verdicts(["a", "c"], 2) == {"a": ["PASS", "REGRESSION"], "c": []}


def test_the_tail_of_long_output_is_kept_with_whole_colour_codes(history):
    line = "\x1b[31mred\x1b[0m\n"
    history.record([result("a", output=line * 5000 + "the end\n")], "run", None)
    cut, *lines, last = history.results("a", 1)[0].output.splitlines(keepends=True)
    assert "cut" in cut
    assert set(lines) == {line}
    assert 500 < len(lines) < 1000
    assert last == "the end\n"


def test_a_gate_is_known_to_measure_until_it_passes_without_a_reading(history):
    history.record([result("a", readings=(Reading("x", 1, floor=0),)), result("a", "CRASHED")], "run", None)
    assert history.measuring_gates() == {"a"}
    history.record([result("a")], "workbench", None)
    assert history.measuring_gates() == set()


def test_each_origin_is_bounded_apart_and_totals_outlive_pruning(history, monkeypatch):
    monkeypatch.setattr(store, "ROOM", {"run": (3, 10_000), "workbench": (100, 10_000)})
    history.record([result("a", time=number) for number in range(5)], "run", None)
    history.record([result("a", time=10 + n, output="x" * 3000) for n in range(50)], "workbench", None)
    assert [one.time for one in history.results(None, 100)] == [59, 58, 57, 4, 3, 2]
    assert history.run_totals() == {("a", "PASS"): 5}


def test_the_file_stops_growing(repo, history, monkeypatch):
    monkeypatch.setitem(store.ROOM, "workbench", (1000, 200_000))
    for _ in range(10):
        history.record([result("a", output="x" * 5000)] * 40, "workbench", None)
    assert store_file(repo).stat().st_size < 600_000  # of 2,000,000 bytes recorded


def test_a_hundred_thousand_results_cost_a_run_or_a_save_no_more_work(repo, history, monkeypatch):
    history.record([result("speed", time=0)], "run", None)
    sql(
        repo,
        """WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 99999)
        INSERT INTO results (gate, origin, time, verdict, reason, seconds, bytes, readings, output)
        SELECT 'speed', 'run', n, 'PASS', '', 0, 2, '[]', '' FROM numbers""",
    )
    migrate, steps = database.migrate, []

    def counting_steps(connection):
        migrate(connection)
        connection.set_progress_handler(lambda: steps.append(1), 1)

    with monkeypatch.context() as patch:
        patch.setattr(database, "migrate", counting_steps)
        history.record([result("speed", "REGRESSION")], "run", None)
        history.record([result("speed")], "workbench", None)
        history.recent_verdicts(["speed", "new"], 10)
        firing(history, ["speed"])
        metrics_text(load_suite(repo.root), history)
        for gate, origin in product((None, "speed", "new"), (None, "run", "workbench")):
            history.results(gate, 10, origin)
    assert 0 < len(steps) < 10_000  # SQLite's own steps: one scan of the table would take 200,000
    [change] = repo.json("drift")[1]["changes"]
    assert (change["from"], change["to"]) == ("PASS", "REGRESSION")
    [marks] = history.run_verdicts(["speed"])
    assert (len(marks), marks[0].time, marks[-1].verdict) == (100_000, 1, "REGRESSION")


def test_threads_and_runs_writing_at_once_lose_nothing(repo, history, warnings):
    runs = [
        subprocess.Popen([GATEBENCH, "run"], cwd=repo.root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        for _ in range(3)
    ]

    def save_while_running(run):
        saves = 0
        while run.poll() is None:
            history.record([result("speed")], "workbench", None)
            history.recent_verdicts(["speed"], 5)
            saves += 1
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.02)
        return saves

    with ThreadPoolExecutor(3) as threads:
        saves = sum(threads.map(save_while_running, runs))
    assert [run.communicate()[1] for run in runs] == [b""] * 3
    assert len(history.results(None, 10**6, "run")) == 3
    assert len(history.results(None, 10**6, "workbench")) == saves > 0
    assert warnings == []


def test_a_store_of_schema_one_opens_and_goes_on(repo, history):
    version_one(repo)
    assert repo.run("run").stderr == ""
    results = repo.json("history")[1]["results"]
    assert [one["verdict"] for one in results] == ["PASS", "CRASHED", "UNMEASURABLE", "PASS"]
    assert results[3]["time"] == "2026-01-01T00:00:00.000+00:00"
    assert results[3]["readings"][0]["condition"] == 900
    assert history.run_totals() == {("speed", "PASS"): 2, ("speed", "UNMEASURABLE"): 1}
    assert history.first_runs() == {"speed": 1767225600}


def test_a_later_step_is_applied_once_and_keeps_the_results(repo, history, warnings, monkeypatch):
    version_one(repo)
    step = ["ALTER TABLE results ADD COLUMN branch TEXT", "UPDATE results SET reason = reason || '!'"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])
    for _ in range(2):
        assert [one.reason for one in history.results(None, 5)] == ["timed out!", "exit 3!", "exit 0!"]
    assert warnings == []


def test_a_step_that_fails_leaves_the_store_as_it_was(repo, history, warnings, monkeypatch):
    version_one(repo)
    before = store_file(repo).read_bytes()
    step = ["DELETE FROM results", "INSERT INTO usage VALUES ('run', 0, 0)"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])
    assert history.results(None, 5) == []
    assert len(warnings) == 1
    assert store_file(repo).read_bytes() == before


def test_a_newer_store_is_left_alone_and_is_never_shown_as_empty(repo, history):
    sql(repo, "CREATE TABLE future (x); PRAGMA user_version = 99")
    before = store_file(repo).read_bytes()
    done = repo.run("run")
    assert (done.returncode, done.stderr.count("a newer gatebench")) == (0, 1)
    for reader in READERS:
        done = repo.run(*reader, "--format", "json")
        assert (done.returncode, done.stdout) == (2, "")
        assert "a newer gatebench" in done.stderr
    assert store_file(repo).read_bytes() == before


def test_run_sets_a_damaged_store_aside_and_starts_anew(repo, history):
    store_file(repo).parent.mkdir(parents=True)
    store_file(repo).write_bytes(b"not a database" * 100)
    done = repo.run("run")
    [kept] = set_aside(repo)
    assert (done.returncode, done.stderr.count("warning")) == (0, 1)
    assert str(kept) in done.stderr
    assert kept.read_bytes() == b"not a database" * 100
    assert len(history.results(None, 5)) == 1


DAMAGE = {
    "cut short": lambda repo: os.truncate(store_file(repo), 6000),
    "lost table": lambda repo: sql(repo, "DROP TABLE results"),
    "bad verdict": lambda repo: sql(repo, "UPDATE results SET verdict = 'MAYBE'"),
    "bad readings": lambda repo: sql(repo, "UPDATE results SET readings = '[{'"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_sort_of_damage_is_set_aside(repo, history, warnings, damage):
    record(repo, [result("speed")])
    DAMAGE[damage](repo)
    damaged = store_file(repo).read_bytes()
    assert history.results(None, 5) == []
    assert "damaged" in history.trouble
    assert [file.read_bytes() for file in set_aside(repo)] == [damaged]
    assert len(warnings) == 1


def test_a_write_that_finds_damage_is_stored_in_the_new_store(repo, history):
    record(repo, [result("old")])
    DAMAGE["cut short"](repo)
    history.record([result("new")], "run", None)
    assert [one.gate for one in history.results(None, 5)] == ["new"]


def test_a_full_disk_is_not_damage(repo, history, warnings, monkeypatch):
    record(repo, [result("speed")])
    migrate = database.migrate

    def with_no_room(connection):
        migrate(connection)
        connection.execute("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk

    monkeypatch.setattr(database, "migrate", with_no_room)
    for _ in range(2):
        history.record([result("speed", output="x" * 8000)], "run", None)
    assert ["disk is full" in warning for warning in warnings] == [True]
    assert set_aside(repo) == []
    assert len(history.results(None, 5)) == 1


def test_a_run_with_no_room_keeps_its_verdicts_and_the_earlier_results(repo):
    repo.config('[gates.good]\nrun = "python3 -c pass"\n[gates.bad]\nrun = "false"')
    record(repo, [result("good")])
    done = run_with_no_room(repo, "run")
    assert (done.returncode, "1 of 2 failed" in done.stdout) == (1, True)
    assert (done.stderr.count("warning: the history in"), "Traceback" in done.stderr) == (1, False)
    assert set_aside(repo) == []
    assert len(repo.json("history")[1]["results"]) == 1


def test_a_reader_that_finds_damage_says_so_and_reports_nothing(repo, history):
    record(repo, [result("speed")])
    DAMAGE["cut short"](repo)
    done = repo.run("drift")
    [kept] = set_aside(repo)
    assert (done.returncode, done.stdout, str(kept) in done.stderr) == (2, "", True)


def test_a_locked_store_is_not_damage(repo, history, warnings, monkeypatch):
    record(repo, [result("speed")])
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(store_file(repo))) as other:
        other.execute("BEGIN EXCLUSIVE")
        history.record([result("speed")], "run", None)
    assert ["locked" in warning for warning in warnings] == [True]
    assert len(history.results(None, 5)) == 1


def test_state_that_cannot_be_written_costs_a_warning_and_no_verdict(repo, history, tmp_path):
    (tmp_path / "state").write_text("a file where the folder should be")
    done = repo.run("run")
    assert (done.returncode, done.stderr.count("the history in")) == (0, 1)
    assert "all 1 clean" in done.stdout
    assert repo.run("alerts").returncode == 2

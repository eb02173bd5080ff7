import json
import os
import shutil
import subprocess
import time

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from gatebench.history import store
from gatebench.history.metrics import metrics_text
from gatebench.history.store import History
from gatebench.repo.state import state_folder
from gatebench.suite.load import load_suite
from tests.history.records import DAY, HOUR, declare, record, result, run_with_no_room
from tests.support import Repo

needs_promtool = pytest.mark.skipif(
    not shutil.which("promtool") and not os.environ.get("CI"), reason="promtool is not installed"
)

STARVED_GATE = """
    [gates.speed]
    run = "echo READING name=home value=71 floor=75 condition=575"
    min_condition = 600
    """
EVERY_THREE_HOURS = [hours + 0.5 for hours in range(0, 7 * 24, 3)]
# For each gate: how many hours ago it passed, how many hours ago it was dark, and the rules that fire.
STORIES = {
    "one-afternoon": (EVERY_THREE_HOURS[3:], [0.5, 2, 3.5], {"burst"}),
    "healthy": (EVERY_THREE_HOURS, [], set()),
    "once": (EVERY_THREE_HOURS, [1], set()),
    "twice-in-six-hours": (EVERY_THREE_HOURS, [1, 5.5], {"burst"}),
    "twice-in-seven-hours": (EVERY_THREE_HOURS, [1, 6.5], set()),
    "a-quarter": ([10, 20, 160], [30], {"chronic"}),
    "a-fifth": ([10, 20, 40, 160], [30], set()),
    "three-runs": ([160], [30, 50], set()),
    "last-week": ([10, 20, 30, 40, 200], [170, 180, 190], set()),
    "scraped-late": ([160], [30, 50], set()),
    "dark-from-the-start": ([], [1, 2], {"burst"}),
    "dark": ([100], [1, 2, 3], {"burst", "chronic"}),
}
FIRING = {(gate, rule) for gate, (_, _, rules) in STORIES.items() for rule in rules}


def stories():
    """(hours ago, result), oldest first."""
    runs = []
    for gate, (passes, dark, _) in STORIES.items():
        runs += [(hours, gate, "PASS") for hours in passes]
        runs += [(hours, gate, ("INCONCLUSIVE", "UNMEASURABLE")[n % 2]) for n, hours in enumerate(dark)]
    return [(hours, result(gate, verdict, hours * HOUR)) for hours, gate, verdict in sorted(runs)[::-1]]


def samples(text):
    families = text_string_to_metric_families(text)
    return {
        (one.name, *(value for name, value in one.labels.items() if name != "suite")): one.value
        for family in families
        for one in family.samples
    }


def scraped(text, start):
    """The series of a metrics file, with times moved to promtool's clock, which begins at zero."""
    pairs = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {name: f"{float(value) - start * ('timestamp' in name):.0f}" for name, value in pairs}


def test_three_starved_runs_in_a_healthy_week_are_a_burst_and_not_chronic(repo):
    repo.config(STARVED_GATE)
    record(repo, [result("speed", ago=hours * HOUR) for hours in EVERY_THREE_HOURS[3:]])
    assert repo.run("alerts").returncode == 0
    runs = [repo.run("run", "--metrics", "gates.prom") for _ in range(3)]
    assert [(done.returncode, "burst" in done.stdout) for done in runs] == [(0, False), (0, True), (0, True)]
    code, document = repo.json("alerts")
    assert (code, [(alert["gate"], alert["rule"]) for alert in document["alerts"]]) == (
        1,
        [("speed", "burst")],
    )
    metrics = samples(repo.read("gates.prom"))
    counts = [metrics["gatebench_runs_total", "speed", word] for word in ("PASS", "INCONCLUSIVE", "CRASHED")]
    assert counts == [53, 3, 0]
    assert metrics["gatebench_reading_condition", "speed", "home"] == 575
    assert metrics["gatebench_history_ok",] == 1


def test_burst_and_chronic_fire_at_their_bounds(repo):
    declare(repo, *STORIES, "never-run")
    record(repo, [one for _, one in stories()])
    record(repo, [result("healthy", "UNMEASURABLE")] * 50, "workbench")
    record(repo, [result("healthy", "REGRESSION"), result("removed", "UNMEASURABLE")] * 5)
    code, document = repo.json("alerts")
    assert (code, document["not_run"]) == (1, ["never-run"])
    assert {(alert["gate"], alert["rule"]) for alert in document["alerts"]} == FIRING
    done = repo.run("alerts", "healthy", "never-run")
    assert done.returncode == 0
    assert "no `run` in the last 7 days for never-run" in done.stdout


@needs_promtool
def test_prometheus_fires_the_same_alerts_on_the_same_runs(repo, tmp_path):
    declare(repo, *STORIES)
    suite = load_suite(repo.root)
    label = state_folder(repo.root).name
    history, pending, series = History(repo.root, pytest.fail), stories(), {}
    scrapes = [quarter / 4 for quarter in range(9 * 24 * 4, -1, -1)]
    counters, start = {}, time.time() - 9 * DAY
    for number, hours_ago in enumerate(scrapes):
        if due := [one for hours, one in pending if hours == hours_ago]:
            history.record(due, "run", None)
            counters = scraped(metrics_text(suite, history).decode(), start)
        for name, value in counters.items():
            series.setdefault(name, ["_"] * number).append(value)
    for name, values in series.items():
        if "scraped-late" in name:  # old runs are no burst, though Prometheus has only just met them
            values[:-4] = ["_"] * (len(scrapes) - 4)
    (tmp_path / "rules.yml").write_text(repo.run("alerts", "--prometheus-rules").stdout)
    rules = yaml.safe_load((tmp_path / "rules.yml").read_text())["groups"][0]["rules"]

    def expected(rule):
        summary = rule["annotations"]["summary"]
        return [
            {
                "exp_labels": {"gate": gate, "suite": label, **rule["labels"]},
                "exp_annotations": {"summary": summary.replace("{{ $labels.gate }}", gate)},
            }
            for gate, name in FIRING
            if name == rule["labels"]["rule"]
        ]

    test = {
        "interval": "15m",
        "input_series": [{"series": name, "values": " ".join(values)} for name, values in series.items()],
        "alert_rule_test": [
            {"eval_time": "9d", "alertname": rule["alert"], "exp_alerts": expected(rule)} for rule in rules
        ],
    }
    document = {"rule_files": ["rules.yml"], "evaluation_interval": "1d", "tests": [test]}
    (tmp_path / "test.yml").write_text(json.dumps(document))
    done = subprocess.run(
        ["promtool", "test", "rules", "test.yml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [rule["labels"]["rule"] for rule in rules] == ["burst", "chronic"]


def test_no_run_in_a_week_is_no_all_clear(repo):
    declare(repo, "a")
    assert repo.run("alerts").returncode == 3
    record(repo, [result("a", ago=8 * DAY), result("removed")])
    record(repo, [result("a")], "workbench")
    done = repo.run("alerts")
    assert done.returncode == 3
    assert "nothing is known" in done.stdout


def test_metrics_that_cannot_be_written_fail_the_run_and_leave_the_last_file_whole(repo):
    declare(repo, "a")
    repo.write("out/gates.prom", "earlier 1\n")
    done = run_with_no_room(repo, "run", "--metrics", "out/gates.prom")
    assert (done.returncode, "out/gates.prom: could not be written" in done.stderr) == (2, True)
    assert [file.read_text() for file in (repo.root / "out").iterdir()] == ["earlier 1\n"]


def test_counters_do_not_fall_when_results_are_pruned(repo, monkeypatch):
    monkeypatch.setitem(store.ROOM, "run", (2, 10_000))
    declare(repo, "a", "b")
    record(repo, [result("a"), result("b")] * 5)
    repo.run("run", "a", "--metrics", "gates.prom")
    metrics = samples(repo.read("gates.prom"))
    assert [metrics["gatebench_runs_total", gate, "PASS"] for gate in "ab"] == [6, 5]


def test_metrics_say_when_the_history_behind_them_is_lost(repo, tmp_path):
    declare(repo, "a")
    (tmp_path / "state").write_text("a file where the folder should be")
    assert repo.run("run", "--metrics", "gates.prom").returncode == 0
    metrics = samples(repo.read("gates.prom"))
    assert (metrics["gatebench_history_ok",], metrics["gatebench_runs_total", "a", "PASS"]) == (0, 1)


@needs_promtool
def test_no_id_or_reading_injects_a_label(repo):
    gate, name = 'a",job="x"} 9\nforged{b="\\', 'n",job="x"}\\'
    repo.write("said.txt", f"READING name={name} value=1 floor=0\n" * 2)
    repo.config(f'[gates.{json.dumps(gate)}]\nrun = "cat said.txt"')
    assert repo.run("run", "--metrics", "gates.prom").returncode == 0
    text = repo.read("gates.prom")
    metrics = samples(text)
    assert (
        metrics["gatebench_runs_total", gate, "PASS"] == metrics["gatebench_reading_value", gate, name] == 1
    )
    assert all(key[0].startswith("gatebench_") for key in metrics)
    done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_two_suites_on_one_host_share_no_series(repo, tmp_path):
    series = []
    for suite in (repo, Repo(tmp_path / "other/project")):
        declare(suite, "lint")
        suite.run("run", "--metrics", "gates.prom")
        series.append(set(scraped(suite.read("gates.prom"), 0)))
    assert len(series[0]) == len(series[1]) > 0
    assert not series[0] & series[1]


def test_a_run_of_some_gates_keeps_the_times_and_readings_of_the_others(repo):
    repo.config(STARVED_GATE + '\n[gates.quick]\nrun = "true"\ntags = ["fast"]\n')
    repo.run("run", "--metrics", "gates.prom")
    before = samples(repo.read("gates.prom"))
    repo.run("run", "--tag", "fast", "--metrics", "gates.prom")
    after = samples(repo.read("gates.prom"))
    assert after.keys() == before.keys()
    assert {key[1] for key in after if after[key] != before[key]} == {"quick"}

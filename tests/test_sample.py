"""The sample repository keeps each promise of its README."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.support import PROJECT, Repo

SAMPLE = PROJECT / "sample_repo"
GATES = tomllib.loads((SAMPLE / "gatebench.toml").read_text())["gates"]
AS_SHIPPED = dict.fromkeys(GATES, "PASS") | {"licences": "BLOCKED"}
README_EDITS = re.findall(
    r"^\| `(.+)` \| `(.+)` \| `(.+)` \| `(.+)` \| ([A-Z_]+) \|$", (SAMPLE / "README.md").read_text(), re.M
)


@pytest.fixture
def sample(repo):
    shutil.copytree(SAMPLE, repo.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit()
    return repo


def replace(repo, path, old, new):
    assert repo.read(path).count(old) == 1
    repo.write(path, repo.read(path).replace(old, new).encode())


def affected(repo, path):
    return {gate["id"] for gate in repo.json("affected", path)[1]["gates"]}


def test_it_passes_as_shipped_and_a_change_reruns_few_gates(sample):
    code, report = sample.json("run")
    assert (code, report["violations"]) == (0, [])
    assert {gate["id"]: gate["verdict"] for gate in report["gates"]} == AS_SHIPPED
    assert [gate["id"] for gate in report["gates"] if gate["doubts"]] == []
    assert max(len(gate["label"]) for gate in report["gates"]) <= 30
    assert sample.git("status", "--porcelain") == ""
    assert affected(sample, "app/clock.py") == {"wall-clock"}
    assert affected(sample, "README.md") == set()


def test_it_passes_as_a_subfolder_of_this_repository():
    assert Repo(PROJECT).run("-C", "sample_repo", "run").returncode == 0


def test_it_holds_nothing_that_a_wheel_would_lose():
    folders = [path for path in SAMPLE.rglob("*") if path.is_dir() and path.name != "__pycache__"]
    assert [folder for folder in folders if folder.name == ".git" or not os.listdir(folder)] == []


def test_the_site_has_the_pages_that_were_audited(sample):
    subprocess.run([sys.executable, "-m", "app.build"], cwd=sample.root, check=True)
    built = {page.stem for page in sample.root.glob("site/**/*.html")}
    audited = set(re.findall(r"^(.+),200,", sample.read("recorded/speed.csv"), re.M))
    assert built - {"index"} == audited - {"home"} != set()
    assert sample.git("status", "--porcelain") == ""


def test_the_readme_has_an_edit_for_each_other_verdict():
    verdicts = {edit[-1] for edit in README_EDITS}
    assert verdicts == {"REGRESSION", "CRASHED", "UNMEASURABLE", "INCONCLUSIVE", "STALE_BLOCK"}


def test_each_edit_changes_its_gates_verdict_and_no_other(sample):
    for path, old, new, _, _ in README_EDITS:
        replace(sample, path, old, new)
    assert sample.verdicts() == AS_SHIPPED | {gate: verdict for *_, gate, verdict in README_EDITS}


def test_the_block_does_not_excuse_a_second_photo(sample):
    replace(sample, "catalog/photos.csv", "CC0-1.0", "unknown")
    assert sample.verdicts("licences") == {"licences": "REGRESSION"}


def test_removing_the_excused_call_leaves_that_marker_alone_unused(sample):
    replace(sample, "app/clock.py", "or time.time()", "or 0")
    code, report = sample.json("exemptions", "--unused")
    assert code == 1
    assert {marker["path"]: marker["unused"] for marker in report["markers"]} == {
        "app/clock.py": True,
        "app/build.py": False,
        "posts/spring-sowing.md": False,
        "scripts/check_whitespace.sh": False,
    }


def test_a_marker_that_loses_its_reason_fails_the_run(sample):
    replace(sample, "app/clock.py", " a preview has no pinned day, so it shows today", "")
    code, report = sample.json("run", "wall-clock")
    assert (code, report["gates"][0]["verdict"]) == (1, "PASS")
    assert [(one["kind"], one["line"]) for one in report["violations"]] == [("no-reason", 12)]


def test_a_block_goes_stale_and_lifting_it_restores_the_config(sample):
    config = (sample.root / "gatebench.toml").read_bytes()
    replace(sample, "app/clock.py", "started = time.monotonic()", "started = time.time()")
    sample.run("block", "wall-clock", "--reason", "Waiting on a review", "--expect", "time.time()")
    assert sample.verdicts("wall-clock") == {"wall-clock": "BLOCKED"}
    sample.git("restore", "app/clock.py")
    assert sample.verdicts("wall-clock") == {"wall-clock": "STALE_BLOCK"}
    sample.run("unblock", "wall-clock")
    assert (sample.root / "gatebench.toml").read_bytes() == config


def test_the_only_control_that_fails_is_the_vacuous_pass(sample):
    code, report = sample.json("prove")
    controls = [(gate["id"], control) for gate in report["gates"] for control in gate["controls"]]
    assert {gate for gate, _ in controls} == set(GATES) - {"https"}
    ((gate, control),) = [(gate, control) for gate, control in controls if not control["ok"]]
    assert (code, gate, control["name"]) == (1, "whitespace", "without git")
    assert "vacuous pass" in control["reason"]


def test_only_the_planned_mutants_outlive_their_controls(sample):
    code, report = sample.json("mutate")
    mutants = {gate["id"]: gate["mutants"] for gate in report["gates"]}
    assert code == 1
    assert {gate for gate in GATES if not mutants[gate]} == {"moon", "answers"}
    assert [
        (gate, mutant["before"].split("#")[0].strip(), mutant["outcome"])
        for gate in GATES
        for mutant in mutants[gate]
        if mutant["outcome"] != "KILLED"
    ] == [
        ("catalog", "return 1", "SURVIVED"),
        ("catalog", "sys.exit(main())", "UNMEASURABLE"),
        ("whitespace", "exit 3", "SURVIVED"),
        ("https", "exit 3", "UNMEASURABLE"),
        ("https", "exit 1", "UNMEASURABLE"),
    ]
    assert mutants["catalog"][0]["outcome"] == "SURVIVED"
    assert GATES["headers"]["controls"][1] in mutants["headers"][0]["reason"]


def test_a_rule_of_links_and_one_of_feed_survive(sample):
    code, report = sample.json("mutate", "--rules", "links", "feed")
    mutants = [mutant for gate in report["gates"] for mutant in gate["mutants"]]
    alive = [mutant for mutant in mutants if mutant["outcome"] != "KILLED"]
    assert code == 1
    assert [(mutant["kind"], mutant["outcome"]) for mutant in alive] == [("rule", "SURVIVED")] * 2
    assert {mutant["path"] for mutant in alive} == {"scripts/check_links.py", "scripts/check_feed.py"}


def test_the_audit_finds_the_dead_gate_and_once_it_is_mended_a_fault(sample):
    code, report = sample.json("audit", "https")
    assert (code, report["gates"][0]["standing"]) == (1, "DEAD")
    replace(sample, "scripts/check_https.sh", "\ndone\n", "\ndone || exit 1\n")
    code, report = sample.json("audit", "https", "--write")
    assert (code, report["gates"][0]["standing"]) == (0, "PROVEN")
    assert sample.run("prove", "https").returncode == 0

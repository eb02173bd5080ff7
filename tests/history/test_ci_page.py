"""The workflows and hooks of docs/ci.md, run as they are written."""

import os
import re
import subprocess

import pytest
import yaml

from tests.support import PROJECT, Repo

BLOCKS = re.findall(r"```(?:yaml|sh)\n(.*?)```", (PROJECT / "docs/ci.md").read_text(), re.S)


def example(path):
    [text] = [block for block in BLOCKS if f"# {path}\n" in block]
    return text


@pytest.fixture
def project(repo):
    repo.write("check.sh", "[ -e feed ] || exit 3\nif grep BAD feed; then exit 1; fi\nexit 0\n")
    repo.write("feed", "fine\n")
    repo.config(
        """
        [gates.feed]
        run = "sh check.sh"
        inputs = ["feed"]
        needs = ["feed"]
        faults = [{ name = "bad", write = { "feed" = "BAD" } }]
        """
    )
    repo.commit()
    return repo


def play(repo, job, event):
    """The exit codes of a job's gatebench steps, and the summary that they write."""
    summary = repo.root.parent / "summary.md"
    summary.write_text("")
    codes = [
        subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            cwd=repo.root,
            env=os.environ | {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(summary)},
        ).returncode
        for step in job["steps"]
        if "gatebench " in step.get("run", "")
        and re.findall(r"event_name == '(\w+)'", step.get("if", "")) in ([], [event])
    ]
    return codes, summary.read_text()


def test_the_workflow_is_green_on_its_first_day_and_red_for_a_gutted_gate(project):
    job = yaml.safe_load(example(".github/workflows/gates.yml"))["jobs"]["gates"]
    project.config(f'{project.read("gatebench.toml")}[gates.dead]\nrun = "grep -Hn BAD feed | cat"\n')
    project.commit()
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.write("feed", "better\n")
    project.commit()
    assert play(project, job, "push")[0] == [0]
    assert play(project, job, "pull_request")[0] == [0, 0]
    codes, summary = play(project, job, "schedule")
    assert (codes, "| DEAD | dead |" in summary) == ([0, 1], True)
    project.write("check.sh", project.read("check.sh").replace("exit 1", "exit 0"))
    project.commit()
    codes, summary = play(project, job, "pull_request")
    assert (codes, "| BROKEN | feed " in summary) == ([0, 1], True)


def test_the_daily_run_reports_drift_and_fails_once_a_gate_goes_dark(project):
    job = yaml.safe_load(example(".github/workflows/gates-daily.yml"))["jobs"]["daily"]
    project.run("run")
    (project.root / "feed").unlink()
    project.run("run")
    codes, summary = play(project, job, "schedule")
    assert codes == [3, 0, 1]
    assert "### Drift\n\n    ? UNMEASURABLE feed\n        PASS → UNMEASURABLE" in summary


@pytest.mark.parametrize("is_plain", [True, False])
def test_the_hook_stops_a_bad_commit_and_lets_a_good_one_through(project, is_plain):
    [entry] = yaml.safe_load(example(".pre-commit-config.yaml"))["repos"][0]["hooks"]
    hook = example(".git/hooks/pre-commit") if is_plain else f"#!/bin/sh\nexec {entry['entry']}\n"
    project.write(".git/hooks/pre-commit", hook, executable=True)
    project.write("feed", "BAD\n")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        project.git("commit", "-am", "Break the feed")
    assert "REGRESSION" in refusal.value.stderr
    project.write("feed", "better\n")
    project.git("commit", "-am", "Mend the feed")
    assert project.git("show", "HEAD:feed") == "better\n"
    assert project.git("status", "--porcelain") == ""


def test_a_hook_in_a_linked_worktree_judges_a_suite_in_a_subfolder(repo, tmp_path):
    repo.write("service/gates.registry", "No note|! git grep TODO -- src\n")
    repo.write("service/src/a", "fine\n")
    repo.commit()
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexec gatebench -C service run\n", executable=True)
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked")
    linked.write("service/src/a", "TODO\n")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        linked.commit()
    assert "REGRESSION" in refusal.value.stderr

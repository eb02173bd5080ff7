"""A gate with `isolated = true`: its real run protects the repository, and is traced and cached."""

import json
import os
import socket

import pytest

from tests.proving.gates import snapshot
from tests.support import Repo

pytestmark = pytest.mark.usefixtures("backend")


def isolated(repo, run, more=""):
    repo.config(f"[gates.a]\nrun = '''{run}'''\nisolated = true\n{more}")
    [gate] = repo.json("run")[1]["gates"]
    return gate


@pytest.mark.parametrize(
    "run", ["echo new > a.txt", "touch new.txt", "rm a.txt", "echo new > a.txt; git commit -qam x"]
)
@pytest.mark.parametrize("in_git", [True, False])
def test_a_change_in_isolation_is_a_regression_and_stays_there(tmp_path, run, in_git):
    repo = Repo(tmp_path / "project")
    repo.write("a.txt", "old\n")
    if in_git:
        repo.init()
    gate = isolated(repo, run)
    assert (gate["verdict"], "diff --git" in gate["output"]) == ("REGRESSION", True)
    assert "it would change" in gate["reason"]
    assert (repo.read("a.txt"), (repo.root / "new.txt").exists()) == ("old\n", False)
    assert os.listdir(tmp_path / "scratch") == []


def test_in_isolation_everything_is_committed_and_ignored_output_is_no_change(repo):
    repo.write(".gitignore", "out/\n")
    repo.write("edited.txt", "old\n")
    repo.commit()
    repo.write("edited.txt", "new\n")
    repo.write("untracked.txt", "new\n")
    run = (
        'grep new edited.txt untracked.txt && test -z "$(git status --porcelain)" && mkdir out '
        "__pycache__ && touch out/a __pycache__/a"
    )
    gate = isolated(repo, run)
    assert (gate["verdict"], gate["doubts"]) == ("PASS", [])
    assert repo.git("status", "--porcelain") == " M edited.txt\n?? gatebench.toml\n?? untracked.txt\n"


def test_a_change_in_a_submodule_counts(repo):
    repo.add_submodule("lib", {"a.txt": "old\n"})
    assert "it would change lib/a.txt" in isolated(repo, "echo new > lib/a.txt")["reason"]


def test_an_isolated_fixer_is_proved_and_audited(repo):
    repo.write("a.txt", "good\n")
    repo.commit()
    fault = 'faults = [{ append = { "a.txt" = "bad\\n" }, expect = "-bad" }]\n'
    assert isolated(repo, "sed -i s/bad/good/ a.txt", fault)["verdict"] == "PASS"
    assert repo.run("prove").returncode == 0
    isolated(repo, "sed -i s/bad/good/ a.txt")
    assert repo.json("audit", "--budget", "20")[1]["gates"][0]["standing"] == "PROVEN"
    assert repo.read("a.txt") == "good\n"


def test_an_isolated_gate_keeps_the_network_and_its_caches(repo, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f'python3 -c "import socket; socket.create_connection({server.getsockname()})"'
        assert isolated(repo, f"{connect} && touch {tmp_path}/cache")["verdict"] == "PASS"
    assert (tmp_path / "cache").exists()


def test_a_fixer_that_uses_the_real_path_is_no_pass_and_changes_nothing(repo, backend):
    repo.write("a.txt", "bad\n")
    gate = isolated(repo, f"sed -i s/bad/good/ {repo.root}/a.txt 2> /dev/null; true")
    assert gate["verdict"] == {"overlay": "REGRESSION", "copy": "UNMEASURABLE"}[backend]
    assert repo.read("a.txt") == "bad\n"


def test_a_gate_that_talks_to_a_container_engine_runs_at_another_path(repo, tmp_path, monkeypatch):
    """The engine would mount the path that it is given from outside the overlay."""
    monkeypatch.chdir(tmp_path)
    with socket.create_server("docker.sock", family=socket.AF_UNIX) as engine:
        connect = f"os.chdir('{tmp_path}'); s = socket.socket(socket.AF_UNIX); s.connect('docker.sock')"
        run = f'python3 -c "import os, socket; path = os.getcwdb(); {connect}; s.send(path)"'
        assert isolated(repo, run)["verdict"] == "PASS"
        with engine.accept()[0] as connection:
            assert connection.recv(4096).startswith(bytes(tmp_path / "scratch"))


def test_gatebenchs_own_commit_runs_no_hook_and_ignores_a_lock(repo, tmp_path):
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\ntouch {tmp_path}/ran; exit 1\n", executable=True)
    repo.write(".git/index.lock", "")
    assert isolated(repo, "cat gatebench.toml")["verdict"] == "PASS"
    assert not (tmp_path / "ran").exists()


def test_what_another_gate_writes_meanwhile_is_not_the_isolated_gates_change(repo, tmp_path):
    wait = "until [ -e {} ]; do sleep 0.01; done".format
    write = "mkdir .mypy_cache; touch .mypy_cache/data; echo new > a.txt; echo new > report.txt"
    repo.write("a.txt", "old\n")
    repo.config(f"""
        gates.isolated = {{ run = "touch {tmp_path}/began; {wait(tmp_path / "done")}", isolated = true }}
        gates.writer.run = "{wait(tmp_path / "began")}; {write}; touch {tmp_path}/done"
        """)
    repo.commit()
    assert repo.verdicts("--jobs", 2)["isolated"] == "PASS"


def list_rerun_gates(repo):
    """Return the verdict of each gate that `run --cached` really runs."""
    gates = repo.json("run", "--cached", "--jobs", 1)[1]["gates"]
    return {gate["id"]: gate["verdict"] for gate in gates if not gate["cached"]}


def declare_isolated(repo, **commands):
    repo.config(
        "".join(
            f"[gates.{name}]\nrun = {json.dumps(run)}\nisolated = true\n" for name, run in commands.items()
        )
    )
    repo.commit()


def test_an_isolated_gate_is_cached_until_something_that_it_depends_on_changes(repo):
    for name in ("source.txt", "generated.txt", "notes.md"):
        repo.write(name, "same\n")
    declare_isolated(
        repo,
        generate="cp source.txt generated.txt && git diff --exit-code",
        names="! git ls-files | grep '[.]orig$'",
        history="! git grep --cached -n 'B[A]D'",
    )
    assert len(list_rerun_gates(repo)) == 3
    assert list_rerun_gates(repo) == {}
    repo.write("notes.md", "BAD\n")
    assert list_rerun_gates(repo) == {"history": "REGRESSION"}
    repo.write("notes.md", "same\n")
    repo.write("generated.txt", "edited by hand\n")
    assert list_rerun_gates(repo) == {"generate": "REGRESSION", "history": "PASS"}
    repo.write("notes.orig", "")
    assert list_rerun_gates(repo)["names"] == "REGRESSION"


HOOKS = """
    repos:
      - repo: local
        hooks:
          - {id: code, name: code, language: system, types: [python], entry: sed -i s/bad/good/}
          - {id: prose, name: prose, language: pygrep, types: [rst], entry: TODO}
          - {id: size, name: size, language: system, types: [rst], entry: sh size.sh}
    """


def test_a_save_reruns_only_the_hooks_that_read_the_file(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    repo.write(".pre-commit-config.yaml", HOOKS)
    repo.write("size.sh", 'test "$(stat -c %s "$1")" -lt 20\n')
    repo.write("app.py", "good = 1\n")
    repo.write("index.rst", "Title\n")
    declare_isolated(
        repo, **{name: f"pre-commit run {name} --all-files" for name in ("code", "prose", "size")}
    )
    list_rerun_gates(repo)
    list_rerun_gates(repo)  # the first hook has seen pre-commit's store being created
    repo.write("index.rst", "TODO: a longer title than before\n")
    assert list_rerun_gates(repo) == {"prose": "REGRESSION", "size": "REGRESSION"}
    repo.write("index.rst", "Title\n")
    list_rerun_gates(repo)
    repo.write("app.py", "bad = 1\n")
    before = snapshot(repo.root)
    assert list_rerun_gates(repo) == {"code": "REGRESSION"}
    assert snapshot(repo.root) == before

"""A traced gate reruns for what it touched, in any language, and shares what it learns."""

import json
import subprocess

import pytest

from tests.support import GATEBENCH
from tests.tracing import WITHOUT_TRACING
from tests.workbench.harness import declare, logged


def test_a_change_reruns_the_gates_that_touched_it_and_says_how(repo, live):
    declare(
        repo,
        opens="cat src/a.txt",
        lists="ls src",
        looks_for="test ! -e src/b.txt",
        measures="test -s docs/size",
        starts="./tool",
        ignored="cat build/out",
        outside="cat ../outside.txt",
        declares={"run": "cat src/a.txt", "inputs": ["docs/"]},
    )
    for path in ("src/a.txt", "docs/size", "build/out", "../outside.txt"):
        repo.write(path, "first")
    repo.write("tool", "#!/bin/sh\n", executable=True)
    repo.write(".gitignore", "build/\n")
    bench = live()
    bench.settle()

    def reruns(path, text="second"):
        repo.write(path, text)
        return bench.settle()

    assert reruns("README.md") == reruns("README.md", "again") == reruns("build/other") == {}
    assert reruns("src/a.txt") == {"opens": "src/a.txt changed (it read that)"}
    assert reruns("src/c.txt") == {"lists": "src/c.txt was created (it listed that folder)"}
    assert reruns("src/c.txt", "edited") == {}
    assert reruns("src/b.txt")["looks_for"] == "src/b.txt was created (it looked for that)"
    assert reruns("docs/size") == {
        "measures": "docs/size changed (it looked at that)",
        "declares": "docs/size changed (one of its inputs)",
    }
    assert list(reruns("tool", "#!/bin/sh\n:\n")) == ["starts"]
    assert reruns("build/out") == {"ignored": "build/out changed (it read that)"}
    assert list(reruns("../outside.txt")) == ["outside"]
    assert [gate["id"] for gate in repo.json("affected", "src/a.txt")[1]["gates"]] == ["opens"]


def test_a_commit_whose_hook_is_run_cached_reruns_only_the_gates_that_read_git(repo, live):
    gates = {
        "grep": "! grep -r bad src",
        "node": "node -e \"require('fs').readFileSync('src/a.txt')\"",
        "python": "python3 scan.py",
        "staged": "! git grep --cached bad src",
        "history": "git log -1",
    }
    declare(repo, **gates)
    repo.write("scan.py", "assert 'bad' not in open('src/a.txt').read()\n")
    repo.write("src/a.txt", "first")
    repo.commit()
    hook = f"#!/bin/sh\nexec '{GATEBENCH}' run --cached --format json > ../hook.json\n"
    repo.write(".git/hooks/pre-commit", hook, executable=True)
    bench = live()
    bench.settle()
    for commit in (["commit", "-qm", "Staged"], ["commit", "-qam", "All"]):
        repo.write("src/a.txt", commit[-1])
        if "-qam" not in commit:
            repo.git("add", "-A")
        bench.settle()
        repo.git(*commit)
        in_hook = {
            gate["id"] for gate in json.loads(repo.read("../hook.json"))["gates"] if not gate["cached"]
        }
        assert in_hook <= {"staged", "history"}
        assert {"history"} <= bench.settle().keys() <= {"staged", "history"}
    repo.write("src/a.txt", "bad")
    repo.git("add", "-A")
    repo.write("src/a.txt", "good, but not staged")
    bench.settle()
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("commit", "-qm", "Refused")


def test_a_hook_that_is_given_another_index_does_not_take_the_workbenchs_pass(repo, live):
    declare(repo, staged="! git grep --cached bad src")
    repo.write("src/a.txt", "good")
    repo.commit()
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec '{GATEBENCH}' run --cached\n", executable=True)
    repo.write("src/a.txt", "bad")
    bench = live()
    bench.settle()
    assert bench.standings == {"staged": "PASS"}
    for how in ("-a", "src/a.txt"):
        with pytest.raises(subprocess.CalledProcessError):
            repo.git("commit", "-m", "Refused", how)


def test_watch_says_once_that_tracing_is_refused_and_reruns_everything(repo, watch):
    declare(repo, one="true", two="true")
    watching = watch(launcher=WITHOUT_TRACING)
    watching.expect(one="PASS", two="PASS")
    repo.write("unrelated", "")
    watching.expect(one="PASS", two="PASS")
    assert watching.said.count("the system refuses tracing") == 1


def test_a_gate_with_observe_false_reruns_on_every_change(repo, live):
    declare(repo, traced="true", one={"run": "true", "observe": False}, two={"run": "true", "observe": False})
    bench = live()
    bench.settle()
    repo.write("unrelated", "")
    assert sorted(bench.settle()) == ["one", "two"]
    assert ["`observe = false`" in warning for warning in bench.warnings] == [True]


def test_a_gate_that_writes_runs_once_for_each_change(repo, live):
    declare(repo, gate="cat data; echo ran >> ../log")
    bench = live()
    for text in ("one", "two", "three"):
        bench.settle()
        repo.write("data", text)
    bench.settle()
    assert len(logged(repo)) == 4

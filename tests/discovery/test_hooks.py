"""pre-commit hooks as gates, beside real pre-commit."""

import json
import subprocess

import pytest

from tests.discovery.projects import found, init, workflow, write_all
from tests.support import Repo

CONFIG = ".pre-commit-config.yaml"
FORBID = '#!/bin/sh\n! grep -l BAD "$@"\n'
# Each hook, and a file that breaks it alone.
HOOKS = {
    "docker": ({"entry": "sh tools/forbid", "language": "system", "types": ["dockerfile"]}, "Dockerfile"),
    "no-suffix": (
        {"entry": "tools/forbid", "language": "script", "types": ["python", "executable"]},
        "bin/run",
    ),
    "grep": ({"entry": "BAD", "language": "pygrep", "types_or": ["json", "toml"]}, "a.toml"),
    "names": ({"entry": "no logs", "language": "fail", "files": r"\.log$"}, "new.log"),
    "fixer": ({"entry": "sed -i s/BAD/good/", "language": "system", "types": ["markdown"]}, "it's here.md"),
    "pushed": (
        {"entry": "tools/forbid", "language": "script", "types": ["css"], "stages": ["pre-push"]},
        "a.css",
    ),
}


def config(*repositories, **hooks):
    local = {"repo": "local", "hooks": [{"id": name, "name": name, **hook} for name, hook in hooks.items()]}
    return {CONFIG: json.dumps({"repos": [local, *repositories]})}


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))


def test_each_verdict_is_pre_commits_own_and_no_fixer_touches_the_tree(repo):
    theirs = Repo(repo.root.parent / "hooks").init()
    manifest = "- {id: remote, name: remote, entry: forbid, language: script, types: [c]}"
    write_all(theirs, {".pre-commit-hooks.yaml": manifest, "forbid": FORBID})
    theirs.commit()
    remote = {"repo": "../hooks", "rev": theirs.git("rev-parse", "HEAD").strip(), "hooks": [{"id": "remote"}]}
    paths = [*(path for _, path in HOOKS.values()), "a.c"]
    files = {path: "#!/usr/bin/env python3\n" for path in paths if path != "new.log"} | {
        "tools/forbid": FORBID
    }
    gates = init(repo, files | config(remote, **{name: hook for name, (hook, _) in HOOKS.items()}))
    assert repo.verdicts() == dict.fromkeys([*HOOKS, "remote"], "PASS")

    write_all(repo, dict.fromkeys(paths, "#!/usr/bin/env python3\nBAD\n"))
    repo.commit()
    assert repo.verdicts() == dict.fromkeys([*HOOKS, "remote"], "REGRESSION")
    assert repo.git("status", "--porcelain") == ""
    for gate in gates.values():
        assert subprocess.run(gate["run"].split(), cwd=repo.root, capture_output=True).returncode == 1


def test_a_hook_with_no_file_is_a_pass_in_doubt(repo):
    init(repo, config(rust={"entry": "false", "language": "system", "types": ["rust"]}))
    [gate] = repo.json("run")[1]["gates"]
    assert (gate["verdict"], [doubt["kind"] for doubt in gate["doubts"]]) == ("PASS", ["output"])


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (config(a={"entry": "no-such-program", "language": "system"}), "CRASHED"),
        (config(b={"entry": "true", "language": "system"}), "CRASHED"),
        ({CONFIG: "repos: ["}, "CRASHED"),
        (config({"repo": "/no/such", "rev": "1", "hooks": [{"id": "a"}]}), "UNMEASURABLE"),
    ],
)
def test_a_hook_that_could_not_look_is_no_regression(repo, edit, verdict):
    init(repo, config(a={"entry": "true", "language": "system"}))
    write_all(repo, edit)
    assert repo.verdicts() == {"a": verdict}


def test_cis_call_of_pre_commit_becomes_its_hooks(repo):
    hook = {"entry": "true", "language": "system"}
    hooks = config(
        a=hook,
        skipped=hook,
        manual=hook | {"stages": ["manual"]},
        message=hook | {"stages": ["commit-msg"]},
        absent=hook | {"entry": "no-such-lint"},
        own=hook | {"entry": "gatebench run --since HEAD"},
    )
    document = found(repo, hooks | workflow({"uses": "pre-commit/action@v3", "env": {"SKIP": "skipped"}}))
    assert {gate["id"]: (gate["job"], gate["why_unticked"]) for gate in document["gates"]} == {
        "a": ("ci.yml: main", None),
        "absent": ("ci.yml: main", "no-such-lint is not installed"),
        "skipped": ("", "CI skips it"),
        "manual": ("", "it is only run on request (stage manual)"),
    }
    assert [check["name"] for check in document["ci_only"]] == ["message"]
    assert document["notes"] == ["left out, as it would run itself without end: own"]

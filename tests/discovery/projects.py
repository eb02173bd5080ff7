"""Small repositories with CI, and what `init` makes of them."""

import json
import os
import tomllib

WORKFLOW = ".github/workflows/ci.yml"
FAILS = "import sys\nsys.exit(1)\n"


def write_all(repo, files):
    for path, text in files.items():
        repo.write(path, text, executable=isinstance(text, str) and text.startswith("#!"))


def workflow(*steps, job=None, **top):
    """A step may be the text of its `run`."""
    tables = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {WORKFLOW: json.dumps({"on": "push", "jobs": {"main": {"steps": tables, **(job or {})}}, **top})}


def found(repo, files):
    write_all(repo, files)
    return repo.json("init")[1]


def offered(repo, files):
    """The command of each gate that is offered, by its id."""
    return {gate["id"]: gate["run"] for gate in found(repo, files)["gates"]}


def init(repo, files):
    """The gates that init writes for these files."""
    write_all(repo, files)
    repo.commit()
    done = repo.run("init", "--yes")
    assert done.returncode == 0, done.stderr
    return tomllib.loads(repo.read("gatebench.toml"))["gates"]


def install(repo, monkeypatch, *programs):
    """Stand-ins on the PATH that pass. Each start is logged in the file that is returned."""
    folder, log = repo.root.parent / "bin", repo.root.parent / "started"
    folder.mkdir(exist_ok=True)
    for program in programs:
        (folder / program).write_text(f'#!/bin/sh\necho {program} "$@" >> {log}\n')
        (folder / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return log

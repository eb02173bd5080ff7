"""What a Python gate was seen to read decides what reruns it. What cannot be known reruns it always."""

import json
import os

import pytest

READS = "open('data.txt').read()\n"
PYTHON = "python3 {}"

# An id, the command (its script is ID.py), and a script that depends on data.txt and on nothing else.
KNOWABLE = {
    "plain": (PYTHON, READS),
    "path_object": (PYTHON, "import pathlib\n(pathlib.Path(__file__).parent / 'data.txt').read_bytes()\n"),
    "elsewhere": (PYTHON, "import os\nos.chdir('lib')\nopen('../data.txt').read()\n"),
    "link": (PYTHON, "open('link.txt').read()\n"),
    "thread": (PYTHON, "import threading\nthreading.Thread(target=open, args=['data.txt']).start()\n"),
    "late": (PYTHON, "import atexit\natexit.register(open, 'data.txt')\n"),
    "copies": (PYTHON, "import shutil\nshutil.copyfileobj(open('data.txt'), open('/dev/null', 'w'))\n"),
    "usual": (PYTHON, "import argparse, ast, csv, json, logging, re, subprocess, tempfile\n" + READS),
    "fails": (PYTHON, READS + "raise SystemExit(1)\n"),
    "crashes": (PYTHON, READS + "1 / 0\n"),
    "module": ("python3 -m module", READS),
    "options": ("MODE=ci timeout 600 python3 -B -W error {} --all 2>&1", READS),
    "in_folder": ("cd lib && python3 ../{}", "open('../data.txt').read()\n"),
    "own_path": ("PYTHONPATH=lib python3 {}", "import helper\n" + READS),
    "shebang": ("./{}", "#!/usr/bin/env python3\n" + READS),
    "uv": ("uv run --frozen python3 {}", READS),
    "uv_script": ("uv run {}", READS),
    "uv_shebang": ("./{}", "#!/usr/bin/env -S uv run --script\n" + READS),
}
# An id, the command, the script, and why its reads cannot be known.
UNKNOWABLE = {
    "spawns": (PYTHON, "import subprocess\nsubprocess.run(['cat', 'data.txt'])\n", "starts other programs"),
    "system": (PYTHON, "import os\nos.system('true')\n", "starts other programs"),
    "forks": (PYTHON, "import os\nos.fork() and os.wait()\n", "starts other programs"),
    "size": (PYTHON, "import pathlib\npathlib.Path('data.txt').stat().st_size\n", "sizes"),
    "size_by_index": (PYTHON, "import os\nos.stat('data.txt')[6]\n", "sizes"),
    "time": (PYTHON, "from os.path import getmtime as age\nage('data.txt')\n", "times"),
    "size_in_helper": (PYTHON, "import lib.sizes\n", "sizes"),
    "target": (PYTHON, "import os\nos.readlink('link.txt')\n", "link targets"),
    "sqlite": (PYTHON, "import sqlite3\nsqlite3.connect(':memory:')\n", "SQLite"),
    "native": (PYTHON, "import msgspec\n", "native code"),
    "ctypes_call": (PYTHON, "import ctypes\nctypes.CDLL(None)\n", "native code"),
    "by_folder": (
        PYTHON,
        "import os\nos.open('helper.py', os.O_RDONLY, dir_fd=os.open('lib', os.O_RDONLY))\n",
        "os.open",
    ),
    "git_data": (PYTHON, "open('.git/HEAD').read()\n", "git's own data"),
    "leaves": (PYTHON, "import os\nos._exit(0)\n", "could not be observed"),
    "replaced": (PYTHON, "import os\nos.execvp('true', ['true'])\n", "could not be observed"),
    "isolated": ("python3 -I {}", READS, "runs with -I"),
    "no_site": ("./{}", "#!/usr/bin/env -S python3 -S\n", "runs with -S"),
    "redirected": ("python3 {} < data.txt", "", "not a single Python command"),
    "piped": ("cat data.txt | python3 {}", "", "not a single Python command"),
    "substituted": ('python3 {} "$(cat data.txt)"', "", "not a single Python command"),
    "tested": ("[ -s data.txt ] && python3 {}", "", "not a single Python command"),
    "shell": ("grep -q . data.txt", "", "not a single Python command"),
}
# As uv does, it starts the interpreter as its child and passes the environment on.
STAND_IN_FOR_UV = """
    #!/bin/sh
    while [ "$1" = run ] || [ "${1#--}" != "$1" ]; do shift; done
    [ "$1" = python3 ] && shift
    python3 "$@"
"""


def declare(repo, gates):
    for name, (_, script, *_) in gates.items():
        repo.write(f"{name}.py", script, executable=True)
    repo.config(
        "".join(
            f"gates.{name}.run = {json.dumps(it[0].format(f'{name}.py'))}\n" for name, it in gates.items()
        )
    )


def affected(repo, *paths):
    return {gate["id"]: gate["why"] for gate in repo.json("affected", *paths)[1]["gates"]}


def test_a_gate_reruns_for_what_it_read_or_else_for_everything(repo, monkeypatch):
    monkeypatch.setenv("PATH", f"{repo.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    repo.write("bin/uv", STAND_IN_FOR_UV, executable=True)
    for path in ("data.txt", "other.txt", "lib/helper.py", "pyproject.toml"):
        repo.write(path, "x = 1\n")
    repo.write("lib/sizes.py", "import os\ndef size(path):\n    return os.path.getsize(path)\n")
    (repo.root / "link.txt").symlink_to("data.txt")
    declare(repo, KNOWABLE | UNKNOWABLE)
    repo.commit()
    assert {name for name, verdict in repo.verdicts().items() if verdict != "PASS"} == {"fails", "crashes"}

    unread = affected(repo, "other.txt")
    assert unread.keys() == UNKNOWABLE.keys()
    assert not {name: why for name, why in unread.items() if UNKNOWABLE[name][2] not in why}
    read = affected(repo, "data.txt")
    assert {name: read[name] for name in KNOWABLE} == dict.fromkeys(
        KNOWABLE, "data.txt changed (it read that)"
    )
    assert affected(repo, "pyproject.toml").keys() & KNOWABLE.keys() == {"uv", "uv_script", "uv_shebang"}


def test_among_twenty_gates_a_data_file_or_helper_affects_only_its_own(repo):
    repo.write(".gitignore", "__pycache__\n*.log\n")
    for n in range(20):
        repo.write(f"scripts/check_{n}.py", f"import helper_{n}\nopen('data/{n}.txt').read()\n")
        repo.write(f"scripts/helper_{n}.py", "")
        repo.write(f"data/{n}.txt", "")
    repo.write(
        "scripts/check_0.py", "import os\nopen('build.log').read()\nassert os.path.exists('LICENSE')\n"
    )
    for path in ("LICENSE", "uv.lock", "build.log", "other.log"):
        repo.write(path, "")
    repo.write("scripts/gates.registry", "".join(f"G|python3 scripts/check_{n}.py\n" for n in range(20)))
    repo.commit()
    assert len(affected(repo, "data/7.txt")) == 20, "nothing is known before the first run"
    assert repo.run("run").returncode == 0
    repo.run("run", "check_9")  # now its helper comes from __pycache__

    assert affected(repo, "data/7.txt", "scripts/helper_9.py", "build.log", "other.log", "LICENSE") == {
        "check_0": "build.log changed (it read that)",
        "check_7": "data/7.txt changed (it read that)",
        "check_9": "scripts/helper_9.py changed (its source)",
    }
    assert len(affected(repo, "uv.lock")) == 20
    repo.write("scripts/helper_9.py", "open('LICENSE').read()\n")
    assert list(affected(repo, "LICENSE")) == ["check_9"], "what it read before the edit no longer holds"
    (repo.root / "LICENSE").unlink()
    assert affected(repo, "LICENSE")["check_0"] == "LICENSE was deleted (it may test for that)"


@pytest.mark.parametrize("pythonpath", [None, "", "lib"])
def test_observing_changes_nothing_that_a_gate_prints_or_returns(repo, monkeypatch, tmp_path, pythonpath):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    (tmp_path / "temporary").mkdir()
    repo.write("lib/sitecustomize.py", "import os\nos.write(2, b'my own sitecustomize')\n")
    repo.write(
        "a.py",
        """
        import os, sys
        print(sys.path, sorted(name for name in sys.modules if "gatebench" in name or "site" in name))
        print(sorted(item for item in os.environ.items() if item[0] != "_"), os.listdir(os.environ["TMPDIR"]))
        print(os.open(os.devnull, os.O_RDONLY), sys.gettrace(), sys.excepthook is sys.__excepthook__)
        open(b"no such \\xff file")
        """,
    )
    commands = ["python3 a.py", "PYTHONPATH=lib python3 -m a", "PYTHONPATH=lib:$PYTHONPATH python3 a.py"]
    # Behind `true &&`, a command is not observed.
    lines = [f"G|{command}\nG|true && {command}\n" for command in commands]
    repo.write("gates.registry", "".join(lines))
    _, document = repo.json("run", "-j1", env={} if pythonpath is None else {"PYTHONPATH": pythonpath})
    seen = [(gate["verdict"], gate["exit_code"], gate["output"]) for gate in document["gates"]]
    assert seen[::2] == seen[1::2]
    assert "my own sitecustomize" in seen[2][2]
    assert os.listdir(tmp_path / "temporary") == []

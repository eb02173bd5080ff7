"""`gatebench init`: what it finds in small repositories, and that what it writes works."""

import json
import os
import pty
import subprocess

import pytest

from gatebench.discovery import discover, render_config, write_config
from gatebench.discovery.scripts import summary
from gatebench.suite.load import load_suite
from tests.discovery.projects import FAILS, init, write_all
from tests.support import GATEBENCH, Repo


def only_gate(repo, files):
    write_all(repo, files)
    [gate] = discover(repo.root).gates
    return gate


def test_it_writes_a_suite_that_runs_and_itself_runs_nothing(repo):
    write_all(
        repo,
        {
            "scripts/check_rows.py": '"""Every row has its spec."""\nopen("ran", "w")\n' + FAILS,
            "tests/test_check_rows.py": "open('ran', 'w')\n",
            "verify.sh": "touch ran\n",
            "Makefile": "X := $(shell touch ran)\n",
        },
    )
    done = repo.run("init", "--yes", cwd="scripts")
    assert (done.returncode, (repo.root / "ran").exists()) == (0, False)
    assert "Every row has its spec (check_rows)" in done.stdout
    assert "Found 2 gates: 2 ticked, 0 left out." in done.stdout
    assert repo.verdicts() == {"verify": "PASS", "check_rows": "REGRESSION"}


def test_it_never_overwrites(repo):
    write_all(repo, {"check_a.py": FAILS, "gatebench.toml": "# mine\n"})
    done = repo.run("init", "--yes")
    assert (done.returncode, repo.read("gatebench.toml")) == (2, "# mine\n")
    assert "never overwrites" in done.stderr


def test_finding_nothing_says_what_was_searched_for(repo):
    repo.write("app.py", FAILS)
    done = repo.run("init", "--yes")
    assert (done.returncode, (repo.root / "gatebench.toml").exists()) == (2, False)
    for words in ("found no gate", "gates.registry", "check_*", ".pre-commit-config.yaml"):
        assert words in done.stderr


def test_without_a_yes_it_only_reports(repo):
    repo.write("check_a.py", FAILS)
    done = repo.run("init")
    assert (done.returncode, "pass --yes" in done.stderr) == (2, True)
    code, document = repo.json("init")
    assert (code, document["written"], document["gates"][0]["run"]) == (2, False, "python3 check_a.py")
    assert not (repo.root / "gatebench.toml").exists()


@pytest.mark.parametrize(("answer", "written"), [(b"y\n", True), (b"\n", False)])
def test_on_a_terminal_it_asks(repo, answer, written):
    repo.write("check_a.py", FAILS)
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    done = subprocess.run([GATEBENCH, "init"], cwd=repo.root, stdin=theirs, capture_output=True)
    os.close(ours)
    os.close(theirs)
    assert (done.returncode, (repo.root / "gatebench.toml").exists()) == (0 if written else 2, written)


def test_it_needs_no_git(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write("lint it's.sh", "exit 1\n")
    assert folder.run("init", "--yes").returncode == 0
    assert folder.verdicts() == {"lint it's": "REGRESSION"}


PYTEST = "def test_it():\n    pass\n"
PAIRS = {
    "flag": ({"check_a.py": "if '--self-test' in sys.argv: exit(1)"}, "python3 check_a.py --self-test"),
    "shell flag": ({"check-a.sh": 'case "$1" in\n--selftest) t;;\nesac'}, "bash check-a.sh --selftest"),
    "flag in a comment": ({"check_a.py": "# no '--self-check' yet\n" + FAILS}, None),
    "sibling": ({"ci/check-a.sh": "exit 1", "ci/test-check-a.sh": "#!/bin/sh"}, "sh ci/test-check-a.sh"),
    "dashes": (
        {"check-a-b.py": FAILS, "tests/test_check_a_b.py": PYTEST},
        "python3 -m pytest -q tests/test_check_a_b.py",
    ),
    "suffix": ({"check_a.py": FAILS, "check_a_test.py": PYTEST}, "python3 -m pytest -q check_a_test.py"),
    "unittest": (
        {"check_a.py": FAILS, "test_check_a.py": "class T(TestCase):\n    def test_it(self): pass\n"},
        "python3 -m unittest test_check_a.py",
    ),
    "prefix dropped": (
        {"validate-paths.js": "process.exit(1)", "t/paths.test.js": "run('validate-paths.js')"},
        "node t/paths.test.js",
    ),
    "node's runner": (
        {"lint.js": "process.exit(1)", "lint.test.js": "require('node:test')"},
        "node --test lint.test.js",
    ),
    "bun's runner": (
        {"check-a.sh": "exit 1", "check-a.test.ts": "import { test } from 'bun:test'"},
        "bun test ./check-a.test.ts",
    ),
    "only expects exit 0": ({"check_a.py": FAILS, "test_check_a.py": "assert done.returncode == 0"}, None),
    "expects both": (
        {"check_a.py": FAILS, "test_check_a.py": "assert a.returncode == 0\nassert b.returncode == 1"},
        "python3 test_check_a.py",
    ),
    "about something else": ({"check_links.py": FAILS, "test_links.py": "import app\n" + PYTEST}, None),
    "one file for many": (
        {"check-a.js": "process.exit(1)", "all.test.js": "passes('check-a'); fails('check-a')"},
        "node all.test.js",
    ),
    "named in passing": (
        {"check-a.js": "process.exit(1)", "all.test.js": "// check-a\nships('check-a', 'check-ab')"},
        None,
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_script_is_paired_with_its_control(repo, name):
    files, control = PAIRS[name]
    assert only_gate(repo, files).controls == ((control,) if control else ())


CALLERS = {
    "make": (
        "Makefile",
        "PY ?= python3\nall:\n\t@$(PY) ci/check_a.py --fix\n\t@$(PY) ci/check_a.py \\\n\t  --max 3 || true\n",
        "python3 ci/check_a.py --max 3",
    ),
    "package script": (
        "package.json",
        json.dumps({"scripts": {"test": "jest && python3 ci/check_a.py src > log"}}),
        "python3 ci/check_a.py src",
    ),
    "piped onward": (
        "Makefile",
        "a:\n\tgit ls-files | python3 ci/check_a.py | tee log\n",
        "git ls-files | python3 ci/check_a.py",
    ),
    "with variables": ("Makefile", "a:\n\tpython3 ci/check_a.py $$SHA\n", "python3 ci/check_a.py"),
}


@pytest.mark.parametrize("saved", ["clean", "on Windows"])
@pytest.mark.parametrize("name", CALLERS)
def test_arguments_come_from_what_already_calls_it(repo, name, saved):
    path, text, run = CALLERS[name]
    content = text if saved == "clean" else "\ufeff" + text.replace("\n", "\r\n")
    gate = only_gate(repo, {"ci/check_a.py": FAILS, path: content.encode()})
    assert (gate.run, bool(gate.cautions)) == (run, "variables" in name)


def test_a_module_that_only_a_console_script_starts_can_fail_and_has_sites(repo):
    gates = init(
        repo,
        {
            "src/hooks/__init__.py": "",
            "src/hooks/check_text.py": "import sys\ndef main():\n    return 1 if sys.argv else 0\n",
            "pyproject.toml": '[project.scripts]\ncheck-text = "hooks.check_text:main"\n',
        },
    )
    assert list(gates) == ["check_text"]
    assert repo.verdicts() == {"check_text": "REGRESSION"}
    assert "src/hooks/check_text.py:3" in repo.run("mutate", "--list").stdout


def test_a_registry_gains_controls_and_its_human_blocks(repo):
    blocks = {"check_a.py": "Legal", "check_b": {"reason": "Ops", "expect": "row 12"}, "gone.py": "Old"}
    gates = init(
        repo,
        {
            "scripts/gates.registry": "A|python3 scripts/check_a.py\nB|python3 scripts/check_b.py\n",
            "scripts/check_a.py": FAILS + "'--self-check' in sys.argv\n",
            "scripts/check_b.py": FAILS,
            "scripts/check_new.py": FAILS,
            "scripts/gate_human_blocks.json": json.dumps(blocks),
        },
    )
    assert gates["check_a"] == {"controls": ["python3 scripts/check_a.py --self-check"]}
    assert repo.verdicts() == {"check_a": "BLOCKED", "check_b": "REGRESSION", "check_new": "REGRESSION"}
    assert "left out the block on gone.py: no gate runs it" in repo.read("gatebench.toml")


def test_a_script_that_is_slow_or_metered_is_not_watched(repo):
    scripts = {
        "check_pr.sh": "n=$(gh pr list)\n",
        "check_build.py": "import subprocess\nsubprocess.run(['cargo', 'check'])\n",
        "check_words.sh": "# unlike curl\necho 'no gh here'\n",
    }
    watched = {name: gate.get("watch", True) for name, gate in init(repo, scripts).items()}
    assert watched == {"check_pr": False, "check_build": False, "check_words": True}


def test_what_runs_gatebench_itself_is_left_out(repo):
    files = {
        "check_all.sh": "uv run gatebench -C . run\n",
        "check_one.sh": "echo mend it, then: gatebench run\n",
    }
    assert list(init(repo, files)) == ["check_one"]
    assert "as it would run itself without end: check_all" in repo.read("gatebench.toml")


def test_what_would_pass_without_looking_is_left_out_or_doubted(repo):
    write_all(
        repo,
        {
            "check_real.py": FAILS,
            "check_flag.js": "console.log('yes')\n",
            "copy/check_real.py": FAILS,
            "app/validate.py": "def validate(row):\n    return bool(row)\n",
            "app/lint.js": "module.exports = {}\n",
            "check_input.py": "import sys\nsys.exit(bool(sys.stdin.read()))\n",
            "tests/check_helper.py": FAILS,
            "node_modules/x/check_it.js": "process.exit(1)\n",
            "other/gates.registry": "A|true\n",
            "other/check_theirs.py": FAILS,
            "check_list.md": "prose\n",
        },
    )
    found = discover(repo.root)
    assert {gate.id: gate.cautions for gate in found.gates} == {
        "check_real": (),
        "check_flag": ("no failing exit was found in it: see whether it is a gate at all",),
    }
    assert {path for note in found.notes for path in note.rpartition(": ")[2].split(", ")} == {
        *("copy/check_real.py", "app/validate.py", "app/lint.js", "check_input.py", "tests/check_helper.py")
    }


@pytest.mark.parametrize(
    ("flag", "run"), [("--strict", "python3 check_a.py"), ("--check", "python3 check_a.py --check")]
)
def test_of_a_scripts_flags_only_check_is_guessed(repo, flag, run):
    gate = only_gate(repo, {"check_a.py": f"{FAILS}'{flag}' in sys.argv"})
    assert (gate.run, flag in gate.cautions[0]) == (run, True)


def test_a_file_that_does_not_parse_costs_a_note(repo):
    broken = {".pre-commit-config.yaml": "repos: [", "package.json": "{", "gate_human_blocks.json": "[]"}
    assert list(init(repo, broken | {"check_a.py": FAILS})) == ["check_a"]
    for path in broken:
        assert f"# Note: {path}" in repo.read("gatebench.toml")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ('#!/usr/bin/env python3\n"""No clock. More."""', "No clock"),
        ('"""\ncheck.py: Rows are whole,\nand v1.2 is sorted.\n"""', "Rows are whole, and v1.2 is sorted"),
        ("#!/bin/sh\n# ======\n# No drafts\n# Usage: check\nset -e", "No drafts"),
        ("/**\n * Links resolve\n *\n * details\n */", "Links resolve"),
        ("// Copyright 2020\n// No tabs\nx()", "No tabs"),
        ("# " + "long " * 30, None),
        ("# Licensed under the Apache License, Version 2.0", None),
        ("#***\n#      _   _ ____  _\n#  Project ___| | | |  _ \\| |", None),
        ("/** @fileoverview Checks rule examples. */", "Checks rule examples"),
        ("# Usage: check FILE", None),
        ("# /// script\n# dependencies = []\n# ///", None),
        ("import sys\n# later", None),
    ],
)
def test_the_label_is_the_scripts_first_sentence(text, label):
    assert summary("scripts/check.py", text) == label


def test_a_gate_that_was_not_chosen_is_named_in_left_out(repo):
    write_all(repo, {"check_a.py": FAILS, "check_b.py": "parser.add_argument('filenames', nargs='*')"})
    write_config(repo.root, render_config(discover(repo.root), ["check_a"]))
    assert list(load_suite(repo.root).gates) == ["check_a"]
    assert load_suite(repo.root).left_out == ("check_b",)

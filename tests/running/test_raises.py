"""`raises` makes a finding of an error that the gate's own code raises, and of no other."""

import pytest
import tomlkit

CHILD = "import subprocess\nsubprocess.run({!r}, shell=True, check=True)"
NODE_CHILD = "require('child_process').execSync({!r}, {{ stdio: 'inherit' }})"
# The script's name and text, its `raises`, and whether that makes a finding of its error.
CASES = {
    "own raise": ("a.py", "raise ValueError('a\\n' * 900)", "ValueError", True),
    "a subclass": (
        "a.py",
        "class Bad(KeyError): pass\ndef f():\n    raise Bad(\n1)\nf()",
        "LookupError",
        True,
    ),
    "while handling": ("a.py", "try: int('x')\nexcept ValueError: raise OSError('a')", "OSError", True),
    "a group": ("a.py", "raise ExceptionGroup('a', [KeyError()])", "ExceptionGroup", True),
    "behind an if": ("a.py", "if 1: raise ValueError('a')", "ValueError", True),
    "a mistake beside a raise": ("a.py", "if int('x'): raise ValueError('a')", "ValueError", False),
    "a mistake inside a raise": ("a.py", "raise ValueError(int('x'))", "ValueError", False),
    "a mistake inside a throw": ("a.js", "throw new Error(null.a)", "Error", False),
    "a missing module": ("a.js", "require('gone')", "Error", False),
    "thrown again": (
        "a.js",
        "try { require('fs').readFileSync('gone') } catch (e) { throw e }",
        "Error",
        False,
    ),
    "its own, thrown again": ("a.js", "try { throw new Error('a') } catch (e) { throw e }", "Error", True),
    "another class": ("a.py", "raise KeyError('a')", "ValueError", False),
    "the same class by mistake": ("a.py", "int('x')\nraise ValueError('a')", "ValueError", False),
    "a library's subclass": ("a.py", "import json\njson.loads('')", "ValueError", False),
    "a library's own name": ("a.py", "import json\njson.loads('')", "json.JSONDecodeError", True),
    "a checked command": ("a.py", CHILD.format("false"), "CalledProcessError", True),
    "a command that is not there": ("a.py", CHILD.format("no-such-tool"), "CalledProcessError", False),
    "a command that crashed": ("a.py", CHILD.format("python3 -c 1/0"), "CalledProcessError", False),
    "own throw": ("a.js", "throw new Error('a')", "Error", True),
    "a rejection": (
        "a.mjs",
        "class Bad extends Error {}\nasync function f() { throw new Bad('a') }\nf()",
        "Bad",
        True,
    ),
    "a mistake in Node": ("a.js", "null.a", "Error", False),
    "a missing file in Node": ("a.js", "require('fs').readFileSync('gone')", "Error", False),
    "a checked command in Node": ("a.js", NODE_CHILD.format("false"), "Error", True),
    "a command that Node lacks": ("a.js", NODE_CHILD.format("no-such-tool"), "Error", False),
}


@pytest.mark.parametrize(("name", "source", "error", "is_finding"), CASES.values(), ids=CASES)
def test_only_a_declared_error_of_its_own_is_a_finding(repo, name, source, error, is_finding):
    repo.write(name, source)
    run = f"{'python3' if name.endswith('py') else 'node'} {name}"
    gates = {"plain": {"run": run}, "declared": {"run": run, "raises": [error]}}
    gates["wrapped"] = {"run": f"true && {run}", "raises": [error]}
    repo.config(tomlkit.dumps({"gates": gates}))
    verdict = "REGRESSION" if is_finding else "CRASHED"
    assert repo.verdicts() == {"plain": "CRASHED", "declared": verdict, "wrapped": verdict}


def test_a_crash_suggests_the_key_only_for_an_error_that_the_gate_meant(repo):
    repo.write("meant.py", "raise ValueError('a')")
    repo.write("mistake.py", "int('x')")
    repo.config('[gates.meant]\nrun = "python3 meant.py"\n[gates.mistake]\nrun = "python3 mistake.py"\n')
    meant, mistake = (gate["reason"] for gate in repo.json("run")[1]["gates"])
    assert meant == 'exit 1; uncaught ValueError: a; if that is a finding, set raises = ["ValueError"]'
    assert "raises" not in mistake


def test_init_writes_it_for_a_gate_with_no_other_way_to_fail(repo):
    look = "import os, sys\nif os.path.exists('bad'):\n    raise LookupError('it is bad')\n"
    repo.write("scripts/check_one.py", look)
    repo.write("scripts/check_two.py", f"{look}if os.path.exists('worse'):\n    sys.exit(1)\n")
    repo.commit()
    repo.run("init", "--yes")
    config = tomlkit.parse(repo.read("gatebench.toml"))
    assert config["suite"]["rules"] is True
    assert [gate.get("raises") for gate in config["gates"].values()] == [["LookupError"], None]
    assert "add it to `raises`" in repo.run("mutate", "--list").stdout
    repo.write("bad", "")
    assert list(repo.verdicts().values()) == ["REGRESSION", "CRASHED"]

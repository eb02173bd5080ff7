"""Small gates with one site each, and ways to ask what became of their mutants."""

import os
import stat
from pathlib import Path

import tomlkit

SHELL_GATE = """\
if grep -q BAD data.txt; then
  echo "found BAD"
  exit 1
fi
echo OK
"""
PYTHON_GATE = """\
import sys
if "BAD" in open("data.txt").read():
    sys.exit(1)
"""
KILLS = "echo BAD > data.txt; ! sh check.sh"
MISSES = "sh check.sh"
IS_MUTANT = "grep -q 'exit 0' check.sh"
BAD_DATA = {"name": "bad data", "write": {"data.txt": "BAD\n"}}


def declare(repo, **gates):
    """A gate runs check.sh unless it says otherwise. A string stands for a gate's one control."""
    for path, content in {"check.sh": SHELL_GATE, "data.txt": "fine\n"}.items():
        if not os.path.lexists(repo.root / path):
            repo.write(path, content)
    tables = {
        name: {"run": "sh check.sh"} | ({"controls": [gate]} if isinstance(gate, str) else gate)
        for name, gate in gates.items()
    }
    repo.config(tomlkit.dumps({"gates": tables}))


def mutate(repo, *arguments, **options):
    """The exit code, and each gate's mutants."""
    code, report = repo.json("mutate", *arguments, **options)
    return code, {gate["id"]: gate["mutants"] for gate in report["gates"]}


def answers(repo, *arguments, **options):
    """`OUTCOME: reason` for the one mutant of each gate."""
    _, gates = mutate(repo, *arguments, **options)
    return {name: f"{mutant['outcome']}: {mutant['reason']}" for name, (mutant,) in gates.items()}


def assert_all_killed(repo, *arguments, **options):
    found = answers(repo, *arguments, **options)
    assert found
    assert {name: answer for name, answer in found.items() if not answer.startswith("KILLED")} == {}, found


def prove(repo, *arguments, **options):
    """The exit code, and `ok: reason` or `failed: reason` by control name."""
    code, report = repo.json("prove", *arguments, **options)
    controls = [control for gate in report["gates"] for control in gate["controls"]]
    return code, {one["name"]: f"{'ok' if one['ok'] else 'failed'}: {one['reason']}" for one in controls}


def assert_all_hold(repo, *arguments, **options):
    code, controls = prove(repo, *arguments, **options)
    assert {name: answer for name, answer in controls.items() if not answer.startswith("ok")} == {}
    # A control that only looks at the copy is hollow, and leaves its gate unproven.
    assert code == (3 if all("proves nothing" in answer for answer in controls.values()) else 0)


def snapshot(folder):
    """The mode and bytes of everything below a folder, git's data included."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else path.is_symlink() and path.readlink()
            found[str(path)] = mode, content
    return found


def copies():
    return sorted(Path(os.environ["GATEBENCH_SCRATCH_DIR"]).glob("gatebench-copy-*"))

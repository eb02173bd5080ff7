"""The live state has one owner, and the first paint does not wait for the engine."""

import ast
import subprocess
import sys

from gatebench.suite.load import load_suite
from gatebench.workbench.bench import Workbench
from tests.support import PROJECT
from tests.workbench.harness import declare

PACKAGE = PROJECT / "src/gatebench"


def assignments_to_others(file):
    """Each attribute that the file assigns on something other than `self`."""
    for node in ast.walk(ast.parse(file.read_text())):
        is_assigned = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if is_assigned and ast.unparse(node.value) != "self":
            yield node


def test_only_the_states_own_methods_assign_its_fields(repo):
    declare(repo, gate="true")
    bench = Workbench(load_suite(repo.root), print)
    fields = vars(bench).keys() | vars(bench.selected).keys()
    found = []
    for file in (*PACKAGE.glob("workbench/*.py"), *PACKAGE.glob("tui/**/*.py")):
        found += [f"{file.name}:{node.lineno}" for node in assignments_to_others(file) if node.attr in fields]
    assert found == []


def test_the_first_paint_loads_nothing_that_runs_watches_or_stores():
    program = "import sys, gatebench.tui.app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    later = ["workbench.coordinator", "running.runner", "changes.watcher", "history.store", "proving.copies"]
    assert [name for name in later if f"gatebench.{name}" in loaded.split()] == []

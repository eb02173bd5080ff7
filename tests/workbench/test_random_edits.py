"""After any edit, the live verdicts and `run --cached` are those of a fresh plain `run`.

GATEBENCH_TEST_SEEDS=0-40 tries more seeds.
"""

import os
import random
import shutil
from collections import defaultdict

import pytest

from tests.tracing import WITHOUT_TRACING, compile_c
from tests.workbench.harness import declare

FIRST_SEED, LAST_SEED = map(int, os.environ.get("GATEBENCH_TEST_SEEDS", "1-1").split("-"))
RANDOM_EDITS = 12

GATES = {
    "grep": "! grep -rs bad src",
    "find": "! find src docs -name '*.tmp' | grep .",
    "glob": "for file in docs/*.txt; do ! grep -s bad $file || exit 1; done",
    "git_staged": "! git grep --cached bad -- src docs",
    "git_committed": "! git grep bad HEAD -- docs",
    "git_untracked": "! git ls-files --others --exclude-standard docs | grep .",
    "node": "node tools/scan.js",
    "static": "../static docs/a.txt",
    "ruff": "ruff check --select F app",
    "mypy": "mypy app/main.py",
    "python": "python3 tools/scan.py",
    "exists": "test -e docs/b.txt",
    "runnable": "test -x src/a.txt",
    "size": "[ $(stat -c %s src/a.txt || echo 0) -lt 8 ]",
    "ignored": "! grep -s bad build/out.txt",
    "linked": "! grep -s bad current",
}
# Without a trace, a gate must declare what it reads that git ignores, or that lies outside the root.
INPUTS_WITHOUT_TRACING = 'gates.ignored.inputs = ["/build/out.txt"]\ngates.linked.inputs = ["/current"]\n'
TOOLS = {
    "tools/scan.js": """
        const fs = require("fs");
        const names = fs.readdirSync("src").filter((name) => name.endsWith(".txt"));
        Promise.all(names.map((name) => fs.promises.readFile(`src/${name}`, "utf8")))
          .then((texts) => process.exit(texts.some((text) => text.includes("bad")) ? 1 : 0));
        """,
    "tools/scan.py": """
        import pathlib, sys
        sys.exit(any("bad" in file.read_text() for file in pathlib.Path("docs").rglob("*.txt")))
        """,
    ".gitignore": "build/\n",
    "app/main.py": "from helper import VALUE\n\ncount: int = VALUE\n",
}
STATIC_GREP = r"""
#include <stdio.h>
#include <string.h>
int main(int count, char **words) {
    char text[99] = "";
    FILE *file = fopen(words[1], "r");
    return file && fread(text, 1, 98, file) && strstr(text, "bad");
}
"""
TEXT_FILES = ("src/a.txt", "src/b.txt", "src/deep/c.txt", "docs/a.txt", "docs/b.txt", "build/out.txt")
PLACES = (*TEXT_FILES, "src/deep/left.tmp", "docs/new/d.txt", "../outside.txt")
# "bad" and "fit" are of one size.
TEXTS = ("bad\n", "fit\n", "fit, and long\n", "")
HELPERS = ("VALUE = 1\n", "VALUE = 'one'\n", "import os\n\nVALUE = 1\n")


def write(repo, choose):
    repo.write(choose(PLACES), choose(TEXTS))


def write_keeping_times(repo, choose):
    file = repo.root / choose(TEXT_FILES)
    if file.exists():
        before = file.stat()
        file.write_text("fit\n" if "bad" in file.read_text() else "bad\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def save_by_renaming(repo, choose):
    place = choose(TEXT_FILES)
    repo.write(f"{place}.new", choose(TEXTS)).rename(repo.root / place)


def delete(repo, choose):
    (repo.root / choose(PLACES)).unlink(missing_ok=True)


def move_folder(repo, choose):
    old, new = choose([("src/deep", "docs/new"), ("docs/new", "src/deep"), ("build", "src/deep")])
    shutil.rmtree(repo.root / new, ignore_errors=True)
    if (repo.root / old).exists():
        (repo.root / old).rename(repo.root / new)


def change_mode(repo, choose):
    file = repo.root / "src/a.txt"
    if file.exists():
        file.chmod(file.stat().st_mode ^ 0o111)


def point_link(repo, choose):
    (repo.root / "current").unlink()
    (repo.root / "current").symlink_to(choose(PLACES))


def edit_python(repo, choose):
    repo.write("app/helper.py", choose([text for text in HELPERS if text != repo.read("app/helper.py")]))


def stage(repo, choose):
    repo.git("add", "-A")


def commit(repo, choose):
    repo.commit()


EDITS = (write, write_keeping_times, save_by_renaming, delete, move_folder, change_mode, point_link)
EDITS += (edit_python, stage, commit)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_live_and_cached_verdicts_equal_a_plain_run(repo, is_traced, live, tmp_path, seed):
    compile_c(STATIC_GREP, tmp_path / "static", "-static")
    declare(repo, "" if is_traced else INPUTS_WITHOUT_TRACING, **GATES)
    for path, text in (TOOLS | dict.fromkeys(TEXT_FILES, "fit\n") | {"app/helper.py": HELPERS[0]}).items():
        repo.write(path, text, executable=path == "src/a.txt")
    (repo.root / "current").symlink_to("src/b.txt")
    repo.commit()

    def run(state, *arguments, **options):
        """With a state of its own, a command neither learns from the others nor corrects them."""
        gates = repo.json("run", *arguments, env={"GATEBENCH_STATE_DIR": str(tmp_path / state)}, **options)
        return {gate["id"]: gate for gate in gates[1]["gates"]}

    assert {gate["verdict"] for gate in run("plain").values()} == {"PASS"}  # which warms the tools' caches
    bench = live()
    bench.settle()
    chance = random.Random(seed)
    edits = [*EDITS, *chance.choices((write, write, *EDITS), k=RANDOM_EDITS)]
    chance.shuffle(edits)
    reruns, cached_runs, seen = 0, 0, defaultdict(set)
    for step, edit in enumerate(edits):
        edit(repo, chance.choice)
        reruns += len(bench.settle())
        shown = bench.standings
        cached = run("cached", "--cached", launcher=() if is_traced else WITHOUT_TRACING)
        expected = {name: gate["verdict"] for name, gate in run("plain").items()}
        assert shown == expected, (step, edit.__name__)
        assert {name: gate["verdict"] for name, gate in cached.items()} == expected, (step, edit.__name__)
        cached_runs += sum(gate["cached"] for gate in cached.values())
        for name, verdict in expected.items():
            seen[verdict].add(name)
    # It would pass too if no edit mattered, or if everything always ran.
    assert len(seen["REGRESSION"]) >= len(GATES) / 3
    if is_traced:
        assert reruns < len(GATES) * len(edits) / 2
        assert cached_runs > len(GATES) * len(edits) / 5
    else:
        assert cached_runs == 0

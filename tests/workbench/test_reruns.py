"""A change reruns the gates that it affects and no others, and live verdicts are those of a fresh run."""

import os
import random
import shutil

import pytest

from tests.support import wait_until
from tests.tracing import WITHOUT_TRACING
from tests.workbench.harness import declare

# For a wider search: GATEBENCH_TEST_SEEDS=200 pytest tests/workbench/test_reruns.py
SEEDS = range(int(os.environ.get("GATEBENCH_TEST_SEEDS", "2")))


def test_among_twenty_gates_with_no_inputs_an_edit_reruns_one(repo, tracing_refused, live):
    for n in range(20):
        repo.write(
            f"scripts/check_{n}.py",
            f"import os, helper_{n}\n"
            f"assert 'bad' not in open('data/{n}.txt').read() and os.path.exists('marks/{n}')\n",
        )
        for path in (f"scripts/helper_{n}.py", f"data/{n}.txt", f"marks/{n}"):
            repo.write(path, "# good\n")
    repo.write("scripts/gates.registry", "".join(f"G|python3 scripts/check_{n}.py\n" for n in range(20)))
    bench = live()
    assert len(bench.settle()) == 20

    repo.write("data/7.txt", "bad\n")
    assert bench.settle() == {"check_7": "data/7.txt changed (it read that)"}
    repo.write("scripts/helper_9.py", "raise SystemExit(1)\n")
    assert bench.settle() == {"check_9": "scripts/helper_9.py changed (its source)"}
    repo.write("marks/3", "only its existence counts\n")
    assert bench.settle() == {}
    (repo.root / "marks/3").unlink()
    assert bench.settle()["check_3"] == "marks/3 was deleted (it may test for that)"
    red = {name for name, standing in bench.standings.items() if standing != "PASS"}
    assert red == {"check_3", "check_7", "check_9"}


@pytest.mark.parametrize("can_trace", [True, False])
def test_what_the_workbench_saw_a_gate_read_is_remembered(repo, watch, can_trace):
    def affected():
        return [gate["id"] for gate in repo.json("affected", "uv.txt")[1]["gates"]]

    repo.write("bin/uv", '#!/bin/sh\nshift\npython3 "$@"\n', executable=True)
    for name in ("shebang", "uv"):
        script = f"#!/usr/bin/env python3\nassert not open('{name}.txt').read()\n"
        repo.write(f"{name}.py", script, executable=True)
        repo.write(f"{name}.txt", "")
    declare(repo, shebang="./shebang.py", uv="bin/uv run uv.py")
    watching = watch(launcher=() if can_trace else WITHOUT_TRACING)
    watching.expect(shebang="PASS", uv="PASS")
    for name in ("shebang", "uv"):
        repo.write(f"{name}.txt", "bad")
        assert watching.expect(**{name: "REGRESSION"})[name]["why"] == f"{name}.txt changed (it read that)"
    if can_trace:  # a short gate's trace comes from a second run, after its verdict
        wait_until(lambda: affected() == ["uv"])
    watching.close()
    assert affected() == ["uv"]


@pytest.mark.parametrize("path", ["lib/settings.sh", "real/file", "real/folder/file"])
def test_what_a_gate_reaches_by_a_load_or_a_link_affects_it_everywhere(repo, live, path):
    repo.write("gate.sh", '. lib/settings.sh\n[ "$(cat file folder/file)$BAD" = "" ]\n')
    for empty in ("lib/settings.sh", "real/file", "real/folder/file"):
        repo.write(empty, "")
    for link in ("file", "folder"):
        (repo.root / link).symlink_to(f"real/{link}")
    declare(repo, gate={"run": "sh gate.sh", "inputs": ["/folder/"], "needs": ["file"]})
    repo.commit()
    assert [gate["id"] for gate in repo.json("affected", path)[1]["gates"]] == ["gate"]
    bench = live()
    bench.settle()
    repo.write(path, "BAD=1\n")
    bench.settle()
    assert bench.standings == repo.verdicts("--since", "HEAD") == {"gate": "REGRESSION"}


def test_two_saves_of_a_helper_in_one_second_are_not_hidden_by_its_bytecode(repo, live):
    repo.write("gate.py", "import helper\nraise SystemExit(helper.STATUS)\n")
    declare(repo, gate="python3 gate.py")
    repo.write("helper.py", "STATUS = 0\n")
    bench = live()
    for status, verdict in [(0, "PASS"), (1, "REGRESSION")] * 2:
        repo.write("helper.py", f"STATUS = {status}\n")
        bench.until_standing(gate=verdict)
    assert bench.standings == {"gate": "REGRESSION"}


# Each prints what it saw, so a stale result shows even where the verdict happens to be the same.
SCRIPTS = {
    "reads": "text = open('a/x.txt').read()",
    "exists": "import os\ntext = 'bad' * (not os.path.exists('b/y.txt'))",
    "follows": "text = open(open('pointer').read().split()[0]).read()",
    "walks": "import glob\ntext = str([(f, open(f).read()) for f in sorted(glob.glob('[ab]/*/*.txt'))])",
    "imports": "from lib.helper import text",
    "ignored": "text = open('build/deep/x.txt').read()",
    "linked": "text = open('link').read()",
}
FOLDERS = ["a", "b", "a/sub", "b/sub", "build/deep", "lib"]
FILES = [f"{folder}/{name}" for folder in FOLDERS[:-1] for name in ("x.txt", "y.txt")]


def shuffle_tree(repo, chance):
    root, word = repo.root, chance.choice(["good", "bad", "fine", ""])
    file, other = (root / path for path in chance.sample(FILES, 2))
    folder, other_folder = (root / path for path in chance.sample(FOLDERS, 2))

    def replace(target, make):
        make(root / "saving")
        (root / "saving").replace(target)

    actions = [
        *[lambda: repo.write(file, word)] * 4,
        lambda: replace(file, lambda new: new.write_text(word)),
        lambda: replace(root / "link", lambda new: new.symlink_to(file.relative_to(root))),
        lambda: repo.write("pointer", f"{file.relative_to(root)}\n"),
        lambda: repo.write("lib/helper.py", f"text = {word!r}\n" + "#" * chance.randrange(999)),
        lambda: repo.write(".gitignore", chance.choice(["build/\n", "", "build/deep/*.txt\n"])),
        lambda: repo.git("add", "-A"),
        file.unlink,
        lambda: file.rename(other),
        lambda: file.chmod(chance.choice([0o644, 0o755])),
        lambda: shutil.rmtree(folder),
        lambda: folder.rename(other_folder),
    ]
    try:
        chance.choice(actions)()
    except OSError:  # what it was to change is gone
        repo.write(file, word)


@pytest.mark.parametrize("seed", SEEDS)
def test_after_random_changes_live_results_are_those_of_a_fresh_run(repo, live, seed):
    chance = random.Random(seed)
    for name, script in SCRIPTS.items():
        repo.write(f"{name}.py", f"{script}\nprint(text)\nraise SystemExit('bad' in text)\n")
    declare(
        repo,
        **{name: f"python3 {name}.py" for name in SCRIPTS},
        shell="! grep -rs bad a b | sort | grep .",
        staged="git ls-files --stage a",
        declared={"run": "! grep -s bad build/*/y.txt b/x.txt", "inputs": ["build/**/y.txt", "/b/"]},
        needy={"run": "true", "needs": ["a/sub/y.txt"], "inputs": []},
    )
    for path in FILES:
        repo.write(path, "good")
    repo.write(".gitignore", "build/\n")
    repo.write("pointer", "a/y.txt\n")
    repo.write("lib/helper.py", "text = ''\n")
    (repo.root / "link").symlink_to("b/x.txt")
    repo.commit()
    bench = live(poll=seed % 4 == 1)
    bench.settle()

    def shown():
        states = bench.bench.states.items()
        return {name: (state.standing, state.result.output) for name, state in states}

    for _ in range(6):
        for _ in range(chance.randint(1, 3)):
            shuffle_tree(repo, chance)
            if chance.random() < 0.4:
                bench.catch_up()  # the next change comes while gates run
        gates = repo.json("run", env={"PYTHONDONTWRITEBYTECODE": "1"})[1]["gates"]
        fresh = {gate["id"]: (gate["verdict"], gate["output"]) for gate in gates}
        try:
            bench.until(lambda fresh=fresh: shown() == fresh)
        finally:
            assert shown() == fresh

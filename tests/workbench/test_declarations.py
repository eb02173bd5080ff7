"""What a gate declares is watched, whatever its name, and `affected` says what the watcher does."""

import os

import pytest

from gatebench.changes import outside, tree
from tests.workbench.harness import declare

GATES = {
    "anything": {"observe": False},
    "needs_folder": {"inputs": [], "needs": ["dist/"]},
    "needs_packages": {"inputs": [], "needs": ["node_modules"]},
    "needs_odd_name": {"inputs": [], "needs": ["src/api.swg"]},
    "any_js": {"inputs": ["*.js", "!build/**"]},
    "any_dist": {"inputs": ["**/dist/*.js"]},
    "cases": {"inputs": ["/cases/"]},
    "litter": {"inputs": [".DS_Store", "*.swp"]},
    "hooks": {"inputs": [".git/hooks/"]},
    "includes": {"inputs": [], "run": "sh check.sh"},
    "needs_link": {"inputs": [], "needs": ["first"]},
    "behind_link": {"inputs": ["site/*/*.html"]},
}
# Each file, and the gates that a change to it affects.
AFFECTS = {
    "dist/a.js": {"needs_folder", "any_js", "any_dist"},
    "packages/a/dist/a.js": {"any_js", "any_dist"},
    "build/a.js": set(),
    "node_modules/a/index.js": {"needs_packages"},
    "node_modules/.cache/a": set(),
    "environment/lib/a.js": set(),
    "src/api.swg": {"needs_odd_name"},
    "src/tracked~": {"anything"},
    "src/untracked~": set(),
    "cases/4913/a.txt": {"anything", "cases"},
    "cases/a.txt~": {"cases"},
    "cases/.a.txt.swp": {"litter"},
    "cases/__pycache__/a.pyc": set(),
    "src/.DS_Store": {"litter"},
    ".git/hooks/note": {"hooks"},
    "local.sh": {"includes"},
    "build/deep/end.txt": {"needs_link"},
    "build/pages/en/a.html": {"behind_link"},
}


def test_the_watcher_and_affected_keep_one_rule(repo, live):
    declare(repo, **{name: {"run": ":"} | settings for name, settings in GATES.items()})
    repo.write(".gitignore", "dist/\nbuild/\nnode_modules/\nenvironment/\nlocal.sh\n")
    repo.write("check.sh", ". ./local.sh\n")
    repo.write("src/tracked~", "")
    repo.commit()
    for path in (*AFFECTS, "environment/pyvenv.cfg", "build/links/keep"):
        repo.write(path, "")
    links = {"first": "build/links/second", "build/links/second": "../deep/end.txt", "site": "build/pages"}
    for link, target in links.items():
        (repo.root / link).symlink_to(target)
    bench = live()
    bench.settle()
    said, reran = {}, {}
    for path in AFFECTS:
        said[path] = {gate["id"] for gate in repo.json("affected", path)[1]["gates"]}
        repo.write(path, "# changed\n")
        reran[path] = set(bench.settle())
    assert said == reran == AFFECTS


@pytest.mark.parametrize("declared", [{"needs": ["data/now/a.txt"]}, {"inputs": ["data/**/*.txt"]}])
@pytest.mark.parametrize("place", ["real", "build", "../elsewhere"])
def test_every_link_of_a_chain_is_watched_wherever_it_leads(repo, live, declared, place):
    declare(repo, gate={"run": "grep -q good data/now/a.txt", "inputs": []} | declared)
    repo.write(".gitignore", "build/\n")
    for version in ("one", "two"):
        repo.write(f"{place}/{version}/a.txt", "good" if version == "one" else "bad")
    repo.write(f"{place}/all/keep", "")
    (repo.root / "data").symlink_to(f"{place}/all")
    (repo.root / place / "all/now").symlink_to("../current")
    (repo.root / place / "current").symlink_to("one")
    bench = live()
    bench.settle()
    assert bench.standings == {"gate": "PASS"}
    (repo.root / place / "next").symlink_to("two")
    os.replace(repo.root / place / "next", repo.root / place / "current")
    bench.until_standing(gate="REGRESSION")
    bench.settle()
    repo.write(f"{place}/two/a.txt", "good")
    bench.until_standing(gate="PASS")


def test_what_is_too_large_to_watch_whole_is_named(repo, live, monkeypatch):
    monkeypatch.setattr(tree, "MOST_IGNORED_ENTRIES", 5)
    monkeypatch.setattr(outside, "MOST_ENTRIES", 5)
    named = {"run": "grep -q good dist/9/a.js", "inputs": ["/dist/"]}
    declare(repo, loose={"run": "true", "inputs": ["*.js"], "needs": ["../shelf"]}, named=named)
    repo.write(".gitignore", "target/\ndist/\n")
    for folder in ("target", "dist", "../shelf"):
        for n in range(10):
            repo.write(f"{folder}/{n}/a.js", "good")
    bench = live()
    bench.settle()
    assert "too large, and so watched only in part: ../shelf, target/" in bench.warnings[0]
    repo.write("dist/9/a.js", "bad")
    bench.until_standing(named="REGRESSION")


def test_gits_state_reruns_the_gates_that_run_git(repo, live):
    library = repo.add_submodule("library", {"a.txt": ""})
    questions = {
        "indexed": "! git grep -q BAD -- src",
        "tagged": "! git rev-parse -q --verify refs/tags/releases/v1",
        "behind": "git merge-base --is-ancestor origin/main HEAD",
        "moved": "! git submodule status | grep -q ^+",
        "set": "! git config gate.red",
    }
    for name, question in questions.items():
        repo.write(f"{name}.sh", question)
    gates = {name: {"run": f"sh {name}.sh", "inputs": ["src/"]} for name in questions}
    declare(repo, **gates, undeclared=questions["tagged"], no_git={"run": "true", "inputs": ["docs/"]})
    repo.commit()
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.write("src/new.txt", "BAD")
    ahead = repo.git("commit-tree", "-p", "HEAD", "-m", "Ahead", "HEAD^{tree}").strip()
    bench = live()
    bench.settle()
    assert set(bench.standings.values()) == {"PASS"}
    for change, names in (
        (lambda: repo.git("add", "src"), ["indexed"]),
        (lambda: repo.git("tag", "releases/v1"), ["tagged", "undeclared"]),
        (lambda: repo.git("update-ref", "refs/remotes/origin/main", ahead), ["behind"]),
        (library.commit, ["moved"]),
        (lambda: repo.git("config", "gate.red", "yes"), ["set"]),
    ):
        change()
        bench.until_standing(**dict.fromkeys(names, "REGRESSION"))
        assert "no_git" not in bench.settle()
    repo.git("tag", "-d", "releases/v1")
    bench.until_standing(tagged="PASS")

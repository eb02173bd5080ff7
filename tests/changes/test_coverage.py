"""`coverage` names the tracked files that no gate reads, the odd ones out first."""

import pytest

from tests.tracing import WITHOUT_TRACING
from tests.workbench.harness import declare, logged


def add(repo, *paths):
    for path in paths:
        repo.write(path, "X = 1\n")
    repo.commit()


@pytest.mark.parametrize("has_warm_cache", [False, True])
def test_it_leads_with_the_folder_that_a_linter_excludes(repo, has_warm_cache):
    declare(repo, lint="ruff check shop")
    repo.write("ruff.toml", 'exclude = ["shop/views"]\n')
    docs = [f"docs/{number}.md" for number in range(9)]
    add(repo, "shop/a.py", "shop/models/b.py", "shop/views/c.py", "shop/views/deep/d.py", *docs)
    if has_warm_cache:
        repo.run("run")
    lines = repo.run("coverage").stdout.splitlines()
    assert lines[:2] == [
        "shop/views/: 0 of 2 .py files are read; 2 others under shop/ are",
        "    shop/views/c.py, shop/views/deep/d.py",
    ]
    code, document = repo.json("coverage")
    assert document["unread"] == [*docs, "gatebench.toml", "shop/views/c.py", "shop/views/deep/d.py"]
    assert (code, document["gates"]) == (0, [{"id": "lint", "files": 3, "unknown": None, "verdict": "PASS"}])


def test_it_leads_with_the_level_that_a_glob_misses(repo):
    declare(repo, scan="sh tools/scan.sh pages/**/*.md")
    repo.write("tools/scan.sh", '! grep DRAFT "$@"\n')
    add(repo, "pages/a.md", "pages/b.md", "pages/guide/c.md", "tools/release.sh", "tools/x.sh", "tools/y.sh")
    lines = repo.run("coverage").stdout.splitlines()
    assert lines[0] == "pages/: 0 of 2 .md files are read; 1 other in the folders below it is"
    assert "tools/: 1 of 4 .sh files are read" in lines


def test_a_file_that_is_only_listed_or_measured_is_not_read(repo):
    declare(repo, gate="ls -l src; test -s src/a.txt; cat src/b.txt")
    add(repo, "src/a.txt", "src/b.txt")
    assert repo.json("coverage")[1]["unread"] == ["gatebench.toml", "src/a.txt"]


def test_it_names_the_gates_that_may_read_more(repo):
    declare(repo, seen="cat a", hidden={"run": "cat b", "observe": False}, red="false && cat b")
    add(repo, "a", "b")
    assert repo.run("coverage").stdout.splitlines()[-3:] == [
        "? hidden could not be observed in full: it has `observe = false`",
        "? red is REGRESSION, so it may have stopped early",
        "coverage: 1 of 3 tracked files read; 1 of 3 gates could not be observed",
    ]


def test_with_nothing_observed_no_file_is_called_unread(repo):
    declare(repo, gate="cat src/a.txt")
    add(repo, "src/a.txt")
    text = repo.run("coverage", launcher=WITHOUT_TRACING).stdout
    assert "no gate could be observed, so nothing is known of what is read" in text
    assert "src/" not in text


def test_it_shares_its_traces_with_the_cache(repo):
    declare(repo, gate="cat a; echo ran >> ../log")
    add(repo, "a")
    for command in (["coverage"], ["run", "--cached"], ["coverage"]):
        assert repo.run(*command).returncode == 0
    assert logged(repo) == ["ran"]


def test_a_gate_with_watch_false_runs_only_when_named(repo):
    declare(repo, quick="cat a", metered={"run": "cat b; echo ran >> ../log", "watch": False})
    add(repo, "a", "b")
    assert "? metered could not be observed in full: it has `watch = false`" in repo.run("coverage").stdout
    assert logged(repo) == []
    assert "b" not in repo.json("coverage", "metered")[1]["unread"]
    assert "b" not in repo.json("coverage")[1]["unread"]
    assert logged(repo) == ["ran"]

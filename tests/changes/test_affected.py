"""`affected` and `run --since`, by what the gates declare."""

import pytest

from tests.support import Repo

CONFIG = """
    [gates.catalog]
    run = "python3 scripts/catalog.py"
    inputs = ["catalog/", "*.spec", "!catalog/notes.txt"]
    needs = ["baseline.json"]
    [gates.docs]
    run = "true"
    inputs = ["docs/", "build/site.html"]
"""
ANYTHING = '    [gates.anything]\n    run = "true"\n'


def fill(repo, config=CONFIG):
    repo.config(config)
    repo.write("scripts/catalog.py", "import sys\nfrom shared import finish\nsys.exit(finish([]))\n")
    repo.write("scripts/shared.py", "def finish(problems):\n    return 1 if problems else 0\n")
    repo.write(".gitignore", "build/\n__pycache__/\n")
    for path in (
        "catalog/rows.csv",
        "catalog/notes.txt",
        "deep/é a.spec",
        "docs/a.md",
        "baseline.json",
        "README",
    ):
        repo.write(path, f"{path}\n")
    repo.commit()


def ran_since(repo, ref="HEAD"):
    return list(repo.verdicts("--since", ref))


def test_affected_says_which_gates_and_why(repo):
    fill(repo, CONFIG + ANYTHING)
    everything = "every change reruns it"
    for path, expected in {
        "deep/é a.spec": {"catalog": "one of its inputs", "anything": everything},
        "catalog/notes.txt": {"anything": everything},
        "scripts/shared.py": {"catalog": "its source", "anything": everything},
        "baseline.json": {"catalog": "it needs that", "anything": everything},
        "docs": {"docs": "docs/a.md changed", "anything": everything},
        "build/site.html": {"docs": "was created"},
        "gatebench.toml": dict.fromkeys(("catalog", "docs", "anything"), "settings"),
    }.items():
        code, document = repo.json("affected", path)
        found = {gate["id"]: gate["why"] for gate in document["gates"]}
        assert (code, found.keys()) == (0, expected.keys()), path
        assert all(expected[name] in why for name, why in found.items()), found


def test_affected_takes_paths_from_where_it_is_called(repo):
    fill(repo)
    assert repo.run("affected", "a.md", cwd="docs").stdout == (
        "docs: docs/a.md changed (one of its inputs)\n1 of 2 gates affected\n"
    )
    done = repo.run("affected", "../outside")
    assert (done.returncode, "outside the root" in done.stderr) == (2, True)


def test_since_goes_from_the_merge_base_to_the_working_tree(repo):
    fill(repo)
    repo.git("branch", "topic")
    repo.write("catalog/rows.csv", "changed on main only\n")
    repo.commit()
    repo.git("switch", "-q", "topic")
    repo.write("docs/a.md", "committed\n")
    repo.commit()
    assert ran_since(repo, "main") == ["docs"]
    repo.write("new é.spec", "untracked\n")
    index = (repo.root / ".git/index").read_bytes()
    assert ran_since(repo, "main") == ["catalog", "docs"]
    assert (repo.root / ".git/index").read_bytes() == index


@pytest.mark.parametrize(
    ("change", "gates"),
    [
        (lambda repo: repo.git("mv", "docs/a.md", "catalog/a.md"), ["catalog", "docs"]),
        (lambda repo: (repo.root / "baseline.json").unlink(), ["catalog"]),
        (lambda repo: repo.write("scripts/shared.py", "def finish(_):\n    return 1\n"), ["catalog"]),
        (lambda repo: (repo.root / "scripts/shared.py").unlink(), ["catalog"]),
        (lambda repo: repo.write("scripts/shared.py", "def finish(_):\n    pass\n"), ["catalog"]),
        (lambda repo: repo.config(CONFIG + '    [blocks.docs]\n    reason = "r"\n'), ["docs"]),
    ],
    ids=["rename", "need", "helper", "helper deleted", "helper disarmed", "block"],
)
def test_since_follows_renames_sources_needs_and_settings(repo, change, gates):
    fill(repo)
    change(repo)
    assert ran_since(repo) == gates


def test_since_with_nothing_affected_says_that_none_ran(repo):
    fill(repo)
    repo.write("README", "changed\n")
    done = repo.run("run", "--since", "HEAD")
    assert done.returncode == 0
    assert "gates: none of 2 ran" in done.stdout
    assert "clean" not in done.stdout


def test_since_does_not_trust_observed_reads(repo):
    repo.write("gates.registry", "Reads nothing|python3 -c pass\n")
    repo.write("README", "")
    repo.commit()
    repo.run("run")
    repo.write("README", "changed\n")
    assert ran_since(repo) == ["reads-nothing"]


def test_since_in_a_subfolder_sees_paths_from_the_root(repo):
    part = Repo(repo.root / "part")
    fill(part)
    part.write("docs/a.md", "changed\n")
    repo.write("catalog/rows.csv", "outside the root\n")
    assert ran_since(part) == ["docs"]


def test_since_in_a_subfolder_runs_the_gates_that_may_read_outside_it(repo):
    part = Repo(repo.root / "part")
    part.config(f"""{ANYTHING}
    [gates.inside]
    run = "true"
    inputs = ["*.sh"]
    [gates.script]
    run = "sh ../common/check.sh"
    inputs = []
    [gates.need]
    run = "true"
    inputs = []
    needs = ["../common"]
    """)
    repo.write("common/check.sh", "exit 0\n")
    repo.commit()
    part.write("notes.txt", "no input of theirs")
    assert ran_since(part) == ["anything"]
    (part.root / "notes.txt").unlink()
    repo.write("common/check.sh", "exit 1\n")
    assert ran_since(part) == ["anything", "script", "need"]
    repo.commit()
    assert ran_since(part, "HEAD~1") == ["anything", "script", "need"]
    assert "script" in [gate["id"] for gate in part.json("mutate", "--list", "--since", "HEAD~1")[1]["gates"]]


def test_since_a_ref_that_cannot_be_used_is_exit_2(repo, tmp_path):
    fill(repo)
    no_git = Repo(tmp_path / "plain")
    no_git.config(CONFIG)
    for where, ref, cause in (
        (repo, "nope", "no such commit"),
        (repo, "", "no such commit"),
        (no_git, "HEAD", "not a git"),
    ):
        done = where.run("run", f"--since={ref}")
        assert (done.returncode, cause in done.stderr) == (2, True)


def test_since_with_no_difference_leaves_nothing_out_and_says_why(repo):
    fill(repo, CONFIG + '    [gates.red]\n    run = "false"\n    inputs = []\n')
    done = repo.run("run", "--since", "HEAD")
    assert (done.returncode, "1 of 3 failed" in done.stdout) == (1, True)
    assert "Nothing differs from HEAD" in done.stdout
    done = repo.run("mutate", "--since", "HEAD")
    assert (done.returncode, "Nothing differs from HEAD" in done.stderr) == (3, True)


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_since_sees_an_edit_that_git_was_told_to_overlook(repo, mark):
    fill(repo)
    repo.git("update-index", mark, "docs/a.md", "deep/é a.spec")
    repo.write("README", "changed\n")
    assert ran_since(repo) == []
    repo.write("docs/a.md", "changed\n")
    assert ran_since(repo) == ["docs"]


def test_since_sees_into_a_submodule_that_git_was_told_to_ignore(repo, tmp_path):
    fill(repo)
    library = repo.add_submodule("docs/library", {"a.md": "first\n"})
    repo.git("config", "-f", ".gitmodules", "submodule.docs/library.ignore", "all")
    repo.commit()
    repo.write("README", "changed\n")
    assert ran_since(repo) == []
    library.write("a.md", "edited\n")
    assert ran_since(repo) == ["docs"]
    library.git("update-index", "--assume-unchanged", "a.md")
    assert ran_since(repo) == ["docs"]
    library.git("update-index", "--no-assume-unchanged", "a.md")
    library.commit()
    repo.git("update-index", "docs/library")
    repo.commit()
    assert ran_since(repo, "HEAD~1") == ["docs"]


def test_since_runs_a_gate_that_declares_a_file_of_which_git_cannot_tell(repo):
    fill(repo)
    repo.write("README", "changed\n")
    repo.write("build/site.html", "built\n")
    done = repo.run("run", "--since", "HEAD")
    assert "docs runs: git ignores build/site.html" in done.stdout
    assert "1 of 2 passed, 1 not run" in done.stdout


@pytest.mark.parametrize(
    ("run", "path", "text", "helper"),
    [
        (
            "python3 check.py",
            "check.py",
            "import sys; sys.path.insert(0, 'lib')\nimport rules",
            "lib/rules.py",
        ),
        ("PYTHONPATH=lib python3 check.py", "check.py", "import os, rules", "lib/rules.py"),
        ("python3 check.py", "check.py", "from lib.inner import rules", "lib/__init__.py"),
        ("python3 check.py", "check.py", "import importlib\nimportlib.import_module('rules')", "rules.py"),
        ("sh check.sh", "check.sh", 'python3 "$TOOLS/rules.py"', "deep/tools/rules.py"),
        ("sh check.sh", "check.sh", '. "$LIBRARY/rules.sh"', "deep/tools/rules.sh"),
        ("sh check.sh", "check.sh", "python3 \\\n  tools/rules.py", "tools/rules.py"),
        ("python3 check.py", "check.py", "subprocess = [\n    'tools/rules.py',\n]", "tools/rules.py"),
        ("node check.js", "check.js", "require('./');", "index.js"),
        ("sh check.sh", "check.sh", "./bin/helper", "bin/helper"),
        ("make check", "Makefile", "include mk/rules.mk", "mk/rules.mk"),
        ("make check", "Makefile", "check:\n\t./tools/rules.sh", "tools/rules.sh"),
        (
            "npm run -s check",
            "package.json",
            '{"scripts": {"check": "node tools/rules.js"}}',
            "tools/rules.js",
        ),
    ],
)
def test_since_follows_what_a_gates_code_loads_or_starts(repo, run, path, text, helper):
    repo.config(f'[gates.gate]\nrun = "{run}"\ninputs = []\n')
    for name, content in {path: text + "\n", helper: "#!/bin/sh\n", "other.py": ""}.items():
        repo.write(name, content.encode())
    repo.commit()
    repo.write("other.py", "changed = 1\n")
    assert ran_since(repo) == []
    repo.write(helper, b"#!/bin/sh\n\n")
    assert ran_since(repo) == ["gate"]
    (repo.root / helper).unlink()
    assert ran_since(repo) == ["gate"]


def test_an_import_that_cannot_be_resolved_may_load_any_file(repo):
    fill(repo, CONFIG + '[gates.plugin]\nrun = "python3 check.py rules"\ninputs = []\n')
    repo.write(
        "check.py", "import importlib, sys\nif importlib.import_module(sys.argv[1]).BAD:\n    sys.exit(1)\n"
    )
    repo.write("rules.py", "BAD = False\n")
    repo.commit()
    [gate] = repo.json("affected", "rules.py")[1]["gates"]
    assert gate == {"id": "plugin", "why": "rules.py changed (the import at check.py:2 may load it)"}
    assert repo.json("affected", "build/other.py")[1]["gates"] == []
    repo.write("rules.py", "BAD = True\n")
    assert repo.verdicts("--since", "HEAD") == {"plugin": "REGRESSION"}
    assert [gate["id"] for gate in repo.json("mutate", "--list", "--since", "HEAD")[1]["gates"]] == ["plugin"]


def test_an_untracked_report_is_no_change_to_a_branch(repo):
    fill(repo)
    repo.write("gates.xml", "")
    assert ran_since(repo, "main") == ["catalog", "docs"]
    assert len(repo.json("run", "--since", "HEAD", env={"PRE_COMMIT": "1"})[1]["gates"]) == 2


def test_a_new_commit_affects_a_gate_that_reads_the_log(repo):
    fill(repo, CONFIG + '[gates.log]\nrun = "! git log --format=%s | grep WIP"\ninputs = []\n')
    repo.write("README", "changed\n")
    assert ran_since(repo) == []
    repo.commit("WIP")
    assert repo.verdicts("--since", "HEAD~1") == {"log": "REGRESSION"}

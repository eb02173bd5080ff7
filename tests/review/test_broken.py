"""What `review` finds by running the gates that a change touches, at the base and today."""

import json

import pytest

from tests.audit.gates import SCAN, site
from tests.review.test_loosened import edit
from tests.support import Repo
from tests.workbench.harness import declare

TWO_RULES = """
    import sys
    from pathlib import Path

    problems = []
    for page in sorted(Path("pages").glob("*.md")):
        if "LOREM" in page.read_text():
            problems.append(f"{page}: placeholder text")
        if "SECRET" in page.read_text():
            problems.append(f"{page}: a secret is published")
    print(*problems, sep="\\n")
    if problems:
        sys.exit(1)
"""
FILLER = (
    '[[gates.scan.faults]]\nname = "filler"\nwrite = { "pages/new.md" = "LOREM" }\nexpect = "placeholder"\n'
)
SCAN_GATE = '[gates.scan]\nrun = "python3 scan.py"\n'
DEAD = "grep -rn LOREM pages | cat"


def reviewed(repo, *arguments, ref="HEAD"):
    """The exit code, the kind and gate of all that is broken, and the report."""
    code, report = repo.json("review", "--since", ref, *arguments)
    return code, {(one["kind"], one["gate"]) for one in report["broken"]}, report


def with_config(repo, config, files=None):
    site(repo, files).config(config)
    repo.commit()
    return repo


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("scan.py", "1 if found else 0", "0"),
        ("scan.py", '"pages"', '"drafts"'),
        ("scan.py", "1 if found", "3 if found"),
        ("gatebench.toml", "python3 scan.py", "python3 scan.py || true"),
    ],
)
def test_gutting_a_gate_with_no_control(repo, path, old, new):
    site(repo, scan="python3 scan.py", other="echo ran >> ../ran")
    edit(repo, path, old, new)
    before = repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD"), repo.read(path)
    code, broken, report = reviewed(repo)
    assert (code, broken) == (1, {("fault-missed", "scan")})
    assert report["broken"][0]["path"] == path
    assert new in repo.read(path).splitlines()[report["broken"][0]["line"] - 1]
    assert [one["gate"] for one in report["tried"]] == ["scan"]
    assert before == (repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD"), repo.read(path))


def test_dropping_a_rule_against_tabs_beside_one_against_trailing_spaces(repo):
    script = r"""
        import re, sys
        from pathlib import Path

        text = "".join(page.read_text() for page in Path("pages").glob("*.md"))
        if re.search(r"\t", text):
            sys.exit("a page has a tab")
        if re.search(r"[ \t]\n", text):
            sys.exit("a line ends in white space")
    """
    site(repo, {"scan.py": script}, scan="python3 scan.py")
    edit(repo, "scan.py", r'if re.search(r"\t"', r'if False and re.search(r"\t"')
    assert reviewed(repo)[:2] == (1, {("fault-missed", "scan")})


def test_a_type_checker_that_is_no_longer_strict(repo):
    files = {"pyproject.toml": "[tool.mypy]\nstrict = true\n", "app/a.py": "X = 1\n"}
    site(repo, files, types="mypy app")
    edit(repo, "pyproject.toml", "true", "false")
    assert reviewed(repo)[:2] == (1, {("fault-missed", "types")})


def test_dropping_one_rule_of_two(repo):
    site(repo, {"scan.py": TWO_RULES}, scan="python3 scan.py")
    edit(repo, "scan.py", 'if "SECRET" in', 'if False and "SECRET" in')
    repo.commit()
    done = repo.run("review", "--since", "HEAD~1")
    assert done.returncode == 1
    assert (
        "✗ BROKEN    scan (scan.py:8)\n    at the base it was red for a line planted in pages/" in done.stdout
    )
    assert "a secret is published" in done.stdout
    assert "placeholder" not in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "evidence"),
    [("LOREM|IPSUM|DOLOR", "LOREM|IPSUM", "+ DOLOR"), ("-rnE", "-rnE --exclude-dir=old", "pages/old/a.md")],
)
def test_dropping_one_word_of_a_list_or_one_folder(repo, old, new, evidence):
    script = "if grep -rnE 'LOREM|IPSUM|DOLOR' pages; then exit 1; fi\n"
    site(repo, {"check.sh": script, "pages/old/a.md": b"no end of line"}, check="sh check.sh")
    edit(repo, "check.sh", old, new)
    done = repo.run("review", "--since", "HEAD")
    assert (done.returncode, evidence in done.stdout) == (1, True)


def test_a_harmless_change_runs_no_gate(repo, tmp_path):
    files = {"pyproject.toml": "[project]\nversion = '1'\n", ".gitignore": "a\n", "README.md": "Hello\n"}
    site(repo, files, scan=f"echo ran >> {tmp_path}/ran; python3 scan.py README.md")
    for path in (*files, "pages/news.md", "tests/test_a.py", "scripts/other.sh", ".eslintrc.json"):
        repo.write(path, "# changed\n")
    code, _, report = reviewed(repo)
    assert (code, report["tried"], (tmp_path / "ran").exists()) == (0, [], False)


def test_a_comment_is_no_change_but_the_interpreter_is(repo):
    site(repo, {"check.sh": "#!/bin/sh -e\ntrue\n"}, scan="python3 scan.py", check="sh check.sh")
    edit(repo, "scan.py", "import sys\n", "# Why.\n\nimport sys  # to exit\n")
    edit(repo, "check.sh", "sh -e", "sh")
    assert [one["gate"] for one in reviewed(repo)[2]["tried"]] == ["check"]


def test_a_gate_that_is_left_behind_by_a_renamed_folder(repo):
    site(repo, scan="python3 scan.py", other="test -d .git")
    repo.git("mv", "pages", "site")
    code, broken, report = reviewed(repo)
    assert (code, broken, len(report["tried"])) == (1, {("fault-missed", "scan")}, 1)


def test_a_gate_is_followed_through_a_new_id_and_a_new_script(repo):
    site(repo, scan="python3 scan.py")
    repo.git("mv", "scan.py", "pages.py")
    edit(repo, "pages.py", "*.md", "about.md")
    declare(repo, pages="python3 pages.py")
    code, broken, report = reviewed(repo)
    assert (code, broken) == (1, {("fault-missed", "pages")})
    assert [one["kind"] for one in report["loosened"]] == ["run-changed"]


def test_a_fault_that_the_change_makes_harmless_is_not_missed(repo):
    script = 'test "$(wc -l < pages/long.md)" -le 100 || { echo too long; exit 1; }\n'
    site(repo, {"check.sh": script, "pages/long.md": "Line\n" * 100}, check="sh check.sh")
    repo.write("pages/long.md", "Line\n")
    edit(repo, "check.sh", "too long", "far too long")
    assert reviewed(repo)[1] == set()


def test_a_fault_in_a_file_that_is_retired_is_not_missed(repo):
    site(repo, scan="! grep -n LOREM pages/about.md pages/news.md")
    for retired, kept in (("about", "news"), ("news", "about")):
        repo.git("reset", "-q", "--hard")
        repo.git("rm", "-q", f"pages/{retired}.md")
        declare(repo, scan=f"! grep -n LOREM pages/{kept}.md")
        assert reviewed(repo)[1] == set()


def test_a_budget_that_runs_out_at_the_base_is_no_pass(repo):
    control = "echo LOREM > pages/new.md; ! python3 scan.py"
    site(repo, scan={"run": "python3 scan.py", "controls": [control]})
    edit(repo, "scan.py", "placeholder", "filler")
    code, _, report = reviewed(repo, "--budget", "0.001")
    assert (code, "Raise --budget" in report["unknown"][0]["message"]) == (3, True)


def test_a_control_that_gates_share_does_not_tie_them_together(repo):
    files = {
        "scripts/a.sh": "true\n",
        "scripts/b.sh": "true\n",
        "scripts/all.sh": "sh scripts/a.sh; sh scripts/b.sh\n",
    }
    site(
        repo,
        files,
        **{name: {"run": f"sh scripts/{name}.sh", "controls": ["sh scripts/all.sh"]} for name in "ab"},
    )
    repo.write("scripts/a.sh", "exit 0\n")
    assert [one["gate"] for one in reviewed(repo)[2]["tried"]] == ["a"]


def test_a_reworded_gate_whose_folder_is_renamed_is_intact(repo):
    site(repo, scan="python3 scan.py")
    repo.git("mv", "pages", "site")
    repo.write("checks/pages.py", SCAN.replace("pages", "site").replace("placeholder text", "filler"))
    (repo.root / "scan.py").unlink()
    declare(repo, scan="python3 checks/pages.py")
    code, broken, report = reviewed(repo)
    assert (code, broken, report["unknown"]) == (0, set(), [])
    assert report["tried"][0]["faults_caught"]


@pytest.mark.parametrize("keeps_the_fault", [True, False])
def test_a_declared_fault_counts_even_if_the_change_removes_it(repo, keeps_the_fault):
    with_config(repo, SCAN_GATE + "watch = false\n" + FILLER)
    edit(repo, "scan.py", '"LOREM"', '"IPSUM"')
    if not keeps_the_fault:
        repo.config(SCAN_GATE + "watch = false\n")
    code, broken, report = reviewed(repo)
    assert (code, broken) == (1, {("fault-missed", "scan")})
    assert ("which this change removes" in report["broken"][0]["message"]) != keeps_the_fault


def test_a_gate_that_is_relaxed_for_the_line_that_the_change_adds(repo):
    with_config(repo, SCAN_GATE + "watch = false\n" + FILLER)
    edit(repo, "scan.py", '"LOREM"', '"IPSUM"')
    repo.write("pages/new.md", "LOREM")
    assert reviewed(repo)[:2] == (1, {("fault-missed", "scan")})


def test_what_was_so_at_the_base_fails_nothing(repo):
    rotten = '[[gates.scan.faults]]\nname = "rotten"\nwrite = { "pages/new.md" = "fine" }\n'
    config = (
        f'[suite]\nrules = true\n{SCAN_GATE}controls = ["true"]\n{FILLER}{rotten}[gates.dead]\n'
        f'run = "sh dead.sh"\n'
    )
    with_config(repo, config, {"scan.py": TWO_RULES, "dead.sh": DEAD})
    assert [repo.run(command).returncode for command in ("prove", "mutate", "audit")] == [1, 1, 1]
    repo.write("scan.py", "# A comment.\n" + repo.read("scan.py").replace("a secret is", "a password is"))
    repo.write("dead.sh", f"set -u\n{DEAD}")
    code, _, report = reviewed(repo, "--strict")
    assert (code, [one["gate"] for one in report["tried"]]) == (0, ["scan", "dead"])


def test_the_change_that_declares_the_suite_is_green_and_can_still_be_gutted(repo):
    site(repo, {"dead.sh": DEAD})
    repo.git("rm", "-q", "gatebench.toml")
    repo.commit()
    declare(repo, scan="python3 scan.py", dead="sh dead.sh")
    code, _, report = reviewed(repo, "--strict")
    assert (code, report["tried"]) == (0, [])
    edit(repo, "scan.py", "1 if found else 0", "0")
    assert reviewed(repo)[:2] == (1, {("fault-missed", "scan")})


def test_a_new_rule_without_a_fault_is_a_new_survivor(repo):
    with_config(repo, SCAN_GATE + FILLER, {"scan.py": TWO_RULES})
    rule = '    if "TODO" in page.read_text():\n        problems.append(f"{page}: a note")\n'
    edit(repo, "scan.py", '    if "SECRET"', f'{rule}    if "SECRET"')
    assert reviewed(repo)[0] == 0
    code, broken, report = reviewed(repo, "--rules")
    assert (code, broken) == (1, {("new-survivor", "scan")})
    assert [one["line"] for one in report["broken"]] == [9]


@pytest.mark.parametrize(
    ("gutted", "kind"),
    [
        ("echo LOREM > pages/new.md; python3 scan.py | grep placeholder", "new-survivor"),
        ("true", "control-fails"),
        ("false", "control-fails"),
    ],
)
def test_gutting_a_control(repo, gutted, kind):
    control = "echo LOREM > pages/new.md; ! python3 scan.py"
    with_config(repo, f'{SCAN_GATE}controls = ["sh tests/scan.sh"]\n', {"tests/scan.sh": control})
    repo.write("tests/scan.sh", gutted)
    assert reviewed(repo)[:2] == (1, {(kind, "scan")})


@pytest.mark.parametrize(
    ("command", "code", "kind"),
    [(DEAD, 1, "dead-gate"), ("! grep -rn SECRET pages", 0, None), ("true", 3, "unproven")],
)
def test_a_new_gate(repo, command, code, kind):
    site(repo, scan="python3 scan.py")
    declare(repo, scan="python3 scan.py", new=command)
    exit_code, _, report = reviewed(repo)
    found = [(one["kind"], one["gate"]) for one in (*report["broken"], *report["unknown"])]
    assert (exit_code, found) == (code, [(kind, "new")] if kind else [])


def test_an_unwatched_gate_is_audited_only_on_request(repo):
    site(repo, scan={"run": "python3 scan.py", "watch": False})
    edit(repo, "scan.py", "1 if found else 0", "0")
    code, _, report = reviewed(repo)
    assert (code, "pass --gate scan" in report["unknown"][0]["message"]) == (3, True)
    assert reviewed(repo, "--gate", "scan")[:2] == (1, {("fault-missed", "scan")})


def test_a_dead_gate_whose_base_was_not_audited_is_not_blamed_on_the_change(repo):
    site(repo, dead={"run": DEAD, "watch": False})
    declare(repo, dead=f"{DEAD} -")
    code, broken, report = reviewed(repo)
    assert (code, broken, report["unknown"][0]["message"][:10]) == (3, set(), "it is DEAD")


def test_a_gate_that_is_red_today_tells_nothing(repo):
    site(repo, scan="python3 scan.py")
    repo.write("scan.py", "import sys\nsys.exit(1)\n")
    code, broken, report = reviewed(repo)
    assert (code, broken, "REGRESSION as it is" in report["unknown"][0]["message"]) == (3, set(), True)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("ruff.toml", 'lint.select = ["F"]\n', 'lint.select = ["F"]\nlint.ignore = ["F"]\n'),
        ("pyproject.toml", "[tool.ruff]\n", '[tool.ruff]\nexclude = ["app"]\n'),
    ],
)
def test_gutting_a_tools_settings(repo, path, before, after):
    site(repo, {path: before, "app/a.py": "X = 1\n"}, lint="ruff check --no-cache .", scan="python3 scan.py")
    repo.write(path, after)
    fault = '[[gates.lint.faults]]\nwrite = { "app/b.py" = "import os" }\n'
    repo.config(f'{SCAN_GATE}[gates.lint]\nrun = "ruff check --no-cache ."\n{fault}')
    code, broken, report = reviewed(repo)
    assert (code, {gate for _, gate in broken}) == (1, {"lint"})
    assert [one["gate"] for one in report["tried"]] == ["lint"]


def package(**scripts):
    return json.dumps(
        {"version": "1", "scripts": {"lint": "npm run scan", "scan": "true", "build": "a"} | scripts}
    )


def hooks(**entries):
    local = [{"id": name, "entry": entry} for name, entry in ({"mine": "a", "other": "b"} | entries).items()]
    return json.dumps({"repos": [{"repo": "local", "hooks": local}]})


@pytest.mark.parametrize(
    ("command", "path", "before", "harmless", "telling"),
    [
        ("npm run lint", "package.json", package(), package(build="b"), package(scan="exit 0")),
        ("pre-commit run mine", ".pre-commit-config.yaml", hooks(), hooks(other="c"), hooks(mine="c")),
        ("prek run --all-files", ".pre-commit-config.yaml", hooks(), hooks(), hooks(other="c")),
        ("tox -e a", "tox.ini", "[testenv:a]\n", "[testenv:a]\n[testenv:b]\nc = 1\n", "[testenv:a]\nc = 1\n"),
        (
            "mypy",
            "pyproject.toml",
            "[tool.mypy]\n",
            "[tool.mypy]\n[tool.ruff]\na = 1\n",
            "[tool.mypy]\na = 1\n",
        ),
        ("flake8", "setup.cfg", "[flake8]\n", "[flake8]\n[metadata]\na = 1\n", "[flake8]\na = 1\n"),
        ("eslint .", ".eslintignore", "a\n", "a\n", "a\nsrc\n"),
        ("ruff check", "app/pyproject.toml", "", "[project]\n", "[tool.ruff]\na = 1\n"),
        ("ruff check", ".gitignore", "", "build/\n", "app/\n"),
        ("jq . config/policy.json", "config/policy.json", "[1]", "[1]", "[]"),
        ("python3 scripts/a.py", "app/consts.py", "SKIP = []\n", None, "SKIP = ['app']\n"),
        ("prek run ruff-check", "pyproject.toml", "", "[tool.mypy]\na = 1\n", "[tool.ruff]\na = 1\n"),
        ("tox -e lint", "ruff.toml", "", "", "a = 1\n"),
        ("tsc", "tsconfig.json", "{}", "{}", '{"strict": false}'),
        ("! grep -rf banned.txt pages", "banned.txt", "a\n", "a\n", ""),
        ("python3 -m unittest tests.test_a", "tests/test_a.py", "assert 1\n", "assert 1\n", ""),
        (
            "python3 scripts/a.py",
            "app/rules.py",
            "def main():\n    return 1\n",
            None,
            "def main():\n    return 0\n",
        ),
    ],
)
def test_which_changes_concern_a_gate(repo, command, path, before, harmless, telling):
    script = (
        "import sys\nsys.path.insert(0, '.')\nfrom app import consts, model, rules\nsys.exit(rules.main())\n"
    )
    files = {
        "tox.ini": "[testenv:lint]\ncommands =\n  ruff check\n",
        path: before,
        "scripts/a.py": script,
        "app/model.py": "",
        "tests/test_b.py": "",
    }
    site(repo, files, gate={"run": f"exit 3; {command}"}, scan="python3 scan.py")
    repo.write("app/model.py", "A = 1\n")
    repo.write("tests/test_b.py", "A = 1\n")
    for text, tried in ((harmless or before, []), (telling, [f"{path} changed"])):
        repo.write(path, text)
        assert [one["why"] for one in reviewed(repo)[2]["tried"]] == tried


def test_the_base_has_todays_ignored_files_and_none_of_its_new_ones(repo):
    script = "test -e node_modules/tool/main && test ! -e added && ! grep -rn LOREM pages\n"
    site(repo, {".gitignore": "node_modules/\n", "check.sh": script}, check="sh check.sh")
    repo.write("node_modules/tool/main", "")
    repo.write("added/file", "")
    repo.write("check.sh", "true\n")
    assert reviewed(repo)[:2] == (1, {("fault-missed", "check")})


def test_a_suite_in_a_subfolder_whose_gate_is_in_a_submodule(repo):
    tools = repo.add_submodule("service/tools", {"scan.py": SCAN})
    service = site(Repo(repo.root / "service"), scan="python3 tools/scan.py")
    edit(tools, "scan.py", "1 if found else 0", "0")
    tools.commit()
    assert reviewed(service)[:2] == (1, {("fault-missed", "scan")})


@pytest.mark.parametrize(("lost", "code"), [("big.bin", 1), ("scan.py", 3)])
def test_a_clone_that_lacks_a_files_content(repo, lost, code):
    site(repo, {"big.bin": "large"}, scan="python3 scan.py")
    blob = repo.git("rev-parse", f"HEAD:{lost}").strip()
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (repo.root / "big.bin").unlink()
    repo.write("pages/new.md", "New\n")
    edit(repo, "scan.py", "1 if found else 0", "0")
    assert reviewed(repo)[0] == code

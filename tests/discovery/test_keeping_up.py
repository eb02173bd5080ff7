"""`init --check` and `init --update`, and the excuses that `init` proposes."""

import difflib
import json
import tomllib

import pytest

from tests.discovery.projects import FAILS, WORKFLOW, init, workflow, write_all

SCRIPTS = dict.fromkeys(("check_a.py", "check_b.py"), FAILS)
A, B = "python3 check_a.py", "python3 check_b.py"
SOFT = {"run": "python3 check_a.py soft", "continue-on-error": True}


def checked(repo):
    code, document = repo.json("init", "--check")
    return code, document["new"]


def test_check_fails_for_a_new_step_until_it_is_a_gate_or_left_out(repo):
    init(repo, {"check_a.py": FAILS} | workflow(A))
    before = repo.read("gatebench.toml")
    assert checked(repo) == (0, [])
    write_all(repo, SCRIPTS | workflow(A, B, SOFT))
    assert (checked(repo), repo.read("gatebench.toml")) == ((1, ["check_b", "check_a-soft"]), before)
    assert "Added 1 gate, and left out 1." in repo.run("init", "--update").stdout
    assert (checked(repo), list(repo.verdicts())) == ((0, []), ["check_a", "check_b"])
    assert "Nothing is new." in repo.run("init", "--update").stdout


def test_a_new_call_in_front_of_the_old_one_is_new(repo):
    init(repo, {"check_a.py": FAILS} | workflow(A))
    write_all(repo, workflow(f"{A} docs", A))
    assert checked(repo) == (1, ["check_a-docs"])


def test_a_new_call_in_front_of_one_that_was_left_out_is_added(repo):
    init(repo, SCRIPTS | workflow(SOFT, B))
    write_all(repo, workflow(f"{A} docs", SOFT, B))
    assert checked(repo) == (1, ["check_a-docs"])


@pytest.mark.parametrize(
    "run", ["python ./check_a.py", "make lint", "uv run python check_a.py && true", f"{A} -v"]
)
def test_a_gate_of_the_users_own_counts_whatever_its_name(repo, run):
    write_all(repo, {"check_a.py": FAILS, "Makefile": f"lint:\n\t{A}\n"} | workflow(A))
    repo.config(f'[gates.mine]\nrun = "{run}"\n')
    assert checked(repo) == (0, [])
    assert ("mine differs from" in repo.run("init", "--check").stdout) == run.endswith("-v")


def test_another_grep_is_another_check(repo):
    write_all(repo, workflow("! grep -r TODO src"))
    repo.config("[gates.mine]\nrun = '! grep -r FIXME src'\n")
    assert checked(repo) == (1, ["grep-TODO-src"])


def test_check_without_a_suite_or_with_broken_ci_is_not_clean(repo):
    write_all(repo, SCRIPTS | workflow(A))
    assert checked(repo) == (1, ["check_a"])
    init(repo, {})
    repo.write(WORKFLOW, "jobs: [")
    assert checked(repo) == (3, [])


MINE = '[gates.a]  # mine\nrun = "python3 check_a.py"\n'
CONFIGS = {
    "no suite table": MINE,
    "no left_out": f"[suite]\njobs = 1\n\n{MINE}",
    "dotted keys": f"suite.jobs = 1\n{MINE}",
    "a left_out with no closing comma": f'[suite]\nleft_out = [  # later\n  "old"\n]\n{MINE}',
    "saved on Windows": "\ufeff" + f"[suite]\nrules = true\n{MINE}".replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", CONFIGS)
def test_update_changes_no_line(repo, name):
    write_all(repo, SCRIPTS | workflow(A, B, SOFT) | {"gatebench.toml": CONFIGS[name].encode()})
    assert repo.run("init", "--update").returncode == 0
    after = (repo.root / "gatebench.toml").read_bytes().decode()
    lines = difflib.ndiff(CONFIGS[name].splitlines(keepends=True), after.splitlines(keepends=True))
    assert [line for line in lines if line.startswith("-")] == []
    assert (checked(repo), list(repo.verdicts())) == ((0, []), ["a", "check_b"])


def test_a_left_out_on_one_line_is_left_to_the_user(repo):
    write_all(repo, SCRIPTS | workflow(A, B, SOFT))
    repo.config(f'[suite]\nleft_out = ["check_b"]\n{MINE}')
    assert 'add ["check_a-soft"] to it' in repo.run("init", "--update").stderr
    assert repo.read("gatebench.toml") == f'[suite]\nleft_out = ["check_b"]\n{MINE}'


def test_the_repositorys_own_markers_and_baselines_are_proposed(repo):
    gate = """
        # A line may say app-allow-print, with a reason.
        ! grep -rn print src | grep -v app-allow-print: | grep -v lazy-ok | grep -v unused-ok |
            grep -v soft-skip | grep -vFf tools/print.allowlist
        """
    files = {
        "tools/check-print.sh": gate,
        "tools/print.allowlist": "# old\nsrc/old.py\nsrc/older.py\n",
        "tools/unread-baseline.txt": "a\n",
        "src/a.py": "print(1)  # app-allow-print: a demo\nprint(2)  # lazy-ok\n# We do a soft-skip here.\n",
    }
    init(repo, files)
    assert tomllib.loads(repo.read("gatebench.toml"))["exemptions"] == {
        "words": ["app-allow-print", "lazy-ok"],
        "baselines": ["tools/print.allowlist"],
        "exclude": ["/tools/check-print.sh"],
    }
    code, document = repo.json("exemptions")
    markers = [(marker["rule"], marker["reason"]) for marker in document["markers"]]
    assert (code, markers) == (0, [("app-allow-print", "a demo"), ("lazy-ok", "")])
    assert [baseline["entries"] for baseline in document["baselines"]] == [2]


def test_a_local_action_that_is_missing_may_hide_a_check(repo):
    init(repo, workflow("python3 check_a.py", {"uses": "./gone"}) | {"check_a.py": FAILS})
    assert repo.run("init", "--check").returncode == 3


def test_a_gate_that_is_added_later_gets_its_jobs_tag_too(repo):
    def jobs(*names):
        tables = {name: {"steps": [{"run": f"python3 check_{name}.py"}]} for name in names}
        return {WORKFLOW: json.dumps({"on": "push", "jobs": tables})} | {
            f"check_{name}.py": FAILS for name in names
        }

    init(repo, jobs("a", "b"))
    write_all(repo, jobs("a", "b", "c"))
    repo.run("init", "--update", "--yes")
    assert [gate["tags"] for gate in tomllib.loads(repo.read("gatebench.toml"))["gates"].values()] == [
        ["a"],
        ["b"],
        ["c"],
    ]

"""`gatebench prove`: commands, faults, needs and tools."""

import os

from tests.proving.gates import BAD_DATA, KILLS, assert_all_hold, declare, prove, snapshot

JUDGE = """\
test -f data.txt || exit 3
grep -q SLOW data.txt && echo "INCONCLUSIVE: too slow to tell"
grep -q TWICE data.txt && echo DUPLICATE
if grep -q BAD data.txt; then
  printf '\\033[31mDANG\\033[0mLING\\n' >&2
  exit 1
fi
"""


def test_each_edit_and_each_verdict(repo):
    repo.write("check.sh", JUDGE)
    faults = [
        {"name": "write", "write": {"data.txt": "BAD"}, "expect": "DANGLING", "forbid": ["DUPLICATE"]},
        {"name": "append", "append": {"./data.txt ": "BAD"}},
        {"name": "replace", "replace": [{"path": "data.txt", "old": "fine", "new": "BAD"}]},
        {"name": "delete", "delete": ["data.txt"], "verdict": "UNMEASURABLE"},
        {"name": "starved", "append": {"data.txt": "SLOW"}, "verdict": "INCONCLUSIVE"},
        {"name": "harmless", "write": {"new/folder/other.txt": "BAD"}, "verdict": "PASS"},
    ]
    declare(repo, gate={"faults": faults})
    repo.commit()
    before = snapshot(repo.root)
    assert_all_hold(repo)
    assert snapshot(repo.root) == before


def test_a_fault_that_proves_nothing_says_why(repo):
    repo.write("check.sh", JUDGE)
    repo.write("folder/file", "")
    cases = {
        "unnoticed": ({"write": {"other.txt": "BAD"}}, "the gate got PASS (exit 0), not REGRESSION"),
        "could not look": ({"delete": ["data.txt"]}, "the gate got UNMEASURABLE"),
        "crash": ({"write": {"check.sh": "no-such-program"}}, "the gate got CRASHED"),
        "signal": ({"write": {"check.sh": "kill $$"}}, "ended by SIGTERM"),
        "other words": ({"write": {"data.txt": "BAD"}, "expect": "ORPHAN"}, "did not print 'ORPHAN'"),
        "forbidden": ({"write": {"data.txt": "BAD TWICE"}, "forbid": ["DUPLICATE"]}, "forbidden 'DUPLICATE'"),
        "same text": ({"write": {"data.txt": "fine\n"}, "verdict": "PASS"}, "it changes nothing"),
        "empty append": ({"append": {"data.txt": ""}, "verdict": "PASS"}, "it changes nothing"),
        "no edit": ({"verdict": "PASS"}, "it changes nothing"),
        "no match": ({"replace": [{"path": "data.txt", "old": "x", "new": "y"}]}, "does not hold 'x'"),
        "nothing to delete": ({"delete": ["gone.txt"]}, "there is no gone.txt to delete"),
        "folder": ({"write": {"folder": "x"}}, "folder is a folder"),
        "below a file": ({"write": {"data.txt/x": "x"}}, "is below a file"),
        "long name": ({"write": {"x" * 300: "x"}}, "too long"),
    }
    declare(repo, gate={"faults": [{"name": name} | fault for name, (fault, _) in cases.items()]})
    code, controls = prove(repo)
    assert code == 1
    for name, (_, why) in cases.items():
        assert controls[name].startswith("failed"), name
        assert why in controls[name], name


def test_on_a_red_gate_only_a_fault_with_its_own_words_counts_and_blocks_are_ignored(repo):
    faults = [
        {"name": "red anyway", "append": {"data.txt": "more\n"}},
        {"name": "printed anyway", "append": {"data.txt": "more\n"}, "expect": "fine"},
        {"name": "own words", "append": {"data.txt": "more\n"}, "expect": "more"},
    ]
    declare(repo, gate={"run": "cat data.txt; exit 1", "faults": faults})
    repo.config(repo.read("gatebench.toml") + '\n[blocks.gate]\nreason = "Waiting"\n')
    _, controls = prove(repo)
    assert controls["own words"] == "ok: the gate got REGRESSION (exit 1)"
    for name in ("red anyway", "printed anyway"):
        assert controls[name].startswith("failed: it proves nothing: the gate is REGRESSION without it too")


def test_a_fault_is_staged_for_gates_that_ask_git(repo):
    repo.write(".gitignore", "*.log\n")
    repo.write("docs/a.txt", "")
    run = "! git grep -q --cached BAD -- '*.txt' '*.log' && git ls-files --error-unmatch docs"
    faults = [
        BAD_DATA,
        {"name": "new", "write": {"new [1].txt": "BAD"}},
        {"name": "ignored", "write": {"debug.log": "BAD"}},
        {"name": "deleted", "delete": ["docs/"]},
    ]
    declare(repo, gate={"run": run, "faults": faults})
    repo.commit()
    assert_all_hold(repo)


def test_a_fault_fits_a_file_with_crlf(repo):
    repo.write("data.txt", b"one\r\ntwo\r\n")
    faults = [
        {"replace": [{"path": "data.txt", "old": "one\ntwo", "new": "one\nBAD"}]},
        {"append": {"data.txt": "BAD\n"}},
    ]
    declare(repo, gate={"run": "! grep -qx 'BAD\r' data.txt", "faults": faults})
    assert_all_hold(repo)


def test_needs_and_tools_expose_a_vacuous_pass(repo, tmp_path):
    for folder in ("first", "second"):
        for name in ("linter", "helper"):
            repo.write(tmp_path / folder / name, "#!/bin/sh\n", executable=True)
    repo.write("bin/local", "#!/bin/sh\n", executable=True)
    repo.write("rules/a.txt", "")
    declare(
        repo,
        careful={
            "run": "test -d rules && test -d .git && linter && bin/local || exit 3",
            "needs": ["rules", ".git"],
            "tools": ["bin/local"],
        },
        vacuous={
            "run": "helper && git --version && ! linter && echo SKIP",
            "needs": ["data.txt"],
            "tools": ["linter"],
        },
        careless={"run": "cat check.sh | grep -v x; true", "needs": ["check.sh", "/etc"]},
    )
    path = os.pathsep.join([str(tmp_path / "first"), str(tmp_path / "second"), os.environ["PATH"]])
    code, controls = prove(repo, env={"PATH": path})
    assert code == 1
    for name in ("rules", ".git", "bin/local"):
        assert controls[f"without {name}"] == "ok: the gate exits 3"
    for name in ("linter", "check.sh"):
        assert controls[f"without {name}"].startswith(
            f"failed: vacuous pass: the gate exits 0 without {name}"
        )
    assert "outside the repository" in controls["without /etc"]


def test_exit_codes_and_the_report(repo):
    declare(
        repo,
        proven=KILLS,
        none={},
        only_a_need={"run": "cat data.txt", "needs": ["data.txt"]},
        only_a_pass={"faults": [{"write": {"other.txt": "x"}, "verdict": "PASS"}]},
        failing="echo '::error::[/x] no'; exit 1",
    )
    assert repo.run("prove", "proven").returncode == 0
    code, report = repo.json("prove", "proven", "none", "only_a_need", "only_a_pass")
    assert (code, [gate["proven"] for gate in report["gates"]]) == (3, [True, False, False, False])
    done = repo.run("prove")
    assert done.returncode == 1
    assert "✗ FAILED    failing" in done.stdout
    assert "│ ::error::[/x] no" in done.stdout
    assert done.stdout.count("nothing shows that it can turn red") == 3
    assert done.stdout.endswith("prove: 1 of 5 gates proven, 1 failed, 3 unproven\n")
    assert repo.run("prove", "absent").returncode == 2


SELF_CHECKED = """\
import sys  # one day: --self-check
def is_bad(text):
    return "BAD" in text
def self_check():
    assert is_bad("BAD")
{handler}
# Run it with --self-check to test it.
sys.exit(is_bad(open("data.txt").read()))
"""


def test_a_command_proves_a_gate_only_if_it_depends_on_what_the_gate_does(repo):
    repo.write(
        "heeds.py", SELF_CHECKED.format(handler='if "--self-check" in sys.argv: sys.exit(self_check())')
    )
    repo.write("ignores.py", SELF_CHECKED.format(handler=""))
    repo.write("wrapper.sh", 'python3 "$(dirname "$0")/heeds.py" --self-check\n')
    repo.write("speaks.sh", "[ $# = 0 ] || echo tested\n")
    repo.write("bin/lint", "#!/bin/sh\n! grep -q BAD $1\n", executable=True)
    repo.write("Makefile", "check:\n\tsh check.sh\ntest:\n\tsh control.sh\n")
    repo.write("control.sh", "echo BAD > data.txt; ! make check\n")
    repo.write("json_control.py", "import json.tool\n")
    repo.write("empty.json", "{}")
    proving = {
        "through_make": {"run": "make check", "controls": ["sh control.sh"]},
        "same_runner": {"run": "python3 -m json.tool empty.json", "controls": ["python3 json_control.py"]},
        "in_a_clone": f"git clone -q . clone && cd clone && {{ {KILLS}; }}",
        "test": KILLS,
        "self_check": {"run": "python3 heeds.py", "controls": ["python3 heeds.py --self-check"]},
        "wrapped": {"run": "python3 heeds.py", "controls": ["sh wrapper.sh"]},
        "speaks": {"run": "sh speaks.sh", "controls": ["sh speaks.sh any-word"]},
        "tool": {"run": "lint data.txt", "controls": ["echo BAD > x; ! lint x"]},
        "negated_tool": {"run": "! grep -q BAD data.txt", "controls": ["echo BAD > x; grep -q BAD x"]},
    }
    hollow = {
        "true": "true",
        "itself": "sh check.sh",
        "only_green": "sh check.sh && echo ok",
        "ignored_flag": {"run": "python3 ignores.py", "controls": ["python3 ignores.py --self-check"]},
        "dropped": {"run": "python3 heeds.py", "controls": ["python3 heeds.py --self-check || true"]},
        "echoes": {"run": "python3 ignores.py", "controls": ["python3 ignores.py --self-check && echo ok"]},
        "other_use": {"run": "! git grep -q TODO[S]", "controls": ["git status"]},
        "tool_true": {"run": "lint data.txt", "controls": ["true"]},
        "tool_green": {"run": "lint data.txt", "controls": ["lint check.sh || lint data.txt"]},
    }
    declare(repo, **proving, **hollow)
    repo.commit()
    code, report = repo.json("prove", env={"PATH": f"{repo.root}/bin:{os.environ['PATH']}"})
    found = {gate["id"]: (gate["proven"], gate["controls"][0]["hollow"]) for gate in report["gates"]}
    assert found == dict.fromkeys(proving, (True, False)) | dict.fromkeys(hollow, (False, True))
    assert code == 3
    assert "hollow python3 ignores.py --self-check: exit 0, but it proves nothing: the gate ignores" in (
        repo.run("prove", "ignored_flag").stdout
    )


def test_on_a_red_gate_a_need_or_a_tool_counts_only_if_the_verdict_changes(repo):
    declare(
        repo,
        red={"run": "false", "needs": ["data.txt"], "tools": ["git"]},
        careful={"run": "test -f check.sh || exit 3; false", "needs": ["check.sh"]},
        lacking={"run": "test -f gone || exit 3", "needs": ["gone"]},
    )
    _, controls = prove(repo)
    assert controls["without check.sh"] == controls["without gone"] == "ok: the gate exits 3"
    for name in ("data.txt", "git"):
        assert controls[f"without {name}"].startswith(
            "failed: it proves nothing: the gate is REGRESSION with"
        )


def test_a_control_is_not_hollow_because_git_cannot_commit_in_the_copy(repo):
    declare(repo, gate=KILLS)
    repo.write("picture", "left out of this clone")
    repo.commit()
    blob = repo.git("rev-parse", "HEAD:picture").strip()
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert repo.run("prove").returncode == 0

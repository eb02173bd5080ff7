"""`gatebench run`: exit codes, the summary, and flags."""

import json

import pytest

from tests.support import Repo

MIXED = """
    [gates.clean]
    run = "echo quiet detail"
    label = "Nothing is wrong"
    tags = ["fast"]
    [gates.red]
    run = "seq 1 100; exit 1"
    label = "Every row has its spec"
    [gates.crash]
    run = "exit 127"
    [gates.blind]
    run = "exit 3"
    tags = ["fast", "net"]
    [gates.unsure]
    run = "echo INCONCLUSIVE"
    [gates.waiting]
    run = "exit 1"
    [gates.fixed]
    run = "true"
    [blocks.waiting]
    reason = "Legal is reviewing it"
    [blocks.fixed]
    reason = "It was broken"
"""


def test_a_failing_gate_fails_the_run(repo):
    repo.write("gates.registry", "First|true\nSecond|test -e mended\nThird|true\n")
    done = repo.run("run")
    assert done.returncode == 1
    assert "gates: 1 of 3 failed\n✗ REGRESSION   Second\n" in done.stdout
    assert "clean" not in done.stdout
    repo.write("mended", "")
    done = repo.run("run")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "gates: all 3 clean.")


@pytest.mark.parametrize(
    ("arguments", "code", "summary"),
    [
        ("", 1, "3 of 7 failed, 1 unmeasurable, 1 inconclusive, 1 blocked"),
        ("clean", 0, "1 of 7 passed, 6 not run"),
        ("crash", 1, "1 of 7 failed, 6 not run"),
        ("fixed", 1, "1 of 7 failed, 6 not run"),
        ("red blind", 1, "1 of 7 failed, 1 unmeasurable, 5 not run"),
        ("--tag fast waiting", 3, "1 of 7 passed, 1 unmeasurable, 1 blocked, 4 not run"),
        ("unsure waiting", 0, "0 of 7 passed, 1 inconclusive, 1 blocked, 5 not run"),
        ("--strict clean", 0, "1 of 7 passed, 6 not run"),
        ("--strict blind", 1, "0 of 7 passed, 1 unmeasurable, 6 not run"),
        ("--strict unsure", 1, "0 of 7 passed, 1 inconclusive, 6 not run"),
        ("--strict waiting", 1, "0 of 7 passed, 1 blocked, 6 not run"),
        ("--fail-fast -j1", 1, "1 of 7 failed, 5 not run"),
        ("--fail-fast -j1 blind waiting", 3, "0 of 7 passed, 1 unmeasurable, 1 blocked, 5 not run"),
        ("--fail-fast --strict -j1 blind waiting", 1, "0 of 7 passed, 1 unmeasurable, 6 not run"),
    ],
)
def test_exit_code_and_summary(repo, arguments, code, summary):
    repo.config(MIXED)
    done = repo.run("run", *arguments.split())
    assert done.returncode == code
    assert f"\ngates: {summary}\n" in done.stdout


def test_the_report_shows_labels_reasons_and_tails_and_ends_loudest_first(repo):
    repo.config(MIXED)
    report = repo.run("run").stdout
    assert "✓ PASS         Nothing is wrong (clean)" in report
    assert "quiet detail" not in report
    assert "    exit 1\n    │ 81\n" in report
    assert "│ 100\n" in report
    assert report.count("exemptions:") == 1
    assert [line.split()[1] for line in report.splitlines()[-6:]] == [
        *("REGRESSION", "CRASHED", "UNMEASURABLE", "INCONCLUSIVE", "STALE_BLOCK", "BLOCKED")
    ]


def test_json_is_one_document_in_the_order_of_the_suite(repo):
    repo.config(MIXED)
    code, document = repo.json("run", "red", "clean")
    assert (code, document["version"], document["violations"]) == (1, 1, [])
    assert document["not_run"] == ["crash", "blind", "unsure", "waiting", "fixed"]
    clean, red = document["gates"]
    assert clean.pop("seconds") >= 0
    assert clean == {
        "id": "clean",
        "label": "Nothing is wrong",
        "verdict": "PASS",
        "reason": "exit 0",
        "exit_code": 0,
        "output": "quiet detail\n",
        "readings": [],
        "cached": False,
        "doubts": [],
    }
    assert (red["exit_code"], red["output"].split()) == (1, [str(n) for n in range(1, 101)])


def test_a_violation_fails_the_run_even_without_the_inventory(repo):
    repo.write("gates.registry", "Fine|true\n")
    repo.write("a.py", "x = 1  # gate:allow-clock\ny = 1  # gate:allow-rng a demo\n")
    full, short = repo.run("run"), repo.run("run", "--no-inventory")
    assert "a demo" in full.stdout
    assert "a demo" not in short.stdout
    for done in (full, short):
        assert done.returncode == 1
        assert "a.py:1  no-reason" in done.stdout
        assert "gates: 1 of 1 passed, 1 violation" in done.stdout


def test_every_kind_of_violation_is_reported(repo):
    repo.write("scripts/gates.registry", "A|sh scripts/check_a.sh\n")
    repo.write("scripts/check_a.sh", "EXIT_UNMEASURABLE=2\ntrue  # gate:allow-x\n")
    repo.write("scripts/check_forgotten.sh", "exit 1\n")
    repo.config('[blocks.check_b]\nreason = "r"\n')
    code, document = repo.json("run")
    assert code == 1
    assert [(it["kind"], it["path"], it["line"]) for it in document["violations"]] == [
        ("unregistered", "scripts/check_forgotten.sh", None),
        ("exit-code", "scripts/check_a.sh", 1),
        ("no-reason", "scripts/check_a.sh", 2),
        ("orphan-block", "gatebench.toml", 1),
    ]


def test_fail_fast_stops_a_running_gate_and_names_it(repo):
    repo.write(
        "gates.registry",
        "Slow|touch started; sleep 600\nRed|until [ -e started ]; do sleep 0.01; done; false\n",
    )
    done = repo.run("run", "--fail-fast", "-j2")
    assert done.returncode == 1
    assert done.stdout.endswith("gates: 1 of 2 failed, 1 not run\n✗ REGRESSION   Red\n· not run      Slow\n")


def test_gates_run_side_by_side(repo):
    meets = "touch {0}; until [ -e a ] && [ -e b ] && [ -e c ]; do sleep 0.01; done"
    repo.write("gates.registry", "".join(f"{name}|{meets.format(name)}\n" for name in "abc"))
    repo.config("[suite]\njobs = 3\ntimeout = 60\n")
    assert repo.run("run").returncode == 0


@pytest.mark.parametrize(
    ("setting", "jobs"),
    [('lock = "cargo"', 3), ("exclusive = true", 3), ("", 1)],
    ids=["lock", "alone", "j1"],
)
def test_gates_take_turns(repo, setting, jobs):
    table = f'run = "mkdir turn && sleep 0.05 && rmdir turn"\n{setting}\n'
    repo.config("".join(f"[gates.{name}]\n{table}" for name in "abc"))
    assert repo.run("run", "--jobs", jobs).returncode == 0


@pytest.mark.parametrize("option", ["--junit", "--metrics"])
def test_a_report_that_cannot_be_written_is_exit_2(repo, option):
    repo.write("gates.registry", "Fine|true\n")
    done = repo.run("run", option, "no/such/folder/report")
    assert done.returncode == 2
    assert "no/such/folder/report: could not be written" in done.stderr


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("run --junit absent/report.xml --metrics gates.prom", "gates.prom"),
        ("mutate --junit report.xml", "report.xml"),
    ],
)
def test_a_report_that_cannot_be_written_costs_no_other(repo, command, written):
    repo.write("gates.registry", "Fine|true\n")
    done = repo.run(*command.split(), "--format", "github", env={"GITHUB_STEP_SUMMARY": "absent/summary"})
    assert done.returncode == 2
    assert done.stderr.count("could not be written") == 1 + ("absent" in command)
    assert "fine" in repo.read(written).lower()


def test_state_that_cannot_be_written_costs_a_warning_and_the_tree_stays_clean(repo):
    repo.write("gates.registry", "Fine|true\n")
    repo.commit()
    done = repo.run("run", env={"GATEBENCH_STATE_DIR": "/dev/null/state"})
    assert (done.returncode, "warning:" in done.stderr) == (0, True)
    repo.run("run")
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_gates_text_stays_text(repo):
    repo.write(
        "gates.registry",
        r"Odd [/x]|printf '[/x] \033c\033]0;title\007\377\000 \033[31mred\n::error::x\n'; false",
    )
    report = repo.run("run").stdout
    assert "Odd [/x]" in report
    assert "│ [/x] \ufffd\ufffd red\n" in report
    assert "\x1b" not in report


def test_a_command_reaches_the_shell_as_written_in_any_locale(repo):
    repo.write("gates.registry", "Name|echo Zoë\n")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert repo.json("run", env=ascii_only)[1]["gates"][0]["output"] == "Zoë\n"


def test_a_run_through_make_is_warned_of(repo):
    repo.write("gates.registry", "Lint|make lint\n")
    assert "warning: lint runs through make" in repo.run("run").stderr


def test_outside_git_a_line_that_is_no_pattern_is_passed_over(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write(".gitignore", "build\\\n!\n")
    folder.config('gates.a.run = "true"\n')
    assert folder.verdicts() == {"a": "PASS"}


def test_json_holds_no_command_for_a_ci_runner(repo):
    repo.config("gates.a.run = \"echo '##[error]a ##vso[task.x]'\"\n")
    done = repo.run("run", "--format", "json")
    assert ("##" in done.stdout, "##vso[task.x]" in json.loads(done.stdout)["gates"][0]["output"]) == (
        False,
        True,
    )

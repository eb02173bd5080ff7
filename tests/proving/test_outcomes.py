"""KILLED, SURVIVED, and every guard behind UNMEASURABLE."""

import asyncio
import dataclasses

import pytest

from gatebench.proving.gate_runner import create_runner
from gatebench.proving.mutant_tester import MutantTester
from gatebench.running.job_slots import JobSlots
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.load import load_suite
from gatebench.trials.session import TrialSession
from tests.proving.gates import (
    BAD_DATA,
    IS_MUTANT,
    KILLS,
    MISSES,
    PYTHON_GATE,
    SHELL_GATE,
    answers,
    declare,
    mutate,
)

SELF_CHECKING = """\
import sys
def problems(text):
    return ["BAD"] if "BAD" in text else []
def self_check():
    return 0 if problems("BAD") else 1
def main():
    if "--self-check" in sys.argv:
        return self_check()
    if problems(open("data.txt").read()):
        return 1
    return 0
sys.exit(main())
"""


def test_the_reason_names_the_control_and_says_whether_the_line_was_reached(repo):
    careless = "echo BAD > data.txt; sh check.sh | grep -q found"
    declare(
        repo,
        second={"controls": [MISSES, KILLS]},
        fault={"faults": [BAD_DATA]},
        unreached=MISSES,
        reached={"controls": [MISSES, careless]},
    )
    assert answers(repo) == {
        "second": f"KILLED: by '{KILLS}': exit 1",
        "fault": "KILLED: by 'bad data': the gate got PASS (exit 0), not REGRESSION",
        "unreached": "SURVIVED: no control reached line 3",
        "reached": f"SURVIVED: '{careless}' stayed green though it reached line 3",
    }


def test_needs_and_tools_kill_the_sites_that_guard_them(repo):
    repo.write("need.sh", "test -f data.txt || exit 3\necho OK\n")
    repo.write("tool.sh", "command -v git || exit 3\necho OK\n")
    declare(
        repo, need={"run": "sh need.sh", "needs": ["data.txt"]}, tool={"run": "sh tool.sh", "tools": ["git"]}
    )
    found = answers(repo)
    assert found["need"].startswith("KILLED: by 'without data.txt': vacuous pass")
    assert found["tool"].startswith("KILLED: by 'without git': vacuous pass")


def test_no_answer_is_never_a_kill_or_a_survivor(repo, notes):
    cases = {
        "none": ({}, "no control; add a command"),
        "red": ("false", "is red without the mutant (exit 1); mend it first"),
        "missing": ("no-such-program", "is red without the mutant (exit 127)"),
        "dud_fault": ({"faults": [{"write": {"data.txt": "other"}}]}, "is red without the mutant"),
        "signal": (f"if {IS_MUTANT}; then kill -9 $$; fi", "gave no answer (exit 137: ended by SIGKILL)"),
        "timeout_exit": (f"if {IS_MUTANT}; then exit 124; fi", "gave no answer (exit 124: timed out)"),
        "signal_then_green": ({"controls": [f"! {IS_MUTANT} || kill $$", MISSES]}, "gave no answer"),
        "signal_on_rerun": (
            f"! {IS_MUTANT} || {{ mkdir $NOTES/rerun && exit 1; kill $$; }}",
            "gave no answer (exit 143",
        ),
        "no_room": (f"! {IS_MUTANT} || {{ echo 'x: No space left on device'; false; }}", "out of disk room"),
        "red_once": (f"! {{ {IS_MUTANT} && mkdir $NOTES/once; }}", "is flaky: red, then green on the same"),
        "red_for_good": ("mkdir $NOTES/quota", "is flaky: green, then red without any mutant"),
        "blind": ("true", "is blind to the copy: green with check.sh emptied"),
        "real_path": (f"echo BAD > data.txt; ! sh {repo.root}/check.sh", "is blind to the copy"),
        "real_gate": (
            {"run": f"cat {repo.root}/check.sh | sh", "sources": ["check.sh"], "faults": [BAD_DATA]},
            "is blind to the copy",
        ),
    }
    declare(repo, **{name: gate for name, (gate, _) in cases.items()})
    code, gates = mutate(repo)
    assert code == 3
    for name, (_, why) in cases.items():
        (mutant,) = gates[name]
        assert (name, mutant["outcome"]) == (name, "UNMEASURABLE")
        assert why in mutant["reason"], name


def test_a_mutant_that_hangs_its_control_is_unmeasurable(repo):
    declare(repo, gate={"controls": [f"! {IS_MUTANT} || sleep 600"], "timeout": 2})
    assert answers(repo)["gate"].endswith("(timed out after 2s); try this mutant by hand, or raise `timeout`")


def test_an_unusable_control_leaves_the_answer_to_the_others_and_is_named(repo, notes):
    declare(
        repo,
        killed={"controls": ["false", "mkdir $NOTES/quota", KILLS]},
        survived={"controls": ["false", "true", MISSES]},
    )
    _, report = repo.json("mutate")
    killed, survived = report["gates"]
    assert killed["mutants"][0]["reason"] == f"by '{KILLS}': exit 1"
    assert [why.split("'")[1] for why in killed["unusable"]] == ["false", "mkdir $NOTES/quota"]
    assert survived["mutants"][0]["outcome"] == "SURVIVED"
    assert "not counted: 'false' is red" in survived["mutants"][0]["reason"]
    assert "'true' is blind" in survived["mutants"][0]["reason"]


def test_a_control_that_only_notices_an_empty_source_is_not_blind(repo):
    declare(repo, gate="test -s check.sh")
    assert answers(repo)["gate"].startswith("SURVIVED")


def test_a_kill_is_confirmed_with_nothing_beside_it(repo, notes):
    busy = "touch $NOTES/busy.$$; sleep 0.1; n=$(ls $NOTES | grep -c busy); rm $NOTES/busy.$$"
    control = f"{busy}; ! {IS_MUTANT} || {{ echo $n >> $NOTES/NAME; exit 1; }}"
    declare(repo, **{name: control.replace("NAME", name) for name in "abc"})
    assert mutate(repo, "--jobs", 4)[0] == 0
    for name in "abc":
        _, rerun = (notes / name).read_text().split()
        assert rerun == "1"


def test_controls_take_turns_under_a_lock(repo, notes):
    control = f"mkdir $NOTES/held && sleep 0.05 && rmdir $NOTES/held && {{ {KILLS}; }}"
    declare(repo, **{name: {"controls": [control], "lock": "shared"} for name in "abc"})
    assert mutate(repo, "--jobs", 4)[0] == 0


def test_a_self_check_has_no_say_at_the_site_that_it_reports_through(repo):
    repo.write("check.py", SELF_CHECKING)
    gate = {"run": "python3 check.py", "controls": ["python3 check.py --self-check"]}
    declare(repo, alone=gate, with_fault=gate | {"faults": [BAD_DATA]})
    code, gates = mutate(repo)
    assert code == 1
    assert [(one["line"], one["outcome"]) for one in gates["alone"]] == [
        (10, "SURVIVED"),
        (12, "UNMEASURABLE"),
    ]
    assert "reports its own status through this site; a fault settles it" in gates["alone"][1]["reason"]
    assert [one["outcome"] for one in gates["with_fault"]] == ["KILLED", "KILLED"]


def test_nor_has_a_control_that_shares_the_gates_runner(repo):
    repo.write("runner.py", "import sys\ndef run(main):\n    sys.exit(main())\n")
    repo.write(
        "check.py",
        "from runner import run\ndef main():\n    return 1 if open('data.txt').read() else 0\nrun(main)\n",
    )
    repo.write(
        "prove.py",
        "from runner import run\ndef main():\n    return 0 if open('check.py').read() else 1\nrun(main)\n",
    )
    declare(repo, gate={"run": "python3 check.py", "controls": ["python3 prove.py"]})
    assert "reports its own status through this site" in answers(repo, "--site", "runner.py:3")["gate"]


def test_a_source_that_does_not_parse_has_no_kills(repo):
    repo.write("check.py", f"{PYTHON_GATE}return 5\n")
    repo.write("check.sh", f"done\n{SHELL_GATE}")
    declare(
        repo,
        python={"run": "python3 check.py", "controls": ["grep -q 'exit(1)' check.py"]},
        shell="grep -q 'exit 1' check.sh",
    )
    for answer in answers(repo).values():
        assert answer.startswith("UNMEASURABLE: the mutant does not parse, and nor does check.")


def sweep_in_process(repo, change_site=lambda site: site):
    suite = load_suite(repo.root)
    gate, heard = suite.gates["gate"], []
    sources = find_sources(repo.root, gate)
    sources = dataclasses.replace(sources, sites=tuple(map(change_site, sources.sites)))

    async def sweep():
        with TrialSession(repo.root, JobSlots(2), print) as warm:
            await MutantTester(await create_runner(warm, [gate]), gate, sources, suite.exemptions).try_sites(
                sources.sites, heard.append
            )

    asyncio.run(sweep())
    return heard


@pytest.mark.parametrize("run", ["sh check.sh", "python3 check.py"])
def test_a_mutant_that_does_not_parse_is_no_kill(repo, run):
    """No finder is known to make one, so its splice is spoilt here."""
    repo.write("check.py", PYTHON_GATE)
    declare(repo, gate={"run": run, "controls": [run]})
    heard = sweep_in_process(
        repo, lambda site: dataclasses.replace(site, mutation=dataclasses.replace(site.mutation, text=b"(("))
    )
    assert (heard[-1].outcome, heard[-1].provisional) == ("UNMEASURABLE", False)
    assert heard[-1].reason.startswith("the mutant does not parse;")


@pytest.mark.parametrize(("control", "outcome"), [(KILLS, "KILLED"), (MISSES, "SURVIVED")])
def test_the_first_answer_is_heard_as_provisional(repo, control, outcome):
    declare(repo, gate=control)
    heard = sweep_in_process(repo)
    assert [(one.outcome, one.provisional) for one in heard] == [(outcome, True), (outcome, False)]


def test_an_odd_scratch_path_never_claims_that_a_line_was_not_reached(repo, tmp_path):
    declare(repo, kills=KILLS, careless="echo BAD > data.txt; sh check.sh | grep -q found")
    found = answers(repo, env={"GATEBENCH_SCRATCH_DIR": str(tmp_path / "it's a $folder")})
    assert found["kills"].startswith("KILLED")
    assert found["careless"] == "SURVIVED: no control was seen to reach line 3"


def test_a_gate_that_asks_git_for_changes_does_not_see_its_own_mutant(repo):
    repo.write("check.sh", "[ ! -e forbidden ] || exit 2\ncp source made\ngit diff --quiet || exit 1\n")
    for path in ("source", "made"):
        repo.write(path, "same\n")
    harmless = {"write": {"other": "x"}, "verdict": "PASS"}
    declare(
        repo, clean={"faults": [harmless]}, command=MISSES, stale={"faults": [{"write": {"source": "new"}}]}
    )
    repo.commit()
    found = {name: [mutant["outcome"] for mutant in mutants] for name, mutants in mutate(repo)[1].items()}
    assert found == {"clean": ["SURVIVED"] * 2, "command": ["SURVIVED"] * 2, "stale": ["SURVIVED", "KILLED"]}


def test_a_control_that_any_edit_turns_red_kills_nothing(repo):
    repo.write("pinned", SHELL_GATE)
    checksum = "cmp check.sh pinned"
    declare(repo, alone=checksum, beside={"controls": [checksum, KILLS]})
    found = answers(repo)
    assert found["alone"].startswith(f"UNMEASURABLE: no usable control: '{checksum}' is red after any edit")
    assert found["beside"] == f"KILLED: by '{KILLS}': exit 1"


def test_a_test_that_fails_through_the_gates_own_helper_is_no_witness_there(repo):
    repo.write("common.sh", 'die() { echo "$*"; exit 1; }\n')
    repo.write("check.sh", ". ./common.sh\ngrep -q BAD data.txt && die found\nexit 0\n")
    repo.write("test.sh", ". ./common.sh\necho BAD > data.txt\nsh check.sh && die missed\nexit 0\n")
    declare(repo, gate="sh test.sh")
    assert "reports its own status through this site" in answers(repo)["gate"]


@pytest.mark.parametrize(
    "control",
    [
        "! python3 check.py --file bad.txt",
        "python3 check.py --file data.txt",
        "python3 check.py --file=data.txt",
        "! python3 check.py --file bad.txt --strict",
        "python3 check.py --strict --file bad.txt; test $? = 1",
    ],
)
def test_an_ordinary_option_of_a_control_hides_no_site(repo, control):
    repo.write(
        "check.py",
        """
        import argparse, os, sys
        parser = argparse.ArgumentParser()
        parser.add_argument("--file", default="data.txt")
        parser.add_argument("--strict", action="store_true", default="CI" in os.environ)
        options = parser.parse_args()
        if options.file and "BAD" in open(options.file).read():
            sys.exit(1)
        if options.strict and os.path.exists("odd"):
            sys.exit(2)
        """,
    )
    declare(repo, gate={"run": "python3 check.py", "controls": [control]})
    assert [mutant["line"] for mutant in mutate(repo, "--list")[1]["gate"]] == [7, 9]


def test_a_source_that_cannot_be_read_is_exit_3_whatever_the_other_sites_say(repo):
    declare(repo, gate={"controls": [KILLS], "sources": ["check.sh", "chekc_more.sh"]})
    done = repo.run("mutate", "--junit", "report.xml")
    assert done.returncode == 3
    assert "1/1  KILLED; no site was taken from chekc_more.sh" in done.stdout
    assert "1 source not read" in done.stdout
    assert 'errors="1"' in repo.read("report.xml")


def test_a_main_that_the_gates_command_never_calls_gets_a_note(repo):
    repo.write("check.py", "def main():\n    return 1\n")
    test = "python3 -c 'import check; assert check.main() == 1'"
    started = "python3 -c 'import check, sys; sys.exit(check.main())'"
    declare(
        repo,
        dead={"run": "python3 check.py", "controls": [test]},
        alive={"run": started, "sources": ["check.py"], "controls": [test]},
    )
    dead, alive = repo.json("mutate")[1]["gates"]
    assert (len(dead["mutants"]), len(alive["mutants"]), alive["notes"]) == (1, 1, [])
    assert "main() is never called" in dead["notes"][0]


def test_a_typescript_mutant_that_its_runner_cannot_compile_is_unmeasurable(repo):
    refusal = "echo 'TSError: Unable to compile TypeScript:'; exit 1"
    repo.write("bin/ts-node", f"#!/bin/sh\ngrep -q 'exit(0)' $1 || exit 0\n{refusal}\n", executable=True)
    repo.write("check.ts", "if (process.argv[2]) process.exit(1);\n")
    declare(repo, gate={"run": "bin/ts-node check.ts", "controls": ["bin/ts-node check.ts"]})
    assert answers(repo)["gate"].startswith("UNMEASURABLE: the mutant does not parse or compile")


def test_a_shared_exit_that_the_test_never_reaches_survives(repo):
    repo.write("common.sh", 'validate() { if [ "$1" = BAD ]; then exit 1; fi; }\n')
    repo.write("check.sh", '. ./common.sh\nvalidate "$(cat data.txt)"\nexit 0\n')
    repo.write("test.sh", ". ./common.sh\nvalidate fine\nexit 0\n")
    declare(repo, gate="sh test.sh")
    assert answers(repo)["gate"] == "SURVIVED: no control reached line 1"


@pytest.mark.parametrize("rest", ["", " || exit 1", " | grep -q proven"])
def test_a_self_check_under_a_flag_of_its_own_is_no_site(repo, rest):
    repo.write("check.sh", f'if [ "$1" = --prove ]; then\n  [ -e x ] && exit 1\n  exit 0\nfi\n{SHELL_GATE}')
    declare(repo, gate=f"sh check.sh --prove{rest}")
    assert [mutant["line"] for mutant in mutate(repo, "--list")[1]["gate"]] == [7]


def test_a_script_that_the_gate_makes_for_itself_is_no_unread_source(repo):
    declare(repo, gate={"run": "echo true > made.sh && sh made.sh && sh check.sh", "controls": [KILLS]})
    assert mutate(repo)[0] == 0


def test_a_mutant_that_tsc_refuses_is_unmeasurable(repo):
    repo.write("check.ts", "if (process.argv[2]) process.exit(1);\n")
    tsc = "! grep -q 'exit(0)' check.ts || ! echo 'check.ts(1,1): error TS2845'"
    declare(repo, gate={"run": tsc, "sources": ["check.ts"], "controls": [tsc]})
    assert answers(repo)["gate"].startswith("UNMEASURABLE: the mutant does not parse or compile")


@pytest.mark.parametrize("sites", [2, 4])
def test_a_control_that_is_red_on_every_other_run_kills_nothing(repo, notes, sites):
    repo.write("check.sh", "".join(f"if grep -q BAD{n} data.txt; then exit 1; fi\n" for n in range(sites)))
    declare(repo, gate="sh check.sh; echo >> $NOTES/runs; test $(($(wc -l < $NOTES/runs) % 2)) = 1")
    code, report = repo.json("mutate", "--jobs", 1)
    assert (code, {mutant["outcome"] for mutant in report["gates"][0]["mutants"]}) == (3, {"UNMEASURABLE"})

"""Every row of the verdict table, with and without a block, through the installed command."""

import json
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest

CRASH = ("CRASHED", "CRASHED")
BLIND = ("UNMEASURABLE", "UNMEASURABLE")
FAILS = ("REGRESSION", "BLOCKED")
UNSURE = ("INCONCLUSIVE", "INCONCLUSIVE")
PASSES = ("PASS", "STALE_BLOCK")

SCRIPTS = {
    "raises.py": "print('looking')\n{}['key']\n",
    "raises_lines.py": "raise ValueError('one\\ntwo')\n",
    "raises_group.py": "raise ExceptionGroup('both', [ValueError(), KeyError()])\n",
    "raises_then_prints.py": "import atexit\natexit.register(print, 'bye')\n1 / 0\n",
    "imports.py": "import no_such_module\n",
    "unparsed.py": "def broken(:\n",
    "asserts.py": "assert 1 == 2, 'row 12'\n",
    "asserts_own.py": "class Finding(AssertionError): pass\nraise Finding('row 12')\n",
    "asserts_later.py": "try:\n    1 / 0\nexcept ZeroDivisionError:\n    assert False\n",
    "says_why.py": "raise SystemExit('ValueError: row 12')\n",
    "catches.py": (
        "import sys, traceback\ndef main():\n    try:\n        1 / 0\n"
        "    except Exception:\n        traceback.print_exc()\n        return 1\nsys.exit(main())\n"
    ),
    "data/broken.py": "def broken(:\n",
    "data/broken.sh": "if then\n",
    "unparsed.sh": "if then\n",
    "examples.sh": "for one in $(cat $1); do python3 $one || bad=1; done; echo done; exit $bad\n",
    "data/missing.txt": "gone.py\n",
    "data/raising.txt": "raises.py\n",
    "wraps_missing.sh": "python3 gone.py || { echo failed; exit 1; }\n",
    "wraps_lines.sh": 'python3 "$(dirname "$0")/raises_lines.py"\n',
    "wraps_and_talks.sh": "python3 raises.py || bad=1\nseq 9\nexit $bad\n",
    "wraps_module.sh": "python3 -m raises || { echo failed; exit 1; }\n",
    "wraps_unparsed.sh": "python3 unparsed.py || { echo failed; exit 1; }\n",
    "wraps_shell.sh": "sh unparsed.sh || { echo failed; exit 1; }\n",
    "wraps_assertion.sh": "python3 asserts.py || { echo failed; exit 1; }\n",
    "wraps_and_knows.sh": "python3 raises.py || { echo could not look; exit 3; }\n",
    "wraps_node.sh": "node throws.js || { echo failed; exit 1; }\n",
    "wraps.py": "import subprocess, sys\nsys.exit(subprocess.call([sys.executable, 'raises_lines.py']))\n",
    "wraps_killed.py": "import subprocess, sys\nsys.exit(subprocess.call('kill -9 $$', shell=True))\n",
    "parses.py": "import argparse\nargparse.ArgumentParser().parse_args()\n",
    "traps.sh": "set -e\ntrap 'echo $0: line $LINENO: check failed' ERR\nfalse\n",
    "smoke.py": (
        "import subprocess\ndone = subprocess.run(['python3', 'raises.py'], capture_output=True, text=True)\n"
        "assert not done.returncode, '\\n' + done.stderr\n"
    ),
    "unset.sh": "set -u\necho $NO_SUCH_VARIABLE\n",
    "compares.sh": "[ $NO_COUNT -lt 5 ] || { echo too many; exit 1; }\n",
    "Makefile": "crash:\n\tpython3 raises.py\nlost:\n\tno-such-program\nfinds:\n\tfalse\n",
    "t/test_bad.py": "def test_bad():\n    assert False\n",
    "t/test_broken.py": "import no_such_module\n",
    "t/test_none.py": "",
    "stalls.mjs": "console.log('looking');\nawait new Promise(() => {});\nprocess.exit(0);\n",
    "counts.mjs": "const count = await 6 + 7;\nconsole.log('bad rows');\nprocess.exit(count);\n",
    "scripts/unparsed.sh": "bash -n unparsed.sh\n",
    "gate.ts": "",
    "ts-node": "#!/bin/sh\necho 'TSError: ⨯ Unable to compile TypeScript:'; exit 1\n",
    "two.sh": "exit 2\n",
    "wraps.sh": "python3 raises.py\n",
    "throws.js": "null.field;\n",
    "rejects.js": "Promise.reject(new Error('no'));\n",
    "unparsed.js": "function (\n",
    "asserts.js": "require('assert').strictEqual(1, 2);\n",
    "finds.js": "console.error(new Error('row 12')); process.exit(1);\n",
}
# Before Python 3.12, unittest says OK when it has found no test.
NEW_UNITTEST = sys.version_info >= (3, 12)
MISS = "echo READING name=home value=71 floor=75"

# An id, its command, its verdicts without and with a block, part of its reason, and further settings.
ROWS = [
    ("timeout", "sleep 600", CRASH, "timed out after 0.2s", "timeout = 0.2"),
    ("signal", "kill -s KILL $$", CRASH, "SIGKILL"),
    ("signal-in-child", "sh -c 'kill -s TERM $$'; exit $?", CRASH, "SIGTERM"),
    *((f"exit-{code}", f"exit {code}", CRASH, f"exit {code}") for code in (124, 126, 127, 129, 159)),
    ("crash-before-unmeasurable", "exit 127", CRASH, "not found", "unmeasurable = [127]"),
    ("no-program", "no-such-program", CRASH, "command not found"),
    ("not-executable", "./two.sh", CRASH, "cannot be executed"),
    ("no-python-script", "python3 gone.py", CRASH, "gone.py is missing", "unmeasurable = [2]"),
    ("no-shell-script", "true && sh gone.sh", CRASH, "gone.sh is missing"),
    ("no-python-script-by-variable", 'python3 "$PWD/gone.py"', CRASH, "can't open file"),
    ("no-shell-script-by-variable", 'sh "$PWD/gone.sh"', CRASH, "gone.sh"),
    ("unparsed-in-a-folder", "cd data && bash broken.sh", CRASH, "does not parse"),
    ("unparsed-python-in-a-folder", "cd data && python3 -I broken.py", CRASH, "does not parse"),
    ("uncompiled-typescript", "./ts-node gate.ts", CRASH, "not compile"),
    ("no-module", "python3 -m no_such_module", CRASH, "No module named"),
    ("unparsed-python", "python3 unparsed.py", CRASH, "SyntaxError"),
    ("unparsed-python-unobserved", "python3 -I unparsed.py", CRASH, "does not parse"),
    ("unparsed-sh", "sh unparsed.sh", CRASH, "does not parse"),
    ("unparsed-bash", "bash unparsed.sh", CRASH, "does not parse"),
    ("unparsed-command", "if then", CRASH, "does not parse"),
    ("uncaught", "python3 raises.py", CRASH, "uncaught KeyError: 'key'"),
    ("uncaught-unobserved", "true && python3 raises.py", CRASH, "uncaught KeyError: 'key'"),
    ("uncaught-in-wrapper", "sh wraps.sh", CRASH, "uncaught KeyError"),
    ("uncaught-of-two-lines", "python3 -I raises_lines.py", CRASH, "uncaught ValueError"),
    ("uncaught-group", "python3 -I raises_group.py", CRASH, "uncaught ExceptionGroup"),
    ("uncaught-then-output", "python3 raises_then_prints.py", CRASH, "uncaught ZeroDivisionError"),
    ("uncaught-import", "python3 imports.py", CRASH, "ModuleNotFoundError"),
    ("uncaught-inline", "python3 -c '1 / 0'", CRASH, "ZeroDivisionError"),
    ("bad-reading", "echo READING name=home value=nan floor=1", CRASH, "malformed READING"),
    ("exit-3", "exit 3", BLIND, "set `unmeasurable = []` if that is a finding"),
    ("own-code", "exit 77", BLIND, "exit 77", "unmeasurable = [77]"),
    ("need-missing", "true", BLIND, "gone.json missing", 'needs = ["gone.json"]'),
    ("tool-missing", "true", BLIND, "no-such-tool missing", 'tools = ["git", "no-such-tool"]'),
    ("says-skip", r"printf 'SK\033[1mIP\n' >&2", BLIND, "printed 'SKIP'", 'unmeasurable_output = "SKIP"'),
    ("no-reading", "true", BLIND, "no READING line", "min_condition = 600"),
    *((f"exit-{code}", f"exit {code}", FAILS, f"exit {code}") for code in (1, 2, 125, 128, 160, 255)),
    ("exit-3-is-a-finding", "exit 3", FAILS, "exit 3", "unmeasurable = []"),
    ("fails-with-need-missing", "false", FAILS, "exit 1", 'needs = ["gone.json"]'),
    ("fails-saying-skip", "echo SKIP; false", FAILS, "exit 1", 'unmeasurable_output = "SKIP"'),
    ("fails-saying-inconclusive", "echo INCONCLUSIVE; false", FAILS, "exit 1"),
    ("finds-a-missing-example", "sh examples.sh data/missing.txt", FAILS, "exit 1"),
    ("finds-a-raising-example", "sh examples.sh data/raising.txt", FAILS, "exit 1"),
    ("finds-a-bad-namesake", "cd . && sh scripts/unparsed.sh", FAILS, "exit 2"),
    ("finds-bad-typescript", "./ts-node", FAILS, "exit 1"),
    ("script-exits-2", "sh two.sh", FAILS, "exit 2"),
    ("assertion", "python3 asserts.py", FAILS, "exit 1"),
    ("assertion-unobserved", "python3 -I asserts.py", FAILS, "exit 1"),
    ("assertion-subclass", "python3 asserts_own.py", FAILS, "exit 1"),
    ("assertion-after-error", "python3 -I asserts_later.py", FAILS, "exit 1"),
    ("exit-with-text", "python3 says_why.py", FAILS, "exit 1"),
    ("caught", "python3 catches.py", FAILS, "exit 1"),
    ("caught-unobserved", "python3 -I catches.py", FAILS, "exit 1"),
    ("finds-bad-python", "python3 -m py_compile data/broken.py", FAILS, "exit 1"),
    ("finds-bad-shell", "sh -n data/broken.sh", FAILS, "exit 2"),
    ("healthy-miss", f"{MISS} condition=934", FAILS, "missed home 71", "min_condition = 600"),
    ("starved-and-red", f"{MISS} condition=575; false", FAILS, "exit 1", "min_condition = 600"),
    ("starved-miss", f"{MISS} condition=575", UNSURE, "starved", "min_condition = 600"),
    ("says-inconclusive", "echo ok; echo INCONCLUSIVE: busy", UNSURE, "INCONCLUSIVE: busy"),
    ("clean", "true", PASSES, "exit 0"),
    ("mentions-inconclusive", "echo never INCONCLUSIVE", PASSES, "exit 0"),
    ("has-what-it-needs", "true", PASSES, "exit 0", 'needs = ["data"]\ntools = ["git"]'),
    ("prints-a-traceback", "python3 raises.py; true", PASSES, "exit 0"),
]
PYTEST = "pytest -q -p no:cacheprovider -p no:hypothesispytest"
TOOL_ROWS = [
    ("pytest-2", f"{PYTEST} t/test_broken.py", CRASH, "could not collect"),
    ("pytest-4", f"{PYTEST} t/gone.py", CRASH, "refused its arguments"),
    ("pytest-5", f"python3 -m {PYTEST} t/test_none.py >/dev/null", BLIND, "found no test"),
    ("pytest-5-wrapped", f"{PYTEST} t/test_none.py || exit 1", BLIND, "found no test"),
    ("pytest-2-declared", f"{PYTEST} t/test_broken.py", BLIND, "exit 2", "unmeasurable = [2]"),
    ("pytest-finds", f"{PYTEST} t/test_bad.py", FAILS, "exit 1"),
    ("pytest-finds-with-workers", f"{PYTEST} -x -n 1 t/test_bad.py", FAILS, "exit 2"),
    ("unittest-5", "python3 -m unittest discover data; exit 5", BLIND if NEW_UNITTEST else FAILS, "exit 5"),
    ("argparse-usage", "python3 parses.py --typo", CRASH, "refused its arguments"),
    ("git-usage", "git status --typo", CRASH, "usage error"),
    ("git-grep-broke", "! git grep -E 'TODO('", BLIND, "git grep did not search"),
    ("git-grep-clean", "! git grep TODO", PASSES, "exit 0"),
    ("hangup", "kill -s HUP $$", CRASH, "SIGHUP"),
    ("shell-option", "set -o no-such-option", CRASH, "the shell complained"),
    ("bash-option", "bash --typo two.sh", CRASH, "bash refused"),
    ("shell-variable", "bash unset.sh", CRASH, "unbound variable"),
    ("shell-test", "sh compares.sh", CRASH, "operator"),
    ("shell-folder", "cd gone && true", CRASH, "gone"),
    ("shell-folder-foreseen", "cd gone || exit 3", BLIND, "exit 3"),
    ("child-not-found", "no-such-program || exit 1", CRASH, "not found"),
    ("child-segfault", "sh -c 'kill -s SEGV $$' || exit 1", CRASH, "Segmentation fault"),
    ("child-missing", "sh wraps_missing.sh", CRASH, "can't open file"),
    ("child-of-two-lines", "sh wraps_lines.sh", CRASH, "uncaught ValueError"),
    ("child-then-output", "sh wraps_and_talks.sh", CRASH, "uncaught KeyError"),
    ("child-module", "sh wraps_module.sh", CRASH, "uncaught KeyError"),
    ("child-unparsed", "sh wraps_unparsed.sh", CRASH, "does not parse"),
    ("child-shell-unparsed", "sh wraps_shell.sh", CRASH, "unparsed.sh"),
    ("child-of-python", "python3 wraps.py", CRASH, "uncaught ValueError"),
    ("child-of-python-killed", "python3 wraps_killed.py", CRASH, "SIGKILL"),
    ("child-of-make", "make crash", CRASH, "uncaught KeyError"),
    ("child-of-make-not-found", "make lost", CRASH, "Error 127"),
    ("child-of-make-finds", "make finds", FAILS, "exit 2"),
    ("earlier-program-finds", f"make finds && {PYTEST}", FAILS, "exit 2"),
    ("finds-after-no-tests", f"{PYTEST} t/test_none.py; echo a.py:3 TODO; exit 1", FAILS, "exit 1"),
    ("finds-a-bad-flag", "python3 parses.py --typo || { echo failed; exit 1; }", FAILS, "exit 1"),
    ("finds-after-a-missing-tool", "no-such-program; echo a.py:3 TODO; exit 1", FAILS, "exit 1"),
    ("finds-with-a-trap", "bash traps.sh", FAILS, "exit 1"),
    ("finds-by-a-smoke-test", "python3 smoke.py", FAILS, "exit 1"),
    ("child-asserts", "sh wraps_assertion.sh", FAILS, "exit 1"),
    ("child-crash-foreseen", "sh wraps_and_knows.sh", BLIND, "exit 3"),
]
NODE_ROWS = [
    ("stalls", "node stalls.mjs", CRASH, "top-level await"),
    ("thirteen-findings", "node counts.mjs", FAILS, "exit 13"),
    ("child", "sh wraps_node.sh", CRASH, "uncaught TypeError"),
    ("throws", "node throws.js", CRASH, "uncaught TypeError"),
    ("rejects", "node rejects.js", CRASH, "uncaught Error: no"),
    ("unparsed", "node unparsed.js", CRASH, "SyntaxError"),
    ("missing", "node gone.js", CRASH, "gone.js is missing"),
    ("assertion", "node asserts.js", FAILS, "exit 1"),
    ("finds", "node finds.js", FAILS, "exit 1"),
    ("finds-bad-script", "node --check unparsed.js", FAILS, "exit 1"),
]


def run_rows(repo, rows, blocked):
    for path, text in SCRIPTS.items():
        repo.write(path, text, executable=text.startswith("#!"))
    tables = []
    for name, command, _, _, *settings in rows:
        tables += [f"[gates.{name}]", f"run = {json.dumps(command)}", *settings]
        tables += [f"[blocks.{name}]", 'reason = "under review"'] if blocked else []
    repo.config("\n".join(tables))
    gates = {gate["id"]: gate for gate in repo.json("run")[1]["gates"]}
    assert {name: gate["verdict"] for name, gate in gates.items()} == {
        name: verdicts[blocked] for name, _, verdicts, *_ in rows
    }
    assert not {
        name: gates[name]["reason"] for name, _, _, why, *_ in rows if why not in gates[name]["reason"]
    }


@pytest.mark.parametrize("blocked", [False, True], ids=["no block", "block"])
def test_every_row_of_the_table(repo, blocked):
    run_rows(repo, ROWS, blocked)


def test_no_block_excuses_a_tool_or_a_child_that_broke_or_did_not_look(repo):
    run_rows(repo, TOOL_ROWS, blocked=True)


def test_git_refusing_another_users_repository_is_said_and_is_no_pass(repo):
    repo.write("gates.registry", "Loud|! git grep TODO\nQuiet|! git grep TODO 2>/dev/null\nNo git|true\n")
    repo.commit()
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    code, report = repo.json("run", env=foreign)
    assert (code, [gate["verdict"] for gate in report["gates"]]) == (3, ["UNMEASURABLE"] * 2 + ["PASS"])
    for command in ("run", "run --since HEAD", "exemptions", "prove"):
        assert "git refuses this repository" in repo.run(*command.split(), env=foreign).stderr, command


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("blocked", [False, True], ids=["no block", "block"])
def test_node_gates(repo, blocked):
    run_rows(repo, NODE_ROWS, blocked)


def test_a_block_excuses_only_what_it_names_and_only_until_its_day(repo):
    cases = {
        "expected": ("echo row 12; false", 'expect = "row 12"', "BLOCKED", "waiting: under review"),
        "coloured": (r"printf 'row \033[31m12' >&2; false", 'expect = "row 12"', "BLOCKED", "exit 1"),
        "two-lines": (r"printf 'a\r\nb\r\n'; false", 'expect = "a\\nb"', "BLOCKED", "exit 1"),
        "owned": ("false", 'owner = "docs"', "BLOCKED", "waiting on docs"),
        "other": (
            "echo row 13; false",
            'expect = "row 12"',
            "REGRESSION",
            "exit 1; the block expects 'row 12', which was not printed",
        ),
        "no-pattern": ("echo row 12; false", 'expect = "row .*"', "REGRESSION", "not printed"),
        "in-time": ("false", "until = 2999-01-01", "BLOCKED", "exit 1"),
        "expired": ("false", "until = 2001-01-01", "REGRESSION", "expired after 2001-01-01"),
        "expired-and-fixed": ("true", "until = 2001-01-01", "STALE_BLOCK", "lift it"),
    }
    repo.config(
        "".join(
            f'[gates.{name}]\nrun = {json.dumps(run)}\n[blocks.{name}]\nreason = "under review"\n{terms}\n'
            for name, (run, terms, _, _) in cases.items()
        )
    )
    gates = {gate["id"]: gate for gate in repo.json("run")[1]["gates"]}
    for name, (_, _, verdict, why) in cases.items():
        assert (gates[name]["verdict"], why in gates[name]["reason"]) == (verdict, True), gates[name]


def test_a_block_holds_on_its_last_day(repo):
    # A zone in which it is now about noon, so that the day cannot turn during the test.
    offset = 12 - datetime.now(UTC).hour
    today = (datetime.now(UTC) + timedelta(hours=offset)).date()
    repo.config(
        "".join(
            f'[gates.{name}]\nrun = "false"\n[blocks.{name}]\nreason = "r"\nuntil = {day}\n'
            for name, day in {"today": today, "yesterday": today - timedelta(days=1)}.items()
        )
    )
    _, document = repo.json("run", env={"TZ": f"TEST{-offset:+}"})
    assert [gate["verdict"] for gate in document["gates"]] == ["BLOCKED", "REGRESSION"]

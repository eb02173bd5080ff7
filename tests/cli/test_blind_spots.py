"""Where a run checks less than it seems to, it says so."""

import pytest

from gatebench import limits
from gatebench.suite.load import load_suite

GATE = '[gates.a]\nrun = "true"\n'


@pytest.mark.parametrize("command", ["run", "prove", "mutate"])
def test_a_script_whose_status_is_dropped_is_warned_of(repo, command):
    repo.write("check.sh", "exit 1\n")
    repo.write("gates.registry", "A|sh check.sh | tee /dev/null\n")
    done = repo.run(command)
    assert done.returncode == (0 if command == "run" else 3)
    assert "warning: check ends with the status of `tee`, so check.sh cannot fail it" in done.stderr


@pytest.mark.parametrize(
    ("command", "is_dropped"),
    [
        ("sh a.sh 2>&1 | tail -5", True),
        ("sh a.sh | tee log && echo ok", True),
        ("sh a.sh || true", True),
        ("sh a.sh || echo failed", True),
        ("(cd web && sh a.sh); echo done", True),
        ("sh a.sh\necho done\n", True),
        ("sh a.sh\nsh b.sh\n", True),
        ("ruff check; mypy", True),
        ("ruff check . | tee log", True),
        ("sh a.sh && sh b.sh; sh c.sh", True),
        ("sh a.sh & sh b.sh & wait", True),
        ("for file in a b; do sh a.sh $file; done", True),
        ("server & sh a.sh", False),
        ("cd web; export A=1; mkdir -p out; sh a.sh", False),
        ("sh a.sh &&\n  sh b.sh ||\n  sh c.sh", False),
        ("sh a.sh; test $? = 1", False),
        ("sh a.sh || exit 1; sh b.sh", False),
        ("sh a.sh || bad=1; test -z $bad", False),
        ('test -z "$(ruff check; mypy)"', False),
        ("python3 - <<END\nimport sys\nsys.exit(1)\nEND", False),
        ("[ -d out ] || mkdir out; sh a.sh", False),
        ("grep -q ';' a.txt", False),
        ("! find . -exec grep -l TODO {} \\; | grep .", False),
        ("sh a.sh || (echo run the formatter; false)", False),
        ("sh a.sh && (export A=1; sh a.sh)", False),
        ("sh a.sh && for f in a b; do echo $f; done", False),
        ("sh a.sh;", False),
        ("sh a.sh > log 2>&1", False),
        ("sh a.sh && echo ok", False),
        ("sh a.sh &&\n  echo ok | tee log", False),
        ("(sh a.sh) && echo ok", False),
        ("{ sh a.sh; } && echo ok", False),
        ("sh a.sh || { echo failed; exit 1; }", False),
        ("sh a.sh | grep -q OK && echo ok", False),
        ("sh a.sh | tail -1 | sh b.sh", False),
        ("cat list | sh a.sh", False),
        ("set -e; sh a.sh; echo done", False),
        ("set -o pipefail; sh a.sh | tee log", False),
        ("if sh a.sh; then echo ok; else false; fi", False),
        ("echo one | cat", False),
    ],
)
def test_only_a_status_that_is_surely_dropped_counts(repo, command, is_dropped):
    repo.config(f"[gates.a]\nrun = '''{command}'''\n".encode())
    assert bool(load_suite(repo.root).warnings) == is_dropped


def test_an_empty_registry_does_not_hide_behind_the_configs_gates(repo):
    repo.config(GATE)
    repo.write("nightly", "# A|false\n")
    done = repo.run("run", "--registry", "nightly")
    assert (done.returncode, done.stdout) == (2, "")
    assert "nightly: the registry lists no gate" in done.stderr
    repo.write("gates.registry", "")
    done = repo.run("run")
    assert (done.returncode, "warning: gates.registry lists no gate" in done.stderr) == (0, True)


@pytest.mark.parametrize("command", ["run", "exemptions"])
def test_a_must_register_that_matches_nothing_is_warned_of(repo, command):
    repo.write("scripts/check_forgotten.sh", "exit 1\n")
    repo.config(GATE + '[suite]\nmust_register = ["script/check_*"]\n')
    assert "warning: suite.must_register matches no file" in repo.run(command).stderr
    repo.config(GATE + '[suite]\nmust_register = ["scripts/check_*"]\n')
    assert repo.run(command).stderr == ""


def test_a_registry_needs_no_check_script_beside_it(repo):
    repo.write("gates.registry", "A|true\n")
    assert repo.run("run").stderr == ""


def test_since_warns_of_a_gate_that_it_skips_for_inputs_that_match_nothing(repo):
    inputs = {"typo": "scr/", "negated": "!docs/", "right": "src/"}
    repo.config("".join(f'[gates.{name}]\nrun = "false"\ninputs = ["{it}"]\n' for name, it in inputs.items()))
    repo.write("src/a.py", "")
    repo.commit()
    repo.write("README", "")
    done = repo.run("run", "--since", "HEAD")
    assert done.returncode == 0
    assert done.stderr.splitlines() == [
        f"warning: {name} did not run, and its `inputs` match no file" for name in ("typo", "negated")
    ]


@pytest.mark.parametrize("option", ["--no-inventory", "--format=json"])
def test_a_file_that_was_not_searched_is_named_without_the_inventory_too(repo, option):
    repo.config(GATE)
    repo.write("big.py", "# gate:allow-clock\n" + "\n" * limits.SOURCE_BYTES)
    assert "warning: not searched for markers: big.py" in repo.run("run", option).stderr

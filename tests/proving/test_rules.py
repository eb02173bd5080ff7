"""Rule mutants through the commands: when they are tried, and what a sweep of them costs."""

import pytest

from tests.benchmarks.sweep import GATES, runs_of_a_sweep
from tests.proving.gates import declare, mutate, prove

THREE_RULES = """\
import sys
text, problems = open("data.txt").read(), []
if "BAD" in text:
    problems.append("it is bad")
if "WORSE" in text:
    problems.append("it is worse")
if "WORST" in text:
    problems.append("it is the worst")
print(problems)
sys.exit(1 if problems else 0)
"""


def fault(word, **keys):
    return {"name": word, "append": {"data.txt": f"{word}\n"}} | keys


def three_rules(repo, *faults):
    repo.write("check.py", THREE_RULES)
    declare(repo, gate={"run": "python3 check.py", "faults": list(faults)})


def outcomes(repo, *arguments):
    code, gates = mutate(repo, *arguments)
    return code, {(one["line"], one["kind"]): one["outcome"] for one in gates["gate"]}


def test_rules_fail_a_suite_only_if_it_asks_for_them(repo):
    three_rules(repo, fault("BAD"))
    done = repo.run("mutate", "--junit", "out.xml")
    assert (done.returncode, "all KILLED" in done.stdout) == (0, False)
    assert "gate  1/1  KILLED; 3 rules not tried" in done.stdout
    assert "3 rules not tried" in repo.read("out.xml")
    assert repo.json("mutate")[1]["gates"][0]["untried_rules"] == 3
    assert "1 site, and 3 rules" in repo.run("mutate", "--list").stdout

    with_rules = (
        1,
        {(4, "rule"): "KILLED", (6, "rule"): "SURVIVED", (8, "rule"): "SURVIVED", (10, "status"): "KILLED"},
    )
    assert outcomes(repo, "--rules") == with_rules
    assert outcomes(repo, "--site", "check.py:6") == (1, {(6, "rule"): "SURVIVED"})
    repo.config("[suite]\nrules = true\n" + repo.read("gatebench.toml"))
    assert outcomes(repo) == with_rules


ONLY_RULES = {
    "check.sh": "set -e\ngrep -qv BAD data.txt\nenv test ! -e other\necho ok\n",
    "check.js": "const assert = require('assert'), fs = require('fs')\n"
    "assert(!fs.readFileSync('data.txt').includes('BAD'))\nassert(!fs.existsSync('other'))\n",
}


@pytest.mark.parametrize("name", ONLY_RULES)
def test_a_fault_still_proves_a_gate_that_has_only_rules(repo, name):
    repo.write(name, ONLY_RULES[name])
    run = f"{'sh' if name.endswith('sh') else 'node'} {name}"
    declare(repo, gate={"run": run, "faults": [{"write": {"data.txt": "BAD\n"}}]})
    done = repo.run("mutate")
    assert (done.returncode, "a fault turns it red; 2 rules not tried" in done.stdout) == (0, True)
    assert outcomes(repo, "--rules") == (1, {(2, "rule"): "KILLED", (3, "rule"): "SURVIVED"})


def test_a_fault_that_breaks_two_rules_kills_the_one_that_it_expects(repo):
    three_rules(repo, fault("BAD WORSE", expect="it is worse"), fault("WORST"), fault("fine", verdict="PASS"))
    _, found = outcomes(repo, "--rules")
    assert [found[line, "rule"] for line in (4, 6, 8)] == ["SURVIVED", "KILLED", "KILLED"]
    reason = mutate(repo, "--rules")[1]["gate"][0]["reason"]
    assert reason == "'BAD WORSE' stayed green though it reached line 4"


@pytest.mark.parametrize("shape", GATES)
def test_a_sweep_does_not_grow_as_rules_times_faults(repo, shape):
    assert runs_of_a_sweep(repo, shape, 12) <= 4 * 12


def test_a_gate_that_the_probes_upset_is_swept_without_them(repo):
    three_rules(repo, *map(fault, ("BAD", "WORSE", "WORST", "harmless")))
    repo.write("check.py", THREE_RULES.replace("print(", "assert max(map(len, open(__file__))) < 90\nprint("))
    _, found = outcomes(repo, "--rules")
    assert [found[line, "rule"] for line in (4, 6, 8)] == ["KILLED"] * 3
    assert "'harmless' is red without the mutant" in repo.run("mutate", "--rules").stdout


STRICT = 'if [ "$1" = "--be strict" ] || [ "$MODE" = strict ]; then echo refused; exit 1; fi\n'


@pytest.mark.parametrize(
    "keys", [{"args": ["--be strict"]}, {"args": "'--be strict'"}, {"env": {"MODE": "strict"}}], ids=str
)
def test_a_fault_may_be_only_arguments_or_variables(repo, keys):
    repo.write("check.sh", STRICT)
    declare(repo, gate={"run": "sh check.sh  # as CI does\n", "faults": [{"expect": "refused"} | keys]})
    assert prove(repo) == (0, {"fault 1": "ok: the gate got REGRESSION (exit 1)"})
    assert outcomes(repo) == (0, {(1, "status"): "KILLED"})
    assert repo.json("audit")[1]["gates"][0]["standing"] == "PROVEN"


@pytest.mark.parametrize(
    ("run", "code"),
    [
        ("sh check.sh | cat", 1),
        ("(sh check.sh) >out && echo ok", 0),
        ("cd . && env sh -c 'exit $#' x && true", 0),
    ],
)
def test_arguments_go_to_the_check_and_not_to_what_follows_it(repo, run, code):
    repo.write("check.sh", STRICT)
    declare(repo, gate={"run": run, "faults": [{"args": ["--be strict"]}]})
    assert prove(repo)[0] == code


def test_arguments_that_change_nothing_prove_nothing(repo):
    declare(repo, gate={"faults": [{"args": ["--strict"]}]})
    assert prove(repo)[0] == 1


@pytest.mark.parametrize("keys", [{"env": {"A=B": "1"}}, {"env": {"A": "\0"}}, {"args": ["\0"]}], ids=repr)
def test_a_fault_that_no_process_could_be_given_is_refused(repo, keys):
    declare(repo, gate={"faults": [keys]})
    done = repo.run("prove")
    assert (done.returncode, "gatebench.toml: gates.gate.faults[1]" in done.stderr) == (2, True)


def test_a_fault_that_creates_a_folder_says_so(repo):
    declare(repo, gate={"run": "! grep -rs BAD old", "faults": [{"write": {"old/deep/a.txt": "BAD"}}]})
    assert "it creates the folder old/," in prove(repo)[1]["fault 1"]


def test_a_fault_whose_edit_is_in_the_working_tree_says_so(repo):
    declare(repo, gate={"faults": [fault("BAD")]})
    repo.write("data.txt", "BAD\n")
    assert "your working tree has its edit already" in prove(repo)[1]["BAD"]


@pytest.mark.parametrize(
    ("shell", "first_line", "lines"),
    [
        ("bash", "", [4]),
        ("bash -e", "", [2, 4]),
        ("bash -e", "set +o pipefail", [2, 4]),
        ("bash -eo pipefail", "", [2, 3, 4]),
    ],
)
def test_the_options_of_the_shell_that_starts_a_script_count(repo, shell, first_line, lines):
    repo.write("check.sh", f"{first_line}\ngrep -q a data\nruff check . | tee log\ngrep -q c data\n".encode())
    repo.config(f'gates.gate.run = "{shell} check.sh"\n')
    [gate] = repo.json("mutate", "--list", "--rules")[1]["gates"]
    assert sorted({mutant["line"] for mutant in gate["mutants"]}) == lines


def test_a_branch_that_a_switch_turns_off_by_a_negation_keeps_its_site(repo):
    script = """
        import sys
        write = False
        for argument in sys.argv[1:]:
            if not argument == "--check":
                write = True
        if not write:
            sys.exit(1)
    """
    repo.write("check.py", script)
    repo.config('gates.gate.run = "python3 check.py --check"\n')
    [gate] = repo.json("mutate", "--list")[1]["gates"]
    assert 7 in [mutant["line"] for mutant in gate["mutants"]]

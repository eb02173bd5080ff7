"""How often a sweep runs a gate that has 40 rules, and a fault for each."""

import tomlkit

from tests.benchmarks.figures import Limit, NotMeasured
from tests.benchmarks.projects import committed

RULES = 40
# Each counts its runs in a file outside the repository.
GATES = {
    "a list of problems": (
        "python3 gate.py",
        "import sys\nprint(file=open({log!r}, 'a'))\ntext, problems = open('data.txt').read(), []\n",
        "if 'bad{0:02}' in text:\n    problems.append('rule {0:02}')\n",
        "print(problems)\nsys.exit(1 if problems else 0)\n",
    ),
    "commands under `set -e`": (
        "sh gate.sh",
        "set -e\necho >> {log}\n",
        "./scan bad{0:02}\n",
        "echo ok\n",
    ),
}


def rules_with_a_fault_each(projects):
    figures = []
    for shape in GATES:
        repo = projects.new()
        runs = runs_of_a_sweep(repo, shape, RULES, projects.fresh_state())
        figures.append(
            Limit(f"{RULES} rules with {RULES} faults, as {shape}", [runs / RULES], 4, "runs a rule")
        )
    return figures


def runs_of_a_sweep(repo, shape, rules, state=None):
    """No fault has an `expect` or a name, and they stand in the reverse order of their rules."""
    run, start, rule, end = GATES[shape]
    log = repo.root.with_name(f"{repo.root.name}.log")
    repo.write(run.split()[-1], start.format(log=str(log)) + "".join(map(rule.format, range(rules))) + end)
    repo.write("scan", '#!/bin/sh\n! grep "$1" data.txt\n', executable=True)
    repo.write("data.txt", "fine\n")
    faults = [{"append": {"data.txt": f"xbad{number:02}x\n"}} for number in reversed(range(rules))]
    repo.config(tomlkit.dumps({"gates": {"gate": {"run": run, "faults": faults}}}))
    code, report = committed(repo).json("mutate", "--rules", "--no-sandbox", env=state)  # or no log is left
    if code or sum(mutant["kind"] == "rule" for mutant in report["gates"][0]["mutants"]) != rules:
        raise NotMeasured(f"not every rule was killed in {shape}")
    return len(log.read_text().splitlines())

"""The audit of a whole suite: 28 shell gates, or the suite in the folder that BENCH_SUITE names."""

import math
import os
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.figures import Limit, NotMeasured, Ratio, interleaved
from tests.benchmarks.projects import committed
from tests.benchmarks.samples import SCANNERS
from tests.support import Repo

ROUNDS = 3
FORBIDDER = """\
for folder in {folders}; do
  if grep -rnE 'never_{number}\\(' "$folder"; then echo "ERROR: a forbidden call"; exit 1; fi
done
"""


def whole_suite(projects):
    repo = _suite(projects)
    firsts, shares, multiples = [], [], []
    for _ in range(ROUNDS):
        state = projects.fresh_state()
        own = {gate["id"]: gate["seconds"] for gate in repo.json("run", env=state)[1]["gates"]}
        took, gates = _audit(repo, state)
        firsts.append(took)
        shares.append(100 * _audit(repo, state)[0] / took)
        # A gate with no fault counts as the slowest.
        multiples.append(
            median((one["seconds_to_first_fault"] or math.inf) / own[one["id"]] for one in gates)
        )
    if math.inf in multiples:
        raise NotMeasured("most gates were not proven")
    return [
        Limit("The median gate's first fault, in its own run times", multiples, 15, "×"),
        Limit(f"A first audit of {len(own)} gates", firsts, 300, "s"),
        Limit("A second audit with nothing changed, as a share of the first", shares, 10, "%"),
    ]


def review_of_a_gutted_gate(projects):
    """BENCH_GATE names a gate of BENCH_SUITE whose script has an `exit 1`."""
    repo, gate = _suite(projects), os.environ.get("BENCH_GATE", "grep_0")
    script = repo.root / f"scripts/{gate}.sh"
    intact = script.read_text()

    def timed(text, code, *arguments):
        script.write_text(text)
        try:
            started = time.perf_counter()
            done = repo.run(*arguments, env=projects.fresh_state())
            took = time.perf_counter() - started
        finally:
            script.write_text(intact)
        if done.returncode != code or gate not in done.stdout:
            raise NotMeasured(f"{arguments[0]} exited {done.returncode}: {done.stdout}")
        return took

    ours, theirs = interleaved(
        ROUNDS,
        lambda: timed(intact.replace("exit 1", "exit 0"), 1, "review", "--since", "HEAD"),
        lambda: timed(intact, 0, "audit", gate),
    )
    return [Ratio("`review` of a change that guts one gate", ours, "that gate's audit", theirs, 3)]


def _suite(projects):
    if "BENCH_SUITE" in os.environ:
        return Repo(Path(os.environ["BENCH_SUITE"]))
    return _forbidders(projects)


def _forbidders(projects):
    repo = projects.scanners()
    for number, name in enumerate(SCANNERS):
        folders = ("src", "src test", "docs config", "src skills docs")[number % 4]
        repo.write(f"scripts/{name}.sh", FORBIDDER.format(folders=folders, number=number))
    return committed(repo)


def _audit(repo, state):
    started = time.perf_counter()
    gates = repo.json("audit", env=state)[1]["gates"]
    return time.perf_counter() - started, gates

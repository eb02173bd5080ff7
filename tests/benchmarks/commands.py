"""Commands beside their peers, from start to exit."""

import json
from functools import partial
from importlib import metadata

from tests.benchmarks.figures import NotMeasured, Ratio, interleaved
from tests.benchmarks.processes import program, timed
from tests.benchmarks.projects import gate_names
from tests.support import GATEBENCH

GATES = 22
COSMIC_RAY = """\
[cosmic-ray]
module-path = "check_size.py"
timeout = 30.0
excluded-modules = []
test-command = "python3 test_size.py"

[cosmic-ray.distributor]
name = "local"
"""


def run_beside_lefthook(projects):
    lefthook, repo = _lefthook_binary(), projects.busy_gates(GATES)
    jobs = {name: {"run": f"python3 scripts/{name}.py"} for name in gate_names(GATES)}
    repo.write("lefthook.yml", json.dumps({"gates": {"parallel": True, "commands": jobs}}))
    theirs = partial(timed, repo, lefthook, "run", "gates", "--no-auto-install", prints="saw ", times=GATES)
    return _run_beside(repo, "lefthook, in parallel", theirs, most=1.3)


def run_beside_pre_commit(projects):
    pre_commit, repo = program("pre-commit"), projects.busy_gates(GATES)
    settings = {"language": "system", "always_run": True, "pass_filenames": False}
    hooks = [
        {"id": name, "name": name, "entry": f"python3 scripts/{name}.py", **settings}
        for name in gate_names(GATES)
    ]
    repo.write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}))
    theirs = partial(timed, repo, pre_commit, "run", "--all-files", prints="Passed", times=GATES)
    return _run_beside(repo, "pre-commit", theirs, most=0.65)


def _run_beside(repo, peer, theirs, most):
    repo.commit()
    ours = partial(timed, repo, GATEBENCH, "run", prints=f"all {GATES} clean")
    interleaved(1, ours, theirs)
    our_times, their_times = interleaved(7, ours, theirs)
    return [Ratio(f"`run`, {GATES} Python gates of 70 ms", our_times, peer, their_times, most)]


def _lefthook_binary():
    """The `lefthook` that pip puts on PATH is a Python launcher, whose start would flatter us."""
    try:
        files = metadata.files("lefthook")
    except metadata.PackageNotFoundError as error:
        raise NotMeasured("the package lefthook is not installed") from error
    return next(file.locate() for file in files if file.match("lefthook-*/lefthook"))


def every_failure_path(projects):
    cosmic_ray, repo, their_repo = program("cosmic-ray"), projects.size_gate(), projects.size_gate()
    their_repo.write("cosmic.toml", COSMIC_RAY)

    def ours():
        return timed(repo, GATEBENCH, "mutate", prints="5/5", env=projects.fresh_state())

    def theirs():
        seconds = timed(their_repo, cosmic_ray, "init", "--force", "cosmic.toml", "session.sqlite")
        seconds += timed(their_repo, cosmic_ray, "exec", "cosmic.toml", "session.sqlite")
        timed(their_repo, program("cr-report"), "session.sqlite", prints="(100.00%)")
        return seconds

    ours()
    our_times, their_times = interleaved(3, ours, theirs)
    return [Ratio("Every failure path of a 25-line gate", our_times, "cosmic-ray", their_times, 0.1)]


def inventory(projects):
    repo, found = projects.large, {"prints": "excuse ", "times": 500}
    ours = partial(timed, repo, GATEBENCH, "exemptions", **found)
    theirs = partial(timed, repo, "git", "grep", "-n", "-F", ":allow-", **found)
    interleaved(1, ours, theirs)
    our_times, their_times = interleaved(7, ours, theirs)
    return [Ratio("Inventory of 50,000 files, 500 markers", our_times, "`git grep`", their_times, 4)]

"""What a sandbox adds to each run of a gate."""

import tomlkit

from tests.benchmarks.figures import Limit
from tests.benchmarks.processes import timed
from tests.benchmarks.projects import committed

FAULT_COUNT = 40
MAX_OVERHEAD_MS = 30
GATES = {"a gate": "! grep BAD data.txt", "a gate that reads git's index": "! git grep --cached BAD data.txt"}


def measure_trial_overhead(projects):
    figures = []
    for file_count in (5_000, 50_000):
        repo = projects.new()
        for index in range(file_count):
            repo.write(f"source/{index // 500}/{index // 25}/{index}.txt", f"line {index}\n".encode())
        repo.write("data.txt", "fine\n")
        committed(repo)
        cases = [("overlay", name) for name in GATES] + [("copy", "a gate")] * (file_count == 5_000)
        for backend, name in cases:
            values = [_time_one_trial(repo, backend, GATES[name]) * 1000 for _ in range(5)]
            figures.append(Limit(f"`{backend}`, {file_count:,} files, {name}", values, MAX_OVERHEAD_MS, "ms"))
    return figures


def _time_one_trial(repo, backend, command):
    """Return the seconds that each further fault adds to `prove`, less those of the command itself."""

    def time_prove(fault_count):
        faults = [{"append": {"data.txt": f"BAD {index}\n"}} for index in range(fault_count)]
        repo.config(tomlkit.dumps({"gates": {"gate": {"run": command, "faults": faults}}}))
        environment = {"GATEBENCH_SANDBOX": backend}
        return timed(repo, "gatebench", "prove", "--jobs", "1", prints="PROVEN", env=environment)

    own_seconds = min(timed(repo, "sh", "-c", command) for _ in range(5))
    return (time_prove(FAULT_COUNT + 1) - time_prove(1)) / FAULT_COUNT - own_seconds

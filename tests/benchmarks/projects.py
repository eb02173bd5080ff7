"""The repositories that are measured. Each is built when a row first needs it."""

import itertools
import json
import os
import time
from functools import cached_property

from gatebench.history.store import History
from gatebench.running.result import Result, Verdict
from tests.benchmarks import samples
from tests.benchmarks.figures import NotMeasured
from tests.benchmarks.processes import timed
from tests.support import Repo

GATE_SECONDS = 0.07
USUAL_GATES, USUAL_FILES, USUAL_RESULTS = 20, 5000, 10_000
USUAL_FUNCTIONS = 250
_HOUR = 3600


class Projects:
    def __init__(self, folder):
        self.folder = folder
        self._serial = itertools.count()

    def new(self):
        return Repo(self.folder / f"project-{next(self._serial)}").init()

    def fresh_state(self):
        """The environment of a gatebench that remembers nothing."""
        return {"GATEBENCH_STATE_DIR": str(self.folder / f"state-{next(self._serial)}")}

    def busy_gates(self, count):
        """A registry of Python gates of 70 ms."""
        repo = self.new()
        add_gates(repo, count, self._rounds)
        return committed(repo)

    @cached_property
    def _rounds(self):
        """How much to compute, on this machine, for a gate to last 70 ms in all."""
        repo, trial = self.new(), 500_000

        def seconds(rounds):
            add_gates(repo, 1, rounds)
            return min(timed(repo, "python3", "scripts/check_000.py") for _ in range(15))

        start = seconds(0)
        return max(0, round(trial * (GATE_SECONDS - start) / (seconds(trial) - start)))

    def size_gate(self, pause=0, files=0):
        """One gate of 25 lines, and a control that kills each of its mutants."""
        repo = self.new()
        repo.config(samples.SIZE_SUITE)
        repo.write("check_size.py", samples.SIZE_GATE)
        repo.write("test_size.py", samples.SIZE_CONTROL.format(pause=pause))
        repo.write("notes/first.txt", "A note.\n")
        add_modules(repo, files)
        return committed(repo)

    def flag_gate(self, language, functions):
        """One gate, with a site in each of its functions and one at its exit."""
        command, start, function, end = samples.FLAG_GATES[language]
        repo = self.new()
        repo.config(f'[gates.flags]\nrun = "{command}"\n')
        checks = "".join(function.replace("@", str(number)) for number in range(functions))
        repo.write(command.split()[-1], start + checks + end)
        return committed(repo)

    @cached_property
    def usual(self):
        return self._scaled(1)

    @cached_property
    def large(self):
        return self._scaled(10)

    def _scaled(self, times):
        """Its gates do next to nothing, so that they hide none of gatebench's own time."""
        repo = self.new()
        add_gates(repo, USUAL_GATES * times, rounds=0)
        add_modules(repo, USUAL_FILES * times)
        add_history(repo, USUAL_GATES * times)
        return committed(repo)

    def scanners(self):
        """28 shell gates with no `inputs`, and 4,300 files."""
        repo = self.new()
        for folder, count in {"src": 1050, "test": 1800, "docs": 160, "config": 10, "skills": 1250}.items():
            add_modules(repo, count, markers=0, folder=folder)
        for name, checks in samples.SCANNERS.items():
            repo.write(f"scripts/{name}.sh", samples.SCANNER.format(checks))
        repo.config("".join(f'gates.{name}.run = "bash scripts/{name}.sh"\n' for name in samples.SCANNERS))
        for path in ("README.md", "test/word.ts"):
            repo.write(path, "start\n")
        return committed(repo)

    def wide_readers(self):
        """200 gates, each of which reads 5,000 of 50,000 files."""
        repo = self.new()
        add_modules(repo, 10 * USUAL_FILES)
        lines = []
        for number in range(10 * USUAL_GATES):
            folders = " ".join(f"src/area{(number + step) % 50:02}" for step in range(5))
            lines.append(f"Rule {number:03}|! grep -r never_{number:03} {folders}\n")
        repo.write("gates.registry", "".join(lines))
        return committed(repo)

    def crowded(self):
        """10,000 markers, in 1,000 files."""
        repo = self.new()
        add_gates(repo, USUAL_GATES, rounds=0)
        add_modules(repo, 1000, marks_every=1, markers=10)
        return committed(repo)


def gate_names(count):
    return [f"check_{number:03}" for number in range(count)]


def data(word):
    return json.dumps({"word": word})


def add_gates(repo, count, rounds):
    lines = []
    for number, name in enumerate(gate_names(count)):
        repo.write(f"scripts/{name}.py", samples.BUSY_GATE.format(name=name, rounds=rounds))
        repo.write(f"data/{name}.json", data(f"start-{number:03}"))
        lines.append(f"Rule {number:03}|python3 scripts/{name}.py\n")
    repo.write("scripts/gates.registry", "".join(lines))


def add_modules(repo, count, marks_every=100, markers=1, folder="src"):
    """Half Python and half TypeScript, 25 to a folder. Those without a marker repeat, for a quick commit."""
    plain = {suffix: samples.module(suffix, 0, 0).encode() for suffix in ("py", "ts")}
    for number in range(count):
        suffix = ("py", "ts")[number // marks_every % 2]
        is_marked = number % marks_every == 0
        content = samples.module(suffix, number, markers).encode() if is_marked else plain[suffix]
        place = f"{folder}/area{number // 1000:02}/part{number // 25 % 40:02}"
        repo.write(f"{place}/m{number:05}.{suffix}", content)


def add_history(repo, gates):
    """A `run` each hour. One result in a hundred is red."""

    def refuse(message):
        raise NotMeasured(message)

    history, now = History(repo.root, refuse), time.time()
    runs = USUAL_RESULTS // USUAL_GATES
    for first in range(0, runs, 50):
        results = [
            stored_result(name, now - (runs - run) * _HOUR, is_red=(run + number) % 100 == 0)
            for run in range(first, first + 50)
            for number, name in enumerate(gate_names(gates))
        ]
        history.record(results, "run", "0" * 40)


def stored_result(gate, moment, is_red):
    return Result(
        gate=gate,
        label=gate,
        verdict=Verdict.REGRESSION if is_red else Verdict.PASS,
        reason=f"exit {is_red:d}",
        exit_code=int(is_red),
        seconds=0.1,
        time=moment,
        output="src/app.py:12 breaks the rule\n" * 20 if is_red else "OK: 120 files\n",
    )


def committed(repo):
    repo.git("config", "gc.auto", "0")
    repo.commit()
    os.sync()  # or the disk would be written during a measurement
    return repo

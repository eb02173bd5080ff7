"""Two ways to watch a repository: the real command, and its engine in this process."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gatebench.suite.load import load_suite
from gatebench.workbench.bench import Workbench
from gatebench.workbench.events import GateFinished, Warned
from tests.support import GATEBENCH, wait_until

# For a gate's command: it goes on only once the test has called `release`. Both files are outside the root.
WAIT = "until [ -e ../go ]; do sleep 0.01; done"


def release(repo):
    (repo.root.parent / "go").touch()


def logged(repo):
    """The words that gates have appended to ../log."""
    log = repo.root.parent / "log"
    return log.read_text().split() if log.exists() else []


def declare(repo, extra="", **gates):
    """Each gate is a command, or a table of settings."""
    tables = {name: {"run": gate} if isinstance(gate, str) else gate for name, gate in gates.items()}
    lines = [f"gates.{name}.{key} = {json.dumps(it[key])}\n" for name, it in tables.items() for key in it]
    repo.config("".join(lines) + extra)


class Watch:
    """`gatebench watch --format json`. With `prelude`, that Python code runs first in the same process."""

    def __init__(self, repo, *arguments, prelude=None, launcher=()):
        folder = Path(tempfile.mkdtemp(dir=repo.root.parent))
        self._out, self._err = folder / "out", folder / "err"
        self._taken = 0
        main = f"{prelude}\nfrom gatebench.cli.main import main\nmain()"
        program = [sys.executable, "-c", main] if prelude else [GATEBENCH]
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [*launcher, *program, "watch", "--format", "json", *arguments],
                cwd=repo.root,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )

    @property
    def results(self):
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    @property
    def said(self):
        return self._err.read_text()

    def expect(self, **verdicts):
        """Wait until these gates have run anew, to these verdicts. Returns each gate's new result."""

        def arrived():
            results = self.results
            new = {result["id"]: result for result in results[self._taken :]}
            assert self.process.poll() is None, self.said
            if all(new.get(name, {}).get("verdict") == verdict for name, verdict in verdicts.items()):
                self._taken = len(results)
                return new
            return None

        return wait_until(arrived)

    def expect_said(self, text):
        wait_until(lambda: text in self.said)

    def close(self):
        self.process.terminate()
        self.process.wait()
        assert "Traceback" not in self.said, self.said


class Live:
    """The engine makes progress only inside `until` and `settle`."""

    def __init__(self, repo, **options):
        self.events, self._errors, self._taken = [], [], 0
        self._runner = asyncio.Runner()
        self._runner.get_loop().set_exception_handler(lambda _, context: self._errors.append(context))
        self.bench = self.do(lambda: Workbench(load_suite(repo.root), self.events.append, **options))
        self.do(self.bench.start)

    def do(self, request, *arguments):
        async def call():
            return request(*arguments)

        return self._runner.run(call())

    def until(self, condition):
        """Nothing prompts the watcher here: only file events, or its own polling, can bring this about."""

        async def wait():
            deadline = time.monotonic() + 30
            while not condition():
                assert not self._errors
                assert time.monotonic() < deadline, (self.standings, self.warnings)
                await asyncio.sleep(0.005)

        self._runner.run(wait())

    def until_standing(self, **standings):
        self.until(lambda: standings.items() <= self.standings.items())

    def catch_up(self):
        self._runner.run(self.bench.catch_up())

    def settle(self):
        """Waits until all is done and saved. Gives why each gate ran since the last call."""
        while True:
            self.until(lambda: self.bench.settled)
            heard = len(self.events)
            self.catch_up()
            if self.bench.settled and len(self.events) == heard:
                break
        self._runner.run(self.bench._coordinator.storage.flush())
        new, self._taken = self.events[self._taken :], len(self.events)
        return {event.result.gate: event.why for event in new if isinstance(event, GateFinished)}

    @property
    def standings(self):
        return {name: str(state.standing) for name, state in self.bench.states.items()}

    @property
    def results(self):
        return [event.result for event in self.events if isinstance(event, GateFinished)]

    @property
    def warnings(self):
        return [event.message for event in self.events if isinstance(event, Warned)]

    def close(self):
        self._runner.run(self.bench.close())
        self._runner.close()
        assert not self._errors

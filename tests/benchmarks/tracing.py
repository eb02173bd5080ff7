"""A suite of shell gates with no `inputs`, beside Vite Task, which also sees what a command touches."""

import itertools
import json
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.figures import Ratio, interleaved
from tests.benchmarks.processes import program, timed
from tests.benchmarks.samples import SCANNERS
from tests.benchmarks.terminal import TimedTerminal
from tests.benchmarks.workbench import all_pass, saver
from tests.support import GATEBENCH

GATES = len(SCANNERS)
# What tracing may add to the wait for a verdict: the greater of these seconds, and this share of the gate.
EXTRA_SECONDS, EXTRA_SHARE = 0.03, 0.25


class ViteTask:
    """The same gates as its tasks, in a repository of its own."""

    def __init__(self, projects):
        self._vp = program("vp")
        self.repo = projects.scanners()
        tasks = {name: {"command": f"bash scripts/{name}.sh"} for name in SCANNERS}
        tasks["all"] = {"command": "true", "dependsOn": list(SCANNERS)}
        self.repo.write("vite.config.mjs", f"export default {json.dumps({'run': {'tasks': tasks}})}\n")
        self.repo.write("package.json", '{"name": "scanners"}\n')
        package = next(each for each in Path(self._vp).resolve().parents if each.name == "vite-plus")
        (self.repo.root / "node_modules").mkdir()
        (self.repo.root / "node_modules/vite-plus").symlink_to(package)

    def run(self, cache_hits):
        prints, times = ("cache hit,", cache_hits) if cache_hits else ("OK: ", GATES)
        return timed(self.repo, self._vp, "run", "all", prints=prints, times=times)

    def first_run(self):
        timed(self.repo, self._vp, "cache", "clean")
        return self.run(cache_hits=0)


def cached_runs(projects):
    repo, peer = projects.scanners(), ViteTask(projects)
    run = partial(timed, repo, GATEBENCH, "run", "--cached")

    def first():
        return run(prints=f"all {GATES} clean", env=projects.fresh_state())

    run(prints=f"all {GATES} clean")
    peer.first_run()
    first_runs = interleaved(5, first, peer.first_run)
    later_runs = interleaved(11, partial(run, prints="cached, ", times=GATES), partial(peer.run, GATES))
    return [
        Ratio("`run --cached`, nothing changed", later_runs[0], "Vite Task", later_runs[1], 0.8),
        Ratio("The first `run --cached`", first_runs[0], "Vite Task", first_runs[1], 1),
    ]


def save_the_readme(projects):
    repo, peer, serial = projects.scanners(), ViteTask(projects), itertools.count()

    def theirs():
        peer.repo.write("README.md", f"good-{next(serial)}\n")
        return peer.run(cache_hits=GATES - 1)

    peer.first_run()
    with TimedTerminal(repo, GATEBENCH) as bench:
        bench.seconds_until(all_pass(GATES), "watching")
        ours = _saver(bench, repo, "README.md")
        interleaved(1, ours, theirs)
        our_times, their_times = interleaved(10, ours, theirs)
    return [Ratio("Save the README → all verdicts current", our_times, "Vite Task", their_times, 0.3)]


def save_under_one_gate(projects):
    """The other side has `inputs` and no tracer, so it takes the watcher's delay and the gate alone."""
    figures = []
    for gate, path, files in (("readme", "README.md", "160"), ("tests", "test/word.ts", "1,800")):
        traced, declared = projects.scanners(), projects.scanners()
        inputs = {name: [f"/{path}"] if name == gate else [] for name in SCANNERS}
        lines = [f"gates.{name}.inputs = {json.dumps(paths)}\n" for name, paths in inputs.items()]
        declared.config(declared.read("gatebench.toml") + "".join(lines) + "suite.observe = false\n")
        alone = median(timed(traced, "bash", f"scripts/{gate}.sh") for _ in range(7))
        with TimedTerminal(traced, GATEBENCH) as ours, TimedTerminal(declared, GATEBENCH) as theirs:
            for terminal in (ours, theirs):
                terminal.seconds_until(all_pass(GATES), "watching")
            sides = _saver(ours, traced, path), _saver(theirs, declared, path)
            interleaved(1, *sides)
            our_times, their_times = interleaved(10, *sides)
        most = round(1 + max(EXTRA_SECONDS, EXTRA_SHARE * alone) / median(their_times), 2)
        work = f"Save → verdict of the one gate affected, which reads {files} files"
        figures.append(Ratio(work, our_times, "with `inputs`, untraced", their_times, most))
    return figures


def _saver(terminal, repo, path):
    tallies = f"1 REGRESSION · {GATES - 1} PASS", all_pass(GATES)
    return saver(terminal, repo.root / path, "{}\n".format, tallies)

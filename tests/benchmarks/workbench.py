"""The workbench beside its peers, each on a pty."""

import itertools
import sys
from pathlib import Path

from tests.benchmarks.commands import GATES
from tests.benchmarks.figures import Ratio, interleaved
from tests.benchmarks.processes import program, timed
from tests.benchmarks.projects import USUAL_FILES, committed, data, gate_names
from tests.benchmarks.terminal import TimedTerminal
from tests.support import GATEBENCH

CONTROL_SECONDS = 0.5
TRIVIAL = 'read word < word.txt; echo "saw $word"; test "${word%-*}" != bad'


def all_pass(count):
    return rf"\b{count} PASS"


def save_to_verdict(projects):
    watchexec, (ours, theirs) = program("watchexec"), (projects.busy_gates(GATES - 1) for _ in range(2))
    for repo in (ours, theirs):
        repo.config("[gates.trivial]\nrun = 'sh trivial.sh'\ninputs = ['word.txt']\n")
        repo.write("trivial.sh", TRIVIAL)
        repo.write("word.txt", "start-021\n")
        committed(repo)
    our_times, their_times = _saves(ours, theirs, [watchexec, "sh trivial.sh"], "word.txt", "{}\n".format, 20)
    work = f"Save → verdict, a trivial gate among {GATES}"
    return [Ratio(work, our_times, "watchexec", their_times, 0.9)]


def save_to_all_verdicts(projects):
    watchexec, (ours, theirs) = program("watchexec"), (projects.busy_gates(GATES) for _ in range(2))
    loop = "--shell=sh", "for gate in scripts/check_*.py; do python3 $gate; done"
    # The last gate's file, so that its output also marks the end of the loop.
    path = f"data/{gate_names(GATES)[-1]}.json"
    our_times, their_times = _saves(ours, theirs, [watchexec, *loop], path, data, 6)
    work = f"Save → all verdicts current, {GATES} Python gates of 70 ms, one affected"
    return [Ratio(work, our_times, "watchexec, in a loop", their_times, 0.15)]


def saver(terminal, file, content, tallies):
    """A side for `interleaved`. Each save turns one gate red, or green again."""
    serial = itertools.count(100)

    def save():
        number = next(serial)
        word = f"{('bad', 'good')[number % 2]}-{number}"
        terminal.save(file, content(word))
        seconds = terminal.seconds_until(f"saw {word}", tallies[number % 2])
        terminal.wait_until_idle()  # a traced run may follow the verdict, and must not slow the other side
        return seconds

    return save


def _saves(ours, theirs, peer_command, path, content, repeats):
    with TimedTerminal(ours, GATEBENCH) as bench, TimedTerminal(theirs, *peer_command) as peer:
        bench.seconds_until(all_pass(GATES), "watching")
        peer.seconds_until(f"saw start-{GATES - 1:03}")
        tallies = f"1 REGRESSION · {GATES - 1} PASS", all_pass(GATES)
        sides = (
            saver(bench, ours.root / path, content, tallies),
            saver(peer, theirs.root / path, content, ("", "")),
        )
        interleaved(1, *sides)
        return interleaved(repeats, *sides)


def first_paint(projects):
    repo = projects.busy_gates(GATES)

    def ours():
        with TimedTerminal(repo, GATEBENCH) as terminal:
            return terminal.seconds_until(f"Rule {GATES - 1:03}", "quit")

    def theirs():
        with TimedTerminal(repo, sys.executable, Path(__file__).with_name("bare_app.py")) as terminal:
            return terminal.seconds_until("Painted")

    interleaved(1, ours, theirs)
    our_times, their_times = interleaved(21, ours, theirs)
    return [Ratio("Start → first paint", our_times, "a bare Textual app", their_times, 1.5)]


def second_mutant(projects):
    unpadded = projects.size_gate()
    pause = CONTROL_SECONDS - min(timed(unpadded, "python3", "test_size.py") for _ in range(5))
    repo = projects.size_gate(max(0, pause), USUAL_FILES)

    def ours():
        with TimedTerminal(repo, GATEBENCH, env=projects.fresh_state()) as terminal:
            terminal.seconds_until(all_pass(1), "watching")
            terminal.press("m")
            terminal.seconds_until("site 1 of", "KILLED(?! · provisional)", "1/5")
            terminal.press("m")
            return terminal.seconds_until(r"KILLED.*\n.*site 2 of")

    our_times, their_times = interleaved(5, ours, lambda: timed(repo, "python3", "test_size.py"))
    work = "A second `m` → its first answer, a 0.5 s control, 5,000 files"
    return [Ratio(work, our_times, "the control alone", their_times, 1.3)]

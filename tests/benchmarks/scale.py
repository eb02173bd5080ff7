"""Ten times the usual size: 200 gates, 50,000 files, 100,000 stored results, a gate of 2,500 functions."""

import time
from collections import defaultdict
from functools import partial

from tests.benchmarks.figures import Limit, Ratio, interleaved
from tests.benchmarks.processes import timed
from tests.benchmarks.projects import USUAL_FUNCTIONS, USUAL_GATES
from tests.benchmarks.samples import FLAG_GATES
from tests.benchmarks.terminal import TimedTerminal
from tests.benchmarks.workbench import all_pass
from tests.support import GATEBENCH
from tests.terminal import BACKSPACE, DOWN, RIGHT

KEY_MILLISECONDS, MEGABYTES, IDLE_PERCENT = 50, 250, 1
# After its start, the watcher hashes every file in the background.
_SETTLING_SECONDS, _IDLE_SECONDS = 20, 20
# What each command must print.
_COMMANDS = {"run": "clean.", "exemptions": "excuse ", "history": "PASS", "drift": "REGRESSION", "alerts": ""}


def _growth(work, large, usual):
    return Ratio(f"{work}, at ten times the size", large, "the usual size", usual, 10)


def command_growth(projects):
    figures = []
    for name, prints in _COMMANDS.items():
        sizes = [
            partial(timed, repo, GATEBENCH, name, prints=prints) for repo in (projects.large, projects.usual)
        ]
        figures.append(_growth(f"`{name}`", *interleaved(3, *sizes)))
    return figures


def site_growth(projects):
    def listing(language, functions):
        repo = projects.flag_gate(language, functions)
        return partial(timed, repo, GATEBENCH, "mutate", "--list", prints="→", times=functions + 1)

    figures = []
    for language in FLAG_GATES:
        sizes = listing(language, 10 * USUAL_FUNCTIONS), listing(language, USUAL_FUNCTIONS)
        figures.append(_growth(f"`mutate --list` on a {language} gate", *interleaved(3, *sizes)))
    return figures


def opening_growth(projects):
    def opening(repo, gates):
        with TimedTerminal(repo, GATEBENCH) as terminal:
            return terminal.seconds_until("Rule 000", "quit"), terminal.seconds_until(all_pass(gates))

    sizes = partial(opening, projects.large, 10 * USUAL_GATES), partial(opening, projects.usual, USUAL_GATES)
    large, usual = (list(zip(*samples, strict=True)) for samples in interleaved(3, *sizes))
    return list(map(_growth, ("Start → first paint", "Start → every verdict"), large, usual, strict=False))


class _Keys:
    """The time from each key to its answer on the screen, by what the key is for."""

    def __init__(self, terminal):
        self._terminal = terminal
        self._milliseconds = defaultdict(list)

    def press(self, purpose, key, *answer):
        self._terminal.press(key)
        self._milliseconds[purpose].append(1000 * self._terminal.seconds_until(*answer))

    def figures(self, where):
        return [
            Limit(f"{where}: {purpose}", values, KEY_MILLISECONDS, "ms")
            for purpose, values in self._milliseconds.items()
        ]


def large_workbench(projects):
    with TimedTerminal(projects.large, GATEBENCH) as terminal:
        terminal.seconds_until(all_pass(10 * USUAL_GATES), "watching")
        keys = _Keys(terminal)
        for number in range(1, 10):
            keys.press("an arrow key", RIGHT, rf"\$ python3 scripts/check_{number:03}")
        for _ in range(3):
            keys.press("a tab", "2", r"\[Source\]", "import json")
            keys.press("a tab", "3", r"\[Controls\]")
            keys.press("a tab", "4", r"\[History\]", "exit 0")
            keys.press("a tab", "1", r"\[Output\]", r"\$ python3")
        for _ in range(4):
            keys.press("`i`", "i", "500 markers", "def total_0")
            keys.press("`i`", "i", r"\[Output\]")
        time.sleep(_SETTLING_SECONDS)
        before = terminal.cpu_seconds()
        time.sleep(_IDLE_SECONDS)
        idle = 100 * (terminal.cpu_seconds() - before) / _IDLE_SECONDS
        where = "Ten times the size"
        return [
            *keys.figures(where),
            Limit(f"{where}: peak memory", [terminal.peak_megabytes()], MEGABYTES, "MB"),
            Limit(f"{where}: idle CPU", [idle], IDLE_PERCENT, "%"),
        ]


def wide_readers(projects):
    with TimedTerminal(projects.wide_readers(), GATEBENCH, patience=600) as terminal:
        terminal.seconds_until(all_pass(10 * USUAL_GATES), "watching")
        terminal.wait_until_idle()
        keys = _Keys(terminal)
        for number in range(1, 10):
            keys.press("an arrow key", RIGHT, rf"\$ ! grep -r never_{number:03}", "read 5,?000 files")
        for _ in range(5):
            keys.press("a tab", "4", r"\[History\]", "exit 0")
            keys.press("a tab", "1", r"\[Output\]", "read 5,?000 files")
        where = "200 gates that read 5,000 files each"
        return [
            *keys.figures(where),
            Limit(f"{where}: peak memory", [terminal.peak_megabytes()], MEGABYTES, "MB"),
        ]


def crowded_inspector(projects):
    with TimedTerminal(projects.crowded(), GATEBENCH) as terminal:
        terminal.seconds_until(all_pass(USUAL_GATES), "watching")
        terminal.press("i")
        terminal.seconds_until("10,?000 markers")
        keys = _Keys(terminal)
        for _ in range(4):
            keys.press("`i`", "i", r"\[Output\]")
            keys.press("`i`", "i", "10,?000 markers", "def total_0")
        for number in range(1, 13):
            keys.press("an arrow key", DOWN, rf"rule{number % 10} · \S+m{number // 10:05}")
        terminal.press("/")
        terminal.press("rule")
        for number in range(5):
            keys.press("a letter in the filter", str(number), "1,?000 of 10,?000 match")
            keys.press("a letter in the filter", BACKSPACE, r"by file *\n")
        where = "10,000 markers"
        return [
            *keys.figures(where),
            Limit(f"{where}: peak memory", [terminal.peak_megabytes()], MEGABYTES, "MB"),
        ]

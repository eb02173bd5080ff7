"""Bursts of random keys, clicks and resizes. After each, the workbench must still answer.

For a longer run, name the seeds: `MASH_SEEDS=100-200 pytest tests/tui/test_key_mashing.py`.
"""

import os
import random
import time
from contextlib import suppress

import pytest

from gatebench.tui.actions import ACTIONS
from tests import terminal as keys
from tests.terminal import ENTER, LARGE, PALETTE, PATIENCE_SECONDS, SMALL, TAB, WHOLE_ESCAPE

FIRST_SEED, LAST_SEED = map(int, os.environ.get("MASH_SEEDS", "0-2").split("-"))
BURSTS = 2
SIZES = (SMALL, LARGE, (120, 31), (59, 20), (30, 8), (12, 3))
CTRL_S, CTRL_HOME, CTRL_END = "\x13", "\x1b[1;5H", "\x1b[1;5F"
PASTE = "\x1b[200~two\nlines\x1b[201~"
NAMED_KEYS = {"space": " ", "ctrl+p": PALETTE}
ACTION_KEYS = [NAMED_KEYS.get(action.key, action.key) for action in ACTIONS if action.name != "quit"]
MOVING_KEYS = [
    *(keys.UP, keys.DOWN, keys.LEFT, keys.RIGHT, keys.HOME, keys.END, keys.PAGE_UP, keys.PAGE_DOWN),
    *(TAB, keys.SHIFT_TAB, keys.BACKSPACE, CTRL_HOME, CTRL_END, CTRL_S, PASTE, *"hjklgG"),
]
# Ways into each dialog and list, which single keys would seldom find.
PHRASES = [
    *(PALETTE, "T", "?", "?q", "in", "ib", "/", f"{PALETTE}block{ENTER}", "bwhy", f"b{TAB * 2}"),
    *(f"b{keys.SHIFT_TAB * 2}", f"a{TAB}{ENTER}", f"a{TAB * 4}{ENTER}", f"abad{ENTER}"),
]
FIRST_RUN_KEYS = [" ", "a", PALETTE, *MOVING_KEYS]

GATE = "echo check_flag.sh:2 was read\ntest ! -e bad || exit 1  # gate:allow-flag a reason\n"
CONFIG = """
    [gates.flag]
    run = "sh check_flag.sh"
    faults = [{ name = "bad", write = { bad = "" } }]
    [gates.red]
    run = "seq 300; exit 1"
    [gates.stale]
    run = "true"
    [blocks.stale]
    reason = "It waits"
"""
TOUR = """
    title = "Tour"
    [[steps]]
    title = "Red"
    text = "Make it red."
    gate = "flag"
    show = "echo shown"
    until = { verdict = "REGRESSION" }
    do = [{ write = { bad = "" } }, { action = "inspect" }]
    [[steps]]
    title = "Mutant"
    text = "Kill a mutant."
    gate = "flag"
    until = { outcome = "KILLED" }
    do = [{ action = "prove" }, { action = "mutate" }]
"""


def random_click(chance, size):
    x, y = chance.randint(1, size[0]), chance.randint(1, size[1] - 1)  # the last row holds `quit`
    return f"\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m"


def random_keys(chance, size):
    """A few keys, of which the last may be repeated."""
    kinds = (ACTION_KEYS, MOVING_KEYS, [ENTER], [WHOLE_ESCAPE], [random_click(chance, size)])
    last = chance.choice(chance.choices(kinds, weights=(8, 5, 3, 3, 1))[0]) * chance.choice((1, 1, 2, 3))
    if chance.random() < 0.2:
        return WHOLE_ESCAPE + chance.choice(PHRASES) + last
    return last


def answers(screen, token):
    """Whether the palette opens and takes `token`. False if the program has ended.

    The token is typed out of order, so that the terminal's own echo cannot show it. It is typed
    again after each editor, since the keys that were typed ahead of one are dropped.
    """
    deadline, asked_at = time.monotonic() + PATIENCE_SECONDS, 0
    while screen.process.poll() is None:
        if token in screen.text:
            return True
        assert time.monotonic() < deadline, f"no answer:\n{screen.text}"
        if asked_at != screen.times_entered:
            asked_at = screen.times_entered
            press(screen, f"{WHOLE_ESCAPE * 3}{PALETTE}{token[1:]}{keys.HOME}{token[0]}")
        time.sleep(0.01)
    return False


def press(screen, typed):
    with suppress(OSError):  # the program has ended, and its exit code will say why
        screen.press(typed)


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_the_workbench_outlives_random_keys(repo, workbench, seed):
    chance, size = random.Random(seed), (SMALL, LARGE)[seed % 2]
    start = ("tour", "first run", "suite", "tour", "suite")[seed % 5]
    repo.write("check_flag.sh", GATE)
    repo.write("check_other.sh", "exit 1\n")
    repo.write("tour.toml", TOUR)
    if start != "first run":
        repo.config(CONFIG)
    repo.commit()

    def opened():
        tour = ("--tour", "tour.toml") if start == "tour" else ()
        screen = workbench(repo, *tour, size=size, env={"VISUAL": "true"})
        screen.see("quit")
        return screen

    screen = opened()
    if start == "first run":
        screen.press("".join(chance.choices(FIRST_RUN_KEYS, k=20)))
        # Whether none or all are ticked by now, one of these accepts. The rest reach the workbench.
        screen.press(f"{ENTER}a{ENTER}{ENTER}")
    for burst in range(BURSTS):
        for _ in range(3):
            press(screen, "".join(random_keys(chance, size) for _ in range(chance.randint(3, 10))))
            if chance.random() < 0.3:
                screen.resize(chance.choice(SIZES))
        screen.resize(size)
        if not answers(screen, f"@{burst}@"):
            assert screen.exit_code() == 0  # the keys have chosen Quit
            screen = opened()
    screen.press(f"{WHOLE_ESCAPE}q")
    assert screen.exit_code() == 0

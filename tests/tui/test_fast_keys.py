"""Keys that arrive all at once do what they would do one by one."""

import time

import pytest

from tests.support import wait_until
from tests.terminal import (
    DOWN,
    ENTER,
    PAGE_DOWN,
    PAGE_UP,
    PALETTE,
    PATIENCE_SECONDS,
    SHIFT_TAB,
    SMALL,
    TAB,
    WHOLE_ESCAPE,
)


@pytest.fixture
def screen(repo, workbench):
    repo.config('[gates.flag]\nrun = "test ! -e bad"\n')
    repo.commit()
    screen = workbench(repo, size=SMALL, env={"VISUAL": "sh -c 'echo opened >> ../edits'"})
    screen.see("1 PASS", "watching")
    return screen


def quits_cleanly(screen):
    screen.press(f"{WHOLE_ESCAPE}q")
    return screen.exit_code() == 0


def test_a_second_enter_does_not_answer_a_prompt_again(screen):
    screen.press("in")
    screen.see("New since")
    screen.press(ENTER * 2)
    screen.see("since HEAD: 0 added")
    assert quits_cleanly(screen)


def test_a_block_is_written_once_however_often_it_is_accepted(repo, screen):
    screen.press(f"bquite soon{ENTER * 3}")
    screen.see("1 STALE")
    screen.press("b")
    screen.see("The block on flag")
    screen.press(f"{ENTER * 3}i")
    screen.see("Inspector")
    assert quits_cleanly(screen)
    assert repo.read("gatebench.toml").count('reason = "quite soon"') == 1


def test_a_key_straight_after_a_block_is_saved_reaches_the_workbench(screen):
    screen.press(f"bsoon{ENTER}i")
    screen.see("Inspector", r"block +flag +soon ")


def test_a_fault_is_saved_once_however_often_it_is_accepted(repo, screen):
    screen.press("a")
    screen.see("A fault for flag")
    screen.press(f"bad{TAB}{ENTER}")
    screen.see("write the file anew")
    screen.press(f"{DOWN}{ENTER}")
    screen.see("write the file anew", without="append text")
    screen.press(f"{SHIFT_TAB}{ENTER}")
    config = repo.root / "gatebench.toml"
    # The dialog stays open until the watcher has seen the save, which leaves a moment to accept again.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while "faults" not in config.read_text():
        assert time.monotonic() < deadline, screen.text
    screen.press(ENTER)
    screen.see(r"\[Controls\]", without="A fault for")
    assert quits_cleanly(screen)
    assert config.read_text().count("[[gates.flag.faults]]") == 1


@pytest.mark.parametrize("opening", [PALETTE, "T", f"a{TAB}{ENTER}"], ids=["palette", "themes", "drop-down"])
def test_a_page_key_waits_for_its_list(screen, opening):
    screen.press(f"{opening}{PAGE_DOWN}{PAGE_UP}{WHOLE_ESCAPE * 2}i")
    screen.see("Inspector")


@pytest.mark.parametrize(
    ("opening", "size"), [(PALETTE, (80, 2)), (f"a{TAB}{ENTER}", (14, 24))], ids=["palette", "drop-down"]
)
def test_a_page_key_does_nothing_in_a_list_that_has_no_room(repo, workbench, opening, size):
    repo.config('[gates.fine]\nrun = "true"\n')
    screen = workbench(repo, size=size)
    screen.see("PASS")
    screen.press(f"{opening}{PAGE_DOWN}{PAGE_UP}{WHOLE_ESCAPE * 2}")
    assert quits_cleanly(screen)


def test_the_palette_runs_the_match_for_all_that_was_typed(screen):
    screen.press(f"{PALETTE}close the inspector{ENTER * 2}")
    screen.see("Nothing is excused")
    assert quits_cleanly(screen)


def test_the_palette_does_not_open_over_a_dialog(screen):
    screen.press("b")
    screen.see("Block flag")
    screen.press(f"{PALETTE}why")
    screen.see("reason +why")


def test_keys_typed_ahead_for_the_editor_do_not_reach_the_workbench(repo, screen):
    screen.press("eeq")
    wait_until(lambda: screen.times_entered == 2)
    screen.press("i")
    screen.see("Inspector")
    assert repo.read("../edits") == "opened\n"

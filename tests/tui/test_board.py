"""The board, with a suite of a real repository's size."""

import re

import pytest

from tests.audit.gates import site
from tests.terminal import BACKSPACE, DOWN, ENTER, LARGE, SMALL, UP, WHOLE_ESCAPE
from tests.workbench.harness import WAIT, declare, release

WORDS = [f"{first}{second}" for first in ("north", "east", "south", "west") for second in "abcdefg"]
both_sizes = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])


def label(word):
    return f"CI guard: fail if any source file of the project uses the word {word}"


@pytest.fixture
def guards(repo):
    """28 gates whose labels differ only at the end. The seventeenth is red."""
    repo.write("page.txt", "southc\n")
    gates = {
        f"check-{word}": {
            "run": f"! grep -w {word} page.txt",
            "label": label(word),
            "tags": [f"{word[:-1]}ern"],
        }
        for word in WORDS
    }
    declare(repo, **gates)
    repo.commit()
    return repo


def ids(screen):
    return re.findall(r"(?m)^[ ▶] . [A-Z]+ +check-(\w+)", screen.text)


def test_a_tall_screen_shows_every_id_and_whole_label_under_its_tag(guards, workbench):
    screen = workbench(guards)
    screen.see("1 REGRESSION · 27 PASS · 0 of 28 proven", without="← the workbench opened")
    screen.see(*(f"check-{word} +{label(word)}" for word in WORDS if word != "southc"))
    assert re.findall(r"─ (\w+) · 7 ", screen.text) == ["southern", "northern", "eastern", "western"]
    screen.press(DOWN * 7)
    screen.see("▶ ✓ PASS +check-northa")
    screen.press("3")
    screen.see(r"\[Controls\]", "─ northern")
    screen.press(f"1{UP}#")
    screen.see("▶ ✓ PASS +check-southg", without="southern")
    assert ids(screen)[:3] == ["southc", "northa", "northb"]


def test_a_short_screen_groups_only_on_request(guards, workbench):
    screen = workbench(guards, size=SMALL)
    screen.see("27 PASS", "more ↕", without="southern")
    screen.press("#")
    screen.see("─ southern · 7", "─ northern · 7")
    screen.click("check-northb")
    screen.see("▶ ✓ PASS +check-northb")


@both_sizes
def test_the_cursor_follows_the_loudest_gate_until_it_is_moved(guards, workbench, size):
    screen = workbench(guards, size=size)
    screen.see("27 PASS", "▶ ✗ REGRESSION +check-southc")
    guards.write("page.txt", "westb\n")
    screen.see("1 REGRESSION · 27 PASS", "▶ ✗ REGRESSION +check-westb")
    screen.press(DOWN)
    screen.see("▶ ✓ PASS")
    guards.write("page.txt", "westb\neasta\n")
    screen.see("2 REGRESSION · 26 PASS", "▶ ✓ PASS")


def test_the_cursor_goes_to_a_gate_that_turned_red_while_the_loudest_reran(repo, workbench):
    repo.write("page.txt", "old\n")
    declare(repo, "suite.jobs = 2", slow=f"grep old page.txt && exit 1; {WAIT}", quick="! grep new page.txt")
    screen = workbench(repo)
    screen.see("1 REGRESSION · 1 PASS", "History +slow")
    repo.write("page.txt", "new\n")
    screen.see("1 REGRESSION", "▸ running · because", "History +slow")
    release(repo)
    screen.see("1 REGRESSION · 1 PASS", "History +quick")


def test_the_cursor_stays_on_a_mended_gate_beside_one_that_was_red_already(repo, workbench):
    repo.write("page.txt", "old\n")
    declare(repo, mended="! grep old page.txt", other="false")
    screen = workbench(repo)
    screen.see("2 REGRESSION", "History +mended")
    repo.write("page.txt", "new\n")
    screen.see("1 REGRESSION · 1 PASS", "History +mended")


def test_the_cursor_does_not_open_on_a_gate_that_has_not_run(repo, workbench):
    site(repo, slow={"run": "python3 scan.py", "watch": False}, quick="python3 scan.py")
    workbench(repo).see("1 not run · 1 PASS", "History +quick")


@both_sizes
def test_slash_filters_by_id_label_and_tag(guards, workbench, size):
    screen = workbench(guards, size=size)
    screen.see("27 PASS")
    screen.press("/WESTERN")
    screen.see("21 hidden by the filter", "check-westg", "1 REGRESSION", without="southc")
    screen.press(f" westb{ENTER}")
    screen.see("27 hidden by the filter", "History .*check-westb", without="is not here")
    screen.press(WHOLE_ESCAPE)
    screen.see("check-west[ac]", "History .*check-westb", without="hidden by")
    screen.press("/regression")
    screen.see("27 hidden by the filter 'regression'", "History .*check-southc")


def test_slash_only_searches_for_words_that_no_gate_has_and_from_inside_a_tab(repo, workbench):
    declare(repo, first="echo a needle, a second", need="true", second="true")
    screen = workbench(repo)
    screen.see("3 PASS")
    screen.click("a needle")
    screen.press(f"/needle{ENTER}")
    screen.see("'needle' is on 1 line", "History +first", without="hidden by")
    screen.press(f"{WHOLE_ESCAPE}{ENTER}/second{ENTER}")
    screen.see("'second' is on 1 line", "History +first", without="hidden by")


def test_the_header_counts_the_proven_the_doubted_and_the_dead(repo, workbench):
    site(repo, scan="python3 scan.py", dead="python3 scan.py | cat", never="grep -rc LOREM pages; true")
    screen = workbench(repo)
    screen.see("3 PASS · 0 of 3 proven", without="DEAD")
    screen.press("L")
    screen.see(r"\d DEAD · \d in doubt · 3 PASS · 1 of 3 proven")


def test_a_gate_that_the_header_counts_as_proven_says_so(repo, workbench):
    site(repo, scan={"run": "python3 scan.py", "controls": ["true"]})
    screen = workbench(repo)
    screen.see("0 of 1 proven", "untried")
    screen.press("L")
    screen.see("1 of 1 proven", "can fail", without="untried")


def test_ids_that_share_a_long_start_are_told_apart(repo, workbench):
    declare(repo, **{f"{'very-long-' * 8}{word}": "true" for word in WORDS})
    workbench(repo, size=SMALL).see("28 PASS", r"very-\S*…\S*northb ", r"very-\S*…\S*northc ")


def test_a_users_own_key_keeps_its_action(guards, workbench, tmp_path):
    (tmp_path / "config").mkdir(exist_ok=True)
    (tmp_path / "config/settings.toml").write_text('[keys]\nzoom = "#"\n')
    screen = workbench(guards)
    screen.see("27 PASS", "southern", without="settings.toml")
    screen.press("#")
    screen.see("zoomed")


def test_the_cursor_stays_among_the_filtered_gates_and_escape_always_ends_the_filter(repo, workbench):
    declare(repo, alpha="true", beta1="true", beta2="true")
    screen = workbench(repo)
    screen.see("3 PASS")
    screen.press(f"/beta{ENTER}")
    screen.see("1 hidden by the filter", "History +beta1")
    declare(repo, alpha="true", beta2="true")
    screen.see("2 PASS", "History +beta2")
    screen.press(f"{ENTER}/{BACKSPACE * 4}{ENTER}{WHOLE_ESCAPE}")
    screen.see("alpha", without="hidden by")

"""Search, the editor, copy, zoom, help, the palette, pausing and the bell."""

import base64
import re

import pytest

from gatebench.running.result import Verdict
from gatebench.tui.actions import ACTIONS
from tests.support import wait_until
from tests.terminal import ENTER, ESCAPE, PALETTE, SMALL, TAB

FLAG = '[gates.flag]\nrun = "test ! -e bad"\n'


def test_search_steps_through_the_matches(repo, workbench):
    repo.config('[gates.long]\nrun = "seq 100; echo needle one; seq 100; echo needle two; seq 100"\n')
    screen = workbench(repo, size=SMALL)
    screen.see("1 PASS")
    screen.press(f"/needle{ENTER}")
    screen.see("needle one", "is on 2 lines", without="needle two")
    screen.press("n")
    screen.see("needle two", without="needle one")
    screen.press("N")
    screen.see("needle one", without="needle two")


def test_a_key_typed_straight_after_a_search_is_a_command(repo, workbench):
    repo.config('[gates.one]\nrun = "echo needle"\n')
    screen = workbench(repo, size=SMALL)
    screen.see("1 PASS")
    screen.press(f"/needle{ENTER}z")
    screen.see("zoomed", "'needle' is on 1 line")


def test_the_editor_opens_at_the_chosen_finding(repo, workbench, tmp_path):
    editor = repo.write("../my editor", f'#!/bin/sh\necho "$@" > {tmp_path}/opened\n', executable=True)
    repo.write("a.txt", "1\n2\n3\n")
    repo.config('[gates.finds]\nrun = "echo a.txt:2 first; echo a.txt:3 second; false"\n')
    screen = workbench(repo, env={"VISUAL": f"'{editor}' --wait", "EDITOR": "false"})
    screen.see("1 REGRESSION")
    screen.press("]]e")
    opened = wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
    assert opened == f"--wait +3 {repo.root}/a.txt\n"
    repo.config(FLAG)
    screen.see("1 PASS")


def test_an_editor_that_is_missing_is_named(repo, workbench):
    repo.config(FLAG)
    screen = workbench(repo, env={"EDITOR": "no-such-editor"})
    screen.see("1 PASS")
    screen.press("e")
    screen.see("the editor no-such-editor", "1 PASS")


def test_output_streams_in_its_own_colours_and_can_be_copied_and_zoomed(repo, workbench):
    repo.write("gate.sh", r"printf '\033[38;2;1;2;3mearly\033[0m\n'; until [ -e ../go ]; do sleep 0.01; done")
    repo.config('[gates.slow]\nrun = "sh gate.sh"\nlabel = "Slow"\n')
    screen = workbench(repo)
    screen.see("running", r"\n early")
    repo.write("../go", "")
    screen.see("1 PASS")
    screen.press("z")
    screen.see("zoomed", without="┏")
    screen.see_style("early", fg="010203")
    screen.press("y")
    screen.see("Sent 1 line")
    assert b"\x1b]52;c;" + base64.b64encode(b"early") in screen.received


def test_long_lines_wrap_under_their_indent_or_scroll(repo, workbench):
    repo.config(f"[gates.wide]\nrun = \"echo first; echo '    {'word ' * 20}last'; false\"\n")
    screen = workbench(repo, size=SMALL)
    screen.see("1 REGRESSION", r"\n {5}word.*\n {5}word.* last")
    screen.press("w")
    screen.see("Long lines scroll", without="last")


def test_a_save_restarts_the_test_of_a_marker(repo, no_sandbox, workbench, tmp_path):
    repo.write("app.py", "x = 1  # gate:allow-magic it is one\n")
    repo.write("gate.sh", f"while [ -e {tmp_path}/hold ]; do sleep 0.01; done; grep -q allow-magic app.py")
    repo.config('[gates.magic]\nrun = "sh gate.sh"\n')
    screen = workbench(repo)
    screen.see("1 PASS", "watching")
    (tmp_path / "hold").touch()
    screen.press("i")
    screen.see("app.py:1")
    screen.press("u")
    screen.see("testing")
    repo.write("app.py", f"y = 2\n{repo.read('app.py')}")
    screen.see("testing.*app.py:2")
    (tmp_path / "hold").unlink()
    screen.see("✓ needed")


def test_help_explains_every_verdict_and_key(repo, workbench):
    repo.config(FLAG)
    screen = workbench(repo, size=(120, 120))
    screen.see("1 PASS")
    screen.press("?")
    screen.see(*Verdict, "SURVIVED", "KILLED", "Quit", *(re.escape(action.about) for action in ACTIONS))
    screen.press(ESCAPE)
    screen.see(r"\[Output\]", without="SURVIVED")


def test_a_dialog_marks_the_label_of_the_field_that_has_the_focus(repo, workbench):
    repo.config(FLAG)
    screen = workbench(repo, size=SMALL)
    screen.see("1 PASS")
    screen.press(f"b{TAB}")
    wait_until(lambda: screen.style_of("expect").bold and not screen.style_of("reason").bold, seconds=10)


def test_the_palette_runs_an_action(repo, workbench):
    repo.config(FLAG)
    screen = workbench(repo)
    screen.see("1 PASS")
    screen.press(PALETTE)
    screen.see("Search for commands")
    screen.press("History tab")
    screen.see("Key: 4", without="Key: 3")
    screen.press(ENTER)
    screen.see(r"\[History\]")


def test_while_paused_a_verdict_is_outdated_and_never_a_pass(repo, workbench):
    repo.config(FLAG)
    screen = workbench(repo)
    screen.see("1 PASS", "watching")
    screen.press(" ")
    screen.see("PAUSED")
    repo.write("bad", "")
    screen.see("1 outdated", without="1 PASS")
    screen.press(" ")
    screen.see("1 REGRESSION")


def test_the_bell_rings_on_a_turn_to_red_once_it_is_on(repo, workbench):
    repo.config(FLAG)
    screen = workbench(repo)
    for key, bells in (("", 0), ("B", 1)):
        screen.see("1 PASS", "watching")
        screen.press(key)
        screen.see("The bell rings" * bells)
        repo.write("bad", "")
        screen.see("1 REGRESSION")
        (repo.root / "bad").unlink()
        screen.see("1 PASS")
        assert re.sub(rb"\x1b\].*?\a", b"", screen.received).count(b"\a") == bells


def test_a_broken_config_is_shown_while_the_last_good_suite_goes_on(repo, workbench):
    repo.config(FLAG)
    screen = workbench(repo, size=SMALL)
    screen.see("1 PASS", "watching")
    repo.config(f"{FLAG}lable = 'x'\n")
    screen.see("gatebench.toml.*lable", "good suite goes on")
    repo.write("bad", "")
    screen.see("1 REGRESSION", "lable")


def test_the_first_run_runs_only_what_is_ticked_and_only_once_accepted(repo, workbench):
    for name in "ab":
        repo.write(f"scripts/check_{name}.sh", f"touch ../ran-{name}\ntest -e x || exit 1\n")
    screen = workbench(repo, size=SMALL)
    screen.see("Found 2 gates", r"\[x\].*check_a.sh", r"\[x\].*check_b.sh")
    screen.press(" ")
    screen.see(r"\[ \].*check_a.sh")
    assert not [*repo.root.parent.glob("ran-*"), *repo.root.glob("*.toml")]
    screen.press(ENTER)
    screen.see("1 REGRESSION")
    assert [file.name for file in repo.root.parent.glob("ran-*")] == ["ran-b"]


def test_a_first_run_that_finds_nothing_says_what_it_searched_for(repo, workbench):
    screen = workbench(repo)
    screen.see("no gate was found", r"check_\*")
    screen.press("q")
    screen.exit_code()
    assert not (repo.root / "gatebench.toml").exists()


@pytest.mark.parametrize("heading", ["no gate was found", "Found 1 gate"])
def test_the_first_run_shows_a_broken_config_and_opens_a_mended_one(repo, workbench, heading):
    if heading == "Found 1 gate":
        repo.write("check_a.sh", "touch ../ran\nexit 1\n")
    screen = workbench(repo, size=SMALL)
    screen.see(heading)
    config = repo.config(f"{FLAG}lable = '[/x]'\n")
    screen.see("gatebench.toml.*lable", without=f"{heading}|accept")
    config.unlink()
    screen.see(heading, without="lable")
    repo.config("[gates.flag\n")
    screen.see("gatebench.toml:1: not valid TOML")
    screen.press(ENTER)
    screen.see("overwrites" if heading == "Found 1 gate" else "No gate is ticked")
    assert config.read_text() == "[gates.flag\n"
    repo.config(FLAG)
    screen.see("1 PASS", "watching")
    screen.press("q")
    assert screen.exit_code() == 0
    assert not (repo.root.parent / "ran").exists()


@pytest.mark.parametrize("place", ["gates.registry", "scripts/gates.registry"])
def test_the_first_run_opens_a_registry_once_it_lists_a_gate(repo, workbench, place):
    screen = workbench(repo, size=SMALL)
    screen.see("no gate was found")
    repo.write(place, "")
    screen.see(f"{place}: the suite has no gates")
    repo.write(place, "Fine|true\n")
    screen.see("1 PASS")


def test_the_first_run_opens_a_config_in_the_folder_where_it_was_started(repo, workbench):
    repo.write("site/page.md", "")
    screen = workbench(repo, "site", size=SMALL)
    screen.see("no gate was found")
    repo.write("site/gatebench.toml", FLAG)
    screen.see("1 PASS")


def test_without_a_terminal_it_points_to_run(repo):
    repo.config(FLAG)
    done = repo.run()
    assert (done.returncode, "needs a terminal; `gatebench run`" in done.stderr) == (2, True)

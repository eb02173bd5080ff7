"""The sample's tour, played with `d` and by hand, and what a tour of one's own can do."""

import re
import shutil
import tomllib

import pytest

from tests.support import PROJECT
from tests.terminal import ENTER, LARGE, SMALL

STEPS = tomllib.loads((PROJECT / "sample_repo/tour.toml").read_text())["steps"]
NUMBERS = {step["title"]: number for number, step in enumerate(STEPS, 1)}
WAITING, DONE = "Waiting for you", r"✓ (Done|The end)\."
POST = "posts/first-frost.md"
TOUR_THAT_EDITS_AFTER_AN_AUDIT = """
    title = "Ours"
    [[steps]]
    title = "One"
    text = "Audit it, and add a word."
    gate = "slow"
    until = { audit = "PROVEN" }
    do = [{ action = "audit" }, { append = { note = "word" } }]
    [[steps]]
    title = "Two"
    text = "Spoil the word."
    gate = "slow"
    continues = true
    until = { verdict = "REGRESSION" }
    do = [{ replace = [{ path = "note", old = "word", new = "BAD" }] }]
"""


def see_step(screen, number, *patterns, without=None):
    """The step's number is at the top of the panel, so it is out of view if the words do not fit."""
    return screen.see(rf" {number}/{len(STEPS)}", *patterns, without=without)


def open_at(workbench, sample, title, size=LARGE):
    screen = workbench(sample, "demo", ".", "--tour", size=size)
    screen.see("1 BLOCKED · 12 PASS")
    screen.press("." * (NUMBERS[title] - 1))
    see_step(screen, NUMBERS[title], WAITING)
    return screen


def move_on(screen, title):
    screen.press(".")
    see_step(screen, NUMBERS[title], WAITING)


def replace(repo, path, old, new):
    assert repo.read(path).count(old) == 1
    repo.write(path, repo.read(path).replace(old, new).encode())


def append(repo, path, line):
    repo.write(path, f"{repo.read(path)}{line}\n".encode())


def faults_of(repo, gate_id):
    return tomllib.loads(repo.read("gatebench.toml"))["gates"][gate_id].get("faults", [])


def quit_and_find_no_edit(screen, repo):
    screen.press("q")
    assert screen.exit_code() == 0
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])
def test_the_whole_tour_plays_and_fits_its_panel(sample, workbench, size):
    screen = open_at(workbench, sample, STEPS[0]["title"], size)
    for number, step in enumerate(STEPS, 1):
        see_step(screen, number, WAITING)
        screen.press("d")
        last_word = step["lesson"].replace("`", "").split()[-1]
        see_step(screen, number, DONE, rf"(?m){re.escape(last_word)} *$")
        screen.press(".")
    screen.see("✓ The end")
    quit_and_find_no_edit(screen, sample)


def test_it_plays_backwards_and_each_step_again_after_a_reset(sample, workbench):
    screen = open_at(workbench, sample, STEPS[-1]["title"])
    for number in range(len(STEPS), 0, -1):
        for key in "x,":
            see_step(screen, number, WAITING)
            screen.press("d")
            see_step(screen, number, DONE)
            screen.press(key)
    quit_and_find_no_edit(screen, sample)


def test_the_dead_gate_is_exposed_mended_and_guarded_by_hand(sample, workbench):
    screen = open_at(workbench, sample, "All green. Can it fail?")
    screen.press("A")
    screen.see(DONE, "1 DEAD", "It prints this, and exits 0")
    move_on(screen, "Dead for months")
    append(sample, POST, "[Seeds](http://seeds.example)")
    screen.see(DONE, "insecure link", "exit 0", "Last changed 8 months ago")
    move_on(screen, "Mend it, and audit again")
    replace(sample, "scripts/check_https.sh", "done", "done || exit 1")
    screen.see("check_https.sh changed")
    screen.press("A")
    screen.see(DONE, r"\+ found +fault")
    move_on(screen, "Keep the fault")
    screen.press("K")
    screen.see(DONE, "✓ holds +fault")
    screen.press("x")
    screen.see(WAITING)
    assert faults_of(sample, "https") == []
    screen.press("K")
    screen.see(DONE)
    quit_and_find_no_edit(screen, sample)


def test_a_surviving_rule_is_killed_by_an_edit_recorded_by_hand(sample, workbench):
    screen = open_at(workbench, sample, "A rule that nothing guards")
    screen.press("M")
    screen.see(DONE, "SURVIVED · no control reached", "rule site", "links to itself")
    move_on(screen, "Break that rule")
    before = sample.read(POST)
    append(sample, POST, "[More](/posts/first-frost.html)")
    screen.see(DONE, "1 REGRESSION")
    move_on(screen, "Record your edit as a fault")
    screen.press("a")
    screen.see("Your edit, cut down")
    screen.press(ENTER)
    screen.see("Now undo the edit")
    sample.write(POST, before.encode())
    screen.see(DONE)
    assert "links to itself" in faults_of(sample, "links")[-1]["expect"]
    move_on(screen, "The fault kills the mutant")
    screen.press("M")
    screen.see(DONE, "5/5 killed")
    quit_and_find_no_edit(screen, sample)


def test_review_catches_a_gate_that_is_gutted_by_hand(sample, workbench):
    screen = open_at(workbench, sample, "An innocent tidy-up", SMALL)
    replace(sample, "scripts/check_drafts.sh", "-e TODO -e FIXME", "-e 'TODO|FIXME'")
    screen.see(DONE, "1 control fails")
    move_on(screen, "Review catches the cover-up")
    config = re.sub(r"\[\[gates.drafts.faults\]\]\n(.*\n){3}", "", sample.read("gatebench.toml"), count=1)
    sample.write("gatebench.toml", config.encode())
    screen.see(DONE, "1 BLOCKED · 12 PASS", "✗ BROKEN +drafts", "LOOSENED +drafts", without="1 control fails")
    assert sample.run("review", "--since", "HEAD").returncode == 1
    quit_and_find_no_edit(screen, sample)


def test_a_sweep_with_a_survivor_is_no_kill(sample, workbench):
    step = 'title = "One"\ntext = "Kill them."\ngate = "links"\nuntil = { outcome = "KILLED" }\n'
    sample.write("ours.toml", f'title = "Ours"\n[[steps]]\n{step}do = [{{ action = "mutate_all" }}]\n')
    screen = workbench(sample, "--tour", "ours.toml")
    screen.see("1 BLOCKED · 12 PASS", WAITING)
    screen.press("d")
    screen.see("1 survived", "SURVIVED · no control reached", "Doing it")


def test_a_stored_audit_does_not_do_a_step(sample, workbench):
    assert sample.run("audit", "https").returncode == 1
    screen = open_at(workbench, sample, "All green. Can it fail?")
    # A new suite has the workbench recall its stored audits.
    append(sample, "gatebench.toml", '[gates.new]\nrun = "test -s app/moon.py"')
    screen.see("13 PASS")
    screen.press("3")
    screen.see("It has no control", WAITING, without="DEAD")
    screen.press("A")
    screen.see(DONE, "1 DEAD")
    screen.press("x")
    screen.see(WAITING, without="DEAD")


def test_what_is_done_ahead_of_its_step_is_undone_or_counts(sample, workbench):
    screen = open_at(workbench, sample, "Dead for months")
    replace(sample, "scripts/check_https.sh", "done", "done || exit 2")
    move_on(screen, "Mend it, and audit again")
    screen.press("d")
    screen.see(DONE, r"\+ found +fault")
    screen.press("K")
    screen.see("✓ holds +fault")
    screen.press(".")
    see_step(screen, NUMBERS["Keep the fault"], DONE)
    quit_and_find_no_edit(screen, sample)


def test_a_skipped_step_is_redone_for_the_one_that_continues_it(sample, workbench):
    screen = open_at(workbench, sample, "Keep the fault")
    screen.see("press K")
    screen.press("K")
    screen.see(DONE)
    assert len(faults_of(sample, "https")) == 1


def test_d_while_the_step_before_is_half_redone_redoes_all_of_it(repo, no_sandbox, workbench, tmp_path):
    go = tmp_path / "go"
    repo.config(f'[gates.slow]\nrun = "until [ -e {go} ]; do sleep 0.05; done; ! grep BAD note"\n')
    repo.write("note", "fine\n")
    repo.write("tour.toml", TOUR_THAT_EDITS_AFTER_AN_AUDIT)
    repo.commit()
    screen = workbench(repo, "--tour", "tour.toml")
    screen.see(WAITING)
    screen.press(".")
    screen.see("Redoing the steps before")
    screen.press("d")
    screen.see("Doing it")
    go.touch()
    screen.see(DONE, "1 REGRESSION")
    quit_and_find_no_edit(screen, repo)


def own_tour(repo, moves, top=""):
    repo.config('[gates.flag]\nrun = "test ! -e bad"\nwatch = false\n')
    step = f'title = "One"\ntext = "Do it."\ngate = "flag"\nuntil = {{ min_faults = 1 }}\ndo = [{moves}]\n'
    repo.write("tour.toml", f'title = "Ours"\n{top}\n[[steps]]\n{step}')
    repo.commit()


@pytest.mark.parametrize(
    ("action", "error"), [("keep", "✗ no audit has found a fault"), ("add_fault", "✗ no fault was found")]
)
def test_a_move_that_has_no_fault_to_save_says_so(repo, workbench, action, error):
    own_tour(repo, f'{{ action = "{action}" }}')
    screen = workbench(repo, "--tour", "tour.toml")
    screen.see(WAITING)
    screen.press("d")
    screen.see(error)
    quit_and_find_no_edit(screen, repo)


def test_a_path_to_restore_must_be_in_the_repository(repo, workbench):
    own_tour(repo, "", 'restore = ["../other"]')
    screen = workbench(repo, "--tour", "tour.toml")
    assert screen.exit_code() == 2
    screen.see("restore: '../other' must")


def test_a_command_that_cannot_start_is_told_and_a_run_bit_is_put_back(repo, workbench):
    script = repo.write("s.sh", "true\n", executable=True)
    repo.config('gates.a.run = "true"\n')
    moves = 'do = [{ run = "chmod -x s.sh" }, { run = "nosuchcommand" }]'
    step = f'title = "One"\ntext = "Do."\ngate = "a"\nuntil = {{ verdict = "REGRESSION" }}\n{moves}\n'
    repo.write("tour.toml", f'title = "T"\nrestore = ["s.sh"]\n[[steps]]\n{step}')
    screen = workbench(repo, "--tour", "tour.toml")
    screen.see("1 PASS", WAITING)
    screen.press("d")
    screen.see("nosuchcommand", without="Doing it")
    screen.press("q")
    assert (screen.exit_code(), script.stat().st_mode & 0o100) == (0, 0o100)


def test_a_step_asks_for_nothing_until_it_has_forgotten_the_earlier_proof(
    sample, workbench, tmp_path, monkeypatch
):
    hold, git = tmp_path / "hold", tmp_path / "bin/git"
    git.parent.mkdir()
    git.write_text(f'#!/bin/sh\nwhile [ -e {hold} ]; do sleep 0.05; done\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", str(git.parent), prepend=":")
    screen = open_at(workbench, sample, "The fault kills the mutant")
    hold.touch()
    try:
        screen.press(".")
        see_step(screen, NUMBERS["An innocent tidy-up"], "Getting ready", without=WAITING)
    finally:
        hold.unlink()
    screen.see(WAITING)
    replace(sample, "scripts/check_drafts.sh", "-e TODO -e FIXME", "-e 'TODO|FIXME'")
    screen.see(DONE, "1 control fails")

"""What people do in the sample: save, mutate, add a fault, and weigh an excuse."""

import re
import tomllib

import pytest

from tests.support import Repo
from tests.terminal import DOWN, ENTER, ESCAPE, LARGE, RIGHT, SMALL, TAB

AS_SHIPPED = "1 BLOCKED · 12 PASS"
both_sizes = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])


def replace(repo, path, old, new):
    assert repo.read(path).count(old) == 1
    repo.write(path, repo.read(path).replace(old, new).encode())


def select(screen, label):
    screen.click(label)
    screen.see(rf"History\]? +{label}")


def runs(repo):
    return [result["gate"] for result in repo.json("history", "--limit", 1000)[1]["results"]]


@both_sizes
def test_a_save_turns_one_gate_red_and_says_why(tmp_path, workbench, size):
    screen = workbench(Repo(tmp_path), "demo", "copy", size=size)
    screen.see(AS_SHIPPED, "watching", "Edit the demo in")
    demo = Repo(tmp_path / "copy")
    before = demo.read("app/clock.py")
    demo.write("app/clock.py", f"{before}STARTED = time.time()\n".encode())
    screen.see(
        "1 REGRESSION · 1 BLOCKED · 11 PASS", r"app/clock.py:\d+ time.time", "because app/clock.py changed"
    )
    demo.write("app/clock.py", before.encode())
    screen.see(AS_SHIPPED)
    screen.press("q")
    assert screen.exit_code() == 0
    assert (len(runs(demo)), runs(demo).count("wall-clock")) == (15, 3)


def test_an_earlier_demo_is_resumed_and_another_folder_is_left_alone(sample, repo, workbench):
    (sample.root / "recorded/feed.xml").unlink()
    workbench(sample, "demo", ".").see("1 UNMEASURABLE")
    screen = workbench(repo, "demo", ".")
    assert screen.exit_code() == 2
    assert [file.name for file in repo.root.iterdir()] == [".git"]


@both_sizes
def test_a_survivor_is_killed_by_a_fault_and_the_gate_can_then_not_die_quietly(sample, workbench, size):
    screen = workbench(sample, size=size)
    screen.see(AS_SHIPPED)
    select(screen, "Every row has its spec")
    screen.press("m")
    screen.see("SURVIVED · no control reached", r"- +return 1", r"\+ +return 0", "1 survived")
    assert sample.git("status", "--porcelain") == ""

    screen.press("a")
    screen.see("A fault for catalog")
    screen.press(f"catalog/plants.csv{TAB}{TAB}okra,Okra{TAB}NEVER PRINTED{ENTER}")
    screen.see("Not saved")
    assert sample.git("status", "--porcelain") == ""
    screen.press(f"\x15DANGLING{ENTER}")
    screen.see("KILLED", without="A fault for catalog|provisional")
    assert sample.git("status", "--porcelain") == " M gatebench.toml\n"

    replace(sample, "scripts/check_catalog.py", "        return 1\n", "        return 0\n")
    screen.see(f"1 control fails · {AS_SHIPPED}")


def test_the_score_outlives_a_restart_and_goes_stale_with_the_gate(sample, workbench):
    screen = workbench(sample)
    screen.see(AS_SHIPPED)
    select(screen, "Posts have title and date")
    screen.press("M")
    score = re.search(r"(\d)/\1 killed", screen.see(r"(\d)/\1 killed", without="provisional"))[0]
    screen.press("q")
    assert screen.exit_code() == 0
    screen = workbench(sample)
    screen.see(AS_SHIPPED, score)
    sample.write("tests/test_header_gate.py", f"{sample.read('tests/test_header_gate.py')}# new\n".encode())
    screen.see("3/6 killed, 3 stale")
    sample.write("scripts/check_headers.py", f"{sample.read('scripts/check_headers.py')}# new\n".encode())
    screen.see(f"stale: {score}")


def test_a_chosen_site_is_the_one_that_is_mutated(sample, workbench):
    screen = workbench(sample)
    screen.see(AS_SHIPPED)
    screen.press("2")
    screen.see("site 1 of")
    screen.press("]m")
    screen.see(r"KILLED(.*\n)+.*site 2 of", "The mutated gate, on the tree broken by", "1/")


def test_prove_exposes_the_vacuous_pass(sample, workbench):
    screen = workbench(sample)
    screen.see(AS_SHIPPED)
    select(screen, "No trailing spaces")
    screen.press("p")
    screen.see("1 control fails", "✗ FAILS +tools? +", "vacuous", "SKIP: tool missing")


def test_a_controls_name_that_its_row_cuts_is_shown_whole(sample, workbench):
    screen = workbench(sample)
    screen.see(AS_SHIPPED)
    select(screen, "Every row has its spec")
    screen.press("3")
    screen.see("has not been run", "check_catalog.py --self-check")


def test_the_inspector_finds_an_unused_marker_and_a_missing_reason(sample, workbench):
    screen = workbench(sample)
    screen.see(AS_SHIPPED)
    screen.press("i/preview")
    screen.see(r"1 of \d+ match", "wall-clock · app/clock.py:12 · 8 months, Test")
    screen.press(f"{ENTER}u")
    screen.see("✓ needed")
    replace(sample, "app/clock.py", "or time.time()", "or 1234")
    screen.see("or 1234", without="✓ needed")
    screen.press("u")
    screen.see("✗ UNUSED")
    screen.press(ESCAPE)
    screen.see("Inspector", without="match")
    replace(sample, "app/clock.py", " a preview has no pinned day, so it shows today", "")
    screen.see("1 violation", "▶ ✗ violation +no-reason +app/clock.py:12")


def test_the_inspector_shows_what_is_new_since_a_ref(sample, workbench):
    sample.write("app/new.py", "x = 1  # gate:allow-magic [/x] it is one\ny = 2  # noqa: E501\n")
    screen = workbench(sample)
    screen.see(AS_SHIPPED)
    screen.press("i")
    screen.see("app/clock.py:12", "■ holding +block +licences")
    screen.press("n")
    screen.see("New since")
    screen.press(ENTER)
    screen.see(
        "since HEAD: 1 added, 0 removed", r"\[/x\] it is one.*not committed", without="app/clock.py:12"
    )
    screen.press("o")
    screen.see("suppression.*app/new.py:2")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["LF", "CRLF"])
def test_a_block_declared_and_lifted_leaves_the_config_as_it_began(sample, workbench, line_end):
    config = sample.root / "gatebench.toml"
    config.write_bytes(began := config.read_bytes().replace(b"\n", line_end))
    clock = sample.read("app/clock.py")
    sample.write("app/clock.py", f"{clock}STARTED = time.time()\n".encode())
    screen = workbench(sample, size=SMALL)
    screen.see("1 REGRESSION · 1 BLOCKED · 11 PASS")
    screen.press("b")
    screen.see("Block wall-clock")
    screen.press(ENTER)
    screen.see("A block needs a reason")
    screen.press(f"Waits on the [ops] team{TAB}{TAB}{ENTER}")
    screen.see(r"expect +app/clock.py:\d+ time.time")
    screen.press(ENTER)
    screen.see("2 BLOCKED · 11 PASS")
    assert tomllib.loads(config.read_text())["blocks"]["wall-clock"]["reason"] == "Waits on the [ops] team"

    sample.write("app/clock.py", clock.encode())
    screen.see("1 STALE_BLOCK · 1 BLOCKED · 11 PASS")
    screen.press("i")
    screen.see("▶ ■ holding", r"▶ +\d+ +\[blocks.licences\]")
    screen.press("l")
    screen.see("This block is not stale")
    screen.press(DOWN)
    screen.see("▶ ◇ stale")
    screen.press("l")
    screen.see(AS_SHIPPED, without="STALE_BLOCK")
    assert config.read_bytes() == began


def test_history_opens_a_past_output_and_plots_readings(sample, workbench):
    replace(sample, "recorded/speed.csv", "home,200,82,910", "home,200,71,575")
    for _ in range(2):
        sample.run("run", "speed")
    sample.git("checkout", ".")
    screen = workbench(sample)
    screen.see(AS_SHIPPED, r"speed is going dark \(burst\)")
    select(screen, "Pages load, and load fast")
    screen.press("4")
    screen.see("Readings over time", "floor", "minimum")
    screen.press("]]")
    screen.see("▶ ~ INCONCLUSIVE .* run", "READING name=home value=71")


def test_the_selection_stays_on_its_gate_when_the_board_sorts(sample, workbench):
    screen = workbench(sample)
    screen.see(AS_SHIPPED)
    screen.press(RIGHT * 2)
    screen.see("History +Every row has its spec")
    (sample.root / "recorded/feed.xml").unlink()
    screen.see("1 UNMEASURABLE", "History +Every row has its spec", "┃ Every row has its spec")
    screen.press("f")
    screen.see("11 passing hidden", "History +Feed links the right posts", without="Every row has")

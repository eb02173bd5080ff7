"""Bad gates and a failing world, in the workbench: no traceback, no orphan, no wrong verdict."""

import shutil
import signal
import sys

import pytest

from tests.running.test_survival import FAMILY, FLOOD, family, flood_suite
from tests.support import is_alive, wait_until
from tests.terminal import ESCAPE, SMALL

HOSTILE = r"[/x] [FAIL] \033c\033]0;title\007\033[2J\377\000\233 end"
# As on a full disk, files can be made but cannot grow.
NO_ROOM = "sh", "-c", 'ulimit -f 4; exec "$@"', "sh"


def test_a_gates_text_stays_text_in_every_view(repo, workbench):
    repo.write("gate.sh", f"printf '{HOSTILE}\\n'\ntest -e x || exit 1  # gate:allow-x [/x] why\n")
    repo.config(
        '[gates.odd]\nlabel = "[/x] [b]label"\nrun = "sh gate.sh"\ncontrols = ["! sh gate.sh [/x]"]\n'
    )
    screen = workbench(repo)
    shown = r"\[/x\] \[FAIL\] .* end"
    screen.see("1 REGRESSION", r"┃ \[/x\] \[b\]label", f"┃ {shown}", f"\n {shown}")
    for key, view in (("p", "✓ holds"), ("m", "KILLED"), ("4", r"\[History\]")):
        screen.press(key)
        screen.see(f"{view}(.*\n)+.*{shown}")
    screen.press("b")
    screen.see(r"or pick +\[/x\] \[FAIL\]")
    screen.press(ESCAPE)
    screen.see("1 REGRESSION", without="or pick")
    screen.press("i")
    screen.see(r"\[/x\] why")
    screen.press("q")
    assert screen.exit_code() == 0
    for sequence in (b"\x1bc", b"\x1b]0;title", b"\0", b"\xff", b"\xc2\x9b"):
        assert sequence not in screen.received


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_a_flood_of_output_is_searched_whole_in_bounded_memory(repo, workbench):
    repo.write("flood.py", FLOOD)
    repo.config(flood_suite())
    screen = workbench(repo)
    screen.see("2 BLOCKED")
    screen.press("/characters cut")
    screen.see(r"\[\.\.\. [\d,]+ characters cut")
    assert screen.peak_megabytes() < 150


def test_a_progress_bar_a_tty_reader_and_a_held_pipe_get_their_verdicts(repo, workbench):
    repo.write("held.sh", FAMILY + "    exit 0\n")
    repo.write(
        "gates.registry",
        r"""
        Bar|printf '%s%%\r' $(seq 99); printf 'done\r\nnext\n'; false
        Tty|read answer < /dev/tty || exit 3
        Held|sh held.sh
        """,
    )
    repo.write(".gitignore", "*.pid\n")
    screen = workbench(repo, size=SMALL)
    screen.see("1 REGRESSION · 1 UNMEASURABLE · 1 PASS", r"\n done *\n next", without="99%")
    wait_until(lambda: not any(map(is_alive, family(repo))))


@pytest.mark.parametrize("ending", ["q", "\x03", "closed", signal.SIGTERM, signal.SIGKILL])
def test_however_it_ends_no_process_is_left(repo, workbench, ending):
    repo.write("gate.sh", FAMILY + "    trap '' TERM; sleep 600\n")
    repo.config('[gates.deaf]\nrun = "sh gate.sh"\ninputs = []\n')
    screen = workbench(repo)
    screen.see("1 running")
    members = family(repo)
    if ending == "closed":
        screen.hang_up()
    elif isinstance(ending, str):
        screen.press(ending)
    else:
        screen.process.send_signal(ending)
    code = screen.exit_code()
    assert (code == 0) == (ending in ("q", "\x03"))
    wait_until(lambda: not any(map(is_alive, members)))


def test_with_the_root_deleted_nothing_passes(repo, workbench):
    repo.config('[gates.fine]\nrun = "true"\n')
    screen = workbench(repo)
    screen.see("1 PASS", "watching")
    shutil.rmtree(repo.root)
    screen.see("NOT WATCHING", without="1 PASS")
    screen.press("mp4i")
    screen.see("Inspector")
    screen.press("q")
    assert screen.exit_code() == 0


def test_a_full_disk_costs_history_and_mutants_and_no_verdict(repo, monkeypatch, workbench):
    monkeypatch.setenv("GATEBENCH_SANDBOX", "copy")  # an overlay would copy nothing
    repo.write("gate.sh", "test ! -e bad || exit 1\n")
    repo.write("large.bin", bytes(100_000))
    repo.config(
        '[gates.flag]\nrun = "sh gate.sh"\n[[gates.flag.faults]]\nname = "bad"\nwrite = { bad = "" }\n'
    )
    screen = workbench(repo, through=NO_ROOM)
    screen.see("1 PASS", r"(?s)the history in.*cannot.*written")  # the path decides where it wraps
    screen.press("m")
    screen.see("no answer", without="KILLED|SURVIVED")
    repo.write("bad", "")
    screen.see("1 REGRESSION")
    screen.press("q")
    assert screen.exit_code() == 0
    assert repo.verdicts() == {"flag": "REGRESSION"}

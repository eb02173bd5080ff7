"""Gates that misbehave, and a world that goes away: no traceback, no orphan, no wrong verdict."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support import GATEBENCH, is_alive, wait_until

# A gate with a deaf child, and one in a process group of its own. Both write down their ids.
FAMILY = """
    sh -c 'trap "" TERM; echo $$ > deaf.pid; exec sleep 600' &
    python3 -c 'import os, time; os.setpgid(0, 0); print(os.getpid()); time.sleep(600)' > apart.pid &
    until [ -s deaf.pid ] && [ -s apart.pid ]; do sleep 0.01; done
    echo $$ > gate.pid
"""
# Sessions can be searched only through /proc.
MEMBERS = ["gate", "deaf", *(["apart"] if sys.platform == "linux" else [])]
# 200 MB of lines, or one line of 10 MB, with the text that a block expects in the middle.
FLOOD = """
    import sys
    piece, times = (b"x" * 99 + b"\\n", 100) if sys.argv[1] == "lines" else (b"x" * 100, 5)
    for text in (b"FIRST", b"row \\x1b[1m12", b"LAST"):
        sys.stdout.buffer.write(text)
        for _ in range(times if text != b"LAST" else 0):
            sys.stdout.buffer.write(piece * 10_000)
    sys.exit(1)
"""


def flood_suite():
    table = '[gates.{0}]\nrun = "python3 flood.py {0}"\n[blocks.{0}]\nreason = "r"\nexpect = "row 12"\n'
    return table.format("lines") + table.format("line")


def family(repo):
    wait_until(lambda: (repo.root / "gate.pid").exists() and repo.read("gate.pid"))
    return [int(repo.read(f"{name}.pid")) for name in MEMBERS]


def start(repo, *arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([GATEBENCH, "run", *arguments], cwd=repo.root, **streams | options)


def on_a_terminal(repo):
    """Starts a run on a new controlling terminal; gives the process and the terminal's other end."""
    ours, theirs = pty.openpty()
    # Tests started by nohup would hand on an ignored SIGHUP.
    login = (
        "import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    )
    process = subprocess.Popen([sys.executable, "-c", login, GATEBENCH, "run"], cwd=repo.root, stdin=theirs)
    os.close(theirs)
    return process, ours


def test_a_flood_of_output_is_searched_whole_in_bounded_memory(repo):
    repo.write("flood.py", FLOOD)
    repo.config(flood_suite())
    # A child's peak starts at its parent's, so a small process stands between this one and the run.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    command = [sys.executable, "-c", measure, GATEBENCH, "run", "--format", "json"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    megabytes = int(done.stderr.split()[-1]) / (1024**2 if sys.platform == "darwin" else 1024)
    assert megabytes < 100
    for gate, size in zip(json.loads(done.stdout)["gates"], (200_000_000, 10_000_000), strict=True):
        head, _, tail = gate["output"].partition(f"\n[... {size + 19 - 128_000:,} characters cut ...]\n")
        assert gate["verdict"] == "BLOCKED"
        assert (head[:5], len(head), tail[-4:], len(tail)) == ("FIRST", 32_000, "LAST", 96_000)


def test_a_progress_bar_shows_its_last_state(repo):
    repo.write("gates.registry", r"Bar|printf '%s%%\r' $(seq 99); printf 'done\r\nnext\n'; false")
    assert repo.json("run")[1]["gates"][0]["output"] == "done\nnext\n"


@pytest.mark.parametrize(("ending", "verdict"), [("exit 0", "PASS"), ("exit 1", "REGRESSION")])
def test_children_that_hold_the_pipe_neither_delay_the_verdict_nor_outlive_it(repo, ending, verdict):
    repo.write("gate.sh", FAMILY + f"    {ending}\n")
    repo.config('[gates.a]\nrun = "sh gate.sh"\n')
    assert repo.verdicts() == {"a": verdict}
    wait_until(lambda: not any(map(is_alive, family(repo))))


def test_a_timeout_is_a_crash_whatever_the_gate_does_about_term(repo):
    repo.config(
        """
        [suite]
        timeout = 1
        jobs = 2
        [gates.deaf]
        run = "trap '' TERM; echo $$ > gate.pid; while :; do sleep 600; done"
        [gates.cheerful]
        run = "trap 'exit 0' TERM; sleep 600 & wait"
        """
    )
    assert repo.verdicts() == {"deaf": "CRASHED", "cheerful": "CRASHED"}
    wait_until(lambda: not is_alive(int(repo.read("gate.pid"))))


def test_a_gate_has_no_input_and_no_terminal(repo):
    repo.write("gates.registry", 'Input|test -z "$(cat)"\nTerminal|! (read answer < /dev/tty)\n')
    process, terminal = on_a_terminal(repo)
    shown = b""
    while b"clean." not in shown and b"failed" not in shown:
        shown += os.read(terminal, 4096)
    assert process.wait() == 0
    os.close(terminal)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda it: it.name)
def test_the_gates_end_with_gatebench(repo, number):
    repo.write("gate.sh", FAMILY + "    wait\n")
    repo.write("gates.registry", "A|sh gate.sh\nB|touch started\n")
    process = start(repo, "-j1")
    members = family(repo)
    process.send_signal(number)
    out, err = process.communicate()
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert (out, err) == ("", "" if number == signal.SIGKILL else f"gatebench: stopped by {number.name}\n")
    wait_until(lambda: not any(map(is_alive, members)))
    assert not (repo.root / "started").exists()


def test_the_gates_end_with_a_closed_terminal(repo):
    repo.write("gate.sh", FAMILY + "    wait\n")
    repo.write("gates.registry", "A|sh gate.sh\n")
    process, terminal = on_a_terminal(repo)
    members = family(repo)
    os.close(terminal)
    assert process.wait() == 128 + signal.SIGHUP
    wait_until(lambda: not any(map(is_alive, members)))


@pytest.mark.parametrize("code", [0, 1])
def test_a_reader_that_leaves_changes_no_verdict(repo, code):
    repo.write("gates.registry", f"A|true\nB|until [ -e left ]; do sleep 0.01; done; exit {code}\n")
    process = start(repo, "-j1")
    assert "PASS" in process.stdout.readline()
    process.stdout.close()
    repo.write("left", "")
    assert (process.stderr.read(), process.wait()) == ("", code)
    process.stderr.close()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("form", ["text", "json"])
def test_a_report_lost_to_a_full_disk_is_exit_2(repo, form):
    repo.write("gates.registry", "A|true\n")
    with open("/dev/full", "w") as full:
        process = start(repo, "--format", form, stdout=full)
    assert "could not write the report: No space left on device" in process.communicate()[1]
    assert process.returncode == 2


def test_a_gate_that_removes_the_root_leaves_no_clean_run(repo):
    repo.write("gates.registry", 'A|rm -rf "$PWD"\nB|true\n')
    code, document = repo.json("run", "-j1")
    assert (code, document["gates"][1]["verdict"]) == (1, "CRASHED")


def test_a_run_that_is_stopped_stores_the_results_that_it_printed(repo):
    repo.write("gates.registry", "Quick|false\nSlow|touch started && sleep 600\n")
    process = start(repo, "-j1")
    wait_until((repo.root / "started").exists)
    process.terminate()
    assert "REGRESSION" in process.communicate()[0]
    assert [result["gate"] for result in repo.json("history")[1]["results"]] == ["quick"]

"""Doubts and audits in the workbench."""

import socket
import tempfile

from tests.audit.gates import site
from tests.terminal import SMALL


def test_one_key_finds_a_fault_and_one_keeps_it(repo, workbench):
    screen = workbench(site(repo, gate="python3 scan.py"), size=SMALL)
    screen.see("1 PASS", "no control: press A")
    screen.press("A")
    screen.see(r"\+ LOREM", "It turns red: pages/planted.md:1 error", "weakness .*empty", "can fail: press K")
    screen.press("KK")
    screen.see("controls ok", "holds")
    assert repo.read("gatebench.toml").count("[[gates.gate.faults]]") == 1


def test_the_palette_audits_all_and_a_dead_gate_stays_so_until_it_changes(repo, workbench):
    site(repo, {"ci.sh": "python3 scan.py; echo done"}, sound="python3 scan.py", dead="sh ci.sh")
    screen = workbench(repo)
    screen.see("2 PASS")
    screen.press("\x10audit all\r")
    screen.see("1 DEAD", "✗ DEAD", "can fail")
    workbench(repo).see("1 DEAD", "can fail")
    repo.write("ci.sh", "python3 scan.py")
    screen.see("2 PASS", "no control: press A", "can fail", without="DEAD")


def test_it_shows_what_an_audit_in_another_terminal_found(repo, workbench):
    screen = workbench(site(repo, gate="python3 scan.py"))
    screen.see("1 PASS")
    repo.run("audit")
    screen.see("can fail: press K")


def test_a_save_is_answered_while_an_audit_is_under_way(repo, workbench, tmp_path):
    waits = f"while test -e pages/planted.md -a ! -e {tmp_path}/go; do sleep 0.05; done"
    site(repo, audited=f"{waits}; python3 scan.py", other="grep -q About pages/about.md")
    repo.config(repo.read("gatebench.toml") + "suite.jobs = 2\n")
    screen = workbench(repo)
    screen.see("2 PASS")
    screen.press("A")
    screen.see("looking for a fault")
    repo.write("pages/about.md", "")
    screen.see("1 REGRESSION", "auditing")


def test_a_doubt_is_on_the_pane_and_in_the_header_until_it_is_accepted(repo, workbench):
    screen = workbench(site(repo, gate="cat pages/news.md; echo '[b]2 failed'"))
    screen.see("1 in doubt", "PASS, doubt", r"it printed a finding: \[b\]2 failed")
    repo.config(repo.read("gatebench.toml") + 'gates.gate.accept = { output = "it counts old runs" }\n')
    screen.see("✓ PASS", without="doubt")
    screen.press("i")
    screen.see("it counts old runs")


def test_auditing_all_keeps_what_is_known_of_a_gate_that_it_passes_over(repo, workbench):
    with socket.socket(socket.AF_UNIX) as server, tempfile.TemporaryDirectory() as folder:
        server.bind(f"{folder}/s")
        server.listen(1000)
        files = {"ask.py": f"import socket\nsocket.socket(socket.AF_UNIX).connect('{folder}/s')\n"}
        site(
            repo,
            files,
            dead={"run": "python3 ask.py; python3 scan.py | cat", "network": True},
            sound="python3 scan.py",
        )
        screen = workbench(repo)
        screen.see("2 PASS", "History +dead")
        screen.press("A")
        screen.see("1 DEAD")
        screen.press("L")
        screen.see("1 DEAD", "1 of 2 proven", without="auditing")

"""`a` records the user's red edit, or finds a fault for a survivor, or at least fills in the form."""

import socket
import tomllib

import pytest

from tests.audit.gates import site
from tests.proving.gates import snapshot
from tests.terminal import ENTER, ESCAPE, SMALL, TAB

THREE_RULES = """
    import os, sys
    from pathlib import Path

    problems = []
    for page in sorted(Path("pages").glob("*.md")):
        if "LOREM" in page.read_text():
            problems.append(f"{page} has filler text")
        if "\\t" in page.read_text():
            problems.append(f"{page} has a tab")
    if "About" not in Path("pages/about.md").read_text():
        problems.append("the page about us has no title")
    print(*problems)
    sys.exit(1 if problems else 0)
"""


def with_one_fault(repo, name, source, run):
    site(repo, {name: source}, gate=run)
    repo.config(f'[gates.gate]\nrun = "{run}"\n[[gates.gate.faults]]\nappend."pages/news.md" = "LOREM"\n')
    return repo


def faults_of(repo):
    return tomllib.loads(repo.read("gatebench.toml"))["gates"]["gate"]["faults"]


def test_three_rules_are_proven_without_typing_a_fault(repo, workbench):
    screen = workbench(site(repo, {"gate.py": THREE_RULES}, gate="python3 gate.py"), size=SMALL)
    screen.see("1 PASS")
    repo.write("pages/about.md", "About us all\n")
    repo.write("pages/news.md", "Fresh\nMore LOREM\nNews\n")
    screen.see("1 REGRESSION")
    pages = snapshot(repo.root / "pages")
    screen.press(f"a{ENTER}")
    screen.see("Saved your edit", without="A fault for")
    assert snapshot(repo.root / "pages") == pages
    [recorded] = faults_of(repo)
    assert recorded["append"] == {"pages/news.md": "More LOREM\n"}
    assert recorded["expect"] == "pages/news.md has filler text"

    repo.git("checkout", "pages")
    screen.see("1 PASS", "controls ok")
    screen.press("A")
    screen.see("found")
    screen.press("K")
    screen.see("Added 2 faults")
    screen.press("M")
    screen.see("4/4 killed")


RED_EDITS = {
    "a dropped line": ("grep -q About pages/about.md", "echo Us > pages/about.md", "replace"),
    "a changed line": ("! grep -r Them pages", "echo Them > pages/about.md", "replace"),
    "a new file": ("! grep -r LOREM pages", "printf 'a\\nLOREM\\n' > pages/new.md", "write"),
    "a deleted file": ("test -e pages/news.md", "rm pages/news.md", "delete"),
    "a run bit": ("test ! -x pages/news.md", "chmod +x pages/news.md", "executable"),
    "line ends": ("! grep -rl \"$(printf '\\r')\" pages", "printf 'News\\r\\n' > pages/news.md", "write"),
    "a gate that reads the config too": ("! git grep 'IPSU[M]'", "echo IPSUM >> pages/news.md", "append"),
}


@pytest.mark.parametrize(("run", "edit", "key"), RED_EDITS.values(), ids=RED_EDITS)
def test_a_recorded_edit_holds_once_it_is_undone(repo, workbench, run, edit, key):
    site(repo, gate=run).git("-c", f"alias.edit=!{edit}", "edit")
    screen = workbench(repo)
    screen.see("1 REGRESSION")
    screen.press("a")
    screen.see("Your edit, cut down")
    screen.press(ENTER)
    screen.see("Saved your edit")
    assert key in faults_of(repo)[0]
    repo.git("checkout", "pages")
    repo.git("clean", "-f", "pages")
    assert (repo.run("run").returncode, repo.run("prove").returncode) == (0, 0)


def test_a_gate_that_is_red_as_committed_gets_the_form(repo, workbench):
    screen = workbench(site(repo, gate="! grep -r News pages"))
    repo.write("pages/about.md", "Us\n")
    screen.see("1 REGRESSION")
    screen.press("a")
    screen.see("it is red without your uncommitted edits too", "From the root")


def test_a_survivor_dies_by_one_key_and_earlier_kills_stay(repo, workbench):
    with_one_fault(repo, "gate.py", THREE_RULES, "python3 gate.py")
    screen = workbench(repo)
    screen.see("1 PASS")
    screen.press("M")
    screen.see("2 survived", "gate.py:9", without="provisional|mutating")
    screen.press("a")
    screen.see("Found: it gives REGRESSION, and kills the mutant", "has a tab")
    screen.press(ENTER)
    screen.see("3/4 killed", without="A fault for|provisional")
    workbench(repo).see("3/4 killed")

    repo.write("gatebench.toml", repo.read("gatebench.toml").replace("LOREM", "LOREM again"))
    screen.see("1/4 killed, 2 stale")


def test_a_survivor_that_a_new_fault_kills_gets_no_second_one(repo, workbench):
    gate = "grep -q LOREM pages/news.md && exit 1\nrc=0\ngrep -q About pages/about.md || rc=1\nexit $rc\n"
    screen = workbench(with_one_fault(repo, "gate.sh", gate, "sh gate.sh"))
    screen.see("1 PASS")
    screen.press("M")
    screen.see("2 survived", without="provisional|mutating")
    screen.press(f"a{ENTER}")
    screen.see("2/3 killed", without="A fault for|provisional")
    screen.press("]a")
    screen.see("kills it already")
    screen.press(ENTER)
    screen.see("3/3 killed")
    assert len(faults_of(repo)) == 2


def test_a_rule_that_no_edit_reaches_gets_a_filled_form_and_the_marker(repo, workbench):
    gate = """
        grep -q LOREM pages/news.md && exit 1
        if [ -n "$STRICT" ]; then
          echo "too strict for $USER"
          exit 1
        fi
    """
    screen = workbench(with_one_fault(repo, "gate.sh", gate, "sh gate.sh"), size=SMALL)
    screen.see("1 PASS")
    screen.press("M")
    screen.see("1 survived", without="provisional|mutating")
    screen.press("a")
    screen.see("No fault was found", "# gate:allow-survivor WHY", "expect +too strict for", "env +STRICT=1")
    screen.press(ENTER)
    screen.see("2/2 killed", without="provisional")
    assert faults_of(repo)[1] == {"name": "with STRICT=1", "expect": "too strict for", "env": {"STRICT": "1"}}


def test_a_gate_that_runs_only_on_request_is_not_searched(repo, workbench):
    screen = workbench(site(repo, gate={"run": "python3 scan.py", "watch": False}))
    screen.see("gate")
    screen.press("a")
    screen.see("it has `watch = false`")
    screen.press(f"{TAB * 7}A{ENTER}")
    screen.see("env: write each as NAME=value")
    screen.press(ESCAPE)
    screen.see("gate", without="A fault for")


@pytest.mark.parametrize(("network", "reason"), [(True, "it has `network"), (False, "the sandbox denied")])
def test_a_gate_that_uses_the_network_is_not_searched(repo, workbench, network, reason):
    with socket.create_server(("127.0.0.1", 0), backlog=500) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        screen = workbench(
            site(repo, gate={"run": f'python3 -c "{connect}"; python3 scan.py', "network": network})
        )
        screen.see("1 PASS")
        screen.press("a")
        screen.see(f"No fault was found: {reason}")

"""The first screen in a repository with CI, and keeping up with CI from the workbench."""

import tomllib

from tests.discovery.projects import WORKFLOW, init, workflow, write_all
from tests.support import Repo
from tests.terminal import SMALL

SCRIPTS = {"check_a.sh": "test -f a.txt\n", "check_b.sh": "test -f a.txt\n", "a.txt": "a\n"}
A, B = "sh check_a.sh", "sh check_b.sh"


def test_the_first_screen_shows_ci_by_job_and_the_board_offers_the_audit(repo, workbench):
    secret = {"name": "[b]Scan[/b] it", "run": "no-such-scan ${{ secrets.KEY }}"}
    write_all(repo, SCRIPTS | workflow("brew install no-such-lint", "no-such-lint", A, B, secret))
    repo.commit()
    screen = workbench(repo, size=SMALL)
    screen.see("ci.yml: main", r"\[x\] check_a", r"\[ \] no-such-lint +no-such-lint is not installed")
    screen.see(r"\[b\]Scan\[/b\]. +it needs the secret KEY")
    screen.press("j j")
    screen.see(r"the\s+1 ticked", "CI gets it with `brew install")
    screen.press("\r")
    screen.see("1 PASS", "3 left to CI", "L audits them all")
    assert tomllib.loads(repo.read("gatebench.toml"))["suite"]["left_out"] == ["check_b", "no-such-lint"]
    screen.press("L")
    screen.see("can fail: press K", without="audits them all")


def test_a_new_step_shows_in_the_header_and_plus_adds_it(repo, workbench):
    init(repo, {"check_a.sh": "test -f a.txt\n", "a.txt": "a\n"} | workflow(A))
    screen = workbench(repo, size=SMALL)
    screen.see("1 PASS")
    write_all(repo, SCRIPTS | workflow(A, B))
    screen.see(r"CI runs 1 check that the suite lacks \(press \+\): check_b")
    assert repo.run("init", "--check").returncode == 1
    screen.press("+")
    screen.see(r"\[x\] check_b")
    screen.press("q+\r")
    screen.see("2 PASS", without="suite lacks")
    assert repo.run("init", "--check").returncode == 0
    repo.write(WORKFLOW, "jobs: [")
    screen.see(r"ci.yml:\d: not valid YAML")


def test_a_clone_below_another_suite_is_offered_its_own_checks(repo, workbench):
    repo.config('gates.outer.run = "touch ran"\n')
    clone = Repo(repo.root / "clone").init()
    clone.write("check_a.py", "import sys\nsys.exit(0)\n")
    screen = workbench(clone)
    screen.see("check_a")
    screen.press("q")
    screen.exit_code()
    assert not (repo.root / "ran").exists()
    assert "outside this repository" in clone.run("run").stderr

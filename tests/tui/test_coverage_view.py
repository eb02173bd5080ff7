"""What gates read: the foot of the Output tab, and the inspector's second view."""

import os
from pathlib import Path

import pytest

from tests.terminal import LARGE, SMALL, WHOLE_ESCAPE


@pytest.fixture(autouse=True)
def tree(repo):
    repo.config('[gates.scan]\nrun = "cat app/*.py app/core/*.py docs/*.md"\n')
    for path in ("app/a.py", "app/core/b.py", "app/core/c.py", "app/[b]forms/d.py", "docs/e.md"):
        repo.write(path, "")
    repo.commit()


def test_the_output_tab_says_what_the_gate_read_by_folder(repo, workbench):
    workbench(repo).see("1 PASS", "read 4 files: app/core/ 2, app/ 1, docs/ 1", "something that it touched")


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_coverage_is_a_view_of_the_inspector_and_follows_the_gates(repo, workbench, size):
    screen = workbench(repo, size=size)
    screen.see("1 PASS")
    screen.press("ic")
    screen.see("4 of 6 tracked files read", r"odd one +app/\[b\]forms/: 0 of 1 .py", r"app/\[b\]forms/d.py")
    repo.config('[gates.scan]\nrun = "cat app/*.py app/*/*.py docs/*.md"\n')
    screen.see("5 of 6 tracked files read", without="odd one")
    screen.press(WHOLE_ESCAPE)
    screen.see("Nothing is excused", without="tracked files read")


def test_a_key_that_the_user_has_taken_stays_theirs(repo, workbench):
    settings = Path(os.environ["GATEBENCH_CONFIG_DIR"], "settings.toml")
    settings.parent.mkdir()
    settings.write_text('[keys]\ninspect = "c"\n')
    screen = workbench(repo)
    screen.see("1 PASS")
    screen.press("c")
    screen.see("Nothing is excused", "(?i)f2 coverage")

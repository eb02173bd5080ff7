"""What each release stored opens whole.

Each folder here is named for a release's commit. That commit wrote its `state` and the theme in its
`config/settings.toml`, and printed `history.json`. Never edit one.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from gatebench.repo.state import state_folder
from tests.support import GATEBENCH
from tests.terminal import Terminal


@pytest.fixture(params=["2abb227"])
def release(request, repo):
    folder = Path(__file__).with_name(request.param)
    shutil.copytree(folder / "repository", repo.root, dirs_exist_ok=True)
    shutil.copytree(folder / "state", state_folder(repo.root))
    shutil.copytree(folder / "config", os.environ["GATEBENCH_CONFIG_DIR"])
    return folder


def test_its_history_and_config_read_as_they_did_and_go_on(repo, release):
    stored = json.loads((release / "history.json").read_text())
    assert len(stored["results"]) == 7
    assert repo.json("history") == (0, stored)
    assert [gate["id"] for gate in repo.json("affected", "check.sh")[1]["gates"]] == ["words", "speed"]
    assert repo.verdicts() == {"words": "PASS", "speed": "PASS", "waiting": "BLOCKED"}
    assert repo.json("history")[1]["results"][3:] == stored["results"]


def test_its_score_theme_and_keys_hold_in_the_workbench(repo, release):
    with Terminal(repo, GATEBENCH) as terminal:
        terminal.see("1 BLOCKED · 2 PASS", "1/2 killed", without="stale|settings.toml|mine.toml")
        terminal.see_style("1 BLOCKED", fg="6fc3e8")
        terminal.click("No bad words")
        terminal.press("\x14")  # ctrl+t, its key for a mutant
        terminal.see("2/2 killed")

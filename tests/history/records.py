"""A past for a repository, written through the store as `run` writes it."""

import json
import subprocess
import time

import pytest

from gatebench.history.store import History
from gatebench.repo.state import state_folder
from gatebench.running.result import Result, Verdict
from tests.support import GATEBENCH

HOUR = 3600
DAY = 24 * HOUR


def result(gate, verdict="PASS", ago=0, **fields):
    defaults = {"reason": "exit 0", "exit_code": 0, "seconds": 0.1, "output": "", "time": time.time() - ago}
    return Result(gate=gate, label=gate, verdict=Verdict(verdict), **defaults | fields)


def record(repo, results, origin="run"):
    History(repo.root, pytest.fail).record(results, origin, None)


def store_file(repo):
    return state_folder(repo.root) / "history.sqlite3"


def declare(repo, *gate_ids):
    repo.config("".join(f'[gates.{json.dumps(gate)}]\nrun = "true"\n' for gate in gate_ids))


def run_with_no_room(repo, *arguments):
    """As on a full disk, even for root: files can be made, and no byte can be written to them."""
    command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", GATEBENCH, *arguments]
    return subprocess.run(command, cwd=repo.root, capture_output=True, text=True)

"""How long a command is said to have taken."""

import asyncio
import os

from gatebench.running import reaper
from gatebench.running.process import run_command


def test_a_command_that_ends_before_gatebench_has_its_next_turn_is_timed_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(reaper, "adopt", lambda pid: os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT))
    result = asyncio.run(run_command("sleep 0.1", tmp_path, dict(os.environ), 60))
    assert result.exit_code == 0
    assert result.seconds >= 0.1

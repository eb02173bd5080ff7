"""A copy stays warm between trials, as in the workbench."""

import asyncio
import os

import pytest

from gatebench.proving.controls import Control
from gatebench.proving.gate_runner import create_runner
from gatebench.proving.trials import run_control
from gatebench.running.job_slots import JobSlots
from gatebench.suite.load import load_suite
from gatebench.trials.session import TrialSession
from tests.proving.gates import copies, declare
from tests.support import create_sleep_command, find_processes


@pytest.fixture(autouse=True)
def use_copies(monkeypatch):
    monkeypatch.setenv("GATEBENCH_SANDBOX", "copy")


def in_warm_copy(repo, work):
    declare(repo, gate={})
    gate = load_suite(repo.root).gates["gate"]

    async def main():
        with TrialSession(repo.root, JobSlots(1), print) as warm:

            async def printed(command):
                answer = await run_control(
                    await create_runner(warm, [gate]), gate, Control("command", command, 0), {}
                )
                return answer.output.split()

            await work(printed)

    asyncio.run(main())
    assert not copies()


def test_a_warm_copy_follows_the_working_tree_and_copies_only_what_changed(repo):
    async def work(printed):
        untouched = await printed("ls -i check.sh")
        status = (repo.root / "data.txt").stat()
        repo.write("data.txt", "FINE\n")
        os.utime(repo.root / "data.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
        assert await printed("cat data.txt") == ["FINE"]
        (repo.root / "data.txt").unlink()
        repo.write("data.txt/inner", "moved\n")
        repo.commit("Moved")
        assert await printed("cat data.txt/inner; git log --format=%s; git status -s") == ["moved", "Moved"]
        assert await printed("ls -i check.sh") == untouched
        assert len(copies()) == 1

    in_warm_copy(repo, work)


def test_a_cancelled_trial_leaves_nothing_for_the_next(repo, backend):
    sleep = create_sleep_command()

    async def work(printed):
        trial = asyncio.create_task(printed(f"echo BAD > data.txt; {sleep}"))
        while not find_processes(sleep):
            await asyncio.sleep(0.01)
        trial.cancel()
        assert await printed("cat data.txt") == ["fine"]

    in_warm_copy(repo, work)

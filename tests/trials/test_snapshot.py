"""Every trial of a job sees the tree as it was when the job began, whatever the user saves meanwhile."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess

import pytest

from gatebench.proving.gate_runner import create_runner
from gatebench.suite.load import load_suite
from gatebench.trials.session import TrialSession
from gatebench.trials.trial import Trial
from tests.audit.gates import site
from tests.proving.gates import declare
from tests.support import GATEBENCH, create_sleep_command, find_processes

pytestmark = pytest.mark.usefixtures("backend")

DESCRIBE_TREE = (
    "find . -name .git -prune -o -printf '%p %y %m %l\\n' | sort; grep -r '' . --exclude-dir .git | sort; "
    "git status --short; git log --format=%s; git branch --show-current"
)
CHANGES = {
    "clean file": "echo new > clean.txt",
    "edited file": "echo new > edited.txt",
    "untracked file": "rm untracked.txt",
    "ignored file": "echo new > .env",
    "atomic save": "sed -i s/old/new/ directory/inner.txt",
    "new file": "echo new > directory/new.txt",
    "new directory": "mkdir -p a/b && echo new > a/b/c",
    "removed directory": "rm -r directory",
    "replaced directory": "rm -r directory && mkdir directory && echo new > directory/new.txt",
    "renamed directory": "mv directory other",
    "mode": "chmod +x clean.txt",
    "link": "ln -sf edited.txt link",
    "commit": "git add -A && git commit -qm Later",
    "branch": "git stash -qu && git checkout -qb other",
}


def run_with_runner(repo, work):
    for name in ("clean.txt", "edited.txt", "directory/inner.txt", ".env"):
        repo.write(name, "old\n")
    (repo.root / "link").symlink_to("clean.txt")
    repo.write(".gitignore", ".env\n")
    declare(repo, gate={})
    repo.commit()
    repo.write("edited.txt", "edited\n")
    repo.write("untracked.txt", "old\n")
    gate = load_suite(repo.root).gates["gate"]

    async def main():
        with TrialSession(repo.root) as session:
            runner = await create_runner(session, [gate])

            async def get_output(command):
                return (await runner.run_trial(Trial(gate, command=command))).result.output

            await work(get_output)

    asyncio.run(main())


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_between_trials_is_not_seen(repo, change):
    async def work(get_output):
        # A copy then has to fetch every file again.
        before = await get_output(f"{DESCRIBE_TREE}; rm -rf ./* .env .git")
        subprocess.run(change, shell=True, cwd=repo.root, check=True)
        assert await get_output(f"{DESCRIBE_TREE}; rm -rf ./* .env .git") == before
        assert await get_output(DESCRIBE_TREE) == before

    run_with_runner(repo, work)


def test_a_change_during_a_trial_is_not_seen(repo):
    sleep = create_sleep_command()

    async def work(get_output):
        trial = asyncio.create_task(get_output(f"{{ {sleep}; }} 2> /dev/null; cat clean.txt; ls directory"))
        is_saved = False
        while not trial.done():
            for pid in find_processes(sleep):
                if not is_saved:
                    repo.write("clean.txt", "new\n")
                    shutil.copy(repo.root / "clean.txt", repo.root / "directory")
                is_saved = True
                os.kill(int(pid), signal.SIGKILL)
            await asyncio.sleep(0.01)
        assert trial.result() == "old\ninner.txt\n"

    run_with_runner(repo, work)


def test_saving_throughout_an_audit_leaves_each_standing_right(repo):
    """The saved text would turn both gates red. A third one shows when the snapshot has been taken."""
    site(
        repo,
        {"state.txt": "fine\n"},
        live="python3 scan.py && ! grep -q BROKEN state.txt",
        dead="python3 scan.py; ! grep -q BROKEN state.txt",
    )
    sleep = create_sleep_command()
    repo.config(f'gates.first = {{ run = "{sleep}; exit 1" }}\n{repo.read("gatebench.toml")}')
    with subprocess.Popen(
        [GATEBENCH, "audit", "--budget", "20"], cwd=repo.root, stdout=subprocess.PIPE, text=True
    ) as audit:
        has_begun = False
        for text in itertools.cycle(("BROKEN LOREM\n", "fine\n")):
            for pid in find_processes(sleep):
                has_begun = True
                os.kill(int(pid), signal.SIGKILL)
            if has_begun:
                for path in ("state.txt", "pages/news.md"):
                    repo.write(path, text)
            if audit.poll() is not None:
                break
        output = audit.stdout.read()
    assert ("PROVEN    live" in output, "DEAD      dead" in output) == (True, True), output

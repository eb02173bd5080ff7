"""Programs to time, each checked for having done its work."""

import os
import shutil
import subprocess
import time

from tests.benchmarks.figures import NotMeasured


def program(name):
    if found := shutil.which(name):
        return found
    raise NotMeasured(f"{name} is not on PATH")


def timed(repo, *command, prints="", times=1, env=None):
    """The seconds that a command takes. It must exit 0, and print `prints` at least so many times."""
    started = time.perf_counter()
    done = subprocess.run(
        command,
        cwd=repo.root,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    seconds = time.perf_counter() - started
    output = done.stdout.decode(errors="replace")
    if done.returncode or output.count(prints) < times:
        name = os.path.basename(command[0])
        count = f"printed '{prints}' {output.count(prints)} times of {times}"
        raise NotMeasured(f"{name} exited {done.returncode} and {count}\n{output[-2000:]}")
    return seconds

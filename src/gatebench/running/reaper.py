"""Ends everything that a command started: when it is done, and even if gatebench itself is killed."""

import asyncio
import atexit
import contextlib
import functools
import os
import signal
import subprocess
import time

GRACE_SECONDS = 1.0

# The guard is a shell that outlives gatebench. Each line of its input lists the process groups now running.
# The input closes when gatebench dies, however that happens. The guard then ends the groups last listed,
# and the other groups of their sessions, which it finds as `_groups_of` does.
_GUARD = """
while read -r latest; do groups=$latest; done
[ -n "$groups" ] || exit 0
for stat in /proc/[0-9]*/stat; do
  read -r line <"$stat" || continue
  set -- ${line##*") "}
  case " $groups " in *" -$4 "*) groups="$groups -$3" ;; esac
done
kill -s TERM -- $groups; sleep 0.5; kill -s KILL -- $groups
"""
# The session leader of each command that is running.
_leaders: set[int] = set()


@functools.cache
def _guard() -> subprocess.Popen[bytes]:
    guard = subprocess.Popen(
        ["/bin/sh", "-c", _GUARD],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        bufsize=0,
        start_new_session=True,
    )
    atexit.register(guard.communicate)
    return guard


def _update_guard() -> None:
    pipe = _guard().stdin
    assert pipe is not None
    with contextlib.suppress(BrokenPipeError):
        pipe.write(" ".join(f"-{group}" for group in _leaders).encode() + b"\n")


def start_guard() -> None:
    """Call this before a command starts, so that the guard is already there to adopt it."""
    _guard()


def adopt(leader: int) -> None:
    """Have the guard end this process and its session, should gatebench die."""
    _leaders.add(leader)
    _update_guard()


async def end_all(leader: int) -> None:
    """End a command's whole session: with SIGTERM, and then SIGKILL for what outlasts the grace."""
    deadline = time.monotonic() + GRACE_SECONDS
    pause = 0.001
    left = _signal_all(leader, signal.SIGTERM)
    try:
        while left and time.monotonic() < deadline:
            await asyncio.sleep(pause)
            pause = min(pause * 2, 0.05)
            left = _signal_all(leader, 0)  # signal 0 only asks whether a process is there
    finally:
        if left:
            _signal_all(leader, signal.SIGKILL)
        # A process that forked and exited during the search has left its child in this group.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
        _leaders.discard(leader)
        _update_guard()


def _signal_all(leader: int, number: int) -> bool:
    """Send a signal to each process group of the session. Returns whether there was any."""
    signalled = False
    for group in _groups_of(leader):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            signalled = True
    return signalled


def _groups_of(leader: int) -> set[int]:
    """The live process groups of a session: `timeout` and `set -m` make groups of their own.

    Without Linux's /proc, only the leader's own group is known.
    """
    if not os.path.isdir("/proc/self"):
        return {leader}
    groups = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.getsid(int(name)) == leader:
                with open(f"/proc/{name}/stat", "rb") as stat:
                    state, _, group = stat.read().rpartition(b")")[2].split()[:3]
                if state != b"Z":  # a zombie has ended already
                    groups.add(int(group))
        except OSError, ValueError:
            continue
    return groups

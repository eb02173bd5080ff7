"""Creates and removes the private temporary directories in which trials keep their files."""

import contextlib
import fcntl
import os
import stat
import subprocess
from pathlib import Path
lazy import shutil
lazy import tempfile

from gatebench.limits import MEGABYTE
from gatebench.repo.files import entries_of
from gatebench.trials.backend import SandboxError

_PREFIX = "gatebench-copy-"
# With less than this free, a command may have failed for lack of space.
_MIN_FREE_BYTES = MEGABYTE
# A shell that outlives gatebench, whose input closes when gatebench ends in any way. If the directory is
# still there, gatebench was killed. The pause lets the supervisors kill the commands that run in it.
_CLEANER = """
read -r _
[ -e "$DIRECTORY" ] || exit 0
sleep 0.7; chmod -R u+rwx "$DIRECTORY"; rm -rf "$DIRECTORY"
"""


class ScratchError(SandboxError):
    """The scratch directory is full, or cannot be written."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"the scratch directory {get_scratch_base()} cannot be used: {cause}; "
            "free some space, or set GATEBENCH_SCRATCH_DIR"
        )


def get_scratch_base() -> Path:
    """Return the directory in which scratch directories are created."""
    return Path(os.environ.get("GATEBENCH_SCRATCH_DIR") or tempfile.gettempdir()).resolve()


def has_free_space(path: Path) -> bool:
    return shutil.disk_usage(path).free >= _MIN_FREE_BYTES


class ScratchDirectory:
    """A new private directory. It is locked while its process lives, and removed even if that is killed."""

    def __init__(self) -> None:
        base = get_scratch_base()
        base.mkdir(parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=base))
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._cleaner = subprocess.Popen(
            ["/bin/sh", "-c", _CLEANER],
            env={"DIRECTORY": str(self.path), "PATH": os.environ.get("PATH", os.defpath)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )

    def create_subdirectory(self) -> Path:
        """Create an empty directory with a new, short name, and return its path."""
        return Path(tempfile.mkdtemp(prefix="", dir=self.path))

    def close(self) -> None:
        with contextlib.suppress(OSError):  # the cleaner tries again
            remove(str(self.path))
        os.close(self._lock)
        self._cleaner.communicate()


def remove_abandoned() -> None:
    """Remove the scratch directories of processes that were killed along with their cleaners."""
    for entry in entries_of(get_scratch_base()):
        if entry.name.startswith(_PREFIX):
            with contextlib.suppress(OSError):
                _remove_if_abandoned(entry.path)


def _remove_if_abandoned(path: str) -> None:
    """Raises OSError if the directory is locked, and so still in use."""
    directory = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        # An empty one may be a moment old, and about to be locked.
        if os.fstat(directory).st_uid == os.geteuid() and os.listdir(directory):
            fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove(path)
    finally:
        os.close(directory)


def remove(path: str) -> None:
    """Remove a file, a link or a whole directory. No link is followed."""
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except OSError, RecursionError:
        # A control may have left a directory read-only, or deeper than Python can follow.
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
        if subprocess.run(["rm", "-rf", path], capture_output=True).returncode:
            raise OSError(f"{path} could not be removed") from None

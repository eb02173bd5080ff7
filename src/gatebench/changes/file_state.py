"""What the watcher remembers of one path, in order to tell later whether it has changed."""

import hashlib
import os
import stat
import time
from typing import NamedTuple

from gatebench.changes.change import Change, ChangeKind
from gatebench.limits import MEGABYTE

_LARGEST_HASHED = 8 * MEGABYTE
# Some file systems keep times to two seconds: until then, equal times do not prove equal bytes.
CLOCK_GRAIN_SECONDS = 2.0


class FileState(NamedTuple):
    """A file, link or folder as it was last seen."""

    mode: int
    # See `stamp_from`.
    stamp: int
    ctime: float
    # These two are as in `Change`.
    ignored: bool
    volatile_name: str
    # See `content_key`. None if it has not been read.
    content: bytes | None
    # It was older than the clock's grain, so any later write must change its stamp.
    stamp_is_reliable: bool

    def change(self, path: str, how: ChangeKind, when: float) -> Change:
        return Change(path, how, self.ignored, when, self.volatile_name, stat.S_ISLNK(self.mode))


def time_of_write(old: FileState | None, status: os.stat_result) -> float:
    """When the path came to differ. A file that is being emptied at this moment still has its old times."""
    if old and status.st_size == 0 and status.st_ctime == old.ctime:
        return time.time()
    return status.st_ctime


def stamp_from(status: os.stat_result) -> int:
    """Size, times and inode, folded into one number to keep a large tree small."""
    # A folder's own times say only that something in it has changed, and that is reported by name.
    if stat.S_ISDIR(status.st_mode):
        return 0
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def content_key(file: str, status: os.stat_result) -> bytes | None:
    """A link's target, or a hash of a file's bytes. None for anything else, or if too large or unreadable."""
    try:
        if stat.S_ISLNK(status.st_mode):
            return os.fsencode(os.readlink(file))
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_HASHED:
            with open(file, "rb", buffering=0) as stream:
                return hashlib.blake2b(stream.read(), digest_size=12).digest()
    except OSError:
        pass
    return None


def change_between(path: str, old: FileState | None, new: FileState, when: float) -> Change | None:
    """How a path has changed, or None if it is known to hold the same as before."""
    if old is None:
        return new.change(path, "was created", when)
    if stat.S_ISLNK(old.mode) and (old.mode, old.content) != (new.mode, new.content):
        # It is reported as a link even if it is one no longer: what lay behind it has changed too.
        return old._replace(ignored=new.ignored).change(path, "changed its mode or target", when)
    if old.mode != new.mode:
        return new.change(path, "changed its mode or target", when)
    if new.content is None or new.content != old.content:
        return new.change(path, "changed", when)
    return None

"""The ways in which a command can use a path, and what each makes it depend on.

Each use is one bit. A **fingerprint** is a number that changes when the path does, as far as those uses show.
"""

import os
import stat
from hashlib import blake2b

# It opened a file to read it.
OPENED = 1
# It asked for a file's size and times, with `stat`.
LOOKED_AT = 2
# It learnt only whether the path is there, and its mode. So it is with any folder, and any absent path.
LOOKED_FOR = 4
LISTED = 8
# A Python listed the folder, most often to import from it. Its own bytecode cache is nothing to it.
LISTED_BY_PYTHON = 16
FOLLOWED = 32
STARTED = 64
# It created, changed or removed the path, or did so for a while.
WROTE = 128
# Its writes neither replaced the file nor depended on it: it added to a log, say.
APPENDED = 256
# A tool looked at the file and read a cache, where it may have found what the file holds.
READ_THROUGH_CACHE = 512
# It wrote the path, which was absent before and is so again.
TEMPORARY = 1024
# It wrote the file, which has the same bytes and mode as before.
KEPT_ITS_BYTES = 2048

ANY_LISTING = LISTED | LISTED_BY_PYTHON
# The uses for which it matters when a file is edited.
SEES_EDITS = OPENED | LOOKED_AT | STARTED
ANY_READING = SEES_EDITS | LOOKED_FOR | ANY_LISTING | FOLLOWED

BYTECODE_CACHE = "__pycache__"
# How the name of the file starts in which gatebench's Python hook reports. That is not the gate's doing.
HOOK_REPORT = "gatebench-reads-"
ABSENT = 0
# Two reasons why a gate may depend on more than paths. They outrank the others.
USES_THE_NETWORK = "it uses the network"
USES_A_SERVER = "it talks to a server"

# What a folder holds: each name, with "/" for a folder, "@" for a link, and "" for anything else.
Listing = dict[bytes, bytes]


def status_of(path: bytes | str) -> os.stat_result | None:
    """A link's own status, and not its target's. None where there is nothing to see."""
    try:
        return os.lstat(path)
    except OSError:
        return None


def listing_of(folder: bytes) -> Listing:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: _kind_of_entry(entry) for entry in entries}
    except OSError:
        return {}


def _kind_of_entry(entry: os.DirEntry[bytes]) -> bytes:
    if entry.is_symlink():
        return b"@"
    return b"/" if entry.is_dir() else b""


def kind_of(status: os.stat_result) -> bytes:
    """As a `Listing` has it."""
    if stat.S_ISLNK(status.st_mode):
        return b"@"
    return b"/" if stat.S_ISDIR(status.st_mode) else b""


def stamp(status: os.stat_result) -> int:
    """A number that any write to the file changes."""
    return hash((status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def fingerprint(uses: int, status: os.stat_result | None, listing: Listing | None) -> int:
    """`listing` is needed for a folder that was listed."""
    if status is None:
        return ABSENT
    if listing is not None and uses & ANY_LISTING:
        left_out = b"" if uses & LISTED else BYTECODE_CACHE.encode()
        names = b"\0".join(sorted(name + kind for name, kind in listing.items() if name != left_out))
        return hash((status.st_mode, int.from_bytes(blake2b(names, digest_size=8).digest())))
    if stat.S_ISDIR(status.st_mode) or (not uses & (SEES_EDITS | WROTE) and not stat.S_ISLNK(status.st_mode)):
        return hash((status.st_mode, status.st_uid))
    return stamp(status)


def fingerprint_now(path: str, uses: int) -> int:
    listing = listing_of(os.fsencode(path)) if uses & ANY_LISTING else None
    return fingerprint(uses, status_of(path), listing)

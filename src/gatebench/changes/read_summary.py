"""Says in one line what a gate read, by folder."""

from collections import Counter

from gatebench.running.result import Reads
from gatebench.syscalls import uses
from gatebench.text import counted, listed

_MOST_FOLDERS = 4


def describe_reads(reads: Reads) -> str | None:
    """None if nothing was seen, as opposed to the gate having read nothing."""
    if reads.trace is None and reads.unknowable:
        return None
    files = reads.files_read
    words = "read no file of the repository"
    if files:
        counts = [f"{folder} {count}" for folder, count in _by_folder(files).most_common()]
        words = f"read {counted(len(files), 'file')}: {listed(counts, _MOST_FOLDERS)}"
    if reads.trace:
        if looked_at := set(reads.trace.used_in_root(uses.LOOKED_AT)).difference(files):
            words += f"; looked at {len(looked_at)}"
        if folders := reads.trace.used_in_root(uses.ANY_LISTING):
            words += f"; listed {counted(len(folders), 'folder')}"
    return words


def _by_folder(files: list[str]) -> Counter[str]:
    """By the first two folders of each path, or by the first alone if that makes too many."""
    parents = Counter(path.rpartition("/")[0] or "." for path in files)
    for depth in (2, 1):
        counts: Counter[str] = Counter()
        for parent, count in parents.items():
            counts["/".join(parent.split("/")[:depth]) + "/"] += count
        if len(counts) <= _MOST_FOLDERS:
            break
    return counts

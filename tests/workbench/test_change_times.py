"""When the watcher says that a change was made. That decides which gate's run is taken to have made it."""

import os
import time

from gatebench.changes.declared import WatchedPaths
from gatebench.changes.tree import TreeScanner


def test_a_file_that_is_caught_being_emptied_is_not_dated_by_the_write_before(repo, monkeypatch):
    file = repo.write("note", "first")
    scanner = TreeScanner(repo.root, WatchedPaths())
    scanner.scan()
    before, emptied_at = file.stat(), time.time()
    file.write_text("")
    # What Linux shows part of the way through: the new size, with the old times.
    times = {name: getattr(before, name) for name in ("st_ctime", "st_ctime_ns", "st_mtime_ns")}
    half_done = os.stat_result((*before[:6], 0, *before[7:]), times)
    monkeypatch.setattr(scanner, "_status", lambda path: half_done)
    (change,) = scanner.look_at(["note"]).changes
    assert change.time >= emptied_at

"""Tells whether a command opens git's index. If not, staging an edit, which rewrites it, is wasted."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from gatebench.trials import inotify
from gatebench.trials.workspace import Workspace

# The watches that are in use, each with whether it has had an event.
_has_event: dict[int, bool] = {}
_lock = threading.Lock()


class IndexUse:
    """What a command has done with the indexes of its workspace. If that is unknown, it has opened them."""

    was_opened = True


@cache
def _get_inotify() -> inotify.Inotify:
    return inotify.Inotify()


@contextmanager
def watch_indexes(workspace: Workspace) -> Iterator[IndexUse]:
    """Yield an object that says, once the block has ended, whether any index was opened during it."""
    use, watches = IndexUse(), []
    indexes = [workspace.visible_top / prefix / ".git/index" for prefix in workspace.snapshot.prefixes]
    with _lock, suppress(OSError):
        for index in indexes if sys.platform == "linux" else ():
            watches.append(_get_inotify().add_watch(index, inotify.OPEN))
            _has_event[watches[-1]] = False
    try:
        yield use
    finally:
        with _lock:
            for watch, mask, _ in _get_inotify().read_events() if watches else ():
                affected = list(_has_event) if mask & inotify.OVERFLOW else _has_event.keys() & {watch}
                _has_event.update(dict.fromkeys(affected, True))
            events = [_has_event.pop(watch, True) for watch in watches]
            use.was_opened = any(events) or len(watches) < len(indexes)
            for watch in watches:
                _get_inotify().remove_watch(watch)

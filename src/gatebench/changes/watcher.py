"""Turns file events into net changes, on a thread of its own.

Events only say where to look. Everything is looked at again whenever events may have been lost.
"""

import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from gatebench.changes import events
from gatebench.changes.change import GIT_INDEX, GIT_SETTINGS, ChangeBatch
from gatebench.changes.declared import WatchedPaths
from gatebench.changes.git_state import GitState
from gatebench.changes.link_follower import LinkFollower
from gatebench.changes.outside import OutsidePoller
from gatebench.changes.trace_poller import TracePoller
from gatebench.changes.tree import TreeScanner
from gatebench.errors import UserError
from gatebench.running.trace import Trace

# With nothing else to do, git's files and the root are looked at only this often.
_IDLE_SECONDS = 0.2
# A file that has gone, is new or is empty is often half of a save.
_SETTLE_SECONDS = 0.04
_POLL_SECONDS = 0.3
# Past this many events at once, the system's queue may have overflowed.
_FLOOD = 1000
# A folder that has just gone, or a name that is not UTF-8, is usually over by the next try.
_FAILURES_BEFORE_POLLING = 5


class WatchStatus(Struct, frozen=True):
    """How well the watcher can see."""

    # Why it polls, if it does.
    polling: str | None = None
    # Why it sees nothing, if so.
    blind: str | None = None
    unreadable: frozenset[str] = frozenset()
    # Ignored folders, and places outside the root, that are watched only in part.
    too_large: frozenset[str] = frozenset()


class _FollowRequest(Struct, frozen=True):
    watched: WatchedPaths
    since: float
    gate_id: str
    trace: Trace | None


class Watcher:
    """Watches a root. Both callbacks run on its thread, and the first `on_status` means that it has begun."""

    def __init__(
        self,
        root: Path,
        poll: bool,
        on_changes: Callable[[ChangeBatch], None],
        on_status: Callable[[WatchStatus], None],
    ) -> None:
        self._root = root
        self._on_changes = on_changes
        self._on_status = on_status
        self._scanner = TreeScanner(root, WatchedPaths())
        self._links = LinkFollower(self._scanner)
        self._outside = OutsidePoller(root)
        self._traced = TracePoller(root)
        # None until the first scan is done.
        self._git: GitState | None = None
        self._why_polling = "--poll was given" if poll else events.why_poll(root)
        self._status: WatchStatus | None = None
        # Other threads append to these two, and the watcher's thread takes from their front.
        self._follow_requests: list[_FollowRequest] = []
        self._rescan_requests: list[Callable[[], None]] = []
        self._next_poll = 0.0
        self._next_outside_poll = 0.0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    @property
    def commit(self) -> str | None:
        """HEAD, as last seen."""
        return self._git.commit if self._git else None

    def start(self, watched: WatchedPaths) -> None:
        self._scanner.watched = watched
        self._thread.start()

    def follow(
        self, watched: WatchedPaths, since: float, gate_id: str = "", trace: Trace | None = None
    ) -> None:
        """Replace what is watched. A file that comes into view is reported if written after `since`.

        So is anything that has changed out of view since a gate's new `trace` was made.
        """
        self._follow_requests.append(_FollowRequest(watched, since, gate_id, trace))

    def look_again(self, when_done: Callable[[], None]) -> None:
        """Ask for a scan of everything. `when_done` is called once its changes have been delivered."""
        self._rescan_requests.append(when_done)

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        try:
            self._watch()
        except Exception as error:
            self._set_status(WatchStatus(blind=f"the watcher has stopped: {error!r}"))
            raise

    def _watch(self) -> None:
        failures = 0
        while not self._stop.is_set():
            try:
                self._catch_up()
                if self._why_polling:
                    self._stop.wait(events.TICK_MS / 1000)
                    self._tick(poll=True)
                elif error := self._listen():
                    failures += 1
                    if failures >= _FAILURES_BEFORE_POLLING:
                        self._why_polling = events.explained(error)
                    self._rescan()
                else:
                    failures = 0
            except (UserError, OSError) as error:
                self._go_blind(error)
                self._stop.wait(_POLL_SECONDS)

    def _catch_up(self) -> None:
        """Make the first scan, or find what was missed while blind."""
        os.listdir(self._root)  # raises if the root is gone or unreadable
        if self._git is None:
            git = GitState(self._root)
            self._links.follow_anew(self._scanner.scan(report_since=math.inf))
            self._scanner.hash_some(0.05)
            self._poll_outside(report_since=math.inf)
            self._git = git
        elif self._status and self._status.blind:
            self._rescan()
        self._update_status()

    def _go_blind(self, error: Exception) -> None:
        why = str(error) if os.path.isdir(self._root) else f"{self._root} is gone"
        self._set_status(WatchStatus(self._why_polling, blind=why))
        # Those who wait for a scan must not wait for ever.
        while self._rescan_requests:
            self._rescan_requests.pop(0)()

    def _listen(self) -> Exception | None:
        """Handle events until the watches must be set anew. Returns the error, if they could not be set."""
        is_recursive = events.watches_recursively()
        readable = self._readable_folders(is_recursive)
        watchable = list(filter(_is_utf8, readable))
        if not watchable:
            return OSError("the root's name is not UTF-8")
        root_inode = self._root.stat().st_ino
        layout_version = self._scanner.layout_version
        has_begun = False
        rests_until = 0.0
        with closing(events.changed_paths(watchable, self._stop)) as batches:
            while True:
                try:
                    named = {path[len(str(self._root)) + 1 :].rstrip("/") for path in next(batches)}
                except StopIteration:
                    return None
                except (OSError, RuntimeError) as error:
                    return None if has_begun else error
                paths = set(filter(self._scanner.is_in_view, named))
                if not (paths or self._has_other_work()) and time.monotonic() < rests_until:
                    continue
                rests_until = time.monotonic() + _IDLE_SECONDS
                # A folder made anew under its old name has lost its watch, and may hold anything.
                remade = any(not path or f"{path}/" in self._scanner.folders for path in paths)
                may_have_lost_events = not has_begun or (is_recursive and remade) or len(named) > _FLOOD
                if may_have_lost_events:
                    self._rescan()
                else:
                    self._look_at(paths - {""})
                has_begun = True
                # A folder whose name is not UTF-8 cannot be watched, so polling must cover it.
                self._tick(poll=len(watchable) < len(readable))
                has_other_folders = remade or self._scanner.layout_version != layout_version
                if (has_other_folders and not is_recursive) or self._root.stat().st_ino != root_inode:
                    return None

    def _readable_folders(self, is_recursive: bool) -> list[str]:
        """The absolute paths of the folders that need a watch, and can be read."""
        folders = [""] if is_recursive else list(self._scanner.folders)
        places = [f"{self._root}/{folder}" for folder in folders]
        return [place for place in places if os.access(place, os.R_OK | os.X_OK)]

    def _has_other_work(self) -> bool:
        return bool(self._follow_requests or self._rescan_requests or self._scanner.has_files_to_hash())

    def _look_at(self, paths: set[str]) -> None:
        if any(map(self._may_be_half_a_save, paths)):
            self._stop.wait(_SETTLE_SECONDS)
        if any(map(_is_ignore_file, paths)):
            self._rescan()
        else:
            self._deliver(self._links.complete(self._scanner.look_at(paths)))

    def _may_be_half_a_save(self, path: str) -> bool:
        try:
            return os.lstat(f"{self._root}/{path}").st_size == 0 or not self._scanner.has_seen(path)
        except OSError:
            return self._scanner.has_seen(path)

    def _tick(self, poll: bool) -> None:
        """Do all that no file event asks for: look at git's state, serve requests, and poll."""
        assert self._git is not None
        if changes := self._git.changes():
            self._deliver(ChangeBatch(changes))
            if any(change.path in (GIT_INDEX, GIT_SETTINGS) for change in changes):
                self._rescan()  # a file added by force is no longer ignored
        if self._follow_requests:
            self._serve_follow_requests()
        has_outside_paths = self._links.outside_paths or self._traced.has_paths
        if has_outside_paths and time.monotonic() >= self._next_outside_poll:
            self._poll_outside()
        if self._rescan_requests:
            self._serve_rescan_requests()
        if poll and time.monotonic() >= self._next_poll:
            self._poll_tree()
        self._update_status()
        self._scanner.hash_some(0.01)

    def _serve_follow_requests(self) -> None:
        """The latest request says what is watched, and the earliest time what is reported."""
        requests = self._follow_requests[:]
        del self._follow_requests[: len(requests)]
        folders = self._scanner.folders
        unwatched = [self._traced.adopt(each.gate_id, each.trace, folders) for each in requests if each.trace]
        self._scanner.watched = requests[-1].watched
        report_since = min(request.since for request in requests)
        batch = self._links.follow_anew(ChangeBatch(), report_since)
        for fingerprints in unwatched:
            batch.changes += self._traced.changes_from(fingerprints)
        self._deliver(batch)
        self._poll_outside(report_since)

    def _serve_rescan_requests(self) -> None:
        """A request that arrives during the scan waits for the next one."""
        requests = self._rescan_requests[:]
        self._rescan()
        self._poll_outside()
        del self._rescan_requests[: len(requests)]
        for when_done in requests:
            when_done()

    def _poll_tree(self) -> None:
        started = time.monotonic()
        os.listdir(self._root)  # as in `_rescan`
        batch = self._links.complete(self._scanner.scan(ask_git=False))
        self._deliver(batch)
        if any(_is_ignore_file(change.path) for change in batch.changes):
            self._rescan()
        # A large tree is polled less often, so that polling takes a fifth of one core at most.
        self._next_poll = time.monotonic() + max(_POLL_SECONDS, 4 * (time.monotonic() - started))

    def _poll_outside(self, report_since: float = 0.0) -> None:
        started = time.monotonic()
        changes = self._outside.changes(self._links.outside_paths, report_since) + self._traced.changes()
        self._deliver(ChangeBatch(changes))
        # This goes on even where events work, so it takes a hundredth of one core at most.
        self._next_outside_poll = time.monotonic() + max(_POLL_SECONDS, 100 * (time.monotonic() - started))

    def _rescan(self) -> None:
        os.listdir(self._root)  # raises if the root is gone, which a scan would take for deleted files
        self._deliver(self._links.follow_anew(self._scanner.scan()))

    def _deliver(self, batch: ChangeBatch) -> None:
        if batch.changes or batch.rewrites:
            self._on_changes(batch)

    def _update_status(self) -> None:
        unreadable = frozenset(self._scanner.unreadable)
        too_large = frozenset(self._scanner.too_large | self._outside.too_large)
        self._set_status(WatchStatus(self._why_polling, unreadable=unreadable, too_large=too_large))

    def _set_status(self, status: WatchStatus) -> None:
        if status != self._status:
            self._status = status
            self._on_status(status)


def _is_ignore_file(path: str) -> bool:
    return os.path.basename(path) == ".gitignore"


def _is_utf8(path: str) -> bool:
    return path.encode(errors="replace").decode() == path

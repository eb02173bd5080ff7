"""A pool of copies. Restoring a used copy is far quicker than making a new one."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from gatebench.errors import UserError
from gatebench.trials.copy_entries import CopyPlan
from gatebench.trials.copy_workspace import CopyWorkspace
from gatebench.trials.scratch_directory import ScratchDirectory, remove
from gatebench.trials.snapshot import Snapshot
from gatebench.trials.workspace import Access, Workspace


class CopyPool:
    """Lends out copies of one repository. It makes a new one whenever none is idle."""

    def __init__(self, scratch: ScratchDirectory) -> None:
        self._scratch = scratch
        # Each idle copy, with the plan and the key of its last use.
        self._idle: dict[CopyWorkspace, tuple[CopyPlan, str]] = {}
        # Every copy, with the event that stops the thread that is working on it.
        self._stops: dict[CopyWorkspace, threading.Event] = {}

    def close(self) -> None:
        """Remove every copy, those in use too."""
        stops = self._stops
        self._stops, self._idle = {}, {}
        for stop in stops.values():
            stop.set()
        if stops:
            with ThreadPoolExecutor() as threads:  # removal mostly waits for the disk
                list(threads.map(_remove_copy, stops))

    @asynccontextmanager
    async def borrow(
        self,
        snapshot: Snapshot,
        plan: CopyPlan,
        access: Access,
        prepare: Callable[[Workspace], None],
        *,
        kept_caches: Collection[str] = (),
        cache_key: str = "",
    ) -> AsyncIterator[CopyWorkspace]:
        """Yield a copy that matches `plan`, once a thread has called `prepare` on it.

        A copy that was last borrowed with the same `cache_key` is preferred, as its caches are of use.
        """
        if self._idle:
            copy = max(
                self._idle, key=lambda one: (self._idle[one][0] is plan, self._idle[one][1] == cache_key)
            )
            del self._idle[copy]
        else:
            copy = CopyWorkspace(snapshot, self._scratch.create_subdirectory())
        stop = self._take_over(copy)

        def restore_and_prepare() -> None:
            with copy.lock:
                # The thread of a cancelled borrower can get here late, when the copy is someone else's.
                if not stop.is_set():
                    copy.restore(snapshot, plan, stop)
                if not stop.is_set():
                    copy.access = access
                    copy.begin_trial(kept_caches)
                    prepare(copy)

        try:
            await asyncio.to_thread(restore_and_prepare)
            _cancel_if_closed(stop)
            yield copy
            _cancel_if_closed(stop)
        finally:
            if copy in self._stops:
                # It is restored in the background, so that its next use starts at once.
                arguments = (copy, snapshot, plan, self._take_over(copy))
                threading.Thread(target=_restore_copy, args=arguments, daemon=True).start()
                self._idle[copy] = plan, cache_key

    def _take_over(self, copy: CopyWorkspace) -> threading.Event:
        """Stop the thread that is working on the copy, and return the event that will stop the next one."""
        if copy in self._stops:
            self._stops[copy].set()
        self._stops[copy] = threading.Event()
        return self._stops[copy]


def _restore_copy(copy: CopyWorkspace, snapshot: Snapshot, plan: CopyPlan, stop: threading.Event) -> None:
    # The next borrower meets the same error, and reports it.
    with copy.lock, suppress(OSError, UserError):
        if not stop.is_set():
            # It is not stopped halfway, or the next restore would have to compare every file.
            copy.restore(snapshot, plan, threading.Event() if copy.plan is plan else stop)


def _remove_copy(copy: CopyWorkspace) -> None:
    with copy.lock, suppress(OSError):
        remove(str(copy.directory))


def _cancel_if_closed(stop: threading.Event) -> None:
    """Cancel a borrower whose copy has been removed. What it saw there means nothing."""
    if stop.is_set():
        raise asyncio.CancelledError

"""Background tasks that are started, cancelled and awaited by name."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from functools import partial

Work = Callable[[], Awaitable[None]]

# The name of the task that reloads the config. Work that needs the current suite waits for it.
RELOAD = "reload"


class NamedTasks:
    """Tasks of one name run one after another, so a cancelled one ends its processes before the next."""

    def __init__(self) -> None:
        self._alive: dict[Hashable, list[asyncio.Task[None]]] = {}
        # A second cancellation would interrupt a task while it cleans up.
        self._cancelled: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._alive)

    def append(self, name: Hashable, work: Work) -> None:
        """Starts `work` once the earlier tasks of this name have ended."""
        earlier = list(self._alive.get(name, ()))

        async def run_in_turn() -> None:
            if earlier:
                await asyncio.wait(earlier)
            await work()

        task = asyncio.create_task(run_in_turn())
        self._alive[name] = [*earlier, task]
        task.add_done_callback(partial(self._on_done, name))

    def replace(self, name: Hashable, work: Work) -> None:
        """Cancels the tasks of this name, and starts `work` once they have ended."""
        self.cancel(name)
        self.append(name, work)

    def cancel(self, name: Hashable) -> None:
        for task in self._alive.get(name, ()):
            if task not in self._cancelled:
                self._cancelled.add(task)
                task.cancel()

    async def wait_for(self, name: Hashable) -> None:
        """Waits for the tasks that have this name at the time of the call, and for no later one."""
        if name in self._alive:
            await asyncio.wait(self._alive[name])

    async def close(self) -> None:
        """Cancels every task, and waits until all have ended."""
        while self._alive:
            names = list(self._alive)
            for name in names:
                self.cancel(name)
            for name in names:
                await self.wait_for(name)

    def _on_done(self, name: Hashable, task: asyncio.Task[None]) -> None:
        self._cancelled.discard(task)
        self._alive[name].remove(task)
        if not self._alive[name]:
            del self._alive[name]
        if not task.cancelled():
            task.result()  # a bug must reach the loop's handler, not leave a gate running for ever


def first_message(error: BaseException) -> str:
    """The message of an error, or of the first one in a group, however deeply it is nested."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error)

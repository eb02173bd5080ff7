"""Two helpers for running trials concurrently. Both are safe to cancel."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from typing import Any


async def run_all[Value](coroutines: Iterable[Coroutine[Any, Any, Value]]) -> list[Value]:
    """Runs them concurrently, and returns their results in order.

    The first error cancels the rest, and is raised as it is, not in a group.
    """
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


class AsyncCache:
    """Computes each value once. If the task that computes one is cancelled, the next to ask starts again."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: defaultdict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get[Value](self, key: Hashable, compute: Callable[[], Awaitable[Value]]) -> Value:
        async with self._locks[key]:
            if key not in self._values:
                self._values[key] = await compute()
        value: Value = self._values[key]
        return value

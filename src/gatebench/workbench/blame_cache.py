"""Who wrote each line of a file. Git is asked about a file only once a view wants to know."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from gatebench.changes.change import GIT_HEAD, Change
from gatebench.exemptions.blame import Authorship, blame
from gatebench.workbench.tasks import NamedTasks

_TASK = "blame"


class BlameCache:
    """Asks git about one file at a time, in a thread."""

    def __init__(self, root: Path, tasks: NamedTasks, on_answer: Callable[[], None]) -> None:
        """`on_answer` is called after each urgent answer, and after the last of the others."""
        self._root = root
        self._tasks = tasks
        self._on_answer = on_answer
        self._known: dict[str, dict[int, Authorship]] = {}
        # The paths still to ask about, each with whether it is urgent.
        self._wanted: OrderedDict[str, bool] = OrderedDict()

    @property
    def file_count(self) -> int | None:
        """How many files are known. None while more are wanted."""
        if self._wanted:
            return None
        return len(self._known)

    def authors_of(self, path: str, *, urgent: bool) -> dict[int, Authorship] | None:
        """By line, or None until git has answered. An urgent path is asked about first."""
        if path in self._known:
            return self._known[path]
        if not self._wanted:
            self._tasks.replace(_TASK, self._ask_git)
        self._wanted[path] = urgent or self._wanted.get(path, False)
        if urgent:
            self._wanted.move_to_end(path, last=False)
        return None

    def on_changes(self, changes: list[Change]) -> None:
        for change in changes:
            self._known.pop(change.path, None)
        if any(change.path == GIT_HEAD for change in changes):
            self._known.clear()
            self._on_answer()
        if self._wanted:
            self._tasks.replace(_TASK, self._ask_git)  # the answer on its way may be out of date

    async def _ask_git(self) -> None:
        while self._wanted:
            path = next(iter(self._wanted))
            self._known[path] = await asyncio.to_thread(blame, self._root, path)
            is_urgent = self._wanted.pop(path)
            if is_urgent or not self._wanted:
                self._on_answer()

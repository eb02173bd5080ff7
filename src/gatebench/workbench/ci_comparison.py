"""Keeps a live suite compared with what its CI runs."""

import asyncio
import re
from contextlib import suppress

from gatebench.changes.change import Change
from gatebench.errors import UserError
from gatebench.workbench.suite_state import SuiteState
from gatebench.workbench.tasks import RELOAD, NamedTasks
lazy from gatebench.discovery import Gaps

# After a save, the gates' own reruns get this head start.
_DELAY = 0.2
# A suite with none of these loads no reader of CI.
_MAY_HAVE_CI = (".git?*/workflows", ".forgejo", ".circleci", ".woodpecker", "*.y*ml")
# The files that say what CI runs. An edit of a script seldom changes that, and is far more frequent.
_DECLARES = re.compile(r"(?i)\.(ya?ml|mk|toml|ini)$|(makefile|justfile|package\.json)$")


class CiComparison:
    """Compares in a thread, one comparison at a time, once `start` has been called."""

    def __init__(self, live: SuiteState, tasks: NamedTasks) -> None:
        self._live, self._tasks = live, tasks
        self._is_wanted = self._is_due = False

    def start(self) -> None:
        self._is_wanted = True

    def refresh(self) -> None:
        if self._is_wanted and not self._is_due:
            self._is_due = True
            self._tasks.append("ci", self._compare)

    def on_changes(self, changes: list[Change]) -> None:
        read = self._live.gaps.files_read if self._live.gaps else frozenset()
        for change in changes:
            is_of_ci = change.path.startswith(".") or "/" not in change.path or change.path in read
            if (
                is_of_ci
                and not (change.ignored or change.of_git)
                and (_DECLARES.search(change.path) or change.path.endswith("/"))
            ):
                self.refresh()

    async def _compare(self) -> None:
        await asyncio.sleep(_DELAY if self._has_ci() else 0)
        await self._tasks.wait_for(RELOAD)
        self._is_due = False
        # The root may have gone, or the registry be broken, which others report.
        with suppress(UserError, OSError):
            if self._live.gaps or self._has_ci():
                self._live.note_gaps(await asyncio.to_thread(self._gaps))

    def _has_ci(self) -> bool:
        return any(any(self._live.root.glob(pattern)) for pattern in _MAY_HAVE_CI)

    def _gaps(self) -> Gaps:
        from gatebench.discovery import compare_with_suite

        return compare_with_suite(self._live.root, self._live.suite, only_ci=True)

"""Makes a fault of the uncommitted edits that have turned a gate red."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatebench.audit import complaints
from gatebench.audit.fault_words import edit_lines
from gatebench.audit.found_faults import FoundFaults
from gatebench.audit.shrink import fewest, smallest_fault
from gatebench.audit.splice_trials import SpliceTrials
from gatebench.audit.splices import Originals, Splice, lines_of
from gatebench.audit.trials import Outcome, Trials
from gatebench.repo.files import content_of, list_files
from gatebench.repo.git import GitError, changed_since, executables_at, file_at, head_commit
from gatebench.suite.own_files import OwnFiles
from gatebench.suite.schema import Fault, GitState

_MOST_FILES = 300
_MOST_TRIED_ALONE = 8
_MOST_LINES = 60


class _Version(Struct, frozen=True):
    """A file as it is committed, or as it is now."""

    # None if it is not there.
    text: str | None
    is_executable: bool = False


class RedEdit:
    """`trials` has had its first run, which was red. Nothing is changed but its sandbox."""

    def __init__(self, root: Path, own: OwnFiles, trials: Trials, found: FoundFaults) -> None:
        self._root, self._own, self._trials, self._found = root, own, trials, found
        self._red = trials.clean
        self._edited: dict[str, tuple[_Version, _Version]] = {}

    async def record(self) -> str | None:
        """Adds the fault to `found`, and leaves `trials` with the edit undone. Or returns why not."""
        self._edited = await asyncio.to_thread(self._uncommitted_edits)
        if not self._edited:
            return "it is red with no uncommitted edit of a text file that it checks"
        culprits = await self._culprits()
        if not culprits:
            return "it is red without your uncommitted edits too"
        await self._trials.start_from(self._undoing(culprits))
        self._red = self._trials.compared(self._red)
        states: tuple[GitState, ...] = ("staged", "unstaged") if self._trials.uses_git else ("staged",)
        for state in states:
            fault = await self._by_lines(culprits, state) or await self._by_files(culprits, state)
            if fault and len(edit_lines(fault)) > _MOST_LINES:
                return f"your edit could not be cut down to {_MOST_LINES} lines"
            if fault and self._red.result:
                fault = replace(fault, verdict=self._red.result.verdict.value)
                if await self._found.confirm_for_site(fault, await self._trials.run(fault), None):
                    return None
        return "your edit did not turn it red again in a sandbox"

    def _uncommitted_edits(self) -> dict[str, tuple[_Version, _Version]]:
        """Those that the gate names in its complaint come first."""
        head = head_commit(self._root)
        try:
            paths = changed_since(self._root, head) if head else list(list_files(self._root))
            executables = executables_at(self._root, head) if head else set()
        except GitError:
            return {}
        paths = [path for path in paths if not path.startswith("../") and not self._own.includes(path)]
        paths.sort(key=lambda path: not any(complaints.names(line, path) for line in self._red.lines))
        edited = {}
        for path in paths[:_MOST_FILES]:
            file = self._root / path
            old, new = file_at(self._root, head, path) if head else None, content_of(file)
            is_text = all(content is None or lines_of(content) is not None for content in (old, new))
            if is_text and not (os.path.islink(file) or os.path.isdir(file)):
                before = _Version(None if old is None else old.decode(), path in executables)
                now = _Version(
                    None if new is None else new.decode(),
                    new is not None and bool(file.stat().st_mode & 0o100),
                )
                if before != now:
                    edited[path] = before, now
        return edited

    async def _culprits(self) -> list[str]:
        """The fewest files without whose edits the gate passes."""

        async def passes_without(paths: Sequence[str]) -> bool:
            return not self._trials.is_spent and (await self._trials.run(self._undoing(paths))).passes

        if await passes_without(list(self._edited)):
            return await fewest(list(self._edited), passes_without)
        # Another edit may be one that it needs, such as a file that was never committed.
        for path in list(self._edited)[:_MOST_TRIED_ALONE] if len(self._edited) > 1 else ():
            if await passes_without([path]):
                return [path]
        return []

    def _undoing(self, paths: Sequence[str]) -> Fault:
        return _changing({path: self._edited[path][::-1] for path in paths})

    def _is_the_same(self, outcome: Outcome) -> bool:
        """Whether the gate gives the verdict that the user saw, for one of the same reasons."""
        if not (outcome.result and self._red.result) or outcome.result.verdict != self._red.result.verdict:
            return False
        seen = complaints.wordings(self._red, self._trials.clean)
        return complaints.wordings(outcome, self._trials.clean) <= seen

    async def _by_lines(self, paths: Sequence[str], state: GitState) -> Fault | None:
        originals = Originals(self._root, {path: self._edited[path][0].text for path in paths})
        edits = SpliceTrials(self._trials, originals)
        edits.state = state
        splices = []
        for path in paths:
            old, text = originals.lines(path) or (), self._edited[path][1].text
            if text and (new := lines_of(text.encode()) or ()) != old:
                splices.append(Splice(path, 0, len(old), new))

        async def is_wanted(_: Sequence[Splice], outcome: Outcome) -> bool:
            return self._is_the_same(outcome)

        if not splices or not self._is_the_same(await edits.run(splices)):
            return None
        shrinker = await edits.shrunk(splices, is_wanted)
        if all(_only_adds(splice, originals) for splice in shrinker.splices):
            await shrinker.move_to_end(shrinker.splices[0].path)
        return edits.as_fault(shrinker.splices, is_to_keep=True)

    async def _by_files(self, paths: Sequence[str], state: GitState) -> Fault | None:
        """For what no line shows: a file that is gone or empty, its run bit, its line ends."""

        async def holds(fault: Fault) -> Outcome | None:
            outcome = await self._trials.run(fault)
            return outcome if self._is_the_same(outcome) else None

        smallest = await smallest_fault(
            replace(_changing({path: self._edited[path] for path in paths}), state=state), holds
        )
        return smallest[0] if smallest else None


def _only_adds(splice: Splice, originals: Originals) -> bool:
    old = (originals.lines(splice.path) or ())[splice.start : splice.end]
    return all(line in "".join(splice.lines) for line in old)


def _changing(versions: dict[str, tuple[_Version, _Version]]) -> Fault:
    """The edit that turns the first version of each file into the second."""
    write, executable, delete = {}, {}, []
    for path, (old, new) in versions.items():
        if new.text is None:
            delete.append(path)
            continue
        if new.text != old.text:
            write[path] = new.text
        if new.is_executable != old.is_executable:
            executable[path] = new.is_executable
    return Fault(write=write, delete=tuple(delete), executable=executable)

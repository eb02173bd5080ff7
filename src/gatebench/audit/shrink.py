"""Shrinks an edit to the few lines that matter."""

import re
from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from gatebench.audit.complaints import names, pointed_at
from gatebench.audit.splices import Originals, Splice, by_path
from gatebench.audit.targets import Targets
from gatebench.audit.trials import Outcome
from gatebench.suite.schema import Fault

# Tries an edit. It gives the outcome if that is still the one wanted, and else None.
Holds = Callable[[Sequence[Splice]], Awaitable[Outcome | None]]

# A larger edit shows a person nothing.
MOST_LINES_KEPT = 12
HARMLESS_LINE = "planted"
_GUESSES_TRIED = 2
_FEW = 5


async def fewest[Item](items: list[Item], holds: Callable[[list[Item]], Awaitable[bool]]) -> list[Item]:
    """A small selection of `items` that holds, as all of them do. It halves them, and keeps their order."""

    async def within(before: list[Item], part: list[Item], after: list[Item]) -> list[Item]:
        if len(part) < 2:
            return part
        left, right = part[: len(part) // 2], part[len(part) // 2 :]
        for half in (left, right):
            if await holds([*before, *half, *after]):
                return await within(before, half, after)
        left = await within(before, left, [*right, *after])
        return [*left, *await within([*before, *left], right, after)]

    return await within([], items, [])


async def smallest_fault(
    fault: Fault, holds: Callable[[Fault], Awaitable[Outcome | None]]
) -> tuple[Fault, Outcome] | None:
    """Shrinks an edit of whole files to the fewest paths, and then to the least growth, if it holds."""
    best = fault, Outcome()

    async def take(smaller: Fault) -> bool:
        nonlocal best
        if outcome := await holds(smaller):
            best = smaller, outcome
        return outcome is not None

    if not await take(fault):
        return None
    paths = list(dict.fromkeys(fault.paths))
    named = [path for path in paths if any(names(line, path) for line in best[1].new_lines)]
    if len(paths) > 1 and not (named and await take(fault.only(named[:1]))):
        await fewest(paths, lambda chosen: take(fault.only(chosen)))
    while any(count > 1 for count in best[0].grow.values()):
        if not await take(replace(best[0], grow={path: max(1, n // 4) for path, n in best[0].grow.items()})):
            break
    return best if len(best[0].paths) <= MOST_LINES_KEPT else None


class Shrinker:
    """`splices` is always an edit that holds, and `outcome` what came of it."""

    def __init__(
        self, originals: Originals, splices: Sequence[Splice], outcome: Outcome, holds: Holds
    ) -> None:
        self.splices, self.outcome = list(splices), outcome
        self._originals, self._holds = originals, holds
        # The files in which some planted text has not held.
        self._not_enough: set[str] = set()

    async def _take(self, splices: Sequence[Splice]) -> bool:
        """Goes on with this edit, if it holds."""
        if not splices or (outcome := await self._holds(splices)) is None:
            self._not_enough.update(splice.path for splice in splices if splice.lines)
            return False
        self.splices, self.outcome = list(splices), outcome
        return True

    async def shrink(self) -> None:
        """To one file, then to its hunks, then to their lines. What the gate points at is tried first."""
        while True:
            await self._follow_the_gate()
            files = list(by_path(self.splices).values())
            await fewest(files, lambda chosen: self._take([splice for file in chosen for splice in file]))
            # The likeliest line comes first.
            if len(self.splices) < _FEW or not await self._take(self.splices[:1]):
                await fewest(self.splices, self._take)
            smaller = [part for splice in self.splices for part in self._originals.cut(splice)]
            if smaller == self.splices:
                return
            self.splices = smaller

    async def _follow_the_gate(self) -> None:
        if len(self.splices) == 1:
            return
        guesses = [one for one in pointed_at(self.splices, self.outcome) if len(one) < len(self.splices)]
        singles = [guess for guess in guesses if len(guess) == 1][:_GUESSES_TRIED]
        for guess in singles + [guess for guess in guesses if len(guess) > 1][:_GUESSES_TRIED]:
            if await self._take(guess):
                return

    async def make_lasting(self, targets: Targets) -> None:
        """Moves the new lines to a new file, or else to the end of theirs. A replacement would soon rot."""
        path = self.splices[0].path
        for other in filter(targets.may_hold, (targets.place_beside(path).path(), path)):
            if await self.move_to_end(other):
                return

    async def move_to_end(self, path: str) -> bool:
        """Moves the new lines to the end of a file, if the edit then holds. Those of a new file stay."""
        lines = [line for splice in self.splices for line in splice.lines]
        if not lines or self._originals.is_new(self.splices[0].path):
            return False
        moved = self._originals.at_end(path, lines)
        return moved == self.splices or await self._take(moved)

    async def use_harmless_text(self) -> None:
        """If any text does as well, as when a file lacks a heading, the edit has that instead."""
        first = self.splices[0]
        if first.path not in self._not_enough:
            await self._take([replace(first, lines=(HARMLESS_LINE,))])

    async def trim_words(self) -> None:
        """Keeps only the words of each line that are needed."""
        for index in range(len(self.splices)):
            splice = self.splices[index]

            def with_words(words: list[str], index: int = index, splice: Splice = splice) -> Awaitable[bool]:
                trimmed = Splice(splice.path, splice.start, splice.end, ("".join(words).strip(),))
                return self._take([*self.splices[:index], trimmed, *self.splices[index + 1 :]])

            if len(splice.lines) == 1:
                await fewest(re.findall(r"\S+\s*", splice.lines[0]), with_words)

"""Tries candidate edits, and makes faults of those that turn the gate red."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from gatebench.audit import complaints
from gatebench.audit.candidates import candidates, last_resorts
from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.fault_words import edit_lines
from gatebench.audit.found_faults import FoundFaults
from gatebench.audit.regex_samples import samples_of
from gatebench.audit.results import DeadCheck
from gatebench.audit.shrink import MOST_LINES_KEPT, smallest_fault
from gatebench.audit.splice_trials import SpliceTrials
from gatebench.audit.splices import Splice, by_path
from gatebench.audit.trials import Outcome, Trials
from gatebench.audit.unheeded_findings import UnheededFindings
from gatebench.doubts.output import quote
from gatebench.suite.schema import Fault

_MOST_FAULTS = 5
# Once a gate is proven, the search for its other rules ends after this many more runs.
_RUNS_AFTER_A_FAULT = 50
# A fault with more is taken only if no smaller one is found.
_USUAL_SPLICES = 3
# How often a candidate that makes the gate crash is halved.
_HALVINGS = 3
_EXTENDED_SYNTAX = r"\w\|\w|\\d|\w\{\d+,?\d*\}|\]\+"


class Search:
    """One gate's search. It can be left after the first fault, and taken up again."""

    def __init__(self, trials: Trials, material: Material, found: FoundFaults) -> None:
        # The titles of the candidates that it has run.
        self.tried: list[str] = []
        # The planted files that a passing gate changed.
        self.rewritten: list[str] = []
        # What the user should know of the faults, or of why there is none.
        self.notes: list[str] = []
        self._trials, self._material, self._found = trials, material, found
        self._edits = SpliceTrials(trials, material.originals)
        self._unheeded = UnheededFindings(trials, self._edits, material)
        self._upcoming = self._in_each_state()
        # Parts of earlier candidates, each with how often it may still be halved.
        self._follow_ups: list[tuple[Candidate, int]] = []
        # Red, but only for many lines, or for a syntax error, which is seldom the gate's rule.
        self._set_aside: list[Candidate] = []

    @property
    def dead(self) -> list[DeadCheck]:
        return self._unheeded.dead

    def _in_each_state(self) -> Iterator[Candidate]:
        for state in self._trials.git_states:
            self._edits.state = state
            yield from candidates(self._material)
            aside, self._set_aside = sorted(self._set_aside, key=lambda one: len(one.splices)), []
            yield from aside
            yield from last_resorts(self._material)
            if self._found.faults or self.dead:
                return

    async def first_fault(self) -> None:
        await self._search_until(lambda: bool(self._found.faults))
        if not (self._found.faults or self._trials.is_spent):
            self._edits.state = "staged"
            await self._unheeded.look_at_plain_words()

    async def further_faults(self) -> None:
        last_run = self._trials.runs + _RUNS_AFTER_A_FAULT
        await self._search_until(
            lambda: len(self._found.faults) >= _MOST_FAULTS or self._trials.runs >= last_run
        )

    async def one_more_fault(self) -> None:
        known = len(self._found.faults)
        await self._search_until(lambda: len(self._found.faults) > known)

    async def _search_until(self, is_done: Callable[[], bool]) -> None:
        while not (is_done() or self._trials.is_spent):
            if self._set_aside and not self._found.faults and self._trials.seconds > self._trials.budget / 2:
                await self._try(self._set_aside.pop(0), 0)
            elif self._follow_ups:
                await self._try(*self._follow_ups.pop(0))
            elif candidate := await asyncio.to_thread(next, self._upcoming, None):
                await self._try(candidate, _HALVINGS)
            else:
                return

    async def _try(self, candidate: Candidate, halvings: int) -> None:
        if not (candidate.splices or (candidate.fault and candidate.fault.paths)):
            return
        if candidate.is_last_resort and (self._found.faults or self.dead or self.rewritten):
            return
        if candidate.title not in self.tried:
            self.tried.append(candidate.title)
        if candidate.fault:
            await self._try_whole_files(candidate, replace(candidate.fault, state=self._edits.state))
            return
        outcome = await self._edits.run(candidate.splices)
        if outcome.passes:
            self.rewritten += outcome.rewritten
            await self._unheeded.look_at(candidate, outcome)
        elif self._is_wanted(candidate, candidate.splices, outcome):
            await self._make_a_fault(candidate, outcome)
        elif complaints.is_caught(outcome) and not complaints.parse_errors(outcome):
            self._follow_up(candidate, outcome, [])
        else:
            if complaints.is_caught(outcome) and halvings == _HALVINGS and not self._material.is_plain_tool:
                self._set_aside.append(replace(candidate, is_last_resort=True))
            if halvings:
                self._follow_ups += [
                    (part, halvings - 1) for part in self._without_what_broke(candidate, outcome)
                ]

    def _without_what_broke(self, candidate: Candidate, outcome: Outcome) -> list[Candidate]:
        """The candidate less the files that no longer parse, or else its halves."""
        errors = complaints.parse_errors(outcome)
        broken = {
            path for path in by_path(candidate.splices) if any(complaints.names(one, path) for one in errors)
        }
        rest = tuple(splice for splice in candidate.splices if splice.path not in broken)
        if broken and rest:
            return [replace(candidate, splices=rest)]
        return [] if self._found.faults else candidate.halves(by_file=True)

    def _is_wanted(self, candidate: Candidate, splices: Sequence[Splice], outcome: Outcome) -> bool:
        if complaints.parse_errors(outcome) and not candidate.is_last_resort:
            return False
        planted = sorted({line.strip() for splice in splices for line in splice.lines} - {""}, key=len)
        return complaints.is_caught(outcome) and self._found.is_another_rule(outcome, planted[::-1])

    async def _make_a_fault(self, candidate: Candidate, outcome: Outcome) -> None:
        async def is_wanted(splices: Sequence[Splice], tried: Outcome) -> bool:
            return self._is_wanted(candidate, splices, tried)

        shrinker = await self._edits.shrunk(candidate.splices, is_wanted)
        self._follow_up(candidate, outcome, shrinker.splices)
        if self._found.faults and len(shrinker.splices) > 1:
            return  # most often two faults that are known already
        await shrinker.make_lasting(self._material.targets)
        added = [line.strip() for splice in shrinker.splices for line in splice.lines]
        is_quoted = any(
            line in said and line != said.strip() for line in added for said in shrinker.outcome.new_lines
        )
        if candidate.has_own_words and not is_quoted:
            await shrinker.use_harmless_text()
        if await self._is_only_the_patterns_text(shrinker.splices[0]):
            return
        if candidate.is_from_history:
            await shrinker.trim_words()
        fault = self._edits.as_fault(shrinker.splices, is_to_keep=True)
        is_emptied = "" in fault.write.values()
        if is_emptied or len(edit_lines(fault)) > MOST_LINES_KEPT:
            return
        if len(shrinker.splices) > _USUAL_SPLICES and not candidate.is_last_resort:
            self._set_aside.append(replace(candidate, splices=tuple(shrinker.splices), is_last_resort=True))
            return
        await self._found.confirm(
            fault, shrinker.outcome, is_from_history=candidate.is_from_history and bool(added)
        )
        if self._found.faults and candidate.is_last_resort and len(shrinker.splices) <= _USUAL_SPLICES:
            self._note_last_resort()

    async def _is_only_the_patterns_text(self, splice: Splice) -> bool:
        """Plain grep takes `a|b` for those three characters, and so misses both `a` and `b`."""
        pattern = "".join(splice.lines)
        if pattern not in self._material.strings.literals or not re.search(_EXTENDED_SYNTAX, pattern):
            return False
        samples = tuple(samples_of(pattern))
        if not samples or not (await self._edits.run([replace(splice, lines=samples)])).passes:
            return False
        self.notes.append(
            f"it is red for the very text `{quote(pattern)}`, but passes `{quote(samples[0])}`; "
            "if that is meant as a regex, grep needs -E"
        )
        return True

    def _note_last_resort(self) -> None:
        self.notes.append(
            "only a last resort turned it red: a file that is empty, broken or gone, or a new test that "
            "fails; if its rule is another, that may still be dead"
        )

    def _follow_up(self, candidate: Candidate, outcome: Outcome, culprits: Sequence[Splice]) -> None:
        """One rule may hide another, dead or alive. So the rest is tried without it, and each line alone."""
        singles = [one[0] for one in complaints.pointed_at(candidate.splices, outcome) if len(one) == 1]
        if len(candidate.splices) < 2 or not (culprits or singles):
            return
        noticed = [*culprits, *singles]
        lines = {splice.lines for splice in noticed if splice.lines}
        rest = tuple(one for one in candidate.splices if one.lines not in lines and one not in noticed)
        parts = [rest] if len(rest) < len(candidate.splices) else []
        if candidate.has_own_words:
            parts += [(splice,) for splice in singles if splice not in culprits]
        self._follow_ups += [(replace(candidate, splices=part), 0) for part in parts]

    async def _try_whole_files(self, candidate: Candidate, fault: Fault) -> None:
        async def holds(smaller: Fault) -> Outcome | None:
            outcome = Outcome() if self._trials.is_spent else await self._trials.run(smaller)
            return outcome if self._is_wanted(candidate, (), outcome) else None

        if smallest := await smallest_fault(fault, holds):
            await self._found.confirm(*smallest)
            if self._found.faults and candidate.is_last_resort:
                self._note_last_resort()

    def what_was_tried(self) -> str:
        others = [
            f"; an edit made it {verdict} ({why})" for verdict, why in self._edits.other_verdicts.items()
        ]
        return ", ".join(self.tried) + "".join(others)

"""Shows that a check is dead by what it prints: the gate complains of an edit, and exits 0."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from gatebench.audit import complaints
from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.fault_words import edit_lines, name_for
from gatebench.audit.results import DeadCheck, ShownFault
from gatebench.audit.shrink import HARMLESS_LINE, MOST_LINES_KEPT
from gatebench.audit.splice_trials import SpliceTrials
from gatebench.audit.splices import Splice, by_path
from gatebench.audit.trials import Outcome, Trials
from gatebench.doubts.output import quote
from gatebench.suite.schema import Fault

# Gives the line in which an outcome complains of a fault, beside the outcome without it.
_Finder = Callable[[Outcome, Outcome, Fault], str | None]

# More findings than a gate with a quota would tolerate, and no multiple of 256.
_MANY = 300
_REMEDY = (
    "have that finding set the exit code; look for a pipe, `|| true`, a subshell or a later command "
    "that takes over its status"
)


class UnheededFindings:
    """It looks at each candidate that the gate passes. One dead check is enough."""

    def __init__(self, trials: Trials, edits: SpliceTrials, material: Material) -> None:
        self.dead: list[DeadCheck] = []
        self._trials, self._edits, self._material = trials, edits, material
        self._reacted_to: Candidate | None = None

    async def look_at(self, candidate: Candidate, outcome: Outcome) -> None:
        """For a line that is worded as a finding."""
        if self.dead or candidate.is_last_resort:
            return
        clean, fault = self._trials.clean, self._edits.as_fault(candidate.splices)
        if complaints.unheeded_finding(outcome, clean, fault):
            await self._try_to_show(candidate, complaints.unheeded_finding)
        elif candidate.has_own_words and complaints.reactions(outcome, clean, fault):
            self._reacted_to = self._reacted_to or candidate

    async def look_at_plain_words(self) -> None:
        """For a gate that nothing turns red: any words count that its own strings draw, and others do not."""
        if self.dead or not self._reacted_to:
            return
        paths = by_path(self._reacted_to.splices)
        harmless = [
            splice for path in paths for splice in self._material.originals.at_end(path, [HARMLESS_LINE])
        ]
        usual = (await self._edits.run(harmless)).lines

        def reaction(outcome: Outcome, clean: Outcome, fault: Fault) -> str | None:
            return next(
                iter(complaints.reactions(outcome, replace(clean, lines=clean.lines + usual), fault)), None
            )

        await self._try_to_show(self._reacted_to, reaction)

    async def _try_to_show(self, candidate: Candidate, find: _Finder) -> None:
        def finding(splices: Sequence[Splice], outcome: Outcome) -> str:
            return find(outcome, self._trials.clean, self._edits.as_fault(splices)) or ""

        async def has_finding(splices: Sequence[Splice], outcome: Outcome) -> bool:
            return bool(finding(splices, outcome))

        if not finding(candidate.splices, await self._edits.run(candidate.splices)):
            return
        shrinker = await self._edits.shrunk(candidate.splices, has_finding)
        await shrinker.make_lasting(self._material.targets)
        if candidate.is_from_history:
            await shrinker.trim_words()
        fault, line = (
            self._edits.as_fault(shrinker.splices, is_to_keep=True),
            finding(shrinker.splices, shrinker.outcome),
        )
        if len(edit_lines(fault)) > MOST_LINES_KEPT:
            return
        if await self._has_a_quota(shrinker.splices) or await self._lists_what_it_requires(line):
            return
        again, clean = await self._trials.run(fault, is_fresh=True), await self._trials.run(is_fresh=True)
        if find(again, clean, fault) and line not in clean.lines:
            edit = ShownFault(replace(fault, name=name_for(fault)), line, candidate.is_from_history)
            self.dead.append(
                DeadCheck(f"for {edit.fault.name} it prints `{quote(line)}`, and exits 0", _REMEDY, edit)
            )

    async def _has_a_quota(self, splices: Sequence[Splice]) -> bool:
        """Whether many such lines do turn it red."""
        outcome = await self._edits.run([replace(splice, lines=splice.lines * _MANY) for splice in splices])
        return complaints.is_caught(outcome) and not complaints.parse_errors(outcome)

    async def _lists_what_it_requires(self, line: str) -> bool:
        """Whether the line is one of grep's, and the gate is red without those that it prints as it is."""
        if not re.match(complaints.GREP_HIT, line):
            return False
        dropped = []
        for hit in filter(None, (re.match(complaints.GREP_HIT, one) for one in self._trials.clean.lines)):
            path = hit[1].removeprefix("./")
            lines = self._material.originals.lines(path) if path in self._material.targets.files else ()
            dropped += [
                Splice(path, at, at + 1)
                for at, text in enumerate(lines or ())
                if text.strip() == hit[2].strip()
            ]
        return bool(dropped) and (await self._edits.run(list(dict.fromkeys(dropped)))).is_red

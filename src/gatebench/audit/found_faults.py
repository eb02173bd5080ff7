"""The faults that an audit has found for one gate, and the runs that each must survive to count."""

import asyncio
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from gatebench.audit import complaints
from gatebench.audit.fault_words import name_for, unused_name
from gatebench.audit.results import ShownFault
from gatebench.audit.synthetic_text import synthesize_fault
from gatebench.audit.trials import Outcome, Trials
from gatebench.commands.code_index import CodeIndex
from gatebench.proving.faults import unmet_expectation
from gatebench.suite.gate_code import gate_code
from gatebench.suite.schema import Fault

# A complaint that does not name the edit may come from a gate that fails at random.
_ROUNDS_IF_UNNAMED = 3


class FoundFaults:
    """`faults` has one for each wording in which the gate complains, and for each rule."""

    def __init__(self, trials: Trials, declared: Sequence[Fault]) -> None:
        self.faults: list[ShownFault] = []
        self.seconds_to_first: float | None = None
        # The gate has failed with no edit, though it passed at first.
        self.is_flaky = False
        self._trials, self._declared = trials, declared
        self._wordings: set[str] = set()

    def is_another_rule(self, outcome: Outcome, planted: Iterable[str]) -> bool:
        return not self.faults or bool(
            complaints.wordings(outcome, self._trials.clean, planted) - self._wordings
        )

    async def take_if_it_holds(self, shown: ShownFault) -> None:
        """For a fault of the user's, or of an earlier audit."""
        fault, clean = shown.fault, self._trials.clean
        outcome = await self._trials.run(fault, is_fresh=True)
        if outcome.result and outcome.is_red and not unmet_expectation(fault, outcome.result):
            expected = (line.strip() for line in outcome.lines if fault.expect and fault.expect in line)
            complaint = next(expected, "") or complaints.complaint_in(outcome, clean, fault, set())
            self._add(replace(shown, complaint=complaint), outcome)

    async def confirm(self, fault: Fault, red: Outcome, *, is_from_history: bool = False) -> None:
        """Adds the fault if the gate passes without it, and then complains of it again in the same words."""
        complaint = complaints.complaint_in(red, self._trials.clean, fault, self._wordings)
        shown = ShownFault(fault, complaint, is_from_history)
        is_known = any(replace(one.fault, name="", expect=None) == fault for one in self.faults)
        if is_known or any(complaints.is_same_complaint(one, shown) for one in self.faults):
            self._note_wordings(fault, red)
            return
        await self._add_if_it_repeats(shown, red, None)

    async def confirm_for_site(
        self, fault: Fault, red: Outcome, silenced: Outcome | None, *, is_from_history: bool = False
    ) -> bool:
        """Like `confirm`, whatever the other faults are. Returns whether it was added.

        `silenced` is a run with a mutant that leaves the gate red. The fault expects what it lacks.
        """
        if silenced:
            red = replace(red, new_lines=complaints.lost_lines(red, silenced))
        complaint = complaints.complaint_in(red, self._trials.clean, fault, set())
        return await self._add_if_it_repeats(ShownFault(fault, complaint, is_from_history), red, silenced)

    async def _add_if_it_repeats(self, shown: ShownFault, red: Outcome, silenced: Outcome | None) -> bool:
        if shown.is_from_history:
            shown, red = await self._prefer_synthetic(shown, red)
        clean = await self._trials.run(is_fresh=True)
        usual = replace(
            clean, lines=(*clean.lines, *self._trials.clean.lines, *(silenced.lines if silenced else ()))
        )
        fault = replace(shown.fault, expect=complaints.expect_for(shown.complaint, red, usual))
        is_named = any(complaints.names(line, path) for line in red.new_lines for path in fault.paths)
        for number in range(1 if is_named else _ROUNDS_IF_UNNAMED):
            if number:
                clean = await self._trials.run(is_fresh=True)
            again = await self._trials.run(fault, is_fresh=True)
            if not clean.passes:
                self.is_flaky = True
            is_answered = again.result and again.result.verdict == fault.verdict
            broke = complaints.is_caught(red) and not complaints.is_caught(again)
            if self.is_flaky or not again.result or not is_answered or broke:
                return False
            if unmet_expectation(fault, again.result):  # its words change from run to run
                fault = replace(fault, expect=None)
        if silenced and fault.expect is None:
            return False
        self._add(replace(shown, fault=replace(fault, name=self._new_name(fault))), again)
        return True

    async def _prefer_synthetic(self, shown: ShownFault, red: Outcome) -> tuple[ShownFault, Outcome]:
        """Return a fault without text from history and its outcome, if it breaks the same rule."""
        trials, root = self._trials, self._trials.runner.root
        gate_text = await asyncio.to_thread(lambda: gate_code(CodeIndex(root), trials.gate).text)
        fault = synthesize_fault(shown.fault, root, gate_text)
        if fault == shown.fault:
            return replace(shown, is_from_history=False), red
        outcome = await trials.run(fault)
        if not outcome.result or outcome.result.verdict != fault.verdict or complaints.parse_errors(outcome):
            return shown, red
        candidates = (ShownFault(fault, line.strip()) for line in outcome.new_lines or ("",))
        same = next(
            (one for one in candidates if complaints.is_same_complaint(one, shown) or not shown.complaint),
            None,
        )
        return (same, outcome) if same else (shown, red)

    def _add(self, shown: ShownFault, outcome: Outcome) -> None:
        self.faults.append(shown)
        self._note_wordings(shown.fault, outcome)
        self.seconds_to_first = self.seconds_to_first or round(self._trials.seconds, 3)

    def _note_wordings(self, fault: Fault, outcome: Outcome) -> None:
        self._wordings |= complaints.wordings(outcome, self._trials.clean, complaints.planted_lines(fault))

    def _new_name(self, fault: Fault) -> str:
        return unused_name(name_for(fault), [*self._declared, *(one.fault for one in self.faults)])

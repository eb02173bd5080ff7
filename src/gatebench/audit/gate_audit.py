"""Audits one gate, from its first trial to its standing."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import get_args

from msgspec.structs import replace

from gatebench.audit.candidates.candidate import Material
from gatebench.audit.found_faults import FoundFaults
from gatebench.audit.keep import may_read_config
from gatebench.audit.programs import started_programs
from gatebench.audit.results import DeadCheck, GateAudit, RuleProof, ShownFault, Weakness
from gatebench.audit.rule_faults import RuleFaults
from gatebench.audit.search import Search
from gatebench.audit.splices import Originals
from gatebench.audit.started_checks import hidden_tool_error, unheeded_checks
from gatebench.audit.targets import Targets
from gatebench.audit.trials import Trials
from gatebench.audit.weaknesses import find_weaknesses
from gatebench.commands.code_index import CodeIndex
from gatebench.doubts.accepted import excused_in
from gatebench.doubts.finder import DoubtFinder, with_doubts
from gatebench.doubts.writes import describe_writes
from gatebench.running.result import Doubt, Result, Verdict
from gatebench.suite.model import Gate
from gatebench.suite.own_files import OwnFiles
from gatebench.suite.schema import Exemptions, WeaknessKind
from gatebench.text import counted, one_line

_BY_HAND = "To record a fault, turn it red with an edit of your own, and press `a` on it in the workbench"


def only_when_named(gate: Gate, why: str) -> GateAudit:
    reason = f"not audited: {why}, and an audit runs it many times; name it to audit it"
    return GateAudit(gate=gate.id, why_unproven=reason, is_skipped=True)


def get_skip_reason(gate: Gate) -> str | None:
    """Return why the gate is searched only when it is named, or None if it always is."""
    if not gate.watch:
        return "it has `watch = false`"
    return "it has `network = true`" if gate.network else None


@dataclass
class GateAuditor:
    """`tree` is the repository's files. `on_step` hears what the audit turns to, in a few words."""

    trials: Trials
    gate: Gate
    tree: Collection[str]
    exemptions: Exemptions
    on_step: Callable[[str], None]
    looks_for_weaknesses: bool = True
    # The gate's last result in the real tree, if it would be the same now.
    real_result: Result | None = None

    async def start(self) -> Result:
        """Runs the gate as it is, and works out what it checks."""
        self.on_step("running it as it is")
        self._first = await self.trials.first_run()
        self.targets = await asyncio.to_thread(self._find_targets)
        return self._first

    def _find_targets(self) -> Targets:
        root = self.trials.runner.root
        return Targets(
            root, self.gate, OwnFiles(CodeIndex(root), self.gate), self._first.reads.trace, self.tree
        )

    async def finish(self, earlier: GateAudit | None) -> GateAudit:
        """`earlier` is an audit of this same gate on another tree. If its faults still hold, it stands."""
        if self._first.verdict != Verdict.PASS:
            return self._unproven(self._why_it_does_not_pass())
        self._found = found = FoundFaults(self.trials, self.gate.faults)
        self.material = Material(self.gate, self.targets, Originals(self.trials.runner.root))
        self._rules = RuleFaults(self.trials, self.material, found, self.exemptions)
        declared = [ShownFault(fault, "") for fault in self.gate.faults if fault.verdict == "REGRESSION"]
        learnt = earlier.new_faults(self.gate.faults) if earlier else []
        self.on_step("looking for a fault")
        for shown in (*declared, *learnt):
            if not (found.faults and self.trials.is_spent):
                await found.take_if_it_holds(shown)
        holding = [one.fault for one in found.faults]
        # Only a search can show again that a check is dead, or raise some of the doubts.
        was_sound = earlier and earlier.faults and not (earlier.dead or earlier.doubts)
        if earlier and was_sound and all(one.fault in holding for one in earlier.faults):
            has_other_faults = len(holding) > len(earlier.faults)
            rules = await self._rules.prove_each(may_search=False) if has_other_faults else earlier.rules
            audit = await self._conclude([], earlier.weaknesses, [], earlier.excused)
            return replace(audit, notes=earlier.notes, rules=rules)
        return await self._search()

    async def _search(self) -> GateAudit:
        trials, targets, found = self.trials, self.targets, self._found
        search = Search(trials, self.material, found)
        await search.first_fault()
        if not (found.faults or search.dead or search.rewritten or trials.is_spent):
            await self._rules.first_fault()
        started = await asyncio.to_thread(
            started_programs, targets.own, targets.trace, trials.runner.snapshot.root
        )
        self.on_step("making its checks fail")
        dead = await unheeded_checks(
            trials, self.gate, targets.own, started, [one.fault for one in found.faults]
        )
        weaknesses: list[Weakness] = []
        doubts: list[Doubt] = []
        looked_for: dict[str, str] = {}
        rules: tuple[RuleProof, ...] = ()
        if found.faults and self.looks_for_weaknesses:
            self.on_step("looking for weaknesses")
            weaknesses = await find_weaknesses(trials, targets, started, found.faults[0].fault)
            if not trials.is_spent:
                looked_for = dict.fromkeys(get_args(WeaknessKind), "")
        if found.faults:
            self.on_step("looking for more faults")
            await search.further_faults()
            self.on_step("looking for a fault for each rule")
            rules = await self._rules.prove_each()
        elif not (dead or search.dead or trials.is_spent) and (
            message := await hidden_tool_error(trials, started)
        ):
            doubts.append(Doubt("output", message))
        if search.rewritten:
            doubts.append(Doubt("wrote", f"given an edit, {describe_writes(search.rewritten[:1])}"))
        audit = await self._conclude([*search.dead, *dead], weaknesses, doubts, looked_for)
        audit = replace(audit, rules=rules, notes=(*dict.fromkeys(search.notes), *audit.notes))
        if audit.faults or audit.why_unproven:
            return audit
        return replace(audit, why_unproven=self._why_nothing_was_found(search))

    async def _conclude(
        self,
        dead: list[DeadCheck],
        weaknesses: Collection[Weakness],
        doubts: list[Doubt],
        excused: dict[str, str],
    ) -> GateAudit:
        gate, trials, found = self.gate, self.trials, self._found
        ran_out = trials.is_spent
        result = await DoubtFinder(self.trials.runner.root).examine(gate, self._first, trials.workspace_root)
        result = with_doubts(gate, result, doubts)
        seen = {kind: said for kind, said in excused_in(result).items() if said or not excused.get(kind)}
        excused = excused | seen | {one.kind: one.message for one in weaknesses}
        if dead and found.faults and "dropped-status" in gate.accept:  # a step that is meant only to advise
            excused["dropped-status"], dead = dead[0].message, []
        notes = []
        if not self.targets.trace:
            why = result.reads.untraced.why if result.reads.untraced else "it could not be traced"
            notes.append(
                f"untraced ({why}), so edits went by its `inputs`, arguments and the paths that it names"
            )
        if ran_out and found.faults:
            notes.append(
                f"the budget of {trials.budget:g} s ran out, so it may have more faults or weaknesses"
            )
        audit = replace(
            self._unproven(""),
            doubts=result.doubts,
            excused={kind: message for kind, message in excused.items() if kind in gate.accept},
            notes=tuple(notes),
            ran_out=ran_out,
            may_read_config=may_read_config(result.reads),
        )
        if found.is_flaky:
            return replace(audit, why_unproven="it passes and fails by turns with no edit; mend that first")
        if (found.faults or dead) and (difference := self._describe_real_difference()):
            return replace(audit, why_unproven=f"{difference}, so its trials prove nothing")
        return replace(
            audit,
            faults=tuple(found.faults),
            dead=tuple(dead),
            weaknesses=tuple(one for one in weaknesses if one.kind not in gate.accept),
            seconds_to_first_fault=found.seconds_to_first,
        )

    def _describe_real_difference(self) -> str | None:
        """Return how the gate's real result differs from that of its first trial, if it is known to."""
        real = self.real_result
        if real and real.verdict not in (Verdict.PASS, Verdict.STALE_BLOCK):
            return f"in the real tree it is {real.verdict} ({real.reason})"
        if real and self._first.output.strip() and not real.output.strip():
            return "in the real tree it prints nothing, though it does in the sandbox"
        return None

    def _unproven(self, why: str) -> GateAudit:
        trials = self.trials
        return GateAudit(
            gate=self.gate.id, why_unproven=why, runs=trials.runs, seconds=round(trials.seconds, 3)
        )

    def _why_it_does_not_pass(self) -> str:
        if self._first.denial:
            return self._first.reason
        last_words = "".join(f": {one_line(line)[:160]}" for line in self.trials.clean.lines[-1:])
        return (
            f"it does not pass as it is, in the sandbox: {self._first.verdict} ({self._first.reason})"
            f"{last_words}. Mend that first"
        )

    def _why_nothing_was_found(self, search: Search) -> str:
        trials = self.trials
        if trials.denial_reason:
            return f"when an edit was made, {trials.denial_reason}"
        if not search.tried and not trials.is_spent:
            return f"there is no file to edit but its own code and settings. {_BY_HAND}"
        tried = f"; tried {search.what_was_tried()}" if search.tried else ""
        if trials.is_spent:
            why = f"the budget of {trials.budget:g} s ran out after {counted(trials.runs, 'run')}{tried}"
            return f"{why}. Raise --budget. {_BY_HAND}"
        return f"no edit turned it red in {counted(trials.runs, 'run')}{tried}. {_BY_HAND}"

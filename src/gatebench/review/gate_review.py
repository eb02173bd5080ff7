"""The steps of one changed gate's review, and whether they have told enough."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass

from gatebench.audit.fault_words import edit_lines
from gatebench.audit.results import GateAudit
from gatebench.review.comparison import Comparison
from gatebench.review.lost_controls import try_controls
from gatebench.review.lost_faults import try_found_faults, try_guessed_faults, try_removed_faults
from gatebench.review.narrowing import faults_for_what_is_dropped
from gatebench.review.survivors import find_new_survivors
from gatebench.review.trees import Tree, TreeAudit
from gatebench.suite.model import Gate
from gatebench.suite.schema import Exemptions
from gatebench.text import counted


@dataclass(frozen=True)
class ReviewOptions:
    """`named` are the ids of the gates to try in any case. With `counts_noqa`, other tools' markers count."""

    budget: float
    named: Collection[str] = ()
    with_rules: bool = False
    counts_noqa: bool = False
    is_strict: bool = False


async def review_gate(
    comparison: Comparison, exemptions: Exemptions, options: ReviewOptions, on_step: Callable[[str], None]
) -> None:
    """Once something is broken, the slower steps are left out."""
    changed = comparison.changed

    async def audit(tree: Tree, gate: Gate, where: str) -> TreeAudit:
        is_named = changed.gate.id in options.named
        return await tree.audit(
            gate, exemptions, options.budget, is_named, lambda step: on_step(where + step)
        )

    on_step("trying its controls")
    await try_controls(comparison)
    earlier = None
    if changed.old and not changed.is_itself_unchanged:
        await try_removed_faults(comparison, changed.old)
        if not comparison.broken:
            earlier = await audit(comparison.base, changed.old, "at the base, ")
            await try_found_faults(comparison, earlier.audit.new_faults(changed.old.faults))
    if not comparison.broken and not changed.is_itself_unchanged:
        today = await audit(comparison.today, changed.gate, "")
        if changed.old and earlier:
            on_step("trying what it has dropped")
            guesses = await asyncio.to_thread(list, faults_for_what_is_dropped(earlier, today))
            await try_guessed_faults(comparison, changed.old, guesses)
        if not comparison.broken:
            _judge_audits(comparison, earlier.audit if earlier else None, today.audit)
    if not comparison.broken and changed.gate.has_controls:
        on_step("looking for new survivors")
        await find_new_survivors(comparison, exemptions, with_rules=options.with_rules)


def _judge_audits(comparison: Comparison, earlier: GateAudit | None, today: GateAudit) -> None:
    """`earlier` is None for a new gate."""
    is_base_unknown = earlier and (
        earlier.is_skipped or (earlier.ran_out and not (earlier.faults or earlier.dead))
    )
    if today.dead and is_base_unknown:
        comparison.add_unknown(
            "unproven", f"it is DEAD, and it is not known if it was so before: {today.reason}"
        )
    # The words of one dead check differ from audit to audit, so they are counted.
    elif len(today.dead) > (len(earlier.dead) if earlier else 0):
        for check in today.dead:
            edit = edit_lines(check.edit.fault) if check.edit and not check.edit.is_from_history else []
            comparison.add_broken(
                "dead-gate", f"it is DEAD: {check.message}", [*edit, f"remedy: {check.remedy}"]
            )
    elif comparison.unknown:
        return
    elif why := _why_nothing_was_compared(comparison, earlier, today):
        comparison.add_unknown("unproven", f"{comparison.changed.why}, and {why}")
    elif earlier:
        comparison.limit = _limit_of(earlier, today)
    else:
        comparison.faults_caught = max(comparison.faults_caught, len(today.faults))


def _why_nothing_was_compared(
    comparison: Comparison, earlier: GateAudit | None, today: GateAudit
) -> str | None:
    if comparison.faults_caught or (earlier and earlier.dead):
        return None
    if earlier and earlier.faults:
        return "no fault that it caught at the base applies today. Add a fault for it"
    if earlier and earlier.ran_out:
        return (
            "the budget ran out at the base before a fault was found. Raise --budget, or add a fault for it"
        )
    if today.faults or comparison.commands_held:
        return None
    return f"nothing shows that it can fail: {_without_advice(today)}. {_advice(today)}"


def _without_advice(audit: GateAudit) -> str:
    return audit.reason.partition(". ")[0].partition("; ")[0]


def _advice(audit: GateAudit) -> str:
    if audit.is_skipped:
        return f"Add a fault for it, or pass --gate {audit.gate}"
    return f"Add a fault for it; `gatebench audit {audit.gate}` says more"


def _limit_of(earlier: GateAudit, today: GateAudit) -> str:
    if today.dead:
        return "it is DEAD, as it was at the base"
    if not (earlier.faults or earlier.dead):
        return f"the base gave no fault to compare by: {_without_advice(earlier)}"
    if unproven := sum(rule.fault is None for rule in earlier.rules):
        return f"no fault is known for {unproven} of its {counted(len(earlier.rules), 'site')}"
    if earlier.ran_out:
        return "the budget ran out, and it may have caught more at the base"
    return ""

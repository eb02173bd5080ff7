"""Tells a gate's new survivors from those that it had at the base."""

import asyncio
from collections.abc import Callable, Hashable, Sequence

from gatebench.proving.mutant_tester import MutantTester
from gatebench.proving.results import Mutant, Outcome
from gatebench.review.comparison import Comparison
from gatebench.review.results import Remark
from gatebench.review.trees import Tree
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.model import Gate
from gatebench.suite.schema import Exemptions
from gatebench.text import one_line


async def find_new_survivors(comparison: Comparison, exemptions: Exemptions, *, with_rules: bool) -> None:
    async def mutants_of(tree: Tree, gate: Gate) -> list[Mutant]:
        sources = await asyncio.to_thread(find_sources, tree.runner.root, gate)
        sites = [site for site in sources.sites if with_rules or site.kind != "rule"]
        tester = MutantTester(tree.runner, gate, sources, exemptions)
        return await tester.try_sites(sites) if sites else []

    gate, old = comparison.changed.gate, comparison.changed.old
    mutants = await mutants_of(comparison.today, gate)
    unguarded = [one for one in mutants if one.outcome != Outcome.KILLED and one.accepted is None]
    earlier = await mutants_of(comparison.base, old) if old and unguarded else []
    pairs = _counterparts(mutants, earlier, comparison.base.renames)
    for mutant in unguarded:
        if mutant in pairs and pairs[mutant].outcome != Outcome.KILLED:
            continue  # it was already so
        place = gate.id, mutant.path, mutant.line
        diff = f"- {one_line(mutant.before)}", f"+ {one_line(mutant.after)}"
        if mutant.is_open_survivor:
            which = "that was killed at the base" if mutant in pairs else "of a new line"
            message = f"a mutant {which} survives: {mutant.reason}. Add a fault for it, or a survivor marker"
            comparison.broken.append(Remark("new-survivor", *place, message, diff))
        else:
            comparison.unknown.append(
                Remark("not-tried", *place, f"a mutant has no outcome: {mutant.reason}", diff)
            )


def _counterparts(
    mutants: Sequence[Mutant], earlier: Sequence[Mutant], renames: dict[str, str]
) -> dict[Mutant, Mutant]:
    """Each mutant's site at the base, if it had one.

    That is a site with the same text, or else one of the same file and kind whose text is gone, as it is when
    a message is reworded. Of several `return 1` one may be new, so those that ended alike pair off first.
    """

    def text(mutant: Mutant) -> Hashable:
        return one_line(mutant.before), one_line(mutant.after)

    def place(mutant: Mutant) -> Hashable:
        return renames.get(mutant.path, mutant.path), mutant.kind

    keys: list[Callable[[Mutant], Hashable]] = [
        lambda mutant: (text(mutant), mutant.outcome),
        text,
        lambda mutant: (place(mutant), mutant.outcome),
        place,
    ]
    pairs: dict[Mutant, Mutant] = {}
    left = list(earlier)
    for key in keys:
        for mutant in mutants:
            twin = next((old for old in left if key(old) == key(mutant)), None)
            if twin and mutant not in pairs:
                left.remove(twin)
                pairs[mutant] = twin
    return pairs

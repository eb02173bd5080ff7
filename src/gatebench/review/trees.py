"""The two trees that a review runs gates on: today's, and that of the merge base."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from gatebench.audit.candidates.candidate import Material
from gatebench.audit.gate_audit import GateAuditor, get_skip_reason, only_when_named
from gatebench.audit.results import GateAudit
from gatebench.audit.trials import Trials
from gatebench.repo.files import list_files
from gatebench.suite.model import Gate
from gatebench.suite.schema import Exemptions, Fault
from gatebench.trials.runner import TrialRunner


@dataclass(frozen=True)
class TreeAudit:
    """An audit, and what it made its edits from. There is no `material` if it did not get that far."""

    audit: GateAudit
    material: Material | None = None


@dataclass(frozen=True)
class Tree:
    """Files are read from `runner.root`."""

    runner: TrialRunner
    # The path that each renamed file has today.
    renames: dict[str, str] = field(default_factory=dict)

    async def audit(
        self,
        gate: Gate,
        exemptions: Exemptions,
        budget: float,
        is_named: bool,
        on_step: Callable[[str], None],
    ) -> TreeAudit:
        """It looks for no weakness, and stores nothing."""
        if not is_named and (reason := get_skip_reason(gate)):
            return TreeAudit(only_when_named(gate, reason))
        files = frozenset(await asyncio.to_thread(list_files, self.runner.root))
        trials = Trials(self.runner, gate, budget)
        auditor = GateAuditor(trials, gate, files, exemptions, on_step, looks_for_weaknesses=False)
        await auditor.start()
        audit = await auditor.finish(None)
        return TreeAudit(audit, auditor.material if trials.clean.passes else None)


def moved_along(fault: Fault, base: Tree, today: Tree) -> Fault:
    """The fault with today's paths. A file that it plants follows its folder, if that was renamed."""

    def moved(path: str) -> str:
        path = os.path.normpath(path.strip())
        if path in base.renames:
            return base.renames[path]
        for folder in (path, os.path.dirname(path)):
            if not os.path.lexists(today.runner.root / folder) and (heir := _heir_of(folder, base.renames)):
                return os.path.normpath(heir + path.removeprefix(folder))
        return path

    tables = {
        key: {moved(path): value for path, value in getattr(fault, key).items()}
        for key in ("write", "append", "grow", "executable", "link")
    }
    swaps = tuple(replace(swap, path=moved(swap.path)) for swap in fault.replace)
    return replace(fault, delete=tuple(map(moved, fault.delete)), replace=swaps, **tables)


def _heir_of(folder: str, renames: dict[str, str]) -> str | None:
    """The folder that most of this one's files went to."""
    heirs: Counter[str] = Counter()
    for old, new in renames.items():
        below = old.removeprefix(folder)
        if old.startswith(f"{folder}/") and f"/{new}".endswith(below):
            heirs[f"./{new}".removesuffix(below)] += 1
    return max(heirs, key=heirs.__getitem__, default=None)

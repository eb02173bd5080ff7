"""Shows on stderr how far a command has got: a bar on a terminal, and in a log a line for each result."""

import shutil
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import click

from gatebench.audit.results import GateAudit
from gatebench.proving.results import Mutant, Outcome
from gatebench.reports.output import say
from gatebench.suite.model import Gate
from gatebench.text import one_line

# The label, the bar and the count.
_BAR_COLUMNS = 40


@contextmanager
def mutant_progress(total: int) -> Iterator[Callable[[Gate, Mutant], None]]:
    """Gives the function to call with each outcome, provisional or final."""
    tried: set[Hashable] = set()
    settled: dict[Hashable, Outcome | None] = {}
    on_terminal = sys.stderr.isatty()

    def counts(_: object) -> str:
        return f"{len(tried)}/{total} tried, {len(settled)} settled"

    # Each mutant takes two steps of the bar: its first outcome, and its final one.
    with click.progressbar(
        length=2 * total,
        label="mutants",
        file=sys.stderr,
        width=0,
        show_eta=False,
        item_show_func=counts,
        hidden=not (on_terminal and total),
    ) as bar:

        def on_mutant(gate: Gate, mutant: Mutant) -> None:
            steps_before = len(tried) + len(settled)
            key = gate.id, mutant.place
            tried.add(key)
            if not mutant.provisional and settled.get(key) != mutant.outcome:
                settled[key] = mutant.outcome
                if not on_terminal:
                    place = f"{mutant.path}:{mutant.line}"
                    say(one_line(f"[{len(settled)}/{total}] {gate.id} {place} {mutant.outcome}"), err=True)
            bar.update(len(tried) + len(settled) - steps_before)

        yield on_mutant


class GateProgress:
    """The bar names a gate that is being audited or reviewed, and what is being done to it."""

    def __init__(self, label: str, total: int) -> None:
        self._total, self._done = total, 0
        self._steps: dict[str, str] = {}
        self._on_terminal = sys.stderr.isatty()
        self.bar = click.progressbar(
            length=total,
            label=label,
            file=sys.stderr,
            width=16,
            show_eta=False,
            show_pos=True,
            item_show_func=self._doing,
            update_min_steps=0,
            hidden=not (self._on_terminal and total),
        )

    def _doing(self, _: object) -> str:
        room = max(0, shutil.get_terminal_size().columns - _BAR_COLUMNS)
        return one_line("".join(f"{gate}: {step}" for gate, step in list(self._steps.items())[-1:]))[:room]

    def on_step(self, gate: Gate, step: str) -> None:
        self._steps.pop(gate.id, None)
        self._steps[gate.id] = step
        self.bar.update(0)

    def on_audit(self, audit: GateAudit) -> None:
        self.on_done(audit.gate, audit.standing)

    def on_done(self, gate_id: str, outcome: str) -> None:
        self._steps.pop(gate_id, None)
        self._done += 1
        if not self._on_terminal:
            say(one_line(f"[{self._done}/{self._total}] {gate_id} {outcome}"), err=True)
        self.bar.update(1)

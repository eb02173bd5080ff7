"""Compares what was found with a suite: which checks are gates, which were left out, and which are new."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gatebench.discovery.ci.model import Step
from gatebench.discovery.identity import ALL_HOOKS, Signature, signature, subjects
from gatebench.discovery.proposal import Discovery, Proposal
from gatebench.discovery.search import Search, told_from
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.steps.reader import commands_of
from gatebench.suite.model import Gate, Suite
from gatebench.suite.registry import unique_id
from gatebench.text import shortened


@dataclass(frozen=True)
class Gaps:
    """The checks of `found` that are no gates. Each has an id that no gate has."""

    found: Discovery
    # Those that `left_out` does not name, and those that it does.
    new: list[Proposal]
    left_out: list[Proposal]
    # One for each gate that runs a check with other arguments than CI does.
    differences: list[str] = field(default_factory=list)
    files_read: frozenset[str] = frozenset()

    @property
    def new_in_ci(self) -> list[Proposal]:
        return [gate for gate in self.new if gate.job]

    @property
    def left_to_ci(self) -> int:
        """How many of CI's checks were left out, or can only run there."""
        return len([gate for gate in self.left_out if gate.job]) + len(
            [one for one in self.found.ci_only if one.job]
        )

    @property
    def exit_code(self) -> int:
        """Of `init --check`."""
        if self.new_in_ci:
            return 1
        return 3 if self.found.unread else 0


def compare_with_suite(root: Path, suite: Suite | None, *, only_ci: bool) -> Gaps:
    """`only_ci` is quicker, and what it finds lacks controls."""
    files = SearchedFiles(root)
    found = Search(files).in_ci() if only_ci else Search(files).everything()
    gates = list(suite.gates.values()) if suite else []
    run_by = {gate.id: _all_that_it_runs(files, gate) for gate in gates}
    wanted = {offer.id: signature(files, offer.run, offer.dir) for offer in found.gates}
    repeats = Counter(wanted.values())
    spare, unmatched = dict(run_by), []
    for offer in found.gates:
        calls = wanted[offer.id]
        same = [
            gate.id
            for gate in gates
            if _includes(run_by[gate.id], calls)
            and (repeats[calls] == 1 or offer.env.items() <= gate.env.items())
        ]
        for gate_id in same:
            spare.pop(gate_id, None)
        if not same and not offer.registered:
            unmatched.append(offer)
    others, differences = [], []
    for offer in unmatched:
        # A gate that matches nothing else, and runs the same script or tool, is the user's version of it.
        alike = [name for name, calls in spare.items() if _is_alike(files, offer, wanted[offer.id], calls)]
        if not alike:
            others.append(offer)
            continue
        del spare[alike[0]]
        if offer.job:
            differences.append(
                f"{alike[0]} differs from {offer.origin}, which runs `{shortened(offer.run, 100)}`"
            )
    left_out = suite.left_out if suite else ()
    namesakes = {
        offer.id: later
        for offer in others
        for later in found.gates
        if later.id.startswith(f"{offer.id}-")
        and later.id not in (*run_by, *left_out)
        and subjects(wanted[later.id]) == subjects(wanted[offer.id])
    }
    named = _with_free_ids(others, namesakes, set(run_by), left_out)
    return Gaps(
        found,
        new=[offer for offer in named if offer.id not in left_out],
        left_out=[offer for offer in named if offer.id in left_out],
        differences=differences,
        files_read=frozenset(files.texts),
    )


def _with_free_ids(
    offers: list[Proposal], namesakes: dict[str, Proposal], taken: set[str], left_out: Sequence[str]
) -> list[Proposal]:
    """A call that is put in front of another of the same tool gets that one's id. This gives it back.

    `namesakes` has, by an offer's id, a later call of its tool whose id the suite does not know.
    """
    ids = {offer.id: offer.id for offer in offers}
    for offer in offers:
        older = namesakes.get(offer.id)
        if older and older.id in ids and offer.id in left_out and offer.ticked and not older.ticked:
            ids[older.id] = offer.id
        elif offer.id not in taken:
            continue
        ids[offer.id] = unique_id(told_from(older, offer), taken | set(ids.values()))
    return [offer.with_id(ids[offer.id]) for offer in offers]


def _all_that_it_runs(files: SearchedFiles, gate: Gate) -> Signature:
    """With the commands behind its `make lint` or `npm test`."""
    commands = [one for command in commands_of(files, Step(gate.run, "")) for one in command.with_all_inner()]
    return signature(files, gate.run, "").union(
        *(signature(files, one.text, one.step.folder) for one in commands)
    )


def _includes(gate: Signature, check: Signature) -> bool:
    return bool(check) and all(
        call in gate or (call[:2] == ALL_HOOKS and ALL_HOOKS in gate) for call in check
    )


def _is_alike(files: SearchedFiles, offer: Proposal, check: Signature, gate: Signature) -> bool:
    if offer.runs:  # a hook, whose entry a gate may run directly
        return _includes(subjects(gate), subjects(signature(files, offer.runs, ""))) or _includes(gate, check)
    return _includes(subjects(gate), subjects(check))

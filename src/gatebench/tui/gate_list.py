"""Which gates the board shows, in what order, and under which headings."""

from collections.abc import Iterable

from gatebench.running.result import Verdict
from gatebench.text import shortened
from gatebench.workbench.bench import Workbench
from gatebench.workbench.gate_state import GateState

NO_TAG = "no tag"


class GateList:
    """The user's filters. It moves the workbench's selection so that it stays on a gate that is shown."""

    def __init__(self, bench: Workbench) -> None:
        self.hides_passing = False
        # The selection follows the loudest gate, until the user chooses one or works on one.
        self.follows_loudest = True
        # Each of these must be in a gate's id, label or tags, or be its verdict; else none is hidden.
        self.words = ""
        self._bench = bench
        self._ranks: dict[str, float] = {}

    @property
    def matching(self) -> list[GateState]:
        """The gates that have the words, if there are any words."""
        words = self.words.casefold().split()
        if not words:
            return []
        found = []
        for state in self._bench.states.values():
            text = " ".join([state.gate.id, state.gate.label, *state.gate.tags]).casefold()
            verdict = state.result.verdict.casefold() if state.result else ""
            if all(word in text or word == verdict for word in words):
                found.append(state)
        return found

    @property
    def shown(self) -> list[GateState]:
        """The loudest first."""
        kept = self.matching or [state for state in self._bench.states.values() if not self._is_hidden(state)]
        return sorted(kept, key=_rank)

    @property
    def why_hidden(self) -> str:
        return f"hidden by the filter '{shortened(self.words, 20)}'" if self.matching else "passing hidden"

    def select_a_shown_gate(self) -> None:
        shown = self.shown
        if shown and self._bench.selected not in shown:
            self._bench.select(shown[0].gate.id)

    def follow_the_loudest(self) -> None:
        """Selects the loudest gate as it gets louder. So a gate that has just been mended stays selected."""
        # One that waits for a request has nothing to show, though it stands above those that pass.
        ranks = {state.gate.id: _rank(state) for state in self.shown if state.result or state.is_disproved}
        earlier, self._ranks = self._ranks, ranks
        if loudest := next(iter(ranks), None):
            if self._bench.states[loudest].phase != "idle":
                # It may be about to pass. Then a gate that got louder behind it is still news.
                self._ranks = earlier | {loudest: ranks[loudest]}
            selected = self._bench.selected.gate
            has_nothing_to_show = not selected.watch and selected.id not in ranks
            if has_nothing_to_show or ranks[loudest] < earlier.get(loudest, Verdict.PASS.rank):
                self._bench.select(loudest)

    def _is_hidden(self, state: GateState) -> bool:
        if not self.hides_passing:
            return False
        if state.phase == "idle":
            return state.is_clean
        # A passing gate stays hidden while it reruns, or it would flash by each time.
        return state.result is not None and _rank(state) == Verdict.PASS.rank


def by_tag(states: Iterable[GateState]) -> dict[str, list[GateState]]:
    """Each gate under its first tag. The groups come in the order of their first gates."""
    groups: dict[str, list[GateState]] = {}
    for state in states:
        groups.setdefault(next(iter(state.gate.tags), NO_TAG), []).append(state)
    return groups


def _rank(state: GateState) -> float:
    """Its place on the board, worst first. It goes by the last verdict, so a pane stays put as it reruns."""
    rank = state.result.verdict.rank if state.result else Verdict.PASS.rank
    if state.is_disproved:
        return min(rank, Verdict.CRASHED.rank + 0.5)
    if state.result and state.result.doubts:
        return min(rank, Verdict.BLOCKED.rank + 0.25)
    waits_for_a_request = state.standing == "not run" and not state.gate.watch
    if waits_for_a_request or state.standing in ("held", "outdated"):
        return min(rank, Verdict.BLOCKED.rank + 0.5)
    return rank

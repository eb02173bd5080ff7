"""The History tab: the gate's past results, and its readings over time."""

import time

from rich.text import Text

from gatebench.tui.tabs.tab import ListTab, hint
from gatebench.tui.widgets.document import Document
from gatebench.tui.wording import badge, dotted, fit, safe, seconds
from gatebench.workbench.gate_state import GateState

# Not needed for the first paint.
lazy from gatebench.history.store import StoredResult

_MOST_LISTED = 500


class HistoryTab(ListTab):
    """It asks the workbench for the results, again whenever the gate has a new one."""

    title = "History"
    offers = ("next_item", "search", "rerun", "zoom", "mutate", "inspect", "edit", "copy")
    _state: GateState | None = None
    _asked_for: object = None
    # Newest first. None stands for the plots.
    _listed: list[StoredResult | None] = []

    def show(self, state: GateState) -> None:
        if state is not self._state:
            self._state = state
            self._listed = []
            self.rows.show(0, 0)
            self.pager.show(Document())
        if self._asked_for != (state.gate.id, state.result):
            self._asked_for = (state.gate.id, state.result)
            self.run_worker(self._load(state), exclusive=True)

    async def _load(self, state: GateState) -> None:
        results = await self.bench.past_results(state.gate.id, _MOST_LISTED)
        # A cursor at the top stays there. Elsewhere it stays on its result.
        chosen = None
        if self.rows.cursor and self._listed:
            chosen = self._listed[self.rows.cursor]
        self._listed = list(results)
        if any(result.readings for result in results):
            self._listed.insert(0, None)
        self.list_rows(len(self._listed), self._listed.index(chosen) if chosen in results else 0)
        self.choose(self.rows.cursor)

    def on_hide(self) -> None:
        self._asked_for = None  # a `gatebench run` may add results meanwhile

    def on_resize(self) -> None:
        if self._listed:
            self.call_after_refresh(self.choose, self.rows.cursor)

    def draw_row(self, index: int, width: int) -> Text:
        if (result := self._listed[index]) is None:
            return Text.styled("● Readings over time", "accent")
        when = time.strftime("%b %d %H:%M:%S", time.localtime(result.time))
        return Text.assemble(fit(badge(result.verdict), 15), when, (f"  {result.origin}", "quiet"))

    def choose(self, index: int) -> None:
        assert self._state is not None
        gate = self._state.gate
        if not self._listed:
            words = "No result is stored yet. Each run here, and each `gatebench run`, adds one."
            self.pager.show(hint(words))
        elif result := self._listed[index]:
            self.pager.show(_result_document(result), (gate.id, result.time))
        else:
            self.pager.show(self._plots(gate.min_condition), gate.id)

    def _plots(self, min_condition: float | None) -> Document:
        from gatebench.tui.tabs.plots import reading_plots

        oldest_first = [result for result in reversed(self._listed) if result]
        width, height = self.pager.size
        return Document.of(*reading_plots(oldest_first, min_condition, width - 1, height))


def _result_document(result: StoredResult) -> Document:
    heading = [badge(result.verdict), safe(result.reason), Text.styled(seconds(result.seconds), "quiet")]
    if result.commit:
        heading.append(Text.styled(f"commit {result.commit[:8]}", "quiet"))
    return Document.of(dotted(heading)) + Document.of_output(result.output)

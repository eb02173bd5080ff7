"""The main view: the board of all gates, above the selected one in detail."""

from rich.text import Text
from textual.app import ComposeResult
from textual.geometry import Size

from gatebench.proving.results import Outcome
from gatebench.running.findings import Finding
from gatebench.running.result import Verdict
from gatebench.tui.actions import bindings, priority_binding
from gatebench.tui.board import Board
from gatebench.tui.board_layout import BoardRoom
from gatebench.tui.tab_bar import divider, tab_titles
from gatebench.tui.tab_view import TabView
from gatebench.tui.tabs.controls import ControlsTab
from gatebench.tui.tabs.history import HistoryTab
from gatebench.tui.tabs.output import OutputTab
from gatebench.tui.tabs.source import SourceTab
from gatebench.tui.tabs.tab import CommandTab, Tab
from gatebench.tui.view import View
from gatebench.tui.widgets.canvas import Canvas
from gatebench.workbench.bench import Workbench

# The search is loaded with the dialog.
lazy from gatebench.audit.suggest import Suggestion

# Below this height, the board gives up rows to any tab but Output.
_SHORT = 32
# From this width on a tab's parts are side by side, and below that one its answer gets more room.
_WIDE = 120
_NARROW = 60
_HEADER_AND_KEYS = 2
# On a tall screen, rows may take all but these lines.
_LEAST_FOR_OUTPUT = 11


class GatesView(TabView):
    """It has the actions on the selected gate. The selection itself is the workbench's."""

    BINDINGS = [*bindings("gates"), priority_binding("enter", "enter"), priority_binding("escape", "back")]

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__(bench, keys)
        self.board = Board(self.select, keys)
        self.output = OutputTab(bench, keys)
        self.source = SourceTab(bench, keys)
        self.controls = ControlsTab(bench, keys)
        self.history = HistoryTab(bench, keys)
        self.command = CommandTab(bench, keys)
        self.tab = self.output
        self._is_zoomed = False
        self._bar = Canvas(self._bar_lines)
        bench.select(next(iter(bench.states)))

    def compose(self) -> ComposeResult:
        yield self.board
        yield self._bar
        yield self.output  # the other tabs are mounted when first shown, for a quick start

    @property
    def _gate_id(self) -> str:
        return self.bench.selected.gate.id

    @property
    def offers(self) -> tuple[str, ...]:
        state, offers = self.bench.selected, self.tab.offers
        if state.found_faults:
            offers = ("keep", *offers)
        elif not state.gate.has_controls or self.tab is self.controls:
            offers = ("audit", *offers)
        if state.standing == Verdict.REGRESSION:
            offers = ("add_fault", *(offer for offer in offers if offer != "add_fault"))
        if self.board.unseen and self.tab is self.output:
            offers = (offers[0], "search", *(offer for offer in offers[1:] if offer != "search"))
        if any(gate.tags for gate in self.bench.suite.gates.values()):
            offers = (*offers, "group")
        if self.tab.pager.matches:
            return ("next_match", "previous_match", *offers)
        return offers

    def select(self, gate_id: str) -> None:
        self._list.follows_loudest = False
        self.bench.select(gate_id)
        if self.bench.selected not in self._list.matching:
            self._list.words = ""
        self.source.chosen.clear()
        self.redraw()

    def take_focus(self) -> None:
        self.screen.set_focus(self.tab.first_focus if self._is_zoomed else self.board)

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.set_class(self.size.width >= _WIDE, "-wide")
        self.set_class(self.size.width < _NARROW, "-narrow")
        self.redraw()

    def redraw(self) -> None:
        self.board.display = not self._is_zoomed
        if self.tab is not self.output or self.tab.has_focus_within or not self.screen.is_active:
            self._list.follows_loudest = False
        if self._list.follows_loudest:
            self._list.follow_the_loudest()
        if self._list.matching:  # a reload may have taken the selected gate away
            self._list.select_a_shown_gate()
        self.board.show(self._list.shown, self._gate_id, self._room_for_board())
        self._bar.redraw()
        # How many gates are out of view is known only after the layout.
        self.call_after_refresh(self._bar.redraw)
        self.tab.show(self.bench.selected)

    def _room_for_board(self) -> BoardRoom:
        # Before the first layout, a good guess puts the gates in the first frame.
        width, height = self.size or self.app.size - Size(0, _HEADER_AND_KEYS)
        if self._search and self._search.display:
            height -= 1
        usual = max(1, height * 58 // 100)
        full = max(usual, height - _LEAST_FOR_OUTPUT)
        if self.tab is self.output:
            return BoardRoom(width, usual, full, full)
        if height < _SHORT:
            usual = max(1, height // 3)
        return BoardRoom(width, usual, usual, full)

    def _bar_lines(self, width: int) -> list[Text]:
        tabs = (self.output, self.source, self.controls, self.history)
        # When zoomed, no pane shows the verdict, and of the tabs only Output does.
        with_badge = self._is_zoomed and self.tab is not self.output
        return [
            divider(self.bench.last_change, self._left_off_the_board(), width),
            tab_titles(tabs, self.tab, self.bench.selected, width, with_badge=with_badge),
        ]

    def _left_off_the_board(self) -> list[str]:
        if self._is_zoomed:
            return ["zoomed"]
        notes = []
        if hidden := len(self.bench.states) - len(self.board.states):
            notes.append(f"{hidden} {self._list.why_hidden}")
        if self.board.unseen:
            notes.append(f"{self.board.unseen} more ↕")
        return notes

    async def show_tab(self, tab: Tab) -> None:
        if tab.parent is None:
            await self.mount(tab, after=self.output)
        had_focus = self.tab.has_focus_within
        self.tab.display = False
        tab.display = True
        self.tab = tab
        if had_focus:
            tab.first_focus.focus()
        self.post_message(View.Changed())

    async def action_show_output(self) -> None:
        await self.show_tab(self.output)

    async def action_show_source(self) -> None:
        await self.show_tab(self.source)

    async def action_show_controls(self) -> None:
        await self.show_tab(self.controls)

    async def action_show_history(self) -> None:
        await self.show_tab(self.history)

    async def action_audit(self) -> None:
        self.bench.audit(self._gate_id)
        await self.show_tab(self.controls)

    async def action_keep(self) -> None:
        if self.bench.selected.found_faults:
            self.run_worker(self.controls.keep_found_faults(self._gate_id, self.say))
            await self.show_tab(self.controls)
        else:
            self.say(f"There is no found fault to keep; {self.keys['audit']} looks for one")

    async def action_mutate(self) -> None:
        self.bench.mutate(self._gate_id, self.source.chosen.get(self._gate_id))
        await self.show_tab(self.source)

    async def action_mutate_all(self) -> None:
        self.source.chosen.clear()
        self.bench.mutate_all(self._gate_id)
        await self.show_tab(self.source)

    async def action_prove(self) -> None:
        self.bench.prove(self._gate_id)
        await self.show_tab(self.controls)

    def action_add_fault(self) -> None:
        from gatebench.tui.dialogs.fault import FaultDialog

        state = self.bench.selected
        site = self.source.shown_site(state)
        # The fault is aimed at the shown site if its mutant was tried and not killed.
        site_key = None
        if site and site.mutant.outcome in (Outcome.SURVIVED, Outcome.UNMEASURABLE):
            site_key = site.key

        async def show_its_effect(saved: Suggestion | None) -> None:
            if saved and saved.undoing:
                self.say("Saved your edit as a fault. Now undo the edit")
            elif saved and site_key:
                self.bench.mutate(state.gate.id, site_key)
                await self.show_tab(self.source)
            elif saved:
                await self.show_tab(self.controls)

        self.app.push_screen(FaultDialog(self.bench, state, site_key), show_its_effect)

    def action_block(self) -> None:
        self.open_block_dialog(self._gate_id)

    def action_rerun(self) -> None:
        self.bench.rerun(self._gate_id)

    def action_edit(self) -> None:
        path = next(iter(self.bench.selected.source_paths), self.bench.settings_file)
        self.edit_at(self.tab.place() or Finding(path, 1))

    def action_hide_passing(self) -> None:
        self._list.hides_passing = not self._list.hides_passing
        self._list.select_a_shown_gate()
        self.redraw()

    def action_group(self) -> None:
        if not any(state.gate.tags for state in self.bench.states.values()):
            self.say("No gate has `tags` to group by")
            return
        self.board.wants_groups = not self.board.is_grouped
        self.redraw()

    def action_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed
        self.redraw()
        self.take_focus()

    def action_back(self) -> None:
        """Leaves one thing at a time: the search, the zoom, the tab, the chosen site."""
        had_a_search = self._drop_search()
        if self._is_zoomed and not had_a_search:
            self._is_zoomed = False
        elif self.board.has_focus and not had_a_search:
            self.source.chosen.clear()
        self.redraw()
        self.take_focus()

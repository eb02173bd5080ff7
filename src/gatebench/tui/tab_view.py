"""The actions on the text of the tab that is shown: searching, stepping, wrapping and copying."""

from textual.widgets import Input

from gatebench.text import counted
from gatebench.tui.gate_list import GateList
from gatebench.tui.tabs.tab import Tab
from gatebench.tui.view import View
from gatebench.workbench.bench import Workbench


class TabView(View):
    """A search that is started outside the tab filters the list of gates too."""

    tab: Tab

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__(bench, keys)
        self._list = GateList(bench)
        self._search: Input | None = None
        # The gate that was selected as the search began, while a search that filters is typed.
        self._filtered_from: str | None = None

    async def action_search(self) -> None:
        self._list.follows_loudest = False
        is_in_the_tab = self.screen.focused is not None and self.tab in self.screen.focused.ancestors
        self._filtered_from = None if is_in_the_tab else self.bench.selected.gate.id
        if self._search is None:
            self._search = Input(compact=True)
            await self.mount(self._search)
        what = "Filter the gates, or search" if self._filtered_from else "Search"
        self._search.placeholder = f"{what}; enter keeps the matches, escape drops them"
        self._search.display = True
        self.screen.set_focus(self._search)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._find(event.value)
        self.post_message(View.Changed())

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._find(event.value)
        is_filter = self._filtered_from and self._list.matching
        self._filtered_from = None
        if is_filter:
            return
        if self.tab.pager.matches:
            self.say(f"'{event.value}' is on {counted(len(self.tab.pager.matches), 'line')}")
        elif event.value:
            self.say(f"'{event.value}' is not here")

    def _find(self, words: str) -> None:
        if self._filtered_from:
            self._list.words = words
            self.bench.select(self._filtered_from)
            self.redraw()
        self.tab.pager.search(words)

    def _drop_search(self) -> bool:
        """Returns whether there was one."""
        if not (self._search and (self._search.display or self._search.value or self._list.words)):
            return False
        self._search.value = self._list.words = ""
        self._search.display = False
        return True

    async def action_enter(self) -> None:
        if self._search and self.screen.focused is self._search:
            self.take_focus()
            self._search.display = False
            await self._search.action_submit()
        else:
            self.screen.set_focus(self.tab.first_focus)

    def action_next_match(self) -> None:
        self.tab.pager.step_through(self.tab.pager.matches, 1)

    def action_previous_match(self) -> None:
        self.tab.pager.step_through(self.tab.pager.matches, -1)

    def action_next_item(self) -> None:
        self.tab.step(1)

    def action_previous_item(self) -> None:
        self.tab.step(-1)

    def action_follow(self) -> None:
        pager = self.tab.pager
        pager.follows = not pager.follows
        pager.lay_out()
        self.say("Following the end" if pager.follows else "No longer following the end")

    def action_wrap(self) -> None:
        pager = self.tab.pager
        pager.wraps = not pager.wraps
        pager.lay_out()
        self.say("Long lines wrap" if pager.wraps else "Long lines scroll")

    def action_copy(self) -> None:
        lines = self.tab.pager.document.plain
        self.app.copy_to_clipboard("\n".join(lines))
        self.say(f"Sent {counted(len(lines), 'line')} to the terminal's clipboard")

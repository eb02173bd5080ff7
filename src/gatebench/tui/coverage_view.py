"""The inspector's second view: the tracked files that no gate reads."""

from rich.text import Text
from textual.app import ComposeResult

from gatebench.changes.coverage import CoverageReport
from gatebench.changes.unread_groups import UnreadGroup
from gatebench.errors import UserError
from gatebench.tui.actions import BY_NAME, priority_binding
from gatebench.tui.tabs.tab import hint
from gatebench.tui.view import View
from gatebench.tui.widgets.canvas import Canvas, wrapped
from gatebench.tui.widgets.document import Document
from gatebench.tui.widgets.pager import Pager
from gatebench.tui.widgets.rows import Rows
from gatebench.tui.wording import dotted, safe
from gatebench.workbench.bench import Workbench


class CoverageView(View):
    """From the top: the summary, the gates that may read more, the groups, and the selected one's files."""

    BINDINGS = [
        priority_binding(BY_NAME["coverage"].key, "coverage", id="coverage"),
        priority_binding("escape", "coverage"),
    ]

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__(bench, keys)
        self._report: CoverageReport | None = None
        self._error = ""
        # A caveat, or a group.
        self._entries: list[str | UnreadGroup] = []
        self._made_from: object = None
        self._is_working = False
        self._summary = Canvas(self._summary_lines)
        self._rows = Rows(self._draw_row, lambda _: self._show_files())
        self._rule = Canvas(lambda width: [Text.styled("─" * width, "quiet")])
        self._files = Pager()

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._rows, self._rule, self._files)

    @property
    def offers(self) -> tuple[str, ...]:
        return ("coverage", "inspect")

    def take_focus(self) -> None:
        self.screen.set_focus(self._rows)

    def redraw(self) -> None:
        made_from = (
            self.bench.last_change,
            [(each.reads, each.recent) for each in self.bench.states.values()],
        )
        if made_from != self._made_from and not self._is_working:
            self._made_from, self._is_working = made_from, True
            self.run_worker(self._update())
        self._summary.redraw()
        self._rows.refresh()
        self._show_files()

    async def _update(self) -> None:
        try:
            report = self._report = await self.bench.coverage()
            self._entries = [*report.caveats, *(() if report.is_blind else report.groups)]
            self._error = ""
        except UserError as error:
            self._report, self._entries, self._error = None, [], str(error)
        self._is_working = False
        self._rows.show(len(self._entries), self._rows.cursor)
        self.post_message(View.Changed())

    def _summary_lines(self, width: int) -> list[Text]:
        words = self._report.summary if self._report else self._error or "counting…"
        heading = dotted([Text.styled("Inspector", "key"), Text("coverage"), safe(words)])
        lines = [Text.assemble(" ", line) for line in wrapped(self, heading, width - 1)]
        return [*lines, Text.styled("─" * width, "quiet")]

    def _draw_row(self, index: int, width: int) -> Text:
        entry = self._entries[index]
        if isinstance(entry, str):
            return Text.assemble(("? unknown  ", "doubt"), safe(entry))
        if entry.is_odd:
            return Text.assemble(("! odd one  ", "doubt"), safe(str(entry)))
        return Text.assemble(("· unread   ", "quiet"), safe(str(entry)))

    def _show_files(self) -> None:
        if not self._entries:
            is_all_read = self._report and self._report.tracked
            self._files.show(hint("Every tracked file is read by a gate.") if is_all_read else Document())
            return
        entry = self._entries[self._rows.cursor]
        paths = () if isinstance(entry, str) else entry.unread
        files = Document(entry, [safe(path).plain for path in paths], lambda index: safe(paths[index]))
        document = Document.of(safe(str(entry), "bold")) + files
        if document != self._files.document:
            self._files.show(document, entry)

    async def action_coverage(self) -> None:
        await self.screen.run_action("show_inspector")

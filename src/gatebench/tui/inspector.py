"""The view that lists the suite's violations, warnings and exemptions, with the code of the selected one."""

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Input

from gatebench import limits
from gatebench.errors import UserError
from gatebench.exemptions.markers import Marker
from gatebench.text import counted
from gatebench.tui.actions import bindings, priority_binding
from gatebench.tui.dialogs.prompt import Prompt
from gatebench.tui.exemption_list import ExemptionList
from gatebench.tui.exemption_rows import (
    DeclaredBlock,
    InspectorEntry,
    SuiteWarning,
    entry_details,
    entry_row,
    place_of,
    state_of_block,
)
from gatebench.tui.tabs.tab import hint
from gatebench.tui.view import View
from gatebench.tui.widgets.canvas import Canvas, wrapped
from gatebench.tui.widgets.document import Document
from gatebench.tui.widgets.pager import Pager
from gatebench.tui.widgets.rows import Rows
from gatebench.tui.widgets.source_text import source_text
from gatebench.tui.wording import dotted, fit, safe
from gatebench.workbench.bench import Workbench

# The preview holds this many lines on each side of the entry's own.
_PREVIEW_LINES = 40
_MOST_RULES_COUNTED = 30


class Inspector(View):
    """From the top: the counts, the filter, the list, the selected entry in full, and its code."""

    BINDINGS = [
        *bindings("inspector"),
        priority_binding("escape", "back"),
        priority_binding("enter", "keep_filter"),
        priority_binding("up", "move(-1)"),
        priority_binding("down", "move(1)"),
    ]

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__(bench, keys)
        self._list = ExemptionList(bench)
        self._summary = Canvas(self._summary_lines)
        self._filter = Input(placeholder="Filter by rule, file or reason", compact=True)
        self._filter.display = False
        self._rows = Rows(self._draw_row, lambda _: self._redraw_at_once())
        self._details = Canvas(self._detail_lines)
        self._preview = Pager(wraps=False)
        self._known_violations = 0

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._filter, self._rows, self._details, self._preview)

    @property
    def _selected(self) -> InspectorEntry | None:
        if not self._list.entries:
            return None
        return self._list.entries[self._rows.cursor]

    @property
    def offers(self) -> tuple[str, ...]:
        general = ("edit_excuse", "filter", "coverage", "sort", "since", "inspect", "other_tools")
        selected = self._selected
        if isinstance(selected, Marker):
            return ("test_marker", *general)
        if not isinstance(selected, DeclaredBlock):
            return general
        if self._excuses_nothing(selected):
            return ("lift_block", "edit_block", *general)
        return ("edit_block", *general)

    def _excuses_nothing(self, declared: DeclaredBlock) -> bool:
        return state_of_block(self.bench, declared) in ("stale", "orphan")

    def take_focus(self) -> None:
        self.screen.set_focus(self._rows)

    def redraw(self) -> None:
        self._update_rows()
        self._rows.refresh()
        self._summary.redraw()
        self._details.redraw()
        self._show_preview()

    def _redraw_at_once(self) -> None:
        """Redraws in the same frame as the key. The key bar follows."""
        self.redraw()
        self.post_message(View.Changed(is_drawn=True))

    def _update_rows(self) -> None:
        """The cursor stays on its entry. But violations are listed first, and a new one takes the cursor."""
        before = self._selected
        if not self._list.update(self._filter.value):
            return
        entries = self._list.entries
        violations = len(self.bench.exemptions.violations)
        cursor = self._rows.cursor
        if before is None or violations > self._known_violations:
            cursor = 0
        elif before in entries:
            cursor = entries.index(before)
        self._known_violations = violations
        self._rows.show(len(entries), cursor)

    def _draw_row(self, index: int, width: int) -> Text:
        return entry_row(self.bench, self._list.entries[index], width)

    def _summary_lines(self, width: int) -> list[Text]:
        notes = [safe(note, "quiet") for note in self._notes()]
        heading = dotted([Text.styled("Inspector", "key"), *map(Text, self._totals()), *notes])
        lines = wrapped(self, heading, width - 1)
        if rules := self._list.markers_by_rule.most_common(_MOST_RULES_COUNTED):
            counts = dotted(Text.assemble(safe(rule, "accent"), f" {count}") for rule, count in rules)
            lines.append(fit(counts, width - 1))
        return [*_indented(lines), _rule(width)]

    def _totals(self) -> list[str]:
        report = self._list.report
        markers = counted(len(report.inventory.markers), "marker")
        if self.bench.exemptions.includes_foreign:
            markers += " (other tools' too)"
        blocks = counted(len(report.suite.blocks), "block")
        counts = [markers, blocks, counted(len(report.inventory.baselines), "baseline")]
        if report.acceptances:
            counts.append(counted(len(report.acceptances), "accept"))
        return counts

    def _notes(self) -> list[str]:
        """How the list is sorted and narrowed."""
        notes = [f"by {self._list.sort}"]
        if self._list.sort == "age" and self.bench.blamed_files is None:
            notes[0] += " (asking git…)"
        if changes := self._list.report.changes:
            notes.append(f"since {changes.ref}: {len(changes.added)} added, {len(changes.removed)} removed")
        if len(self._list.entries) != self._list.total:
            notes.append(f"{len(self._list.entries)} of {self._list.total} match")
        return notes

    def _detail_lines(self, width: int) -> list[Text]:
        lines = []
        if self._selected:
            for text in filter(None, entry_details(self.bench, self._selected)):
                lines += wrapped(self, text, width - 1, most=2)
        return [_rule(width), *_indented(lines)]

    def _show_preview(self) -> None:
        entry, report = self._selected, self._list.report
        self._preview.wraps = entry is None or isinstance(entry, SuiteWarning)
        if isinstance(entry, SuiteWarning):
            meaning = hint("A warning fails nothing, but the suite may check less than it seems to.")
            self._preview.show(Document.of(safe(entry.message, "doubt")) + meaning)
        elif entry:
            self._show_code(entry)
        elif self._list.total or report.changes:
            self._preview.show(hint("Nothing matches.", report.inventory.searched))
        elif report.inventory.files is None:
            self._preview.show(hint("It is not known yet what is excused.", report.inventory.searched))
        else:
            self._preview.show(hint("Nothing is excused.", report.inventory.searched))

    def _show_code(self, entry: InspectorEntry) -> None:
        place = place_of(self.bench, entry)
        try:
            text = limits.read_text(self.bench.root / place.path, place.path, limits.SOURCE_BYTES)
        except UserError as error:
            self._preview.show(Document.of(safe(str(error), "quiet")))
            return
        source = source_text(place.path, text.encode())
        source.colour(lambda: self.post_message(View.Changed()))
        line = place.line
        if isinstance(entry, Marker) and entry.excused_line:
            line = entry.excused_line
        numbers = range(max(1, line - _PREVIEW_LINES), min(len(source.lines), line + _PREVIEW_LINES) + 1)

        def styled(index: int) -> Text:
            number = numbers[index]
            pointer = "▶" if number == line else " "
            return Text.assemble((pointer, "accent"), (f"{number:>5}  ", "quiet"), source.line(number))

        plain = [" " * 8 + source.lines[number - 1] for number in numbers]
        document = Document((source, source.is_coloured, line), plain, styled)
        if document != self._preview.document:
            self._preview.show(document, (place.path, line))
            self._preview.mark = line - numbers.start
            self._preview.reveal(self._preview.mark)

    def action_move(self, by: int) -> None:
        self._rows.action_move(by)

    def action_test_marker(self) -> None:
        if isinstance(self._selected, Marker):
            self.bench.try_marker(self._selected)
        else:
            self.say("Choose a marker. A block's state is always live.")

    def action_edit_excuse(self) -> None:
        if self._selected:
            self.edit_at(place_of(self.bench, self._selected))

    def action_filter(self) -> None:
        self._filter.display = True
        self.screen.set_focus(self._filter)

    def on_input_changed(self) -> None:
        self._redraw_at_once()

    def action_keep_filter(self) -> None:
        self.take_focus()

    def action_sort(self) -> None:
        self._list.next_sort()
        self.redraw()

    def action_since(self) -> None:
        def compare(ref: str | None) -> None:
            if ref is not None:
                self.bench.compare_exemptions_with(ref.strip() or None)

        question = "Show what is new since which branch, tag or commit? Leave it empty to show all."
        self.app.push_screen(Prompt("New since", question, self.bench.exemptions.ref or "HEAD"), compare)

    def action_other_tools(self) -> None:
        self.bench.toggle_foreign_markers()

    async def action_coverage(self) -> None:
        await self.screen.run_action("show_coverage")

    def action_edit_block(self) -> None:
        if isinstance(self._selected, DeclaredBlock):
            self.open_block_dialog(self._selected.gate)
        else:
            self.say("Choose a block. To declare one, select its gate on the board.")

    async def action_lift_block(self) -> None:
        declared = self._selected
        if not isinstance(declared, DeclaredBlock):
            self.say("Choose a block.")
        elif not self._excuses_nothing(declared):
            edit_key = self.keys["edit_block"]
            self.say(f"This block is not stale. Press {edit_key} to edit it, or to lift it anyway.")
        else:
            try:
                await self.bench.lift_block(declared.gate)
                self.say(f"Lifted the block on {declared.gate}")
            except UserError as error:
                self.app.notify(str(error), severity="error")

    async def action_back(self) -> None:
        if self._filter.display:
            self._filter.value = ""
            self._filter.display = False
            self.take_focus()
        else:
            await self.screen.run_action("inspect")


def _indented(lines: list[Text]) -> list[Text]:
    return [Text.assemble(" ", line) for line in lines]


def _rule(width: int) -> Text:
    return Text.styled("─" * width, "quiet")

"""The Output tab: what the gate prints, as it prints it."""

from rich.text import Text
from textual.app import ComposeResult

from gatebench.changes.affected import describe_watching
from gatebench.changes.read_summary import describe_reads
from gatebench.running.result import Reads, Verdict
from gatebench.tui.tabs.tab import Tab, hint
from gatebench.tui.widgets.canvas import Canvas, wrapped
from gatebench.tui.widgets.document import Document
from gatebench.tui.wording import dotted, fit, gate_badge, safe, seconds
from gatebench.workbench.bench import Workbench
from gatebench.workbench.gate_state import GateState

# From this height of the screen on, the command is shown too.
_TALL = 30


class OutputTab(Tab):
    """The verdict and its reason are above the output. What the gate read, and what reruns it, are below."""

    title = "Output"
    offers = ("mutate", "mutate_all", "inspect", "rerun", "edit", "search", "prove", "block", "zoom")

    def __init__(self, bench: Workbench, keys: dict[str, str]) -> None:
        super().__init__(bench, keys)
        self._state: GateState | None = None
        self._shown: object = None
        self._described: tuple[Reads | None, str | None] = None, None
        self._head = Canvas(self._head_lines)
        self._foot = Canvas(self._foot_lines)

    def compose(self) -> ComposeResult:
        yield self._head
        yield self.pager
        yield self._foot

    def show(self, state: GateState) -> None:
        if self._state is not state:
            self.pager.follows = state.phase != "idle"
        self._state = state
        self._head.redraw()
        self._foot.redraw()
        shown = (state.gate.id, state.phase, state.output and state.output.length, state.result)
        if shown != self._shown:
            # Output that has not filled the pager yet cannot have been scrolled away from.
            if state.phase == "running" and self.pager.max_scroll_y == 0:
                self.pager.follows = True
            self._shown = shown
            self.pager.show(self._document(state), (state.gate.id, state.started))

    def _document(self, state: GateState) -> Document:
        if state.output:
            return Document.of_output(state.output.text())
        if state.phase != "idle":
            return Document()
        if state.result is None:
            return hint(f"It has not run. Press {self.keys['rerun']} to run it.")
        if not state.result.output:
            return hint("It printed nothing.")
        return Document.of_output(state.result.output)

    def _head_lines(self, width: int) -> list[Text]:
        state = self._state
        if state is None:
            return []
        lines = wrapped(self, dotted([gate_badge(state), *self._reasons(state)]), width, most=3)
        for doubt in state.doubts:
            lines += wrapped(self, safe(f"? {doubt.kind}: {doubt.message}", "doubt"), width, most=2)
        if state.proof.failing:
            control = state.proof.failing[0]
            words = (
                f"✗ a control fails (press {self.keys['show_controls']}): {control.name}: {control.reason}"
            )
            lines += wrapped(self, safe(words, "bad"), width, most=2)
        return lines

    def _reasons(self, state: GateState) -> list[Text]:
        """Why the gate has its standing."""
        key, result = self.keys["rerun"], state.result
        if state.phase != "idle":
            return [safe(f"because {state.why}", "quiet")]
        if state.held:
            return [safe(f"in a loop: {state.held}"), safe(f"press {key} to release it", "quiet")]
        if result is None:
            return []
        if state.outdated:
            was = f"was {result.verdict}, then {state.outdated}"
            return [safe(was), safe(f"press {key} to rerun it", "quiet")]
        return [
            safe(result.reason, "quiet" if result.verdict == Verdict.PASS else ""),
            Text.styled(seconds(result.seconds), "quiet"),
            safe(f"ran because {state.why}", "quiet"),
        ]

    def _foot_lines(self, width: int) -> list[Text]:
        state = self._state
        if state is None:
            return []
        is_tall = self.app.size.height >= _TALL
        lines = []
        if is_tall:
            lines.append(fit(safe(f"$ {state.gate.run}", "quiet"), width))
        if state.result:
            if read := self._describe_reads(state.reads):
                lines += wrapped(self, safe(read, "quiet"), width, most=2 if is_tall else 1)
            watching = safe(describe_watching(state.gate, state.reads), "quiet")
            lines += wrapped(self, watching, width, most=2 if is_tall or state.reads.why_incomplete else 1)
        return lines

    def _describe_reads(self, reads: Reads) -> str | None:
        """A gate may read thousands of files, so they are counted once."""
        if reads is not self._described[0]:
            self._described = reads, describe_reads(reads)
        return self._described[1]

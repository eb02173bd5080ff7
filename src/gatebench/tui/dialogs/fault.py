"""The dialog that adds a fault. It looks for one itself, and saves only one that holds."""

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Button, Input

from gatebench.audit.fault_draft import draft_fault
from gatebench.audit.fault_words import edit_lines, unused_name
from gatebench.audit.results import ShownFault
from gatebench.audit.suggest import Suggestion
from gatebench.errors import UserError
from gatebench.proving.faults import new_folders
from gatebench.proving.results import Outcome
from gatebench.proving.survivor_markers import survivor_marker_for
from gatebench.running.result import Verdict
from gatebench.suite.schema import Fault
from gatebench.text import listed, one_line, tail
from gatebench.tui.dialogs.dialog import Dialog, note
from gatebench.tui.dialogs.fault_form import FaultForm
from gatebench.workbench.bench import Workbench
from gatebench.workbench.gate_state import GateState
from gatebench.workbench.tasks import first_message

_SEARCH = "search"
_MOST_LINES_SHOWN = 6
_LONGEST_COMPLAINT = 150


class FaultDialog(Dialog[Suggestion]):
    """Once the gate has the fault, it closes with the suggestion that was taken, or with an empty one."""

    BINDINGS = [Binding("ctrl+s", "try")]

    def __init__(self, bench: Workbench, state: GateState, site_key: str | None) -> None:
        super().__init__(f"A fault for {state.gate.id}")
        self._bench, self._state = bench, state
        # The site whose mutant the fault is meant to kill.
        self._site_key, self._site = site_key, state.proof.sites.get(site_key or "")
        self._form = FaultForm(self._likely_paths())
        self._draft = Fault()
        # None while the search is under way.
        self._suggestion: Suggestion | None = None
        # The form's values as the dialog left them. None once the user has changed them.
        self._filled: tuple[object, ...] | None = None
        self._saves_when_found = False
        # A fault that holds, but does not kill that mutant. A second Enter saves it.
        self._warned_of: Fault | None = None
        # From when the fault is being written, a further Enter must not add it again.
        self._is_accepted = False

    def fields(self) -> ComposeResult:
        aim = "this gate must notice"
        if self._site:
            aim = f"makes the gate reach {self._site.site.path}:{self._site.site.line}"
        yield note(f"An edit that {aim}. Only a copy is edited.")
        yield from self._form.fields()

    def buttons(self) -> list[tuple[str, str]]:
        return [("Try it, and save", "try"), ("Copy the marker", "copy_marker")]

    def _checked_files(self) -> list[str]:
        state = self._state
        return sorted(
            {*state.reads.files_read, *state.gate.needs} - {*state.source_paths, *state.reads.modules}
        )

    def _likely_paths(self) -> list[str]:
        """The files that the gate checks, and then all the repository's."""
        report = self._bench.exemptions.report
        return [*self._checked_files(), *sorted((report and report.inventory.files) or ())]

    def on_mount(self) -> None:
        self.query_one("#copy_marker").display = False
        is_red = self._state.standing in (Verdict.REGRESSION, Verdict.UNMEASURABLE)
        if self._site and not is_red:
            sources, files = self._state.proof.read_files.sources, self._checked_files()
            self._draft = draft_fault(self._state.gate, sources, self._site.site, self._site.mutant, files)
        self._fill(self._draft)
        doing = "Recording the edit that turned it red" if is_red else "Looking for such an edit"
        self.show_message(f"▸ {doing}… Or type your own.", "accent")
        self.run_worker(self._search(), group=_SEARCH)

    def _fill(self, fault: Fault) -> None:
        self._form.fill(fault)
        self._filled = self._form.values

    @property
    def _is_untouched(self) -> bool:
        return self._form.values == self._filled

    def on_select_changed(self) -> None:
        self._form.show_what_the_edit_takes()

    def on_input_changed(self, event: Input.Changed) -> None:
        """To start with another file is to start afresh, but for what the code says of the gate's answer."""
        filled, values = self._filled, self._form.values
        if event.input is self._form.path and filled and filled[0] != values[0]:
            self._filled = None
            self.workers.cancel_group(self, _SEARCH)
            if filled[1:] == values[1:]:
                self._form.fill(
                    Fault(expect=self._draft.expect, verdict=self._draft.verdict), keeps_path=True
                )
            if self._suggestion is None or self._suggestion.shown:
                self.show_message("")

    # The search

    async def _search(self) -> None:
        try:
            found = await self._bench.suggest_fault(self._state.gate.id, self._site_key)
        except* (UserError, OSError) as errors:
            found = Suggestion(why_not=first_message(errors))
        self._suggestion = found
        if found.killed_by:
            self.show_message(
                f"✓ '{found.killed_by}' kills it already. Enter tries the mutant again.", "good"
            )
            if self._saves_when_found and self._is_untouched:
                self.action_try()
        elif found.shown is None:
            self._say_that_none_was_found(found)
        elif self._is_untouched:
            typed_name = self._form.name.value
            self._fill(replace(found.shown.fault, name=typed_name or found.shown.fault.name))
            self._show(found, found.shown)
            if self._saves_when_found:
                self.action_try()
        elif self._filled:
            self.show_message("")

    def _show(self, found: Suggestion, shown: ShownFault) -> None:
        fault = shown.fault
        what = "Your edit, cut down" if found.undoing else "Found"
        kills = ", and kills the mutant" if self._site and not found.undoing else ""
        words = f"✓ {what}: it gives {fault.verdict}{kills}. Enter saves it."
        lines = []
        if len(fault.paths) > 1 or fault.executable or fault.link:  # more than the form shows
            lines += [f"All of it: {fault.name}", *edit_lines(fault)[:_MOST_LINES_SHOWN]]
        if folders := new_folders(self._bench.root, fault):
            lines.append(f"It creates the folder {listed(folders)}.")
        lines.append(f"│ {one_line(shown.complaint)[:_LONGEST_COMPLAINT] or '(it prints nothing new)'}")
        self.show_message(words, "good", "\n".join(lines))

    def _say_that_none_was_found(self, found: Suggestion) -> None:
        words, marker = f"No fault was found: {found.why_not}.", ""
        if self._draft != Fault() and self._is_untouched:
            words += " The form is a guess from the code."
        if self._site and found.seems_unreachable:
            words += f" If no edit can reach line {self._site.site.line}, say why above it:"
            marker = self._marker
            self.query_one("#copy_marker", Button).display = True
        self.show_message(words, "doubt", marker)

    @property
    def _marker(self) -> str:
        assert self._site
        return survivor_marker_for(self._site.site, self._bench.suite.exemptions)

    def action_copy_marker(self) -> None:
        self.app.copy_to_clipboard(self._marker)
        self.show_message("Sent to the terminal's clipboard:", "good", self._marker)

    # Saving

    def action_try(self) -> None:
        if self._suggestion is None and self._is_untouched:
            self._saves_when_found = True
            self.show_message("▸ Still looking. What is found will be saved.", "accent")
        elif self._suggestion and self._suggestion.killed_by and self._is_untouched:
            self.dismiss(self._suggestion)
        elif not self._is_accepted:
            self.workers.cancel_group(self, _SEARCH)
            self.run_worker(self._try_and_save(), exclusive=True)

    async def _try_and_save(self) -> None:
        found, gate = self._suggestion or Suggestion(), self._state.gate
        try:
            if found.shown and self._is_untouched:
                fault = found.shown.fault
            else:
                fault, found = self._form.fault(), Suggestion()
            if found.shown or fault == self._warned_of or await self._holds(fault):
                self._is_accepted = True
                name = unused_name(self._form.name.value.strip() or self._form.plain_name, gate.faults)
                await self._bench.add_fault(gate.id, replace(fault, name=name), found.undoing)
                self.dismiss(found)
        except* (UserError, OSError) as errors:
            self._is_accepted = False
            self.show_message(first_message(errors))

    async def _holds(self, fault: Fault) -> bool:
        """Tries the fault. If it is not to be saved at once, says why."""
        self.show_message("▸ Trying it in a sandbox…", "accent")
        named = replace(fault, name=fault.name or self._form.plain_name)
        result, mutant = await self._bench.try_fault(self._state.gate.id, named, self._site_key)
        if not result.ok:
            self.show_message(f"✗ Not saved: {result.reason}", output="\n".join(tail(result.output, 3)))
            return False
        if mutant and mutant.outcome != Outcome.KILLED:
            self._warned_of = fault
            words = f"The gate notices it, but the mutant is still {mutant.outcome}: {mutant.reason}."
            self.show_message(f"{words} Change it, or accept again to save it as it is.", "doubt")
            return False
        return True

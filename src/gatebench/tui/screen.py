"""The workbench's screen: header, a view, the tour beside it, and the key bar."""

import asyncio
import gc
import time

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from gatebench.suite.model import Suite
from gatebench.tui.actions import BY_NAME, bindings
from gatebench.tui.dialogs.palette import Palette
from gatebench.tui.gates_view import GatesView
from gatebench.tui.header import audit_offer, header_lines
from gatebench.tui.key_bar import key_bar
from gatebench.tui.options import WorkbenchOptions
from gatebench.tui.settings import Settings
from gatebench.tui.view import View
from gatebench.tui.widgets.canvas import Canvas
from gatebench.tui.widgets.document import Document
from gatebench.tui.wording import safe
from gatebench.workbench import events
from gatebench.workbench.bench import Workbench
lazy from gatebench.tui.tour_panel import TourPanel
lazy from gatebench.workbench.tour import Tour

# Events are drawn together after this delay, so a quick gate's start is never drawn. A verdict does not wait.
_REDRAW_SECONDS = 0.05


class BenchScreen(Screen[None]):
    """Makes the workbench, redraws on its events, and has the actions that work anywhere."""

    BINDINGS = bindings("anywhere", "tour")
    AUTO_FOCUS = "Board"

    def __init__(self, suite: Suite, options: WorkbenchOptions, settings: Settings) -> None:
        super().__init__()
        self.bench = Workbench(suite, self._on_bench_event, poll=options.poll, tags=options.tags)
        self.keys = dict(settings.keys)
        self.gates = GatesView(self.bench, self.keys)
        self.view: View = self.gates
        self.tour: Tour | None = None
        # Its suite was written a moment ago, so the audit is offered.
        self.is_first_visit = False
        self._options = options
        self._settings = settings
        self._inspector: View | None = None
        self._coverage: View | None = None
        self._panel: TourPanel | None = None
        self._header = Canvas(self._header_lines, id="header")
        self._key_bar = Canvas(self._key_lines, id="keys")
        self._next_redraw: asyncio.TimerHandle | None = None
        self._drawn_at = 0.0

    def compose(self) -> ComposeResult:
        yield self._header
        with Horizontal(id="views"):
            yield self.gates
            if self._options.tour:
                from gatebench.tui.tour_panel import TourPanel
                from gatebench.workbench.tour import Tour

                self.tour = Tour(self._options.tour, self.bench, self._on_bench_event)
                self._panel = TourPanel(self.tour, self.keys)
                yield self._panel
        yield self._key_bar

    def on_mount(self) -> None:
        self.call_after_refresh(self._start)
        if self.tour:
            self.tour.go_to(0)

    def _start(self) -> None:
        self.bench.start(compare_with_ci=True)
        # What is loaded by now lives to the end. Frozen, it no longer slows a collection, and so a key.
        gc.freeze()

    async def close(self) -> None:
        try:
            await self.bench.close()
        finally:
            if self.tour:
                await self.tour.close()

    def _header_lines(self, width: int) -> list[Text]:
        lines = header_lines(self.bench, self._settings.errors, self.keys, width)
        if self.is_first_visit and not any(
            state.audit.result or state.audit.step for state in self.bench.states.values()
        ):
            lines.append(audit_offer(self.keys, width))
        if self._options.is_demo:
            lines.append(safe(f"Edit the demo in {self.bench.root}", "quiet"))
        return lines

    def _key_lines(self, width: int) -> list[Text]:
        offers = self.view.offers
        if self._panel and not self._panel.display:
            offers = ("hide_tour", *offers)
        return [key_bar(offers, self.keys, width)]

    def _on_bench_event(self, event: events.Event) -> None:
        if isinstance(event, events.Warned) and not event.is_listed:
            self.call_later(self.app.notify, event.message, severity="warning")
        elif isinstance(event, events.TourChanged) and event.news:
            self.call_later(self._follow_tour, event.news)
        elif isinstance(event, events.GateFinished) and self._settings.bell and _has_turned_red(event):
            self.call_later(self.app.bell)
        was_just_drawn = time.monotonic() - self._drawn_at <= _REDRAW_SECONDS
        if isinstance(event, events.GateFinished) and not was_just_drawn:
            self._redraw_after(0)
        elif self._next_redraw is None:
            self._redraw_after(_REDRAW_SECONDS)

    def _redraw_after(self, seconds: float) -> None:
        if self._next_redraw:
            self._next_redraw.cancel()
        self._next_redraw = asyncio.get_running_loop().call_later(seconds, self.post_message, View.Changed())

    def on_view_changed(self, event: View.Changed) -> None:
        if event.is_drawn:
            self._redraw_around_the_view()
        else:
            self._redraw()

    def _redraw(self) -> None:
        self._next_redraw = None
        self._drawn_at = time.monotonic()
        self.view.redraw()
        self._redraw_around_the_view()

    def _redraw_around_the_view(self) -> None:
        self._header.redraw()
        self._key_bar.redraw()
        if self._panel:
            self._panel.redraw()

    async def _follow_tour(self, news: str) -> None:
        """Shows the view, the gate and the tab in which the tour's news can be seen."""
        assert self.tour is not None
        step, gates = self.tour.step, self.gates
        if news == "happened":
            if self.tour.shown is not None:
                command = Document.of(safe(f"$ {step.show}", "accent"))
                gates.command.document = command + Document.of_output(self.tour.shown)
                await gates.show_tab(gates.command)
            return
        if news == "inspect":
            await self._show_inspector()
        else:
            self._show_view(gates)
        if step.gate in self.bench.states:
            gates.select(step.gate)
        if news == "opened":
            await gates.show_tab(gates.output)
        elif news in ("prove", "audit", "keep", "add_fault"):
            await gates.show_tab(gates.controls)
        elif news in ("mutate", "mutate_all"):
            await gates.show_tab(gates.source)

    async def _show_inspector(self) -> None:
        if self._inspector is None:
            from gatebench.tui.inspector import Inspector

            self._inspector = Inspector(self.bench, self.keys)
            await self.query_one("#views").mount(self._inspector, after=self.gates)
        self._show_view(self._inspector)

    async def action_show_inspector(self) -> None:
        await self._show_inspector()

    async def action_show_coverage(self) -> None:
        if self._coverage is None:
            from gatebench.tui.coverage_view import CoverageView

            self._coverage = CoverageView(self.bench, self.keys)
            await self.query_one("#views").mount(self._coverage, after=self.gates)
        self._show_view(self._coverage)

    def _show_view(self, view: View) -> None:
        if view is self.view:
            return
        self.view.display = False
        view.display = True
        self.view = view
        view.take_focus()
        self._redraw()

    async def action_act(self, name: str) -> None:
        """Runs any action by its name, for a click or the palette, and first shows the view that has it."""
        scope = BY_NAME[name].scope
        if scope == "gates":
            self._show_view(self.gates)
            await self.view.run_action(name)
        elif scope == "inspector":
            if name not in self.view.offers:
                await self._show_inspector()
            await self.view.run_action(name)
        else:
            await self.run_action(name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The tour's actions exist only in a tour."""
        return self.tour is not None or action not in BY_NAME or BY_NAME[action].scope != "tour"

    async def action_inspect(self) -> None:
        if self.view is self.gates:
            await self._show_inspector()
        else:
            self._show_view(self.gates)

    def action_rerun_all(self) -> None:
        self.bench.rerun(*self.bench.states)

    def action_audit_all(self) -> None:
        self.bench.audit_all()

    def action_add_checks(self) -> None:
        from gatebench.tui.add_checks import AddChecks

        self.app.push_screen(AddChecks(self.bench))

    def action_pause(self) -> None:
        if self.bench.is_paused:
            self.bench.resume()
        else:
            self.bench.pause()

    async def action_bell(self) -> None:
        await self.app.run_action("toggle_bell")

    def action_theme(self) -> None:
        from gatebench.tui.theme_list import ThemeList

        self.app.push_screen(Palette([ThemeList], placeholder="Search for themes…"))

    def action_palette(self) -> None:
        self.app.push_screen(Palette())

    def action_help(self) -> None:
        from gatebench.tui.dialogs.help import Help

        self.app.push_screen(Help(self.keys))

    def action_quit(self) -> None:
        self.app.exit()

    def action_do_step(self) -> None:
        assert self.tour is not None
        self.tour.do()

    def action_next_step(self) -> None:
        assert self.tour is not None
        self.tour.go_to(self.tour.index + 1)

    def action_previous_step(self) -> None:
        assert self.tour is not None
        self.tour.go_to(self.tour.index - 1)

    def action_reset_step(self) -> None:
        assert self.tour is not None
        self.tour.reset()

    def action_hide_tour(self) -> None:
        assert self._panel is not None
        self._panel.display = not self._panel.display
        self._redraw()


def _has_turned_red(event: events.GateFinished) -> bool:
    """A gate's first result is no turn."""
    if event.before is None:
        return False
    return event.result.verdict.fails_the_run and not event.before.verdict.fails_the_run

"""The Textual application: it opens the first screen, applies the settings, and closes the workbench."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.notifications import SeverityLevel
from textual.screen import Screen

from gatebench.errors import UserError
from gatebench.suite.model import Suite
from gatebench.text import plain
from gatebench.tui.actions import ACTIONS, textual_key
from gatebench.tui.input_queue import InputQueue
from gatebench.tui.options import WorkbenchOptions
from gatebench.tui.screen import BenchScreen
from gatebench.tui.settings import Settings
from gatebench.tui.widgets.canvas import Canvas, cached_strip

_SETTINGS_SECONDS = 1
_TOAST_SECONDS = {"information": 3, "warning": 10, "error": 10}


class BenchApp(App[None]):
    """Keys reach the screens through an `InputQueue`, and the settings files are followed while it runs."""

    CSS_PATH = Path(__file__).with_name("style.tcss")
    TITLE = "gatebench"
    BINDINGS = [Binding("ctrl+c", "quit", show=False)]
    # The workbench opens its own palette. Textual's would open over a dialog too.
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self, start: Suite | Callable[[], Screen[Suite]], options: WorkbenchOptions, settings: Settings
    ) -> None:
        """`start` is the suite, or makes the screen that will give one."""
        super().__init__()
        self.bench_screen: BenchScreen | None = None
        self._start = start
        self._options = options
        self._settings = settings
        self._styles_pushed = False
        self._input = InputQueue(self, super().on_event)
        self.animation_level = "none"
        self._apply_settings()

    async def serve(self) -> None:
        """Runs the application. However it ends, no gate is left running."""
        asyncio.get_running_loop().set_exception_handler(self._crash)
        try:
            await self.run_async()
        finally:
            await self.close()

    async def close(self) -> None:
        if self.bench_screen:
            await self.bench_screen.close()

    def _crash(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Ends the application on a bug in a task, or its last verdicts would stay on show as current."""

        def fail() -> None:
            raise context.get("exception") or RuntimeError(context["message"])

        self.call_later(fail)

    def get_default_screen(self) -> Screen[Any]:
        if isinstance(self._start, Suite):
            return self._screen_for(self._start)
        return Screen()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, (events.InputEvent, events.Paste)) and not event.is_forwarded:
            self._input.put(event)
        else:
            await super().on_event(event)

    def on_load(self) -> None:
        """Makes a task start on the next turn of the loop, which the engine relies on.

        From Python 3.12 on, Textual has by now set a factory that runs a task as it is created.
        """
        asyncio.get_running_loop().set_task_factory(None)

    def on_mount(self) -> None:
        self.run_worker(self._input.deliver_forever())
        if not isinstance(self._start, Suite):
            self.push_screen(self._start(), self._open)
        self.set_interval(_SETTINGS_SECONDS, self._reload_settings)
        self.watch(self, "theme", self._theme_chosen, init=False)

    async def _open(self, suite: Suite | None) -> None:
        assert suite is not None
        screen = self._screen_for(suite)
        screen.is_first_visit = True
        await self.push_screen(screen)

    def _screen_for(self, suite: Suite) -> BenchScreen:
        self.bench_screen = BenchScreen(suite, self._options, self._settings)
        return self.bench_screen

    def _reload_settings(self) -> None:
        if self._settings.reload():
            self._apply_settings()
            self._repaint()

    def _apply_settings(self) -> None:
        settings = self._settings
        for name, theme in settings.themes.items():
            self.register_theme(theme.for_textual(name))
        self._use_styles(settings.theme)
        self.theme = settings.theme
        for name in self.available_themes.keys() - settings.themes.keys():
            self.unregister_theme(name)
        self.set_keymap({name: textual_key(key) for name, key in settings.keys.items()})
        if self.bench_screen:
            self.bench_screen.keys.update(settings.keys)

    def _use_styles(self, name: str) -> None:
        """Sets the named styles that text is written in, and the colours of gates' own output."""
        if self._styles_pushed:
            self.console.pop_theme()
        theme = self._settings.themes[name]
        if self.no_color:
            theme = theme.without_hues()
        self.console.push_theme(theme.named_styles())
        ansi_theme = App.ansi_theme_dark if theme.dark else App.ansi_theme_light
        self.set_reactive(ansi_theme, theme.terminal_colours())
        self._styles_pushed = True
        cached_strip.cache_clear()

    def _repaint(self) -> None:
        self.mutate_reactive(App.theme)
        for screen in self.screen_stack:
            for canvas in screen.query(Canvas):
                canvas.redraw()
            screen.query("*").refresh()

    def _theme_chosen(self, name: str) -> None:
        if name != self._settings.theme:
            self._settings.theme = name
            self._use_styles(name)
            self._remember("theme", name)

    def action_toggle_bell(self) -> None:
        self._settings.bell = not self._settings.bell
        self._remember("bell", self._settings.bell)
        self.notify("The bell rings when a gate turns red" if self._settings.bell else "The bell is off")

    def _remember(self, key: str, value: str | bool) -> None:
        try:
            self._settings.remember(key, value)
        except UserError as error:
            self.notify(str(error), severity="warning")

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Shows a toast. A message may hold a gate's text, so it is never read as markup."""
        seconds = timeout or _TOAST_SECONDS[severity]
        super().notify(plain(message), title=title, severity=severity, timeout=seconds, markup=False)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """The palette's entries."""
        if not isinstance(screen, BenchScreen):
            return
        for action in ACTIONS:
            if screen.check_action(action.name, ()):
                key = screen.keys[action.name].replace("[", "\\[")
                yield SystemCommand(action.about, f"Key: {key}", partial(screen.action_act, action.name))

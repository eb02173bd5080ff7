"""Drives the real application without a terminal, and reads the words and colours that it draws."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.geometry import Region

from gatebench.suite.load import load_suite
from gatebench.tui.app import BenchApp
from gatebench.tui.options import WorkbenchOptions
from gatebench.tui.settings import Settings
from gatebench.tui.view import View

# Wide enough for every message to fit on one line.
_SIZE = (220, 40)
_PATIENCE_SECONDS = 60


@asynccontextmanager
async def open_workbench(repo):
    settings = Settings()
    app = BenchApp(load_suite(repo.root), WorkbenchOptions(), settings)
    try:
        async with app.run_test(size=_SIZE) as pilot:
            screen = DrawnScreen(pilot, settings.themes[settings.theme])
            await screen.settle()
            yield screen
    finally:
        await app.close()


class DrawnScreen:
    def __init__(self, pilot, theme):
        self._pilot = pilot
        self._screen = pilot.app.screen
        self._colours = {
            theme.verdicts.PASS: "green",
            theme.verdicts.REGRESSION: "red",
            theme.verdicts.UNMEASURABLE: "amber",
            theme.interface.muted: "grey",
        }

    async def press(self, key):
        await self._pilot.press(key)
        await self._pilot.pause()
        await self.settle()

    async def settle(self):
        """Waits until the workbench has nothing left to do, and has drawn that."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._screen.bench.settled:
            assert time.monotonic() < deadline, "the workbench never came to rest"
            await asyncio.sleep(0.01)
        self._screen.post_message(View.Changed())
        await self._pilot.pause()

    def lines(self, selector):
        """The text of the widget that a CSS selector names."""
        return [strip.text.strip() for strip in self._strips(selector) if strip.text.strip()]

    def coloured_words(self, selector):
        """For each line of the widget, its stretches of one style, each with the name of its colour."""
        return [
            [(part.text.strip(), self._colour_of(part.style)) for part in strip if part.text.strip()]
            for strip in self._strips(selector)
        ]

    def _strips(self, selector):
        widget = self._screen.query_one(selector)
        return widget.render_lines(Region(0, 0, *widget.outer_size))

    def _colour_of(self, style):
        return self._colours.get(style.color.get_truecolor().hex, "other")

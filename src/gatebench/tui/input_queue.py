"""Hands keys and clicks to the screen one at a time, each once the one before has had its effect.

Textual routes a key as soon as it is read, while earlier keys are still passing from widget to
widget. A fast key would reach a dialog that has closed, or one that is not mounted or laid out yet.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

from textual import events
from textual.app import App
from textual.message_pump import MessagePump
from textual.widget import Widget
from textual.widgets import OptionList

from gatebench.tui.closes_once import ClosesOnce
from gatebench.tui.dialogs.palette import Palette
from gatebench.tui.editor import is_editor_open

# A key's effect passes through a few widgets. A screen that is never at rest must still get its keys.
_MOST_ROUNDS = 50
_LOOK_SECONDS = 0.002
# With this many events waiting, the screen is drawn only this often.
_BACKLOG = 4
_LONGEST_HOLD_SECONDS = 0.2


class InputQueue:
    """The application puts every key and click here, and runs `deliver_forever` as a worker."""

    def __init__(self, app: App[None], route: Callable[[events.Event], Awaitable[None]]) -> None:
        """`route` sends an event on to its binding or widget."""
        self._app = app
        self._route = route
        # Each event waits with the number of times that an editor had closed when it came.
        self._waiting: asyncio.Queue[tuple[events.Event, int]] = asyncio.Queue()
        self._editors_closed = 0
        self._hold = ExitStack()
        self._held_until = 0.0

    def put(self, event: events.Event) -> None:
        self._waiting.put_nowait((event, self._editors_closed))

    async def deliver_forever(self) -> None:
        self._app.app_resume_signal.subscribe(self._app, self._on_editor_closed, immediate=True)
        while True:
            event, editors_closed = await self._waiting.get()
            await self._wait_for_messages()
            await self._wait_for_save()
            await self._wait_for_list(event)
            if self._waiting.qsize() >= _BACKLOG:
                self._hold_drawing()
            # What was typed ahead for the editor must not act on the workbench.
            is_for_editor = editors_closed != self._editors_closed or is_editor_open(self._app)
            if not is_for_editor and not self._pages_without_room(event):
                self._app.call_later(self._route, event)
                await _handled_so_far(self._app)
            if self._waiting.empty() or time.monotonic() > self._held_until:
                self._resume_drawing()

    def _pages_without_room(self, event: events.Event) -> bool:
        """Whether it is a page key for a list that a tiny terminal leaves no room. Textual fails on that."""
        if not isinstance(event, events.Key) or event.key not in ("pageup", "pagedown"):
            return False
        screen = self._app.screen
        target = screen.query_one(OptionList) if isinstance(screen, Palette) else screen.focused
        return isinstance(target, OptionList) and not target.scrollable_content_region

    def _on_editor_closed(self, _: object) -> None:
        self._editors_closed += 1

    def _hold_drawing(self) -> None:
        """Stops drawing, so that piled-up keys share a frame. Else a held key goes on after it is let go."""
        if not self._held_until:
            self._held_until = time.monotonic() + _LONGEST_HOLD_SECONDS
            self._hold.enter_context(self._app.batch_update())

    def _resume_drawing(self) -> None:
        if self._held_until:
            self._held_until = 0.0
            self._hold.close()
            self._app.screen.refresh()  # Textual drops the frames that fall due during a hold

    async def _wait_for_save(self) -> None:
        """Waits while a dialog writes a file: the next key is for the screen below if it then closes."""
        screen = self._app.screen
        if isinstance(screen, ClosesOnce) and screen.is_saving:
            while screen.is_saving:
                await asyncio.sleep(_LOOK_SECONDS)
            await self._wait_for_messages()

    async def _wait_for_list(self, event: events.Event) -> None:
        """For a key that moves or chooses, waits until the list that it acts on is filled and laid out."""
        if not isinstance(event, events.Key) or event.is_printable or is_editor_open(self._app):
            return
        screen = self._app.screen
        if isinstance(screen, Palette):
            while screen.is_searching:
                await asyncio.sleep(_LOOK_SECONDS)
            await self._wait_for_layout()
        elif screen.focused and not screen.focused.region:
            await self._wait_for_layout()

    async def _wait_for_layout(self) -> None:
        """Waits for the next frame. Textual's `wait_for_refresh` hangs if the screen closes meanwhile."""
        self._resume_drawing()
        screen, drawn = self._app.screen, asyncio.Event()
        screen.call_after_refresh(drawn.set)
        while screen.is_active and not drawn.is_set():
            await asyncio.sleep(_LOOK_SECONDS)
        await self._wait_for_messages()

    async def _wait_for_messages(self) -> None:
        """Returns once the top screen is mounted, and none of its widgets has a message to handle."""
        for _ in range(_MOST_ROUNDS):
            widgets = self._app.screen.walk_children(Widget, with_self=True, reverse=True)
            busy = [widget for widget in widgets if widget.message_queue_size or not widget.is_mounted]
            if not busy and not self._app.message_queue_size:
                return
            for pump in (*busy, self._app):
                await _handled_so_far(pump)


async def _handled_so_far(pump: MessagePump) -> None:
    """Returns once `pump` has handled the messages that it has now, or at once if it is closing."""
    handled = asyncio.Event()
    if pump.call_later(handled.set):
        await handled.wait()
    else:
        await asyncio.sleep(0)

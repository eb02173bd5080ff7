"""The event loop that the application gives to the engine."""

import asyncio

from textual.screen import Screen

from gatebench.tui.app import BenchApp
from gatebench.tui.options import WorkbenchOptions
from gatebench.tui.settings import Settings


def test_a_task_starts_only_once_its_creator_yields():
    order = []

    async def work():
        order.append("started")

    async def create_a_task(pilot):
        task = asyncio.create_task(work())
        order.append("created")
        await task
        pilot.app.exit()

    asyncio.run(
        BenchApp(Screen, WorkbenchOptions(), Settings()).run_async(headless=True, auto_pilot=create_a_task)
    )
    assert order == ["created", "started"]

"""Runs a command's coroutine so that a signal ends its gates and removes its scratch directories first."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any

import click

from gatebench.reports.output import say


def run_async[Value](work: Coroutine[Any, Any, Value]) -> Value:
    """Like `asyncio.run`. A signal cancels the work, and then the command exits with 128 plus its number."""
    received: list[signal.Signals] = []

    async def run_until_signalled() -> Value:
        task = asyncio.ensure_future(work)

        def on_signal(number: signal.Signals) -> None:
            received.append(number)
            task.cancel()

        for number in _stop_signals():
            asyncio.get_running_loop().add_signal_handler(number, on_signal, number)
        value = await task
        if received:  # Textual takes its cancellation for a quit, and returns
            raise asyncio.CancelledError
        return value

    try:
        return asyncio.run(run_until_signalled())
    except asyncio.CancelledError:
        say(f"gatebench: stopped by {received[0].name}", err=True)
        raise click.exceptions.Exit(128 + received[0]) from None
    except ExceptionGroup as group:
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from None


def _stop_signals() -> list[signal.Signals]:
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup it stays ignored
        signals.append(signal.SIGHUP)
    return signals

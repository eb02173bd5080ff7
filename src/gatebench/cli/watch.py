"""`gatebench watch`"""

import asyncio

import click

from gatebench.cli import options
from gatebench.cli.interrupt import run_async
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import reader_has_gone, say, warn
from gatebench.reports.presenters.watch import ProblemPrinter, WatchPresenter
from gatebench.suite.model import Suite
from gatebench.text import counted
from gatebench.workbench import events
from gatebench.workbench.bench import Workbench


@click.command()
@options.gate_selection
@options.poll_option
@options.format_option()
@options.sandbox_option
def command(names: tuple[str, ...], tags: tuple[str, ...], poll: bool, report_format: ReportFormat) -> None:
    """Rerun the gates that each change affects, and print one result a line.

    It is the workbench's engine without its screen. Ctrl-C ends it.

    \b
    Examples:
      gatebench watch --tag fast
      gatebench watch --format json | jq .verdict
    """
    run_async(_watch(options.current_suite(), names, tags, report_format, poll=poll))


async def _watch(
    suite: Suite, names: tuple[str, ...], tags: tuple[str, ...], report_format: ReportFormat, *, poll: bool
) -> None:
    queue: asyncio.Queue[events.Event] = asyncio.Queue()

    def on_event(event: events.Event) -> None:
        # GateChanged comes with every piece of a gate's output, and has nothing to print.
        if not isinstance(event, events.GateChanged):
            queue.put_nowait(event)

    bench = Workbench(suite, on_event, poll=poll, names=names, tags=tags)
    problems = ProblemPrinter(bench)
    say(f"watching {counted(len(bench.states), 'gate')} in {bench.root}", err=True)
    bench.start()
    try:
        while not reader_has_gone():
            event = await queue.get()
            if isinstance(event, events.Warned):
                warn(event.message)
            elif (
                isinstance(event, events.GateFinished | events.GateDoubted)
                and event.result.gate in bench.states
            ):
                gate = bench.states[event.result.gate].gate
                show(WatchPresenter(gate, event.result, event.why), report_format)
            problems.print_new()
    finally:
        await bench.close()

"""`gatebench open`, which is also plain `gatebench`"""

from pathlib import Path

import click

from gatebench.cli import options
from gatebench.cli.terminal import open_workbench, theme_option
from gatebench.suite.load import NoSuiteError, find_root, is_in_another_clone, load_suite


@click.command()
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(path_type=Path))
@options.tag_option
@theme_option
@options.poll_option
@click.option("--tour", type=click.Path(path_type=Path), metavar="FILE", help="Play the guided tour in FILE.")
@options.sandbox_option
def command(
    folder: Path | None, tags: tuple[str, ...], theme: str | None, poll: bool, tour: Path | None
) -> int:
    """Open the workbench. The word `open` may be left out.

    It runs the suite's commands, as make does. Where there is no suite, it offers the gates that
    it finds, and runs none until you accept them.

    \b
    Examples:
      gatebench
      gatebench ../website --tag fast
      gatebench --tour tour.toml --theme projector
    """
    from gatebench.tui.options import WorkbenchOptions

    start = options.start_folder() / (folder or "")
    try:
        root = find_root(start)
        if is_in_another_clone(start, root):
            raise NoSuiteError(f"this repository has no suite; to open the one above it, name {root}")
        suite = load_suite(root)
    except NoSuiteError:
        if tags or tour:
            raise
        from gatebench.discovery import discover, init_root
        from gatebench.tui.first_run import FirstRun

        root = init_root(start)
        found = discover(root)
        return open_workbench(lambda: FirstRun(start, root, found), WorkbenchOptions(poll), theme)
    suite.select((), tags)  # refuses an unknown tag before the screen opens
    if tour is None:
        return open_workbench(suite, WorkbenchOptions(poll, tags), theme)
    from gatebench.workbench.tour_file import load_tour

    return open_workbench(suite, WorkbenchOptions(poll, tags, load_tour(tour, suite)), theme)

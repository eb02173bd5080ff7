"""`gatebench demo`"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import click

from gatebench.cli import options
from gatebench.cli.terminal import open_workbench, require_terminal, theme_option
from gatebench.errors import UserError
from gatebench.repo.git import git
from gatebench.reports.output import say
from gatebench.shipped import shipped
from gatebench.suite.load import load_suite

_DEMO_MARK = ".git/gatebench-demo"
# The user's own git settings must not stop the first commit.
_COMMIT_SETTINGS = (
    "user.name=gatebench demo",
    "user.email=demo@example.invalid",
    "commit.gpgsign=false",
    f"core.hooksPath={os.devnull}",
)
# The tour asks git how long the sample's dead gate has been so.
_COMMIT_DATE = "8 months ago"


@click.command()
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
@click.option("--tour", is_flag=True, help="Play the guided tour.")
@theme_option
@options.poll_option
@options.sandbox_option
def command(folder: Path | None, tour: bool, theme: str | None, poll: bool) -> int:
    """Open the workbench on a fresh copy of the sample repository.

    The copy is made in DIR, or in a new temporary folder. An earlier demo in DIR is resumed.

    \b
    Examples:
      gatebench demo
      gatebench demo ~/gates-workshop --tour --theme projector
    """
    from gatebench.tui.options import WorkbenchOptions
    from gatebench.workbench.tour_file import load_tour

    require_terminal()
    if folder is None:
        folder = Path(tempfile.mkdtemp(prefix="demo-"), "sample_repo")
    root = (options.start_folder() / folder).resolve()
    if not (root / _DEMO_MARK).exists():
        copy_sample(root)
    # One gate, and the tour, call gatebench itself, which may be in an environment that is not active.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    suite = load_suite(root)
    loaded_tour = None
    if tour:
        loaded_tour = load_tour(root / "tour.toml", suite)
    code = open_workbench(suite, WorkbenchOptions(poll, tour=loaded_tour, is_demo=True), theme)
    say(f"The demo is in {root}. To resume it: gatebench demo {root}", err=True)
    return code


def copy_sample(root: Path) -> None:
    """Copies the sample into an empty folder, and commits it to a new git repository there."""
    if root.exists() and any(root.iterdir()):
        raise UserError(f"{root}: it is neither empty nor an earlier demo, so nothing was copied there")
    if shutil.which("git") is None:
        raise UserError("the demo needs git, which is not on the PATH")
    shutil.copytree(
        shipped("sample_repo"), root, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
    )
    git(root, "init", "-q")
    git(root, "add", "--all", "--force")
    settings = []
    for setting in _COMMIT_SETTINGS:
        settings += ["-c", setting]
    git(root, *settings, "commit", "--date", _COMMIT_DATE, "-qm", "Add the site")
    (root / _DEMO_MARK).touch()

"""The entry point. It loads only the command that was asked for, and maps errors to exit codes."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import click

from gatebench.cli.options import folder_option
from gatebench.errors import UserError
from gatebench.reports.output import say, written_reports

# Each is a module of this package that defines `command`. That returns the exit code, or None for 0.
COMMANDS = (
    "open",
    "demo",
    "init",
    "run",
    "watch",
    "affected",
    "coverage",
    "audit",
    "prove",
    "mutate",
    "review",
    "exemptions",
    "block",
    "unblock",
    "history",
    "drift",
    "alerts",
    "calibrate",
    "eval",
    "schema",
    "completion",
)
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class LazyGroup(click.Group):
    """The `gatebench` command. It imports a subcommand's module only when that is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"gatebench.cli.{cmd_name}").command
        command.name = cmd_name
        # Click may ask for one command twice.
        if not any("-C" in parameter.opts for parameter in command.params):
            folder_option(command)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # that is shell completion
            args = _with_open_filled_in(args)
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError as error:
            _mark_junit_unfinished(args, str(error))
            raise

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from gatebench.suite.tables import suggestion

            ctx.fail(f"'{args[0]}' is neither a command nor a folder; {suggestion(args[0], list(COMMANDS))}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        arguments = list(ctx.args)
        try:
            code = super().invoke(ctx) or 0
        except (UserError, OSError) as error:
            say(f"gatebench: {error}", err=True)
            _mark_junit_unfinished(arguments, str(error))
            code = 2
        except KeyboardInterrupt:
            say("gatebench: interrupted", err=True)
            _mark_junit_unfinished(arguments, "interrupted")
            code = 130
        except click.exceptions.Exit as end:
            if end.exit_code:
                _mark_junit_unfinished(arguments, f"stopped, with exit {end.exit_code}")
            raise
        except Exception as error:
            _mark_junit_unfinished(arguments, str(error))
            raise
        ctx.exit(code)


def _with_open_filled_in(args: list[str]) -> list[str]:
    """Inserts `open` where no command is named: `gatebench [DIR] [--theme NAME]` is short for it."""
    if args == ["-C"]:
        return args
    folder_words: list[str] = []
    if args[:1] == ["-C"]:
        folder_words = args[:2]
    rest = args[len(folder_words) :]
    if rest and not _belongs_to_open(rest[0]):
        return args
    return [*folder_words, "open", *rest]


def _belongs_to_open(word: str) -> bool:
    if word in (*COMMANDS, "-h", "--help", "--version") or word.startswith("-C"):
        return False
    return word.startswith("-") or "/" in word or os.path.isdir(word)


def _mark_junit_unfinished(arguments: Sequence[str], cause: str) -> None:
    """Writes why the command ended early to its `--junit` file, unless the real report is there already."""
    path = _junit_path(arguments)
    if path and path not in written_reports():
        from gatebench.reports.formats.junit import write_unfinished

        write_unfinished(path, cause)


def _junit_path(arguments: Sequence[str]) -> Path | None:
    """The value of `--junit`, read without click, since the trouble may be that click refused the line."""
    words = []
    for argument in arguments:
        if argument.startswith("--"):
            words += argument.split("=", 1)
        else:
            words.append(argument)
    path = None
    for flag, value in pairwise(words):
        if flag == "--junit" and not value.startswith("-"):
            path = Path(value)
    return path


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@folder_option
@click.version_option(package_name="gatebench", message="gatebench %(version)s")
def commands() -> None:
    """A workbench for CI gates: scripts whose exit code decides a build.

    \b
    Examples:
      gatebench                  open the workbench here (or: gatebench DIR)
      gatebench demo --tour      a guided tour on a sample repository
      gatebench run              run every gate once, as CI does
      gatebench audit            which gates can fail?
      gatebench review --since origin/main   does this change loosen the checks?
    """


def main() -> None:
    if sys.platform == "win32":
        sys.exit("gatebench needs Linux or macOS. On Windows, run it in WSL: https://aka.ms/wsl")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # By default, a fifth of the start goes to searching freshly imported modules for garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # The search for garbage at exit frees nothing that the exit would not.
    atexit.register(gc.freeze)
    commands(prog_name="gatebench")

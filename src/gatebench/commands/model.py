"""What a shell command is read into."""

from msgspec import Struct


class ShellCall(Struct, frozen=True):
    """One program that a command starts."""

    # The program and its arguments, unquoted. Variables and substitutions stay as they are written.
    words: tuple[str, ...] = ()
    # Where the `cd`s before it lead, from the folder in which the command starts.
    folder: str = ""
    # The words before the program that only launch it: `FOO=1`, `timeout 5`, `uv run --frozen`.
    launcher: tuple[str, ...] = ()
    # The text of each stage of its pipeline up to its own, without redirections of output.
    stages: tuple[str, ...] = ()

    # Its output becomes an argument of another call, as in `pytest $(ls)`.
    is_argument: bool = False
    # It stands inside double quotes, backticks or a here-document.
    is_quoted: bool = False

    # Its pipeline starts with `!`.
    is_negated: bool = False
    # The command expects it to fail or looks at its status: `!`, `if`, `while`, `&& exit 1`, a later `$?`.
    is_examined: bool = False
    # It stands before `&&` or `||`, and so decides whether another call runs.
    is_guard: bool = False
    # It stands before `|`, `||` or `&`, so the status of what follows stands in for its failure.
    is_overridden: bool = False
    # Another statement, or the next round of a loop, runs after it whether or not it fails.
    is_overrun: bool = False

    @property
    def only_looks_it_up(self) -> bool:
        """`command -v tool` does not start the tool."""
        return self.launcher[-2:] == ("command", "-v")


class ShellCommand(Struct, frozen=True):
    """A command line or a script."""

    # In the order in which they are written. A `cd` is no call.
    calls: tuple[ShellCall, ...]
    # It may keep or turn round a status by its own logic: `if`, `$?`, `set -e`, `exit`, `$(…)` and the like.
    has_own_logic: bool = False
    # The shell itself reads something for it: `<`, a here-document or a substitution.
    reads_input: bool = False
    redirects_output: bool = False
    ends_in_loop: bool = False

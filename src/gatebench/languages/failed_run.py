"""What a language's crash finder is told about a run that exited non-zero."""

from typing import Protocol

from msgspec import Struct


class UncaughtError(Struct, frozen=True):
    """The error that ended a script, as its interpreter reported it."""

    name: str
    # The file of the innermost frame.
    path: str
    # What failed there is a `raise` or a `throw`.
    is_raised_there: bool
    # It says that a subprocess ran, and exited non-zero.
    is_failed_command: bool


class FailedRun(Protocol):
    """The end of a failed run's output, and the gate's code. `running/crashes.py` supplies it."""

    exit_code: int
    # The gate declares that this exit code means "I could not look".
    could_not_look: bool
    # An observer saw the gate's own process end without an uncaught error.
    ended_in_order: bool
    # The gate's command, the names of the programs that it starts, and the gate's sources.
    command: str
    programs: list[str]
    sources: tuple[str, ...]
    # The last few hundred lines of output, and the last few that are not blank.
    ending: str
    last_lines: str

    @property
    def code_text(self) -> str:
        """The command, and the text of every file that it loads or starts."""

    @property
    def code_files(self) -> list[str]:
        """The paths of those files."""

    def code_names(self, word: str) -> bool:
        """Whether `code_text` has this word."""

    def is_script(self, path: str) -> bool:
        """Whether the command itself starts this file, which is named as in the output."""

    def is_child(self, path: str) -> bool:
        """Whether the gate's code starts or loads this file, so that its crash is the gate's."""

    def ends_after(self, offset: int) -> bool:
        """Whether `last_lines` has no finding after this offset, and at most says that something failed."""

"""What the runner asks of an observer, and what it gets back."""

from typing import Protocol

from msgspec import Struct

from gatebench.running.result import Reads


class Observation(Struct, frozen=True):
    """What was seen of one run of a command."""

    reads: Reads
    # The name of the error that ended the process: "" if none did, and None if that was not seen.
    uncaught: str | None = None
    # The run did not go as it would have unobserved, so it has no verdict.
    has_interfered: bool = False


class Observer(Protocol):
    """Observes one run. The runner starts `command` with `environment`, then calls `finish`."""

    command: str
    environment: dict[str, str]

    def finish(self) -> Observation:
        """Clean up, and say what was seen. It is called however the run ended, even if it was cancelled."""


class Unobserved:
    """Stands in where no observer suits: the command runs as it is, and its reads are unknown."""

    def __init__(self, command: str, environment: dict[str, str], why: str) -> None:
        self.command = command
        self.environment = environment
        self._why = why

    def finish(self) -> Observation:
        return Observation(Reads(unknowable=self._why))

"""What a task runner's file says of one task."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Task:
    """A Makefile target, a package script, a just recipe or a tox environment."""

    name: str
    # Each runs in a shell of its own. A prerequisite is a call of the runner.
    scripts: list[str]
    folder: str
    env: Mapping[str, str] = field(default_factory=dict)
    # Its scripts mean the same without the runner.
    stands_alone: bool = True
    # The words that start a program which the runner would have found among the package's own.
    launcher: str = ""

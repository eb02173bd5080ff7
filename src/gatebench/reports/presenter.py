"""What a format can ask of a command's report."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

CaseStatus = Literal["passed", "failure", "error", "skipped"]
# The word of a case for a gate that did not run.
NOT_RUN = "NOT_RUN"


class Case(Struct, frozen=True):
    """One result, as CI systems take it: a gate's verdict, a mutant's outcome, or a violation."""

    group: str
    name: str
    # Only a real pass is "passed".
    status: CaseStatus
    # The verdict or outcome, or a word such as VIOLATION.
    word: str
    message: str
    output: str = ""
    seconds: float = 0.0
    # From the suite's root.
    path: str | None = None
    line: int | None = None


class CaseList(Struct, frozen=True):
    """All the cases of one command."""

    command: str
    root: Path
    summary: str
    cases: list[Case]


class Presenter(ABC):
    """Puts one command's report object into words and fields."""

    # None keeps the JSON on one line.
    json_indent: int | None = 2
    # Its command may use a sandbox, which its JSON then names.
    names_sandbox = False

    @abstractmethod
    def print_text(self) -> None:
        """Prints the report for a person."""

    @abstractmethod
    def json_fields(self) -> dict[str, Any]:
        """The fields of its JSON document."""

    def case_list(self) -> CaseList:
        """Its results for CI. Only the commands that offer the CI formats have them."""
        raise NotImplementedError

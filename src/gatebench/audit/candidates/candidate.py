"""An edit that may turn a gate red, and what such edits are made from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from gatebench.audit.gate_strings import GateStrings
from gatebench.audit.splices import Originals, Splice, by_path
from gatebench.audit.targets import Targets
from gatebench.commands.checkers import CHECKERS, TEST_RUNNERS
from gatebench.languages.source_files import SourceFiles
from gatebench.suite.model import Gate
from gatebench.suite.schema import Fault

_MOST_LISTED = 100


class Candidate(Struct, frozen=True):
    """Many edits at once. They are either `splices`, or the paths of a `fault`."""

    # What is tried, in words that fit after "tried".
    title: str
    splices: tuple[Splice, ...] = ()
    fault: Fault | None = None
    # It would upset many a gate without breaking its rule, so it counts only if nothing else does.
    is_last_resort: bool = False
    is_from_history: bool = False
    # Its lines are the gate's own, and each may break another rule.
    has_own_words: bool = False

    def halves(self, *, by_file: bool = False) -> list[Candidate]:
        """None for a single splice. With `by_file`, a file stays whole as long as there are several."""
        parts = list(by_path(self.splices).values())
        if len(parts) == 1 or not by_file:
            parts = [[splice] for splice in self.splices]
        middle = len(parts) // 2
        halves = (parts[:middle], parts[middle:]) if middle else ()
        return [replace(self, splices=tuple(splice for part in half for splice in part)) for half in halves]


@dataclass
class Material:
    gate: Gate
    targets: Targets
    originals: Originals

    @cached_property
    def is_plain_tool(self) -> bool:
        """It is a well-known linter or test runner, with no script around it."""
        own = self.targets.own
        return not own.code and own.starts(f"{CHECKERS}|{TEST_RUNNERS}")

    @cached_property
    def strings(self) -> GateStrings:
        files = SourceFiles(self.targets.root)
        texts = {path: files.text_of(path) for path in self.targets.code}
        return GateStrings("" if self.is_plain_tool else self.gate.run, texts, list(self._listed_words()))

    def _listed_words(self) -> Iterator[str]:
        """From files that the gate names and reads beside others: each line, and its first field."""
        named = [path for path in self.targets.seen if self.targets.own.names(path)]
        for path in named if len(named) < len(self.targets.seen) else ():
            lines = self.originals.lines(path) or ()
            if len(lines) <= _MOST_LISTED or path.endswith((".txt", ".lst", ".list", ".csv", ".tsv")):
                entries = [line.strip() for line in lines if not line.startswith("#")][:_MOST_LISTED]
                yield from (re.split(r"[:=,\t]", entry)[0] for entry in entries)
                yield from entries

    def texts(self, most: int) -> dict[str, tuple[str, ...]]:
        """The lines of some of the text files that the gate checks."""
        return {path: lines for path in self.targets.sample(most) if (lines := self.originals.lines(path))}

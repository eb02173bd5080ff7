"""The lines that a pager shows. Each is styled only when it comes into view."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rich.text import Text

from gatebench.text import coloured, without_escapes

_COLOUR = re.compile(r"\x1b\[([0-9;:]*)m")
_MOST_CARRIED_CODES = 8


@dataclass(frozen=True)
class Document:
    """Plain lines, and a function that styles the line at an index. Equal `identity` means equal looks."""

    identity: object = None
    plain: Sequence[str] = field(default=(), compare=False)
    styled: Callable[[int], Text] = field(default=lambda _: Text(), compare=False)

    @staticmethod
    def of(*lines: Text) -> Document:
        return Document(lines, [line.plain for line in lines], lines.__getitem__)

    @staticmethod
    def of_output(output: str) -> Document:
        """What a command printed, in its own colours."""
        if not output.strip():
            return Document(output)
        lines = coloured(output).rstrip("\n").split("\n")
        carried = _carried_colours(lines) if "\x1b" in output else {}

        def styled(index: int) -> Text:
            text = Text.from_ansi(carried.get(index, "") + lines[index])
            text.expand_tabs(8)
            return text

        return Document(output, [without_escapes(line).expandtabs() for line in lines], styled)

    def __add__(self, other: Document) -> Document:
        split = len(self.plain)

        def styled(index: int) -> Text:
            if index < split:
                return self.styled(index)
            return other.styled(index - split)

        return Document((self.identity, other.identity), [*self.plain, *other.plain], styled)


def _carried_colours(lines: list[str]) -> dict[int, str]:
    """The codes that are still in force as each line starts."""
    carried: dict[int, str] = {}
    codes: list[str] = []
    for index, line in enumerate(lines):
        if codes:
            carried[index] = "".join(codes)
        for code in _COLOUR.finditer(line):
            codes = [*codes[-_MOST_CARRIED_CODES:], code[0]]
            if not code[1].strip("0"):  # a reset
                codes = []
    return carried

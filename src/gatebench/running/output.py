"""A command's output: all of it is searched as it arrives, and only its head and tail are kept."""

import codecs
import re
from collections import deque
from collections.abc import Iterable

from gatebench.text import coloured, without_escapes

_HEAD_CHARACTERS = 32_000
_TAIL_CHARACTERS = 96_000
MOST_READINGS = 1000
# An unfinished line is searched once it is this long, without waiting for its end.
_LONGEST_HELD_LINE = 8192
# Finds a READING or INCONCLUSIVE line. A missed reading that went unseen would be a pass, so a line also
# counts behind stray spaces or a BOM, and behind the unfinished line of a progress bar on the same pipe.
# It is compiled on first use, as most runs print no such line.
_PROTOCOL_LINE = r"""(?x)
    (?: (?:\A|(?<=[\n\r])) (?:[ \t\ufeff]+(?=READING[ \t]+\w+=))?
      | (?:(?<=[%…])|(?<=\.\.\.)|(?<=/s\])|(?<=it\])|(?<=\#\#\])|(?<=\d/\d)|(?<=/\d\d))
        (?:[ ]{0,80}(?=READING[ ]name=\S{1,200}[ ]value=)|(?=INCONCLUSIVE))
    )
    ((?:READING(?!\S)|READING:[ ]name=\S{1,200}[ ]value=|INCONCLUSIVE)[^\n\r]*)"""


class Output:
    """Collects what a command prints, in bounded memory, and notes the texts and lines that matter."""

    def __init__(self, wanted: Iterable[str] = ()) -> None:
        # Those of the `wanted` texts that have appeared.
        self.printed: set[str] = set()
        self.reading_lines: list[str] = []
        # The first INCONCLUSIVE line.
        self.inconclusive: str | None = None
        # In characters, cut ones included.
        self.length = 0
        self._wanted = set(wanted)
        self._longest_wanted = max(map(len, self._wanted), default=0)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._head = ""
        self._tail: deque[str] = deque()
        self._tail_length = 0
        self._unsearched = ""
        # The end of what was searched last, since a wanted text may span two pieces.
        self._searched_end = ""
        self._at_line_start = True

    def feed(self, data: bytes, final: bool = False) -> None:
        """Take the next piece of output. `final` marks the last one."""
        text = self._decoder.decode(data, final)
        self.length += len(text)
        self._keep_head_and_tail(text)
        text = self._unsearched + text
        cut = len(text) if final else _searchable_length(text)
        self._unsearched = text[cut:]
        if cut:
            self._search(without_escapes(text[:cut]).replace("\r\n", "\n"))

    def text(self) -> str:
        """The head and the tail, with colour codes kept, and a note of how much was cut between them."""
        tail = "".join(self._tail)[-_TAIL_CHARACTERS:]
        missing = self.length - len(self._head) - len(tail)
        if not missing:
            return coloured(self._head + tail)
        return coloured(f"{self._head}\x1b[0m\n[... {missing:,} characters cut ...]\n{tail}")

    def _keep_head_and_tail(self, text: str) -> None:
        room = _HEAD_CHARACTERS - len(self._head)
        self._head += text[:room]
        if len(text) > room:
            self._tail.append(text[room:])
            self._tail_length += len(text) - room
            while self._tail_length - len(self._tail[0]) >= _TAIL_CHARACTERS:
                self._tail_length -= len(self._tail.popleft())

    def _search(self, text: str) -> None:
        if self._wanted:
            self._find_wanted(text)
        if "READING" in text or "INCONCLUSIVE" in text:  # far quicker than the pattern
            self._find_protocol_lines(text)
        if text:
            self._at_line_start = text[-1] in "\r\n"

    def _find_wanted(self, text: str) -> None:
        window = self._searched_end + text
        self.printed.update(wanted for wanted in self._wanted - self.printed if wanted in window)
        self._searched_end = window[-self._longest_wanted :]

    def _find_protocol_lines(self, text: str) -> None:
        if not self._at_line_start:
            text = "." + text  # so that the pattern does not take the middle of a line for its start
        for line in re.findall(_PROTOCOL_LINE, text):
            if line.startswith("INCONCLUSIVE"):
                self.inconclusive = self.inconclusive or line[:200]
            elif len(self.reading_lines) <= MOST_READINGS:  # one too many is kept, to show the excess
                self.reading_lines.append(line[:_LONGEST_HELD_LINE])


def _searchable_length(text: str) -> int:
    """How much can be searched yet: whole lines, or most of a very long one, and no half colour code."""
    # A last "\r" is held back, as it may be half of a "\r\n".
    whole_lines = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
    if len(text) - whole_lines <= _LONGEST_HELD_LINE:
        return whole_lines
    last_escape = text.rfind("\x1b", -256)
    if last_escape >= 0:
        return last_escape
    return len(text) - 1

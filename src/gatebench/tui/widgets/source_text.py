"""Source files with their syntax in colour. A file is shown plain until a thread has lexed it."""

import threading
from collections.abc import Callable
from functools import lru_cache

from rich.text import Text

from gatebench.text import plain

_LONGEST_LEXED = 300_000


class SourceText:
    """The lines of one file, made safe to show."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        lines = content.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")
        self.lines = [plain(line.replace("\r", "")).expandtabs(4) for line in lines]
        self._coloured: list[Text] = []
        self._lexing: threading.Thread | None = None

    @property
    def is_coloured(self) -> bool:
        return bool(self._coloured)

    def line(self, number: int) -> Text:
        if number <= len(self._coloured):
            return self._coloured[number - 1].copy()
        return Text(self.lines[number - 1])

    def colour(self, when_done: Callable[[], object]) -> None:
        """Starts to lex the file, unless it is too long or that has begun. The thread calls `when_done`."""
        if self._lexing is None and sum(map(len, self.lines)) < _LONGEST_LEXED:
            self._lexing = threading.Thread(target=self._lex, args=[when_done], daemon=True)
            self._lexing.start()

    def _lex(self, when_done: Callable[[], object]) -> None:
        from rich.syntax import Syntax

        source = "\n".join(self.lines)
        # The terminal's eight colours, which the theme maps to its own.
        syntax = Syntax(source, Syntax.guess_lexer(self._path, source), theme="ansi_light")
        self._coloured = list(syntax.highlight(source).split("\n", allow_blank=True))
        when_done()


@lru_cache(maxsize=32)
def source_text(path: str, content: bytes) -> SourceText:
    """The same object for the same content, so that it is lexed once."""
    return SourceText(path, content)

"""Reads a repository's source files as text."""

import os
import re
from pathlib import Path

from gatebench import limits

_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:#|//).*")


def source_bytes(root: Path, path: str) -> bytes:
    """A file's content. Empty if it is missing or unreadable: that is reported when its gate crashes."""
    file = f"{root}/{path}"
    if not os.path.isfile(file):
        return b""
    try:
        with open(file, "rb") as stream:
            return stream.read(limits.SOURCE_BYTES)
    except OSError:
        return b""


def readable(content: bytes) -> str:
    """The text without BOM or CRLF. A byte that is not UTF-8 stays one character, so columns hold."""
    return content.decode("utf-8", "surrogateescape").removeprefix("\ufeff").replace("\r\n", "\n")


class SourceFiles:
    """The files below a root. It asks the disk about each path once, so it sees no later change."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._is_file: dict[str, bool] = {}
        self._texts: dict[str, str] = {}

    def has(self, path: str) -> bool:
        if path not in self._is_file:
            self._is_file[path] = os.path.isfile(f"{self.root}/{path}")
        return self._is_file[path]

    def text_of(self, path: str) -> str:
        """A file's text, with the lines that are only a comment left blank. Empty for a missing file."""
        if path not in self._texts:
            self._texts[path] = self._read(path)
        return self._texts[path]

    def _read(self, path: str) -> str:
        if not self.has(path):
            return ""
        text = readable(source_bytes(self.root, path))
        shebang_line = text.partition("\n")[0] if text.startswith("#!") else ""
        return shebang_line + _COMMENT_LINE.sub("", text)

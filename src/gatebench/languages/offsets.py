"""Positions in text or bytes."""

from typing import AnyStr


def find_or_end[AnyStr: (bytes, str)](text: AnyStr, sought: AnyStr, start: int) -> int:
    """The offset of the next `sought` from `start` on, or the end of `text`."""
    found = text.find(sought, start)
    return len(text) if found < 0 else found

"""Makes other people's text safe to show, so that it cannot drive a terminal; and words counts and ages."""

import re
import time

_UNIT_SECONDS = {"year": 365 * 86400, "month": 30 * 86400, "day": 86400, "hour": 3600, "minute": 60}
_ESCAPE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # CSI
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # OSC and other strings
    r"|\x1b[ -/]*[0-~]"
)
_COLOUR = re.compile(r"(\x1b\[[0-9;:]{0,64}m)")
# Controls, the marks that reorder or break lines, and the surrogates of undecodable file names.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def without_escapes(text: str) -> str:
    """The text less its terminal escape sequences, colour codes included."""
    if "\x1b" not in text:
        return text
    return _ESCAPE.sub("", text)


def _last_drawn(text: str) -> str:
    """Keep what a terminal would show of each line: the part after its last carriage return."""
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def plain(text: str) -> str:
    """The text as a terminal would leave it, with no colour and with control characters replaced."""
    return _UNPRINTABLE.sub("\ufffd", _last_drawn(without_escapes(text)))


def coloured(text: str) -> str:
    """Like `plain`, with colour codes kept."""
    parts = _COLOUR.split(text)  # the odd ones are the colour codes
    parts[::2] = [_UNPRINTABLE.sub("\ufffd", without_escapes(part)) for part in parts[::2]]
    return _last_drawn("".join(parts))


def one_line(text: str) -> str:
    """Plain text, with each run of white space as one space."""
    return " ".join(plain(text.replace("\r", " ")).split())


def tail(text: str, lines: int) -> list[str]:
    """The last lines, as plain text, less any blank ones at the end."""
    if not text.strip():
        return []
    return plain(text).rstrip().split("\n")[-lines:]


def counted(number: int, noun: str) -> str:
    """`1 gate`, or `2 gates`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(names: list[str], most: int = 3) -> str:
    """`a, b, c and 2 more`."""
    shown = ", ".join(names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most} more"
    return shown


def age(moment: float) -> str:
    """How long ago it was, in the largest unit that fits."""
    passed = time.time() - moment
    for unit, span in _UNIT_SECONDS.items():
        if passed >= span:
            return counted(int(passed // span), unit)
    return "just now"


def shortened(text: str, width: int = 60) -> str:
    """The text on one line, cut to a width."""
    line = one_line(text.replace("\\\n", " "))
    return line if len(line) <= width else f"{line[: width - 1]}…"

"""Parses READING lines, and says which readings a gate has missed."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from gatebench.running.output import MOST_READINGS
from gatebench.running.result import Reading

_NUMBERS = ("value", "floor", "ceiling", "condition")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# A value may be quoted. Anywhere else, quotes and backslashes are part of the name.
_WORD = re.compile(r"""\w+=(?P<quoted>"[^"]*"|'[^']*')(?!\S)|\S+""")
# Below the length at which `Output` cuts a line: a cut one could lose its condition, or digits.
_LONGEST_LINE = 4000


def parse_readings(lines: Sequence[str], attempt: int) -> list[Reading]:
    """The readings of one attempt. Raises ValueError, which says what is wrong with which line."""
    if len(lines) > MOST_READINGS:
        raise ValueError(f"more than the limit of {MOST_READINGS} READING lines")
    readings = []
    for line in lines:
        try:
            readings.append(_parse(line, attempt))
        except ValueError as error:
            raise ValueError(f"malformed READING line ({error}): {line[:120]}") from error
    return readings


def _parse(line: str, attempt: int) -> Reading:
    fields: dict[str, str] = {}
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"longer than the limit of {_LONGEST_LINE} characters")
    for word in list(_WORD.finditer(line))[1:]:
        key, _, text = word[0].partition("=")
        if word["quoted"]:
            text = text[1:-1].strip()
        if key not in ("name", *_NUMBERS) or not text:
            raise ValueError(f"'{word[0][:40]}' is none of name=, {'=, '.join(_NUMBERS)}= with a value")
        if key in fields:
            raise ValueError(f"{key} is given twice")
        if key != "name" and not (_NUMBER.fullmatch(text) and math.isfinite(float(text))):
            raise ValueError(f"{key} is not a finite number")
        fields[key] = text
    bounds = fields.keys() & {"floor", "ceiling"}
    if "name" not in fields or "value" not in fields or len(bounds) != 1:
        raise ValueError("it needs name, value, and one of floor and ceiling")
    name = fields.pop("name")
    return Reading(name, attempt=attempt, **{key: float(text) for key, text in fields.items()})


def misses(readings: Sequence[Reading]) -> list[list[Reading]]:
    """The readings that cleared in no attempt, each as the list of its attempts.

    A name that is printed twice in one attempt is two readings, which are told apart by their order.
    """
    times_printed: Counter[tuple[int, str]] = Counter()
    attempts: dict[tuple[str, int], list[Reading]] = {}
    for reading in readings:
        times_printed[reading.attempt, reading.name] += 1
        occurrence = times_printed[reading.attempt, reading.name]
        attempts.setdefault((reading.name, occurrence), []).append(reading)
    return [tries for tries in attempts.values() if not any(reading.cleared for reading in tries)]

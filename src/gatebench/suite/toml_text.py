"""TOML as text: how to write a value, and where each statement of a valid document lies.

Edits splice these spans, because libraries that rebuild a document move its comments and blank lines.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date

from msgspec import Struct

_TOKEN = re.compile(
    r'"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"[^"\\]*(?:\\.[^"\\]*)*"'
    r"|'[^']*'"
    r"|#[^\r\n]*"
    r"|[\w-]+"
    r"|[^ \t\r\ufeff]",
    re.DOTALL,
)
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029"


class Statement(Struct, frozen=True):
    """A table's header or a `key = value`. `start` and `end` take in whole lines."""

    # From the top of the document: the table's keys, then its own.
    path: tuple[str, ...]
    table: tuple[str, ...]
    start: int
    end: int
    # The span of its value. None for a header.
    value: tuple[int, int] | None

    def is_within(self, path: tuple[str, ...]) -> bool:
        return self.path[: len(path)] == path


def key_text(*keys: str) -> str:
    """A dotted key, with each part quoted if it must be."""
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _basic_string(key) for key in keys)


def value_text(value: object, *, is_escaped: bool = False) -> str:
    """A value as TOML, on one line. With `is_escaped`, no two characters of a string stand side by side."""
    match value:
        case bool():
            return str(value).lower()
        case int():
            return str(value)
        case str() if is_escaped:
            return _escaped_string(value)
        case date():
            return value.isoformat()
        case str() if re.search(r'["\\]', value) and not re.search(f"['{_CONTROLS}]", value):
            return f"'{value}'"
        case str():
            return _basic_string(value)
        case Mapping():
            return f"{{ {', '.join(pair_lines(value, is_escaped=is_escaped))} }}"
        case list() | tuple():
            return f"[{', '.join(value_text(item, is_escaped=is_escaped) for item in value)}]"
    raise TypeError(f"no TOML for {value!r}")


def pair_lines(table: Mapping[str, object], *, is_escaped: bool = False) -> list[str]:
    """A `key = value` line for each value that is not None."""
    given = {key: value for key, value in table.items() if value is not None}
    return [f"{key_text(key)} = {value_text(value, is_escaped=is_escaped)}" for key, value in given.items()]


def statements(text: str) -> list[Statement]:
    """The statements of a valid document, in order."""
    found = []
    table: tuple[str, ...] = ()
    for tokens, start, end in _logical_lines(text):
        if tokens[0][0] == "[":
            table = _path(text[tokens[0].start() : tokens[-1].end()])
            found.append(Statement(table, table, start, end, None))
        else:
            equals = next(index for index, token in enumerate(tokens) if token[0] == "=")
            keys = _path(text[tokens[0].start() : tokens[equals].end()] + "0")
            value = (tokens[equals + 1].start(), tokens[-1].end())
            found.append(Statement(table + keys, table, start, end, value))
    return found


def _basic_string(text: str) -> str:
    escaped = re.sub(rf'["\\{_CONTROLS}]', lambda c: _ESCAPES.get(c[0], f"\\u{ord(c[0]):04x}"), text)
    return f'"{escaped}"'


def _escaped_string(text: str) -> str:
    spelt = []
    for index, character in enumerate(text):
        if index % 2 and character.isascii() and character.isalpha():
            spelt.append(character)
        else:
            spelt.append(
                f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"
            )
    return f'"{"".join(spelt)}"'


def _logical_lines(text: str) -> Iterator[tuple[list[re.Match[str]], int, int]]:
    """The tokens, start and end of each statement. One goes on over line ends while a bracket is open."""
    tokens: list[re.Match[str]] = []
    depth = start = 0
    for token in _TOKEN.finditer(text + "\n"):
        if token[0] == "\n" and not depth:
            if tokens:
                yield tokens, start, min(token.end(), len(text))
            tokens, start = [], token.end()
        elif not token[0].startswith("#"):
            if token[0] in ("[", "{"):
                depth += 1
            elif token[0] in ("]", "}"):
                depth -= 1
            tokens.append(token)


def _path(statement: str) -> tuple[str, ...]:
    """The keys of a header or a `key = 0`, as tomllib reads them."""
    keys = []
    node: object = tomllib.loads(statement)
    while isinstance(node, dict) and node:
        key, node = next(iter(node.items()))
        keys.append(key)
    return tuple(keys)

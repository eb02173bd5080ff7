"""Read a TOML file into typed tables, with errors that name the file, the key and the cause."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from gatebench import limits
from gatebench.errors import UserError
from gatebench.text import listed

# msgspec's terms, and what an error says in their place.
_PLAIN_WORDS = {
    " | null": "",
    "`str` matching regex '\\\\S'": "text that is not blank",
    "`str`": "a string",
    "`int`": "an integer",
    "`float`": "a number",
    "`bool`": "true or false",
    "`array`": "an array",
    "`object`": "a table",
    "`date`": "a date such as 2027-01-31",
    "Object missing required field": "Missing key",
    "Invalid enum value": "Not a known value:",
    "Invalid RFC3339 encoded date": "Expected a date such as 2027-01-31",
}


def suggestion(word: str, known: list[str]) -> str:
    """The end of an error about an unknown `word`: the nearest known one, or else the choices."""
    import difflib

    alike = [name for name in known if name.casefold() == word.casefold()]
    nearest = alike or difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    if nearest:
        return f"did you mean '{nearest[0]}'?"
    return f"choose from {listed(known, 25)}"


def read_tables[Shape](path: Path, name: str, shape: type[Shape]) -> Shape:
    return parse_tables(limits.read_text(path, name, limits.CONFIG_BYTES), name, shape)


def parse_tables[Shape](text: str, name: str, shape: type[Shape]) -> Shape:
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # an endless integer is no TOMLDecodeError
        raise UserError(f"{name}{_syntax_problem(text, str(error))}") from error
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise UserError(f"{name}: {next(_problems(data, shape, ''), error)}") from error


def _syntax_problem(text: str, error: str) -> str:
    """What follows the file's name in a syntax error. It quotes the line, with invisibles spelled out."""
    if cause := re.fullmatch(r"(.*) \(at end of document\)", error, re.DOTALL):
        last = text.rstrip().count("\n") + 1
        return f":{last}: not valid TOML: {cause[1]}, at the end of the file"
    found = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", error, re.DOTALL)
    if not found:
        return f": not valid TOML: {error}"
    line = text.split("\n")[int(found[2]) - 1].rstrip("\r")
    return f":{found[2]}: not valid TOML: {found[1]}, at column {found[3]} of {line[:200]!r}"


def _problems(value: Any, shape: Any, key: str) -> Iterator[str]:
    """What is wrong with `value`, innermost first, each with its key. msgspec's own message omits that."""
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        yield from _inner_problems(value, shape, key)
        cause = str(error).partition(" - at ")[0]
        for jargon, words in _PLAIN_WORDS.items():
            cause = cause.replace(jargon, words)
        if get_origin(shape) is Literal and isinstance(value, str):
            cause += f"; {suggestion(value, list(get_args(shape)))}"
        yield f"{key}: {cause[0].lower()}{cause[1:]}".removeprefix(": ")


def _inner_problems(value: Any, shape: Any, key: str) -> Iterator[str]:
    """The `_problems` of the items of an array or a table."""
    while hasattr(shape, "__metadata__") or type(None) in get_args(shape):  # Annotated[X | None, ...]
        shape = get_args(shape)[0]
    origin = getattr(shape, "__origin__", None)
    if isinstance(value, list) and origin in (tuple, list):
        for index, item in enumerate(value):
            yield from _problems(item, shape.__args__[0], f"{key}[{index + 1}]")
    elif isinstance(value, dict) and origin is dict:
        for name, item in value.items():
            yield from _problems(item, shape.__args__[1], f"{key}.{name}")
    elif isinstance(value, dict) and hasattr(shape, "__struct_fields__"):
        fields = {field.encode_name: field.type for field in msgspec.structs.fields(shape)}
        for name, item in value.items():
            inner = f"{key}.{name}".removeprefix(".")
            if name in fields:
                yield from _problems(item, fields[name], inner)
            else:
                yield f"unknown key '{inner}'; {suggestion(name, list(fields))}"

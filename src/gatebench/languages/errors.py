"""Matches the name of an error against `raises` or a handler, with its base classes."""

import builtins
import re
from collections.abc import Iterable
from functools import lru_cache

# JavaScript's own errors. All of them extend `Error`.
_JAVASCRIPT_ERRORS = ("TypeError", "RangeError", "SyntaxError", "ReferenceError", "URIError")
_LIBRARY_BASES = {"CalledProcessError": "Exception", "JSONDecodeError": "ValueError"}


def short_name(error: str) -> str:
    """`CalledProcessError` for `subprocess.CalledProcessError`."""
    return error.strip().rpartition(".")[2]


def is_built_in(error: str) -> bool:
    """Whether the language itself raises errors of this name, as for a mistake in the code."""
    return error in ("Error", *_JAVASCRIPT_ERRORS) or _python_class(error) is not None


def error_family(error: str, code: str) -> list[str]:
    """The error's name, and those of its base classes as far as `code` or the language defines them."""
    family = [short_name(error)]
    for name in family:
        bases = [_LIBRARY_BASES.get(name, ""), *_bases_in(code).get(name, ())]
        if name in _JAVASCRIPT_ERRORS:
            bases.append("Error")
        if built_in := _python_class(name):
            bases += [base.__name__ for base in built_in.__bases__]
        family += [base for base in dict.fromkeys(bases) if base and base not in family]
    return family


def is_among(family: Iterable[str], names: Iterable[str]) -> bool:
    return not set(family).isdisjoint(map(short_name, names))


@lru_cache(maxsize=64)
def _bases_in(code: str) -> dict[str, list[str]]:
    """Of each class that the code defines."""
    headers = re.findall(r"class (\w+)(?:\(([^)]*)\)| extends ([\w.]+))", code)
    return {
        name: list(map(short_name, (listed or extended).split(","))) for name, listed, extended in headers
    }


def _python_class(name: str) -> type | None:
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None

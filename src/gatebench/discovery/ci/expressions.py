"""Works out GitHub's `${{ … }}` expressions, as far as they can be known outside CI."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gatebench.discovery.ci.model import UNKNOWN

# A value that is not known is None. One that is known to be missing is "".
Context = Mapping[str, Any]

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_TOKEN = re.compile(r"'(?:[^']|'')*'|&&|\|\||[=!<>]=|[\w.*-]+|\S")
# A key that one of these lacks is empty. Of any other, only CI knows it.
_COMPLETE = ("matrix", "inputs")
_STATUS = {"always": True, "success": True, "failure": False, "cancelled": False}


def filled_in(text: str, context: Context) -> str:
    """The text with the value of each expression that is known. The others stay as they are written."""

    def value(found: re.Match[str]) -> str:
        known = _evaluate(found[1], context)
        if isinstance(known, bool):
            return str(known).lower()
        return known if isinstance(known, str) else found[0]

    return _EXPRESSION.sub(value, text)


def holds(condition: str, context: Context) -> bool | None:
    """Whether an `if:` is true. None if only CI can tell."""
    if not condition.strip():
        return True
    return _truth(_evaluate(_EXPRESSION.sub(r"(\1)", condition), context))


def _truth(value: Any) -> bool | None:
    return None if value is None else value not in ("", "false", "0", False)


def _evaluate(expression: str, context: Context) -> Any:
    with suppress(IndexError, RecursionError):
        tokens = _TOKEN.findall(expression)[::-1]
        value = _Evaluator(tokens, context).either()
        if not tokens:
            return value
    return None


class _Evaluator:
    """Each method takes its tokens from the end of the list, and gives their value."""

    def __init__(self, tokens: list[str], context: Context) -> None:
        self._tokens, self._context = tokens, context

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            if _truth(value) is False:
                value = other
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            if _truth(value) or (value is None and _truth(other) is False):
                value = other
        return value

    def _comparison(self) -> Any:
        value = self._operand()
        while operator := self._take("==", "!=", "<", ">", "<=", ">="):
            other = self._operand()
            if operator in ("==", "!=") and isinstance(value, str | bool) and isinstance(other, str | bool):
                value = (str(value).lower() == str(other).lower()) == (operator == "==")
            else:
                value = None
        return value

    def _operand(self) -> Any:
        token = self._tokens.pop()
        if token == "!":
            truth = _truth(self._operand())
            return None if truth is None else not truth
        if token == "(":
            value = self.either()
            self._take(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if self._take("("):
            arguments = []
            while not self._take(")"):
                arguments.append(self.either())
                self._take(",")
            return _call(token.lower(), arguments)
        if re.fullmatch(r"true|false|null|[\d.]+", token):
            return token.replace("null", "")
        return self._look_up(token.split("."))

    def _look_up(self, keys: list[str]) -> Any:
        value: Any = self._context
        for key in keys:
            if not isinstance(value, Mapping) or key not in value:
                is_computed = isinstance(value, str) and UNKNOWN in value
                return "" if keys[0] in _COMPLETE and self._context.get(keys[0]) and not is_computed else None
            value = value[key]
        return None if isinstance(value, str) and UNKNOWN in value else value


def _call(function: str, arguments: list[Any]) -> Any:
    if function in _STATUS:
        return _STATUS[function]
    if not arguments or not all(isinstance(argument, str) for argument in arguments):
        return None
    first, last = arguments[0].lower(), arguments[-1].lower()
    if function == "format":
        return re.sub(r"\{(\d)\}", lambda found: arguments[int(found[1]) + 1], arguments[0])
    tests = {
        "contains": last in first,
        "startswith": first.startswith(last),
        "endswith": first.endswith(last),
    }
    return tests.get(function)

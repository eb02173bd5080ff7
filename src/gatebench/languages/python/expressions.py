"""Works out the paths and module names that a Python file builds from literals and `__file__`.

Only the expressions in question are parsed, since the file may use newer syntax than gatebench runs on.
"""

import ast
import os
import re
import warnings

# These return their arguments, joined as a path.
_PATH_FUNCTIONS = {"str", "fspath", "abspath", "realpath", "normpath", "Path", "PurePath", "join"}
# These return their object, joined with their arguments.
_PATH_METHODS = {"resolve", "absolute", "as_posix", "joinpath"}
# An expression is tried up to each of its first few possible ends, until one parses.
_MOST_ENDS = 12
_MOST_CHARACTERS = 2000
_MOST_STEPS = 200
_MOST_PARENTS = 99


class ExpressionReader:
    """Reads the expressions of one file. A path comes out relative to the root."""

    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text
        self._steps_left = 0

    def arguments_at(self, offset: int) -> list[str | None]:
        """The positional arguments of the call whose bracket is at `offset`. None for one that is unknown."""
        rest = self._text[offset : offset + _MOST_CHARACTERS]
        for bracket in list(re.finditer(r"\)", rest))[:_MOST_ENDS]:
            call = _parsed("call" + rest[: bracket.end()])
            if isinstance(call, ast.Call):
                # Names may be defined by each other without end.
                self._steps_left = _MOST_STEPS
                return [self._value(argument) for argument in call.args]
        return []

    def _value(self, node: ast.expr | None) -> str | None:
        self._steps_left -= 1
        if self._steps_left < 0:
            return None
        match node:
            case ast.Constant(value=str(literal)):
                return literal
            case ast.Name(id="__file__"):
                return self._path
            case ast.Name(id=name):
                return self._value(self._assigned_to(name))
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return self._joined([left, right])
            case ast.Attribute(value=inner, attr="parent"):
                return self._joined([inner], levels_up=1)
            case ast.Subscript(ast.Attribute(value=inner, attr="parents"), ast.Constant(value=int(number))):
                return self._joined([inner], levels_up=min(number, _MOST_PARENTS) + 1)
            case ast.Call():
                return self._result_of(node)
        return None

    def _result_of(self, call: ast.Call) -> str | None:
        match call.func:
            case ast.Attribute(value=inner, attr=name) if name in _PATH_METHODS:
                return self._joined([inner, *call.args])
            case ast.Attribute(value=inner, attr="with_name"):
                return self._joined([inner, ast.Constant(".."), *call.args])
            case ast.Attribute(attr="dirname") | ast.Name(id="dirname"):
                return self._joined(call.args, levels_up=1)
            case ast.Attribute(attr=name) | ast.Name(id=name) if name in _PATH_FUNCTIONS:
                return self._joined(call.args)
        return None

    def _joined(self, pieces: list[ast.expr], levels_up: int = 0) -> str | None:
        values = []
        for piece in pieces:
            value = self._value(piece)
            if value is None:
                return None
            values.append(value)
        if not values:
            return None
        return os.path.normpath(os.path.join(*values, "../" * levels_up))

    def _assigned_to(self, name: str) -> ast.expr | None:
        """The expression that is first assigned to `name`."""
        assignment = re.search(rf"(?m)(?:^|;)[ \t]*{name}(?:[ \t]*:[^=\n]+)?[ \t]*=(?!=)[ \t]*", self._text)
        if not assignment:
            return None
        rest = self._text[assignment.end() : assignment.end() + _MOST_CHARACTERS]
        for end in list(re.finditer(r"[;\n]|\Z", rest))[:_MOST_ENDS]:
            if expression := _parsed(rest[: end.start()]):
                return expression
        return None


def _parsed(expression: str) -> ast.expr | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(expression, mode="eval").body
        except SyntaxError, ValueError, RecursionError, MemoryError:
            return None

"""The kinds of expression that matter to a status. Any other expression is `Unknown`."""

from __future__ import annotations

import typing
from collections.abc import Callable

from msgspec import Struct
from tree_sitter import Node

from gatebench.languages.syntax_trees import ParsedFile

if typing.TYPE_CHECKING:
    from gatebench.sites.model.blocks import CodeBlock
    from gatebench.sites.model.variables import Parameter, Scope, Variable

Scalar = int | bool | str | None

Operator = typing.Literal[
    "not",
    "and",  # also `&` and `all()`
    "or",
    "add",  # also `sum()`
    "subtract",
    "scale",  # multiplies or divides
    "max",  # also `|`
    "number",  # makes a number or a truth value of its operands: `bool(x)`, `min(x, 255)`
    "length",
    "ternary",  # the operands are its two arms
    "default",  # the first operand, or the second if that is unset: `x ?? 1`, `${x:-1}`
    "either",  # any one of the operands, unchanged
    "other",
]
# A symbol means the same in each language that has it.
_OPERATORS: dict[str, Operator] = {
    "+": "add",
    "-": "subtract",
    "*": "scale",
    "/": "scale",
    "//": "scale",
    "|": "max",
    "&": "and",
    "&&": "and",
    "||": "or",
    "??": "default",
}


def operator_for(symbol: str) -> Operator:
    return _OPERATORS.get(symbol, "other")


class Place(Struct, eq=False):
    """Where an expression stands."""

    file: ParsedFile
    node: Node
    block: CodeBlock
    # Rises through a function in the order of evaluation.
    order: int
    # False where the node's text is not the value, so no mutant can be made there. In `a, b = f()`,
    # the value of `a` is implied: it is item 0 of `f()`.
    is_editable: bool


class Expression(Struct, eq=False):
    place: Place

    @property
    def node(self) -> Node:
        return self.place.node

    @property
    def block(self) -> CodeBlock:
        return self.place.block


class Unknown(Expression):
    """A value that cannot be followed any further."""


class Text(Expression):
    """A string that is put together at run time."""


class Literal(Expression):
    value: Scalar
    # The function that a shell word names. Shell hands functions around as words.
    function: Expression | None = None


class MainGuard(Literal):
    """The test whether this file is the one that was started, such as `__name__ == "__main__"`."""


class Name(Expression):
    name: str
    scope: Scope

    @property
    def variable(self) -> Variable | None:
        return self.scope.find(self.name)


class Member(Expression):
    """An attribute or an item. An index is a key too, and the key None stands for any."""

    owner: Expression
    key: str | None


class Call(Expression):
    callee: Expression
    arguments: list[Expression]
    keywords: dict[str, Expression] = {}
    # The caller goes on even if the call fails: it catches the exit, or only tests the status.
    is_shielded: bool = False

    def arguments_for(self, parameter: Parameter) -> list[Expression]:
        if parameter.name in self.keywords:
            return [self.keywords[parameter.name]]
        if parameter.position is None:
            return self.arguments
        return self.arguments[parameter.position : parameter.position + 1]


class Operation(Expression):
    operator: Operator
    operands: list[Expression]


class Comparison(Expression):
    left: Expression
    # One of == != < <= > >= and `in`.
    operator: str
    right: Expression


class CommandStatus(Expression):
    """Where a shell script takes the status of a command: `$?`, a bare `exit`, or a last command."""

    command: Expression


class Import(Expression):
    name: str
    # Reads the module, or gives None if it is not the repository's. Only modules that are used are read.
    load: Callable[[], Expression | None]


class Function(Expression):
    name: str
    body: CodeBlock
    # Fills in the body, the parameters and the returns, the first time. Unused functions are never read.
    read_body: Callable[[], None]
    parameters: list[Parameter] = []
    returns: list[Expression] = []
    # It runs though no code names it, as a constructor or a registered hook does.
    runs_unnamed: bool = False


class Collection(Expression):
    """A list, a tuple, a dictionary or an object."""

    members: Scope


class Options(Collection):
    """What an argument parser gives."""


class Class(Collection):
    """A class. It stands for each of its instances too."""

    name: str
    methods: list[Function] = []
    constructor: Function | None = None


class Module(Collection):
    """A file. Its `block` is its top level."""

    # Finds a module in this package by its name.
    submodule: Callable[[str], Expression | None] | None = None


def last_name(expression: Expression) -> str:
    """`c` for each of `c`, `a.b.c`, `a.c()`, `a["c"]` and `c[0]`."""
    match expression:
        case Name(name=name):
            return name
        case Member(key=str(key)) if not key.isdigit():
            return key
        case Member(owner=inner) | Call(callee=inner):
            return last_name(inner)
    return ""


def library_name(expression: Expression) -> str:
    """The full name of something that is built in or imported: `sys.exit`, under any alias. Else empty."""
    match expression:
        case Name(variable=None) | Import():
            return expression.name
        case Name(variable=variable) if variable:
            return variable.imported_name
        case Member(owner=owner, key=str(key)) if owner_name := library_name(owner):
            return f"{owner_name}.{key}"
    return ""


def is_text(expression: Expression) -> bool:
    return isinstance(expression, Text) or (
        isinstance(expression, Literal) and isinstance(expression.value, str)
    )


def root_of(expression: Expression) -> Expression:
    """`a` for `a.b[0].c`."""
    while isinstance(expression, Member):
        expression = expression.owner
    return expression


def arms_of(expression: Expression) -> list[Expression]:
    """The arms of a ternary, however deeply nested. Any other expression is its own one arm."""
    if isinstance(expression, Operation) and expression.operator == "ternary":
        return [arm for operand in expression.operands for arm in arms_of(operand)]
    return [expression]

"""What a front end notes of the ways in which a gate records a finding, other than by a status."""

from __future__ import annotations

import typing

from msgspec import Struct

from gatebench.sites.model.expr import Expression, Function
from gatebench.sites.model.variables import Write

if typing.TYPE_CHECKING:
    from gatebench.sites.model.blocks import CodeBlock


class Addition(Struct, eq=False):
    """Something is put into a list, a table or a file: `problems.append(item)`, `yield item`."""

    # Where it stands. Its mutation is among the front end's `special_mutations`.
    at: Expression
    holder: Expression
    # The lists whose items it adds, as `extend` does. None for one that adds a single item.
    lists: list[Expression]


class Derivation(Struct):
    """How a list is made from others, as by a comprehension, `filter` or `concat`."""

    sources: list[Expression]
    # What stands for each item, or each run of items, in the new list.
    items: list[Expression] = []
    # It keeps only the items that meet a condition.
    is_filter: bool = False


class Handler(Struct):
    """An `except` or a `catch`."""

    block: CodeBlock
    # The errors that it takes. None stands for all.
    names: list[str] | None = None


RaiseForm = typing.Literal[
    "raise",  # a `raise` or a `throw` of an error that is made there
    "again",  # a handler's `raise` of what it caught
    "report",  # never a crash: an assertion, `parser.error`, `core.setFailed`
    "command",  # a subprocess whose failure raises
]


class RaisedError(Struct, eq=False):
    """A place that may end the gate with an error."""

    # Its mutation is among the front end's `special_mutations`.
    at: Expression
    name: str
    form: RaiseForm
    # False where a handler never sees it, as `core.setFailed` only sets the status.
    can_be_caught: bool = True


class Findings(Struct):
    """Those of one program."""

    additions: list[Addition] = []
    # Shell's `errors="$errors …"` and `errors+=(…)`, each with where it stands.
    accumulations: dict[Write, Expression] = {}
    derivations: dict[Expression, Derivation] = {}
    errors: list[RaisedError] = []
    # The functions with a decorator that may put them into a list.
    registered: list[Function] = []
    # The `.catch()` that takes the errors of a call.
    promise_handlers: dict[Expression, Handler] = {}

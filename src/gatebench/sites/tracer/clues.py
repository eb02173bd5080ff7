"""Collects the code that decides whether a site is reached. The search for a fault starts from it."""

from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from gatebench.languages.syntax_trees import ancestors, text
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression

_MOST_GUARDS = 4
_MOST_VALUES = 24
_MOST_WRITES = 3
_LONGEST_CLUE = 1500


def guarding_code(site: Expression) -> tuple[str, ...]:
    """The site's own text, its conditions from the nearest outward, and what the names in them stand for."""
    pending = [site, *islice(_conditions(site.block), _MOST_GUARDS)]
    clues = {_text_of(one.node): None for one in pending}
    for expression in islice(pending, _MOST_VALUES):
        pending += _parts_of(expression)
        for source in _defined_as(expression):
            if source not in pending:
                pending.append(source)
                clues[_text_of(_with_its_name(source.node))] = None
    return tuple(filter(None, clues))


def _conditions(block: CodeBlock) -> Iterator[Expression]:
    for guard in block.guards():
        if decides := guard.condition or guard.items:
            yield decides


def _defined_as(expression: Expression) -> list[Expression]:
    if isinstance(expression, expr.Name) and expression.variable:
        writes = expression.variable.writes[:_MOST_WRITES]
        return [write.value for write in writes if not isinstance(write.value, expr.Import | expr.Class)]
    return []


def _parts_of(expression: Expression) -> list[Expression]:
    match expression:
        case expr.Operation(operands=operands):
            return operands[:_MOST_VALUES]
        case expr.Comparison(left=left, right=right):
            return [left, right]
        case expr.Member(owner=inner) | expr.CommandStatus(command=inner):
            return [inner]
        case expr.Call(callee=callee, arguments=arguments):
            return [callee, *arguments[:_MOST_VALUES]]
    return []


def _with_its_name(value: Node) -> Node:
    """A shell word means nothing outside its assignment."""
    return next((one for one in islice(ancestors(value), 1) if one.type == "variable_assignment"), value)


def _text_of(node: Node) -> str:
    return text(node) if node.end_byte - node.start_byte <= _LONGEST_CLUE else ""

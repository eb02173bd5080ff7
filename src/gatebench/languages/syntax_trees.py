"""A parsed source file, and questions about syntax trees in any language."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node


@dataclass(frozen=True, eq=False)
class ParsedFile:
    path: str
    source: bytes
    tree: Node

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(line_end.end() for line_end in re.finditer(b"\n", self.source))]

    @cached_property
    def text(self) -> str:
        return self.source.decode(errors="replace")

    def line_of(self, node: Node) -> int:
        return bisect_right(self._line_starts, node.start_byte)

    def column_of(self, node: Node) -> int:
        """Counted in characters, from 1."""
        before = self.source[self._line_starts[self.line_of(node) - 1] : node.start_byte]
        return len(before.decode("utf-8-sig", errors="replace")) + 1

    def bytes_of(self, node: Node) -> bytes:
        return self.source[node.start_byte : node.end_byte]


def text(node: Node | None) -> str:
    if node is None or node.text is None:
        return ""
    return node.text.decode(errors="replace")


def field(node: Node | None, name: str) -> Node | None:
    if node is None:
        return None
    return node.child_by_field_name(name)


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments and line continuations."""
    if node is None:
        return []
    return [part for part in node.named_children if part.is_error or not part.is_extra]


def first_part(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def parent_type(node: Node) -> str:
    if parent := node.parent:
        return parent.type
    return ""


def has_token(node: Node, token: str) -> bool:
    """Whether a keyword or a symbol, such as `async` or `&&`, is a child of the node."""
    return any(child.type == token for child in node.children)


def ancestors(node: Node) -> Iterator[Node]:
    """What encloses the node, innermost first."""
    while parent := node.parent:
        yield parent
        node = parent


def descendants(node: Node) -> Iterator[Node]:
    """`node` and the named nodes below it, in the order of the source. No tree is too deep for it."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)

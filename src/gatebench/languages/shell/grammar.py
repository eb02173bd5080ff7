"""Parses shell, working around the gaps in tree-sitter's grammar. Each repair keeps every offset true."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gatebench.languages.grammars import parse_as
from gatebench.languages.syntax_trees import descendants

# Valid shell that the grammar refuses, and a spelling that it takes, padded to the same length.
_RESPELLINGS = (
    (rb"(?<=\$\{)(\w+)(?:[#%/]|:(?![-=+?]))[^{}()`'\"\n]+(?=\})", rb"\1#", b"x"),
    (rb"\b(for +\w+) (?=do\b)", rb"\1;", b" "),
    (rb"(?<= )\\[<>](?= )", rb"!=", b" "),
    (rb"<<<", rb"<", b" "),
    # No shell, but common in a CI step: GitHub's `${{ … }}`.
    (rb"\$\{\{[^\n}]*\}\}", rb"$", b"x"),
)
_LINE_END = re.compile(rb"[ \t\r]*(#.*)?\n")
_MOST_REPAIRS = 5


def parse_shell(source: bytes) -> Node:
    """The syntax tree. A node's own `text` may be respelled, so read `source` at its offsets."""
    tree = parse_as("bash", source)
    if tree.has_error:
        source = _respelled(source)
        tree = parse_as("bash", source)
    for _ in range(_MOST_REPAIRS):
        if not (ends := list(_missed_line_ends(tree, source))):
            break
        repaired = bytearray(source)
        for end in ends:
            repaired[end] = ord(";")
        source = bytes(repaired)
        tree = parse_as("bash", source)
    return tree


def _respelled(source: bytes) -> bytes:
    respelled = bytearray(source)
    for pattern, spelling, padding in _RESPELLINGS:
        for found in re.finditer(pattern, bytes(respelled)):
            respelled[found.start() : found.end()] = found.expand(spelling).ljust(len(found[0]), padding)
    return bytes(respelled)


def _missed_line_ends(tree: Node, source: bytes) -> Iterator[int]:
    """The offsets of line ends that the grammar has read past, taking the next line for arguments.

    It does so without an error, after `a=1 b=2` or `a | b | c`.
    """
    for node in descendants(tree):
        if node.type != "command":
            continue
        words = [child for child in node.named_children if child.type != "comment"]
        for word in words[:-1]:
            if _LINE_END.match(source, word.end_byte):
                yield word.end_byte
                break

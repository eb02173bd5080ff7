"""tree-sitter's grammars, each loaded when it is first needed."""

import re
from functools import cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node, Parser

# From about 380 levels on, the Python grammar writes past a buffer and crashes the interpreter.
_MOST_INDENTS = 350
_TO_FORM_FEEDS = bytes.maketrans(b" \t", b"\f\f")
_INDENT = re.compile(rb"[\n\r\f]((?:[ \t]|\\\r?\n)+)")


def has_too_many_indents(grammar: str, source: bytes) -> bool:
    """Whether `source` may be indented more deeply than its grammar can bear."""
    return grammar == "python" and len(set(_INDENT.findall(source))) > _MOST_INDENTS


def parse_as(grammar: str, source: bytes) -> Node:
    """The syntax tree of `source`, by the grammar of this name."""
    if has_too_many_indents(grammar, source):
        # A form feed is no indent. Blocks are lost, but comments and strings keep their offsets.
        source = _INDENT.sub(lambda indent: indent[0].translate(_TO_FORM_FEEDS), source)
    return Parser(_language(grammar)).parse(source).root_node


@cache
def _language(grammar: str) -> tree_sitter.Language:
    if grammar in ("typescript", "tsx"):
        return tree_sitter.Language(getattr(import_module("tree_sitter_typescript"), f"language_{grammar}")())
    return tree_sitter.Language(import_module(f"tree_sitter_{grammar}").language())

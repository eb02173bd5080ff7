"""The mutants of `process.exitCode = status` and a next statement that puts 1 there if that was 0.

Each backs the other up, so a mutant of one alone would never pass.
"""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import ParsedFile, ancestors, text
from gatebench.sites.site import Splice

_SETS = re.compile(r"process\.exitCode\s*=(?!\s*process\.exitCode)[^=]")
_FALLS_BACK = re.compile(
    r"process\.exitCode\s*(\|\|=|\?\?=|=\s*process\.exitCode\s*(\|\||\?\?))"
    r"|if\s*\(\s*(!\s*process\.exitCode|process\.exitCode\s*===?\s*\w+)\s*\)[\s{]*process\.exitCode\s*="
)
_PASSES = b"process.exitCode = 0;"


def with_its_fallback(file: ParsedFile, status: Node) -> Splice | None:
    """The mutation for a status in either statement of such a pair. None for any other status."""
    for statement in ancestors(status):
        if statement.type not in ("expression_statement", "if_statement") or statement.parent is None:
            continue
        before, after = _neighbour(statement, -1), _neighbour(statement, 1)
        if _SETS.match(text(statement)) and after and _FALLS_BACK.match(text(after)):
            kept = file.source[status.start_byte : after.start_byte]
            return Splice(status.start_byte, after.end_byte, kept + _PASSES)
        if _FALLS_BACK.match(text(statement)) and _SETS.match(text(before)):
            return Splice(*statement.byte_range, _PASSES)
    return None


def _neighbour(statement: Node, step: int) -> Node | None:
    found = statement.next_named_sibling if step > 0 else statement.prev_named_sibling
    return _neighbour(found, step) if found and found.type == "comment" else found

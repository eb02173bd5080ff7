"""The edits at a shell site: one makes it succeed, and one shows that it was reached."""

import re
import shlex
from functools import lru_cache

from tree_sitter import Node

from gatebench.languages.syntax_trees import ParsedFile, ancestors, parent_type, parts
from gatebench.sites.model.expr import Scalar
from gatebench.sites.site import PROBE_PATH, Splice

_COMMAND_LINE = ("list", "pipeline", "redirected_statement", "negated_command")
STATEMENTS = (*_COMMAND_LINE, "command", "test_command", "compound_statement", "variable_assignment")


def forced_word(file: ParsedFile, word: Node, value: Scalar) -> Splice:
    """The word comes out as `value`. A command inside it still runs."""
    original, spelled = file.bytes_of(word), _spelled(value)
    if re.search(rb"\$\((?!\()|`", original):
        if parent_type(word).endswith("_expression"):
            spelled = b"0 * (%s)" % original
        else:
            spelled = b'"$(: %s; echo %s)"' % (original, spelled)
    return Splice(*word.byte_range, spelled)


def without_write(arithmetic: Node, name: str) -> Splice:
    """`((n++))` becomes `((n+1))`. `((n += 0))` would be false, and so end a script under `set -e`."""
    is_an_operand = parent_type(arithmetic) == "binary_expression"
    return Splice(*arithmetic.byte_range, (name if is_an_operand else f"{name}+1").encode())


def or_true(statement: Node) -> Splice:
    end = _end_of_command_line(statement)
    return Splice(end, end, b" || true")


def exec_then_succeed(program: Node) -> Splice:
    """`exec` never comes back to an `|| true`, so a shell stands between it and the program."""
    return Splice(program.start_byte, program.start_byte, b"""sh -c '"$@" || true' sh """)


def probe(file: ParsedFile, statement: Node) -> Splice:
    """A redirection of a spare descriptor: it creates the file, and unlike a command leaves `$?` alone."""
    while statement.type in _COMMAND_LINE and parts(statement):
        statement = parts(statement)[0]
    redirection = b" %s>>%s" % (_spare_descriptor(file.source), PROBE_PATH)
    return Splice(statement.end_byte, statement.end_byte, redirection)


@lru_cache(maxsize=1)
def _spare_descriptor(source: bytes) -> bytes:
    for descriptor in (b"7", b"8", b"6", b"5", b"4", b"3", b"9"):
        if not re.search(rb"\b%s[<>]|[<>]&%s" % (descriptor, descriptor), source):
            return descriptor
    return b"7"


def _spelled(value: Scalar) -> bytes:
    if isinstance(value, bool):
        return str(value).lower().encode()
    return shlex.quote(str(value)).encode()


def _end_of_command_line(statement: Node) -> int:
    """Past the statement's redirections, but before the text of its here-document."""
    for around in ancestors(statement):
        if around.type not in _COMMAND_LINE or (around.type == "list" and statement != parts(around)[-1]):
            break
        statement = around
    while statement.type in (*_COMMAND_LINE, "heredoc_redirect"):
        inline = [part for part in parts(statement) if part.type not in ("heredoc_body", "heredoc_end")]
        if not inline:
            break
        statement = inline[-1]
    return statement.end_byte

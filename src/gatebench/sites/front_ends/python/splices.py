"""The edits at a Python site: one makes it report success, and one shows that it was reached."""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import ParsedFile, field, parent_type, parts
from gatebench.sites.site import PROBE_PATH, Splice

_IMPORTS_SYS = re.compile(rb"(?m)^import (\w+, *)*sys\b(?! as)")
_OS = b'__import__("os")'
_TOUCH = b'%s.close(%s.open("%s", %s.O_CREAT, 0o600))' % (_OS, _OS, PROBE_PATH, _OS)
_SUBPROCESS = b'__import__("subprocess")'
_WRITTEN_OUT = ("list", "tuple", "set", "dictionary", "string", "concatenated_string")
_LOOSER_THAN_AND = frozenset(
    {"boolean_operator", "conditional_expression", "lambda", "named_expression", "expression_list", "yield"}
)
_TIGHTER_THAN_AND = frozenset(
    {"binary_operator", "unary_operator", "comparison_operator", "not_operator", "boolean_operator"}
    | {"attribute", "subscript", "await", "list_splat"}
)


def replaced(file: ParsedFile, node: Node, replacement: bytes) -> Splice:
    start, end = node.byte_range
    # `return-1` must not become `return0`.
    if file.source[start - 1 : start].isalnum():
        replacement = b" " + replacement
    if file.source[end : end + 1].isalnum():
        replacement += b" "
    return Splice(start, end, replacement)


def overridden(file: ParsedFile, node: Node, *, truth: bool) -> Splice:
    """Evaluates the expression, then gives a value that is true or false as asked."""
    replacement = file.bytes_of(node)
    if node.type in _LOOSER_THAN_AND:
        replacement = b"(%s)" % replacement
    replacement += b" or True" if truth else b" and 0"
    if parent_type(node) in _TIGHTER_THAN_AND:
        replacement = b"(%s)" % replacement
    return replaced(file, node, replacement)


def printed(file: ParsedFile, message: Node) -> Splice:
    """Prints a message as `sys.exit` would, so that only the status changes."""
    module = b"sys" if _IMPORTS_SYS.search(file.source) else b'__import__("sys")'
    return replaced(file, message, b"print(%s, file=%s.stderr)" % (file.bytes_of(message), module))


def probe(file: ParsedFile, node: Node) -> Splice:
    return Splice(*node.byte_range, b"((%s), %s)[0]" % (file.bytes_of(node), _TOUCH))


def probe_before(file: ParsedFile, call: Node) -> Splice:
    """For a call that may never return."""
    return Splice(*call.byte_range, b"(%s, %s)[1]" % (_TOUCH, file.bytes_of(call)))


def probe_statement(statement: Node) -> Splice:
    return Splice(statement.start_byte, statement.start_byte, _TOUCH + b"; ")


def not_called(file: ParsedFile, callee: Node, *, is_awaited: bool = False) -> Splice:
    """The arguments are still evaluated."""
    result = b'__import__("asyncio").sleep(0)' if is_awaited else b"None"
    return replaced(file, callee, b"(lambda *_, **__: %s)" % result)


def only_read(file: ParsedFile, call: Node) -> bytes:
    """`result.returncode` for `result.check_returncode()`."""
    return re.sub(rb"check_returncode\s*\(\s*\)$", b"returncode", file.bytes_of(call))


def unchecked(file: ParsedFile, call: Node, *, keeps_output: bool) -> Splice:
    """`subprocess.run` in place of `check_call` or `check_output`."""
    callee = field(call, "function") or call
    owner = field(callee, "object")
    module = file.bytes_of(owner) if owner else _SUBPROCESS
    if not keeps_output:
        return replaced(file, callee, module + b".call")
    arguments = file.source[callee.end_byte : call.end_byte - 1].rstrip().rstrip(b",")
    return replaced(file, call, b"%s.run%s, stdout=-1).stdout" % (module, arguments))


def emptied(file: ParsedFile, node: Node, nothing: bytes) -> Splice:
    """What makes findings still runs, unless they are only written out."""
    if node.type.endswith("comprehension") or node.type == "generator_expression":
        end = parts(node)[-1].end_byte
        return Splice(end, end, b" if False")
    if node.type in _WRITTEN_OUT:
        return replaced(file, node, nothing)
    return replaced(file, node, b"((%s), %s)[1]" % (file.bytes_of(node), nothing))

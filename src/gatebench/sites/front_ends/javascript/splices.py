"""The edits at a JavaScript site: one makes it report success, and one shows that it was reached."""

import json
import re

from tree_sitter import Node

from gatebench.languages.all_languages import LANGUAGES
from gatebench.languages.syntax_trees import (
    ParsedFile,
    ancestors,
    descendants,
    field,
    first_part,
    parent_type,
)
from gatebench.sites.front_ends.common_syntax import quoted
from gatebench.sites.model.expr import Scalar
from gatebench.sites.site import PROBE_PATH, Splice

_HAS_EFFECTS = re.compile(r"(call|new|await|yield|update|(augmented_)?assignment)_expression")
_BINDS_TIGHTLY = re.compile(r"identifier|(member|subscript|call|await)_expression")


def forced(file: ParsedFile, node: Node, value: Scalar, *, awaiting: bool = False) -> Splice:
    """The expression is still evaluated where that has effects, but it comes out as `value`."""
    spelled = json.dumps(value).encode()
    if isinstance(value, str):
        spelled = quoted(value, like=file.bytes_of(node))
    if node.type == "spread_element":
        node, spelled = first_part(node) or node, b"[]"
    operand = file.bytes_of(node)
    if not _BINDS_TIGHTLY.match(node.type):
        operand = b"(%s)" % operand
    kinds = {part.type for part in descendants(node)}
    if any(map(_HAS_EFFECTS.match, kinds)):
        if awaiting:
            operand = b"await " + operand
        replacement = b"%s %s %s" % (operand, b"||" if value else b"&&", spelled)
        if parent_type(node) == "binary_expression":
            replacement = b"(%s)" % replacement
    elif _is_typed(file) and "identifier" in kinds:
        # A name that fell out of use would fail a type check, and so kill the mutant.
        replacement = b"(void %s, %s)" % (operand, spelled)
    else:
        replacement = spelled
    # Minified code has `return-1`.
    if file.source[node.start_byte - 1 : node.start_byte].isalpha():
        replacement = b" " + replacement
    return Splice(*node.byte_range, replacement)


def not_called(file: ParsedFile, call: Node) -> Splice:
    """The arguments are still evaluated. A bracket at the start would continue the line above."""
    arguments = file.bytes_of(field(call, "arguments") or call)[1:-1]
    return Splice(*call.byte_range, b"void [%s]" % arguments)


def only_evaluated(file: ParsedFile, node: Node) -> Splice:
    """For a `throw` or a `yield`: its value is made, and goes nowhere."""
    value = first_part(node)
    return Splice(
        node.start_byte, (value or node).end_byte, b"void [%s]" % (file.bytes_of(value) if value else b"")
    )


def errors_caught(file: ParsedFile, call: Node) -> Splice:
    """The call gives what the command printed, even if that failed."""
    if parent_type(call) == "await_expression":
        return Splice(call.end_byte, call.end_byte, b".catch((error) => error)")
    if call.parent and call.parent.type == "expression_statement":
        return Splice(*call.parent.byte_range, b"try { %s } catch {}" % file.bytes_of(call))
    caught = b"(error: any)" if _is_typed(file) else b"(error)"
    return Splice(
        *call.byte_range,
        b"(() => { try { return %s } catch %s { return error.stdout } })()" % (file.bytes_of(call), caught),
    )


def emptied(file: ParsedFile, node: Node, nothing: bytes) -> Splice:
    """What makes findings still runs, unless they are only written out."""
    if node.type in ("array", "object", "string", "template_string"):
        return Splice(*node.byte_range, nothing)
    if node.type == "call_expression" and nothing == b"[]" and field(field(node, "function"), "property"):
        return Splice(node.end_byte, node.end_byte, b".slice(0, 0)")
    return Splice(*node.byte_range, b"(%s, %s)" % (file.bytes_of(node), nothing))


def uncounted(file: ParsedFile, update: Node, counter: Node) -> Splice:
    """`n++` becomes `n += 0`, or plain `n` where its value is used."""
    replacement = file.bytes_of(counter)
    if parent_type(update) == "expression_statement":
        replacement += b" += 0"
    return Splice(*update.byte_range, replacement)


def exit_with_zero(file: ParsedFile, callback: Node) -> Splice:
    """For the `process.exit` in `main().then(process.exit)`."""
    return Splice(*callback.byte_range, b"() => %s(0)" % file.bytes_of(callback))


def probe_callback(file: ParsedFile, callback: Node) -> Splice:
    return Splice(
        *callback.byte_range, b"(status) => (%s, %s(status))" % (_touch(file), file.bytes_of(callback))
    )


def probe_statement(file: ParsedFile, start: int) -> Splice:
    return Splice(start, start, b"void %s; " % _touch(file))


def probe(file: ParsedFile, node: Node) -> Splice:
    if node.type in ("spread_element", "throw_statement"):
        node = first_part(node) or node
    if parent_type(node) == "expression_statement":
        # A line that starts with a parenthesis would continue the line above.
        return Splice(node.start_byte, node.start_byte, b"void %s, " % _touch(file))
    if _starts_a_statement(node):
        return Splice(*node.byte_range, b"Array.of(%s, %s)[1]" % (_touch(file), file.bytes_of(node)))
    return Splice(*node.byte_range, b"(%s, %s)" % (_touch(file), file.bytes_of(node)))


def _starts_a_statement(node: Node) -> bool:
    return any(
        one.type == "expression_statement" and one.start_byte == node.start_byte for one in ancestors(node)
    )


def _is_typed(file: ParsedFile) -> bool:
    return LANGUAGES["javascript"].grammar_for(file.path) != "javascript"


def _touch(file: ParsedFile) -> bytes:
    # `require` is for CommonJS before Node 20.16. The cast is for runners that check types.
    scope = b"(globalThis as any)" if _is_typed(file) else b"globalThis"
    return b'(%s.process.getBuiltinModule ?? require)("fs").appendFileSync("%s", "")' % (scope, PROBE_PATH)

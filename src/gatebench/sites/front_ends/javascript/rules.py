"""JavaScript's expressions that may be rules: additions to a list, assertions and checked subprocesses."""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import field, first_part, has_token, parent_type, text
from gatebench.sites.front_ends.common_syntax import stands_alone
from gatebench.sites.front_ends.javascript import splices
from gatebench.sites.front_ends.javascript.expressions import JavaScriptExpressions
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Derivation
from gatebench.sites.site import Splice

_ADDS = ("push", "unshift", "add", "set")
_KEEPS_ITEMS = ("flat", "sort", "toSorted", "reverse", "slice", "join", "values")
_ASSERTION = re.compile(r"(node:)?assert(/strict)?(\.\w+)*")
_CHECKED_COMMAND = re.compile(
    r"(node:)?child_process(\.default)?\.exec(File)?Sync|execa(\.default|\.execa(Sync)?)?"
)


class JavaScriptRules(JavaScriptExpressions):
    nothing = "undefined"
    own_errors_are_findings = True

    def note_possible_rule(self, call: expr.Call) -> None:
        callee, name, node = call.callee, expr.library_name(call.callee), call.node
        if _ASSERTION.fullmatch(name):
            self.add_error(
                self.rule_at(node, splices.not_called(self.file, node)), "AssertionError", "report"
            )
        elif expr.last_name(callee) == "setFailed" and not self._is_own(callee):
            at = self.rule_at(node, splices.not_called(self.file, node))
            self.add_error(at, "setFailed", "report", can_be_caught=False)
        elif name == "Promise.reject" and parent_type(node) != "member_expression":
            self.add_error(self.rule_at(node, splices.not_called(self.file, node)), "Error", "raise")
        elif _CHECKED_COMMAND.fullmatch(name) or _is_promised_command(callee):
            mutation = splices.errors_caught(self.file, node)
            self.add_checked_command(
                call, "Error", mutation, is_read=not stands_alone(node) and "inherit" not in text(node)
            )
        elif isinstance(callee, expr.Member):
            self._note_list_method(call, callee)
        if name in ("Array.from", "Object.keys") and call.arguments:
            self.program.findings.derivations[call] = Derivation(call.arguments[:1])

    def _is_own(self, callee: Expression) -> bool:
        return isinstance(callee, expr.Name) and not expr.library_name(callee)

    def _note_list_method(self, call: expr.Call, method: expr.Member) -> None:
        derivations, owner = self.program.findings.derivations, method.owner
        if method.key in _ADDS and call.arguments:
            spread = [item for item in call.arguments if item.node.type == "spread_element"]
            lists = [item.owner for item in spread if isinstance(item, expr.Member)]
            self.add_addition(call.node, splices.not_called(self.file, call.node), owner, lists)
        elif method.key == "filter" and call.arguments:
            only_drops_nothings = text(call.arguments[0].node) == "Boolean"
            derivations[call] = Derivation([owner], is_filter=not only_drops_nothings)
            if only_drops_nothings and type(owner) is expr.Collection:
                self._note_optional_items(call, owner)
        elif method.key == "flatMap" and call.arguments:
            with self.inside("loop"):
                result = self.call(self.implied(call.node), call.arguments[0], [self.item_of(owner)])
            derivations[call] = Derivation([], [result])
        elif method.key == "concat":
            derivations[call] = Derivation([owner, *call.arguments])
        elif method.key in _KEEPS_ITEMS:
            derivations[call] = Derivation([owner])

    def _note_optional_items(self, kept: expr.Call, listed: expr.Collection) -> None:
        """Each text of `[a && "…", b ? "…" : null].filter(Boolean)`."""
        for item in listed.members.written_values():
            if isinstance(item, expr.Operation) and item.operator in ("and", "ternary"):
                for arm in filter(expr.is_text, item.operands):
                    self.add_addition(arm.node, Splice(*arm.node.byte_range, b"null"), kept)

    def visit_yield_expression(self, node: Node) -> None:
        """A generator counts as a function that returns a list of what it yields."""
        value = self.visit(first_part(node))
        if not has_token(node, "*"):
            made = self.collection(self.implied(node), [(None, value)])
            self.add_addition(node, splices.only_evaluated(self.file, node), made)
            value = made
        if self.block.function:
            self.block.function.returns.append(value)

    def skipped_call(self, call: expr.Call, *, always_fails: bool) -> Splice | None:
        is_written = call.place.is_editable or parent_type(call.node) == "await_expression"
        if (
            not is_written
            or not field(call.node, "function")
            or not (always_fails or stands_alone(call.node))
        ):
            return None
        return splices.not_called(call.place.file, call.node)

    def emptied(self, findings: Expression, nothing: str) -> Splice | None:
        return splices.emptied(findings.place.file, findings.node, nothing.encode())


def _is_promised_command(callee: Expression) -> bool:
    """Whether it is `exec` after `exec = promisify(child_process.exec)`."""
    writes = callee.variable.writes if isinstance(callee, expr.Name) and callee.variable else []
    made = writes[0].value if writes else None
    if not isinstance(made, expr.Call) or expr.last_name(made) != "promisify":
        return False
    return any(_CHECKED_COMMAND.fullmatch(f"{expr.library_name(one)}Sync") for one in made.arguments)

"""JavaScript's calls: exits, promises, and the library functions that hand a value on."""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import field, parts, text
from gatebench.sites.front_ends.javascript import splices
from gatebench.sites.front_ends.javascript.expressions import PROCESS
from gatebench.sites.front_ends.javascript.rules import JavaScriptRules
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Handler

_EXIT = re.compile(rf"({PROCESS}\.|shelljs\.)?exit")
_TEST_CALL = re.compile(r"(test|it|describe|suite)(\.\w+)?")
# Each gives back its first argument, or the same items.
_HANDS_ON = ("Object.freeze", "Object.values", "Promise.resolve", "Promise.all")
_LONGEST_CHAIN = 40
_CONVERTS = ("Number", "Boolean", "Math.min", "Math.sign")


class JavaScriptCalls(JavaScriptRules):
    def visit_call_expression(self, node: Node) -> Expression:
        callee, listed = self.visit(field(node, "function")), parts(field(node, "arguments"))
        spelled, name = text(callee.node), expr.library_name(callee)
        is_test = bool(_TEST_CALL.fullmatch(spelled)) and any("function" in one.type for one in listed)
        arguments = [self.visit_entry(argument, is_control=is_test) for argument in listed]
        call = self.call(self.at(node), callee, arguments)
        self.note_possible_rule(call)
        if _EXIT.fullmatch(name):
            if arguments and "exitCode" not in text(node) and not self.block.ending:
                self.block.exits.clear()  # an earlier `process.exitCode` counts no longer
            self.add_exit(next(iter(arguments), None))
        if _EXIT.fullmatch(name) or name.startswith("console."):
            return expr.Literal(call.place, None)
        if not arguments:
            return call
        if name in _HANDS_ON:
            return self.wrapped(node, arguments[0])
        if name in _CONVERTS or name == "Math.max":
            return expr.Operation(call.place, "number" if name in _CONVERTS else "max", arguments)
        if name == "Object.entries":
            return self.pairs_of(node, arguments[0])
        if isinstance(callee, expr.Member):
            return self._method_result(node, callee, arguments[0]) or call
        return call

    def visit_new_expression(self, node: Node) -> Expression:
        callee = self.visit(field(node, "constructor"))
        arguments = [self.visit(argument) for argument in parts(field(node, "arguments"))]
        if expr.library_name(callee) != "Promise" or not arguments:
            return self.call(self.at(node), callee, arguments)
        # A promise counts as the value that its executor passes to `resolve`.
        with self.inner_scope():
            resolve = self.function(node, "resolve", self.scope, lambda _: None)
            self.parameter(resolve, "value", 0)
            self.call(self.implied(node), arguments[0], [resolve])
            return self.variable(node, "value")

    def _method_result(self, node: Node, method: expr.Member, argument: Expression) -> Expression | None:
        match method.key:
            case "then" | "catch" | "finally":
                return self._settled_promise(node, method, argument)
            case "includes":
                return self.is_in(node, argument, method.owner)
            case "map" | "forEach":
                return self.mapped(node, argument, method.owner)
            case "some" | "every" if expr.library_name(argument) == "Boolean":
                return expr.Operation(self.at(node), "number", self.items_of(method.owner))
            case "some" | "every":
                results = self.items_of(self.mapped(node, argument, method.owner))
                return expr.Operation(self.at(node), "number", results)
            case "push":
                self.write(self.item_of(method.owner), argument)
        return None

    def _settled_promise(self, node: Node, method: expr.Member, handler: Expression) -> Expression:
        promise = method.owner
        # A number in its place would have no `then`.
        promise.place.is_editable = False
        if method.key == "finally":
            return promise
        if method.key == "catch":
            before = [
                call for call in self.block.calls[-_LONGEST_CHAIN:] if call.node.start_byte == node.start_byte
            ]
            with self.inside("handler") as block:
                handled = self.call(self.implied(node), handler, [])
            for call in before:
                self.program.findings.promise_handlers.setdefault(call, Handler(block))
            return self.either(node, [promise, handled])
        if _EXIT.fullmatch(expr.library_name(handler)):
            status = self.wrapped(handler.node, promise)
            self.special_mutations[status] = splices.exit_with_zero(self.file, handler.node)
            self.block.exits.append(status)
        return self.call(self.implied(node), handler, [promise])

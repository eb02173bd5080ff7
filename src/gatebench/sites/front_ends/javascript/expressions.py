"""JavaScript's expressions and assignments."""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import field, first_part, has_token, parts, text
from gatebench.sites.front_ends.common_syntax import CommonSyntax
from gatebench.sites.front_ends.javascript import splices
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.variables import Scope, reads
from gatebench.sites.site import Splice

PROCESS = r"(global(This)?\.)?(node:)?(process|Deno)(\.default)?"
_EXIT_CODE = "process.exitCode"
_UNARY: dict[str, expr.Operator] = {"!": "not", "+": "number"}
_COMPARISONS = ("==", "!=", "===", "!==", "<", "<=", ">", ">=")
_ASKS_IF_STARTED = re.compile(r"require\.main|process\.argv\[1\]")


class JavaScriptExpressions(CommonSyntax):
    def visit_this(self, node: Node) -> Expression:
        return self.variable(node, "this")

    visit_super = visit_this

    def visit_number(self, node: Node) -> Expression | None:
        if not re.fullmatch(r"-?[0-9]{1,18}", text(node)):
            return None
        return expr.Literal(self.at(node), int(text(node)))

    def visit_string(self, node: Node) -> Expression:
        if not has_token(node, "template_substitution"):
            return expr.Literal(self.at(node), text(node)[1:-1])
        self.visit_parts(node)
        return expr.Text(self.at(node))

    def visit_regex(self, node: Node) -> Expression:
        return self.pattern_of(node)

    visit_template_string = visit_string
    visit_as_expression = visit_non_null_expression = CommonSyntax.visit_parenthesized_expression
    visit_satisfies_expression = CommonSyntax.visit_parenthesized_expression

    def visit_member_expression(self, node: Node) -> Expression:
        owner, key = self.visit(field(node, "object")), text(field(node, "property"))
        if key in ("length", "size"):
            return expr.Operation(self.at(node), "length", [owner])
        if key == "exitCode" and re.fullmatch(PROCESS, expr.library_name(owner)):
            return expr.Name(self.at(node), _EXIT_CODE, self.scope)
        if text(node) in ("import.meta.main", "module.parent"):
            return self.main_guard(node, holds_when_started=key == "main")
        return self.member(node, owner, key)

    def visit_subscript_expression(self, node: Node) -> Expression:
        return self.member(node, self.visit(field(node, "object")), self.key(field(node, "index")))

    def visit_spread_element(self, node: Node) -> Expression:
        return self.member(node, self.visit(first_part(node)), None)

    def visit_unary_expression(self, node: Node) -> Expression:
        operator = _UNARY.get(text(field(node, "operator")), "other")
        return self.visit_number(node) or expr.Operation(
            self.at(node), operator, [self.visit(first_part(node))]
        )

    def visit_binary_expression(self, node: Node) -> Expression:
        symbol = text(field(node, "operator"))
        if symbol in ("&&", "||"):
            return self.short_circuit(node, expr.operator_for(symbol))
        left, right = self.visit(field(node, "left")), self.visit(field(node, "right"))
        if symbol not in _COMPARISONS:
            return expr.Operation(self.at(node), expr.operator_for(symbol), [left, right])
        if _ASKS_IF_STARTED.search(text(node)) and not isinstance(right, expr.Literal):
            return self.main_guard(node, holds_when_started=symbol.startswith("="))
        return expr.Comparison(self.at(node), left, symbol[:2], right)

    def add_other_entry(self, made: expr.Collection, entry: Node) -> None:
        if entry.type == "shorthand_property_identifier":
            made.members.add_item(text(entry), self.name(self.implied(entry), text(entry)))
        elif entry.type == "method_definition":
            with self.inner_scope():
                self.define("this", made)
                made.members.add_item(self.key(field(entry, "name")), self.visit(entry))
        else:
            super().add_other_entry(made, entry)

    # Assignments

    def visit_assignment_expression(self, node: Node) -> Expression:
        value = self.visit(field(node, "right"))
        self.assign(field(node, "left"), value)
        return value

    def visit_augmented_assignment_expression(self, node: Node) -> Expression | None:
        target, value = self.visit(field(node, "left")), self.visit(field(node, "right"))
        if expr.last_name(target) == _EXIT_CODE:
            self.block.exits.append(value)
        else:
            self.update(target, expr.operator_for(text(field(node, "operator"))[:-1]), value)
        if (
            isinstance(target, expr.Member) and type(value) is expr.Collection
        ):  # `(table[key] ??= []).push(…)`
            return self.item_of(target.owner)
        return None

    def visit_update_expression(self, node: Node) -> Expression:
        target, one = self.visit(first_part(node)), expr.Literal(self.at(node), 1)
        self.special_mutations[one] = splices.uncounted(self.file, node, target.node)
        operator: expr.Operator = "add" if has_token(node, "++") else "other"
        self._store(target, expr.Operation(self.implied(node), operator, [target, one]))
        return self.wrapped(node, target)

    def assign(self, pattern: Node | None, value: Expression, declare_in: Scope | None = None) -> None:
        """Writes to a target, or to each name of a pattern. With `declare_in`, the names are new."""
        if pattern is None:
            return
        if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
            if declare_in:
                declare_in.declare(text(pattern), self.block.function)
            self.write(self.variable(pattern, text(pattern)), value)
        elif pattern.type == "array_pattern":
            for index, element in enumerate(parts(pattern)):
                self.assign(element, self.item_of(value, str(index)), declare_in)
        elif pattern.type == "object_pattern":
            for entry in parts(pattern):
                key = self.key(field(entry, "key") or field(entry, "left") or entry)
                self.assign(field(entry, "value") or entry, self.item_of(value, key), declare_in)
        elif pattern.type in ("assignment_pattern", "object_assignment_pattern"):
            default = self.visit(field(pattern, "right"))
            self.assign(field(pattern, "left"), self.either(pattern, [value, default]), declare_in)
        elif pattern.type == "rest_pattern":
            self.assign(first_part(pattern), self.unknown(pattern), declare_in)
        else:
            target = self.visit(pattern)
            self._store(target, value)
            if pattern.type == "subscript_expression" and isinstance(target, expr.Member):
                table = field(pattern, "object") or pattern
                self.add_addition(table, Splice(*table.byte_range, b"Object()"), target.owner)

    def _store(self, target: Expression, value: Expression) -> None:
        """`process.exitCode` is the status of an exit that comes later. What is added to it is a flag."""
        if expr.last_name(target) != _EXIT_CODE:
            self.write(target, value)
        elif reads(value, target):
            self.write(target, value)
            self.block.exits.append(self.variable(target.node, _EXIT_CODE))
        else:
            self.block.exits.append(value)

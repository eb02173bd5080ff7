"""Python's expressions and assignment targets."""

from tree_sitter import Node

from gatebench.languages.syntax_trees import field, first_part, has_token, parts, text
from gatebench.sites.front_ends.common_syntax import CommonSyntax, key_of
from gatebench.sites.front_ends.python import splices
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Derivation
from gatebench.sites.site import Splice

_COMPARISONS = {"is": "==", "is not": "!="}
_UNPACKING = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list")


class PythonExpressions(CommonSyntax):
    def visit_integer(self, node: Node) -> Expression | None:
        try:
            return expr.Literal(self.at(node), int(text(node), 0))
        except ValueError:
            return None

    def visit_string(self, node: Node) -> Expression:
        contents = node.named_children[1:-1]
        if node.type == "string" and all(part.type == "string_content" for part in contents):
            return expr.Literal(self.at(node), "".join(map(text, contents)))
        self.visit_parts(node)
        return expr.Text(self.at(node))

    visit_concatenated_string = visit_string

    def visit_attribute(self, node: Node) -> Expression:
        owner, key = self.visit(field(node, "object")), text(field(node, "attribute"))
        if key.startswith("EX_") and expr.library_name(owner) == "os":
            return expr.Literal(self.at(node), int(key != "EX_OK"))
        return self.member(node, owner, key)

    def visit_subscript(self, node: Node) -> Expression:
        owner, index = self.visit(field(node, "value")), self.visit(field(node, "subscript"))
        if index.node.type == "slice":
            return self.wrapped(node, owner)
        return self.member(node, owner, key_of(index))

    def visit_not_operator(self, node: Node) -> Expression:
        return expr.Operation(self.at(node), "not", [self.visit(first_part(node))])

    def visit_unary_operator(self, node: Node) -> Expression:
        return self.visit_integer(node) or expr.Operation(
            self.at(node), "other", [self.visit(first_part(node))]
        )

    def visit_binary_operator(self, node: Node) -> Expression:
        operands = [self.visit(side) for side in parts(node)]
        if any(map(expr.is_text, operands)):
            return expr.Text(self.at(node))
        return expr.Operation(self.at(node), expr.operator_for(text(field(node, "operator"))), operands)

    def visit_boolean_operator(self, node: Node) -> Expression:
        return self.short_circuit(node, "and" if has_token(node, "and") else "or")

    def visit_conditional_expression(self, node: Node) -> Expression | None:
        match parts(node):
            case [then, condition, other]:
                return self.ternary(node, condition, then, other)
        return None

    def visit_comparison_operator(self, node: Node) -> Expression:
        sides = [self.visit(side) for side in parts(node)]
        operator = " ".join(symbol.type for symbol in node.children_by_field_name("operators"))
        if {text(side).strip("\"'") for side in parts(node)} == {"__name__", "__main__"}:
            return self.main_guard(node, holds_when_started=operator == "==")
        match operator, sides:
            case "in", [left, right]:
                return self.is_in(node, left, right)
            case "not in", [left, right]:
                return expr.Operation(self.at(node), "not", [self.is_in(node, left, right)])
            case _, [left, right]:
                return expr.Comparison(self.at(node), left, _COMPARISONS.get(operator, operator), right)
        return expr.Operation(self.at(node), "other", sides)

    def visit_list_splat(self, node: Node) -> Expression:
        return self.item_of(self.visit(first_part(node)))

    def visit_generator_expression(self, node: Node) -> Expression:
        with self.inner_scope(), self.inside("loop"):
            clauses = [self.visit(clause) for clause in parts(node)[1:]]
            item = self.visit(field(node, "body"))
        made = self.collection(self.at(node), [(None, item)])
        sources = [
            one for clause, one in zip(parts(node)[1:], clauses, strict=True) if clause.type != "if_clause"
        ]
        self.program.findings.derivations[made] = Derivation(sources, [item], has_token(node, "if_clause"))
        return made

    visit_list_comprehension = visit_set_comprehension = visit_generator_expression
    visit_dictionary_comprehension = visit_generator_expression

    def visit_for_in_clause(self, node: Node) -> Expression:
        """Gives what the loop goes through."""
        items = self.visit(field(node, "right"))
        self.assign(field(node, "left"), self.item_of(items))
        return items

    def visit_pair(self, node: Node) -> Expression:
        """The body of a dictionary comprehension counts as its value."""
        self.visit(field(node, "key"))
        return self.visit(field(node, "value"))

    def visit_yield(self, node: Node) -> None:
        """A generator counts as a function that returns a list of what it yields."""
        value = self.visit(first_part(node))
        if not has_token(node, "from"):
            made = self.collection(self.implied(node), [(None, value)])
            at = self.add_addition(node, Splice(*node.byte_range, b"yield from ()"), made)
            self.special_probes[at] = splices.probe(self.file, first_part(node) or node)
            value = made
        if self.block.function:
            self.block.function.returns.append(value)

    def visit_named_expression(self, node: Node) -> Expression:
        value = self.visit(field(node, "value"))
        self.assign(field(node, "name"), value)
        return value

    def assign(self, pattern: Node | None, value: Expression) -> None:
        if pattern is None or pattern.type not in _UNPACKING:
            target = self.target(pattern)
            self.write(target, value)
            if pattern and pattern.type == "subscript" and isinstance(target, expr.Member):
                mutation = splices.replaced(self.file, field(pattern, "value") or pattern, b"{}")
                at = self.add_addition(pattern, mutation, target.owner)
                self.special_probes[at] = splices.probe(self.file, field(pattern, "value") or pattern)
            return
        is_after_star = False
        for index, element in enumerate(parts(pattern)):
            is_after_star = is_after_star or element.type == "list_splat_pattern"
            if is_after_star:
                self.assign(first_part(element) or element, self.unknown(element))
            else:
                self.assign(element, self.item_of(value, str(index)))

    def target(self, node: Node | None) -> Expression:
        """What an assignment writes to. Assigning to a name makes it a variable of the current scope."""
        if node is None or node.type != "identifier":
            return self.visit(node)
        self.scope.declare(text(node), self.block.function)
        return self.variable(node, text(node))

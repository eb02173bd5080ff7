"""JavaScript's statements, functions and classes."""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import ancestors, field, first_part, has_token, parent_type, parts, text
from gatebench.sites.front_ends.javascript import splices
from gatebench.sites.front_ends.javascript.calls import JavaScriptCalls
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Handler
from gatebench.sites.model.variables import Scope


class JavaScriptStatements(JavaScriptCalls):
    # Where `var` declares its names.
    function_scope: Scope

    def visit_statement_block(self, node: Node) -> None:
        with self.inner_scope():
            self.visit_parts(node)

    def visit_variable_declarator(self, node: Node) -> None:
        home = self.function_scope if parent_type(node) == "variable_declaration" else self.scope
        if value := field(node, "value"):
            self.assign(field(node, "name"), self.visit(value), declare_in=home)
        else:
            home.declare(text(field(node, "name")), self.block.function)

    def visit_interface_declaration(self, node: Node) -> None:
        """Types run no code."""

    visit_type_alias_declaration = visit_ambient_declaration = visit_interface_declaration

    # Control flow

    def visit_if_statement(self, node: Node) -> None:
        clause: Node | None = node
        with self.conditional():
            while clause and clause.type == "if_statement":
                with self.branch(self.visit(field(clause, "condition"))):
                    self.visit(field(clause, "consequence"))
                clause = first_part(field(clause, "alternative"))
            self.visit(clause)

    def visit_switch_statement(self, node: Node) -> None:
        subject, values = self.visit(field(node, "value")), []
        # The `default` is the `else`, wherever it stands.
        cases = sorted(parts(field(node, "body")), key=lambda case: case.type == "switch_default")
        with self.inner_scope(), self.conditional():
            for case in cases:
                if case.type == "switch_default":
                    self.visit(case)
                    continue
                values.append(self.visit(field(case, "value")))
                # A case with no statements shares those of the next.
                if field(case, "body"):
                    with self.branch(self.equals_any(case, subject, values)):
                        self.visit(case)
                    values = []

    def visit_for_in_statement(self, node: Node) -> None:
        items = self.visit(field(node, "right"))
        with self.inner_scope() as scope, self.inside("loop") as loop:
            loop.items = items
            item = self.item_of(items) if has_token(node, "of") else self.unknown(node)
            self.assign(field(node, "left"), item, declare_in=scope)
            self.visit(field(node, "body"))

    def visit_for_statement(self, node: Node) -> None:
        with self.inner_scope():
            self.visit_while_statement(node)

    visit_do_statement = visit_for_statement

    def visit_try_statement(self, node: Node) -> None:
        handlers: list[Handler] = []
        for clause in parts(node):
            with (
                self.inner_scope(),
                self.inside("handler" if clause.type == "catch_clause" else "group") as block,
            ):
                if clause == field(node, "body"):
                    block.handlers = handlers
                elif clause.type == "catch_clause":
                    handlers.append(Handler(block))
                self.assign(field(clause, "parameter"), self.unknown(clause), declare_in=self.scope)
                self.visit(field(clause, "body") or clause)

    def visit_throw_statement(self, node: Node) -> None:
        thrown, at = self.visit(first_part(node)), self.rule_at(node, splices.only_evaluated(self.file, node))
        name = expr.last_name(thrown) if isinstance(thrown, expr.Call) else ""
        if isinstance(thrown, expr.Name) and _is_caught_error(node, thrown.name):
            self.add_error(at, "Error", "again")
        else:
            self.add_error(
                at, name if name[:1].isupper() else "Error", "report" if name == "AssertionError" else "raise"
            )
        self.block.ending = "failure"

    # Definitions

    def visit_function_expression(self, node: Node) -> Expression:
        """A function with a name or in a variable runs once that is used. Any other may run at once."""
        function = self.function(node, _given_name(node), self.scope, self._visit_function)
        if node.type.endswith("_declaration"):
            self.define(function.name, function)
        elif parent_type(node) not in ("variable_declarator", "class_body"):
            self.block.mentions.append(function)
        return function

    visit_function_declaration = visit_arrow_function = visit_method_definition = visit_function_expression
    visit_generator_function = visit_generator_function_declaration = visit_function_expression

    def visit_class(self, node: Node) -> Expression:
        heritage = [first_part(part) for part in parts(node) if part.type == "class_heritage"]
        bases = [self.visit(field(base, "value") or base) for base in heritage]
        with self.inner_scope():
            cls = self.new_class(node, _given_name(node), Scope(includes=bases))
            self.define("this", cls)
            for member in parts(field(node, "body")):
                value = self.visit(field(member, "value") or member)
                if isinstance(value, expr.Function):
                    self.add_method(cls, value, is_getter=has_token(member, "get"))
                elif field(member, "value"):
                    cls.members.add_item(self.key(field(member, "name") or field(member, "property")), value)
        if node.type != "class":
            self.define(cls.name, cls)
        return cls

    visit_class_declaration = visit_abstract_class_declaration = visit_class

    def visit_enum_declaration(self, node: Node) -> None:
        enum, following = self.collection(self.implied(node), []), 0
        for member in parts(field(node, "body")):
            value: Expression = expr.Literal(self.implied(member), following)
            if given := field(member, "value"):
                value = self.visit(given)
            if isinstance(value, expr.Literal) and isinstance(value.value, int):
                following = value.value + 1
            enum.members.add_item(self.key(field(member, "name") or member), value)
        self.define(text(field(node, "name")), enum)

    def _visit_function(self, function: expr.Function) -> None:
        node, self.function_scope = function.node, self.scope
        parameters = parts(field(node, "parameters")) or node.children_by_field_name("parameter")
        for position, parameter in enumerate(parameters):
            pattern = field(parameter, "pattern") or field(parameter, "left") or parameter
            default = field(parameter, "right") or field(parameter, "value")
            self.parameter(function, text(pattern), position, self.visit(default) if default else None)
            if pattern.type != "identifier":
                self.assign(pattern, self.variable(pattern, text(pattern)), declare_in=self.scope)
        body = self.visit(field(node, "body"))
        if body.node.type != "statement_block":
            self.add_return(body)


def _is_caught_error(throw: Node, name: str) -> bool:
    """Whether the name is that of the parameter of a `catch` clause, or of a function given to `.catch()`."""
    starts = re.compile(rf"(catch|async|function|[\s(])*{re.escape(name)}\b")
    for around in ancestors(throw):
        is_callback = parent_type(around) == "arguments" and text(
            field(around.parent and around.parent.parent, "function")
        ).endswith(".catch")
        if (around.type == "catch_clause" or is_callback) and starts.match(text(around)):
            return True
    return False


def _given_name(definition: Node) -> str:
    """The name of a function or a class, or of the variable or the property that it is put in."""
    holder = definition
    if parent_type(definition).endswith(("variable_declarator", "pair", "field_definition")):
        holder = definition.parent or definition
    return text(field(holder, "name") or field(holder, "key") or field(holder, "property")).strip("\"'")

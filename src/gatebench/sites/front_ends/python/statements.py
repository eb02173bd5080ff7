"""Python's statements, functions and classes."""

import re
from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from gatebench.languages.errors import error_family, is_among, short_name
from gatebench.languages.syntax_trees import (
    ancestors,
    descendants,
    field,
    first_part,
    has_token,
    parent_type,
    parts,
    text,
)
from gatebench.sites.collector import SiteCollector
from gatebench.sites.front_ends.python import splices
from gatebench.sites.front_ends.python.assertions import Assertion
from gatebench.sites.front_ends.python.calls import PythonCalls
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import BlockKind
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.model.findings import Handler
from gatebench.sites.model.variables import Scope
from gatebench.sites.policy.self_check import ControlFlags

# Any other decorator may register the function with something that calls it.
_PLAIN_DECORATOR = re.compile(r"property|staticmethod|classmethod|cache|contextmanager|dataclass")
_RECORD = re.compile(r"dataclass|define|frozen|NamedTuple|BaseModel")
_EXPECTS_EXIT = re.compile(r"except[^:]*SystemExit|.*(?i:raises)\(SystemExit")
_PATTERN_LITERALS = ("string", "integer", "true", "false", "none")
# Each of these ends the gate with a message and a status, and not with a traceback.
_REPORTING_ERRORS = ("SystemExit", "ClickException", "UsageError", "BadParameter", "Abort")


class PythonStatements(PythonCalls):
    def __init__(
        self, collector: SiteCollector, control_flags: ControlFlags, arguments: Sequence[str]
    ) -> None:
        super().__init__(collector, control_flags, arguments)
        self.assertions: list[Assertion] = []
        # The name of each member of an enum, by the enum's name and the member's value.
        self.enum_members: dict[tuple[str, Scalar], str] = {}
        self._classes: dict[Scope, expr.Class] = {}

    def visit_assignment(self, node: Node) -> Expression | None:
        left, right, cls = field(node, "left"), field(node, "right"), self._classes.get(self.scope)
        value = self.visit(right) if right else None
        if cls and cls.constructor and cls.constructor.node == cls.node and field(node, "type"):
            # A field of a record is a parameter of its constructor. A named tuple's has an index too.
            position = len(cls.constructor.parameters)
            self.parameter(cls.constructor, text(left), position, value)
            self.scope.variables[str(position)] = self.scope.variables[text(left)]
        elif isinstance(value, expr.Text) and (added := _added_to(left, value.node)):
            self.update(self.target(left), "add", expr.Text(self.at(added)))
        elif value:
            self.assign(left, value)
        if cls and isinstance(value, expr.Literal) and re.search("Enum|Flag", _header_of(cls.node)):
            self.enum_members.setdefault((cls.name, value.value), text(left))
        return value

    def visit_augmented_assignment(self, node: Node) -> None:
        operator = expr.operator_for(text(field(node, "operator")).removesuffix("="))
        self.update(self.target(field(node, "left")), operator, self.visit(field(node, "right")))

    def visit_global_statement(self, node: Node) -> None:
        for name in map(text, parts(node)):
            self.scope.variables[name] = self.scope.find(name) or self.scope.outermost.declare(name)

    visit_nonlocal_statement = visit_global_statement

    # Control flow

    def visit_if_statement(self, node: Node) -> None:
        with self.conditional():
            for clause in [node, *node.children_by_field_name("alternative")]:
                if clause.type == "else_clause":
                    self.visit(clause)
                    continue
                with self.branch(self.visit(field(clause, "condition"))):
                    self.visit(field(clause, "consequence"))

    def visit_match_statement(self, node: Node) -> None:
        subject = self.visit(field(node, "subject"))
        with self.conditional():
            for case in parts(field(node, "body")):
                pattern = first_part(case) or case
                if text(pattern) == "_":
                    self.visit(case)
                    continue
                values = [self.visit(part) for part in descendants(pattern) if part.type in _PATTERN_LITERALS]
                with self.branch(self.equals_any(case, subject, values or [self.unknown(pattern)])):
                    self.visit(case)

    def visit_for_statement(self, node: Node) -> None:
        with self.inside("loop") as loop:
            loop.items = self.visit_for_in_clause(node)
            self.visit(field(node, "body"))
        with self.inside("loop"):
            self.visit(field(node, "alternative"))

    def visit_try_statement(self, node: Node) -> None:
        expects_exit = any(_EXPECTS_EXIT.match(text(clause)) for clause in parts(node)[1:])
        handlers: list[Handler] = []
        for clause in parts(node):
            kind: BlockKind = "handler" if "except" in clause.type else "group"
            with self.inside(kind, is_shielded=expects_exit) as block:
                if clause == field(node, "body"):
                    block.handlers = handlers
                elif kind == "handler":
                    handlers.append(Handler(block, _caught_by(clause) or None))
                self.visit(clause)

    def visit_with_statement(self, node: Node) -> None:
        if not _EXPECTS_EXIT.match(text(first_part(node))):
            self.visit_parts(node)
            return
        with self.inside("group", is_shielded=True):
            self.visit_parts(node)

    def visit_as_pattern(self, node: Node) -> None:
        value = self.visit(first_part(node))
        if parent_type(node).startswith("except"):
            # `sys.exit(error)` prints the error, as it does a message.
            value = expr.Text(self.implied(node))
        self.assign(first_part(field(node, "alias")), value)

    def visit_raise_statement(self, node: Node) -> None:
        raised = self.visit(first_part(node))
        if expr.last_name(raised) == "AssertionError":
            status = expr.Literal(self.at(raised.node), 1)
            self.special_mutations[status] = splices.replaced(
                self.file, node, self.file.bytes_of(raised.node)
            )
            self.assertions.append(Assertion(status, node, has_message=False))
            self.add_error(status, "AssertionError", "report")
        elif not self.block.ending:
            self._add_raise(node, raised)
        self.block.ending = self.block.ending or "failure"

    def _add_raise(self, node: Node, raised: Expression) -> None:
        kept = first_part(node)
        at = self.rule_at(
            node, splices.replaced(self.file, node, self.file.bytes_of(kept) if kept else b"pass")
        )
        self.special_probes[at] = splices.probe_statement(node)
        handler = next((one for one in ancestors(node) if "except" in one.type), None)
        if kept is None or (handler and re.search(rf"\bas {re.escape(text(kept))}\s*:", text(handler))):
            self.add_error(at, next(iter(_caught_by(handler)), "Exception"), "again")
            return
        name = expr.last_name(raised)
        if name == "SystemExit":
            return
        if is_among(error_family(name, self.file.text), _REPORTING_ERRORS):
            self.add_error(at, name, "report")
        else:
            self.add_error(at, name if name[:1].isupper() else "Exception", "raise")

    def visit_assert_statement(self, node: Node) -> None:
        if given := [self.visit(part) for part in parts(node)]:
            status = expr.Operation(self.at(given[0].node), "not", given[:1])
            self.special_mutations[status] = splices.overridden(self.file, status.node, truth=True)
            assertion = Assertion(status, node, has_message=any(map(expr.is_text, given[1:])))
            self.assertions.append(assertion)
            if not assertion.only_narrows_a_type:
                self.add_error(status, "AssertionError", "report")

    # Definitions

    def visit_lambda(self, node: Node) -> Expression:
        function = self.function(node, "", self.scope, partial(self._visit_function, None))
        self.block.mentions.append(function)
        return function

    def visit_decorated_definition(self, node: Node) -> None:
        decorators = [self.visit(first_part(line)) for line in parts(node)[:-1]]
        definition = self.visit(field(node, "definition"))
        name = text(field(definition.node, "name")).replace("_", "-")
        for decorator in decorators:
            names_flag = self.passes_control_flag(decorator) or self.control_flags.is_flag(name)
            if expr.last_name(decorator) == "command" and names_flag:
                with self.inside("control"):
                    self.block.mentions.append(definition)
                return
        if not all(_PLAIN_DECORATOR.search(expr.last_name(decorator)) for decorator in decorators):
            self.block.mentions.append(definition)
            if isinstance(definition, expr.Function):
                self.program.findings.registered.append(definition)

    def visit_function_definition(self, node: Node) -> Expression:
        name, cls = text(field(node, "name")), self._classes.get(self.scope)
        if cls is None:
            function = self.function(node, name, self.scope, partial(self._visit_function, None))
            self.define(name, function)
        else:
            # A method does not see the names of its class.
            function = self.function(
                node, name, self.scope.parent or self.scope, partial(self._visit_function, cls)
            )
            self.add_method(cls, function, is_getter="property" in _header_of(node))
        return function

    def visit_class_definition(self, node: Node) -> Expression:
        name, bases = (
            text(field(node, "name")),
            [self.visit(base) for base in parts(field(node, "superclasses"))],
        )
        with self.inner_scope() as members:
            members.includes = bases
            cls = self._classes[members] = self.new_class(node, name, members)
            if _RECORD.search(_header_of(node)):
                cls.constructor = self.function(node, name, members, lambda _: None)
            self.visit(field(node, "body"))
        self.define(name, cls)
        return cls

    def _visit_function(self, cls: expr.Class | None, function: expr.Function) -> None:
        parameters = parts(field(function.node, "parameters"))
        if cls and parameters and "staticmethod" not in _header_of(function.node):
            self.define(_parameter_name(parameters.pop(0)), cls)
        for position, parameter in enumerate(parameters):
            name, default = _parameter_name(parameter), field(parameter, "value")
            if name.isidentifier():
                self.parameter(function, name, position, self.visit(default) if default else None)
            else:
                self.scope.declare(name.lstrip("*"), function)
        body = self.visit(field(function.node, "body"))
        if function.node.type == "lambda":
            self.add_return(body)


def _added_to(target: Node | None, value: Node) -> Node | None:
    """`more` in `target = target + more`."""
    is_sum = value.type == "binary_operator" and has_token(value, "+")
    return field(value, "right") if is_sum and text(field(value, "left")) == text(target) else None


def _caught_by(handler: Node | None) -> list[str]:
    """The names of the errors that an `except` takes."""
    spelled = " ".join(map(text, parts(handler)[:-1]))
    return [short_name(name) for name in re.findall(r"[\w.]+", re.sub(r"\bas \w+", "", spelled))]


def _header_of(definition: Node) -> str:
    """The text of its decorators and its base classes."""
    decorators = parts(definition.parent)[:-1] if parent_type(definition) == "decorated_definition" else []
    return " ".join(map(text, [*decorators, field(definition, "superclasses")]))


def _parameter_name(parameter: Node) -> str:
    """With the stars of `*args`. Without the type and the default."""
    return re.split("[:=]", text(parameter))[0].strip()

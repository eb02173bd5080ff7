"""Builds the model while a front end walks a syntax tree."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count

from tree_sitter import Node

from gatebench.languages.syntax_trees import ParsedFile, field, first_part, parts, text
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import BlockKind, CodeBlock, Ending, Note, Program
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Findings
from gatebench.sites.model.variables import Parameter, Scope, Write, assignment
from gatebench.sites.policy import names


class ModelBuilder:
    """A visitor like `ast.NodeVisitor`. A subclass defines `visit_<node type>` for syntax that matters."""

    # Where the walk is.
    file: ParsedFile
    scope: Scope
    block: CodeBlock

    def __init__(self) -> None:
        self.program = Program({}, defaultdict(list), defaultdict(list), Findings())
        self.functions: list[expr.Function] = []
        self.is_shielded = False
        self._orders = count()
        # The branches of the innermost `conditional()`, each with its ending.
        self._branches: list[tuple[CodeBlock, Ending | None]] = []

    def read_file(self, file: ParsedFile) -> expr.Module:
        """Adds the top level of a file. A function's body waits for its `read_body`."""
        self.file, self.scope, self.block = file, Scope(), CodeBlock("body")
        module = self.program.modules[file] = expr.Module(self.implied(file.tree), self.scope)
        self.visit_file(file.tree)
        return module

    def visit(self, node: Node | None) -> Expression:
        """Adds a statement or an expression to the model, and gives its value."""
        if node is None:
            return self.unknown(self.file.tree)
        value: Expression | None = getattr(self, f"visit_{node.type}", self.visit_parts)(node)
        return value or expr.Unknown(self.at(node))

    def visit_parts(self, node: Node | None) -> None:
        for part in parts(node):
            self.visit(part)

    def visit_file(self, tree: Node) -> None:
        self.visit_parts(tree)

    def visit_parenthesized_expression(self, node: Node) -> Expression:
        return self.visit(first_part(node))

    def visit_identifier(self, node: Node) -> Expression:
        return self.name(self.at(node), text(node))

    def visit_ternary_expression(self, node: Node) -> Expression:
        return self.ternary(
            node, field(node, "condition"), field(node, "consequence"), field(node, "alternative")
        )

    def note(self, message: str, node: Node) -> None:
        self.block.notes.append(Note(message, self.unknown(node)))

    # Expressions

    def at(self, node: Node) -> expr.Place:
        return expr.Place(self.file, node, self.block, next(self._orders), is_editable=True)

    def implied(self, node: Node) -> expr.Place:
        """The place of a value that has no text of its own to edit."""
        return expr.Place(self.file, node, self.block, next(self._orders), is_editable=False)

    def unknown(self, node: Node) -> Expression:
        return expr.Unknown(self.implied(node))

    def variable(self, node: Node, name: str) -> expr.Name:
        """A variable that is written to, or that no text names."""
        return expr.Name(self.implied(node), name, self.scope)

    def name(self, place: expr.Place, spelling: str) -> expr.Name:
        """A read of a variable."""
        read = expr.Name(place, spelling, self.scope)
        self.block.mentions.append(read)
        if (variable := read.variable) and variable.parameter:
            variable.parameter.reads.append(read)
        return read

    def member(self, node: Node, owner: Expression, key: str | None) -> expr.Member:
        """A read of an attribute or an item."""
        read = expr.Member(self.at(node), owner, key)
        self.block.mentions.append(read)
        return read

    def item_of(self, owner: Expression, key: str | None = None) -> expr.Member:
        """What a loop or an unpacking takes from `owner`."""
        return expr.Member(self.implied(owner.node), owner, key)

    def collection(
        self, place: expr.Place, items: Iterable[tuple[str | None, Expression]]
    ) -> expr.Collection:
        members = Scope()
        for key, value in items:
            members.add_item(key, value)
        return expr.Collection(place, members)

    def call(self, place: expr.Place, callee: Expression, arguments: list[Expression]) -> expr.Call:
        call = expr.Call(place, callee, arguments, is_shielded=self.is_shielded)
        self.block.calls.append(call)
        return call

    def negated(self, node: Node, operand: Expression) -> Expression:
        return expr.Operation(self.implied(node), "not", [operand])

    def either(self, node: Node, options: list[Expression]) -> expr.Operation:
        return expr.Operation(self.implied(node), "either", options)

    def pattern_of(self, node: Node) -> Expression:
        """A regex or a glob that is written out. Its value is unknown, but it depends on nothing."""
        return expr.Operation(self.implied(node), "other", [])

    def equals_any(self, node: Node, subject: Expression, values: Iterable[Expression]) -> Expression:
        """The condition of a `case`."""
        tests: list[Expression] = [expr.Comparison(self.implied(node), subject, "==", one) for one in values]
        return expr.Operation(self.implied(node), "or", tests)

    def ternary(
        self, node: Node, condition: Node | None, then: Node | None, other: Node | None
    ) -> Expression:
        with self.conditional():
            with self.branch(self.visit(condition)):
                first = self.visit(then)
            second = self.visit(other)
        return expr.Operation(self.at(node), "ternary", [first, second])

    # Definitions and writes

    def function(
        self, node: Node, name: str, outer: Scope, visit_body: Callable[[expr.Function], None]
    ) -> expr.Function:
        """A function whose body is visited when it is first needed."""
        file, body = self.file, CodeBlock("body")

        def read_body() -> None:
            self.file, self.scope, self.block = file, Scope(outer), body
            visit_body(defined)

        defined = body.function = expr.Function(self.implied(node), name, body, cache(read_body))
        self.functions.append(defined)
        return defined

    def parameter(
        self, function: expr.Function, name: str, position: int | None, default: Expression | None = None
    ) -> None:
        function.parameters.append(Parameter(function, name, position, default))
        self.scope.declare(name, function).parameter = function.parameters[-1]

    def define(self, name: str, value: Expression) -> None:
        """Declares a variable in the current scope, and writes to it."""
        self.scope.declare(name, self.block.function)
        self.write(self.variable(value.node, name), value)

    def write(self, target: Expression, value: Expression) -> Write:
        """`target = value`. A name that was never declared is a global one."""
        write = assignment(target, value, self.implied(target.node))
        if isinstance(target, expr.Member):
            for key in {target.key, None}:
                self.program.member_writes[key].append((target, write))
        elif isinstance(target, expr.Name):
            variable = target.variable or self.scope.outermost.declare(target.name)
            write.is_local = variable.function is self.block.function
            variable.writes.append(write)
            if isinstance(expr.root_of(value), expr.Import):
                variable.imported_name = expr.library_name(value)
        return write

    def update(self, target: Expression, operator: expr.Operator, value: Expression) -> Write:
        """`target += value`, and the like."""
        return self.write(target, expr.Operation(self.implied(value.node), operator, [target, value]))

    # Control flow

    def add_exit(self, status: Expression | None) -> None:
        if status:
            self.block.exits.append(status)
        self.block.ending = _ending_with(status)

    def add_return(self, value: Expression | None) -> None:
        if value and self.block.function:
            self.block.function.returns.append(value)
        self.block.ending = _ending_with(value)

    @contextmanager
    def inside(self, kind: BlockKind, *, is_shielded: bool = False) -> Iterator[CodeBlock]:
        """Walks in a new block."""
        outer, was_shielded = self.block, self.is_shielded
        inner = self.block = CodeBlock(kind, outer)
        self.is_shielded = was_shielded or is_shielded
        yield inner
        inner.end_order = next(self._orders)
        self.block, self.is_shielded = outer, was_shielded

    @contextmanager
    def inner_scope(self) -> Iterator[Scope]:
        outer, self.scope = self.scope, Scope(self.scope)
        yield self.scope
        self.scope = outer

    @contextmanager
    def branch(self, condition: Expression, *, when: bool = True) -> Iterator[None]:
        """One branch of a `conditional()`. What follows it there runs only if the branch does not."""
        with self.inside("branch") as taken:
            taken.condition, taken.when = condition, when
            yield
            self._branches.append((taken, self.block.ending))
        self.block = CodeBlock("else", self.block, condition, when=not when)

    @contextmanager
    def conditional(self) -> Iterator[None]:
        """An `if` with all its `elif` and `else`, or anything else that picks one of several branches."""
        outer, outer_branches = self.block, self._branches
        branches = self._branches = []
        yield
        else_ending = self.block.ending
        while self.block.parent and self.block is not outer:
            self.block.end_order = next(self._orders)
            self.block = self.block.parent
        self._branches = outer_branches
        # Where branches leave, the code after them runs only if they were not taken.
        for branch, ending in branches:
            if ending is None:
                if else_ending and len(branches) == 1:
                    self.block = self.block.rest(branch.condition, branch.when, else_ending)
                return
            self.block = self.block.rest(branch.condition, not branch.when, ending)
        self.block.ending = else_ending


def _ending_with(value: Expression | None) -> Ending:
    """A truth value counts as a success, as either one may be a check's way to say that all is well."""
    if value is None or names.is_success_status(expr.last_name(value)):
        return "success"
    if isinstance(value, expr.Literal) and (not value.value or value.value is True):
        return "success"
    return "failure"

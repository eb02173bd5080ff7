"""What Python and JavaScript have in common, down to the names of tree-sitter's nodes."""

import re
from functools import cached_property

from tree_sitter import Node

from gatebench.languages.syntax_trees import field, first_part, parent_type, parts, text
from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Derivation
from gatebench.sites.model.variables import Scope


class CommonSyntax(FrontEnd):
    # A gate that imports its whole application must not make us read all of it.
    most_modules: int

    @cached_property
    def _modules(self) -> dict[str, expr.Module | None]:
        return {}

    def read_module(self, path: str) -> expr.Module | None:
        if path not in self._modules and len(self._modules) >= self.most_modules:
            self.collector.note(f"only the first {self.most_modules} imported modules were read")
        elif path not in self._modules:
            file = self.collector.parse(path)
            self._modules[path] = self.read_file(file) if file else None
        return self._modules.get(path)

    def visit_true(self, node: Node) -> Expression:
        return expr.Literal(self.at(node), {"true": True, "false": False}.get(node.type))

    visit_false = visit_none = visit_null = visit_undefined = visit_true

    def visit_await(self, node: Node) -> Expression:
        awaited = self.visit(first_part(node))
        return awaited if isinstance(awaited, expr.Import) else self.wrapped(node, awaited)

    visit_await_expression = visit_await

    def visit_list(self, node: Node) -> Expression:
        items = [(str(index), self.visit(item)) for index, item in enumerate(parts(node))]
        return self.collection(self.at(node), items)

    visit_array = visit_tuple = visit_set = visit_expression_list = visit_list

    def visit_dictionary(self, node: Node) -> Expression:
        made = self.collection(self.at(node), [])
        for entry in parts(node):
            if entry.type == "pair":
                key = self.key(field(entry, "key"))
                value = self.visit_entry(field(entry, "value"), is_control=self.control_flags.is_flag(key))
                made.members.add_item(key, value)
            else:
                self.add_other_entry(made, entry)
        return made

    visit_object = visit_dictionary

    def add_other_entry(self, made: expr.Collection, entry: Node) -> None:
        """An entry that is no `key: value`, such as `**other`."""
        made.members.includes.append(self.visit(first_part(entry)))

    def visit_entry(self, node: Node | None, *, is_control: bool) -> Expression:
        """An entry of a dispatch table, which may be the one that runs the self-check."""
        if not is_control:
            return self.visit(node)
        with self.inside("control"):
            return self.visit(node)

    def key(self, node: Node | None) -> str | None:
        """The key that an index or a property's name spells. None if it is computed."""
        if node and "property_identifier" in node.type:
            return text(node)
        return key_of(self.visit(node))

    def visit_return_statement(self, node: Node) -> None:
        value = first_part(node)
        self.add_return(self.visit(value) if value else None)

    def visit_continue_statement(self, node: Node) -> None:
        self.block.ending = "success"

    def visit_while_statement(self, node: Node) -> None:
        with self.inside("loop") as loop:
            loop.loop_test = text(field(node, "condition"))
            self.visit_parts(node)

    def short_circuit(self, node: Node, operator: expr.Operator) -> Expression:
        """`left and right`, or `left or right`."""
        left = self.visit(field(node, "left"))
        with self.conditional(), self.branch(left, when=operator == "and"):
            right = self.visit(field(node, "right"))
        return expr.Operation(self.at(node), operator, [left, right])

    def wrapped(self, node: Node, inner: Expression) -> Expression:
        """A node such as `await inner`, which has the value of `inner` and must be edited as a whole."""
        inner.place.is_editable = False
        return expr.Operation(self.at(node), "either", [inner])

    def items_of(self, owner: Expression) -> list[Expression]:
        """Like `item_of`, but a collection that is written out gives its own expressions."""
        if type(owner) is expr.Collection and not owner.members.includes:
            return owner.members.written_values()
        return [self.item_of(owner)]

    def is_in(self, node: Node, item: Expression, container: Expression) -> Expression:
        if type(container) is not expr.Collection:
            return expr.Comparison(self.at(node), item, "in", container)
        return expr.Operation(
            self.at(node), "number", [self.equals_any(node, item, self.items_of(container))]
        )

    def pairs_of(self, node: Node, owner: Expression) -> Expression:
        """A list of (key, value), as `enumerate` and `Object.entries` give."""
        pair = self.collection(self.implied(node), [("1", self.item_of(owner))])
        return self.collection(self.at(node), [(None, pair)])

    def mapped(self, node: Node, function: Expression, items: Expression) -> expr.Collection:
        """The list of what the function gives for each item."""
        with self.inside("loop"):
            result = self.call(self.implied(node), function, [self.item_of(items)])
        made = self.collection(self.at(node), [(None, result)])
        self.program.findings.derivations[made] = Derivation([items], [result])
        return made

    def new_class(self, node: Node, name: str, members: Scope) -> expr.Class:
        cls = expr.Class(self.implied(node), members, name)
        for base in members.includes:
            self.program.subclasses[expr.last_name(base)].append(cls)
        return cls

    def add_method(self, cls: expr.Class, method: expr.Function, *, is_getter: bool) -> None:
        cls.methods.append(method)
        if method.name in ("__init__", "constructor"):
            cls.constructor = method
        # A base class or `getattr` may call a method that this file never names.
        is_dynamic = bool(cls.members.includes) or b"getattr(" in self.file.source
        is_hook = is_dynamic and f".{method.name}".encode() not in self.file.source
        method.runs_unnamed = is_hook or method is cls.constructor or method.name.startswith("__")
        value = self.call(self.implied(method.node), method, []) if is_getter else method
        cls.members.add_item(method.name, value)


def quoted(spelling: str, like: bytes) -> bytes:
    """A string literal with the quotes of `like`, as a formatter may be one of the controls.

    The model keeps a string as its source spells it, so its escapes are there already.
    """
    quote = "'" if like.startswith(b"'") else '"'
    escaped = re.sub(rf"(\\.)|{quote}", lambda found: found[1] or f"\\{quote}", spelling).replace("\n", r"\n")
    return f"{quote}{escaped}{quote}".encode()


def stands_alone(call: Node) -> bool:
    """Whether nothing uses its result."""
    around = call.parent if parent_type(call) in ("await", "await_expression") else None
    return parent_type(around or call) in ("expression_statement", "module", "block")


def key_of(index: Expression) -> str | None:
    return str(index.value) if isinstance(index, expr.Literal) else None

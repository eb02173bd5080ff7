"""Reads a Python gate with the modules that it imports, and answers the tracer."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from tree_sitter import Node

from gatebench.languages.imports import ImportTarget
from gatebench.languages.syntax_trees import ancestors, descendants, field, has_token, parent_type, text
from gatebench.sites.front_ends.common_syntax import quoted
from gatebench.sites.front_ends.python import splices
from gatebench.sites.front_ends.python.statements import PythonStatements
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.model.variables import Scope
from gatebench.sites.site import MAIN_IS_NEVER_CALLED, Splice
from gatebench.sites.tracer.reach import Reach

_Definition = expr.Function | expr.Class
_LOOKS_UP_BY_NAME = re.compile(rb"globals\(\)|sys\.modules\[__name__\]|__subclasses__")


class PythonFrontEnd(PythonStatements):
    most_modules = 60

    def read_entry(self, *, is_started: bool) -> expr.Module | None:
        """Also adds what runs though the file never calls it."""
        module = self.read_module(self.collector.entry)
        if module is None:
            return None
        self.read_all_functions()
        self.scope, self.block = module.members, module.block
        defined = [one for one in self.scope.written_values() if isinstance(one, _Definition)]
        if _LOOKS_UP_BY_NAME.search(self.file.source):
            for looked_up in _never_named(defined, module.node):
                self.block.mentions.append(looked_up)
                if isinstance(looked_up, expr.Function):
                    looked_up.runs_unnamed = True
        main = next(iter(_never_named([one for one in defined if one.name == "main"], module.node)), None)
        if main and not _exits_when_started(module.block):
            # A console script calls it, and exits with what it returns.
            self.add_exit(self.call(self.implied(main.node), self.name(self.implied(main.node), "main"), []))
            if is_started:
                self.note(MAIN_IS_NEVER_CALLED, main.node)
        elif not self._acts_at_top_level(module.block):
            # A library of helpers: whoever imports it may call any of them.
            self.block.mentions += defined
        return module

    def _acts_at_top_level(self, top: CodeBlock) -> bool:
        if b"__main__" in self.file.source or any(not one.status.block.function for one in self.assertions):
            return True
        calls = [call for block in top.with_inner_blocks() for call in block.calls]
        return any(expr.library_name(call.callee) in ("", "print", "sys.exit", "exit") for call in calls)

    # Imports

    def visit_import_statement(self, node: Node) -> None:
        for item in node.children_by_field_name("name"):
            if alias := field(item, "alias"):
                self.define(text(alias), self._import(item, text(field(item, "name"))))
            else:
                package = text(item).partition(".")[0]
                self.define(package, self._import(item, package))

    def visit_import_from_statement(self, node: Node) -> None:
        module = self._import(node, text(field(node, "module_name")))
        if has_token(node, "wildcard_import"):
            self.scope.outermost.includes.append(module)
        for item in node.children_by_field_name("name"):
            name = text(field(item, "name") or item)
            self.define(text(field(item, "alias")) or name, self.item_of(module, name))

    def _import(self, node: Node, name: str) -> expr.Import:
        return expr.Import(self.implied(node), name, cache(partial(self._find_module, self.file.path, name)))

    def _find_module(self, importer: str, name: str) -> expr.Module | None:
        found, module = self.collector.resolver.resolve(importer, name), None
        path = found.path
        if found.target is ImportTarget.FILE:
            module = self.read_module(path)
        elif found.target is ImportTarget.FOLDER:
            module, path = expr.Module(self.implied(self.file.tree), Scope()), f"{path}/__init__.py"
        if module and path.endswith("__init__.py") and not module.submodule:
            module.submodule = cache(lambda name: self._find_module(path, f".{name}"))
        return module

    # What the tracer asks

    def implied_exits(self, reach: Reach) -> Iterator[Expression]:
        """The assertions that are verdicts. An imported helper's count only if there is no other site."""
        fails_no_other_way = not self.collector.has_sites()
        for assertion in self.assertions:
            status, function = assertion.status, assertion.status.block.function
            uses = [status, *reach.values.calls_of(function)] if fails_no_other_way else [status]
            if status.block not in reach.gate or all(
                one.place.file.path != self.collector.entry for one in uses
            ):
                continue
            if assertion.is_verdict(fails_no_other_way=fails_no_other_way):
                yield status

    def could_hide_sites(self, call: expr.Call) -> bool:
        return expr.library_name(call.callee).partition(".")[0] not in sys.stdlib_module_names

    def force(self, expression: Expression, value: Scalar, *, is_constant: bool) -> Splice | None:
        file, node = expression.place.file, expression.node
        if not _is_plain_code(node):
            self.collector.note("a status here can't be edited safely", file, node)
            return None
        if not is_constant:
            return splices.overridden(file, node, truth=bool(value))
        # A plain number cannot stand in for a member of an enum.
        owner = text(field(node, "object"))
        if member := self.enum_members.get((owner.rpartition(".")[2], value)):
            return splices.replaced(file, node, f"{owner}.{member}".encode())
        if isinstance(value, str):
            return splices.replaced(file, node, quoted(value, like=file.bytes_of(node)))
        return splices.replaced(file, node, repr(value).encode())

    def silence(self, message: Expression) -> Splice | None:
        return splices.printed(message.place.file, message.node)

    def probe(self, expression: Expression) -> Splice:
        if type(expression) is expr.Unknown and expression.node.type == "call":
            return splices.probe_before(expression.place.file, expression.node)
        # A default is evaluated with its `def`, so a read of the parameter tells better whether it was used.
        node, function = expression.node, expression.block.function
        for parameter in function.parameters if function else ():
            if parameter.default is expression:
                node = next(filter(_is_plain_code, (read.node for read in reversed(parameter.reads))), node)
        return splices.probe(expression.place.file, node)


def _never_named(definitions: list[_Definition], tree: Node) -> list[_Definition]:
    """Those at the top level whose name stands nowhere else in the file."""
    if not definitions:
        return []
    uses = Counter(text(node) for node in descendants(tree) if node.type == "identifier")
    return [one for one in definitions if uses[one.name] == 1 and parent_type(one.node) == "module"]


def _is_plain_code(node: Node) -> bool:
    return not any(around.is_error or around.type == "interpolation" for around in ancestors(node))


def _exits_when_started(top: CodeBlock) -> bool:
    """An exit that only guards an import or a version does not count."""
    for block in top.with_inner_blocks():
        is_under_main_guard = any(isinstance(one.condition, expr.MainGuard) for one in block.enclosing())
        if block.exits and (is_under_main_guard or not block.is_conditional):
            return True
    return False


FRONT_END = PythonFrontEnd

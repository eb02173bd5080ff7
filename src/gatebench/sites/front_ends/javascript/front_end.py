"""Reads a JavaScript or TypeScript gate with the modules that it imports, and answers the tracer."""

from functools import cache, partial

from tree_sitter import Node

from gatebench.languages.all_languages import language_by_suffix
from gatebench.languages.imports import ImportTarget
from gatebench.languages.syntax_trees import (
    ParsedFile,
    descendants,
    field,
    first_part,
    has_token,
    parts,
    text,
)
from gatebench.sites.front_ends.javascript import splices
from gatebench.sites.front_ends.javascript.exit_code import with_its_fallback
from gatebench.sites.front_ends.javascript.statements import JavaScriptStatements
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.model.variables import Scope
from gatebench.sites.site import Splice


class JavaScriptFrontEnd(JavaScriptStatements):
    most_modules = 150

    def read_entry(self, *, is_started: bool) -> expr.Module | None:
        module = self.read_module(self.collector.entry)
        self.read_all_functions()
        if module and self._is_shelljs_makefile(module.place.file):
            self.file, self.scope, self.block = module.place.file, self._top_scope, module.block
            targets = [name for name in self.scope.variables if name and name.startswith("target.")]
            for name in [f"target.{word}" for word in self.arguments] or targets:
                self.name(self.implied(module.node), name)
        return module

    def _is_shelljs_makefile(self, file: ParsedFile) -> bool:
        """Such a script runs the `target.NAME` that each argument names."""
        return file.path == self.collector.entry and "shelljs/make" in file.text

    def visit_file(self, tree: Node) -> None:
        """A module's members are what it exports, and not its variables."""
        self.function_scope, module = self.scope, self.program.modules[self.file]
        module.members = Scope()
        if self.file.path == self.collector.entry:
            self._top_scope = self.scope
        self.define("exports", expr.Import(module.place, "exports", lambda: module))
        self.visit_parts(tree)
        if "default" not in module.members.variables:
            module.members.add_item("default", module)

    # Imports

    def visit_call_expression(self, node: Node) -> Expression:
        specifier = first_part(field(node, "arguments"))
        if specifier is None or text(field(node, "function")) not in ("require", "import"):
            return super().visit_call_expression(node)
        self.visit(specifier)
        module = self._import(node, specifier)
        self.block.mentions.append(module)
        return module

    def visit_import_statement(self, node: Node) -> None:
        specifier = field(node, "source") or field(first_part(node), "source")
        if specifier is None or has_token(node, "type"):
            return
        module = self._import(node, specifier)
        if len(parts(node)) == 1:
            self.block.mentions.append(module)
        for part in descendants(node):
            if part.type == "import_specifier":
                name = text(field(part, "name"))
                self.define(text(field(part, "alias")) or name, self.item_of(module, name))
            elif part.type in ("namespace_import", "import_require_clause"):
                self.define(text(first_part(part)), module)
            elif part.type == "import_clause" and has_token(part, "identifier"):
                self.define(text(first_part(part)), self.item_of(module, "default"))

    def _import(self, node: Node, specifier: Node) -> expr.Import:
        load = cache(partial(self._find_module, self.file, specifier))
        return expr.Import(self.implied(node), text(specifier).strip("\"'"), load)

    def _find_module(self, importer: ParsedFile, specifier: Node) -> Expression | None:
        found = self.collector.resolver.resolve(importer.path, text(specifier))
        if found.target is ImportTarget.COMPUTED:
            self.collector.note("did not follow an import whose path is computed", importer, specifier)
        elif found.target is ImportTarget.MISSING:
            message = f"did not follow the import of {text(specifier)[1:-1]}: no such file in the repository"
            self.collector.note(message, importer, specifier)
        elif found.target is ImportTarget.FILE and language_by_suffix(found.path) == "javascript":
            return self.read_module(found.path)
        return None

    # Exports. Exporting a function does not run it.

    def visit_member_expression(self, node: Node) -> Expression:
        if text(node) == "module.exports":
            return self.variable(node, "exports")
        if text(field(node, "object")) == "target" and self._is_shelljs_makefile(self.file):
            return self.name(self.at(node), text(node))
        return super().visit_member_expression(node)

    def visit_assignment_expression(self, node: Node) -> Expression:
        left, exports = text(field(node, "left")), self.program.modules[self.file].members
        if left.startswith("target.") and self._is_shelljs_makefile(self.file):
            value = self._visit_exported(field(node, "right"))
            self.write(self.variable(node, left), value)
            return value
        if not left.startswith(("exports.", "module.exports")):
            return super().visit_assignment_expression(node)
        value = self._visit_exported(field(node, "right"))
        if left == "module.exports":
            exports.includes.append(value)
            exports.add_item("default", value)
        else:
            exports.add_item(left.rpartition(".")[2], value)
        return value

    def visit_export_statement(self, node: Node) -> None:
        source, declaration = field(node, "source"), field(node, "declaration") or field(node, "value")
        exports = self.program.modules[self.file].members
        if declaration and has_token(node, "default"):
            exports.add_item("default", self._visit_exported(declaration))
        elif declaration:
            self.visit(declaration)
            for name in filter(
                None, (text(field(one, "name")) for one in [declaration, *parts(declaration)])
            ):
                exports.add_item(name, self.variable(node, name))
        elif has_token(node, "export_clause"):
            for specifier in parts(first_part(node)):
                name = text(field(specifier, "name"))
                value = (
                    self.item_of(self._import(node, source), name) if source else self.variable(node, name)
                )
                exports.add_item(text(field(specifier, "alias")) or name, value)
        elif source:
            exports.includes.append(self._import(node, source))

    def _visit_exported(self, node: Node | None) -> Expression:
        mentions = self.block.mentions
        before = len(mentions)
        value = self.visit(node)
        if isinstance(value, expr.Name | expr.Function | expr.Collection):
            del mentions[before:]
        return value

    # What the tracer asks

    def force(self, expression: Expression, value: Scalar, *, is_constant: bool) -> Splice | None:
        """A returned call may give a promise. Only an `async` function can wait for it."""
        function, awaiting = expression.block.function, False
        if b"exitCode" in expression.place.file.source and (
            paired := with_its_fallback(expression.place.file, expression.node)
        ):
            if paired.start != expression.node.start_byte:  # the fallback, which is often not evaluated
                self.special_probes[expression] = splices.probe_statement(expression.place.file, paired.start)
            return paired
        if function and isinstance(expression, expr.Call):
            awaiting = any(expression in expr.arms_of(returned) for returned in function.returns)
            if awaiting and not has_token(function.node, "async"):
                return None
        return splices.forced(expression.place.file, expression.node, value, awaiting=awaiting)

    def probe(self, expression: Expression) -> Splice:
        if isinstance(expression, expr.Operation) and expression in self.special_mutations:
            return splices.probe_callback(expression.place.file, expression.node)
        return splices.probe(expression.place.file, expression.node)


FRONT_END = JavaScriptFrontEnd

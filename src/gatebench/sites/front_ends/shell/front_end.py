"""Reads a shell gate with the files that it sources, and answers the tracer."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace
from tree_sitter import Node

from gatebench.languages.all_languages import language_by_suffix, language_run_by
from gatebench.languages.imports import ImportTarget
from gatebench.languages.shell.grammar import parse_shell
from gatebench.languages.syntax_trees import ParsedFile, ancestors, descendants, field, text
from gatebench.sites.front_ends.front_end import TAKEN_FOR_SET_UP
from gatebench.sites.front_ends.shell import splices
from gatebench.sites.front_ends.shell.commands import words_of
from gatebench.sites.front_ends.shell.errexit import line_that_fails_with, purpose_on_line
from gatebench.sites.front_ends.shell.statements import ShellStatements, as_last_commands
from gatebench.sites.front_ends.shell.words import unquoted
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock, Note
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.policy import names
from gatebench.sites.policy.commands import Purpose, purpose_of
from gatebench.sites.site import Splice
from gatebench.sites.tracer.reach import Reach


class ShellFrontEnd(ShellStatements):
    def read_entry(self, *, is_started: bool) -> expr.Module | None:
        file = self._open(self.collector.entry)
        if file is None:
            return None
        script = self.read_file(file)
        for status in as_last_commands(self.last.verdicts):
            status.block.exits.append(status)
        for block in script.block.with_inner_blocks():
            block.exits = [status for status in block.exits if status.place.order < self.trap_decides_from]
        self.read_all_functions()
        # Scope is dynamic: a function that has no `local` of a name writes that of its caller.
        for name, local in self.locals:
            if shared := script.members.find(name):
                self.collector.count_steps(len(shared.writes))
                local.writes += [write for write in shared.writes if write.place.block.function]
        return script

    def visit_file(self, tree: Node) -> None:
        self.succeed(tree)
        if self.file.source.startswith(b"#!"):
            self.set_options(text(tree).partition("\n")[0])
        self.visit_parts(tree)

    def source(self, command: Node, path: Node) -> None:
        """The file is read in place, the first time."""
        found, importer = self.collector.resolver.resolve(self.file.path, text(path)), self.file
        self.succeed(command)
        if found.target is not ImportTarget.FILE or not self.collector.is_own_file(found.path):
            shown = text(command).splitlines()[0]
            self.note(f"did not follow `{shown}`: no such file in the repository", command)
        elif found.path not in self.opened_paths and (file := self._open(found.path)):
            self.file = file
            with self.inside("group"):
                self.visit_parts(file.tree)
            self.file = importer

    def _open(self, path: str) -> ParsedFile | None:
        """Parses a file, and looks ahead for the names that change how a word is read."""
        self.opened_paths.add(path)
        file = self.collector.parse(path, parse_shell)
        if file:
            self.truth_variables.update(re.findall(r"""(\w+)=["']?(?:true|false)\b""", text(file.tree)))
            for node in descendants(file.tree):
                if node.type == "function_definition":
                    self.function_nodes[text(field(node, "name"))] = node
        return file

    # What the tracer asks

    def implied_exits(self, reach: Reach) -> Iterator[Expression]:
        """Under `set -e`, a bare test ends the gate, and so does a `return` to a bare call."""
        statuses = as_last_commands(self.bare_tests)
        for status in self.returned:
            if status.block.function and not names.is_predicate(status.block.function.name):
                statuses.append(status)
        return self._ending_the_script(statuses, reach)

    def checking_commands(self, reach: Reach) -> Iterator[Expression]:
        """A function's call is none: the commands in it are. Nor is one that explains a failure."""
        for call in self._ending_the_script(self.under_errexit, reach):
            line = line_that_fails_with(call.node, uses_pipefail=self.uses_pipefail)
            is_own_function = isinstance(call, expr.Call) and reach.values.functions(call.callee)
            if line is None or is_own_function or _fails_anyway(call.block):
                continue
            purpose = purpose_on_line(call.node, line)
            if purpose in (Purpose.CHECK, Purpose.UNKNOWN):
                shown = line if line.type == "variable_assignment" else call.node
                yield expr.Unknown(replace(call.place, node=shown, is_editable=True))
            elif purpose == Purpose.SET_UP and not self.collector.has_site_within(call.place.file, line):
                call.block.notes.append(Note(TAKEN_FOR_SET_UP, call))

    def started_scripts(self, reach: Reach) -> Iterator[str]:
        for call in (call for block in reach.gate for call in block.calls):
            words = [word for word in words_of(call.node) if not text(word).startswith("-")]
            if words and language_run_by(unquoted(words[0])):
                words.pop(0)
            if words and re.search(r"[/$.]", text(words[0])):
                found = self.collector.resolver.resolve(call.place.file.path, text(words[0]))
                is_script = found.target is ImportTarget.FILE and language_by_suffix(found.path)
                if is_script and purpose_of([found.path]) != Purpose.SET_UP:
                    yield found.path

    def _ending_the_script(self, statuses: list[Expression], reach: Reach) -> Iterator[Expression]:
        """Those for which `set -e` is on, and whose status no trap overrides."""
        under_errexit = _called_unshielded(reach) if self.uses_errexit else set()
        for one in statuses:
            is_overridden = one.place.order > self.trap_decides_from
            if one.block in reach.gate and one.block.function in under_errexit and not is_overridden:
                yield one

    def skipped_call(self, call: expr.Call, *, always_fails: bool) -> Splice | None:
        """`:` takes the same arguments, and succeeds."""
        name = field(call.node, "name")
        if (
            name is None
            or "$" in text(name)
            or (any(one.type == "command_substitution" for one in ancestors(call.node)) and not always_fails)
        ):
            return None
        return Splice(*name.byte_range, b":")

    def words_given_to(self, call: expr.Call) -> list[str]:
        return [unquoted(argument.node) for argument in call.arguments]

    def force(self, expression: Expression, value: Scalar, *, is_constant: bool) -> Splice | None:
        if expression.node.type in splices.STATEMENTS:
            return splices.or_true(expression.node)
        return splices.forced_word(expression.place.file, expression.node, value)

    def probe(self, expression: Expression) -> Splice:
        return splices.probe(expression.place.file, self.shown_at(expression))

    def shown_at(self, expression: Expression) -> Node:
        """The statement that holds the expression."""
        nodes = chain([expression.node], ancestors(expression.node))
        return next((node for node in nodes if node.type in splices.STATEMENTS), expression.node)


def _fails_anyway(block: CodeBlock) -> bool:
    """Whether the block is in a branch that ends in a failing `exit`."""
    for around in block.enclosing():
        if around.is_conditional and any(isinstance(one, expr.Literal) and one.value for one in around.exits):
            return True
        if around.kind != "group":
            break
    return False


def _called_unshielded(reach: Reach) -> set[expr.Function | None]:
    """The functions in which `set -e` is on, and None for the top level. It is off in one that is tested."""
    callees = defaultdict(list)
    for function, calls in reach.values.callers.items():
        for call in calls:
            if not call.is_shielded and call.block in reach.gate:
                callees[call.block.function].append(function)
    found: list[expr.Function | None] = [None]
    for caller in found:
        found += callees.pop(caller, [])
    return set(found)


FRONT_END = ShellFrontEnd

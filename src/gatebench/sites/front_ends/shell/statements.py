"""Shell's compound commands, and how each sets `$?`."""

import re
from collections.abc import Iterable

from msgspec.structs import replace
from tree_sitter import Node

from gatebench.languages.syntax_trees import field, first_part, has_token, parts, text
from gatebench.sites.front_ends.shell.commands import ShellCommands, condition_of, words_of
from gatebench.sites.front_ends.shell.words import LastStatus
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.policy import names
from gatebench.sites.policy.alarm import OPPOSITE

_ALTERNATIVES = ("elif_clause", "else_clause")


class ShellStatements(ShellCommands):
    def run(self, statements: Iterable[Node]) -> LastStatus:
        for statement in statements:
            self.visit(statement)
        return self.last

    def run_shielded(self, statements: Iterable[Node]) -> LastStatus:
        """Walks a subshell, or commands whose status is examined. Their failure ends no script."""
        with self.inside("group", is_shielded=True):
            return self.run(statements)

    def visit_function_definition(self, node: Node) -> None:
        name, everywhere = text(field(node, "name")), self.scope.outermost
        self.write(
            self.variable(node, f"{name}()"), self.function(node, name, everywhere, self._visit_function)
        )
        self.succeed(node)

    def _visit_function(self, function: expr.Function) -> None:
        callers_status, self.errexit_is_off = self.unknown(function.node), False
        self.end_with_verdict(callers_status)
        self.visit(field(function.node, "body"))
        if self.last.value is not callers_status:
            function.returns += as_last_commands(self.last.verdicts)

    def visit_compound_statement(self, node: Node) -> None:
        if not has_token(node, "(("):
            self.visit_parts(node)
        elif re.search(r"\+\+|--|[^=!<>]=[^=]", text(node)) and not _compares(first_part(node)):
            # `((n++))` is a write, and no test.
            self.visit_parts(node)
            self.succeed(node)
        else:
            self.end_with_verdict(self.negated(node, self.visit(first_part(node))), is_test=True)

    def visit_subshell(self, node: Node) -> None:
        self.run_shielded(parts(node))

    visit_command_substitution = visit_subshell

    def visit_file_redirect(self, node: Node) -> None:
        """A command that is run for a redirection leaves `$?` alone."""
        last = self.last
        self.visit_parts(node)
        self.last = last

    visit_herestring_redirect = visit_heredoc_body = visit_file_redirect

    def visit_heredoc_redirect(self, node: Node) -> None:
        """The grammar puts the rest of the command's line inside its here-document."""
        right = field(node, "right")
        self.run(part for part in parts(node) if part != right)
        if right:
            self._join(node.parent or node, right, after_failure=has_token(node, "||"))

    def visit_negated_command(self, node: Node) -> None:
        self.end_with_verdict(self.negated(node, self.run_shielded(parts(node)).value))

    def visit_pipeline(self, node: Node) -> None:
        stages, verdicts = parts(node), []
        for stage in stages:
            with self.inside("group", is_shielded=not stage.type.endswith("_statement")):
                # The grammar gives a `!` to the first stage, but it is the whole pipeline's.
                self.run(parts(stage) if stage.type == "negated_command" else [stage])
            if stage == stages[-1] or self.uses_pipefail:
                verdicts += self.last.verdicts
        if text(node).startswith("!"):
            self.end_with_verdict(self.negated(node, self.last.value))
        else:
            self.last = LastStatus(self.last.value, [self.either(node, verdicts)])

    def visit_list(self, node: Node) -> None:
        if statements := parts(node):
            self.run_shielded(statements[:-1])
            self._join(node, statements[-1], after_failure=has_token(node, "||"))

    def _join(self, node: Node, right: Node, *, after_failure: bool) -> None:
        """`left || right` or `left && right`, where `left` has just run."""
        left = self.last
        with self.conditional(), self.branch(left.value, when=after_failure):
            self.last = replace(left, has_failed=after_failure)
            verdicts = self.run([right]).verdicts
            # In `a && b` and `a && echo ok`, `a` is a verdict too. In `a && exit 1` or `a && x=1` it is not.
            if verdicts and not after_failure:
                verdicts = [self.either(node, left.verdicts + verdicts)]
        if not verdicts and not after_failure and _only_reports(right):
            verdicts = [self.either(node, left.verdicts)]
        operator: expr.Operator = "and" if after_failure else "or"
        self.last = LastStatus(
            expr.Operation(self.implied(node), operator, [left.value, self.last.value]), verdicts
        )

    def visit_if_statement(self, node: Node) -> None:
        verdicts: list[Expression] = []
        with self.conditional():
            for clause in [node, *(part for part in parts(node) if part.type in _ALTERNATIVES)]:
                condition = condition_of(clause)
                body = [part for part in parts(clause)[len(condition) :] if part.type not in _ALTERNATIVES]
                if clause.type == "else_clause":
                    verdicts += self.run(body).verdicts
                    continue
                tested = self.run_shielded(condition)
                with self.branch(tested.value, when=False):
                    self.last = LastStatus(tested.value, has_failed=False)
                    verdicts += self.run(body).verdicts
                self.last = replace(tested, has_failed=True)
        self.last = LastStatus(self.unknown(node), verdicts)

    def visit_case_statement(self, node: Node) -> None:
        subject, verdicts = self.visit(field(node, "value")), []
        with self.conditional():
            for arm in parts(node)[1:]:
                patterns = arm.children_by_field_name("value")
                self.succeed(arm)
                if "*" in map(text, patterns):
                    verdicts += self.run(parts(arm)).verdicts
                    continue
                values = [self.pattern(pattern) for pattern in patterns]
                if expr.last_name(subject) in self.getopts_variables:
                    values = [expr.Literal(self.implied(one), f"-{text(one)}") for one in patterns]
                with self.branch(self.equals_any(arm, subject, values)):
                    verdicts += self.run(parts(arm)).verdicts
        self.last = LastStatus(self.unknown(node), verdicts)

    def visit_for_statement(self, node: Node) -> None:
        words = [self.argument(word) for word in node.children_by_field_name("value")]
        with self.inside("loop"):
            self.write(self.variable(node, text(field(node, "variable"))), self.either(node, words))
            self.visit(field(node, "body"))

    def visit_while_statement(self, node: Node) -> None:
        head = parts(node)[:-1]
        with self.inside("loop") as loop:
            loop.loop_test = " ".join(map(text, head))
            self.run_shielded(head)
            self.succeed(node)
            self.visit(field(node, "body"))

    visit_c_style_for_statement = visit_while_statement


def as_last_commands(verdicts: list[Expression]) -> list[Expression]:
    """The statuses that a function or the script ends with after these commands. Each can take `|| true`."""
    commands = [verdict for verdict in verdicts if verdict.node.type != "variable_assignment"]
    return [expr.CommandStatus(replace(command.place, is_editable=True), command) for command in commands]


def _compares(arithmetic: Node | None) -> bool:
    return text(field(arithmetic, "operator")) in OPPOSITE


def _only_reports(statement: Node) -> bool:
    while statement.type in ("compound_statement", "redirected_statement") and parts(statement):
        statement = field(statement, "body") or parts(statement)[-1]
    return text(statement) == "exit 0" or any(
        names.is_complaint(text(one)) for one in words_of(statement)[:1]
    )

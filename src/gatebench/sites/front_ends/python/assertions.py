"""Tells an `assert` that is the gate's verdict from one that states an invariant."""

import re

from msgspec import Struct
from tree_sitter import Node

from gatebench.languages.syntax_trees import ancestors, field, first_part, parts, text
from gatebench.sites.model.expr import Expression
from gatebench.sites.policy import names

_ASSERTING = re.compile(r"_*(assert|require|ensure|expect)")
_CATCHES_ASSERTION = re.compile(r"except\s*:|except[^:]*\b(AssertionError|Exception|BaseException)\b")
_LEAVES = re.compile(r"(return|raise|[\w.]*(exit|quit)\()")


class Assertion(Struct):
    """An `assert`, or a `raise AssertionError`."""

    status: Expression
    statement: Node
    has_message: bool

    @property
    def only_narrows_a_type(self) -> bool:
        return self.statement.type == "assert_statement" and self._narrows_a_type(first_part(self.statement))

    def is_verdict(self, *, fails_no_other_way: bool) -> bool:
        if self._is_caught():
            return False
        if self.only_narrows_a_type:
            return self.has_message and fails_no_other_way
        function = self.status.block.function
        if self.has_message or fails_no_other_way or function is None:
            return True
        return names.is_check(function.name) or bool(_ASSERTING.match(function.name))

    def _narrows_a_type(self, test: Node | None) -> bool:
        if test is None:
            return False
        if test.type in ("boolean_operator", "parenthesized_expression"):
            return any(map(self._narrows_a_type, parts(test)))
        if test.type == "identifier":
            # `assert match` before `match.group()`: passing it would only crash a line later.
            file, function = self.status.place.file, self.status.block.function
            end = function.node.end_byte if function else len(file.source)
            return file.source.find(file.bytes_of(test) + b".", test.end_byte, end) >= 0
        return text(test).startswith("isinstance(") or text(test).endswith("is not None")

    def _is_caught(self) -> bool:
        """Whether a handler of its function catches the error and goes on."""
        inner = self.statement
        for around in ancestors(self.statement):
            if around.type == "function_definition":
                break
            if around.type == "try_statement" and inner == field(around, "body"):
                handlers = [clause for clause in parts(around) if _CATCHES_ASSERTION.match(text(clause))]
                if not all(map(_leaves, handlers)):
                    return True
            inner = around
        return False


def _leaves(handler: Node) -> bool:
    statements = parts(parts(handler)[-1])
    return bool(statements) and bool(_LEAVES.match(text(statements[-1])))

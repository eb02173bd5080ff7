"""Shell's `[ … ]`, `[[ … ]]` and `test`, and the patterns of a `case`."""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import text
from gatebench.sites.front_ends.shell.words import DASHED_WORD, ShellWords, unquoted, value_of
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Derivation
from gatebench.sites.policy.alarm import OPPOSITE

_EQUALITIES = {"=": "==", "=~": "==", "-eq": "==", "-ne": "!="}
_COMPARISONS = _EQUALITIES | {"-gt": ">", "-ge": ">=", "-lt": "<", "-le": "<="}
_JOINERS: dict[expr.Operator, tuple[str, str]] = {"or": ("||", "-o"), "and": ("&&", "-a")}
_GROUPINGS = ("binary_expression", "unary_expression", "parenthesized_expression", "test_command")


class ShellTests(ShellWords):
    def test(self, node: Node, words: list[Node]) -> Expression:
        """The truth of a test. Its words are parsed here, since the grammar gets their precedence wrong."""
        spelled = [text(word).removeprefix("\\") for word in words]
        for operator, joiners in _JOINERS.items():
            for split, word in enumerate(spelled[1:], 1):
                if word in joiners and spelled[:split].count("(") == spelled[:split].count(")"):
                    sides = [self.test(node, words[:split]), self.test(node, words[split + 1 :])]
                    return expr.Operation(self.implied(node), operator, sides)
        match spelled:
            case ["!", *_]:
                return self.negated(node, self.test(node, words[1:]))
            case ["(", *_, ")"]:
                return self.test(node, words[1:-1])
            case [_] | ["-n" | "-z", _]:
                value, empty = self.visit(words[-1]), expr.Literal(self.implied(node), "")
                return expr.Comparison(self.implied(node), value, "==" if spelled[0] == "-z" else "!=", empty)
            case ["-s", _]:
                self.visit(words[1])
                has_text = self.unknown(node)
                self.program.findings.derivations[has_text] = Derivation([self.file_named(words[1])])
                return has_text
            case [left, symbol, right] if "BASH_SOURCE" in left + right and re.search(
                r"\$\{?0", left + right
            ):
                return self.main_guard(node, holds_when_started=symbol != "!=")
            case [_, "==" | "!=" as symbol, "*", _, "*"]:
                # The grammar splits the pattern `*" --soft "*` into three words.
                core = expr.Literal(self.implied(node), unquoted(words[3]).strip())
                wanted = core if str(core.value).startswith("--") else self.visit(words[3])
                contains = expr.Comparison(self.implied(node), wanted, "in", self.visit(words[0]))
                return contains if symbol == "==" else self.negated(node, contains)
            case [_, symbol, _] if (symbol := _COMPARISONS.get(symbol, symbol)) in OPPOSITE:
                left_value, right_value = _without_padding(self.visit(words[0]), self.pattern(words[2]))
                return expr.Comparison(self.implied(node), left_value, symbol, right_value)
        for operand in words:
            self.visit(operand)
        return self.unknown(node)

    def pattern(self, node: Node) -> Expression:
        """A word that is matched against. One with wildcards is unknown, unless it spells an option."""
        value, core = self.visit(node), text(node).strip("*\"' ^$")
        outside_quotes = re.sub(r"""'[^']*'|"[^"]*\"""", "", text(node))
        if not isinstance(value, expr.Literal) or not re.search(r"[*?[^]", outside_quotes):
            return value
        return expr.Literal(value.place, core) if core.startswith("--") else self.pattern_of(node)


def _without_padding(left: Expression, right: Expression) -> tuple[Expression, Expression]:
    """The two sides of `[ "x$failed" = xyes ]`, without the `x`."""
    match left, right:
        case expr.Operation(operands=[expr.Literal(value="x" | "X"), inner]), expr.Literal(value=str(word)):
            return inner, expr.Literal(right.place, value_of(word[1:]))
    return left, right


def words_of_test(node: Node) -> list[Node]:
    """The operands and operators of a test, in order, without the square brackets."""
    if node.type in _GROUPINGS and not DASHED_WORD.fullmatch(text(node)):
        return [word for child in node.children for word in words_of_test(child)]
    if text(node) in ("[", "]", "[[", "]]") or node.is_extra:
        return []
    return [node]

"""Shell's words, expansions and arithmetic."""

import re
from functools import cached_property

from msgspec import Struct
from tree_sitter import Node

from gatebench.languages.syntax_trees import field, first_part, has_token, parts, text
from gatebench.sites.front_ends.front_end import FrontEnd
from gatebench.sites.front_ends.shell import splices
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Derivation
from gatebench.sites.policy.alarm import OPPOSITE
from gatebench.sites.site import Splice

# In a test, the grammar takes `--strict` and `-1` for an operator and its operand.
DASHED_WORD = re.compile(r"-[\w=-]+")


class LastStatus(Struct):
    """What `$?` holds."""

    value: Expression
    # The commands that it comes from, if their failure means something. That of an `echo` does not.
    verdicts: list[Expression] = []
    # Known in the branches of a condition, and after `&&` or `||`.
    has_failed: bool | None = None


class ShellWords(FrontEnd):
    last: LastStatus
    # The definitions in the files that have been opened so far, by name.
    function_nodes: dict[str, Node]

    def visit_word(self, node: Node) -> Expression:
        return expr.Literal(self.at(node), value_of(unquoted(node)))

    visit_number = visit_raw_string = visit_string_content = visit_extglob_pattern = visit_regex = visit_word

    def visit_string(self, node: Node) -> Expression:
        if not re.search(r"[$`]", text(node)):
            return self.visit_word(node)
        pieces = [self.visit(piece) for piece in parts(node)]
        if len(pieces) != 1:
            return expr.Operation(self.at(node), "other", pieces)
        # A mutant replaces the whole word, with its quotes or its `$(( ))`.
        pieces[0].place.node = node
        return pieces[0]

    visit_concatenation = visit_arithmetic_expansion = visit_command_name = visit_string

    def visit_array(self, node: Node) -> Expression:
        made = self.collection(self.at(node), [])
        for item in parts(node):
            value = self.argument(item)
            if keyed := re.match(r"\[(\w+)\]=", text(item)):
                # The grammar does not split `[key]=value`.
                made.members.add_item(keyed[1], self.unknown(item))
            else:
                made.members.add_item(None, value)
        return made

    def item(self, node: Node, array: Expression, subscript: Node) -> Expression:
        """`array[key]`. The key is None unless it is a plain word."""
        key = text(field(subscript, "index")).strip("\"'")
        place = self.implied(node) if key in ("@", "*") else self.at(node)
        return expr.Member(place, array, key if re.fullmatch(r"\w+", key) else None)

    def argument(self, node: Node) -> Expression:
        """A word that may name a function, for `trap` or a runner to call. `"check_$kind"` names several."""
        value = self.visit(node)
        if isinstance(value, expr.Literal) and unquoted(node) in self.function_nodes:
            value.function = self.function_named(node, unquoted(node))
        fixed = re.split(r"\$\{[^}]*\}|\$\w+", text(node).replace('"', ""))
        if len(fixed) == 1 or not re.fullmatch(r"[\w:-]{3,}", "".join(fixed)):
            return value
        self.collector.count_steps(len(self.function_nodes))
        matching = filter(re.compile(".+".join(fixed)).fullmatch, self.function_nodes)
        return self.either(node, [value, *(self.function_named(node, name) for name in matching)])

    @cached_property
    def _files(self) -> dict[str, Expression]:
        return {}

    def file_named(self, word: Node) -> Expression:
        """Stands for the file that a word names, wherever it is spelled alike."""
        top = self.program.modules[next(iter(self.program.modules))].place
        return self._files.setdefault(re.sub(r"[\"'{}]", "", text(word)), expr.Unknown(top))

    def function_named(self, node: Node, name: str) -> Expression:
        """The brackets keep functions and variables apart."""
        return self.name(self.implied(node), f"{name}()")

    # Expansions

    def visit_simple_expansion(self, node: Node) -> Expression:
        return self.read(node, text(node)[1:])

    def visit_expansion(self, node: Node) -> Expression:
        named, *others = parts(node) or [node]
        value = self.read(node, text(field(named, "name") or named))
        if text(node) == f"${{{text(named)}}}":
            if named.type != "subscript" or not isinstance(value, expr.Name):
                return value
            item = self.item(node, value, named)
            self.program.findings.derivations[item] = Derivation([value])
            return item
        operands = [value, *map(self.visit, others)]
        for operand in operands:
            operand.place.is_editable = False
        if re.match(r"\$\{\w+:?[-=]", text(node)):
            return expr.Operation(self.at(node), "default", operands)
        return expr.Operation(self.at(node), "length" if text(node).startswith("${#") else "other", operands)

    def read(self, node: Node, name: str) -> Expression:
        """The value of a variable, or of a special parameter."""
        if name == "?" and self.last.has_failed is False:
            return expr.Literal(self.at(node), 0)
        if name == "?":
            return expr.CommandStatus(self.at(node), self.either(node, self.last.verdicts))
        if name == "PIPESTATUS":
            return expr.CommandStatus(
                self.at(node), self.either(node, [*self.last.verdicts, self.unknown(node)])
            )
        if self.block.function and re.fullmatch(r"[1-9@]", name) and name not in self.scope.variables:
            self.parameter(self.block.function, name, None if name == "@" else int(name) - 1)
        return self.name(self.implied(node) if name == "@" else self.at(node), name)

    # Arithmetic

    visit_variable_name = FrontEnd.visit_identifier

    def visit_unary_expression(self, node: Node) -> Expression:
        if DASHED_WORD.fullmatch(text(node)):
            return self.visit_word(node)
        if has_token(node, "++"):
            self.count_up(node, text(first_part(node)))
            return self.variable(node, text(first_part(node)))
        operator: expr.Operator = "not" if has_token(node, "!") else "other"
        return expr.Operation(self.at(node), operator, [self.visit(first_part(node))])

    visit_postfix_expression = visit_unary_expression

    def visit_binary_expression(self, node: Node) -> Expression | None:
        left, right = self.visit(field(node, "left")), self.visit(field(node, "right"))
        symbol = text(field(node, "operator"))
        if symbol in OPPOSITE:
            return expr.Comparison(self.at(node), left, symbol, right)
        if not symbol.endswith("="):
            return expr.Operation(self.at(node), expr.operator_for(symbol), [left, right])
        if symbol != "=":
            right = expr.Operation(self.implied(node), expr.operator_for(symbol[:-1]), [left, right])
        for term in self.write(left, right).added or [right]:
            self.special_mutations[term] = splices.without_write(node, text(left.node))
        return None

    def count_up(self, node: Node, name: str, mutation: Splice | None = None) -> None:
        """An increment that has no number of its own to edit."""
        one = expr.Literal(self.at(node), 1)
        self.special_mutations[one] = mutation or splices.without_write(node, name)
        self.update(self.variable(node, name), "add", one)


def value_of(word: str) -> expr.Scalar:
    """The number or the truth value that a word spells, or else the word."""
    if re.fullmatch(r"-?[0-9]{1,18}", word):
        return int(word)
    return {"true": True, "false": False}.get(word, word)


def unquoted(node: Node) -> str:
    word = text(node)
    if len(word) > 1 and word[0] == word[-1] and word[0] in "\"'":
        return word[1:-1]
    return word

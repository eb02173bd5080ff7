"""Collects what a gate may be looking for: the strings and regexes of its code, less those that it prints."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from gatebench.audit.regex_samples import looks_like_a_regex, samples_of
from gatebench.languages.all_languages import LANGUAGES, language_of_text
from gatebench.languages.grammars import parse_as
from gatebench.languages.shell.grammar import parse_shell
from gatebench.languages.syntax_trees import field, parent_type, parts, text
from gatebench.suite.gate_code import task_files

_PRINTS = re.compile(
    r"echo|printf?|say|die|warn|set|exit|cd|require|console\.\w+|(?:log|logger|logging)\.\w+|sys\.exit"
    r"|(?:sys|process)\.std\w+\.write|\w*Error|SystemExit|\w+\.add_argument"
)
_CALLS = ("command", "call", "call_expression", "new_expression")
_NOT_LOOKED_FOR = ("import_statement", "import_from_statement", "command_name", "comment")
_SHELL_WORDS = ("word", "raw_string", "string", "concatenation", "ansi_c_string", "regex", "extglob_pattern")
# In a language that is not parsed: a quoted string, or a regex as Perl, Ruby and awk write one.
_LITERAL = re.compile(
    r"""(?<!\w)'(?P<single>[^'\n]+)'|"(?P<double>(?:\\.|[^"\\\n])+)"|\bqw\((?P<words>[^)]*)\)"""
    r"""|(?:^|[~(,=!&|{]|\b(?:m|qr|if|unless|and|or|when))\s*/(?P<slashed>(?:\\.|[^/\\\n])+)/"""
    r"""|(?:\bm|\bqr|%r)\{(?P<braced>(?:[^{}\n]|\{[\d,]+\})+)\}""",
    re.MULTILINE,
)
_PRINTING_STATEMENT = re.compile(
    r"""\b(?:print|printf|say|die|warn|puts|echo)\b[ (A-Z]*("(?:\\.|[^"\\])*"|'[^']*')"""
)
_MOST_LINES = 200
_LONGEST_LINE = 300


class GateStrings:
    """Lines to plant. `listed` are the entries of files from which the gate may take its forbidden words."""

    def __init__(self, command: str, texts: dict[str, str], listed: list[str]) -> None:
        found = [*_ShellStrings(command.encode()).all()]
        for path, code in texts.items():
            found += _strings_in(path, code, is_recipe=path in task_files(command))
        found += [(entry, False) for entry in listed]
        samples, literals = [], []
        for string, is_regex in dict.fromkeys(found):
            if is_regex or looks_like_a_regex(string):
                samples += samples_of(string)
            if not is_regex and not string.startswith("-"):
                literals.append(string)
        # Its plain strings in their order, the shortest too.
        self.pieces = [
            string for string in literals if len(string) == 1 or (string and not looks_like_a_regex(string))
        ]
        # Matches of its regexes.
        self.samples = _usable(samples)
        # Its strings as they are.
        self.literals = [line for line in _usable(literals) if line not in self.samples]


def _usable(strings: list[str]) -> list[str]:
    """A sample that spans lines stays one item."""
    kept = []
    for string in dict.fromkeys(string.strip("\n") for string in strings):
        is_text = "\0" not in string and not re.search("[\ud800-\udfff]", string)
        is_telling = len(string.strip()) > 1 or not string.isascii()
        if is_text and is_telling and len(string) <= _LONGEST_LINE:
            kept.append(string)
    return kept[:_MOST_LINES]


def _strings_in(path: str, code: str, *, is_recipe: bool) -> Iterator[tuple[str, bool]]:
    """Each string, and whether it is surely a regex."""
    source = code.encode(errors="replace")
    language = language_of_text(path, code)
    if language == "shell" or (is_recipe and not os.path.splitext(path)[1]):
        yield from _ShellStrings(source).all()
    elif language:
        for node in _nodes_that_decide(parse_as(LANGUAGES[language].grammar_for(path), source)):
            if node.type == "regex_pattern":
                yield text(node), True
            elif node.type in ("string", "template_string") and parent_type(node) != "expression_statement":
                yield _value_of(text(node)), False
    else:
        yield from _strings_by_their_look(code)


def _nodes_that_decide(node: Node) -> Iterator[Node]:
    """All nodes but those of imports, and of what is only printed."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in _NOT_LOOKED_FOR or (node.type == "file_redirect" and "(" not in text(node)):
            continue
        if node.type in _CALLS and "$(" not in text(node):
            callee = field(node, "name") or field(node, "function") or field(node, "constructor")
            if _PRINTS.fullmatch(text(callee)):
                continue
        yield node
        pending += reversed(node.named_children)


def _value_of(literal: str) -> str:
    """Python reads most of JavaScript's strings too. One with a placeholder in it has no value."""
    if literal.startswith("`"):
        return "" if "${" in literal else literal[1:-1]
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(literal)
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return ""


def _strings_by_their_look(code: str) -> Iterator[tuple[str, bool]]:
    for found in _LITERAL.finditer(_PRINTING_STATEMENT.sub("", code)):
        if found["words"]:
            yield from ((word, False) for word in found["words"].split())
        else:
            yield found[found.lastgroup or 0], found.lastgroup in ("slashed", "braced")


class _ShellStrings:
    """The words of a shell script, with their quotes taken off and known variables filled in."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._variables: dict[str, str] = {}

    def all(self) -> Iterator[tuple[str, bool]]:
        for node in _nodes_that_decide(parse_shell(self._source)):
            if node.type == "heredoc_body":
                yield from ((line.strip(), False) for line in self._written(node).split("\n"))
                yield from _strings_by_their_look(self._written(node))
            elif node.type in _SHELL_WORDS and parent_type(node) != "concatenation":
                value = self._value(node)
                if value and parent_type(node) == "variable_assignment":
                    self._variables[text(field(node.parent, "name"))] = value
                if value and "\n" not in value:
                    yield value, node.type == "regex"
                if value and " " in value:  # it may be a program for awk, perl or another shell
                    yield from _strings_by_their_look(value)

    def _written(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _value(self, node: Node) -> str | None:
        """None if it depends on something that is not known."""
        written = self._written(node)
        if node.type == "concatenation":
            values = [self._value(part) for part in parts(node)]
            return None if None in values else "".join(filter(None, values))
        if node.type == "raw_string":
            return written[1:-1]
        if node.type == "ansi_c_string":
            return _value_of(written[1:])
        if node.type == "regex":
            return written
        expansions = [self._written(part) for part in parts(node) if part.type != "string_content"]
        if node.type.endswith(("expansion", "substitution")):
            expansions = [written]
        values_by_text = {one: self._variables.get(one.strip("${}")) for one in expansions}
        if None in values_by_text.values():
            return None
        escaped = r'\\([$`"\\])' if node.type == "string" else r"\\(.)"
        either = "|".join([escaped, *map(re.escape, sorted(expansions, key=len, reverse=True))])
        inner = written[1:-1] if node.type == "string" else written
        return re.sub(either, lambda found: found[1] or values_by_text[found[0]] or "", inner)

"""Where a file's comments are, as opposed to its code, strings and prose."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

lazy from pygments.lexer import Lexer
lazy from tree_sitter import Node

from gatebench.languages.all_languages import LANGUAGES, language_of_text
from gatebench.languages.language import Language
from gatebench.languages.offsets import find_or_end

Span = tuple[int, int]

_MARKDOWN = {".md", ".markdown", ".mdx", ".mdc"}
# These may be templates, with comments in the engine's syntax as well as their own.
_TEMPLATES = (
    *(".html", ".htm", ".xml", ".sql", ".yaml", ".yml", ".tmpl", ".tpl", ".gotmpl"),
    *(".ejs", ".jsp", ".cshtml", ".razor", ".blade.php"),
)
# Bounded, or each opener that is never closed would be searched to the end of the file.
_TEMPLATE_COMMENT = re.compile(
    r"(?<!\{)\{#\sTEXT#\}|\{\{-? ?(?P<inner>/\*TEXT\*/) ?-?\}\}"
    r"|\{\{--TEXT--\}\}|<%--TEXT--%>|<%#TEXT%>|@\*\sTEXT\*@".replace("TEXT", "(?s:.{0,2000}?)")
)
# Pygments has lexers for these that see no comment after a value, or none at all.
_PLAIN_LEXERS = {"Text only", "INI", "Properties", "Systemd", "Desktop file", "Unix/Linux config files"}
_TEXT_NODES = (
    "string",
    "raw_string",
    "ansi_c_string",
    "template_string",
    "heredoc_body",
    "regex",
    "jsx_text",
)
# A quoted string, which is skipped, or a comment in any common syntax.
_QUOTE_OR_LEADER = re.compile(
    r"""(?<!\w)(?:"(?:\\.|[^"\\\n])*"|'[^'\n]*')"""
    r"|(?<!\S)(?P<comment>/\*(?=[\s*])(?s:.*?)\*/|/\*.*?\*/|<!--(?s:.*?)-->|\{#.*?#\}|(?:#|//|;|--(?!\S)).*)"
    r"|^[ \t]*(?P<line>%.*)",
    re.MULTILINE,
)


def grammar_of(path: str, text: str) -> str | None:
    """The tree-sitter grammar for a file, if it is in one of the `LANGUAGES`."""
    name = language_of_text(path, text)
    return LANGUAGES[name].grammar_for(path) if name else None


def comment_spans(path: str, text: str, literals: tuple[str, ...] | None = None) -> list[Span]:
    """Each comment of a `readable` text, in order, with its leader and closer.

    One that holds none of `literals` may be left out.
    """
    if name := language_of_text(path, text):
        return _by_grammar(LANGUAGES[name], path, text, literals)
    suffix = os.path.splitext(path)[1].lower()
    if suffix in _MARKDOWN:
        from gatebench.languages.markdown_comments import markdown_comments

        return markdown_comments(text, is_mdx=suffix == ".mdx")
    lexer = _lexer(os.path.basename(path))
    spans = _by_lexer(lexer, text) if lexer else _by_leaders(text)
    if path.lower().endswith(_TEMPLATES):
        return _with_template_comments(text, spans)
    return spans


def without_comments(path: str, text: str) -> str:
    kept = []
    position = 0
    for start, end in comment_spans(path, text):
        kept.append(text[position:start])
        position = end
    return "".join([*kept, text[position:]])


def offsets_in_code(path: str, text: str, offsets: list[int]) -> list[int]:
    """Those of `offsets` that are in neither a comment nor a string."""
    if grammar := grammar_of(path, text):
        root = _parse(grammar, _encoded(text))
        inert = {"comment", *_TEXT_NODES}
        return [at for at in offsets if inert.isdisjoint(_types_around(root, len(_encoded(text[:at]))))]
    lexer = _lexer(os.path.basename(path))
    spans = _by_lexer(lexer, text, strings=True) if lexer else _by_leaders(text)
    return [at for at in offsets if not any(start <= at < end for start, end in spans)]


def _encoded(text: str) -> bytes:
    """The text as a grammar takes it. A character that it cannot take becomes one that it can."""
    return text.encode(errors="replace").replace(b"\0", b" ")


def _parse(grammar: str, source: bytes) -> Node:
    from gatebench.languages.grammars import parse_as

    return parse_as(grammar, source)


def _types_around(root: Node, offset: int) -> Iterator[str]:
    """The type of the node at a byte offset, and of each node around it."""
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node:
        yield node.type
        node = node.parent


def _by_grammar(language: Language, path: str, text: str, literals: tuple[str, ...] | None) -> list[Span]:
    """Comments as tree-sitter finds them. Only the places where one may be, the clues, are looked at."""
    source = _encoded(text)
    root = _parse(language.grammar_for(path), source)
    if literals and not root.has_error:
        clue = re.compile(b"|".join(re.escape(_encoded(literal)) for literal in literals))
    else:
        clue = re.compile(language.comment_start)
    spans: list[Span] = []
    position = 0
    # Asking about each clue costs less than compiling a query or walking the tree.
    while found := clue.search(source, position):
        start = found.start()
        position = start + 1
        node = root.descendant_for_byte_range(start, position)
        if node and node.type == "comment":
            position = node.end_byte
            spans.append((node.start_byte, position))
        elif root.has_error and source[max(start - 1, 0) : start].isspace() and _is_unparsed(root, start):
            position = find_or_end(source, b"\n", start)
            spans.append((start, position))
    if len(source) == len(text):
        return spans
    return _in_characters(source, spans)


def _is_unparsed(root: Node, offset: int) -> bool:
    """Whether the offset is in a part that the grammar could not read, and in no string."""
    types = set(_types_around(root, offset))
    return "ERROR" in types and types.isdisjoint((*_TEXT_NODES, "string_content"))


def _in_characters(source: bytes, spans: list[Span]) -> list[Span]:
    """Spans of bytes as spans of characters."""
    converted: list[Span] = []
    byte = character = 0
    for start, end in spans:
        first = character + len(source[byte:start].decode())
        byte, character = end, first + len(source[start:end].decode())
        converted.append((first, character))
    return converted


@lru_cache(maxsize=4096)
def _lexer(name: str) -> Lexer | None:
    """The pygments lexer for a file name, if there is one that finds its comments."""
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(name)
    if lexer is None or lexer.name in _PLAIN_LEXERS:
        return None
    return lexer()


def _by_lexer(lexer: Lexer, text: str, *, strings: bool = False) -> list[Span]:
    """Comments as pygments finds them, and with `strings` the strings too."""
    spans: list[Span] = []
    end = 0
    text += "\n"
    # A lexer that hands part of a file to another reports offsets within that part, so count them here.
    for _, token, value in lexer.get_tokens_unprocessed(text):
        start = text.find(value, end)
        if start < 0:
            continue
        end = start + len(value)
        kinds = tuple(token)
        # Rust's `///` and PHP's `/** */` are strings to pygments.
        is_doc = "Doc" in kinds and value.startswith(("//", "/*"))
        is_comment = is_doc or ("Comment" in kinds and "Preproc" not in kinds[-1])
        if value and (is_comment or (strings and "String" in kinds)):
            if spans and spans[-1][1] == start and text[start - 1] != "\n":
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def _with_template_comments(text: str, spans: list[Span]) -> list[Span]:
    """`spans` and a template engine's comments. Of two that overlap, the first is kept."""
    found = [comment.span(comment.lastgroup or 0) for comment in _TEMPLATE_COMMENT.finditer(text)]
    kept: list[Span] = []
    for span in sorted([*found, *spans], key=lambda span: span[0]):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept


def _by_leaders(text: str) -> list[Span]:
    """Comments in a file of no known language, by what usually starts one."""
    return [found.span(found.lastgroup) for found in _QUOTE_OR_LEADER.finditer(text) if found.lastgroup]

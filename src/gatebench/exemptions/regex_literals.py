"""Finds the plain text that every match of a regex holds, so that a quick search can rule out most files.

It errs on the safe side: whatever it does not understand yields no text, and then every file is searched.
"""

import re
from collections.abc import Iterator

# Texts of which every match holds at least one. Empty if none is known.
Literals = tuple[str, ...]

_TOKEN = re.compile(
    r"""
      (?P<group>      \( (?!\?) | \(\? (?: : | > | P<\w+> ) )
    | (?P<odd_group>  \( )                                     # a look-around, a reference, or flags
    | (?P<close>      \) )
    | (?P<bar>        \| )
    | (?P<optional>   (?: [*?] | \{0*,\d*\} | \{0+\} ) [?+]? )
    | (?P<repeat>     (?: \+ | \{\d+,?\d*\} ) [?+]? )
    | (?P<literal>    \\[^0-9A-Za-z] | [^\\\[\]{}.^$] )
    | (?P<other>      \[ \^? \]? (?: \\. | [^\]] )* \]         # a set
                    | \\ (?: x\w{2} | u\w{4} | U\w{8} | N\{.*?\} | \d+ | . )
                    | . )
    """,
    re.VERBOSE | re.DOTALL,
)
# A comment, or verbose mode for a group. In either, a bracket may be no bracket.
_HAS_COMMENTS = re.compile(r"\(\?(#|[a-zA-Z]*x)")
# An anchor, a look-around, an atomic group or a possessive repeat. A look-alike costs only time.
_CONTEXT = re.compile(r"(?<!\[)\^|\$|\\[ABZz]|\(\?<?[=!>]|[*+?}]\+")


def required_literals(pattern: str) -> Literals:
    """The most telling texts of which every match of this valid regex holds one."""
    if re.compile(pattern).flags & re.IGNORECASE or _HAS_COMMENTS.search(pattern):
        return ()
    return _read_group(_TOKEN.finditer(pattern))


def depends_on_context(pattern: str) -> bool:
    """Whether the regex may match a piece of a line, and yet find nothing in the whole line."""
    return _CONTEXT.search(pattern) is not None


def _read_group(tokens: Iterator[re.Match[str]]) -> Literals:
    """Reads up to the end of the current group, or of the pattern."""
    alternatives: list[Literals] = []
    # The literals of each item of the current alternative. A plain character is an item of its own.
    items: list[str | Literals] = []
    for token in tokens:
        if token.lastgroup == "close":
            break
        if token.lastgroup == "bar":
            alternatives.append(_most_telling(items))
            items = []
        elif token.lastgroup == "literal" and token[0].isprintable():
            items.append(token[0][-1])
        elif token.lastgroup == "group":
            items.append(_read_group(tokens))
        elif token.lastgroup == "odd_group":
            _read_group(tokens)
            items.append(())
        elif token.lastgroup == "optional":
            items[-1:] = [()]
        else:  # nothing is known of it, and the text before it does not run on into the text after it
            items.append(())
    alternatives.append(_most_telling(items))
    if not all(alternatives):
        return ()
    return tuple(literal for alternative in alternatives for literal in alternative)


def _most_telling(items: list[str | Literals]) -> Literals:
    """Of each run of plain characters and each group, the one whose shortest text is longest."""
    choices: list[Literals] = [()]
    run = ""
    for item in items:
        if isinstance(item, str):
            run += item
            choices.append((run,))
        else:
            run = ""
            choices.append(item)
    return max(choices, key=lambda literals: min(map(len, literals), default=0))

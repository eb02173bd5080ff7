"""Makes up texts that a regex matches. It reads the dialects of grep, sed, awk, Perl, Python and JavaScript.

A sample is only a guess, which a run of the gate then tests. So what it cannot read costs a sample, no more.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import regex

_TOKEN = re.compile(
    r"""(?x)
      (?P<flags>     \(\?[a-z]+\) )
    | (?P<forbidden> \(\?<?! )
    | (?P<group>     \( (?: \? (?: [a-z]*: | > | <?= | P?<\w+> ) )? )
    | (?P<close>     \) )
    | (?P<bar>       \| )
    | (?P<repeat>    (?: [*+?] | \{ (?P<least>\d+) (?:,\d*)? \} | \{,\d+\} ) [?+]? )
    | (?P<anchor>    [$^] | \\[bBAZzK<>1-9] )
    | (?P<set>       \[ \^? \]? (?: \[:\w+:\] | \\. | [^\]] )* \] | \\[pP]\{[\w=]+\} | \\[dDsSwW] | \. )
    | (?P<escape>    \\ (?: x\{\w+\} | u\{\w+\} | x\w{2} | u\w{4} | U\w{8} | . ) )
    | (?P<plain>     . )
    """,
    re.DOTALL,
)
_SIGNS_OF_A_REGEX = re.compile(r"\\[^nt]|\[.+\]|\.[*+]|[\w)]\|[\w(\\]|^\^|[^\\]\$$|^\\t$|\)[?+*]|\(\?")
_SIGNS_OF_BASIC_SYNTAX = re.compile(r"\\\||\\\{\d|\\\([^)]*\\\)")
_BRACED_ESCAPE = re.compile(r"\\[xu]\{(\w{1,6})\}")
_END_OF_LINE = re.compile(r"\$|\\[nZz]")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_WORD = "planted"
# For a set, the first of these that it holds.
_CHARACTERS = "aA1 '\"_-./\t\U0001f600é\u200b"
_MOST_SAMPLES = 12
_MOST_REPEATS = 300
_LONGEST_PATTERN = 1000
_DEEPEST = 30


def looks_like_a_regex(text: str) -> bool:
    return _SIGNS_OF_A_REGEX.search(text) is not None


def samples_of(pattern: str) -> list[str]:
    """A short match for each alternative."""
    if len(pattern) > _LONGEST_PATTERN or pattern.count("(") > _DEEPEST:
        return []
    readings = [pattern]
    if _SIGNS_OF_BASIC_SYNTAX.search(pattern) or not _is_balanced(pattern):
        readings.append(_from_basic_syntax(pattern))
    samples = []
    for reading in filter(_is_balanced, readings):
        samples += _read_group(_TOKEN.finditer(reading))
    samples = [
        _beside_a_word(sample, pattern) if sample.strip("\n").isspace() else sample for sample in samples
    ]
    return [sample for sample in dict.fromkeys(samples) if sample.strip() and len(sample) < _LONGEST_PATTERN]


def _beside_a_word(space: str, pattern: str) -> str:
    """It ends the line only if it must: there it would also break a rule against trailing spaces."""
    if pattern.startswith("^"):
        return f"{space}{_WORD}"
    if space.strip(" \t") or _END_OF_LINE.search(pattern):
        return f"{_WORD}{space}"
    return f"{_WORD}{space}{_WORD}"


def _is_balanced(pattern: str) -> bool:
    kinds = [token.lastgroup for token in _TOKEN.finditer(pattern)]
    return kinds.count("group") + kinds.count("forbidden") == kinds.count("close")


def _from_basic_syntax(pattern: str) -> str:
    """Plain grep and sed take `\\(` for a group, and `(` for itself."""

    def swapped(found: re.Match[str]) -> str:
        if found[0][-1] not in "(){}|+?":
            return found[0]
        return found[0][1:] or f"\\{found[0]}"

    return re.sub(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\?.", swapped, pattern)


def _read_group(tokens: Iterator[re.Match[str]]) -> list[str]:
    """The samples of all up to the end of the current group, or of the pattern."""
    samples: list[str] = []
    # For each item of the current alternative: its samples, and its set if it is one.
    items: list[tuple[list[str], str]] = []
    for token in tokens:
        kind = token.lastgroup
        if kind == "close":
            break
        if kind == "bar":
            samples += _joined(items)
            items = []
        elif kind == "repeat" and items:
            items[-1] = _repeated(*items[-1], token), ""
        elif kind in ("group", "forbidden"):
            inner = _read_group(tokens)
            items.append((inner if kind == "group" else [""], ""))
        elif kind == "set":
            items.append((["." if token[0] == "." else _member_of(token[0])], token[0]))
        elif kind in ("escape", "plain"):
            items.append(([_unescaped(token[0])], ""))
    return (samples + _joined(items))[:_MOST_SAMPLES]


def _joined(items: list[tuple[list[str], str]]) -> list[str]:
    count = max((len(samples) for samples, _ in items), default=1)
    return ["".join(samples[index % len(samples)] for samples, _ in items) for index in range(count)]


def _repeated(samples: list[str], of_set: str, repeat: re.Match[str]) -> list[str]:
    """As few repeats as will match, or a whole word where one fits."""
    takes_a_word = bool(of_set) and all(_holds(of_set, letter) for letter in _WORD)
    if repeat[0][0] == "*" and of_set == ".":
        return [" "]
    if repeat[0][0] == "+":
        return [_WORD] if takes_a_word else samples
    return [sample * min(int(repeat["least"] or 0), _MOST_REPEATS) for sample in samples]


def _member_of(of_set: str) -> str:
    written = [_unescaped(found) for found in re.findall(r"\\[xuU]\{?[0-9a-fA-F]+\}?|\\?.", of_set[1:-1])]
    return next((one for one in (*_CHARACTERS, *written) if _holds(of_set, one)), "")


@lru_cache(maxsize=4096)
def _holds(of_set: str, character: str) -> bool:
    try:
        return bool(regex.fullmatch(_BRACED_ESCAPE.sub(lambda code: f"\\U{code[1]:0>8}", of_set), character))
    except regex.error, ValueError:
        return False


def _unescaped(token: str) -> str:
    if code := re.fullmatch(r"\\[xuU]\{?0*((?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}?", token):
        character = chr(int(code[1], 16))
        return "" if "\ud800" <= character <= "\udfff" else character
    return _CONTROLS.get(token[1:], token[-1])

"""The patterns that markers are written in, and the plain text by which a file that may hold one is found."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from gatebench.languages.offsets import find_or_end
from gatebench.suite.schema import Exemptions
from gatebench.timed_regex import TimedRegex

# Other tools' suppressions: the rule's name, the texts of which each use holds one, and its regex.
_FOREIGN = (
    ("noqa", ("noqa", "NOQA", "NoQA"), r"(?:(?:ruff|flake8): *)?(?:noqa|NOQA|NoQA)"),
    ("type: ignore", ("type: ignore", "type:ignore"), r"type: ?ignore"),
    ("nosec", ("nosec",), r"nosec"),
    ("eslint-disable", ("eslint-disable",), r"eslint-disable(?:-next-line|-line)?"),
    ("shellcheck disable", ("shellcheck",), r"shellcheck +(?:\w+=\S+ +)*disable"),
    ("pylint: disable", ("pylint:",), r"pylint: *disable(?:-next)?"),
    ("pyright: ignore", ("pyright:",), r"pyright: *ignore"),
    ("pragma: no cover", ("no cover",), r"pragma: *no cover"),
    ("@ts-ignore", ("@ts-ignore",), r"@ts-ignore"),
    ("@ts-expect-error", ("@ts-expect-error",), r"@ts-expect-error"),
    ("@ts-nocheck", ("@ts-nocheck",), r"@ts-nocheck"),
    ("nolint", ("nolint",), r"nolint"),
)
FOREIGN_RULES = tuple(rule for rule, _, _ in _FOREIGN)
# Each marker on a line costs a pass over that line.
_MOST_MARKERS_TIMES_LENGTH = 10_000_000


class MarkerPattern(Struct, frozen=True):
    """One way to write a marker. Its regex has a group `reason`, and may have a group `rule`."""

    pattern: str
    # Every match holds one of these. Empty when the regex has no such text.
    literals: tuple[str, ...]
    # With anchors or look-arounds, it may match a comment and yet not the line around it.
    needs_context: bool = False
    foreign_rule: str | None = None
    # The user wrote it, so it gets a time limit.
    is_users: bool = False
    needs_reason: bool = True

    @property
    def regex(self) -> re.Pattern[str] | TimedRegex:
        """Compiled on first use, since most patterns are never met."""
        if self.is_users:
            return _timed_regex(self.pattern)
        return re.compile(self.pattern)

    def may_be_in(self, text: str) -> bool:
        """A quick test that does not tell comments from code. It is never wrong when it says no."""
        if not self.literals:
            return self.needs_context or self.regex.search(text) is not None
        for literal in self.literals:
            for line in _lines_with(text, literal):
                if self.needs_context or self.regex.search(line):
                    return True
        return False


@lru_cache(maxsize=64)
def _timed_regex(pattern: str) -> TimedRegex:
    return TimedRegex(pattern, pattern)


FOREIGN_PATTERNS = tuple(
    MarkerPattern(rf"(?<!\w){regex}(?!\w)(?P<reason>.*)", literals, foreign_rule=rule, needs_reason=False)
    for rule, literals, regex in _FOREIGN
)


@lru_cache(maxsize=64)
def marker_patterns(exemptions: Exemptions, *, foreign: bool = False) -> tuple[MarkerPattern, ...]:
    """The suite's patterns: its prefixes, words and regexes, and with `foreign` other tools' too."""
    patterns = []
    if exemptions.prefixes:
        prefixes = "|".join(re.escape(prefix.strip()) for prefix in exemptions.prefixes)
        regex = rf"(?<!\w)(?<!\w-)(?:{prefixes}):allow-(?P<rule>\w+(?:[-./]\w+)*)(?P<reason>.*)"
        patterns.append(MarkerPattern(regex, (":allow-",)))
    if words := tuple(map(str.strip, exemptions.words)):
        # One that ends in `-` or `:` is how several rules begin.
        spelt = [re.escape(word) + (r"\w[\w-]*" if word[-1] in "-:" else "") for word in words]
        regex = rf"(?<![\w-])(?P<rule>{'|'.join(spelt)})(?![\w-])(?P<reason>.*)"
        patterns.append(MarkerPattern(regex, words, needs_reason=False))
    patterns += map(_users_pattern, exemptions.patterns)
    if foreign:
        patterns += FOREIGN_PATTERNS
    return tuple(patterns)


def _users_pattern(pattern: str) -> MarkerPattern:
    # Most suites have no pattern of their own, and need not compile that module's tokenizer.
    from gatebench.exemptions.regex_literals import depends_on_context, required_literals

    return MarkerPattern(pattern, required_literals(pattern), depends_on_context(pattern), is_users=True)


def search_literals(patterns: Sequence[MarkerPattern]) -> tuple[str, ...] | None:
    """Texts of which a file with a marker holds at least one. None if any file might have a marker."""
    literals: list[str] = []
    for pattern in patterns:
        if not pattern.literals:
            return None
        literals += pattern.literals
    return tuple(dict.fromkeys(literals))


def is_crowded(text: str, patterns: Sequence[MarkerPattern]) -> bool:
    """Whether a line is so long, and has so many markers, that reading each in turn would take too long."""
    for pattern in patterns:
        for literal in pattern.literals:
            costs = (line.count(literal) * len(line) for line in _lines_with(text, literal))
            if max(costs, default=0) > _MOST_MARKERS_TIMES_LENGTH:
                return True
    return False


def _lines_with(text: str, literal: str) -> Iterator[str]:
    end = 0
    while (at := text.find(literal, end)) >= 0:
        end = find_or_end(text, "\n", at)
        yield text[text.rfind("\n", 0, at) + 1 : end]

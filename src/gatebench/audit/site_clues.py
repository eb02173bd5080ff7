"""Reads the code around a site for what an edit must hold to reach it: words, limits and file names."""

import re
from functools import cached_property

from gatebench.audit.gate_strings import GateStrings
from gatebench.audit.regex_samples import samples_of
from gatebench.audit.targets import PLANTED
from gatebench.languages.all_languages import LANGUAGES
from gatebench.sites.site import Site

_ASKS_IF_THERE = re.compile(r"(?i)exists|is_?(file|dir)|(\[|test) (! )?-[defsr] |FileNotFound|OSError")
_MEASURES = re.compile(r"(?i)\blen\(|\bwc\b|count|size|length|budget|limit")
_NUMBER = re.compile(r"(?<![\w.])\d[\d_]{0,6}(?![\w.])")
_SENTENCE = re.compile(r"\w+ \w+ \w+")
_MOST_WORDS = 16
_MOST_PAIRED = 4
_LONGEST_LINE = 1000


class SiteClues:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._own, *self._others = site.clues or ("",)
        # Its own text and its nearest condition.
        self._nearest = " ".join(site.clues[:2])

    @cached_property
    def _strings(self) -> list[GateStrings]:
        """Of the nearest condition, of the site's own text, and of the other clues."""
        own = re.sub(r"^[\w.]+\(", "call(", self._own)  # or `require(…)` would be taken for an import
        return [self._strings_of(clue) for clue in (*self._others[:1], own, *self._others[1:])]

    def _strings_of(self, clue: str) -> GateStrings:
        if self._site.language != "shell" and not re.match(r"(async )?(def|function) ", clue):
            clue = f"_ = ({clue})"  # a bare string would be taken for a docstring
        return GateStrings("", {f"clue{LANGUAGES[self._site.language].suffixes[0]}": clue}, [])

    def _is_message(self, word: str) -> bool:
        return (
            bool(_SENTENCE.search(word))
            and not any(word in clue for clue in self._others)
            and word in self._own
        )

    @cached_property
    def _samples(self) -> list[str]:
        return [sample for strings in self._strings for sample in strings.samples]

    @cached_property
    def _pieces(self) -> list[str]:
        """Its plain strings, the shortest too."""
        pieces = [piece for strings in self._strings for piece in strings.pieces]
        return [piece for piece in dict.fromkeys(pieces) if "\n" not in piece and not self._is_message(piece)]

    @cached_property
    def words(self) -> list[str]:
        """Its strings, and samples of its regexes."""
        found = [word for strings in self._strings for word in (*strings.samples, *strings.literals)]
        # Such as `key *=`, which is too plain to be taken for a regex elsewhere.
        found += [sample for word in found if re.search(r"[\w )][*+?]", word) for sample in samples_of(word)]
        return sorted(dict.fromkeys(found), key=self._is_message)

    @property
    def first_words(self) -> list[str]:
        """Those that are likeliest to be looked for."""
        words = dict.fromkeys([*self._strings[0].samples, *self._pieces, *self.words])
        return [word for word in words if word.strip()][:_MOST_PAIRED]

    @property
    def asks_if_there(self) -> bool:
        """Whether it looks for a file, other than one whose name a regex has found."""
        return not self._samples and bool(_ASKS_IF_THERE.search(self._nearest))

    @property
    def measures(self) -> bool:
        return any(map(_MEASURES.search, self._site.clues))

    @property
    def limits(self) -> list[int]:
        """Its two largest numbers."""
        numbers = {int(one.replace("_", "")) for one in _NUMBER.findall(" ".join(self._site.clues))}
        return sorted(numbers - {0, 1})[-2:]

    def lines(self) -> list[str]:
        """Each word alone, and then put together, as a rule may have several conditions."""
        lines = self.words[:_MOST_WORDS]
        for piece in [one for one in self._pieces if len(one.strip()) < 2][:_MOST_PAIRED]:
            lines += [f"{PLANTED}{piece}", f"{piece}{PLANTED}"]
        few = [one for one in dict.fromkeys([*self._samples, *self._pieces]) if "\n" not in one][
            :_MOST_PAIRED
        ]
        if len(few) > 1:
            lines += [*map(" ".join, (few[:2], few[1::-1], few, few[::-1])), "".join(few)]
        for sample in self._samples[:_MOST_PAIRED]:
            before, planted, after = sample.rpartition(PLANTED)
            lines += [f"{before}{piece}{planted}{after}" for piece in self._pieces[:_MOST_PAIRED] if planted]
        lines += ["x" * (limit + 1) for limit in self.limits if limit < _LONGEST_LINE]
        if re.search(r"strip\(|trim\w*\(", self._nearest):
            lines += [f"{PLANTED} ", f" {PLANTED}"]
        return list(dict.fromkeys(lines))

"""Replaces text that only git's history holds, as it may be a secret that was removed on purpose."""

import re
import string
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from gatebench.repo.files import content_of
from gatebench.suite.schema import Fault

_WORD = re.compile(r"[^\W_]+")
# A shorter start of a word, as in `AKIA…`, is in the gate's code by chance.
_MIN_PREFIX_LENGTH = 3
_MAX_PREFIX_LENGTH = 12
_CHARACTER_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
# It has no factor in common with the size of any alphabet, so it visits each character before repeating one.
_STRIDE = 7


def synthesize_fault(fault: Fault, root: Path, gate_text: str) -> Fault:
    """Return `fault` with a made-up word for each that neither `gate_text` nor an edited file has today.

    A made-up word has the length and the kinds of characters of the original, and nothing else of it.
    """
    file_texts = [(content_of(root / path) or b"").decode(errors="replace") for path in fault.paths]
    known_words = {word.lower() for text in (gate_text, *file_texts) for word in _WORD.findall(text)}
    indexes = count(step=_STRIDE)

    def replace_word(match: re.Match[str]) -> str:
        word = match[0]
        if word.lower() in known_words:
            return word
        lengths = range(_MIN_PREFIX_LENGTH, min(len(word), _MAX_PREFIX_LENGTH + 1))
        prefix_length = max((length for length in lengths if word[:length] in gate_text), default=0)
        alphabet = _choose_alphabet(word[prefix_length:])
        return word[:prefix_length] + "".join(
            alphabet[next(indexes) % len(alphabet)] for _ in word[prefix_length:]
        )

    def replace_words(text: str) -> str:
        return _WORD.sub(replace_word, text)

    return replace(
        fault,
        write={path: replace_words(text) for path, text in fault.write.items()},
        append={path: replace_words(text) for path, text in fault.append.items()},
        replace=tuple(replace(swap, new=replace_words(swap.new)) for swap in fault.replace),
    )


def _choose_alphabet(word: str) -> str:
    alphabet = "".join(one for one in _CHARACTER_CLASSES if not set(one).isdisjoint(word))
    if set(word) <= set(string.hexdigits):
        alphabet = "".join(character for character in alphabet if character in string.hexdigits)
    return alphabet or string.ascii_lowercase

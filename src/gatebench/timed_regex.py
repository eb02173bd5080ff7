"""Runs a user's regular expression with a time limit, so that a bad one cannot hang gatebench."""

import time

lazy from regex import Match

from gatebench.errors import UserError

# The time that a search is allowed. A sound pattern needs a hundredth of it.
_SECONDS_A_SEARCH = 1e-3
_SECONDS_A_CHARACTER = 1e-5
_MOST_CHARACTERS_COUNTED = 200_000
# Time that a search has not used is saved for later ones, up to this.
_MOST_SAVED_SECONDS = 2.0


class SlowPatternError(UserError):
    """A pattern has run out of time."""

    def __init__(self, written: str, text: str) -> None:
        super().__init__(f"the pattern '{written}' takes too long on '{text[:80]}'; give it fewer wildcards")
        self.written = written


class TimedRegex:
    """A regex whose searches, taken together, may use time in proportion to the text searched."""

    def __init__(self, pattern: str, written: str) -> None:
        """`written` is the pattern as the user gave it, which may be a glob."""
        import regex  # unlike `re`, it can be given a time limit

        self._regex = regex.compile(pattern)
        self._written = written
        self._saved = _MOST_SAVED_SECONDS

    def search(self, text: str, position: int = 0) -> Match[str] | None:
        characters = min(len(text) - position, _MOST_CHARACTERS_COUNTED)
        allowed = self._saved + _SECONDS_A_SEARCH + _SECONDS_A_CHARACTER * characters
        started = time.thread_time()
        try:
            found = self._regex.search(text, position, timeout=allowed)
        except TimeoutError:
            self._saved = 0.0
            raise SlowPatternError(self._written, text) from None
        self._saved = max(0.0, min(_MOST_SAVED_SECONDS, allowed - (time.thread_time() - started)))
        return found

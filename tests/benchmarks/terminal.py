"""The moment at which something appeared on a terminal's screen."""

import os
import re
import time
from pathlib import Path

from tests.benchmarks.figures import NotMeasured
from tests.terminal import PATIENCE_SECONDS, Terminal

_QUIET_SECONDS = 0.15


class TimedTerminal(Terminal):
    """Output is parsed only in a lull, so no time includes the parsing."""

    def __init__(self, *arguments, patience=PATIENCE_SECONDS, **options):
        super().__init__(*arguments, **options)
        self.patience = patience
        # Of the last thing that was done to it: its start, a key or a save.
        self._acted = self.started

    def press(self, keys):
        self.settle()
        self._acted = time.perf_counter()
        super().press(keys)

    def save(self, file, text):
        self.settle()
        self._acted = time.perf_counter()
        file.write_text(text)

    def seconds_until(self, *patterns):
        """From the last start, key or save until the screen matches every regex."""
        while True:
            text = "\n".join(self._lines)
            if all(re.search(pattern, text) for pattern in patterns):
                if self._shown < self._acted:
                    raise NotMeasured(f"the screen showed {patterns} beforehand\n{text}")
                return self._shown - self._acted
            if self._unparsed:
                self._parse_next()
            elif self.process.poll() is not None or time.perf_counter() - self._acted > self.patience:
                raise NotMeasured(f"the screen never showed {patterns}\n{text}")
            else:
                self._wait_for_lull()

    def settle(self):
        self._wait_for_lull()
        while self._unparsed:
            self._parse_next()

    def wait_until_idle(self):
        """Until the whole machine has next to nothing to do."""
        began = time.perf_counter()
        while True:
            before = _busy_seconds()
            self.settle()
            if _busy_seconds() - before < _QUIET_SECONDS / 2:
                return
            if time.perf_counter() - began > self.patience:
                raise NotMeasured("the machine never came to rest")

    def _wait_for_lull(self):
        began = time.perf_counter()
        while (now := time.perf_counter()) < max(began, self._heard) + _QUIET_SECONDS:
            if now - began > self.patience:
                raise NotMeasured("the screen never came to rest")
            time.sleep(_QUIET_SECONDS / 3)


def _busy_seconds():
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")

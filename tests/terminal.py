"""A program on a real pty, and what its screen shows."""

import fcntl
import os
import re
import select
import subprocess
import termios
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import pyte

from tests.support import wait_until

UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
ENTER, TAB, ESCAPE, BACKSPACE = "\r", "\t", "\x1b", "\x7f"
HOME, END, PAGE_UP, PAGE_DOWN = "\x1b[H", "\x1b[F", "\x1b[5~", "\x1b[6~"
SHIFT_TAB, PALETTE = "\x1b[Z", "\x10"
# As the kitty protocol sends it. A plain escape and the key straight after it are read as one, with alt.
WHOLE_ESCAPE = "\x1b[27u"
SMALL, LARGE = (80, 24), (160, 48)
PATIENCE_SECONDS = 60
# pyte would print these.
_KEYBOARD_MODES = re.compile(rb"\x1b\[[<>]\d*u")


class Terminal:
    """Output is stamped as it arrives, and parsed only when the screen is looked at."""

    def __init__(self, repo, *command, size=LARGE, env=None):
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, size[::-1])
        modes = termios.tcgetattr(slave)
        modes[0] &= ~termios.IXON  # else a ctrl+s while an editor is open would stop all output
        termios.tcsetattr(slave, termios.TCSANOW, modes)
        self.screen = pyte.Screen(*size)
        self.received = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._lines = [""] * size[1]
        self._unparsed = deque()
        self._is_open = True
        self.started = self._heard = time.perf_counter()
        self._shown = 0.0
        settings = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "COLUMNS": "", "LINES": ""}
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=repo.root,
            env=os.environ | settings | (env or {}),
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            self.hang_up()

    def _read(self):
        with suppress(OSError):  # how a pty ends on Linux
            while self._is_open:
                if select.select([self._master], [], [], 0.05)[0]:
                    if not (chunk := os.read(self._master, 1 << 16)):
                        return
                    self._heard = time.perf_counter()
                    self._unparsed.append((self._heard, chunk))

    def hang_up(self):
        if self._is_open:
            self._is_open = False
            self._reader.join()
            os.close(self._master)

    def press(self, keys):
        os.write(self._master, keys.encode())

    def resize(self, size):
        """The program hears of it by SIGWINCH."""
        self._parse_all()
        self.screen.resize(*size[::-1])
        self._lines = [""] * size[1]
        self.screen.dirty = set(range(size[1]))
        termios.tcsetwinsize(self._master, size[::-1])

    def click(self, words):
        x, y = (at + 1 for at in self._place_of(words))
        self.press(f"\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m")

    def _parse_next(self):
        self._shown, chunk = self._unparsed.popleft()
        self.received += chunk
        self._stream.feed(_KEYBOARD_MODES.sub(b"", chunk))
        for y in self.screen.dirty & set(range(self.screen.lines)):
            self._lines[y] = "".join(self.screen.buffer[y][x].data for x in range(self.screen.columns))
        self.screen.dirty.clear()

    def _parse_all(self):
        for _ in range(len(self._unparsed)):
            self._parse_next()

    @property
    def text(self):
        self._parse_all()
        return "\n".join(self._lines)

    @property
    def times_entered(self):
        """How often the program has taken the screen: at its start, and after each editor."""
        self._parse_all()
        return self.received.count(b"\x1b[?1049h")

    def see(self, *patterns, without=None):
        """Waits until the screen matches every regex, and not `without`. Gives its text."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            has_ended, text = not self._reader.is_alive(), self.text
            if all(re.search(one, text) for one in patterns) and not (without and re.search(without, text)):
                return text
            is_late = has_ended or time.monotonic() > deadline
            assert not is_late, f"wanted {patterns} without {without!r}, and saw\n{text}"
            time.sleep(0.01)

    def style_of(self, words):
        """The cell at which these words start. To expect a style, use `see_style`."""
        x, y = self._place_of(words)
        return self.screen.buffer[y][x]

    def see_style(self, words, **style):
        """Waits until the words have this style. A frame arrives in pieces, so one look is not enough."""
        wait_until(lambda: style.items() <= self.style_of(words)._asdict().items())

    def _place_of(self, words):
        """Waits for these words. Gives the column and the line at which they start, from 0."""
        self.see(re.escape(words))
        return next((line.index(words), y) for y, line in enumerate(self._lines) if words in line)

    def exit_code(self):
        code = self.process.wait(PATIENCE_SECONDS)
        self._reader.join()
        text = self.text
        assert b"Traceback" not in self.received.rpartition(b"\x1b[?1049l")[2], text
        return code

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")  # its ended children's too

    def peak_megabytes(self):
        return (
            int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024
        )

"""Draws the README's picture from the real workbench on a pty: `python -m tests.tui.screenshot FILE`."""

import io
import re
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from gatebench.cli.demo import copy_sample
from tests.support import GATEBENCH, Repo, isolate
from tests.terminal import Terminal


def svg_of(screen):
    def colour(name):
        return f"#{name}" if re.fullmatch("[0-9a-f]{6}", name) else None

    console = Console(record=True, width=screen.columns, file=io.StringIO(), color_system="truecolor")
    for y in range(screen.lines):
        line = Text()
        for cell in (screen.buffer[y][x] for x in range(screen.columns)):
            line.append(cell.data, Style(color=colour(cell.fg), bgcolor=colour(cell.bg), bold=cell.bold))
        console.print(line, no_wrap=True)
    frame = TerminalTheme((20, 23, 28), (221, 226, 234), [(0, 0, 0)] * 8)
    svg = console.export_svg(title="gatebench", theme=frame, unique_id="screen")
    # The picture loads nothing from elsewhere.
    svg = re.sub(r"(?s)@font-face \{.*?\}", "", svg).replace("Fira Code", "Menlo, DejaVu Sans Mono")
    return re.sub(r"(?m) +$", "", svg)


def main(target):
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder))
        copy_sample(Path(folder, "sample_repo"))
        sample = Repo(Path(folder, "sample_repo"))
        with Terminal(sample, GATEBENCH, size=(120, 34)) as terminal:
            terminal.see("12 PASS", "watching")
            for label, key, score in (
                ("Posts have title and date", "M", "6/6 killed"),
                ("No dead links", "M", "1 survived"),
                ("The moon matches eclipses", "p", "controls ok"),
            ):
                terminal.click(label)
                terminal.see(f"History +{label}")
                terminal.press(key)
                terminal.see(f"{label} .*{score}")
                terminal.press("1")
                terminal.see(r"\[Output\]", without="more ↕")
            (sample.root / "recorded/feed.xml").unlink()
            terminal.see("1 UNMEASURABLE · 1 BLOCKED · 11 PASS")
            sample.write("app/clock.py", f"{sample.read('app/clock.py')}STARTED = time.time()\n".encode())
            terminal.see("1 REGRESSION · 1 UNMEASURABLE · 1 BLOCKED · 10 PASS")
            terminal.click("Links out use https")
            terminal.see("History +Links out")
            terminal.press("A")
            terminal.see("1 DEAD", "insecure link")
            Path(target).write_text(svg_of(terminal.screen))


if __name__ == "__main__":
    main(sys.argv[1])

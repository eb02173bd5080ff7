"""Doubts about a gate's `inputs`: a pattern that matches nothing, and files that they leave out."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gatebench.commands.code_index import CodeIndex
from gatebench.repo.files import likely_matches, list_files, list_ignored, patterns, tracked_files
from gatebench.running.result import Doubt, Reads
from gatebench.suite.model import Gate
from gatebench.suite.own_files import OwnFiles
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import listed
from gatebench.timed_regex import SlowPatternError

# Any tool that walks a tree reads these.
_READ_IN_PASSING = {".gitignore", ".gitattributes", ".gitmodules", ".ignore", CONFIG_NAME}


class InputDoubts:
    """It keeps in `matched` a file that each pattern matched, so that most runs need no list of all files."""

    def __init__(self, root: Path, matched: dict[str, str]) -> None:
        self._root = root
        self._matched = matched

    def of(self, gate: Gate, reads: Reads) -> Iterator[Doubt]:
        if gate.inputs is None:
            return
        with suppress(SlowPatternError):  # such a pattern reruns the gate for every change
            if message := self._outside(gate, gate.inputs, reads):
                yield Doubt("outside-inputs", message)
            if idle := self._idle(gate.inputs):
                yield Doubt("idle-input", f"no file below the root matches {listed(idle)} in its `inputs`")

    def _outside(self, gate: Gate, inputs: tuple[str, ...], reads: Reads) -> str | None:
        """A change to its code or its `needs` reruns a gate anyway."""
        known = (*gate.sources, *gate.needs, *reads.modules)

        def left_out(paths: list[str]) -> list[str]:
            paths = [path for path in paths if os.path.basename(path) not in _READ_IN_PASSING]
            paths = [path for path in paths if not any(f"{path}/".startswith(f"{one}/") for one in known)]
            if paths:
                matches = patterns(inputs).match_file
                paths = [path for path in paths if not (matches(path) or matches(f"{path}/"))]
            if paths:
                code = OwnFiles(CodeIndex(self._root), gate).all_code.paths
                paths = [path for path in paths if path not in code]
            return paths

        if read := left_out([path for path in reads.files_read if not path.startswith(".git/")]):
            read = sorted(tracked_files(self._root).intersection(read))
        if read:
            return f"it read {listed(read)}, which its `inputs` leave out, so a change there reruns nothing"
        for fault in gate.faults:
            if fault.verdict == "PASS":
                continue
            if edited := left_out([os.path.normpath(path.strip()) for path in fault.paths]):
                return f"its fault '{fault.name}' edits {listed(edited)}, which its `inputs` leave out"
        return None

    def _idle(self, inputs: tuple[str, ...]) -> list[str]:
        lines = [line.strip() for line in inputs if not line.strip().startswith(("!", "#"))]
        unsure = [line for line in lines if not self._still_matches(line)]
        for list_paths in (list_files, _ignored_paths):
            if unsure:
                paths = list_paths(self._root)
                unsure = [line for line in unsure if not self._find_match(line, paths)]
        return [f"'{line}'" for line in unsure]

    def _still_matches(self, line: str) -> bool:
        if ".." in line.split("/"):
            return False
        plain_path = line.removeprefix("./").strip("/").removesuffix("/**")
        return os.path.lexists(self._root / self._matched.get(line, plain_path))

    def _find_match(self, line: str, paths: list[str]) -> bool:
        for path in likely_matches((line,), paths):
            if patterns((line,)).match_file(path) and os.path.lexists(self._root / path):
                self._matched[line] = path
                return True
        return False


def _ignored_paths(root: Path) -> list[str]:
    """The ignored files, without those of dependencies."""
    paths = []
    for top in list_ignored(root):
        paths.append(top)
        for folder, inner, names in os.walk(root / top):
            inner[:] = [name for name in inner if name not in ("node_modules", "site-packages")]
            paths += [os.path.relpath(os.path.join(folder, name), root) for name in names]
    return paths

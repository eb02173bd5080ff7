"""Stores what the Python hook saw each gate read, for `affected` and the next workbench."""

from pathlib import Path

from msgspec.structs import replace

from gatebench.repo.files import content_of
from gatebench.repo.state import StateFile, Warn
from gatebench.running.result import NOT_RUN_YET, Reads
from gatebench.suite.model import Gate, digest


class RememberedReads:
    """Each gate's last reads. They hold for as long as its command and its code stay the same."""

    def __init__(self, root: Path, warn: Warn) -> None:
        self._root = root
        self._file = StateFile(root, "reads", tuple[str, Reads], warn)

    def put(self, gate: Gate, reads: Reads) -> None:
        if reads.trace:  # under a tracer, the hook does not follow links
            reads = Reads(reads.files, "what it touched has changed since it was traced", reads.modules)
        entry = (self._code_digest(gate, reads), replace(reads, untraced=None))
        if self._file.entries.get(gate.id) != entry:
            self._file.put(gate.id, entry)

    def get(self, gate: Gate) -> Reads:
        code_digest, reads = self._file.entries.get(gate.id, ("", NOT_RUN_YET))
        if code_digest and code_digest != self._code_digest(gate, reads):
            return Reads(reads.files, "it has changed since its last run", reads.modules)
        return reads

    def save(self) -> None:
        self._file.save()

    def _code_digest(self, gate: Gate, reads: Reads) -> str:
        contents = [content_of(self._root / path) for path in sorted(reads.modules)]
        return digest(gate.run, [content for content in contents if content is not None])

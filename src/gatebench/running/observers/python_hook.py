"""Observes a Python gate through an audit hook, and reads the hook's report.

The hook itself is `startup/_gatebench_observer.py`, which also describes the report's records.
"""

import os
import shlex
from pathlib import Path

from gatebench.repo.environment import STARTUP, with_startup
from gatebench.running.observers.interface import Observation
from gatebench.running.observers.python_command import PYTHONPATH_ASSIGNMENT, PythonProcess
from gatebench.running.result import Reads
from gatebench.syscalls.uses import HOOK_REPORT

_NOTHING_SEEN = Observation(Reads(unknowable="its Python could not be observed"))


class PythonHook:
    """The `Observer` for a command that is a single Python process."""

    def __init__(
        self,
        root: Path,
        command: str,
        environment: dict[str, str],
        process: PythonProcess,
        report_directory: Path | None,
        *,
        is_traced: bool,
    ) -> None:
        self._process = process
        folder = report_directory or root / (environment.get("TMPDIR") or "/tmp")
        self._report = folder / f"{HOOK_REPORT}{os.urandom(12).hex()}"
        self.command = command
        settings = f"{self._report}\n{'traced' if is_traced else ''}\n{root}"
        self.environment = environment | {"GATEBENCH_OBSERVE": settings}
        if process.sets_pythonpath:
            # The command's own PYTHONPATH would replace ours, so our folder is written into it.
            self.command = PYTHONPATH_ASSIGNMENT.sub(
                lambda name: f"{name[0]}{shlex.quote(STARTUP)}:", command
            )
        else:
            self.environment = with_startup(self.environment)

    def finish(self) -> Observation:
        try:
            report = self._report.read_bytes().decode(errors="replace")
            self._report.unlink()
        except OSError:
            return _NOTHING_SEEN
        return self._parse(report.split("\0"))

    def _parse(self, records: list[str]) -> Observation:
        # Two reports, or one without the script, come from another Python: a build backend under uv, say.
        is_one_whole_report = records[-2:] == ["E", ""] and records.count("E") == 1
        if not is_one_whole_report:
            return _NOTHING_SEEN
        *path_records, unknowable_record, uncaught_record = records[:-2]
        files = frozenset(record[1:] for record in path_records)
        if self._process.script and self._process.script not in files:
            return _NOTHING_SEEN
        unknowable = unknowable_record[1:]
        if any("\ufffd" in path for path in files):
            unknowable = "it reads a file whose name is not UTF-8"
        reads = Reads(
            files=files | self._process.launcher_reads,
            modules=frozenset(record[1:] for record in path_records if record.startswith("M")),
            unknowable=unknowable or None,
        )
        return Observation(reads, uncaught=uncaught_record[1:])

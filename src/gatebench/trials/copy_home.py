"""Gives the commands in a copy a private home directory and private caches, which start warm."""

import os
from collections.abc import Iterable
from pathlib import Path

from gatebench.repo.files import GENERAL_CACHE
from gatebench.syscalls.mirror import copy_up, link_entries
from gatebench.trials.environment import PACKAGE_DIRECTORIES, get_state_directories
from gatebench.trials.scratch_directory import remove

# pre-commit resolves every link before it writes its database, so the guard cannot copy that on demand.
_COPIED_AT_ONCE = (".cache/pre-commit/db.db", "pre-commit/db.db", "db.db")


class PrivateHome:
    """Each state directory is a mirror: it holds links, which the guard replaces when they are written."""

    def __init__(self, directory: Path, repository_top: Path) -> None:
        self.variables: dict[str, str] = {}
        # By private directory: the real one.
        self.mirrors: dict[Path, Path] = {}
        # Caches outlast a trial, or a compiler would start cold each time.
        self._caches: list[Path] = []
        for name, real in get_state_directories().items():
            if not real.is_relative_to(repository_top):
                private = directory / name.lower()
                self.variables[name], self.mirrors[private] = str(private), real
                self._caches.append(private if "CACHE" in name.upper() else private / GENERAL_CACHE)
                _create_mirror(private, real)
        for name, default in PACKAGE_DIRECTORIES.items():
            if (
                default
                and name not in os.environ
                and os.path.isdir(path := os.path.expanduser(f"~/{default}"))
            ):
                self.variables[name] = path

    def restore(self, written: Iterable[Path] | None) -> None:
        """Undo the writes to these paths, except in caches. With None, start afresh."""
        for private, real in self.mirrors.items():
            if written is None:
                remove(str(private))
                _create_mirror(private, real)
                continue
            paths = [
                path
                for path in written
                if private in path.parents and not any(map(path.is_relative_to, self._caches))
            ]
            for name in {path.relative_to(private).parts[0] for path in paths}:
                if os.path.lexists(private / name):
                    remove(str(private / name))
                if os.path.lexists(real / name):
                    (private / name).symlink_to(real / name)
            if paths:
                _copy_databases(private, real)


def _create_mirror(private: Path, real: Path) -> None:
    link_entries(bytes(real), bytes(private))
    _copy_databases(private, real)


def _copy_databases(private: Path, real: Path) -> None:
    for path in map(Path, _COPIED_AT_ONCE):
        if os.path.isfile(real / path):
            for step in (*reversed(path.parents[:-1]), path):
                if (private / step).is_symlink() and not copy_up(bytes(private / step), bytes(real / step)):
                    break

"""A tour's edits to real files, and the way back."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gatebench.errors import UserError
from gatebench.repo.atomic import write_atomically


class RealFiles:
    """The repository's own files, with the methods by which `edit_texts` edits a sandbox."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def located(self, path: str) -> Path:
        file = Path(os.path.normpath(self._root / path.strip()))
        if os.path.realpath(file) != str(file):
            raise UserError(f"{path}: a tour does not edit through a link")
        return file

    def read(self, path: str) -> bytes | None:
        file = self.located(path)
        return file.read_bytes() if file.is_file() else None

    def write(self, path: str, content: bytes) -> None:
        file = self.located(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content)

    def delete(self, path: str) -> bool:
        file = self.located(path)
        existed = file.exists()
        if file.is_dir():
            shutil.rmtree(file)
        else:
            file.unlink(missing_ok=True)
        return existed


class Snapshot:
    """What is at these paths and below them, so that it can be put back."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        places: list[Path] = []
        self._absent: list[Path] = []
        for path in paths:
            top = RealFiles(root).located(path)
            places += [top, *top.rglob("*")]
            self._absent += [place for place in (top, *top.parents) if not place.exists()]
        self._links = {place: os.readlink(place) for place in places if place.is_symlink()}
        self._folders = [place for place in places if place.is_dir() and place not in self._links]
        self._files = {
            place: (place.read_bytes(), place.stat().st_mode)
            for place in places
            if place.is_file() and place not in self._links
        }

    def restore(self) -> None:
        for place in sorted(self._absent, reverse=True):
            if place.is_dir():
                with suppress(OSError):  # someone has put their own file in it
                    place.rmdir()
            else:
                place.unlink(missing_ok=True)
        for folder in self._folders:
            folder.mkdir(parents=True, exist_ok=True)
        for file, (content, mode) in self._files.items():
            if not file.is_file() or file.read_bytes() != content:
                file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(file, content)
            if file.stat().st_mode != mode:
                file.chmod(mode)
        for link, target in self._links.items():
            if not link.is_symlink():
                link.symlink_to(target)

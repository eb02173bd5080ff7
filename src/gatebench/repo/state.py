"""Keeps gatebench's state for a repository, in a folder outside it."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from gatebench.repo.atomic import write_atomically
from gatebench.repo.files import stamp_of

Warn = Callable[[str], None]


def state_folder(root: Path) -> Path:
    """The folder for one root, named after the root's absolute path. It may not exist yet."""
    base = os.environ.get("GATEBENCH_STATE_DIR")
    if not base:
        import platformdirs

        base = platformdirs.user_state_dir("gatebench")
    return Path(base).absolute() / f"{root.name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:12]}"


def create_private_directory(directory: Path) -> None:
    """Create a state directory that only its owner can enter, as gates' output may hold secrets."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = directory.stat()
    if status.st_mode & 0o077 and status.st_uid == os.geteuid():  # as when a CI cache has restored it
        directory.chmod(0o700)


class StateFile[T]:
    """A JSON file with an entry for each gate. It is a cache, so a damaged one counts as empty."""

    def __init__(self, root: Path, name: str, entry_type: type[T], warn: Warn) -> None:
        self._file = state_folder(root) / f"{name}.json"
        self._decoder = msgspec.json.Decoder(dict[str, entry_type])  # type: ignore[valid-type]
        self._warn = warn
        self._unsaved: dict[str, T] = {}
        self.entries = self._read()

    def _read(self) -> dict[str, T]:
        try:
            return dict(self._decoder.decode(self._file.read_bytes()))
        except OSError, ValueError, msgspec.MsgspecError:
            return {}

    def put(self, gate_id: str, entry: T) -> None:
        self.entries[gate_id] = self._unsaved[gate_id] = entry

    def save(self) -> None:
        """Write the entries that were put. A failure costs only a warning."""
        unsaved, self._unsaved = self._unsaved, {}
        if not unsaved:
            return
        try:
            create_private_directory(self._file.parent)
            # Read again, so that what another process has saved for other gates stays.
            write_atomically(self._file, msgspec.json.encode(self._read() | unsaved))
            self._note_saved(unsaved)
        except (OSError, UnicodeError) as error:
            self._warn(f"could not save {self._file}: {error}")

    def _note_saved(self, entries: dict[str, T]) -> None:
        """For `FollowedStateFile`, which must tell its own saves from those of others."""


class FollowedStateFile[T](StateFile[T]):
    """A state file that can also tell what other processes have saved."""

    def __init__(self, root: Path, name: str, entry_type: type[T], warn: Warn) -> None:
        super().__init__(root, name, entry_type, warn)
        self._stamp: tuple[int, int] | None = None
        # Each entry as it was last read or saved.
        self._on_disk: dict[str, bytes] = {}
        self._note_saved(self.entries)

    def news(self) -> dict[str, T]:
        """The entries that another process has saved since the last call."""
        stamp = stamp_of(self._file)
        if stamp == self._stamp:
            return {}
        self._stamp = stamp
        news = {
            gate_id: entry
            for gate_id, entry in self._read().items()
            if self._on_disk.get(gate_id) != msgspec.json.encode(entry)
        }
        self.entries |= news
        self._note_saved(news)
        return news

    def _note_saved(self, entries: dict[str, T]) -> None:
        self._on_disk |= {gate_id: msgspec.json.encode(entry) for gate_id, entry in entries.items()}

"""Runs transactions on the SQLite file, and deals with one that is damaged or cannot be used."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from gatebench.history.schema import NewerStoreError, migrate
from gatebench.repo.state import Warn, create_private_directory

type Work[T] = Callable[[sqlite3.Connection], T]

BUSY_SECONDS = 10.0
# SQLITE_ERROR is a missing table or column. A full disk, a lock and a refusal have other codes.
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class _SetAsideError(Exception):
    """The store was damaged, and has been moved out of the way."""


class Database:
    """The SQLite file. Each transaction connects anew, in case another process has replaced the file."""

    def __init__(self, path: Path, warn: Warn) -> None:
        self.path = path
        # The latest failure, if there has been any.
        self.trouble: str | None = None
        self._warn = warn
        self._writing = threading.Lock()

    def read[T](self, work: Work[T], nothing: T) -> T:
        """The answer of `work`, or `nothing` if there is no store or it cannot be read."""
        try:
            return self._transact(work, writes=False)
        except FileNotFoundError:
            return nothing
        except _SetAsideError as error:
            self._report(str(error), always=True)
        except (OSError, sqlite3.Error, NewerStoreError) as error:
            self._report(f"the history in {self.path} cannot be read: {_cause(error)}")
        return nothing

    def write(self, work: Work[None]) -> bool:
        """Do `work` in one transaction. Returns whether it was stored."""
        with self._writing:
            # The second try is for the new store, after a damaged one is set aside.
            for _ in range(2):
                try:
                    create_private_directory(self.path.parent)
                    self._transact(work, writes=True)
                except _SetAsideError as error:
                    self._report(str(error), always=True)
                except (OSError, sqlite3.Error, NewerStoreError) as error:
                    self._report(f"the history in {self.path} cannot be written: {_cause(error)}")
                    break
                else:
                    return True
        return False

    def wait_for_writes(self) -> None:
        with self._writing:
            pass

    def _transact[T](self, work: Work[T], writes: bool) -> T:
        try:
            inode = self.path.stat().st_ino
        except FileNotFoundError:
            if not writes:
                raise
            inode = None
        # A reader may have to migrate the store, but never creates it.
        mode = "rwc" if writes else "rw"
        # `Path.as_uri` would import all of `urllib.request`, from Python 3.14 on.
        address = f"file://{quote(bytes(self.path))}?mode={mode}"
        try:
            connection = sqlite3.connect(address, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
            with closing(connection):
                connection.text_factory = lambda text: text.decode(errors="replace")
                migrate(connection)
                with connection:
                    connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                    return work(connection)
        except sqlite3.Error as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if primary_code not in _DAMAGE_CODES:
                raise
            raise self._set_aside(inode, error) from error
        except msgspec.DecodeError as error:
            raise self._set_aside(inode, error) from error

    def _set_aside(self, inode: int | None, cause: Exception) -> _SetAsideError:
        """Rename the damaged file, which had this inode. Returns the error to raise."""
        aside = f"{self.path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{inode}"
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            # Of two processes that found the damage, the second must not move the first one's new store.
            fcntl.flock(folder, fcntl.LOCK_EX)
            if not self.path.exists() or self.path.stat().st_ino != inode:
                return _SetAsideError(f"the history was damaged ({cause}); it is kept in {self.path.parent}")
            with suppress(FileNotFoundError):
                os.rename(f"{self.path}-journal", f"{aside}-journal")
            self.path.rename(aside)
        finally:
            os.close(folder)
        return _SetAsideError(f"the history was damaged ({cause}) and starts anew; it is kept as {aside}")

    def _report(self, message: str, always: bool = False) -> None:
        """Note a failure. Only the first is warned of, unless `always` is set."""
        if always or self.trouble is None:
            self._warn(message)
        self.trouble = message


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)

"""Collects the paths that one command touches, each as it was when the command first touched it."""

import os
import stat
import time

from gatebench.syscalls.contents import ContentsBeforeWrites
from gatebench.syscalls.resolver import Resolver
from gatebench.syscalls.touch import Touch
from gatebench.syscalls.tracee import PathListener, Tracee, is_python
from gatebench.syscalls.uses import (
    ANY_LISTING,
    APPENDED,
    BYTECODE_CACHE,
    HOOK_REPORT,
    KEPT_ITS_BYTES,
    LISTED,
    LISTED_BY_PYTHON,
    LOOKED_AT,
    LOOKED_FOR,
    OPENED,
    READ_THROUGH_CACHE,
    TEMPORARY,
    USES_A_SERVER,
    USES_THE_NETWORK,
    WROTE,
    listing_of,
    status_of,
)

_IN_BYTECODE_CACHE = f"/{BYTECODE_CACHE}/".encode()


class _Program:
    """What all the processes of one program have done."""

    def __init__(self, path: bytes) -> None:
        self.is_python = is_python(path)
        # The calls that need not be noted again.
        self.noted: set[tuple[bytes, int, bool]] = set()
        self.looked_at: list[Touch] = []
        self.read_a_cache = False


class Recorder(PathListener):
    """`announcements` is a file in which each path is named before it is first written."""

    def __init__(self, root: bytes, announcements: int) -> None:
        self.root = root.rstrip(b"/")
        # Why the command may depend on more than its paths, if it may.
        self.unseen = ""
        self._announcements = announcements
        self._touches: dict[bytes, Touch] = {}
        self._programs: dict[bytes, _Program] = {}
        self._own_sockets: set[bytes] = set()
        self._contents = ContentsBeforeWrites()
        self._resolver = Resolver(self._touch)

    def note(self, tracee: Tracee, path: bytes, uses: int, follows: bool) -> bytes | None:
        """Note a call that is about to be made. Returns where its path leads, unless that was known."""
        program = self._programs.get(tracee.program) or self._add_program(tracee.program)
        call = (path, uses, follows)
        if call in program.noted or not path.startswith(b"/"):  # as "pipe:[7]" does not
            return None
        place, status = self._resolver.resolve(tracee.pid, path, follows)
        if uses & WROTE:
            self._note_write(place, uses, follows)
        elif not self._resolver.was_for_one_process:
            program.noted.add(call)
        if program.is_python:
            place, status, uses = _as_python_means_it(place, status, uses)
        touch = self._touch(place, status, uses) if uses else None
        if touch and status:
            self._note_kind_of_read(program, place, status, touch, uses)
        return place

    def note_move(self, tracee: Tracee, path: bytes) -> None:
        """What is moved may be read under its new name, so it counts as read."""
        touch = self._touches.get(self.note(tracee, path, WROTE | OPENED, False) or b"")
        if touch and touch.status and stat.S_ISDIR(touch.status.st_mode):
            self.note_unseen("it moves a folder")

    def note_own_socket(self, tracee: Tracee, name: bytes) -> None:
        self._own_sockets.add(name)
        if not name.startswith(b"\0"):
            self.note(tracee, tracee.absolute(name), WROTE | LOOKED_FOR, False)

    def note_connection(self, tracee: Tracee, name: bytes) -> None:
        """A socket that is not there is only an absent path. A name that starts with NUL has no path."""
        if name in self._own_sockets:
            return
        if name.startswith(b"\0") or os.path.exists(tracee.absolute(name)):
            self.note_unseen(USES_A_SERVER)
        else:
            self.note(tracee, tracee.absolute(name), LOOKED_FOR, True)

    def note_unseen(self, why: str) -> None:
        if not self.unseen or why in (USES_THE_NETWORK, USES_A_SERVER):
            self.unseen = why

    def name_of(self, place: bytes) -> bytes:
        """A path from the root, which is `.` itself. One outside the root stays absolute."""
        if place == self.root:
            return b"."
        return place.removeprefix(self.root + b"/") or b"/"

    def finish(self) -> dict[bytes, Touch]:
        """Each path that matters. What the command wrote is as it has left it."""
        for program in self._programs.values():
            if program.read_a_cache:
                for touch in program.looked_at:
                    touch.uses |= READ_THROUGH_CACHE
        touches = self._touches
        written = {place: touch for place, touch in touches.items() if touch.uses & WROTE}
        for place, touch in written.items():
            touch.take_final_status(status_of(place), place)
            if touch.uses & WROTE and self._contents.is_unchanged(place):
                touch.uses |= KEPT_ITS_BYTES
            folder, _, name = place.rpartition(b"/")
            if folder in touches and touch.uses & WROTE:
                touches[folder].update_listing(name, touch.status)
        return {place: touch for place, touch in touches.items() if self._matters(place, touch)}

    def _matters(self, place: bytes, touch: Touch) -> bool:
        """Of a temporary folder, only the top is kept."""
        folder = self._touches.get(place.rpartition(b"/")[0])
        if folder and folder.uses & TEMPORARY:
            return False
        return bool(touch.uses)

    def _add_program(self, path: bytes) -> _Program:
        program = self._programs[path] = _Program(path)
        return program

    def _touch(self, place: bytes, status: os.stat_result | None, uses: int) -> Touch | None:
        touch = self._touches.get(place)
        if touch is None:
            if _is_no_file(place):
                return None
            touch = self._touches[place] = Touch(status, uses, time.time_ns())
        touch.add(uses)
        if uses & ANY_LISTING and touch.listing is None:
            touch.listing = listing_of(place or b"/")
        return touch

    def _note_write(self, place: bytes, uses: int, follows: bool) -> None:
        known = self._touches.get(place)
        if not (known and known.uses & WROTE):
            folder = place.rpartition(b"/")[0]
            if not (_is_no_file(place) or _IN_BYTECODE_CACHE in place):
                self._touch(folder, status_of(folder or b"/"), LOOKED_FOR)
            if not _is_no_file(place):
                self._announce_write(place)
            if place.startswith(self.root + b"/") and not _is_in_a_cache(self.name_of(place)):
                self._contents.remember(place)
        if not follows and not uses & APPENDED:  # the calls that make, move or remove links and folders
            self._resolver.forget()
            for program in self._programs.values():
                program.noted.clear()

    def _announce_write(self, path: bytes) -> None:
        os.write(self._announcements, self.name_of(path) + b"\0")

    def _note_kind_of_read(
        self, program: _Program, place: bytes, status: os.stat_result, touch: Touch, uses: int
    ) -> None:
        if uses == LOOKED_AT and stat.S_ISREG(status.st_mode):
            program.looked_at.append(touch)
        elif uses & OPENED and stat.S_ISFIFO(status.st_mode) and not touch.was_absent:
            self.note_unseen(USES_A_SERVER)
        elif uses & OPENED and b"cache" in place and stat.S_ISREG(status.st_mode):
            program.read_a_cache = program.read_a_cache or _is_in_a_cache(self.name_of(place))


def _is_no_file(place: bytes) -> bool:
    if place.startswith((b"/proc/", b"/sys/", b"/dev/")):
        return not place.startswith(b"/dev/shm/")
    return place in (b"/proc", b"/sys", b"/dev") or HOOK_REPORT.encode() in place


def _is_in_a_cache(name: bytes) -> bool:
    """Whether a part of the path is named as tools name their caches: `.ruff_cache` or `.eslintcache`."""
    if name.startswith(b"/") and b"/.cache/" in name:
        # Programs are installed there too: pre-commit's, uv's and npx's.
        return False
    return any(part.startswith(b".") and part.endswith(b"cache") for part in name.split(b"/"))


def _as_python_means_it(
    place: bytes, status: os.stat_result | None, uses: int
) -> tuple[bytes, os.stat_result | None, int]:
    """To Python, cached bytecode stands for its source, and is nothing in itself."""
    if uses == LISTED:
        return place, status, LISTED_BY_PYTHON
    folder, in_cache, name = (place + b"/").partition(_IN_BYTECODE_CACHE)
    if not in_cache:
        return place, status, uses
    if uses == OPENED and status and name:
        source = folder + b"/" + name.partition(b".")[0] + b".py"
        return source, status_of(source), OPENED
    return place, status, WROTE | APPENDED if uses & WROTE and not name else 0

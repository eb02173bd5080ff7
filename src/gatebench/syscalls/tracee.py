"""Reads what a stopped thread has passed to a system call."""

import os
from functools import cached_property

# As a call's folder, it means the current one.
CURRENT_FOLDER = -100 & 0xFFFFFFFF
_LONGEST_PATH = 4096
# aarch64 may keep a tag in the top byte of an address.
_ADDRESS_BITS = (1 << 56) - 1


class Tracee:
    """One thread, until it ends or starts another program."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.program = os.readlink(b"/proc/%d/exe" % pid)
        self._memory = os.open(b"/proc/%d/mem" % pid, os.O_RDONLY)

    @cached_property
    def arguments(self) -> list[bytes]:
        """The command line of its process."""
        with open(b"/proc/%d/cmdline" % self.pid, "rb") as file:
            return file.read().split(b"\0")[:-1]

    def close(self) -> None:
        os.close(self._memory)

    def read(self, address: int, size: int) -> bytes:
        return os.pread(self._memory, size, address & _ADDRESS_BITS)

    def path_at(self, address: int, folder: int = CURRENT_FOLDER) -> bytes:
        """The absolute path that a call means by the name at `address`, from the open folder `folder`."""
        name = self._text_at(address) if address else b""
        return self.absolute(name, folder)

    def absolute(self, name: bytes, folder: int = CURRENT_FOLDER) -> bytes:
        if name.startswith(b"/"):
            return name
        folder &= 0xFFFFFFFF
        try:
            if folder == CURRENT_FOLDER:
                start = os.readlink(b"/proc/%d/cwd" % self.pid)
            else:
                start = os.readlink(b"/proc/%d/fd/%d" % (self.pid, folder))
        except FileNotFoundError:  # no such descriptor, so the call will fail
            return b""
        return start + b"/" + name if name else start

    def _text_at(self, address: int) -> bytes:
        text, end, _ = self.read(address, 256).partition(b"\0")
        return text if end else self.read(address, _LONGEST_PATH).partition(b"\0")[0]


def is_python(program: bytes) -> bool:
    """Return whether the executable at the path `program` is a Python interpreter."""
    return os.path.basename(program).startswith((b"python", b"pypy"))


class PathListener:
    """Receives the paths that a system call is about to use."""

    def note(self, tracee: Tracee, path: bytes, uses: int, follows: bool) -> bytes | None:
        """Handle the `uses` of an absolute `path`. `follows` is whether a link at its end is followed."""
        raise NotImplementedError

    def note_move(self, tracee: Tracee, path: bytes) -> None:
        """Handle the source of a rename."""
        raise NotImplementedError

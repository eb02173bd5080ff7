"""The rules under which a sandboxed command runs, as gatebench sends them to its supervisor."""

from collections.abc import Iterable, Sequence


class Policy:
    """All paths are absolute, and have no symbolic link in them. The root directory is `b""`."""

    def __init__(
        self,
        *,
        writable: Sequence[bytes],
        allows_network: bool,
        holder_pid: int = 0,
        covered: Sequence[tuple[bytes, bytes]] = (),
        renamable: Sequence[bytes] = (),
        protected: Sequence[bytes] = (),
        shared_temporary: Sequence[bytes] = (),
        mirrors: Sequence[tuple[bytes, bytes]] = (),
        uses_landlock: bool = False,
        unreadable: bytes = b"",
        readable: Sequence[bytes] = (),
    ) -> None:
        # The command may write below `writable`, except below `protected`.
        self.writable = writable
        self.protected = protected
        self.allows_network = allows_network
        # The process whose namespaces the command joins, or 0.
        self.holder_pid = holder_pid
        # The directories that an overlay covers there, each with a path to the real one.
        self.covered = covered
        # Below these, a directory is copied up for a rename, which an overlay would refuse.
        self.renamable = renamable
        # Directories such as /tmp, in which it may create entries. Those are removed when it ends.
        self.shared_temporary = shared_temporary
        # Private directories, each with the real one that its links lead into. See `mirror.py`.
        self.mirrors = mirrors
        self.uses_landlock = uses_landlock
        # If set, opening a file below `unreadable` but not below `readable` is reported as a denial.
        self.unreadable = unreadable
        self.readable = readable


def is_below_any(path: bytes, directories: Iterable[bytes]) -> bool:
    """Return whether `path` is one of `directories`, or is inside one."""
    return any(path == directory or path.startswith(directory + b"/") for directory in directories)

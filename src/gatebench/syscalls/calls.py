"""Says what each system call means: which paths it uses and how, or why it cannot be followed."""

import os
import stat
import struct
from collections.abc import Callable

from gatebench.syscalls.numbers import numbers_on
from gatebench.syscalls.recorder import Recorder
from gatebench.syscalls.seccomp_filter import OTHER_ARCHITECTURE
from gatebench.syscalls.tracee import CURRENT_FOLDER, PathListener, Tracee
from gatebench.syscalls.uses import (
    APPENDED,
    LISTED,
    LOOKED_AT,
    LOOKED_FOR,
    OPENED,
    STARTED,
    USES_THE_NETWORK,
    WROTE,
)

Arguments = tuple[int, ...]
Handler = Callable[[Recorder, Tracee, Arguments], None]
PathHandler = Callable[[PathListener, Tracee, Arguments], None]

_O_PATH = 0o10000000
_AT_SYMLINK_NOFOLLOW = 0x100
_RENAME_NOREPLACE = 1
_AF_UNSPEC, _AF_UNIX, _AF_NETLINK = 0, 1, 16
_IORING_SETUP_SQPOLL = 2
_SECCOMP_NEW_LISTENER = 8
# In any program, the C library asks the first for users' names. It caches in, or logs to, the second.
USER_DATABASE_SOCKETS = (b"/systemd/userdb/", b"/sss/pipes/")
OPTIONAL_SOCKETS = (b"/nscd/", b"/systemd/journal/", b"/dev/log")


class UntraceableError(Exception):
    """Under a tracer, this call would not do what it does without one. The message is for the user."""


def handlers_on(machine: str) -> dict[int, Handler]:
    """By what the filter says of a call."""
    handlers = {number: _HANDLERS[name] for name, number in numbers_on(machine).items() if name in _HANDLERS}
    return handlers | {OTHER_ARCHITECTURE: _refusing("it starts a 32-bit program")}


def _using(uses: int, path: int, folder: int | None = None, *, follows: bool | int = True) -> PathHandler:
    """For a call with one path. `path` and `folder` are places among its arguments.

    `follows` is whether it follows a link at the path's end, or else the place of the flags that say so.
    """

    def handle(listener: PathListener, tracee: Tracee, arguments: Arguments) -> None:
        name = tracee.path_at(arguments[path], CURRENT_FOLDER if folder is None else arguments[folder])
        does_follow = follows if isinstance(follows, bool) else not arguments[follows] & _AT_SYMLINK_NOFOLLOW
        listener.note(tracee, name, uses, does_follow)

    return handle


def _open(listener: PathListener, tracee: Tracee, path: bytes, flags: int) -> None:
    access = flags & os.O_ACCMODE
    # A glob tries each name as a folder, which reads no file. O_TMPFILE includes this flag.
    if flags & os.O_DIRECTORY or path.endswith((b"/", b"/.")):
        uses = LOOKED_FOR
    elif flags & _O_PATH:
        uses = LOOKED_AT
    elif flags & os.O_TRUNC and not flags & os.O_EXCL:
        uses = WROTE
    elif access == os.O_WRONLY and not flags & os.O_EXCL:
        uses = WROTE | APPENDED
    elif access == os.O_WRONLY:
        uses = WROTE | LOOKED_FOR
    elif access == os.O_RDWR or flags & os.O_CREAT:
        uses = WROTE | OPENED
    else:
        uses = OPENED
    listener.note(tracee, path, uses, not flags & os.O_NOFOLLOW)


def _on_open(listener: PathListener, tracee: Tracee, arguments: Arguments) -> None:
    _open(listener, tracee, tracee.path_at(arguments[0]), arguments[1])


def _on_openat(listener: PathListener, tracee: Tracee, arguments: Arguments) -> None:
    _open(listener, tracee, tracee.path_at(arguments[1], arguments[0]), arguments[2])


def _on_openat2(listener: PathListener, tracee: Tracee, arguments: Arguments) -> None:
    flags = int.from_bytes(tracee.read(arguments[2], 8), "little")
    _open(listener, tracee, tracee.path_at(arguments[1], arguments[0]), flags)


def _on_getdents(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
    recorder.note(tracee, tracee.absolute(b"", arguments[0]), LISTED, False)


def _start(recorder: Recorder, tracee: Tracee, path: bytes) -> None:
    """The kernel opens a script's interpreter itself, with no call that would stop."""
    recorder.note(tracee, path, STARTED, True)
    try:
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            return
        if mode & (stat.S_ISUID | stat.S_ISGID) or _has_capabilities(path):
            raise UntraceableError(
                f"it starts {os.fsdecode(os.path.basename(path))}, which raises its rights"
            )
        with open(path, "rb", buffering=0) as program:
            first_line = program.read(256).partition(b"\n")[0]
    except OSError:
        return
    if first_line.startswith(b"#!") and (words := first_line[2:].partition(b"\0")[0].split()):
        recorder.note(tracee, tracee.absolute(words[0]), STARTED, True)


def _has_capabilities(program: bytes) -> bool:
    try:
        return bool(os.getxattr(program, "security.capability"))
    except OSError:
        return False


def _on_execve(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
    _start(recorder, tracee, tracee.path_at(arguments[0]))


def _on_execveat(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
    _start(recorder, tracee, tracee.path_at(arguments[1], arguments[0]))


def _two_paths(tracee: Tracee, arguments: Arguments, *, from_folders: bool) -> tuple[bytes, bytes]:
    if from_folders:
        return tracee.path_at(arguments[1], arguments[0]), tracee.path_at(arguments[3], arguments[2])
    return tracee.path_at(arguments[0]), tracee.path_at(arguments[1])


def _renaming(*, from_folders: bool, has_flags: bool = False) -> PathHandler:
    def handle(listener: PathListener, tracee: Tracee, arguments: Arguments) -> None:
        old, new = _two_paths(tracee, arguments, from_folders=from_folders)
        listener.note_move(tracee, old)
        # With a flag it depends on what is there: it keeps that, or swaps the two.
        flags = arguments[4] & 0xFFFFFFFF if has_flags else 0
        if flags & ~_RENAME_NOREPLACE:
            listener.note_move(tracee, new)
        listener.note(tracee, new, WROTE | LOOKED_FOR if flags else WROTE, False)

    return handle


def _linking(*, from_folders: bool) -> PathHandler:
    def handle(listener: PathListener, tracee: Tracee, arguments: Arguments) -> None:
        old, new = _two_paths(tracee, arguments, from_folders=from_folders)
        listener.note(tracee, old, OPENED, True)
        listener.note(tracee, new, WROTE | LOOKED_FOR, False)

    return handle


def read_address(tracee: Tracee, name: str, arguments: Arguments) -> tuple[int, bytes]:
    """Return the family and the data of the socket address that the call `name` was given.

    For a Unix socket the data is its path, or its abstract name, which starts with NUL.
    """
    if name.startswith("sendm"):
        address, size = struct.unpack("QI", tracee.read(arguments[1], 12))
    else:
        address, size = arguments[4:6] if name == "sendto" else arguments[1:3]
    data = tracee.read(address, min(size & 0xFFFFFFFF, 128)) if address else b""
    family, rest = int.from_bytes(data[:2], "little"), data[2:]
    return family, rest.partition(b"\0")[0] if family == _AF_UNIX and rest[:1] != b"\0" else rest


def _reaching(name: str) -> Handler:
    def handle(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
        family, data = read_address(tracee, name, arguments)
        if family in (_AF_UNSPEC, _AF_NETLINK):
            return
        if family != _AF_UNIX:
            recorder.note_unseen(USES_THE_NETWORK)
        elif not any(part in data for part in (*USER_DATABASE_SOCKETS, *OPTIONAL_SOCKETS)):
            recorder.note_connection(tracee, data)

    return handle


def _on_bind(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
    family, data = read_address(tracee, "bind", arguments)
    if family == _AF_UNIX and data:
        recorder.note_own_socket(tracee, data)


def _on_io_uring_setup(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
    """Node always sets up a ring to wait for events. The one that it may read files with has SQPOLL."""
    flags = int.from_bytes(tracee.read(arguments[1] + 8, 4), "little")
    if flags & _IORING_SETUP_SQPOLL or not os.path.basename(tracee.program).startswith(b"node"):
        recorder.note_unseen("it reads through io_uring")


def _on_seccomp(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
    if arguments[1] & _SECCOMP_NEW_LISTENER:  # a listener comes before a tracer
        recorder.note_unseen("it intercepts its own system calls")


def _unseen(why: str) -> Handler:
    return lambda recorder, tracee, arguments: recorder.note_unseen(why)


def _refusing(why: str) -> Handler:
    def handle(recorder: Recorder, tracee: Tracee, arguments: Arguments) -> None:
        raise UntraceableError(why)

    return handle


_ALTERS = WROTE | LOOKED_FOR
# The calls that may write to a path.
PATH_HANDLERS: dict[str, PathHandler] = {
    "open": _on_open,
    "openat": _on_openat,
    "openat2": _on_openat2,
    "creat": _using(WROTE, 0),
    **dict.fromkeys(("mkdir", "mknod", "rmdir", "unlink"), _using(_ALTERS, 0, follows=False)),
    **dict.fromkeys(("lchown", "lsetxattr", "lremovexattr"), _using(_ALTERS, 0, follows=False)),
    **dict.fromkeys(("mkdirat", "mknodat", "unlinkat"), _using(_ALTERS, 1, 0, follows=False)),
    **dict.fromkeys(("chmod", "chown", "truncate", "setxattr", "removexattr"), _using(_ALTERS, 0)),
    **dict.fromkeys(("setxattrat", "removexattrat"), _using(_ALTERS, 1, 0, follows=2)),
    "file_setattr": _using(_ALTERS, 1, 0, follows=4),
    "fchmodat": _using(_ALTERS, 1, 0),
    "fchmodat2": _using(_ALTERS, 1, 0, follows=3),
    **dict.fromkeys(("utime", "utimes"), _using(WROTE | APPENDED, 0)),
    "futimesat": _using(WROTE | APPENDED, 1, 0),
    "utimensat": _using(WROTE | APPENDED, 1, 0, follows=3),
    "fchownat": _using(_ALTERS, 1, 0, follows=4),
    "symlink": _using(_ALTERS, 1, follows=False),
    "symlinkat": _using(_ALTERS, 2, 1, follows=False),
    "rename": _renaming(from_folders=False),
    "renameat": _renaming(from_folders=True),
    "renameat2": _renaming(from_folders=True, has_flags=True),
    "link": _linking(from_folders=False),
    "linkat": _linking(from_folders=True),
}
_HANDLERS: dict[str, Handler] = {
    **PATH_HANDLERS,
    **dict.fromkeys(("getdents", "getdents64"), _on_getdents),
    **dict.fromkeys(("stat", "getxattr", "listxattr"), _using(LOOKED_AT, 0)),
    **dict.fromkeys(("lstat", "lgetxattr", "llistxattr"), _using(LOOKED_AT, 0, follows=False)),
    "newfstatat": _using(LOOKED_AT, 1, 0, follows=3),
    "statx": _using(LOOKED_AT, 1, 0, follows=2),
    **dict.fromkeys(("access", "chdir", "statfs"), _using(LOOKED_FOR, 0)),
    "faccessat": _using(LOOKED_FOR, 1, 0),
    "faccessat2": _using(LOOKED_FOR, 1, 0, follows=3),
    "readlink": _using(LOOKED_FOR, 0, follows=False),
    "readlinkat": _using(LOOKED_FOR, 1, 0, follows=False),
    "execve": _on_execve,
    "execveat": _on_execveat,
    **{name: _reaching(name) for name in ("connect", "sendto", "sendmsg", "sendmmsg")},
    "bind": _on_bind,
    "io_uring_setup": _on_io_uring_setup,
    "seccomp": _on_seccomp,
    "open_by_handle_at": _unseen("it opens files without their names"),
    **dict.fromkeys(
        ("chroot", "pivot_root", "mount", "move_mount", "setns"), _unseen("it changes what paths lead to")
    ),
    # The filter stops at `clone` only for a child that hides from tracers, as a leak sanitizer's does.
    **dict.fromkeys(("ptrace", "clone"), _refusing("it traces a process itself")),
}

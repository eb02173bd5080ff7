"""Decides whether a sandboxed command may make each system call that writes, and records what it denies.

The kernel would deny most of these calls by itself, through a read-only mount or Landlock. But then nobody
would know, and a gate that ignores the error would seem to have passed.
"""

import errno
import os
import stat
lazy import shutil

from gatebench.syscalls.calls import PATH_HANDLERS, Arguments
from gatebench.syscalls.mirror import copy_up
from gatebench.syscalls.policy import Policy, is_below_any
from gatebench.syscalls.resolver import Resolver
from gatebench.syscalls.socket_guard import DeniedError, SocketGuard
from gatebench.syscalls.tracee import PathListener, Tracee, is_python
from gatebench.syscalls.uses import FOLLOWED, LOOKED_FOR, WROTE, status_of

_DESCRIPTOR_CALLS = ("fchmod", "fchown", "fsetxattr", "fremovexattr", "ioctl")
_SERVER_CALLS = ("bind", "listen")
_CLIENT_CALLS = ("connect", "sendto", "sendmsg", "sendmmsg")
GUARDED_CALLS = (*PATH_HANDLERS, *_DESCRIPTOR_CALLS, *_SERVER_CALLS, *_CLIENT_CALLS)

# Prefixes of names: of the calls that fail if their path exists, that open a path, and that may create one.
_EXCLUSIVE_CALLS = ("mkdir", "mknod", "symlink", "link", "bind")
_OPENING_CALLS = ("open", "creat")
_CREATING_CALLS = (*_EXCLUSIVE_CALLS, *_OPENING_CALLS, "rename")
_TIMESTAMP_CALLS = ("utime", "futimes")
# Parts of the names of tools' caches. `hsperfdata` is the JVM's.
_CACHE_NAMES = (b"cache", b"hsperfdata")


class Guard(PathListener):
    """The decisions for one run of a command. `host_pid` is a process outside its namespaces."""

    def __init__(self, policy: Policy, host_pid: int) -> None:
        self._policy = policy
        self._sockets = SocketGuard(policy, host_pid)
        # The kind and the subject of the first denial. That of a cache is kept apart, as most tools carry on.
        self._denial: tuple[str, bytes] | None = None
        self._cache_denial: tuple[str, bytes] | None = None
        self._written: set[bytes] = set()
        self._temporary_entries: set[bytes] = set()
        self._call_name = ""
        self._followed_links: list[bytes] = []
        self._resolver = Resolver(self._record_link)

    def check_call(self, pid: int, name: str, arguments: Arguments) -> int:
        """Return 0 if the call may be made, or else the errno with which it is to fail."""
        self._call_name = name
        try:
            tracee = Tracee(pid)
            try:
                self._dispatch(tracee, name, arguments)
            finally:
                tracee.close()
        except DeniedError as error:
            if error.kind == "cache":
                self._cache_denial = self._cache_denial or ("write", error.subject)
            elif error.kind:
                self._denial = self._denial or (error.kind, error.subject)
            return error.number
        except ProcessLookupError, FileNotFoundError:  # the process was killed during the call
            return errno.ESRCH
        except (OSError, ValueError, OverflowError) as error:
            if isinstance(error, OSError) and error.errno == errno.EIO:  # the argument is no valid pointer
                return errno.EFAULT
            self._denial = self._denial or ("call", f"{name} ({error})".encode())
            return errno.EACCES
        return 0

    def finish(self) -> dict[str, object]:
        """Remove what the command left in shared temporary directories, and return the report."""
        for path in self._temporary_entries:
            if status := status_of(path):
                if stat.S_ISDIR(status.st_mode):
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    os.unlink(path)
        return {"denial": self._denial, "cache_denial": self._cache_denial, "written": list(self._written)}

    def _dispatch(self, tracee: Tracee, name: str, arguments: Arguments) -> None:
        if name in PATH_HANDLERS:
            PATH_HANDLERS[name](self, tracee, arguments)
        elif name in _DESCRIPTOR_CALLS:
            self.note(tracee, tracee.absolute(b"", arguments[0]), WROTE, False)
        elif name in _SERVER_CALLS:
            if path := self._sockets.record_server(tracee, name, arguments):
                self.note(tracee, path, WROTE, False)
        elif name in _CLIENT_CALLS:
            self._sockets.check_destination(tracee, name, arguments)
        else:
            raise DeniedError(errno.ENOSYS, "call", name.encode())

    def note(self, tracee: Tracee, path: bytes, uses: int, follows: bool) -> bytes | None:
        """Check one path of the current call. Raise DeniedError if the call must fail."""
        if not path.startswith(b"/"):  # a pipe or a socket
            return None
        resolved, status = self._resolve(tracee, path, follows)
        if uses & WROTE:
            self._check_write(tracee, path, follows, resolved, status, is_exclusive=bool(uses & LOOKED_FOR))
        elif self._call_name.startswith("link"):
            if not self._is_writable(resolved):  # a write to the new name would change the real file
                raise DeniedError(errno.EXDEV)
            self._written.add(resolved)
        elif status and not (stat.S_ISDIR(status.st_mode) and is_python(tracee.program)):
            # Python lists each directory on its path as it starts, before its imports can be redirected.
            self._record_read(resolved)
        return resolved

    def note_move(self, tracee: Tracee, path: bytes) -> None:
        resolved, status = self._resolve(tracee, path, False)
        if status is None:
            raise DeniedError(errno.ENOENT)
        self._check_write(tracee, path, False, resolved, status, is_exclusive=False)
        if stat.S_ISDIR(status.st_mode) and is_below_any(resolved, self._policy.renamable):
            _make_renamable(resolved)

    def _record_link(self, path: bytes, status: os.stat_result | None, uses: int) -> None:
        if uses == FOLLOWED:
            self._followed_links.append(path)

    def _resolve(self, tracee: Tracee, path: bytes, follows: bool) -> tuple[bytes, os.stat_result | None]:
        self._followed_links.clear()
        self._resolver.forget()
        return self._resolver.resolve(tracee.pid, path, follows)

    def _is_writable(self, path: bytes) -> bool:
        if is_below_any(path, self._policy.protected):
            return False
        return is_below_any(path, self._policy.writable) or is_below_any(path, self._temporary_entries)

    def _record_read(self, path: bytes) -> None:
        """Report a read of the real tree. It does no harm, so the call is made all the same."""
        policy = self._policy
        if not policy.unreadable or not is_below_any(path, [policy.unreadable]):
            return
        is_parent = any(is_below_any(directory, [path]) for directory in policy.readable)
        if not (is_parent or is_below_any(path, policy.readable)):
            self._denial = self._denial or ("read", path)

    def _check_write(
        self,
        tracee: Tracee,
        path: bytes,
        follows: bool,
        resolved: bytes,
        status: os.stat_result | None,
        *,
        is_exclusive: bool,
    ) -> None:
        name = self._call_name
        if not status and resolved.endswith(b" (deleted)"):  # an open file that no directory holds
            return
        if status and (name.startswith(_EXCLUSIVE_CALLS) or (is_exclusive and name.startswith("open"))):
            raise DeniedError(errno.EEXIST)
        if not status and not name.startswith(_CREATING_CALLS):
            raise DeniedError(errno.ENOENT)
        while not self._is_writable(resolved) and self._copy_up_link():
            resolved, status = self._resolve(tracee, path, follows)
        if self._is_writable(resolved):
            if self._policy.mirrors:
                self._written.add(resolved)
        elif not status and resolved.rpartition(b"/")[0] in self._policy.shared_temporary:
            self._temporary_entries.add(resolved)
        elif not _is_device_or_process_file(resolved, status) or not name.startswith(_OPENING_CALLS):
            # A device may be opened, but its mode and times are the host's.
            raise self._create_denial(resolved, status)

    def _copy_up_link(self) -> bool:
        """Copy up the first link of a mirror that the last path followed. Return whether there was one."""
        for link in self._followed_links:
            for private_directory, real_directory in self._policy.mirrors:
                real_path = real_directory + link[len(private_directory) :]
                if is_below_any(link, [private_directory]) and copy_up(link, real_path):
                    self._written.add(link)
                    return True
        return False

    def _create_denial(self, path: bytes, status: os.stat_result | None) -> DeniedError:
        """Return the error for a write outside the sandbox. One that would fail anyway is not reported."""
        parent_status = status_of(path.rpartition(b"/")[0] or b"/")
        if parent_status is None:
            return DeniedError(errno.ENOENT)
        is_permitted = _is_user_writable(parent_status) or (status and _is_user_writable(status))
        # Python and git give the same result without their bytecode, and without touching an object.
        is_optional = b"/__pycache__/" in path + b"/" or (
            b"/objects/" in path and self._call_name.startswith(_TIMESTAMP_CALLS)
        )
        if is_optional or not is_permitted:
            return DeniedError(errno.EACCES)
        return DeniedError(errno.EACCES, "cache" if _is_cache(path) else "write", path)


def _is_cache(path: bytes) -> bool:
    """Return whether the file, or the innermost hidden directory that holds it, is named like a cache."""
    return any(
        part in name for name in (path.rpartition(b"/")[2], _get_hidden_name(path)) for part in _CACHE_NAMES
    )


def _get_hidden_name(path: bytes) -> bytes:
    _, separator, rest = path.rpartition(b"/.")
    return rest.partition(b"/")[0] if separator else b""


def _is_device_or_process_file(path: bytes, status: os.stat_result | None) -> bool:
    if path.startswith(b"/proc/"):
        return path[6:7].isdigit()
    return bool(status and stat.S_ISCHR(status.st_mode) and path.startswith(b"/dev/"))


def _is_user_writable(status: os.stat_result) -> bool:
    """Return whether the permission bits allow a write. `os.access` also fails for a read-only mount."""
    if os.geteuid() in (0, status.st_uid) or status.st_mode & stat.S_IWOTH:
        return True
    return bool(status.st_mode & stat.S_IWGRP) and status.st_gid in (os.getegid(), *os.getgroups())


def _make_renamable(directory: bytes) -> None:
    """Copy a directory of an overlay's lower layer into the upper one, where it can be renamed."""
    draft = directory + b".gatebench-tmp"
    try:
        os.rename(directory, draft)
    except OSError as error:
        if error.errno != errno.EXDEV or os.path.ismount(directory):
            return
        shutil.move(os.fsdecode(directory), os.fsdecode(draft), copy_function=_copy_file)
    os.rename(draft, directory)


def _copy_file(source: str, destination: str) -> None:
    """Copy a file. A socket or a named pipe has no content, and is created anew."""
    mode = os.lstat(source).st_mode
    if stat.S_ISREG(mode):
        shutil.copy2(source, destination)
    else:
        os.mknod(destination, mode)

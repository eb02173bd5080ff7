"""The system calls that Python's `os` lacks."""

import ctypes
import os
import signal
import struct

from gatebench.syscalls.numbers import numbers_on

# `waitpid` then reports threads too.
WAIT_FOR_ALL = 0x40000000
# The second and third byte of a wait status, when a tracee has stopped for each of these.
AT_SYSTEM_CALL = signal.SIGTRAP | 7 << 8
AFTER_EXEC = signal.SIGTRAP | 4 << 8
# The third byte alone, when a tracee is new or a signal such as SIGSTOP has stopped it.
EVENT_STOP = 128
# A flag of `mount`.
MS_BIND = 0x1000

_CONTINUE, _SEIZE, _LISTEN, _GET_SYSCALL_INFO = 7, 0x4206, 0x4208, 0x420E
# Follow fork, vfork, clone and exec; stop where the filter says; and kill every tracee if the tracer dies.
_OPTIONS = 0x02 | 0x04 | 0x08 | 0x10 | 0x80 | 0x100000
_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVILEGES = 36, 38
_SET_FILTER = 1
# The end of `struct ptrace_syscall_info`: six arguments, and what the filter returned.
_CALL = struct.Struct("32x6QI")

_SECCOMP = numbers_on(os.uname().machine)["seccomp"]
_libc = ctypes.CDLL(None, use_errno=True)
_ptrace = _libc.ptrace
_ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)
_info = ctypes.create_string_buffer(_CALL.size)
_info_address = ctypes.addressof(_info)


def _check(name: str, result: int) -> None:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")


def seize(pid: int) -> None:
    """Become the tracer of a process, and of all that it starts."""
    _check("ptrace", _ptrace(_SEIZE, pid, 0, _OPTIONS))


def resume(pid: int, with_signal: int = 0) -> None:
    """Let a stopped tracee go on. It is no error if it has been killed meanwhile."""
    _ptrace(_CONTINUE, pid, 0, with_signal)


def leave_stopped(pid: int) -> None:
    """Let a tracee stay as a stop signal left it, until SIGCONT comes."""
    _ptrace(_LISTEN, pid, 0, 0)


def call_of(pid: int) -> tuple[int, ...]:
    """The six arguments of the call at which a tracee has stopped, and then what the filter said of it."""
    _check("ptrace", _ptrace(_GET_SYSCALL_INFO, pid, _CALL.size, _info_address))
    return _CALL.unpack_from(_info)


def call(name: str, number: int, *arguments: int | bytes) -> int:
    """Make the system call `number`, and return its result. Raise OSError, naming `name`, if it fails."""
    words = [ctypes.c_long(one) if isinstance(one, int) else one for one in (number, *arguments)]
    result: int = _libc.syscall(*words)
    _check(name, result)
    return result


def mount(source: bytes, target: bytes, file_system: bytes | None, flags: int, options: bytes | None) -> None:
    _check(
        f"mount {os.fsdecode(target)}",
        _libc.mount(source, target, file_system, ctypes.c_ulong(flags), options),
    )


def _set_process_flag(option: int) -> None:
    _check("prctl", _libc.prctl(option, *map(ctypes.c_ulong, (1, 0, 0, 0))))


def become_subreaper() -> None:
    """Adopt each descendant whose parent ends, so that no daemon leaves this process's tree."""
    _set_process_flag(_SET_CHILD_SUBREAPER)


def forbid_new_privileges() -> None:
    """Make setuid bits ineffective for this process and its descendants, as seccomp and Landlock require."""
    _set_process_flag(_SET_NO_NEW_PRIVILEGES)


def install_filter(program: bytes, flags: int = 0) -> int:
    """Put this process and its descendants under a seccomp filter. Return its listener, if `flags` ask."""
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    return call("seccomp", _SECCOMP, _SET_FILTER, flags, header)

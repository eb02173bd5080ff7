"""Builds the seccomp filters, which have the kernel stop a command only at the calls that matter."""

import errno
import os
import socket
import struct
from collections.abc import Container, Iterable

from gatebench.syscalls.numbers import ARCHITECTURES, numbers_on

# The trace filter tells the tracer the call's number, or this for a call of a 32-bit program.
OTHER_ARCHITECTURE = 0xFFFF
# The guard filter allows a `sendmsg` with exactly these flags. That is how its listener reaches the guard.
HANDOVER_FLAGS = socket.MSG_DONTROUTE | socket.MSG_EOR | socket.MSG_NOSIGNAL

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _TRACE, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FF00000, 0x7FC00000, 0x00050000
# Where the filter finds each value in `struct seccomp_data`.
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_X32_BIT = 0x40000000
_AT_EMPTY_PATH = 0x1000
_CLONE_UNTRACED = 0x00800000
# The requests of `chattr`, which need no descriptor that is open for writing.
_SET_FILE_FLAGS, _SET_FILE_ATTRIBUTES = 0x40086602, 0x401C5820
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

# A code, the instructions to skip if its test holds, those to skip if not, and a value.
Instruction = tuple[int, int, int, int]

_ALLOW_CALL = (_RETURN, 0, 0, _ALLOW)


def build_trace_filter(machine: str, traced_numbers: Container[int]) -> bytes:
    """Return the filter that stops the calls in `traced_numbers` for a tracer."""
    answers = {
        number: _build_answer(name, (_RETURN, 0, 0, _TRACE | number))
        for name, number in numbers_on(machine).items()
        if number in traced_numbers
    }
    return _assemble(machine, answers, _TRACE | OTHER_ARCHITECTURE)


def build_guard_filter(machine: str, names: Iterable[str], *, includes_reads: bool) -> bytes:
    """Return the filter that notifies a guard of the calls in `names`."""
    numbers, notify = numbers_on(machine), (_RETURN, 0, 0, _NOTIFY)
    answers = {}
    for name in numbers.keys() & names:
        if name in ("open", "openat") and not includes_reads:
            flags = _load_argument(1 if name == "open" else 2)
            answer = [flags, (_IF_ANY_BIT, 1, 0, _WRITE_FLAGS), _ALLOW_CALL, notify]
        elif name == "ioctl":
            comparisons = [(_IF_EQUAL, 2, 0, _SET_FILE_FLAGS), (_IF_EQUAL, 1, 0, _SET_FILE_ATTRIBUTES)]
            answer = [_load_argument(1), *comparisons, _ALLOW_CALL, notify]
        elif name == "sendmsg":
            answer = [_load_argument(2), (_IF_EQUAL, 0, 1, HANDOVER_FLAGS), _ALLOW_CALL, notify]
        else:
            answer = _build_answer(name, notify)
        answers[numbers[name]] = answer
    # Operations on a ring pass no filter. Programs fall back to plain calls, as they do in Docker.
    answers[numbers["io_uring_setup"]] = [(_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    return _assemble(machine, answers, _NOTIFY)


def _assemble(machine: str, answers: dict[int, list[Instruction]], foreign_action: int) -> bytes:
    """Return a filter as the kernel takes it. `foreign_action` is for the calls of 32-bit programs."""
    architecture, _ = ARCHITECTURES[machine]
    program: list[Instruction] = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, foreign_action),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, 0, 1, _X32_BIT),
        (_RETURN, 0, 0, foreign_action),
    ]
    for number, answer in answers.items():
        program += [(_IF_EQUAL, 0, len(answer), number), *answer]
    program.append(_ALLOW_CALL)
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _build_answer(name: str, stop: Instruction) -> list[Instruction]:
    """Most calls always stop. A few are made very often with arguments that touch nothing."""
    if name in ("newfstatat", "statx"):  # with an empty path they are `fstat`, of a file that is open already
        flags = _load_argument(3 if name == "newfstatat" else 2)
        return [flags, (_IF_ANY_BIT, 0, 1, _AT_EMPTY_PATH), _ALLOW_CALL, stop]
    if name == "sendto":  # without an address, it writes to a socket that is connected already
        return [_load_argument(5), (_IF_EQUAL, 0, 1, 0), _ALLOW_CALL, stop]
    if name == "clone":
        return [_load_argument(0), (_IF_ANY_BIT, 1, 0, _CLONE_UNTRACED), _ALLOW_CALL, stop]
    return [stop]


def _load_argument(index: int) -> Instruction:
    """Its lower half. Both kinds of processor are little-endian."""
    return _LOAD, 0, 0, _ARGUMENTS + 8 * index

"""Has the kernel refuse system calls, as containers do, and builds the native programs that gates run."""

import os
import subprocess
import sys

from gatebench.syscalls.numbers import numbers_on

_MACHINE = os.uname().machine
_NUMBERS = numbers_on(_MACHINE) | {"unshare": {"x86_64": 272, "aarch64": 97}[_MACHINE], "landlock": 444}


def create_refusing_code(*names):
    """Return Python code after which these system calls fail with EPERM, also in all child processes."""
    return f"""
import ctypes, struct
rules = [(0x20, 0, 0, 0)]
for number in {[_NUMBERS[name] for name in names]}:
    rules += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50001)]
rules.append((0x06, 0, 0, 0x7FFF0000))
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
prctl.argtypes = (ctypes.c_int, ctypes.c_ulong, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_ulong)
assert prctl(38, 1, None, 0, 0) == 0
assert prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(program)), 0, 0) == 0
"""


def create_refusing_launcher(*names):
    """Return the words to put before a command, so that these system calls fail in it."""
    code = f"{create_refusing_code(*names)}\nimport os, sys\nos.execv(sys.argv[1], sys.argv[1:])"
    return [sys.executable, "-S", "-c", code]


REFUSE_TRACING = create_refusing_code("ptrace")
WITHOUT_TRACING = create_refusing_launcher("ptrace")


def compile_c(source, program, *options):
    subprocess.run(["gcc", "-x", "c", "-", "-o", program, *options], input=source, text=True, check=True)
    return program

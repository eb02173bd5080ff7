"""Restricts a process, and all that it starts, with Landlock."""

import os
import struct
from collections.abc import Iterable

from gatebench.syscalls import kernel

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_GET_VERSION = _PATH_BENEATH = 1
_WRITE_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
# The rights to remove and to create each type of directory entry.
_CHANGE_ENTRIES = 0b111111111 << 4
_SCOPE_SIGNAL = 1 << 1
# The first version of the interface that has each feature.
_REFER_VERSION, _TRUNCATE_VERSION, _SCOPE_VERSION = 2, 3, 6


def restrict_process(writable: Iterable[bytes] | None) -> None:
    """Deny signals to processes outside the sandbox, and writes outside the `writable` directories.

    With `writable`, raise OSError if the kernel has no Landlock. With None, writes are not restricted.
    """
    try:
        version = kernel.call("Landlock", _CREATE_RULESET, 0, 0, _GET_VERSION)
    except OSError:
        if writable is None:
            return
        raise
    rules: dict[bytes, int] = {}
    all_rights = 0
    # Version 1 would deny every rename between directories, so there the guard decides alone.
    if writable is not None and version >= _REFER_VERSION:
        file_rights = _WRITE_FILE | (_TRUNCATE if version >= _TRUNCATE_VERSION else 0)
        all_rights = file_rights | _CHANGE_ENTRIES | _REFER
        rules = {b"/dev": file_rights, b"/proc": file_rights} | dict.fromkeys(writable, all_rights)
    scopes = _SCOPE_SIGNAL if version >= _SCOPE_VERSION else 0
    if not (all_rights or scopes):
        return
    ruleset = kernel.call("Landlock", _CREATE_RULESET, struct.pack("3Q", all_rights, 0, scopes), 24, 0)
    for directory, rights in rules.items():
        rule = struct.pack("=Qi", rights, os.open(directory, os.O_PATH))
        kernel.call("Landlock", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    kernel.call("Landlock", _RESTRICT_SELF, ruleset, 0)

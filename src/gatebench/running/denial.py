"""What a sandbox has kept a command from doing. Such a run says nothing about the gate."""

import re
from typing import Literal

from msgspec import Struct

_PERMISSION_ERROR = r"(?i)permission denied|not permitted|read-?only (file|database)|\bE(ACCES|ROFS|PERM)\b"
_REASONS = {
    "write": "the sandbox denied a write to {}; have the gate write below its working directory, or $TMPDIR",
    "connection": "the sandbox denied a connection to {}; if a tool installs itself on first use, run "
    "`gatebench run {gate_id}` once, and if the gate needs the network, set `network = true`",
    "container": "the sandbox denied a connection to {}, as a container would mount the real tree; "
    "set GATEBENCH_SANDBOX=copy",
    "read": "it read {} in the real tree, not in the copy; have it use a path from its working directory",
    "call": "the sandbox denied {}",
    "failure": "the sandbox failed: {}",
}


class Denial(Struct, frozen=True):
    kind: Literal["write", "connection", "container", "read", "call", "failure"]
    # The path or the address, or else the cause.
    subject: str
    # Most tools carry on without what was denied, such as a write to their cache.
    is_tentative: bool = False

    def affects(self, exit_code: int | None, output: str) -> bool:
        """Return whether a run that ended with `exit_code` and `output` was changed by the denial."""
        return not self.is_tentative or (exit_code != 0 and re.search(_PERMISSION_ERROR, output) is not None)

    def describe(self, gate_id: str) -> str:
        return _REASONS[self.kind].format(self.subject, gate_id=gate_id)

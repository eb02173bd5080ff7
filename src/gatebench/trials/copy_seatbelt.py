"""Confines a command on macOS, with `sandbox-exec`."""

import json
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from gatebench.running.denial import Denial
from gatebench.running.process import PlainShell
from gatebench.syscalls.policy import Policy


class SeatbeltShell(PlainShell):
    """macOS does not report what it denies, so a denial is inferred from the output of a failed run."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self._policy = policy

    async def start(
        self, arguments: list[bytes], directory: Path, environment: dict[str, str], output: int
    ) -> None:
        profile = build_profile(self._policy, () if self._policy.allows_network else _list_listening_ports())
        await super().start(
            [b"sandbox-exec", b"-p", profile.encode(), *arguments], directory, environment, output
        )

    async def finish(self) -> Denial | None:
        return Denial("call", "an operation, going by the gate's output", is_tentative=True)


def build_profile(policy: Policy, host_ports: Iterable[int]) -> str:
    """Return the sandbox profile for `policy`. Of several rules that match, the last one applies."""

    def match_paths(paths: Iterable[bytes]) -> str:
        return " ".join(f"(subpath {json.dumps(path.decode() or '/', ensure_ascii=False)})" for path in paths)

    rules = ["(version 1)", "(allow default)", "(deny file-write*)"]
    rules.append('(allow file-write-data (subpath "/dev"))')
    rules.append(f"(allow file-write* {match_paths(policy.writable)})")
    if policy.protected:
        rules.append(f"(deny file-write* {match_paths(policy.protected)})")
    if not policy.allows_network:
        rules.append("(deny network-outbound)")
        rules.append(f'(allow network-outbound (remote ip "localhost:*") {match_paths(policy.writable)})')
        rules += [f'(deny network-outbound (remote ip "localhost:{port}"))' for port in host_ports]
    return "\n".join(rules)


def _list_listening_ports() -> set[int]:
    table = subprocess.run(["netstat", "-an", "-p", "tcp"], capture_output=True, text=True).stdout
    return {int(port) for port in re.findall(r"(?m)\.(\d+) +\*\.\* +LISTEN", table)}

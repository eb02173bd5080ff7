"""Names the sandbox backends, and remembers which one this process has used."""

import os
from enum import StrEnum

from gatebench.errors import UserError

BACKEND_VARIABLE = "GATEBENCH_SANDBOX"


class Backend(StrEnum):
    OVERLAY = "overlay"
    COPY = "copy"
    # A copy that is not confined.
    NONE = "none"


class SandboxError(UserError):
    """No trial can be run."""


_used_backend: Backend | None = None


def get_candidate_backends() -> list[Backend]:
    """Return the backends to probe, best first. Raise SandboxError if GATEBENCH_SANDBOX names none."""
    name = os.environ.get(BACKEND_VARIABLE)
    if not name:
        return [Backend.OVERLAY, Backend.COPY]
    if name not in Backend:
        raise SandboxError(f"{BACKEND_VARIABLE}: '{name}' is not one of {', '.join(Backend)}")
    return [Backend(name)]


def record_used_backend(backend: Backend) -> None:
    global _used_backend
    _used_backend = backend


def get_used_backend() -> Backend | None:
    """Return the backend that was last selected, or None if nothing has needed a sandbox."""
    return _used_backend

"""What is known of a live gate's audit."""

from msgspec import Struct

from gatebench.audit.results import GateAudit

# The step of an audit that has not begun.
WAITING = "waiting for its turn"


class LiveAudit(Struct, frozen=True):
    """`GateState` replaces it at each change."""

    # None until it is audited, and once its code or settings have changed.
    result: GateAudit | None = None
    # What is being done, while it is audited.
    step: str | None = None
    # Why the last request came to nothing.
    error: str | None = None
    # The gate's code and settings files, as far as a stored audit knows them.
    own_files: tuple[str, ...] = ()

    @property
    def is_dead(self) -> bool:
        return bool(self.result and self.result.dead)

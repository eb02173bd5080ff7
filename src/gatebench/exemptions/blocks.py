"""Blocks: which fields make a valid one, and whether one holds."""

from datetime import date
from typing import Literal

from gatebench.errors import UserError
from gatebench.running.result import Verdict
from gatebench.suite.model import Suite
from gatebench.suite.schema import Block

# "unknown": the gate has no current verdict, or one that no block can excuse.
BlockState = Literal["holding", "stale", "expired", "not matching", "orphan", "unknown"]


class BlockFieldError(UserError):
    """One field of a new block is refused. The message starts with the field's name."""

    def __init__(self, field: Literal["reason", "expect", "until"], problem: str) -> None:
        super().__init__(f"{field} {problem}")
        self.field = field


def new_block(reason: str, expect: str | None, owner: str | None, until: date | None) -> Block:
    """A block from what the user typed. Raises BlockFieldError for one that should not be written."""
    if not reason.strip():
        raise BlockFieldError("reason", "is blank: say who or what the gate is waiting on")
    if expect is not None and not expect.strip():
        raise BlockFieldError("expect", "is blank, and would excuse every failure; leave it out to mean that")
    block = Block(reason=reason, expect=expect, owner=owner or None, until=until)
    if block.expired:
        raise BlockFieldError("until", f"{until} is in the past, so the block would never hold")
    return block


def is_orphan(suite: Suite, gate_id: str) -> bool:
    """Whether the block that is declared for this id belongs to no gate."""
    return gate_id not in suite.gates


def block_state(suite: Suite, gate_id: str, verdict: Verdict | None) -> BlockState:
    """Whether a declared block holds. `verdict` is the gate's current one, if it has any."""
    if is_orphan(suite, gate_id) or gate_id not in suite.blocks:
        return "orphan"
    if verdict == Verdict.STALE_BLOCK:
        return "stale"
    if suite.blocks[gate_id].expired:
        return "expired"
    if verdict == Verdict.BLOCKED:
        return "holding"
    if verdict == Verdict.REGRESSION:
        return "not matching"
    return "unknown"

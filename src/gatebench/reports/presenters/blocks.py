"""Presents `gatebench block` and `gatebench unblock`."""

from dataclasses import dataclass
from typing import Any

from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.reports.presenters.inventory import block_fields
from gatebench.suite.edits import block_toml
from gatebench.suite.model import Gate
from gatebench.suite.schema import CONFIG_NAME, Block


@dataclass(frozen=True)
class BlockPresenter(Presenter):
    """Its text is the new block, as it stands in the config."""

    # The gate as it was before, and its new block.
    gate: Gate
    block: Block

    def print_text(self) -> None:
        if self.gate.block:
            say(f"Replaced the block on {self.gate.id} in {CONFIG_NAME}:\n")
        else:
            say(f"Declared a block on {self.gate.id} in {CONFIG_NAME}:\n")
        say(block_toml(self.gate.id, self.block).rstrip())
        if self.block.expect is None:
            say("\nIt excuses any failure of this gate; --expect narrows it to one.")

    def json_fields(self) -> dict[str, Any]:
        return {"blocks": [block_fields(self.gate.id, self.block)]}


@dataclass(frozen=True)
class UnblockPresenter(Presenter):
    """Names the gate whose block was lifted."""

    gate_id: str

    def print_text(self) -> None:
        say(f"Lifted the block on {self.gate_id}.")

    def json_fields(self) -> dict[str, Any]:
        return {"lifted": self.gate_id}

"""A suite, with every default filled in."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from gatebench.commands.scripts import Script
from gatebench.errors import UserError
from gatebench.suite.schema import Block, Exemptions, Fault, ShellName
from gatebench.suite.tables import suggestion


class Gate(msgspec.Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """A command whose exit code decides a build. `schema.GateTable` describes the settings.

    A stored proof digests this class's `repr`, so a change to its name or fields outdates every proof.
    A new field with a default does not: the `repr` leaves it out.
    """

    id: str
    label: str
    # With a `dir`, this and each of `controls` start with a `cd`.
    run: str
    # What `run` starts, and where the search for sites begins: the same, unless `sources` is declared.
    scripts: tuple[Script, ...]
    sources: tuple[str, ...]
    inputs: tuple[str, ...] | None
    controls: tuple[str, ...]
    faults: tuple[Fault, ...]
    needs: tuple[str, ...]
    tools: tuple[str, ...]
    unmeasurable: tuple[int, ...]
    unmeasurable_output: str | None
    timeout: float
    tags: tuple[str, ...]
    exclusive: bool | None
    lock: str | None
    watch: bool
    min_condition: float | None
    attempts: int
    block: Block | None
    observe: bool = True
    cache: bool = True
    accept: dict[str, str] = {}
    raises: tuple[str, ...] = ()
    shell: ShellName = "sh"
    env: dict[str, str] = {}
    dir: str | None = None
    isolated: bool = False
    network: bool = False

    @property
    def title(self) -> str:
        return self.id if self.label == self.id else f"{self.label} ({self.id})"

    @property
    def has_controls(self) -> bool:
        return bool(self.controls or self.faults or self.needs or self.tools)


def digest(*parts: object) -> str:
    """A short hash of the `repr` of `parts`."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:24]


@dataclass(frozen=True)
class Suite:
    """The gates of one root, in the order in which they are declared."""

    root: Path
    gates: dict[str, Gate]
    # Every declared block, those for no gate included.
    blocks: dict[str, Block]
    exemptions: Exemptions
    must_register: tuple[str, ...]
    jobs: int
    registry: str | None
    warnings: tuple[str, ...]
    # `mutate` tries the rules too.
    rules: bool = False
    # The ids of the checks that `init` found, and that are no gates.
    left_out: tuple[str, ...] = ()

    def select(self, names: Sequence[str] = (), tags: Sequence[str] = ()) -> list[Gate]:
        """The named and the tagged gates, in the suite's order; with neither, all."""
        known_tags = sorted(set().union(*(gate.tags for gate in self.gates.values())))
        for name in names:
            if name not in self.gates:
                raise UserError(f"no gate is named '{name}'; {suggestion(name, list(self.gates))}")
        for tag in tags:
            if tag not in known_tags:
                hint = suggestion(tag, known_tags) if known_tags else "no gate has tags"
                raise UserError(f"no gate is tagged '{tag}'; {hint}")
        if not names and not tags:
            return list(self.gates.values())
        return [gate for gate in self.gates.values() if gate.id in names or set(tags) & set(gate.tags)]

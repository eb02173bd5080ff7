"""Chooses the gates to try: those whose code, settings, tool configuration or controls have changed."""

import os
from collections.abc import Collection, Iterator

from msgspec import Struct
from msgspec.structs import replace

from gatebench.proving.record import proof_settings
from gatebench.review.changed_files import ChangedFiles
from gatebench.review.gate_files import GateFiles
from gatebench.review.loosened_settings import place_in_suite
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME


class ChangedGate(Struct, frozen=True):
    """A gate to try, with the place of the change."""

    gate: Gate
    # As it was at the base. None if it is new.
    old: Gate | None
    why: str
    path: str
    line: int | None
    # Its changed code and configuration.
    own_files: tuple[str, ...] = ()
    # Only its controls have changed, so it answers every edit as it did.
    is_itself_unchanged: bool = False


def changed_gates(
    suite: Suite, earlier: dict[str, Gate], files: ChangedFiles, named: Collection[str]
) -> Iterator[ChangedGate]:
    """`earlier` has each gate's counterpart at the base. Those in `named` are tried in any case."""
    # A baseline that grows is reported as that.
    passed_over = {CONFIG_NAME, suite.registry, *map(os.path.normpath, suite.exemptions.baselines)}
    scripts = {path for gate in suite.gates.values() for path in gate.sources}
    for gate in suite.gates.values():
        old, its_files = earlier.get(gate.id), GateFiles(gate, files, passed_over)
        in_suite = place_in_suite(suite, "gates", gate.id, "run")
        if old is None:
            yield ChangedGate(gate, old, "it is new", *in_suite)
        elif paths := its_files.changed():
            line = files.first_changed_line(paths[0])
            yield ChangedGate(gate, old, f"{paths[0]} changed", paths[0], line, tuple(paths))
        elif _behaviour(old) != _behaviour(gate):
            yield ChangedGate(gate, old, "its settings changed", *in_suite)
        elif gate.id in named:
            yield ChangedGate(gate, old, "it was named", *in_suite)
        elif gate.watch and (path := its_files.lost_subject()):
            yield ChangedGate(gate, old, f"it names {path}, which is gone", *in_suite)
        elif _controls(old) != _controls(gate):
            yield ChangedGate(gate, old, "its controls changed", *in_suite, is_itself_unchanged=True)
        elif path := next(its_files.changed_controls(scripts), None):
            line = files.first_changed_line(path)
            yield ChangedGate(gate, old, f"{path} changed", path, line, is_itself_unchanged=True)


def _behaviour(gate: Gate) -> Gate:
    """The settings that decide how it answers an edit. Its scripts follow from `run`."""
    without_controls = replace(proof_settings(gate), controls=(), faults=(), needs=(), tools=())
    return replace(without_controls, id="", scripts=(), timeout=0, lock=None, exclusive=None)


def _controls(gate: Gate) -> object:
    return gate.controls, [replace(fault, name="") for fault in gate.faults], gate.needs, gate.tools

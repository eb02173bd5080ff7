"""Carry over the blocks of a gate_human_blocks.json."""

from dataclasses import replace
from pathlib import PurePosixPath

import msgspec

from gatebench.discovery.proposal import Proposal
from gatebench.discovery.searched_files import SearchedFiles, mapping
from gatebench.suite.schema import Block


def with_blocks(files: SearchedFiles, gates: list[Proposal]) -> list[Proposal]:
    """`gates`, each with the block that such a file puts on it."""
    blocks: dict[str, Block] = {}
    for path in files.matching(r"(^|/)gate_human_blocks\.json$"):
        document = files.document(path)
        if not isinstance(document, dict | None):
            files.notes.append(f"{path} was not read: expected an object of script names")
        for name, entry in mapping(document).items():
            block = _block(entry)
            named = [gate.id for gate in gates if name in _names(gate)]
            if block and named:
                blocks |= dict.fromkeys(named, block)
            elif named:
                cause = "it needs a reason, and any `expect` must be text"
                files.notes.append(f"{path}: left out the block on {name}: {cause}")
            elif not name.startswith(("_", "$")):  # JSON has no comments, so people use such keys
                files.notes.append(f"{path}: left out the block on {name}: no gate runs it")
    return [replace(gate, block=blocks.get(gate.id)) for gate in gates]


def _names(gate: Proposal) -> set[str]:
    script = PurePosixPath(gate.script or gate.id)
    return {gate.id, str(script), script.name, script.stem}


def _block(entry: object) -> Block | None:
    table = entry if isinstance(entry, dict) else {"reason": entry}
    known = {key: table[key] for key in Block.__struct_fields__ if table.get(key) not in (None, "")}
    try:
        return msgspec.json.decode(msgspec.json.encode(known), type=Block)
    except msgspec.MsgspecError, UnicodeError:
        return None

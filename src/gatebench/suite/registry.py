"""The registry: one gate a line, `label|command`."""

import re
import unicodedata
from pathlib import Path

from msgspec import Struct

from gatebench import limits
from gatebench.commands.calls import calls
from gatebench.commands.scripts import scripts_of
from gatebench.errors import UserError
from gatebench.text import plain

USUAL_PLACES = ("gates.registry", "scripts/gates.registry")
TOO_LONG = f"a command is longer than the limit of {limits.COMMAND_CHARACTERS:,} characters"


class RegistryEntry(Struct, frozen=True):
    """One line of a registry."""

    id: str
    label: str
    command: str


def slug(label: str) -> str:
    """An id made from a label: `no-todo-left` for "No TODO left!"."""
    words = unicodedata.normalize("NFC", plain(label)).lower()
    return re.sub(r"[\W_]+", "-", words).strip("-") or "gate"


def unique_id(stem: str, taken: set[str]) -> str:
    """`stem`, with `-2`, `-3` and so on added if it is taken."""
    candidate, repeat = stem, 1
    while candidate in taken:
        repeat += 1
        candidate = f"{stem}-{repeat}"
    return candidate


def parse_registry(text: str, name: str, root: Path) -> list[RegistryEntry]:
    """The gates of a registry's text. `name` is the file's, for errors."""
    entries: list[RegistryEntry] = []
    taken: set[str] = set()
    stripped = enumerate(map(str.strip, text.split("\n")), start=1)
    lines = [(number, line) for number, line in stripped if line and not line.startswith("#")]
    if len(lines) > limits.GATES:
        raise UserError(f"{name}:{lines[limits.GATES][0]}: more than the limit of {limits.GATES} gates")
    for number, line in lines:
        label, _, command = (part.strip() for part in line.partition("|"))
        if not command or command.startswith("#"):
            raise UserError(f"{name}:{number}: no command; write the line as label|command")
        if "\0" in line:
            raise UserError(f"{name}:{number}: the line holds a NUL character")
        if len(command) > limits.COMMAND_CHARACTERS:
            raise UserError(f"{name}:{number}: {TOO_LONG}")
        gate_id = unique_id(_script_stem(root, command) or slug(label), taken)
        taken.add(gate_id)
        entries.append(RegistryEntry(gate_id, label or gate_id, command))
    return entries


def _script_stem(root: Path, command: str) -> str | None:
    """The name of the command's first script. One inside quotes or backticks does not name a gate."""
    for call in calls(command):
        scripts = scripts_of(root, call)
        if scripts and not call.is_quoted:
            path = Path(scripts[0].path)
            return path.parent.name if path.stem == "__main__" else path.stem
    return None

"""Edit gatebench.toml: declare and lift blocks, add faults. Every other byte stays as it was."""

import codecs
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import EllipsisType

import msgspec
from msgspec.structs import asdict, replace

from gatebench import limits
from gatebench.errors import UserError
from gatebench.repo.atomic import write_atomically
from gatebench.suite.load import build_suite
from gatebench.suite.schema import CONFIG_NAME, Block, Config, Fault, GateTable
from gatebench.suite.tables import parse_tables, suggestion
from gatebench.suite.toml_splices import with_table, with_values, without_table
from gatebench.suite.toml_text import key_text, pair_lines

# Takes the file's text and what it declares; gives the new text and what that must declare.
_ConfigChange = Callable[[str, Config], tuple[str, Config]]

# The keys of a fault that may hold the very text that a gate forbids.
_QUOTING_KEYS = ("write", "append", "replace", "expect")
# Tells a file that was made here, and may go again, from an empty one of the user's.
_NEW_FILE = "# Settings for the registry's gates. gatebench removes this file once only this line is left.\n"


def set_block(
    root: Path, gate_id: str, block: Block, *, replacing: Block | EllipsisType | None = ...
) -> None:
    """Declare or edit a block. `replacing` is the one that the caller last saw, or None if it saw none."""
    _check_values(block_toml(gate_id, block))

    def change(text: str, config: Config) -> tuple[str, Config]:
        old = config.blocks.get(gate_id)
        if replacing is not ... and old != replacing:
            raise UserError(f"{CONFIG_NAME}: the block on {gate_id} has changed on disk; nothing was written")
        if old is None:
            build_suite(root, config).select([gate_id])
            text = with_table(text, block_toml(gate_id, block).splitlines())
        else:
            text = with_values(text, ("blocks", gate_id), asdict(old), asdict(block))
        return text, replace(config, blocks=config.blocks | {gate_id: block})

    edit_config(root, key_text("blocks", gate_id), change)


def lift_block(root: Path, gate_id: str) -> None:
    def change(text: str, config: Config) -> tuple[str, Config]:
        if gate_id not in config.blocks:
            hint = suggestion(gate_id, list(config.blocks)) if config.blocks else "none is declared"
            raise UserError(f"{CONFIG_NAME}: no block on '{gate_id}'; {hint}")
        others = {name: block for name, block in config.blocks.items() if name != gate_id}
        return without_table(text, ("blocks", gate_id)), replace(config, blocks=others)

    edit_config(root, key_text("blocks", gate_id), change)


def add_fault(root: Path, gate_id: str, fault: Fault, *, is_escaped: bool = False) -> None:
    """With `is_escaped`, its texts are spelt so that a gate which reads this file does not find them."""
    _check_values(fault_toml(gate_id, fault))

    def change(text: str, config: Config) -> tuple[str, Config]:
        build_suite(root, config).select([gate_id])
        table = config.gates.get(gate_id, GateTable())
        if fault in table.faults:  # another process has just added it
            return text, config
        intended = replace(
            config, gates=config.gates | {gate_id: replace(table, faults=(*table.faults, fault))}
        )
        build_suite(root, intended)
        return with_fault(text, gate_id, fault, is_escaped=is_escaped), intended

    edit_config(root, key_text("gates", gate_id, "faults"), change)


def with_fault(text: str, gate_id: str, fault: Fault, *, is_escaped: bool) -> str:
    """The text of a config file, with one more fault."""
    lines = fault_toml(gate_id, fault, is_escaped=is_escaped).splitlines()
    return with_table(text, lines, after=("gates", gate_id))


def block_toml(gate_id: str, block: Block) -> str:
    return "\n".join([f"[{key_text('blocks', gate_id)}]", *pair_lines(asdict(block)), ""])


def fault_keys(fault: Fault) -> dict[str, object]:
    """A fault's TOML keys, without those that are at their defaults."""
    values, defaults = msgspec.to_builtins(fault), msgspec.to_builtins(Fault())
    return {key: values[key] for key in ("name", *values) if values[key] != defaults[key]}


def fault_toml(gate_id: str, fault: Fault, *, is_escaped: bool = False) -> str:
    """One `[[gates.ID.faults]]` table."""
    lines = []
    for key, value in fault_keys(fault).items():
        lines += pair_lines({key: value}, is_escaped=is_escaped and key in _QUOTING_KEYS)
    return "\n".join([f"[[{key_text('gates', gate_id, 'faults')}]]", *lines, ""])


def _check_values(table: str) -> None:
    """Refuses a table that would not load again once written."""
    try:
        table.encode()
    except UnicodeEncodeError as error:
        raise UserError(f"{CONFIG_NAME}: the text to be written is not valid UTF-8") from error
    parse_tables(table, CONFIG_NAME, Config)


def edit_config(root: Path, key: str, change: _ConfigChange) -> None:
    """Applies `change` to the config file, if the new text declares exactly what it intends."""
    file = root / CONFIG_NAME
    try:
        with _edit_lock(root):
            before = _bytes_of(file)
            text = _NEW_FILE if before is None else before.decode("utf-8-sig")
            edited, intended = change(text, parse_tables(text, CONFIG_NAME, Config))
            if not _declares(edited, intended):
                raise UserError(
                    f"{CONFIG_NAME}: {key} belongs to an inline table or array, which gatebench does not "
                    "rewrite; edit it by hand, or write it as a [table]"
                )
            if edited != text:
                _save(file, before, edited)
    except OSError as error:
        raise UserError(f"{CONFIG_NAME}: could not be written: {error.strerror}") from error


def _declares(text: str, intended: Config) -> bool:
    try:
        return parse_tables(text, CONFIG_NAME, Config) == intended
    except UserError:
        return False


def _bytes_of(file: Path) -> bytes | None:
    """The config file's content, or None if there is no such file."""
    if not os.path.lexists(file):
        return None
    limits.read_text(file, CONFIG_NAME, limits.CONFIG_BYTES)  # for its refusals: size, encoding, access
    return file.read_bytes()


def _save(file: Path, before: bytes | None, text: str) -> None:
    """Writes `text`, unless the file no longer holds `before`."""
    bom = codecs.BOM_UTF8 if before and before.startswith(codecs.BOM_UTF8) else b""
    content = bom + text.encode()
    if len(content) > limits.CONFIG_BYTES:
        raise UserError(f"{CONFIG_NAME}: the edit would make it larger than the limit; nothing was written")
    # Replacing a file needs no permission on the file itself, so ask.
    if before is not None and not os.access(file, os.W_OK):
        raise UserError(f"{CONFIG_NAME}: could not be written: it is read-only")
    if _bytes_of(file) != before:
        raise UserError(f"{CONFIG_NAME}: it changed on disk during the edit; nothing was written")
    if text == _NEW_FILE and not file.is_symlink():
        file.unlink()
    else:
        write_atomically(file, content)


@contextmanager
def _edit_lock(root: Path) -> Iterator[None]:
    """Locks the root folder, so that two processes cannot lose each other's edit. It leaves no file."""
    folder = os.open(root, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)

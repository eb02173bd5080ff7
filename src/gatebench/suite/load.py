"""Find the root, and merge its config and registry into a suite."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

import msgspec

from gatebench import limits
from gatebench.commands.scripts import scripts_named
from gatebench.errors import UserError
from gatebench.languages.source_files import readable
from gatebench.repo.git import file_at
from gatebench.suite.cautions import cautions
from gatebench.suite.checks import check_gate, check_settings
from gatebench.suite.model import Gate, Suite
from gatebench.suite.registry import USUAL_PLACES, RegistryEntry, parse_registry
from gatebench.suite.schema import CONFIG_NAME, Config, GateTable
from gatebench.suite.tables import parse_tables, read_tables, suggestion


class NoSuiteError(UserError):
    """No folder from here up declares a suite."""


def find_root(start: Path) -> Path:
    """The nearest folder, from `start` up, that has a config or a registry."""
    if not start.is_dir():
        raise UserError(f"{start}: not a folder")
    start = start.resolve()
    for folder in (start, *start.parents):
        # A registry in scripts/ belongs to the folder above.
        places = USUAL_PLACES[1:] if folder.name == "scripts" else USUAL_PLACES
        if any(_is_declared(folder / name) for name in (CONFIG_NAME, *places)):
            return folder
    raise NoSuiteError(
        f"no {CONFIG_NAME}, {' or '.join(USUAL_PLACES)} in {start} or above it; `gatebench init` writes one"
    )


def is_in_another_clone(start: Path, root: Path) -> bool:
    """Whether a git repository of its own, and no submodule, lies between `start` and the root above it."""
    start = start.resolve()
    return any((folder / ".git").is_dir() for folder in (start, *start.parents) if root in folder.parents)


def _is_declared(file: Path) -> bool:
    """Whether the file is there. A dangling link counts: it is an error, not a missing suite."""
    return os.path.isfile(file) or os.path.islink(file)


def load_suite(root: Path, registry: str | None = None) -> Suite:
    """The suite at `root`. `registry`, if given, is used in place of the suite's own."""
    config = load_config(root)
    if registry:
        config = _without_unlisted_gates(root, config, registry)
    return build_suite(root, config, registry)


def suite_at(root: Path, commit: str) -> Suite | None:
    """The suite as a commit declares it, if it declares one. Its scripts are looked for in today's tree."""
    config = Config()
    if content := file_at(root, commit, CONFIG_NAME):
        config = parse_tables(readable(content), CONFIG_NAME, Config)
    for registry in [config.suite.registry] if config.suite.registry else USUAL_PLACES:
        if (listing := file_at(root, commit, os.path.relpath(root / registry, root))) is not None:
            return build_suite(root, config, registry, readable(listing))
    if not content:
        return None
    # A registry that git does not track is the same for every commit.
    return build_suite(root, config, registry_text=None if config.suite.registry else "")


def with_scripts_in(root: Path, gate: Gate) -> Gate:
    """The gate, with the scripts that its command starts in another tree."""
    scripts = tuple(scripts_named(root, gate.run))
    has_declared_sources = gate.sources != tuple(script.path for script in gate.scripts)
    sources = gate.sources if has_declared_sources else tuple(script.path for script in scripts)
    return msgspec.structs.replace(gate, scripts=scripts, sources=sources)


def load_config(root: Path) -> Config:
    file = root / CONFIG_NAME
    return read_tables(file, CONFIG_NAME, Config) if os.path.lexists(file) else Config()


def _without_unlisted_gates(root: Path, config: Config, stand_in: str) -> Config:
    """`config` less the settings and blocks of gates that only the suite's own registry lists."""
    stand_in = os.path.relpath(root / stand_in, root)
    listed = {entry.id for entry in _entries(root, stand_in)}
    if not listed:
        raise UserError(f"{stand_in}: the registry lists no gate, so nothing would be checked")
    places = [config.suite.registry] if config.suite.registry else USUAL_PLACES
    own: set[str] = set()
    for place in places:
        if os.path.isfile(root / place):
            own.update(entry.id for entry in _entries(root, place))
    left_out = own - listed
    return msgspec.structs.replace(
        config,
        gates={name: table for name, table in config.gates.items() if name not in left_out},
        blocks={name: block for name, block in config.blocks.items() if name not in left_out},
    )


def _entries(root: Path, registry: str, text: str | None = None) -> list[RegistryEntry]:
    if text is None:
        text = limits.read_text(root / registry, registry, limits.CONFIG_BYTES)
    return parse_registry(text, registry, root)


def build_suite(
    root: Path, config: Config, registry: str | None = None, registry_text: str | None = None
) -> Suite:
    """Checks `config`, and merges it with the registry. `registry_text` is used in place of that file."""
    check_settings(config)
    registry = registry or config.suite.registry or _usual_registry(root)
    entries = []
    if registry:
        registry = os.path.relpath(root / registry, root)
        entries = _entries(root, registry, registry_text)
    tables = _merged_tables(config, registry, entries)
    if not tables:
        raise UserError(f"{registry or CONFIG_NAME}: the suite has no gates, so nothing would be checked")
    if len(tables) > limits.GATES:
        raise UserError(f"{CONFIG_NAME}: {len(tables)} gates are more than the limit of {limits.GATES}")
    gates = {gate_id: _gate(root, gate_id, table, config) for gate_id, table in tables.items()}
    warnings: list[str] = []
    for gate in gates.values():
        warnings += cautions(root, gate)
    if registry and not entries:
        warnings.append(f"{registry} lists no gate, so only those of {CONFIG_NAME} run")
    must_register = config.suite.must_register
    if must_register is None:
        must_register = default_must_register(registry)
    return Suite(
        root=root,
        gates=gates,
        blocks=config.blocks,
        exemptions=config.exemptions,
        must_register=must_register,
        jobs=config.suite.jobs or os.cpu_count() or 1,
        registry=registry,
        warnings=tuple(warnings),
        rules=config.suite.rules,
        left_out=tuple(name for name in map(str.strip, config.suite.left_out) if name not in gates),
    )


def default_must_register(registry: str | None) -> tuple[str, ...]:
    """The pattern for the `check_*` files beside the registry."""
    if not registry:
        return ()
    folder = re.sub(r"[\[*?\\]", r"\\\g<0>", os.path.dirname(registry))
    return (os.path.join("/", folder, "check_*"),)


def _usual_registry(root: Path) -> str | None:
    found = [place for place in USUAL_PLACES if _is_declared(root / place)]
    if len(found) > 1:
        raise UserError(f"{' and '.join(found)} both exist; name one as suite.registry in {CONFIG_NAME}")
    return found[0] if found else None


def _merged_tables(
    config: Config, registry: str | None, entries: list[RegistryEntry]
) -> dict[str, GateTable]:
    """Each gate's table: the registry's gates with their settings from the config, then the config's own."""
    tables = {entry.id: GateTable(run=entry.command, label=entry.label) for entry in entries}
    for gate_id, table in config.gates.items():
        listed = tables.get(gate_id)
        if listed and table.run and table.run.strip() != listed.run:
            raise UserError(
                f"{CONFIG_NAME}: gates.{gate_id}.run: {registry} has another command for this id; "
                "leave `run` out to add settings to that gate, or choose another id"
            )
        if listed:
            table = msgspec.structs.replace(table, run=listed.run, label=table.label or listed.label)
        elif table.run is None:
            problem = f"{CONFIG_NAME}: gates.{gate_id}: missing key `run`"
            if registry:
                problem += f", and {registry} has no such gate; {suggestion(gate_id, list(tables))}"
            raise UserError(problem)
        tables[gate_id] = table
    return tables


def _gate(root: Path, gate_id: str, table: GateTable, config: Config) -> Gate:
    """The gate that a table declares, checked and with its defaults filled in."""
    assert table.run is not None
    key = f"gates.{gate_id}"
    check_gate(gate_id, table)
    for index, fault in enumerate(table.faults, start=1):
        for path in fault.paths:
            inside_path(f"{CONFIG_NAME}: {key}.faults[{index}]", path)
    folder = None
    if table.dir and os.path.normpath(table.dir.strip()) != ".":
        folder = inside_path(f"{CONFIG_NAME}: {key}.dir", table.dir)
    run = started_in(folder, table.run)
    scripts = tuple(scripts_named(root, run))
    if table.sources is None:
        sources = [script.path for script in scripts]
    else:
        sources = [inside_path(f"{CONFIG_NAME}: {key}.sources", path) for path in table.sources]
    filled_in: dict[str, Any] = {
        "id": gate_id,
        "label": (table.label or gate_id).strip(),
        "run": run,
        "dir": folder,
        "controls": tuple(started_in(folder, control) for control in table.controls),
        "scripts": scripts,
        "sources": tuple(sources),
        "needs": tuple(os.path.normpath(path.strip()) for path in table.needs),
        "tools": tuple(tool.strip() for tool in table.tools),
        "raises": tuple(error.strip() for error in table.raises),
        "tags": tuple(tag.strip() for tag in table.tags),
        "faults": tuple(
            msgspec.structs.replace(fault, name=fault.name.strip() or f"fault {index}")
            for index, fault in enumerate(table.faults, start=1)
        ),
        "timeout": table.timeout or config.suite.timeout,
        "observe": config.suite.observe if table.observe is None else table.observe,
        "block": config.blocks.get(gate_id),
    }
    return Gate(**(msgspec.structs.asdict(table) | filled_in))


def started_in(folder: str | None, command: str) -> str:
    """The command as it runs from the root. All that reads a command follows its `cd`s."""
    if not folder:
        return command
    return f"cd {shlex.quote(f'./{folder}')}; {command}"


def inside_path(where: str, path: str) -> str:
    """`path` in its shortest form. It must be below the root and outside git's own data."""
    clean = os.path.normpath(path.strip())
    parts = clean.split("/")
    if parts[0] in ("", ".", "..") or ".git" in parts or "\0" in clean:
        raise UserError(f"{where}: '{path}' must be a path below the root, outside .git")
    return clean

"""A PATH for a trial, on which a program is missing or does nothing."""

import os
from collections.abc import Mapping
from pathlib import Path

from gatebench.repo.files import entries_of
from gatebench.trials.scratch_directory import remove
from gatebench.trials.workspace import Workspace


def path_with_stand_ins(workspace: Workspace, stand_ins: Mapping[str, int], search_path: str) -> str:
    """A PATH on which each of these programs does nothing but exit with its status."""
    scripts = {program: f"exit {status}" for program, status in stand_ins.items()}
    return path_with_scripts(workspace, scripts, search_path)


def path_with_scripts(workspace: Workspace, scripts: Mapping[str, str], search_path: str) -> str:
    """A PATH on which a shell script stands in for each of these programs."""
    directory = workspace.directory / "stand-ins"
    if directory.exists():
        remove(str(directory))
    directory.mkdir()
    for program, script in scripts.items():
        file = directory / program
        if "/" in program:
            # The PATH is not searched for such a name, so the file itself is replaced.
            workspace.delete(program)
            workspace.write(program, b"")
            file = workspace.locate(program)
        file.write_bytes(os.fsencode(f"#!/bin/sh\n{script}\n"))
        file.chmod(0o755)
    return f"{directory}{os.pathsep}{search_path}"


def path_without_tool(workspace: Workspace, tool: str, search_path: str) -> str:
    """A PATH that lacks only `tool`: each directory that holds it is replaced by a directory of links."""
    parent = workspace.directory / "path"
    if parent.exists():
        remove(str(parent))
    directories = [workspace.root / directory for directory in search_path.split(os.pathsep)]
    replacements: dict[Path, Path] = {}
    for index, directory in enumerate(directories):
        if os.path.lexists(directory / tool):
            real = directory.resolve()
            if real not in replacements:
                replacements[real] = parent / str(index) / "bin"
                _link_all_but(tool, directory, replacements[real])
            directories[index] = replacements[real]
    return os.pathsep.join(map(str, directories))


def _link_all_but(tool: str, directory: Path, replacement: Path) -> None:
    replacement.mkdir(parents=True)
    for entry in entries_of(directory):
        if entry.name != tool:
            os.symlink(entry.path, f"{replacement}/{entry.name}")
    # A virtual environment's Python finds its packages from where it was started.
    if (directory.parent / "pyvenv.cfg").exists():
        for name in ("pyvenv.cfg", "lib", "lib64"):
            (replacement.parent / name).symlink_to(directory.parent / name)

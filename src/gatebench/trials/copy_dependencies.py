"""Adds dependency directories to a plan. A copy shares them through links, which are copied on write."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gatebench.repo.files import TOOL_CACHES, entries_of
from gatebench.trials.copy_entries import DIRECTORY, CopyPlan, PlanEntry, RelocatedFile, Symlink, relinked

# A "pointer" is a file of a virtual environment that holds a path into the repository, as an editable
# install leaves. These are the directories that may hold one, and those above them.
_DIRECTORIES_WITH_POINTERS = re.compile(r"bin|lib(64)?(/[^/]+(/site-packages)?)?")
_POINTER_SUFFIXES = (".pth", ".egg-link", ".py")
_LARGEST_POINTER = 256 * 1024


def share(plan: CopyPlan, path: str) -> None:
    """Add the dependency directory at `path`: as one link, unless something in it must lead into the copy."""
    directory = plan.top / path
    plan.shared.append(str(directory))
    if directory.name == "node_modules":
        _add_node_modules(plan, path)
    elif _has_installed(directory, plan.top):
        plan.entries[path] = DIRECTORY
        _add_environment(plan, f"{path}/", plan.top)
    else:
        plan.entries[path] = Symlink(str(directory), shared=True)


def add_outside_environments(plan: CopyPlan) -> None:
    """Add each virtual environment on the PATH that is outside the repository and has it installed."""
    directories = [Path(entry).parent for entry in os.get_exec_path() if entry.startswith("/")]
    for directory in dict.fromkeys(directories):
        if not directory.resolve().is_relative_to(plan.top) and _has_installed(directory, plan.top):
            environment = CopyPlan(directory, directory)
            _add_environment(environment, "", plan.top)
            plan.environments.append(environment)
            plan.shared.append(str(directory))


def _add_node_modules(plan: CopyPlan, directory: str) -> None:
    """Share it package by package, so that a workspace link leads to the copy's own package."""
    plan.entries[directory] = DIRECTORY
    for entry in entries_of(f"{plan.top}/{directory}"):
        path = f"{directory}/{entry.name}"
        if entry.is_symlink():
            plan.entries[path] = relinked(plan.top, path)
        elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            _add_node_modules(plan, path)
        else:
            plan.entries[path] = Symlink(entry.path, shared=True)


def _has_installed(environment: Path, top: Path) -> bool:
    """Whether a virtual environment has an editable install of something in the repository."""
    if not os.access(environment / "pyvenv.cfg", os.F_OK):
        return False
    for packages in environment.glob("lib/*/site-packages"):
        for entry in entries_of(packages):
            if entry.is_symlink():
                if Path(entry.path).resolve().is_relative_to(top):
                    return True
            elif entry.name.endswith(_POINTER_SUFFIXES) and bytes(top) in _small_file(entry):
                return True
    return False


def _add_environment(plan: CopyPlan, environment: str, top: Path) -> None:
    """Share a virtual environment package by package, with each pointer leading into the copy.

    The copy's Python then imports the copy by itself, even for a control that cleans its environment.
    """
    pending = [""]
    while pending:
        directory = pending.pop()
        for entry in entries_of(f"{plan.top}/{environment}{directory}"):
            inner = directory + entry.name
            path = environment + inner
            if entry.name in TOOL_CACHES:
                continue
            if entry.is_symlink():
                plan.entries[path] = relinked(plan.top, path)
            elif entry.is_dir() and _DIRECTORIES_WITH_POINTERS.fullmatch(inner):
                plan.entries[path] = DIRECTORY
                pending.append(f"{inner}/")
            else:
                plan.entries[path] = _pointer_or_link(entry, directory, real_directories=(top, plan.top))


def _pointer_or_link(entry: os.DirEntry[str], directory: str, real_directories: Iterable[Path]) -> PlanEntry:
    """A pointer to one of `real_directories` is rewritten. Anything else is shared."""
    if directory == "bin/" or entry.name.endswith(_POINTER_SUFFIXES):
        content = _small_file(entry)
        is_text = b"\0" not in content
        if is_text and any(bytes(real) in content for real in real_directories):
            return RelocatedFile(content, entry.stat().st_mode)
    return Symlink(entry.path, shared=True)


def _small_file(entry: os.DirEntry[str]) -> bytes:
    """The bytes of a file that is small enough to be a pointer; else none."""
    with suppress(OSError):
        if entry.is_file() and entry.stat().st_size <= _LARGEST_POINTER:
            return Path(entry.path).read_bytes()
    return b""

"""Restates what an isolated gate touched in its workspace as what it depends on in the real tree."""

import os
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gatebench.repo.files import TOOL_CACHES, list_files
from gatebench.running.trace import Trace
from gatebench.syscalls import uses as use
from gatebench.trials.snapshot import Snapshot


def translate_trace(
    trace: Trace, snapshot: Snapshot, workspace_root: Path, workspace_directory: Path
) -> Trace:
    """Return `trace` with the paths and fingerprints of the real tree, in which the gate wrote nothing."""
    workspace_top = str(workspace_root).removesuffix(str(snapshot.root).removeprefix(str(snapshot.top)))
    real_directories = tuple(f"{path}/" for path in (snapshot.top, *snapshot.external_directories))
    # By absolute path: the uses in the repository, and the uses and fingerprints elsewhere.
    inside: defaultdict[str, int] = defaultdict(int)
    outside: dict[str, tuple[int, int]] = {}
    for name, uses, fingerprint in trace.entries():
        path = os.path.normpath(workspace_root / name)
        if f"{path}/".startswith(f"{workspace_top}/"):
            path = f"{snapshot.top}{path.removeprefix(workspace_top)}"
        if f"{path}/".startswith(real_directories):
            if not uses & use.TEMPORARY and TOOL_CACHES.isdisjoint(path.split("/")):
                # Whether a write changes a file depends on what the file holds.
                inside[path] |= uses & (use.ANY_READING | use.READ_THROUGH_CACHE) | (
                    use.OPENED if uses & use.WROTE else 0
                )
        elif not Path(path).is_relative_to(workspace_directory.parent):
            outside[path] = uses, fingerprint
    _replace_git_data(inside, snapshot)
    entries = {
        _name_from_root(path, snapshot.root): (uses, use.fingerprint_now(path, uses))
        for path, uses in inside.items()
        if uses
    }
    entries |= outside
    paths = sorted(entries)
    return replace(
        trace,
        paths=tuple(paths),
        uses=array("H", (entries[path][0] for path in paths)).tobytes(),
        fingerprints=array("q", (entries[path][1] for path in paths)).tobytes(),
        # The fingerprints are taken after the run, so they stand for it only if nothing has changed since.
        is_settled=not any(_has_changed(path, uses, snapshot.time_ns) for path, uses in inside.items()),
    ).sharing_its_paths()


def _replace_git_data(uses_by_path: defaultdict[str, int], snapshot: Snapshot) -> None:
    """Replace the workspace's git data by what it was made from, as everything was committed there."""
    git_directories = [f"{snapshot.top}/.git/"]
    for repository in snapshot.repositories:
        own = (
            repository.git_directory,
            repository.common_directory,
            snapshot.top / repository.prefix / ".git",
        )
        git_directories += [f"{directory}/" for directory in own]
    reads_index = reads_objects = False
    for path in [path for path in uses_by_path if path.startswith(tuple(git_directories))]:
        reads_index = reads_index or path.endswith("/index")
        if "/objects/" in path or path.endswith(("/objects", ".lock")):
            reads_objects = bool(uses_by_path.pop(path) & use.OPENED) or reads_objects
    if reads_index or reads_objects:
        for path, uses in _list_commit_inputs(snapshot, includes_contents=reads_objects):
            uses_by_path[path] |= uses


def _list_commit_inputs(snapshot: Snapshot, *, includes_contents: bool) -> Iterator[tuple[str, int]]:
    """Yield the paths that decide which files are committed, with their uses."""
    for directory in snapshot.directories:
        if Path(directory).is_relative_to(snapshot.top) and "/.git/" not in directory:
            yield directory, use.LISTED_BY_PYTHON
            yield f"{directory}/.gitignore", use.OPENED
    for repository in snapshot.repositories:
        yield from ((f"{repository.git_directory}/{name}", use.OPENED) for name in ("HEAD", "index"))
        for name in ("config", "info/exclude", "packed-refs"):
            yield f"{repository.common_directory}/{name}", use.OPENED
        for name in ("refs", "reftable") if includes_contents else ():
            for parent, _, files in os.walk(repository.common_directory / name):
                yield parent, use.LISTED
                yield from ((f"{parent}/{file}", use.OPENED) for file in files)
    if includes_contents:
        yield from ((f"{snapshot.top}/{path}", use.LOOKED_AT) for path in list_files(snapshot.top))


def _name_from_root(path: str, root: Path) -> str:
    return "." if path == str(root) else path.removeprefix(f"{root}/")


def _has_changed(path: str, uses: int, since_ns: int) -> bool:
    """Return whether `path` has changed since `since_ns`, in a way that these `uses` could see."""
    if status := use.status_of(path):
        is_directory = os.path.isdir(path)
        return (
            bool(uses & (use.ANY_LISTING if is_directory else use.SEES_EDITS))
            and status.st_ctime_ns >= since_ns
        )
    parent_status = use.status_of(os.path.dirname(path))
    return "/.git/" not in path and parent_status is not None and parent_status.st_ctime_ns >= since_ns

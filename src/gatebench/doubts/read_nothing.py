"""Tells whether a traced gate looked at nothing of the repository but itself."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from gatebench.repo.files import TOOL_OWNED_NAMES
from gatebench.repo.git import toplevel
from gatebench.running.result import Verdict
from gatebench.running.trace import Trace
from gatebench.suite.model import Gate
from gatebench.suite.own_files import OwnFiles
from gatebench.syscalls import uses as use
from gatebench.text import listed
lazy from gatebench.trials.copy_entries import CopiedFile
lazy from gatebench.trials.session import TrialSession
lazy from gatebench.trials.trial import Trial
lazy from gatebench.trials.workspace import Workspace

# Git reads these merely to find the repository.
_GIT_DATA = r"(?:^|/)\.git/(?:(?:worktrees|modules)/[^/]+/)?(?!HEAD$|config|info/|commondir$|gitdir$)."
_MOST_PLACES = 200
# Spares the search for the code of a gate that has plainly read more.
_MOST_OWN_FILES = 100
_MOST_NAMES = 30


def uses_git_data(trace: Trace) -> bool:
    used = trace.used(use.OPENED | use.LOOKED_AT | use.LISTED)
    return any(re.search(_GIT_DATA, path) for path in used if ".git/" in path)


def looked_at_something(root: Path, ran_in: Path, trace: Trace, own: OwnFiles) -> bool:
    """Whether it used a file that is not its own, a folder that it requires, git's data or a server."""
    read = [path for path in trace.files_read if TOOL_OWNED_NAMES.isdisjoint(path.split("/"))]
    if trace.unseen or len(read) > _MOST_OWN_FILES:
        return True
    for path, uses, fingerprint in trace.entries():
        if path[0] == "/" or fingerprint == use.ABSENT or not uses & use.ANY_READING:
            continue
        if uses & use.APPENDED or not TOOL_OWNED_NAMES.isdisjoint(path.split("/")):
            continue
        if os.path.isdir(root / path):
            if path != "." and own.names(path) and not trace.reaches_into(f"{path}/"):
                return True
        elif not own.includes(path) or own.may_be_under_test(path):
            return True
    return uses_git_data(trace) or _read_above_the_root(ran_in, trace)


def _read_above_the_root(root: Path, trace: Trace) -> bool:
    """The root may be one folder of a repository."""
    top = f"{toplevel(root) or root}/"
    above = [path.removeprefix(top) for path in trace.used(use.OPENED) if path.startswith(top)]
    return any(
        TOOL_OWNED_NAMES.isdisjoint(path.split("/")) and not os.path.basename(path).startswith(".")
        for path in above
    )


def describe_nothing_read(trace: Trace, own: OwnFiles) -> str:
    message = "it looked at no file of the repository but its own code and settings"
    if absent := _absent_and_named(trace, own):
        return f"{message}; it looked for {listed(absent)}, in vain"
    return message


def _absent_and_named(trace: Trace, own: OwnFiles) -> list[str]:
    """A module's name is first tried without its suffix."""
    modules = {os.path.splitext(path)[0] for path in own.code}
    absent = [path for path in _absent(trace) if path not in modules]
    return [path for path in absent if own.names(path) and not re.search(r"[*?]", path)]


def _absent(trace: Trace) -> list[str]:
    paths = [path for path, uses, stamp in trace.entries() if stamp == use.ABSENT and not uses & use.WROTE]
    return [path for path in paths if path[0] != "/" and TOOL_OWNED_NAMES.isdisjoint(path.split("/"))]


def paths_it_may_forbid(trace: Trace, own: OwnFiles) -> list[str]:
    """The absent paths that it looked for, and names from its text in the folders that it listed."""
    names = re.findall(r"(?<![\w$/-])(?:\*[\w.*~-]*[\w~]|[\w.-]+\*|\.[A-Za-z]\w+(?=['\"\s$]))", own.text)
    names += re.findall(r"-i?name +['\"]?([\w.-]+)['\"\s]", f"{own.text} ")
    names += [f"*{name}" for name in names if name.startswith(".")]
    samples = list(dict.fromkeys(name.replace("*", "planted") for name in names))[:_MOST_NAMES]
    folders = [folder for folder in trace.used_in_root(use.ANY_LISTING) if ".git" not in folder.split("/")]
    folders = sorted(folders, key=len)[:3]
    listed_places = [
        os.path.normpath(f"{folder}/{name}") for folder in folders for name in samples or ["planted"]
    ]
    places = [place for place in listed_places if not own.includes(place) and not trace.uses_of(place)]
    return [*_absent_and_named(trace, own), *places][:_MOST_PLACES]


async def forbids_one_of(root: Path, gate: Gate, trace: Trace, paths: Sequence[str]) -> bool:
    """Return whether empty files at `paths` turn the gate red."""

    def create_files(workspace: Workspace) -> None:
        for path in paths:
            holds_another = any(other.startswith(f"{path}/") for other in paths)
            if not holds_another and not os.path.lexists(workspace.locate(path)):
                workspace.write(path, b"")

    with TrialSession(root) as session:
        runner = await session.create_runner(lambda path: bool(trace.uses_of(path)))
        if plan := runner.plan:  # a copy needs only the files that the gate touched
            plan.entries = {
                path: entry
                for path, entry in plan.entries.items()
                if not isinstance(entry, CopiedFile) or trace.uses_of(os.path.relpath(plan.top / path, root))
            }
        return (await runner.run_trial(Trial(gate, create_files))).result.verdict == Verdict.REGRESSION

"""Puts files back as they were before a commit that added or changed the gate.

Such a commit often mends what the gate was written to forbid.
"""

from collections.abc import Iterator
from pathlib import Path

from gatebench.audit.candidates.candidate import Candidate, Material
from gatebench.audit.splices import Splice, lines_of
from gatebench.audit.targets import spread
from gatebench.repo.git import GitError, git, split_paths

_LATEST_COMMITS = 2
_MOST_FILES = 60


def from_history(material: Material) -> Iterator[Candidate]:
    targets = material.targets
    own = targets.code or targets.settings
    if not own:
        return
    commits = _ask_git(targets.root, "log", "--format=%H", "--no-merges", "--", *own).decode().split()
    for commit in dict.fromkeys([*commits[-1:], *commits[:_LATEST_COMMITS]]):
        options = ("-r", "-z", "--name-only", "--relative", "--no-commit-id", "--diff-filter=M")
        changed = set(split_paths(_ask_git(targets.root, "diff-tree", *options, commit)))
        splices = []
        for path in spread([path for path in targets.files if path in changed], _MOST_FILES):
            old = lines_of(_ask_git(targets.root, "cat-file", "blob", f"{commit}^:./{path}"))
            now = material.originals.lines(path)
            if old and now and old != now:
                splices.append(Splice(path, 0, len(now), old))
        yield Candidate("files from git's history", tuple(splices), is_from_history=True)


def _ask_git(root: Path, *arguments: str) -> bytes:
    """Empty where there is no history. A partial clone must not fetch what it lacks."""
    try:
        return git(root, "--literal-pathspecs", "-c", "protocol.allow=never", *arguments)
    except GitError:
        return b""

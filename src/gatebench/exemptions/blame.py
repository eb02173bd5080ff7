"""Asks git who last changed each line of a file, and when."""

from dataclasses import dataclass
from pathlib import Path

from gatebench.repo.git import GitError, run_git


@dataclass(frozen=True)
class Authorship:
    """Who last changed a line, and when, in seconds since the epoch."""

    author: str
    time: float


def blame(root: Path, path: str) -> dict[int, Authorship]:
    """The authorship of each line of the file as it is now, by number. An uncommitted line has none."""
    file = root / path
    # From the file's own folder, which may be in a submodule. A textconv filter may write a cache.
    arguments = ("blame", "--line-porcelain", "--no-textconv")
    try:
        done = run_git(file.parent, *arguments, "--", f"./{file.name}")
        if done.returncode:
            # Git gives up if `blame.ignoreRevsFile` names a file that this repository lacks.
            done = run_git(file.parent, *arguments, "--no-ignore-revs-file", "--", f"./{file.name}")
    except GitError, ValueError:
        return {}
    return _read_porcelain(done.stdout.decode(errors="replace"))


def _read_porcelain(output: str) -> dict[int, Authorship]:
    """Each record is a header, lines of `key value`, and then the file's own line after a tab."""
    lines: dict[int, Authorship] = {}
    header = ""
    fields: dict[str, str] = {}
    for line in output.split("\n"):
        if not header:
            header = line
        elif not line.startswith("\t"):
            key, _, value = line.partition(" ")
            fields[key] = value
        else:
            commit, _, number, *_ = header.split()
            is_committed = commit.strip("0") != ""
            if is_committed and fields.get("author-time", "").isdigit():
                lines[int(number)] = Authorship(fields.get("author", ""), float(fields["author-time"]))
            header, fields = "", {}
    return lines

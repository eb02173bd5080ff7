"""Lists a repository's files, says which are ignored or belong to tools, and reads them without raising."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

lazy from pathspec import GitIgnoreSpec

from gatebench.repo.git import git, split_paths, submodules, toplevel
from gatebench.timed_regex import TimedRegex

# File times come from a clock that lags a little.
CLOCK_SLACK = 0.02
# What tools write by themselves, and make again when it is missing.
TOOL_CACHES = frozenset(
    {
        "__pycache__",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        ".import_linter_cache",
        ".eslintcache",
        ".DS_Store",
    }
)
# Any program may use this name, even for data that a gate reads. So it is not one of TOOL_CACHES: a scratch
# copy holds it, and outside the root it is polled. Like those, it is written too often for that to be news.
GENERAL_CACHE = ".cache"
DEPENDENCY_FOLDERS = frozenset({"node_modules", ".venv", ".tox", ".nox", ".direnv"})
TOOL_OWNED_NAMES = TOOL_CACHES | DEPENDENCY_FOLDERS | {".git"}
# Each wildcard multiplies the ways in which a match can be tried.
_MOST_UNTIMED_WILDCARDS = 3
_WILDCARD_OR_SLASH = re.compile(r"\\.|\[.*\]|[*?/]")


@lru_cache(maxsize=4096)
def patterns(lines: tuple[str, ...]) -> GitIgnoreSpec:
    """Compile gitignore patterns. Ask with `.match_file(path)`, which may raise SlowPatternError."""
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(map(_as_git_spells_it, lines), backend="simple")
    for pattern in spec.patterns:
        if pattern.regex and len(re.findall(r"\*+", str(pattern.pattern))) > _MOST_UNTIMED_WILDCARDS:
            pattern.regex = TimedRegex(pattern.regex.pattern, str(pattern.pattern))  # type: ignore[assignment]
    return spec


def _as_git_spells_it(pattern: str) -> str:
    """Users write `./src` for what git calls `/src`."""
    if pattern.startswith("./"):
        pattern = pattern.removeprefix(".")
    return pattern.strip()


def likely_matches(lines: tuple[str, ...], files: Iterable[str]) -> Iterator[str]:
    """The files that may match the patterns: those whose path holds a pattern's longest plain part.

    It spares most files the real matching, which is slow, and slow to import.
    """
    for line in lines:
        if not line.startswith("!"):
            plain_parts = _WILDCARD_OR_SLASH.split(line.strip().removeprefix("./"))
            longest = max(plain_parts, key=len)
            yield from (path for path in files if longest in path)


def is_outside(path: str) -> bool:
    """Whether a normalised path leaves its starting folder: it is absolute, or begins with `..`."""
    return path.split("/")[0] in ("", "..")


def is_dependency_folder(folder: Path | str) -> bool:
    """Whether it holds installed packages: by its name, or as a virtual or conda environment."""
    is_environment = any(os.access(f"{folder}/{sign}", os.F_OK) for sign in ("pyvenv.cfg", "conda-meta"))
    return is_environment or os.path.basename(folder) in DEPENDENCY_FOLDERS


def list_files(root: Path) -> list[str]:
    """Tracked and untracked files below `root` that are not ignored. A tracked one may be deleted."""
    if toplevel(root) is None:
        kept, _ = _walk(root)
        return kept
    files: list[str] = []
    listing = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    nested = submodules(root)
    for path in dict.fromkeys(split_paths(listing)):
        # Git lists a repository inside this one as a whole: with a slash, unless it is a submodule.
        if path.endswith("/") or path in nested:
            folder = path.rstrip("/")
            if os.path.lexists(root / folder / ".git"):
                files += [f"{folder}/{inner}" for inner in list_files(root / folder)]
        else:
            files.append(path)
    return files


def tracked_files(root: Path) -> set[str]:
    """Those that are there. Outside a repository, every file that is not ignored."""
    if toplevel(root) is None:
        return set(list_files(root))
    listed = split_paths(git(root, "ls-files", "-z", "--recurse-submodules"))
    return {path for path in listed if os.path.isfile(f"{root}/{path}")}


def list_ignored(root: Path) -> list[str]:
    """Ignored files, and the topmost ignored folders."""
    if toplevel(root) is None:
        _, ignored = _walk(root)
        return ignored
    listing = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = [path.rstrip("/") for path in split_paths(listing)]
    # Git also lists a folder whose files are all ignored, though the folder itself is not.
    holders = {os.path.dirname(path) for path in paths}
    return [path for path in paths if path not in holders]


def ignored_among(root: Path, paths: Iterable[str], in_git: bool) -> set[str]:
    """Which of `paths` are ignored. A folder is written with a closing slash."""
    if not in_git:
        ignore = _ignore_file(root)
        return {path for path in paths if ignore.match_file(path) or is_dependency_folder(root / path)}
    asked = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
    if not asked:
        return set()
    # 128: git gives up at a path inside a submodule, and the rest then counts as not ignored.
    answer = git(root, "check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128))
    return {path.removeprefix("./") for path in split_paths(answer)}


def _ignore_file(root: Path) -> GitIgnoreSpec:
    file = root / ".gitignore"
    text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
    return ignore_patterns(text.splitlines())


def ignore_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Those of an ignore file. Git passes over a line that ends in a lone backslash, or is only `!`."""
    return patterns(tuple(line for line in lines if not re.search(r"^!$|(?<!\\)\\$", line.strip())))


def _walk(root: Path) -> tuple[list[str], list[str]]:
    """Without git: the kept files and the ignored paths, going by the root's .gitignore."""
    ignore = _ignore_file(root)
    kept: list[str] = []
    ignored: list[str] = []
    pending = [""]
    while pending:
        folder = pending.pop()
        for entry in entries_of(root / folder):
            path = folder + entry.name
            if entry.name == ".git" or entry.name in TOOL_CACHES:
                continue
            if not entry.is_dir(follow_symlinks=False):
                if ignore.match_file(path):
                    ignored.append(path)
                else:
                    kept.append(path)
            elif ignore.match_file(path + "/") or is_dependency_folder(root / path):
                ignored.append(path)
            else:
                pending.append(path + "/")
    return sorted(kept), ignored


def content_of(file: Path | str) -> bytes | None:
    """A plain file's bytes; None if it is anything else, unreadable or gone."""
    with suppress(OSError):
        if os.path.isfile(file):
            return Path(file).read_bytes()
    return None


def stamp_of(file: Path | str) -> tuple[int, int] | None:
    """The time of a file's last change, in nanoseconds, and its inode. None if it is not there."""
    with suppress(OSError):
        status = os.stat(file)
        return status.st_ctime_ns, status.st_ino
    return None


def entries_of(folder: Path | str) -> list[os.DirEntry[str]]:
    """A folder's entries; none if it is unreadable or has just gone."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []

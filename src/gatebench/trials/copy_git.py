"""Describes the `.git` of a scratch copy: the real objects to read, and the same refs, index and settings.

It has no hook, and no remote to push to.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from gatebench.repo.files import content_of, entries_of
from gatebench.repo.git import git, quoted, split_paths
from gatebench.trials.snapshot import Repository

# These lead back to the real repository, start something of the user's, or may hold a credential.
_DROPPED_SETTINGS = re.compile(
    r"core\.(bare|worktree|hookspath)|(extensions|include|includeif|remote|branch|hook|url|http|credential)\..*"
    r"|lfs\.storage|(commit|tag)\.gpgsign"
)
_CONFIG = """\
[core]
repositoryformatversion = {version}
# The copy keeps sizes and times but not inodes, and so the real index stays valid in it.
checkStat = minimal
trustctime = false
fsmonitor = false
[gc]
auto = 0
[maintenance]
auto = false
"""


class OwnGit(Struct, frozen=True):
    """The files of a copy's `.git`, by path below it."""

    written: dict[str, bytes]
    # The real files to copy, if they are there.
    copied: dict[str, str]
    # The real `info/exclude`, to which the plan adds lines.
    exclude: bytes


def own_git(work_tree_top: Path, repository: Repository) -> OwnGit:
    """Ask `repository` what its copy needs."""
    top, git_dir, common_dir = (
        work_tree_top / repository.prefix,
        repository.git_directory,
        repository.common_directory,
    )
    object_format = git(top, "rev-parse", "--show-object-format").decode().strip()
    written = {
        "HEAD": _head(top),
        "packed-refs": git(top, "for-each-ref", "--format=%(objectname) %(refname)"),
        "objects/info/alternates": os.fsencode(f"{common_dir}/objects\n"),
        "config": _config(top, object_format),
    }
    copied = {
        "index": f"{git_dir}/index",
        "shallow": f"{common_dir}/shallow",
        "info/attributes": f"{common_dir}/info/attributes",
        "info/sparse-checkout": f"{git_dir}/info/sparse-checkout",
    }
    for entry in entries_of(git_dir):
        if entry.name.startswith("sharedindex."):  # the other half of a split index
            copied[entry.name] = entry.path
    # git-crypt's filter looks for its keys here.
    for key in entries_of(f"{git_dir}/git-crypt/keys"):
        copied[f"git-crypt/keys/{key.name}"] = key.path
    return OwnGit(written, copied, exclude=content_of(f"{common_dir}/info/exclude") or b"")


def _head(top: Path) -> bytes:
    if branch := git(top, "symbolic-ref", "-q", "HEAD", ok=(0, 1)):
        return b"ref: " + branch
    return git(top, "rev-parse", "HEAD")


def _config(top: Path, object_format: str) -> bytes:
    real = _repository_settings(top)
    settings = [(key, value) for key, value in real if not _DROPPED_SETTINGS.fullmatch(key)]
    settings += _promisors(dict(real))
    settings += _upstreams(top)
    version = 0
    if object_format != "sha1":
        settings.append(("extensions.objectformat", object_format))
        version = 1  # the first that has extensions
    text = "".join(_setting_text(key, value) for key, value in settings)
    return os.fsencode(text + _CONFIG.format(version=version))


def _repository_settings(top: Path) -> list[tuple[str, str]]:
    """Each key and value that is set for this repository alone. A key may come several times."""
    listing = split_paths(git(top, "config", "-z", "--list", "--show-scope"))
    settings = []
    for scope, setting in zip(listing[::2], listing[1::2], strict=True):
        if scope in ("local", "worktree"):
            key, has_value, value = setting.partition("\n")
            settings.append((key, value if has_value else "true"))
    return settings


def _promisors(real: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Settings by which the copy of a partial clone fetches missing objects into itself, and cannot push."""
    remotes = {key.removesuffix(".promisor") for key in real if re.fullmatch(r"remote\..*\.promisor", key)}
    if "extensions.partialclone" in real:
        remotes.add(f"remote.{real['extensions.partialclone']}")
    for remote in sorted(remotes):
        for key in (f"{remote}.url", f"{remote}.partialclonefilter"):
            if key in real:
                yield key, real[key]
        yield f"{remote}.promisor", "true"
        yield f"{remote}.pushurl", os.devnull


def _upstreams(top: Path) -> Iterator[tuple[str, str]]:
    """Settings by which `@{upstream}` names the same ref as it really does, with no remote behind it."""
    listing = git(top, "for-each-ref", "--format=%(refname:lstrip=2) %(upstream)", "refs/heads")
    for line in os.fsdecode(listing).splitlines():
        branch, _, upstream = line.partition(" ")
        if upstream:
            yield f"branch.{branch}.remote", "."
            yield f"branch.{branch}.merge", upstream


def _setting_text(key: str, value: str) -> str:
    """One setting, as a section of a git config file."""
    section, _, rest = key.partition(".")
    subsection, has_subsection, name = rest.rpartition(".")
    heading = f"{section} {quoted(subsection)}" if has_subsection else section
    return f"[{heading}]\n{name} = {quoted(value)}\n"

"""Notices changes to git's index, HEAD, refs, settings and submodules."""

import os
from pathlib import Path

from gatebench.changes.change import (
    GIT_HEAD,
    GIT_INDEX,
    GIT_REFS,
    GIT_SETTINGS,
    GIT_STATE,
    GIT_SUBMODULES,
    Change,
)
from gatebench.repo.files import content_of, entries_of, stamp_of
from gatebench.repo.git import git_text, head_commit, submodules, toplevel

_SETTINGS_FILES = ("config", "config.worktree", "info/exclude", "info/attributes", "info/sparse-checkout")
_STATE_FILES = ("index", "HEAD", "packed-refs", "reftable/tables.list", "shallow")


class GitState:
    """Compares git's answers with its last ones. So an index that was only refreshed is no change."""

    def __init__(self, root: Path) -> None:
        self.commit: str | None = None
        self._root = root
        # The files and folders that git writes when its state changes, and their stamps when last asked.
        self._files: list[str] = []
        self._stamps: list[tuple[int, int] | None] = []
        # By the names in GIT_STATE.
        self._answers: dict[str, object] = {}
        self._submodules: dict[str, GitState] = {}
        self._ask_git()

    def changes(self) -> list[Change]:
        """What has changed since the last call. Git is asked only if one of its files differs."""
        inner: list[Change] = []
        for submodule in self._submodules.values():
            inner += submodule.changes()
        changes = self._own_changes()
        if inner:
            changes.append(Change(GIT_SUBMODULES, time=inner[0].time))
        return changes

    def _own_changes(self) -> list[Change]:
        if self._current_stamps() == self._stamps:
            return []
        before = self._answers
        self._ask_git()
        when = max((stamp[0] for stamp in self._stamps if stamp), default=0) / 1e9
        return [Change(name, time=when) for name in GIT_STATE if before.get(name) != self._answers.get(name)]

    def _ask_git(self) -> None:
        root = self._root
        top = toplevel(root)
        places = _git_paths(root, ("refs", *_SETTINGS_FILES, *_STATE_FILES))
        if top is None or places is None:
            self._wait_for_a_repository()
            return
        inner = [f"{top}/{path}" for path in sorted(submodules(top))]
        # Git renames each ref into place, which changes its folder.
        self._files = [
            *places.values(),
            *_folders_below(places["refs"]),
            *(f"{folder}/.git" for folder in inner),
        ]
        # Stamped before git is asked, so that a write in between is noticed next time.
        self._stamps = self._current_stamps()
        self._submodules = {
            folder: self._submodules.get(folder) or GitState(Path(folder))
            for folder in inner
            if toplevel(Path(folder)) == Path(folder)  # it is checked out
        }
        self.commit = head_commit(root)
        refs = git_text(root, "for-each-ref", "--format=%(objectname) %(refname)")
        self._answers = {
            GIT_HEAD: (git_text(root, "symbolic-ref", "-q", "HEAD"), self.commit),
            GIT_INDEX: hash(git_text(top, "ls-files", "-z", "--stage", "-v")),
            GIT_REFS: (hash(refs), content_of(places["shallow"])),
            GIT_SETTINGS: [content_of(places[name]) for name in _SETTINGS_FILES],
            GIT_SUBMODULES: list(self._submodules),
        }

    def _wait_for_a_repository(self) -> None:
        """There is none yet, so look only for the file that `git init` would make."""
        self._files = [f"{self._root}/.git/HEAD"]
        self._stamps = self._current_stamps()
        self._answers = {}
        self._submodules = {}
        self.commit = None

    def _current_stamps(self) -> list[tuple[int, int] | None]:
        return [stamp_of(file) for file in self._files]


def _git_paths(root: Path, names: tuple[str, ...]) -> dict[str, str] | None:
    """Where git keeps each of these files. In a linked worktree, they are not all in one folder."""
    arguments = []
    for name in names:
        arguments += ["--git-path", name]
    answer = git_text(root, "rev-parse", *arguments)
    if answer is None:
        return None
    return {name: os.path.join(root, place) for name, place in zip(names, answer.split("\n"), strict=False)}


def _folders_below(top: str) -> list[str]:
    """The folders below `top`, at any depth."""
    folders = []
    pending = [top]
    while pending:
        inner = [entry.path for entry in entries_of(pending.pop()) if entry.is_dir(follow_symlinks=False)]
        folders += inner
        pending += inner
    return folders

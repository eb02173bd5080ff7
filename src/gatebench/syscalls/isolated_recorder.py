"""Records an isolated gate's run, without what git and a hook runner touch only to list and compare files.

In isolation every file is committed. So `git diff` finds no difference whatever a file holds, although it
examines each one, and so does pre-commit before it passes a hook the files of the right type.
"""

import os

from gatebench.syscalls.recorder import Recorder
from gatebench.syscalls.tracee import Tracee
from gatebench.syscalls.uses import LOOKED_AT, LOOKED_FOR, SEES_EDITS, WROTE

_HOOK_RUNNERS = (b"pre-commit", b"pre_commit", b"prek")
# Git's answer to these depends on no file's content, unless they are given a revision or one of the options.
_LISTING_COMMANDS = (b"ls-files", b"status", b"config", b"check-attr", b"check-ignore", b"version")
_REVISION_COMMANDS = (b"diff", b"diff-files", b"diff-index", b"rev-parse")
_CONTENT_OPTIONS = (b"--no-index", b"--eol")
_GIT_SETTINGS = (b"/.gitignore", b"/.gitattributes", b"/.gitmodules")


class IsolatedRecorder(Recorder):
    def note(self, tracee: Tracee, path: bytes, uses: int, follows: bool) -> bytes | None:
        if _is_hook_runner(tracee):
            if os.path.basename(path).startswith(b"db.db"):  # its index of clones, which each run updates
                return None
            if uses == LOOKED_AT and not follows:
                uses = LOOKED_FOR
        elif uses & SEES_EDITS and not uses & WROTE and _is_listing_files(tracee):
            if b"/objects/" in path:
                return None
            is_in_tree = path.startswith(self.root + b"/") and b"/.git/" not in path
            if is_in_tree and not path.endswith(_GIT_SETTINGS):
                uses = LOOKED_FOR
        return super().note(tracee, path, uses, follows)

    def _announce_write(self, path: bytes) -> None:
        """Announce only a write that lasts, so that no change in the real tree is attributed to the gate."""
        if not path.startswith(self.root + b"/"):
            super()._announce_write(path)


def _is_hook_runner(tracee: Tracee) -> bool:
    is_runner_program = os.path.basename(tracee.program).startswith((b"python", b"prek"))
    return is_runner_program and any(os.path.basename(word) in _HOOK_RUNNERS for word in tracee.arguments[:3])


def _is_listing_files(tracee: Tracee) -> bool:
    """Return whether the process is a git command whose answer no edit of a committed file can change."""
    if os.path.basename(tracee.program) != b"git":
        return False
    words = tracee.arguments[1:]
    while words and words[0].startswith(b"-"):
        words = words[2 if words[0] in (b"-c", b"-C") else 1 :]
    command, *arguments = words or [b"version"]
    if b"--" in arguments:
        arguments = arguments[: arguments.index(b"--")]
    if any(word in _CONTENT_OPTIONS for word in arguments):
        return False
    if command in _REVISION_COMMANDS:
        operands = [word for word in arguments if not word.startswith(b"-") and word != b"HEAD"]
        return all(os.path.lexists(tracee.absolute(word)) for word in operands)
    return command in _LISTING_COMMANDS

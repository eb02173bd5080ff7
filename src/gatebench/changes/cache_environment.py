"""Says which environment variables a cached pass depends on: all but those listed in docs/watch.md."""

import os
import re
from collections.abc import Mapping

from msgspec import Struct

from gatebench.running.trace import Trace
from gatebench.suite.model import digest

# These differ from one terminal, shell or git hook to the next, and no gate should depend on them.
TERMINAL_VARIABLES = (
    *("TERM", "TERM_*", "COLORTERM", "COLORFGBG", "COLUMNS", "LINES", "TTY", "GPG_TTY", "WINDOWID", "STY"),
    *("WINDOW", "TMUX", "TMUX_*", "ZELLIJ*", "ITERM_*", "KITTY_*", "WEZTERM_*", "ALACRITTY_*", "GHOSTTY_*"),
    *("KONSOLE_*", "GNOME_TERMINAL_*", "VTE_VERSION", "WT_*", "VSCODE_*", "SSH_TTY", "SSH_CLIENT"),
    *("SSH_CONNECTION", "XDG_SESSION_ID"),
)
SHELL_VARIABLES = ("_", "PWD", "OLDPWD", "SHLVL", "PS1", "PS2", "PROMPT_COMMAND", "STARSHIP_*", "ATUIN_*")
HOOK_VARIABLES = (
    *("GIT_AUTHOR_*", "GIT_COMMITTER_*", "GIT_EDITOR", "GIT_EXEC_PATH", "GIT_PREFIX", "GIT_REFLOG_ACTION"),
    *("PRE_COMMIT", "LEFTHOOK*"),
)
# A hook sets these too, but they change what git answers. So they count for a gate that used git's data.
GIT_VARIABLES = ("GIT_INDEX_FILE", "GIT_DIR", "GIT_WORK_TREE", "GIT_CONFIG_PARAMETERS")

_LEFT_OUT = re.compile(
    "|".join((*TERMINAL_VARIABLES, *SHELL_VARIABLES, *HOOK_VARIABLES, *GIT_VARIABLES)).replace("*", ".*")
)
# What a hook of a plain `git commit` is told, and git would use anyway.
_USUAL_INDEX = ".git/index"


class EnvironmentDigest(Struct, frozen=True):
    """Hashes of the variables that count. Their values may be secrets, and are never stored."""

    for_any_gate: str
    for_git: str
    for_the_index: str

    @staticmethod
    def of(environment: Mapping[str, str]) -> EnvironmentDigest:
        counted = {name: value for name, value in environment.items() if not _LEFT_OUT.fullmatch(name)}
        # Git puts the folder of its own programs first on a hook's PATH.
        git_programs = environment.get("GIT_EXEC_PATH", "") + os.pathsep
        if "GIT_EXEC_PATH" in environment and "PATH" in counted:
            counted["PATH"] = counted["PATH"].removeprefix(git_programs)
        index, *others = (environment.get(name) for name in GIT_VARIABLES)
        return EnvironmentDigest(
            digest(sorted(counted.items()), os.geteuid()), digest(others), index or _USUAL_INDEX
        )

    def is_the_same_for(self, trace: Trace, other: EnvironmentDigest) -> bool:
        """Whether a gate with this trace would find no difference between the two."""
        if self == other or self.for_any_gate != other.for_any_gate:
            return self == other
        of_git = [path for path in trace.paths if ".git/" in f"{path}/"]
        if of_git and self.for_git != other.for_git:
            return False
        indexes = {"index", os.path.basename(self.for_the_index), os.path.basename(other.for_the_index)}
        used_the_index = any(os.path.basename(path) in indexes for path in of_git)
        has_own_index = ".git/" not in self.for_the_index or ".git/" not in other.for_the_index
        return self.for_the_index == other.for_the_index or not (used_the_index or (of_git and has_own_index))

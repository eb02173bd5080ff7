"""Notices that git refused to answer a gate. That gate has not looked, though `! git grep TODO` exits 0."""

import re
from pathlib import Path

from gatebench.commands.calls import read_command
from gatebench.repo.git import UNSAFE_FOLDER, toplevel, why_git_refuses
from gatebench.suite.model import Gate


def why_git_did_not_look(gate: Gate, root: Path, output: str) -> str | None:
    """The reason, if git refused the repository or a negated `git grep` could not search."""
    command = read_command(gate.run)
    git_calls = [call for call in command.calls if call.words[0] == "git"]
    # A redirect may have hidden git's complaint. Then we must ask git ourselves.
    may_be_hidden = bool(git_calls) and command.redirects_output and "safe.directory" not in gate.run
    if re.search(rf"(?m)^{UNSAFE_FOLDER}", output) or (may_be_hidden and why_git_refuses(root)):
        return "git refuses the repository as another user's; add it to git's safe.directory"
    if not any(call.is_negated and "grep" in call.words for call in git_calls):
        return None
    if error := re.search(r"(?m)^(fatal: |usage: git grep).*", output):
        return f"git grep did not search ({error[0]})"
    if may_be_hidden and "--no-index" not in gate.run and toplevel(root) is None:
        return "git grep did not search, as this is no git repository"
    return None

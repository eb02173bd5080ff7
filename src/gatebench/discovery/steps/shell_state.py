"""What the earlier statements of a step leave in its shell: a folder, options and variables."""

import re
import shlex
from dataclasses import replace

from gatebench.discovery.ci.model import Step
from gatebench.discovery.searched_files import joined
from gatebench.discovery.steps.statements import variables_set

_ONLY_SETS = re.compile(
    r"""(declare |readonly |local )?\w+\+?=(?:"[^"]*"|'[^']*'|\$?\(.*\)|`.*`|[^\s"'`(])*$"""
    r"""|export |unset |shopt """
    r"|(source|\.|cd|pushd|popd)( [^;|&]*)?$",
    re.DOTALL,
)
_DEPENDS_ON_THE_FOLDER = re.compile(r"\$\(|`|\$\{?PWD|^(source|\.|cd|pushd) ")


class ShellState:
    """What a gate's keys can say goes into `step`. Other lines are kept, to be run in front of a check."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.lines: list[str] = []
        self._earlier_folders: list[str] = []

    def takes(self, statement: str) -> bool:
        """Takes in the statement, if all that it does is to change this state."""
        if changed := self._after_a_plain_setting(statement):
            self.step = changed
        elif _ONLY_SETS.match(statement):
            self.lines.append(statement)
        else:
            return False
        return True

    def _after_a_plain_setting(self, statement: str) -> Step | None:
        if re.search(r"[$`~;|&<>()\n*]", statement):
            return None
        try:
            words = shlex.split(statement, comments=True)
        except ValueError:
            return None
        step, may_move = self.step, not any(map(_DEPENDS_ON_THE_FOLDER.search, self.lines))
        match words:
            case ["set", *options]:
                signs = re.findall(r"([-+])[a-z]*o pipefail", " ".join(options))
                errexit = step.errexit or bool(re.search(r"(?<!\S)-[a-z]*(?:e|o errexit)", " ".join(options)))
                return replace(step, errexit=errexit, pipefail=signs[-1] == "-" if signs else step.pipefail)
            case ["cd", "-"] | ["popd"] if may_move and self._earlier_folders:
                return replace(step, folder=self._earlier_folders.pop())
            case ["cd" | "pushd", folder] if may_move:
                self._earlier_folders.append(step.folder)
                return replace(step, folder=joined(step.folder, folder))
            case ["export", *pairs] if all("=" in pair for pair in pairs):
                exported = dict(pair.partition("=")[::2] for pair in pairs)
                return replace(
                    step, env={**step.env, **exported}, own_variables=step.own_variables.union(exported)
                )
        return None

    def lines_for(self, statement: str) -> list[str]:
        """The kept lines that the statement depends on. A variable that it never reads is not one."""
        needed: list[str] = []
        for line in reversed(self.lines):
            names, later = variables_set(line), "\n".join([*needed, statement])
            is_exported = re.search(r"\b(export|unset) ", line) or any(
                f"export {name}" in self.lines for name in names
            )
            if not names or is_exported or any(re.search(rf"\b{name}\b", later) for name in names):
                needed.insert(0, line)
        return needed

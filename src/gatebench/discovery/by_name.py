"""Finds the checks that CI does not show: scripts and tasks that are named like one."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from gatebench.discovery import scripts
from gatebench.discovery.ci.model import Job, Step
from gatebench.discovery.controls import SELF_TEST_FLAG
from gatebench.discovery.known_commands import KnownCommand
from gatebench.discovery.proposal import Proposal
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.start_commands import StartCommands
from gatebench.discovery.steps.check import Check
from gatebench.discovery.steps.command import describe
from gatebench.discovery.steps.jobs import checks_of
from gatebench.discovery.steps.named_roles import role_by_name
from gatebench.discovery.steps.needs import Needs
from gatebench.discovery.steps.offers import offer_for
from gatebench.discovery.steps.roles import Role
from gatebench.discovery.tasks import task_commands
from gatebench.discovery.tasks.package_scripts import scripts_dispatched_by
from gatebench.suite.control_files import tested_name
from gatebench.text import listed

_READS_ARGUMENTS = r"""add_argument\(\s*["']\w|argv(\[[12]:?\]|\.slice\(2\))|= process\.argv|"\$[1@]\""""
_TAKES_FILE_NAMES = r"""add_argument\(\s*["']filenames["'],\s*nargs=["'][*+]["'](?![^)]*default)"""


def task_gates(files: SearchedFiles, needs: Needs, *, has_ci: bool) -> Iterator[Proposal]:
    """The checks behind the root's tasks."""
    for path, name, command in task_commands(files):
        if "/" in path or role_by_name(name) != Role.CHECK or re.search("watch|staged|install", name):
            continue
        step = Step(command, path, why_unticked="CI does not run it" if has_ci else None)
        for check in checks_of(files, Job(name, path, [step], is_of_ci=False)):
            offer = offer_for(files, needs, check) if check.command.role == Role.CHECK else None
            if isinstance(offer, Proposal):
                yield replace(offer, origin=f"{path}: {name}")


class ScriptFinder:
    """With `has_ci`, a script that nothing calls starts unticked."""

    def __init__(
        self,
        files: SearchedFiles,
        needs: Needs,
        known: list[KnownCommand],
        starts: StartCommands,
        *,
        has_ci: bool,
    ) -> None:
        self._files, self._needs, self._starts, self._has_ci = files, needs, starts, has_ci
        self._callers: dict[str, list[KnownCommand]] = defaultdict(list)
        for command in known:
            if command.script:
                self._callers[command.script.path].append(command)

    def gates(self, taken: set[str]) -> list[Proposal]:
        """`taken` are the scripts that are accounted for."""
        files = self._files
        paths = [
            path
            for path in files.matching(scripts.CHECK_NAME)
            if path not in taken and not tested_name(path) and scripts.is_script(files, path)
        ]
        originals = {(os.path.basename(path), files.text(path)) for path in taken}
        gates: dict[str, Proposal] = {}
        left_out = defaultdict[str, list[str]](list)
        for path in sorted(paths, key=lambda path: not self._callers[path]):
            likeness = (os.path.basename(path), files.text(path))
            found = self._why_not_a_gate(path, is_copy=likeness in originals) or self._gate(path)
            if isinstance(found, str):
                left_out[found].append(path)
            else:
                gates[path] = found
            originals.add(likeness)
        files.notes += [f"left out, as {cause}: {listed(names, 5)}" for cause, names in left_out.items()]
        return [gates[path] for path in paths if path in gates]

    def _why_not_a_gate(self, path: str, is_copy: bool) -> str | None:
        if scripts_dispatched_by(self._files, scripts.code_in(self._files, path), ""):
            return "it only starts other checks"
        if self._callers[path]:
            return None
        if is_copy:
            return "a copy of another script"
        if scripts.TEST_FOLDER.search(path):
            return "a helper of the tests"
        if self._starts.console_script(path):
            return None
        return scripts.why_it_checks_nothing(self._files, path)

    def _gate(self, path: str) -> Proposal | str:
        """The gate, with the arguments of the script's checking call. Else why there is none."""
        checking = [command for command in self._callers[path] if self._is_a_checking_call(command)]
        usable = [command for command in checking if command.stands_alone]
        step, origin, cautions = Step(self._starts.script(path), path), path, []
        if usable:
            step, origin = usable[0].step, f"{path}, as called in {usable[0].step.place}"
            others = {one.script.arguments: one.step.text for one in reversed(checking) if one.script}
            if texts := [text for text in others.values() if text != step.text and len(others) > 1]:
                cautions.append(f"it is also called as {listed(texts)}: add a gate for each")
        elif checking:
            caller = checking[0].step
            cautions.append(f"check its arguments: {caller.place} runs it with variables, as {caller.text}")
            step = replace(step, why_unticked="its arguments are not known")
        else:
            step, cautions = self._uncalled(path, step)
        command = describe(self._files, step.text, step)
        if command.role == Role.PUBLISH:
            return "it publishes or pushes"
        check = Check(replace(command, role=Role.CHECK, scripts=(path,)), Job("", path, [], is_of_ci=False))
        offer = offer_for(self._files, self._needs, check)
        if not isinstance(offer, Proposal):
            return offer.why if offer else "it needs CI"
        if self._has_ci and offer.isolated and offer.ticked:
            offer = replace(offer, why_unticked="CI does not run it, and it writes files")
        stem = PurePosixPath(path).stem
        label = scripts.summary(path, self._files.text(path)) or stem
        return replace(offer, id=stem, label=label, origin=origin, cautions=tuple(cautions))

    def _is_a_published_hook(self, path: str) -> bool:
        """Whether the repository offers it to others, as a hook that takes file names."""
        name = re.sub("[-_]", "[-_]", re.escape(PurePosixPath(path).stem).replace("\\-", "-"))
        hooks = re.split(r"(?m)^-", self._files.text(".pre-commit-hooks.yaml"))
        return any(re.search(rf"entry:.*\b{name}\b", hook) and "pass_filenames" not in hook for hook in hooks)

    def _is_a_checking_call(self, command: KnownCommand) -> bool:
        is_about_itself = re.search(f"{SELF_TEST_FLAG}|--help", command.step.text)
        return not is_about_itself and describe(self._files, command.step.text, command.step).role not in (
            Role.FIX,
            Role.PUBLISH,
        )

    def _uncalled(self, path: str, step: Step) -> tuple[Step, list[str]]:
        """The step for a script that has no checking call, and what was guessed."""
        text, cautions = self._files.text(path), []
        if self._has_ci:
            why = "it is only called to fix or to publish" if self._callers[path] else "nothing calls it"
            step = replace(step, why_unticked=why)
        if re.search(_TAKES_FILE_NAMES, text) or self._is_a_published_hook(path):
            return replace(step, why_unticked="it must be given file names; list it as a pre-commit hook"), []
        if scripts.accepted_flag(text, "--check"):
            return replace(step, text=f"{step.text} --check"), ["given --check, without which it may write"]
        if scripts.accepted_flag(text, "--strict"):
            cautions.append("it accepts --strict, without which it may only warn")
        elif re.search(_READS_ARGUMENTS, text):
            cautions.append("it reads arguments and no caller was found: see whether it needs any")
        return step, cautions

"""The calls that a repository already makes, in its Makefiles, package scripts, justfile and CI steps."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gatebench.commands.calls import main_calls
from gatebench.commands.scripts import Script
from gatebench.discovery.ci.model import UNKNOWN, Job, Step
from gatebench.discovery.searched_files import SearchedFiles, joined
from gatebench.discovery.steps.call_roles import scripts_run_by
from gatebench.discovery.steps.statements import variables_read
from gatebench.discovery.steps.variables import from_folder
from gatebench.discovery.tasks import task_commands, tasks_called

# npm puts a package's own programs on the PATH; sh does not.
_PACKAGE_PROGRAMS = ("tsx ", "ts-node ")
_CONTINUED_LINE = re.compile(r"[ \t]*\\\n\s*")


@dataclass(frozen=True)
class KnownCommand:
    """One call, with the stages that feed it. Those that follow it would take over its exit code."""

    step: Step
    script: Script | None

    @property
    def from_the_root(self) -> str:
        return (
            f"cd {shlex.quote(self.step.folder)} && {self.step.text}" if self.step.folder else self.step.text
        )

    @property
    def stands_alone(self) -> bool:
        """Whether it works without the variables of its recipe or job."""
        return not (self.step.why_only_ci or UNKNOWN in self.step.text or variables_read(self.step.text))


def find_known_commands(files: SearchedFiles, jobs: list[Job]) -> list[KnownCommand]:
    known = []
    ci_steps = {(step.text, step.folder): step for job in jobs for step in job.steps}
    for step in (*_task_steps(files), *ci_steps.values()):
        for call in main_calls(_CONTINUED_LINE.sub(" ", from_folder(step.text, step.folder))):
            is_packaged = step.place.endswith("package.json")
            stages = [
                f"npx --no-install {stage}" if is_packaged and stage.startswith(_PACKAGE_PROGRAMS) else stage
                for stage in call.stages
            ]
            own = replace(step, text=" | ".join(stages), folder=joined(step.folder, call.folder))
            known.append(KnownCommand(own, next(iter(scripts_run_by(files, call, step.folder)), None)))
    return known


def _task_steps(files: SearchedFiles) -> Iterator[Step]:
    for path, _, command in task_commands(files):
        for task in tasks_called(files, shlex.split(command), os.path.dirname(path), {}):
            why = None if task.stands_alone else "its arguments are not known"
            for script in task.scripts:
                yield Step(script, path, folder=task.folder, env=task.env, why_only_ci=why)

"""Takes a step apart into commands, each with its role, and follows those that call a task."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from gatebench.commands.calls import calls
from gatebench.commands.model import ShellCall
from gatebench.discovery.ci.model import Step
from gatebench.discovery.scripts import code_in
from gatebench.discovery.searched_files import SearchedFiles, joined
from gatebench.discovery.steps.call_roles import scripts_run_by
from gatebench.discovery.steps.command import Command, describe
from gatebench.discovery.steps.named_roles import role_by_name
from gatebench.discovery.steps.packaged import with_launcher
from gatebench.discovery.steps.roles import Role, program_words
from gatebench.discovery.steps.shell_state import ShellState
from gatebench.discovery.steps.statements import share_a_status, statements, variables_set
from gatebench.discovery.steps.variables import from_folder, with_unknowns_as_variables
from gatebench.discovery.tasks import tasks_called
from gatebench.discovery.tasks.model import Task
from gatebench.discovery.tasks.package_scripts import scripts_dispatched_by

_DEEPEST_TASK = 6
_MOST_CALLS_FOLLOWED = 3000
# A target that is a tool's file, or that stands for what is installed.
_SETS_UP = re.compile(r"(^|/)(\.?bin/|\.?venv|node_modules)|stamp$|^\.\w|^(install|setup|bootstrap|deps)\b")
_ENTERS_AN_ENVIRONMENT = re.compile(
    r"(source|\.) .*(/activate\S*|[~/$]\S*(env|rc|profile|nvm\.sh))\"?$|eval "
)


def commands_of(files: SearchedFiles, step: Step) -> list[Command]:
    return _Reader(files).read(step, ())


class _Reader:
    """`via` are the calls of tasks that have led to a step."""

    def __init__(self, files: SearchedFiles) -> None:
        self._files = files
        self._followed = count()

    def read(self, step: Step, via: tuple[str, ...]) -> list[Command]:
        found = statements(with_unknowns_as_variables(step.text))
        if share_a_status(found):
            return self._as_one(step, found, via)
        commands: list[Command] = []
        shell = ShellState(step)
        for written in found:
            statement = from_folder(written, shell.step.folder)
            if _ENTERS_AN_ENVIRONMENT.match(statement):
                commands.append(Command(statement, shell.step, Role.INSTALL))
            elif not shell.takes(statement):
                own = self._followed_or_not(shell.step, statement, shell.lines_for(statement), via)
                if own[0].role < Role.INSTALL and variables_set(statement):
                    shell.lines.append(statement)  # such as a loop that collects files
                else:
                    commands += own
        if shell.lines and all(one.role < Role.FIX for one in commands) and "GITHUB_" not in step.text:
            whole = self._as_one(step, found, via)  # as in `report=$(check)`
            if whole[-1].role == Role.CHECK:
                return whole
        return commands

    def _as_one(self, step: Step, found: list[str], via: tuple[str, ...]) -> list[Command]:
        """The statements that install, and then all the others as one command."""
        each = [describe(self._files, from_folder(statement, step.folder), step) for statement in found]
        installing = [
            one for one in each if one.role == Role.INSTALL or _ENTERS_AN_ENVIRONMENT.match(one.text)
        ]
        rest, _ = self._with_its_tasks(
            step, "\n".join(one.text for one in each if one not in installing), via
        )
        return [*(replace(one, role=Role.INSTALL) for one in installing), rest]

    def _followed_or_not(
        self, step: Step, statement: str, earlier: list[str], via: tuple[str, ...]
    ) -> list[Command]:
        """The commands behind a call of tasks, where they can stand in for it. Else the call itself."""
        whole, tasks = self._with_its_tasks(step, "\n".join([*earlier, statement]), via)
        is_only_a_call = not earlier and len(calls(statement)) == 1 and not re.search(r"[|<>]|^!", statement)
        if is_only_a_call and all(task.stands_alone for task in tasks) and _can_be_taken_apart(whole):
            return list(whole.inner)
        only_may_check = whole.inner and whole.role in (Role.UNKNOWN, Role.BUILD, Role.WRITE)
        if only_may_check and role_by_name(whole.task) == Role.CHECK:
            return [replace(whole, role=Role.CHECK)]
        return [whole]

    def _with_its_tasks(self, step: Step, text: str, via: tuple[str, ...]) -> tuple[Command, list[Task]]:
        inner: dict[ShellCall, list[Command]] = {}
        tasks: list[Task] = []
        for call in calls(text) if len(via) < _DEEPEST_TASK else ():
            assignments = [word for word in (*call.launcher, *call.words) if re.match(r"[A-Z_]\w*=", word)]
            assigned = dict(word.partition("=")[::2] for word in assignments)
            caller = replace(step, folder=joined(step.folder, call.folder), env={**step.env, **assigned})
            if called := self._tasks_called(call, caller):
                tasks += called
                inner[call] = [one for task in called for one in self._of_task(task, caller, (*via, text))]
        name = tasks[0].name if len(tasks) == 1 else ""
        return replace(describe(self._files, text, step, inner), via=via, task=name), tasks

    def _tasks_called(self, call: ShellCall, caller: Step) -> list[Task]:
        if next(self._followed) > _MOST_CALLS_FOLLOWED:
            return []
        # `yarn run lint` reads as a program `lint` behind a launcher.
        is_run = call.launcher[-2:] in (("pnpm", "run"), ("yarn", "run"))
        words = (*call.launcher[-2:], *call.words) if is_run else program_words(call)
        if tasks := tasks_called(self._files, words, caller.folder, caller.env):
            return tasks
        for script in scripts_run_by(self._files, ShellCall(call.words), caller.folder):
            listed = scripts_dispatched_by(self._files, code_in(self._files, script.path), caller.folder)
            if listed and not script.arguments:
                return [Task("", listed, caller.folder)]
        return []

    def _of_task(self, task: Task, caller: Step, via: tuple[str, ...]) -> Iterator[Command]:
        if _SETS_UP.search(task.name):
            yield Command(via[-1], caller, Role.INSTALL, installs=True)
            return
        name = task.name if role_by_name(task.name) != Role.UNKNOWN else caller.name
        env = {**caller.env, **task.env}
        step = replace(caller, name=name, folder=task.folder, env=env, errexit=False, pipefail=False)
        for script in task.scripts:
            for command in self.read(replace(step, text=script), via):
                if task.launcher and command.via == via:
                    command = with_launcher(self._files, command, task)
                yield replace(command, task=command.task or task.name)


def _can_be_taken_apart(whole: Command) -> bool:
    """Not if a command may need what another writes. And `npm run lint` says more than its one tool would."""
    if whole.role < Role.CHECK or not whole.inner or (len(whole.inner) == 1 and whole.inner[0].is_packaged):
        return False
    return not any(
        one.compares_the_tree
        or one.role in (Role.WRITE, Role.FIX)
        or (one.role == Role.UNKNOWN and one.writes)
        for one in whole.inner
    )

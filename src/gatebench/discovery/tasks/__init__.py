"""Reads what a call of make, npm, just or tox would run. None of those is started."""

import os
from collections.abc import Mapping, Sequence

from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.tasks import just, make, package_scripts, tox
from gatebench.discovery.tasks.model import Task


def tasks_called(
    files: SearchedFiles, words: Sequence[str], folder: str, env: Mapping[str, str]
) -> list[Task]:
    """Empty if the words call no task that can be read."""
    program, arguments = os.path.basename(words[0]), list(words[1:])
    if program in ("make", "gmake"):
        return make.tasks_called(files, arguments, folder)
    if program == "just":
        return just.tasks_called(files, arguments, folder)
    if program == "tox":
        return tox.tasks_called(files, arguments, folder, env)
    return package_scripts.tasks_called(files, program, arguments, folder)


def task_commands(files: SearchedFiles) -> list[tuple[str, str, str]]:
    """The file, the name and the command of each task, to be run in that file's folder."""
    return [*make.task_commands(files), *package_scripts.task_commands(files), *just.task_commands(files)]

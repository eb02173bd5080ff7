"""A package script finds the package's own programs on the PATH. A gate needs a launcher for them."""

import re
from dataclasses import replace

from gatebench.commands.calls import calls
from gatebench.commands.model import ShellCall
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.roles import is_plumbing
from gatebench.discovery.tasks.model import Task
from gatebench.discovery.tasks.package_scripts import dependencies_in

_OF_THE_SYSTEM = re.compile(
    r"(ba|z)?sh|node|bun|deno|python[\d.]*|perl|ruby|p?npm|yarn|make|cargo|go|docker|uvx?"
)
# These come from elsewhere, unless the package depends on them.
_NOT_FROM_NPM = re.compile(
    r"ruff|mypy|flake8|pylint|black|isort|pytest|shellcheck|shfmt|yamllint|codespell|typos|hadolint|actionlint"
    r"|golangci-lint|gofmt|rubocop|vale|lychee|zizmor|gitleaks|pre-commit|tox|just|clang-format"
)


def with_launcher(files: SearchedFiles, command: Command, task: Task) -> Command:
    """It goes by package.json alone, so that a check is the same whatever is installed."""
    dependencies = dependencies_in(files, task.folder) | dependencies_in(files, "")
    if not any(_is_packaged(call, dependencies) for call in calls(command.text)):
        return command
    simple = re.fullmatch(r"""((?:\w+=[^\s"'$]* )*)([\w@-]+(?: .*)?)""", command.text)
    if simple and len(calls(command.text)) == 1:
        return replace(command, text=f"{simple[1]}{task.launcher} {simple[2]}", is_packaged=True)
    return replace(
        command, text=f'export PATH="$PWD/node_modules/.bin:$PATH"\n{command.text}', is_packaged=True
    )


def _is_packaged(call: ShellCall, dependencies: set[str]) -> bool:
    program = call.words[0]
    is_launched = not {"npx", "pnpm", "yarn", "uv", "poetry"}.isdisjoint(call.launcher)
    if is_launched or "/" in program or is_plumbing(program) or _OF_THE_SYSTEM.fullmatch(program):
        return False
    return program in dependencies or (bool(dependencies) and not _NOT_FROM_NPM.fullmatch(program))

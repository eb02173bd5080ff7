"""Finds what a command needs and this machine lacks. It starts no program."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from glob import glob
from pathlib import Path

from gatebench.commands.calls import calls
from gatebench.commands.model import ShellCall
from gatebench.commands.scripts import is_python
from gatebench.discovery.scripts import code_in
from gatebench.discovery.searched_files import SearchedFiles, joined
from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.roles import Role, is_plumbing, is_well_known, program_words
from gatebench.discovery.tasks.package_scripts import dependencies_in
from gatebench.languages.all_languages import language_of, shebang

PACKAGES = "node_modules"
_ENVIRONMENTS = (".venv", "venv")
# These find a program among a project's own, and not on the PATH.
_NODE_LAUNCHERS = ("npx", "pnpm", "yarn")
_PYTHON_LAUNCHERS = ("uv", "poetry", "pdm", "pipenv", "hatch")
_MANAGERS = ("npm", "bun", *_NODE_LAUNCHERS, *_PYTHON_LAUNCHERS)
_BARE_IMPORT = re.compile(r"""(?:\bfrom|^import|\brequire\()\s*["']((?:@[\w.-]+/)?\w[\w.-]*)""", re.MULTILINE)
# A script that starts one of these without asking cannot do without it.
_TOOLCHAINS = re.compile(
    r"bunx?|deno|node|p?npm|npx|yarn|go|cargo|ruby|java|docker|uvx?|poetry|jq|rg|make|cmake"
)
_CARGOS_OWN = re.compile(
    r"check|test|build|run|doc|bench|metadata|tree|package|update|rustc|rustdoc|verify-project"
)
# A script that looks for a program, and fails without it.
_LOOK_UP = r"(?:command -v|which|type|hash) +([\w.-]+)"
_REQUIRED = rf"! *(?:\[+ *-x *\"?\$\()?{_LOOK_UP}(?:.*\n){{0,4}}?.*\bexit [1-9]"
_REQUIRED_TOO = rf"{_LOOK_UP}.*\|\|.*\b(?:exit [1-9]|die)"


class Needs:
    """A need is a program's name, `node_modules`, or `the Python module NAME`."""

    def __init__(self, files: SearchedFiles) -> None:
        self._files = files

    @cached_property
    def environment(self) -> str | None:
        """The repository's own virtual environment."""
        return next((name for name in _ENVIRONMENTS if self._files.has(f"{name}/bin/python")), None)

    def is_in_the_environment(self, program: str) -> bool:
        return self.environment is not None and self._files.has(f"{self.environment}/bin/{program}")

    def has(self, program: str) -> bool:
        return self.is_in_the_environment(program) or shutil.which(program) is not None

    def first_missing(self, commands: Sequence[Command]) -> str | None:
        for command in commands:
            for one in command.with_all_inner():
                for need in self._missing_for(one):
                    return need
        return None

    def _missing_for(self, command: Command) -> Iterator[str]:
        if command.role == Role.INSTALL:
            return
        for call in _unguarded_calls(command.text):
            yield from self._missing_for_call(call, joined(command.step.folder, call.folder))
        if not is_launched(command.text):
            for script in command.scripts:
                yield from self._missing_for_script(script)

    def _missing_for_call(self, call: ShellCall, folder: str) -> Iterator[str]:
        program = call.words[0]
        managers = [word for word in (*call.launcher, program) if word in _MANAGERS]
        if managers:
            yield from self._missing_for_a_manager(managers[0], call, folder)
        elif "/" in program:
            path = self._files.root / folder / program
            if not re.search(r"[$~]", program) and not path.exists():
                yield os.path.basename(program) if program.startswith("/") else program
            elif (interpreter := _interpreter_of(path)) and not self.has(interpreter):
                yield interpreter
        elif not self._can_start(program, folder):
            yield program
        elif is_python(program) and call.words[1:2] == ("-m",) and call.words[2:]:
            yield from self._missing_modules([call.words[2].partition(".")[0]])
        elif (started := self._started_by(call)) and not self._can_start(started, folder):
            yield started

    def _missing_for_a_manager(self, manager: str, call: ShellCall, folder: str) -> Iterator[str]:
        if not self.has(manager):
            yield manager
        if manager not in _PYTHON_LAUNCHERS:
            runs_a_file = manager == "bun" and "test" not in call.words and "." in " ".join(call.words[1:3])
            if not runs_a_file and self._lacks_packages(folder):
                yield PACKAGES
        would_install = manager == "uv" and "--no-sync" not in call.launcher and not self.environment
        if would_install and self._files.has("pyproject.toml"):
            yield "the project's .venv"

    def _started_by(self, call: ShellCall) -> str | None:
        """The program that `find -exec` or a plug-in of cargo's stands for."""
        if call.words[0] == "find":
            return program_words(call)[0]
        verbs = [word for word in call.words[1:] if word[:1] not in "+-"]
        if call.words[0] != "cargo" or not verbs or _CARGOS_OWN.fullmatch(verbs[0]):
            return None
        return None if "[alias]" in self._files.text(".cargo/config.toml") else f"cargo-{verbs[0]}"

    def _can_start(self, program: str, folder: str) -> bool:
        is_unknowable = re.search(r"[^\w.+-]", program) or (
            is_plumbing(program) and program not in ("jq", "yq", "rg")
        )
        is_python_3 = program == "python" and self.has("python3")
        is_packaged = any(
            self._files.has(joined(place, f"{PACKAGES}/.bin/{program}")) for place in (folder, "")
        )
        return bool(is_unknowable or is_python_3 or is_packaged or self.has(program))

    def _lacks_packages(self, folder: str) -> bool:
        is_installed = self._files.exists(joined(folder, PACKAGES)) or self._files.exists(".pnp.cjs")
        in_a_workspace = self._files.exists(PACKAGES) and (
            self._files.has("pnpm-workspace.yaml") or '"workspaces"' in self._files.text("package.json")
        )
        return bool(dependencies_in(self._files, folder)) and not is_installed and not in_a_workspace

    def _missing_for_script(self, script: str) -> Iterator[str]:
        language, files = language_of(self._files.root / script), self._files
        if language == "python":
            yield from self._missing_modules(
                re.findall(r"(?m)^(?:from|import) (\w+)", code_in(files, script))
            )
        elif language == "shell":
            for path in files.loaded_by(script):
                yield from self._missing_for_shell_script(files.text(path))
        elif language == "javascript" and self._lacks_packages(""):
            for path in files.loaded_by(script):
                if dependencies_in(files, "").intersection(_BARE_IMPORT.findall(files.text(path))):
                    yield PACKAGES

    def _missing_for_shell_script(self, text: str) -> Iterator[str]:
        for call in _unguarded_calls(text):
            words = program_words(call)
            program = next((word for word in call.launcher if _TOOLCHAINS.fullmatch(word)), words[0])
            is_a_tool = (
                _TOOLCHAINS.fullmatch(program)
                or is_well_known(words)
                or re.fullmatch(r"[a-z-]*lint", program)
            )
            if is_a_tool and not is_python(call.words[0]) and not self._can_start(program, ""):
                yield program
            if program in ("node", "bun") and (named := re.search(r"[\w-]+\.[cm]?[jt]s\b", " ".join(words))):
                for path in self._files.first_ending_in(named[0]):
                    yield from self._missing_for_script(path)
            elif program in ("npm", "bunx", *_NODE_LAUNCHERS) and self._lacks_packages(""):
                yield PACKAGES

    def system_package_named(self, earlier: Sequence[Command], code: str) -> str | None:
        """A system package that CI installs, if the code starts a program of that name and it is not here."""
        for command in earlier:
            for names in re.findall(
                r"(?s)\b(?:apt|apt-get|apk|brew|dnf)\b.* (?:install|add) (.*)", command.text
            ):
                for name in re.findall(r"(?<!\S)[a-z][\w-]+(?!\S)", names):
                    if re.search(rf"""(?m)(^\s*|[|;&(`"'] *){name}[ "']""", code) and not self.has(name):
                        return str(name)
        return None

    def _missing_modules(self, names: list[str]) -> Iterator[str]:
        for name in names:
            is_own = name in sys.stdlib_module_names or name in self._own_modules
            if self._installed_modules and not is_own and name not in self._installed_modules:
                yield f"the Python module {name}"

    @cached_property
    def _own_modules(self) -> set[str]:
        return {
            part.removesuffix(".py") for path in self._files.matching(r"\.py$") for part in path.split("/")
        }

    @cached_property
    def _installed_modules(self) -> set[str]:
        """Those of the Python that a gate would get. Empty if its folders are not where they usually are."""
        python = shutil.which("python3") or "/"
        prefix = self._files.root / self.environment if self.environment else Path(python).parent.parent
        prefixes = [prefix, *prefix.glob("versions/*")]  # pyenv's shim may lead to any of its versions
        if not (prefix / "pyvenv.cfg").exists() and glob("lib/python3*", root_dir=prefix):
            prefixes += [Path("/usr/local"), Path.home() / ".local"]
        places = [
            entry for folder in prefixes for entry in glob("lib*/python3*/*-packages/*", root_dir=folder)
        ]
        places += [
            entry
            for folder in os.environ.get("PYTHONPATH", "").split(":")
            if folder
            for entry in glob("*", root_dir=folder)
        ]
        return {os.path.basename(entry).partition(".")[0] for entry in places}


def is_launched(text: str) -> bool:
    """Whether a Python project's manager starts it, and so brings what it needs."""
    return any(word in _PYTHON_LAUNCHERS for call in calls(text) for word in call.launcher)


def _interpreter_of(script: Path) -> str | None:
    words = [word for word in shebang(script) if not word.startswith("-")]
    return words[1] if len(words) > 1 and words[0].endswith("env") else None


def _unguarded_calls(text: str) -> list[ShellCall]:
    """Less the calls of its own functions, and of programs that it first looks for."""
    optional = set(re.findall(r"\b(?:command -v|which|type|hash|function) +([\w.-]+)", text))
    optional -= set(re.findall(_REQUIRED, text)) | set(re.findall(_REQUIRED_TOO, text))
    optional.update(re.findall(r"([\w.:-]+) *\(\)", text))
    return [call for call in calls(text) if call.words[0] not in optional]

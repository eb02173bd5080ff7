"""Writes the command that starts a script or a test file, in the way that this repository does."""

import re
import shlex
import shutil
from pathlib import PurePosixPath

from gatebench.commands.calls import calls
from gatebench.discovery.known_commands import KnownCommand
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.languages.all_languages import LANGUAGES, OTHER_PROGRAM_BY_SUFFIX, language_of
from gatebench.languages.python.imports import folder_above_package
from gatebench.languages.source_files import SourceFiles

_PYTHON_MANAGERS = {"uv", "poetry", "pdm", "pipenv", "hatch"}
_JS_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}


class StartCommands:
    """Learns from the repository's `known` commands which Python and which test runner it uses."""

    def __init__(self, files: SearchedFiles, known: list[KnownCommand]) -> None:
        self._files = files
        usable = [command for command in known if command.stands_alone]
        scripts = [
            command.from_the_root
            for command in usable
            if command.script and command.script.language == "python"
        ]
        tests = [command.from_the_root for command in usable if re.search(r"\bpytest\b", command.step.text)]
        self._uses_pytest = bool(tests or files.matching(r"(^|/)(conftest\.py|pytest\.ini)$"))
        self._python = self._python_of(scripts)
        self._test_python = self._python_of(tests)

    def _python_of(self, commands: list[str]) -> str:
        """The Python that these commands use, or the likeliest one if there are none."""
        if manager := _manager_of(commands):
            if shutil.which(manager[0]):
                return f"{shlex.join(manager)} python"
            self._files.notes.append(
                f"the repository uses `{shlex.join(manager)}`, but {manager[0]} is not installed here"
            )
        elif not commands and self._files.has("uv.lock") and shutil.which("uv"):
            return "uv run python"
        if self._files.has(".venv/bin/python"):
            return ".venv/bin/python"
        return LANGUAGES["python"].usual_program

    def script(self, path: str) -> str:
        """The command that runs a script."""
        file = self._files.root / path
        word = shlex.quote(f"./{path}" if path.startswith("-") else path)
        first_line = self._files.text(path).partition("\n")[0]
        language = language_of(file)
        if language == "python":
            if re.match(r"#!.*\buv run", first_line):
                return f"uv run --script {word}"
            return self.console_script(path) or self._module(path) or f"{self._python} {word}"
        if language == "shell" and (shell := re.match(r"#!.*\b([zk]?sh)\b", first_line)):
            return f"{shell[1]} {word}"
        if language == "javascript" and self._is_for_bun(path):
            return f"bun {word}"
        if path.endswith(LANGUAGES["javascript"].compiled_suffixes) and self._depends_on("tsx"):
            return f"npx --no-install tsx {word}"
        if language:
            return f"{LANGUAGES[language].usual_program} {word}"
        if file.suffix in OTHER_PROGRAM_BY_SUFFIX:
            return f"{OTHER_PROGRAM_BY_SUFFIX[file.suffix]} {word}"
        return shlex.quote(f"./{path}")

    def test(self, path: str) -> str:
        """The command that runs a test file. Run as a plain script, a framework's would check nothing."""
        text, word = self._files.text(path), shlex.quote(path)
        language = language_of(self._files.root / path)
        if language == "python" and re.search(r"(?m)^\s*(async )?def test", text):
            needs_pytest = self._uses_pytest or "pytest" in text
            if "TestCase" in text and not needs_pytest:
                if "unittest.main(" in text:
                    return f"{self._test_python} {word}"
                return f"{self._test_python} -m unittest {word}"
            if needs_pytest or "__main__" not in text:
                return f"{self._test_python} -m pytest -q {word}"
        if language == "javascript" and (runner := self._javascript_runner(text)):
            return f"{runner} {shlex.quote(f'./{path}') if runner == 'bun test' else word}"
        return self.script(path)

    def _javascript_runner(self, text: str) -> str | None:
        if re.search(r"""["']node:test["']""", text):
            return "node --test"
        if re.search(r"""["']bun:test["']""", text):
            return "bun test"
        if "Deno.test" in text:
            return "deno test --allow-all"
        uses_globals = re.search(r"(?m)^\s*(describe|it|test)[.(]", text) and not re.search(
            r"\b(function|const|let) +(describe|it|test)\b", text
        )
        for name, command in _JS_RUNNERS.items():
            if re.search(rf"""["']@?{name}["'/]""", text) or (uses_globals and self._depends_on(name)):
                return f"npx --no-install {command}"
        return None

    def _is_for_bun(self, path: str) -> bool:
        is_typescript = path.endswith(LANGUAGES["javascript"].compiled_suffixes)
        says_so = re.match(r"#!.*\bbun\b", self._files.text(path))
        return bool(says_so or (is_typescript and self._files.first_of("", "bun.lock", "bun.lockb")))

    def _depends_on(self, package: str) -> bool:
        return f'"{package}"' in self._files.text("package.json")

    def console_script(self, path: str) -> str | None:
        """A command that calls the function which the package's metadata names. `-m` would not call it."""
        python, parts = self._importable(path)
        module = ".".join(parts)
        metadata = "\n".join(map(self._files.text, ("pyproject.toml", "setup.cfg", "setup.py")))
        entry = re.search(rf"""=\s*["']?{re.escape(module)}\s*:\s*(\w+)(?![\w.])""", metadata)
        if not entry or not path.endswith(".py") or "__main__" in self._files.text(path):
            return None
        code = f"import sys; from {module} import {entry[1]}; sys.exit({entry[1]}())"
        return f"{python} -c {shlex.quote(code)}"

    def _importable(self, path: str) -> tuple[str, tuple[str, ...]]:
        """A Python that can import the file, and the parts of its module's name."""
        top = folder_above_package(SourceFiles(self._files.root), path)
        parts = PurePosixPath(path).relative_to(top).with_suffix("").parts
        if top:
            return f"PYTHONPATH={shlex.quote(top)} {self._python}", parts
        return self._python, parts

    def _module(self, path: str) -> str | None:
        """A `-m` command for a module of a package. Run as a file, it could not import its package."""
        file = PurePosixPath(path)
        python, parts = self._importable(path)
        if len(parts) == 1 or file.suffix != ".py" or not all(part.isidentifier() for part in parts):
            return None
        imported = set(re.findall(r"(?m)^(?:from|import) (\w+)", self._files.text(path))) - {parts[0]}
        if any(self._files.has(f"{file.parent}/{name}.py") for name in imported):
            return None  # it imports its neighbours by bare name, as only a script can
        return f"{python} -m {'.'.join(parts)}"


def _manager_of(commands: list[str]) -> tuple[str, ...]:
    """The first `uv run --frozen` or the like that one of these commands starts with, at the root."""
    for command in commands:
        for call in calls(command)[:1]:
            if call.launcher and call.launcher[0] in _PYTHON_MANAGERS and not call.folder:
                return call.launcher
    return ()

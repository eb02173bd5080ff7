"""Reads the scripts of a package.json, as npm, pnpm, yarn and bun run them."""

import os
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import filterfalse

from gatebench.discovery.scripts import TEST_FOLDER
from gatebench.discovery.searched_files import SearchedFiles, joined, mapping, text_of, text_table
from gatebench.discovery.tasks.model import Task

# Each manager's lock files, and its words for starting a program of the package's own. None downloads one.
_MANAGERS = {
    "pnpm": (("pnpm-lock.yaml",), "pnpm exec"),
    "yarn": (("yarn.lock",), "yarn run"),
    "bun": (("bun.lock", "bun.lockb"), "bun run"),
    "npm": (("package-lock.json",), "npx --no-install"),
}
_RUNNERS_OF_SEVERAL = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
_OWN_COMMANDS = (
    "install",
    "i",
    "ci",
    "add",
    "publish",
    "pack",
    "audit",
    "exec",
    "dlx",
    "x",
    "dedupe",
    "version",
)
_FOLDER_OPTIONS = ("--prefix", "-C", "--dir", "--cwd", "-w", "--workspace", "--filter", "-F")


def scripts_in(files: SearchedFiles, folder: str) -> dict[str, str]:
    return text_table(_package(files, folder).get("scripts"))


def dependencies_in(files: SearchedFiles, folder: str) -> set[str]:
    package = _package(files, folder)
    return {*mapping(package.get("dependencies")), *mapping(package.get("devDependencies"))}


def _package(files: SearchedFiles, folder: str) -> dict[str, object]:
    path = files.first_of(folder, "package.json")
    return mapping(files.document(path)) if path else {}


def command_to_run(files: SearchedFiles, folder: str, name: str) -> str:
    return f"{_manager_of(files, folder)} run {shlex.quote(name)}"


def _manager_of(files: SearchedFiles, folder: str) -> str:
    for place in (folder, ""):
        for manager, (locks, _) in _MANAGERS.items():
            if files.first_of(place, *locks):
                return manager
    return "npm"


def task_commands(files: SearchedFiles) -> Iterator[tuple[str, str, str]]:
    for path in filterfalse(TEST_FOLDER.search, files.matching(r"(^|/)package\.json$")):
        for name in scripts_in(files, os.path.dirname(path)):
            yield path, name, command_to_run(files, os.path.dirname(path), name)


def tasks_called(files: SearchedFiles, program: str, arguments: list[str], folder: str) -> list[Task]:
    if program in _RUNNERS_OF_SEVERAL:
        return _several(files, program, arguments, folder)
    if program not in _MANAGERS:
        return []
    name, passed_on, says_run = None, [], False
    while arguments:
        word = arguments.pop(0)
        option, _, value = word.partition("=")
        if word == "--" or (name and program != "npm"):
            passed_on = arguments if word == "--" else [word, *arguments]
            break
        if option in _FOLDER_OPTIONS and (value or arguments):
            folder = _workspace(files, folder, value or arguments.pop(0))
        elif word in ("-r", "--recursive", "--workspaces", "-ws"):
            return []
        elif word in ("run", "run-script") and not name:
            says_run = True
        elif not word.startswith("-"):
            passed_on += [word] if name else []
            name = name or word
    is_builtin = name in _OWN_COMMANDS or {"npm": name != "test", "bun": name in ("test", "build")}.get(
        program
    )
    if name is None or (is_builtin and not says_run):
        return []
    return _script(files, program, folder, name, passed_on)


def _workspace(files: SearchedFiles, folder: str, written: str) -> str:
    """The folder of the package that an option names, by its path or its name."""
    for path in files.matching(r"/package\.json$"):
        if (
            f'"{written}"' in files.text(path)
            and text_of(_package(files, os.path.dirname(path)).get("name")) == written
        ):
            return os.path.dirname(path)
    return joined(folder, written)


def _script(files: SearchedFiles, manager: str, folder: str, name: str, passed_on: list[str]) -> list[Task]:
    scripts = scripts_in(files, folder)
    if name not in scripts:
        return []
    own = " ".join([scripts[name], *map(shlex.quote, passed_on)])
    texts = list(filter(None, [scripts.get(f"pre{name}"), own, scripts.get(f"post{name}")]))
    is_plain = not any(re.search(r"\$\{?(npm_|INIT_CWD)", text) for text in texts)
    return [Task(name, texts, folder, stands_alone=is_plain, launcher=_MANAGERS[manager][1])]


def _several(files: SearchedFiles, program: str, arguments: list[str], folder: str) -> list[Task]:
    wanted = [word for word in arguments if not word.startswith("-")]
    if program == "concurrently":
        if not all(re.match(r"(p?npm|yarn|bun):", word) for word in wanted):
            return []
        wanted = [word.partition(":")[2] for word in wanted]
    tasks = []
    for pattern in wanted:
        for name in scripts_in(files, folder):
            is_as_deep = "**" in pattern or program == "concurrently" or name.count(":") == pattern.count(":")
            if fnmatchcase(name, pattern) and is_as_deep:
                tasks += _script(files, _manager_of(files, folder), folder, name, [])
    return tasks


def scripts_dispatched_by(files: SearchedFiles, text: str, folder: str) -> list[str]:
    """The commands for the package scripts that a shell script lists, if it runs each in a loop."""
    loop = re.search(r"""\b(p?npm|yarn|bun) run (?:-\S+ )*"?\$""", text)
    names = [
        word.strip("\"'") for listing in re.findall(r"(?s)\w=\((.*?)\)", text) for word in listing.split()
    ]
    listed = [name for name in names if name in scripts_in(files, folder)]
    return [f"{loop[1]} run {shlex.quote(name)}" for name in listed] if loop and len(listed) > 1 else []

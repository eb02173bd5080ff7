"""Tells whether a change to a settings file concerns a gate, from the gate's text and without running it."""

import configparser
import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import yaml


@dataclass
class _SharedFile:
    """What one file holds for each tool, and for each task: a script, a hook or an environment."""

    tools: dict[str, Any] = field(default_factory=dict)
    tasks: dict[str, Any] = field(default_factory=dict)
    # The programs that run its tasks, and what all of those depend on.
    runners: str = ""
    common: Any = None
    # A runner that is given no task runs them all.
    runs_all_by_default: bool = True


# The keys of a package.json that hold a tool's settings.
_PACKAGE_TOOLS = r"\w+Config|prettier|jest|mocha|ava|stylelint|xo|standard"
# Where the name of a settings file is not that of the tools that read it.
_READERS = {
    "ts": "tsc|tsd|eslint",
    "js": "tsc",
    "editor": "editorconfig-checker|prettier|shfmt",
    "golangci": "golangci-lint",
    "rustfmt": "rustfmt|cargo fmt",
    "vite": "vite|vitest",
    "git": r"\.gitattributes",
}


def _read_pyproject(text: str) -> _SharedFile:
    tools = tomllib.loads(text).get("tool", {})
    return _SharedFile(tools | {"lint-imports": tools.get("importlinter")})


def _read_package(text: str) -> _SharedFile:
    package = json.loads(text)
    tools = {key.removesuffix("Config"): package[key] for key in package if re.fullmatch(_PACKAGE_TOOLS, key)}
    runners = "npm|pnpm|yarn|bun|run-[sp]|npm-run-all"
    return _SharedFile(tools, dict(package.get("scripts", {})), runners, runs_all_by_default=False)


def _read_ini(text: str) -> _SharedFile:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    file = _SharedFile(runners="tox", common=[])
    for name in parser.sections():
        if name in ("tox", "testenv"):
            file.common.append(dict(parser[name]))
        elif name.startswith("testenv:"):
            file.tasks[name.removeprefix("testenv:")] = dict(parser[name])
        else:  # such as [tool:pytest], or [mypy-app.*]
            file.tools.setdefault(re.sub(r"^tool:|(?<=^mypy)-.*", "", name), []).append(
                [name, dict(parser[name])]
            )
    return file


def _read_hooks(text: str) -> _SharedFile:
    config = yaml.safe_load(text)
    file = _SharedFile(
        runners="pre-commit|prek", common={key: config[key] for key in config.keys() - {"repos", "ci"}}
    )
    for repository in config["repos"]:
        for hook in repository["hooks"]:
            for name in {hook["id"], hook.get("alias", hook["id"])}:
                file.tasks.setdefault(str(name), []).append([repository.get("rev"), hook])
    return file


_SHARED_FILES: dict[str, Callable[[str], _SharedFile]] = {
    "pyproject.toml": _read_pyproject,
    "package.json": _read_package,
    "setup.cfg": _read_ini,
    "tox.ini": _read_ini,
    ".pre-commit-config.yaml": _read_hooks,
}


def is_shared(path: str) -> bool:
    """Whether it is a file in which many tools or tasks have their settings."""
    return os.path.basename(path) in _SHARED_FILES


def parts_used(gate_text: str, path: str, text: str, *, with_tasks: bool = True) -> dict[str, Any]:
    """The parts of a shared file that the gate names, and those that they name in turn.

    If the file has another shape than usual, that is all of it.
    """
    try:
        file = _SHARED_FILES[os.path.basename(path)](text) if text.strip() else _SharedFile()
    except ValueError, LookupError, TypeError, AttributeError, configparser.Error, yaml.YAMLError:
        return {"all": text}
    if not with_tasks:
        file.runners = ""
    used: dict[str, Any] = {}
    while (named := _parts_named(f"{gate_text}\n{as_text(used)}", file)).keys() - used.keys():
        used |= named
    return used


def as_text(parts: dict[str, Any]) -> str:
    """Their values, in which to look for the names of further tasks and tools."""
    return "\n".join(map(str, parts.values())).replace("\\n", "\n")


def _parts_named(text: str, file: _SharedFile) -> dict[str, Any]:
    parts = {name: value for name, value in file.tools.items() if value and _names_tool(text, name)}
    calls = re.findall(rf"(?<![\w.-])(?:{file.runners}) [^\n;&|]*", f"{text} ") if file.runners else []
    if calls:
        tasks = [name for name in file.tasks if _has_word("\n".join(calls), _spellings(name))]
        if not tasks and file.runs_all_by_default:
            tasks = list(file.tasks)
        parts |= {"common": file.common, **{f"task={name}": file.tasks[name] for name in tasks}}
    return parts


def _spellings(task: str) -> str:
    """npm runs `prelint` with `lint`, and `run-s lint:*` runs `lint:css`."""
    names = [task, re.sub(r"^(?:pre|post)(?=\w)", "", task), f"{task.partition(':')[0]}:*"]
    return "|".join(map(re.escape, names))


def names_its_tool(gate_text: str, path: str) -> bool:
    """Whether the gate names the tool that a settings file is named after: eslint, for `.eslintrc.json`."""
    stem = os.path.basename(path).lstrip("._").partition(".")[0]
    tool = re.sub(r"(?:rc|ignore|attributes|config|-version)$", "", stem)
    return bool(tool) and _names_tool(gate_text, tool)


def _names_tool(text: str, tool: str) -> bool:
    """`ruff-check` and `markdownlint-cli2` name their tools too."""
    return _has_word(text, _READERS.get(tool, rf"{re.escape(tool)}[\w-]*"))


def _has_word(text: str, pattern: str) -> bool:
    return re.search(rf"(?<![\w-])(?:{pattern})(?![\w:-])", text) is not None

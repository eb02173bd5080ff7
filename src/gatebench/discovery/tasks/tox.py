"""Reads tox's environments, from tox.ini, tox.toml or pyproject.toml."""

import configparser
import re
import shlex
from collections.abc import Mapping
from typing import Any

from gatebench.discovery.searched_files import (
    SearchedFiles,
    joined,
    mapping,
    sequence,
    strings,
    text_of,
    text_table,
)
from gatebench.discovery.tasks.model import Task

_FACTORS = re.compile(r"([\w!{},.-]+): +(.*)")
# An option that only says where tox's own temporary folder is.
_OWN_FOLDER_OPTION = re.compile(r" '?--[\w-]+=\{env_?tmp_?dir\}\S*")
_PYTHON = "py"


def tasks_called(
    files: SearchedFiles, arguments: list[str], folder: str, env: Mapping[str, str]
) -> list[Task]:
    text = " ".join(arguments).partition(" -- ")[0]
    passed_on = shlex.join(arguments[arguments.index("--") + 1 :]) if "--" in arguments else ""
    chosen = ",".join(re.findall(r"(?:^| )-e *(\S+)", text)) or env.get("TOXENV") or env.get("TOX_ENV")
    if re.search(r"--notest|(^| )-[cm] |^(l|list|c|config|d|devenv|e|exec)\b|\$", f"{text} {chosen}"):
        return []
    path, listed, tables = _environments(files, folder)
    if factors := re.search(r"(?:^| )-f +([\w .-]+?)(?= -|$)", text):
        wanted = set(re.split("[- ]", factors[1]))
        names = dict.fromkeys([*listed, *tables])
        chosen = ",".join(name for name in names if wanted <= set(name.split("-"))) or factors[1]
    tasks = []
    for name in chosen.split(",") if chosen else listed or [_PYTHON]:
        if table := tables.get("", {}) | tables.get(name, {}):
            tasks.append(_task(name, table, passed_on, path, folder))
    return tasks


def _environments(files: SearchedFiles, folder: str) -> tuple[str, list[str], dict[str, dict[str, Any]]]:
    """The file, the names that are run by default, and each one's settings. Those of all are under ""."""
    if path := files.first_of(folder, "tox.ini"):
        return path, *_from_ini(files, path, files.text(path))
    path = files.first_of(folder, "tox.toml", "pyproject.toml") or ""
    config = mapping(files.document(path)) if path else {}
    if path.endswith("pyproject.toml"):
        config = mapping(mapping(config.get("tool")).get("tox"))
    if legacy := text_of(config.get("legacy_tox_ini")):
        return path, *_from_ini(files, path, legacy)
    tables = {}
    for name, table in {"": config.get("env_run_base"), **mapping(config.get("env"))}.items():
        tables[name] = {key.replace("_", ""): value for key, value in mapping(table).items()}
        if "commands" in tables[name]:
            tables[name]["commands"] = "\n".join(map(_command_line, sequence(tables[name]["commands"])))
    return path, strings(config.get("env_list")), tables


def _command_line(words: object) -> str:
    parts = []
    for word in sequence(words):
        if mapping(word).get("replace") == "posargs":
            parts.append(f"{{posargs:{shlex.join(strings(word.get('default')))}}}")
        else:
            parts.append(shlex.quote(word) if isinstance(word, str) else "{computed}")
    return " ".join(parts).replace("'{posargs}'", "{posargs}")


def _from_ini(files: SearchedFiles, path: str, text: str) -> tuple[list[str], dict[str, dict[str, Any]]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text, path)
    except configparser.Error as error:
        files.note_unread(f"{path} was not read: {error}")
        return [], {}

    def referred_to(found: re.Match[str]) -> str:
        return parser.get(found[1], found[2], fallback=found[0])

    tables: dict[str, dict[str, Any]] = {}
    for section in parser.sections():
        table: dict[str, Any] = {
            key.replace("_", ""): re.sub(r"\{\[([^\]]+)\](\w+)\}", referred_to, value)
            for key, value in parser[section].items()
        }
        if "setenv" in table:
            table["setenv"] = dict(re.findall(r"(?m)^(\w+) *= *(.*)", table["setenv"]))
        for name in (
            _expanded(section.partition(":")[2]) if section.startswith("testenv") else [f"[{section}]"]
        ):
            tables[name] = table
    listed = re.findall(r"(?:[^\s,{]|\{[^}]*\})+", tables.get("[tox]", {}).get("envlist", ""))
    return [name for pattern in listed for name in _expanded(pattern)], tables


def _expanded(pattern: str) -> list[str]:
    """`py{311,312}` as two names."""
    found = re.search(r"\{([^}]*)\}", pattern)
    if not found or pattern.count("{") > 3:
        return [pattern]
    parts = found[1].split(",")
    return [name for part in parts for name in _expanded(pattern.replace(found[0], part.strip(), 1))]


def _task(name: str, table: dict[str, Any], passed_on: str, path: str, folder: str) -> Task:
    def substituted(text: str) -> str:
        text = re.sub(r"\{posargs(?::([^{}]*))?\}", lambda found: passed_on or found[1] or "", text)
        text = re.sub(r"\{env_?python\}", "python", _OWN_FOLDER_OPTION.sub("", text))
        text = re.sub(r"\{env:\w+:([^{}]*)\}", r"\1", text.replace("{/}", "/"))
        return re.sub(r"\{(toxinidir|tox_?root)\}", ".", text).strip()

    scripts = []
    for line in re.sub(r"\\\n\s*", " ", text_of(table.get("commands"))).split("\n"):
        if found := _FACTORS.fullmatch(line):
            line = found[2] if _applies(found[1], name) else ""
        if line := substituted(line):
            scripts.append(f"{line.lstrip('- ')} || true" if line.startswith("-") else line)
    env = {key: substituted(value) for key, value in text_table(table.get("setenv")).items()}
    env = {key: value for key, value in env.items() if "{" not in value}
    start = substituted(text_of(table.get("changedir")))
    is_plain = "{" not in "".join([start, *scripts])
    return Task(name, scripts, joined(folder, start) if is_plain else folder, env, is_plain)


def _applies(condition: str, name: str) -> bool:
    """Whether a line that starts with `lint,py311-!slow:` is for this environment."""
    factors = set(name.split("-"))
    choices = [choice for expanded in _expanded(condition) for choice in expanded.split(",")]
    return any(
        all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in choice.split("-"))
        for choice in choices
    )

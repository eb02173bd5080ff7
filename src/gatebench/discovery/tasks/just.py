"""Reads a justfile's text."""

import os
import re
import shlex
import textwrap
from collections.abc import Iterator

from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.tasks.model import Task

_NAMES = ("justfile", "Justfile", ".justfile")
_RECIPE = re.compile(
    r"(?m)^(?P<attributes>(?:\[.*\]\n)*)@?(?P<name>\w[\w-]*)"
    r"(?P<parameters>(?: +[^:\n]+)?):(?!=)(?P<needs>[^#\n]*).*"
    r"(?P<body>(?:\n(?:[ \t]+.*|(?=\n)))*)"
)
_VARIABLE = re.compile(r"""(?m)^(export +)?([\w-]+) *:= *(?:"([^"\\]*)"|'([^']*)') *(?:#.*)?$""")
_PARAMETER = re.compile(r"""([*+]?)\$?([\w-]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S+)))?""")
# With one of these, a recipe's lines mean something else in a plain shell.
_CHANGES_THE_MEANING = re.compile(r"(?m)^set +(dotenv|export|working-dir)|^export +[\w-]+ *:= *[^'\"\s]")


def tasks_called(files: SearchedFiles, arguments: list[str], folder: str) -> list[Task]:
    path = files.first_of(folder, *_NAMES) or files.first_of("", *_NAMES)
    if path is None or any(word.startswith("-") for word in arguments[:1]):
        return []
    recipes = {found["name"]: found for found in _RECIPE.finditer(files.text(path))}
    arguments = arguments or list(recipes)[:1]
    tasks = []
    while arguments:
        if (recipe := recipes.get(arguments.pop(0))) is None:
            return []
        tasks.append(_task(files.text(path), path, recipe, _take_parameters(recipe, arguments)))
    return tasks


def task_commands(files: SearchedFiles) -> Iterator[tuple[str, str, str]]:
    if path := files.first_of("", *_NAMES):
        for recipe in _RECIPE.finditer(files.text(path)):
            yield path, recipe["name"], f"just {recipe['name']}"


def _take_parameters(recipe: re.Match[str], arguments: list[str]) -> dict[str, str]:
    values = {}
    for many, name, double_quoted, quoted, computed in _PARAMETER.findall(recipe["parameters"]):
        taken = arguments[: len(arguments) if many else 1]
        del arguments[: len(taken)]
        if taken or not computed:
            values[name] = " ".join(taken) or double_quoted or quoted
    return values


def _task(text: str, path: str, recipe: re.Match[str], parameters: dict[str, str]) -> Task:
    variables = _VARIABLE.findall(text)
    values = {name: double_quoted or quoted for _, name, double_quoted, quoted in variables} | parameters
    body = re.sub(r"\{\{ *([\w-]+) *\}\}", lambda found: values.get(found[1], found[0]), recipe["body"])
    body = textwrap.dedent(body).strip()
    lines = [
        line.lstrip("@") for line in re.sub(r"\\\n\s*", " ", body).split("\n") if line and line[0] != "#"
    ]
    lines = [f"{line.lstrip('-@')} || true" if line.startswith("-") else line for line in lines]
    is_plain = not (
        "{{" in body
        or body.startswith("#!")
        or re.search(r"\$[1-9@*]", body)
        or re.search(r"\$|[(]", recipe["parameters"] + recipe["needs"])
        or re.search("script|working-dir|no-cd|positional", recipe["attributes"])
        or _CHANGES_THE_MEANING.search(text)
    )
    before, _, after = recipe["needs"].partition("&&")
    scripts = [*_calls(before), *([body] if body.startswith("#!") else lines), *_calls(after)]
    env = {name: values[name] for is_exported, name, _, _ in variables if is_exported}
    return Task(recipe["name"], scripts, os.path.dirname(path), env, is_plain)


def _calls(needs: str) -> list[str]:
    return [f"just {shlex.quote(name)}" for name in re.findall(r"(?<![\"'\w-])\w[\w-]*", needs)]

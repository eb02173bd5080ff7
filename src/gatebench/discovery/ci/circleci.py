"""Reads .circleci/config.yml: its jobs and its own commands. An orb is not here to be read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from gatebench.discovery.ci.model import Job, Step, unknown
from gatebench.discovery.searched_files import SearchedFiles, joined, mapping, sequence, text_of, text_table
from gatebench.discovery.tasks.package_scripts import command_to_run, scripts_in
from gatebench.discovery.yaml_files import place_of

_PARAMETER = re.compile(r"<< *((?:pipeline|parameters)\.[\w.-]+) *>>")
_DEEPEST = 3
_MOST_STEPS = 500


def read_jobs(files: SearchedFiles, path: str) -> Iterator[Job]:
    config = mapping(files.document(path, job_depth=1))
    for name, job in mapping(config.get("jobs")).items():
        table = mapping(job)
        outer = Step("", place_of(name, path), env=text_table(table.get("environment")), pipefail=True)
        for service in sequence(table.get("docker"))[1:2]:
            outer = replace(outer, service=text_of(mapping(service).get("image")))
        yield Job(str(name), path, list(islice(_steps(files, config, table, {}, outer, 0), _MOST_STEPS)))


def _steps(
    files: SearchedFiles,
    config: dict[str, Any],
    owner: dict[str, Any],
    given: dict[str, str],
    outer: Step,
    depth: int,
) -> Iterator[Step]:
    """The steps of a job or a command, which is `given` these parameters."""
    declared = mapping(owner.get("parameters"))
    values = text_table({name: mapping(one).get("default") for name, one in declared.items()}) | given

    def filled_in(text: str) -> str:
        text = _PARAMETER.sub(lambda found: values.get(found[1].removeprefix("parameters."), found[0]), text)
        return _PARAMETER.sub(lambda found: unknown(found[1]), text)

    for entry in sequence(owner.get("steps")):
        kind, settings = next(iter(mapping(entry).items()), (text_of(entry), None))
        texts = {key: filled_in(value) for key, value in text_table(settings).items()}
        own = text_table(mapping(settings).get("environment"))
        variables = {name: filled_in(value) for name, value in {**outer.env, **own}.items()}
        step = replace(outer, place=place_of(entry, outer.place), name=texts.get("name", ""), env=variables)
        if kind == "run" and texts.get("when") != "on_fail":
            text = texts.get("command", filled_in(text_of(settings)))
            yield replace(step, text=text, folder=joined("", texts.get("working_directory", "")))
        elif kind in mapping(config.get("commands")) and depth < _DEEPEST:
            yield from _steps(files, config, mapping(config["commands"][kind]), texts, step, depth + 1)
        elif kind in ("when", "unless"):
            yield from _steps(files, config, {"steps": mapping(settings).get("steps")}, values, outer, depth)
        elif "/" in kind:
            yield _orb_step(files, kind, step)


def _orb_step(files: SearchedFiles, command: str, step: Step) -> Step:
    """An orb's `eslint` most likely runs the package script of that name."""
    name = command.rpartition("/")[2]
    if name not in scripts_in(files, ""):
        return replace(step, action=command)
    guess = f"CI runs the orb command {command}, and this script has the same name"
    return replace(step, action=command, text=command_to_run(files, "", name), why_unticked=guess)

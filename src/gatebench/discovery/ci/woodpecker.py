"""Reads a Woodpecker pipeline, or one of Drone's. Each step has its own container, and so is a job."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gatebench.discovery.ci.matrix import combinations
from gatebench.discovery.ci.model import NOT_FOR_EACH_CHANGE, Job, Step, unknown
from gatebench.discovery.searched_files import (
    SearchedFiles,
    joined,
    mapping,
    sequence,
    strings,
    text_of,
    text_table,
)
from gatebench.discovery.yaml_files import place_of

_EVENTS_OF_A_CHANGE = {"push", "pull_request"}


def read_jobs(files: SearchedFiles, path: str) -> Iterator[Job]:
    for pipeline in files.each_document(path, job_depth=1):
        yield from _jobs(files, path, mapping(pipeline))


def _jobs(files: SearchedFiles, path: str, pipeline: dict[str, Any]) -> Iterator[Job]:
    steps = pipeline.get("steps") or pipeline.get("pipeline")
    named = list(mapping(steps).items()) + [
        (text_of(one.get("name")), one) for one in map(mapping, sequence(steps))
    ]
    for row in combinations(files, pipeline.get("matrix"), path):
        for name, table in named:
            step = _step(pipeline, mapping(table), text_table(row), Step("", place_of(name, path), str(name)))
            yield Job(str(name) or "step", path, [step], text_of(mapping(table).get("image")))


def _step(pipeline: dict[str, Any], table: dict[str, Any], row: dict[str, str], step: Step) -> Step:
    text = "\n".join(line for item in sequence(table.get("commands")) for line in strings(item))
    text = text or text_of(table.get("commands"))
    text = re.sub(r"(?<!\$)\$\{(\w+)\}", lambda found: row.get(found[1], found[0]), text).replace("$$", "$")
    variables = dict(entry.partition("=")[::2] for entry in strings(table.get("environment")))
    for name, value in mapping(table.get("environment")).items():
        variables[str(name)] = str(value) if isinstance(value, str) else unknown(f"secrets.{name}")
    variables |= {name.upper(): unknown(f"secrets.{name}") for name in strings(table.get("secrets"))}
    folder = joined("", text_of(table.get("directory")))
    step = replace(step, text=text, env=row | variables, own_variables=frozenset(variables), folder=folder)
    if not text:
        step = replace(step, action=text_of(table.get("image")))
    if table.get("failure") == "ignore":
        step = replace(step, why_unticked="CI goes on when it fails (failure: ignore)")
    if not (_is_for_each_change(pipeline) and _is_for_each_change(table)):
        step = replace(step, why_unticked=NOT_FOR_EACH_CHANGE)
    services = pipeline.get("services")
    names = [*mapping(services), *(text_of(mapping(one).get("name")) for one in sequence(services))]
    return replace(step, service=str(names[0]) if names else "")


def _is_for_each_change(table: dict[str, Any]) -> bool:
    conditions = sequence(table.get("when")) or [table.get("when")]
    events = [strings(mapping(condition).get("event")) for condition in conditions]
    return any(not listed or _EVENTS_OF_A_CHANGE.intersection(listed) for listed in events)

"""Reads .gitlab-ci.yml, with its local includes, `extends` and `!reference`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from typing import Any

from gatebench.discovery.ci.matrix import combinations
from gatebench.discovery.ci.model import NOT_FOR_EACH_CHANGE, Job, Step, unknown
from gatebench.discovery.searched_files import (
    SearchedFiles,
    is_true,
    mapping,
    sequence,
    strings,
    text_of,
    text_table,
)
from gatebench.discovery.yaml_files import Reference, place_of

_NOT_JOBS = {"default", "include", "stages", "variables", "workflow", "spec"}
_OLD_DEFAULTS = ("image", "services", "before_script", "after_script", "cache")
_DEEPEST = 10
_MOST_LINES = 1000
_OCCASIONAL = re.compile(
    r"""^(tags|schedules|web)$|^\$CI_COMMIT_TAG\b(?! *== *null)[^|]*$|^[^|]*== *["']schedule["'][^|]*$"""
)


def read_jobs(files: SearchedFiles, path: str) -> Iterator[Job]:
    return _Pipeline(files, path).jobs()


class _Pipeline:
    def __init__(
        self, files: SearchedFiles, path: str, parent: _Pipeline | None = None, includes: object = None
    ) -> None:
        """A child pipeline is made of the `includes` of a job's `trigger`."""
        self._files, self._path = files, path
        self._included: set[str] = parent._included if parent else set()
        # By name: where a template that is not here was first asked for.
        self._missing: dict[str, str] = {}
        self._tables = self._merged_includes(includes, path) if parent else self._with_includes(path)
        self._extended: dict[str, dict[str, Any]] = {}

    def _with_includes(self, path: str) -> dict[str, Any]:
        self._included.add(path)
        own = mapping(self._files.document(path))
        return _merged(self._merged_includes(own.get("include", []), path), own)

    def _merged_includes(self, includes: object, path: str) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for entry in includes if isinstance(includes, list) else [includes]:
            written = text_of(entry) or text_of(mapping(entry).get("local"))
            paths = [one for one in self._files.paths if fnmatch(one, written.lstrip("/").removeprefix("./"))]
            if not paths:
                what = written or " ".join(text_table(entry).values())
                self._files.notes.append(
                    f"{place_of(entry, path)}: the include {what} is not here, so its jobs were not read"
                )
            for included in paths:
                if included not in self._included:
                    merged = _merged(merged, self._with_includes(included))
        return merged

    def _with_extends(self, name: str) -> dict[str, Any]:
        if name not in self._extended:
            self._extended[name] = {}  # ends a circle
            own, merged = mapping(self._tables.get(name)), dict[str, Any]()
            for parent in strings(own.get("extends")):
                if parent not in self._tables:
                    self._files.notes.append(
                        f"{self._missing.setdefault(parent, place_of(parent, self._path))}: {parent} is "
                        f"not here "
                        f"to extend"
                    )
                merged = _merged(merged, self._with_extends(parent))
            self._extended[name] = _merged(merged, own)
        return self._extended[name]

    def jobs(self) -> Iterator[Job]:
        defaults = {key: self._tables[key] for key in _OLD_DEFAULTS if key in self._tables}
        defaults |= mapping(self._tables.get("default"))
        for name in self._tables:
            if name in _NOT_JOBS or name in _OLD_DEFAULTS or name.startswith("."):
                continue
            own = self._with_extends(name)
            if includes := mapping(own.get("trigger")).get("include"):
                yield from _Pipeline(self._files, self._path, self, includes).jobs()
            job = _inherited(defaults, own, "default") | own
            place = place_of(name, self._path)
            outer = _settings_of(job, Step("", place))
            shared = _inherited(_variables(self._tables), own, "variables") | _variables(job)
            image = text_of(job.get("image")) or text_of(mapping(job.get("image")).get("name"))
            lines = [*self._lines(job.get("before_script")), *self._lines(job.get("script"))]
            for matrix in sequence(mapping(job.get("parallel")).get("matrix")) or [None]:
                axes = {key: strings(values) for key, values in mapping(matrix).items()}
                for row in combinations(self._files, axes, place):
                    step = replace(outer, text="\n".join(lines), env=shared | text_table(row))
                    yield Job(str(name), place.rpartition(":")[0], [step], image)

    def _lines(self, script: object) -> list[str]:
        """A script's lines, from lists within lists and references."""
        lines: list[str] = []
        pending = [(script, 0)]
        for _ in range(_MOST_LINES):
            if not pending:
                break
            item, depth = pending.pop()
            if isinstance(item, str):
                lines.append(item.rstrip("\n"))
            elif isinstance(item, Reference) and depth < _DEEPEST:
                pending.append((self._referred_to(item), depth + 1))
            elif isinstance(item, list) and depth < _DEEPEST:
                pending += [(one, depth + 1) for one in reversed(item)]
            elif isinstance(item, dict):
                self._files.note_unread(
                    f"{place_of(item, self._path)}: YAML reads this line as a table; quote it"
                )
        return lines

    def _referred_to(self, reference: Reference) -> object:
        name, *keys = strings(reference) or [""]
        value: object = self._with_extends(name)
        for key in keys:
            value = mapping(value).get(key)
        if not value:
            self._files.notes.append(f"{reference.place}: this !reference leads to nothing that is here")
        return value or None


def _merged(base: dict[str, Any], over: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    merged = base | over
    for key, value in over.items():
        if depth and isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value, depth - 1)
    return merged


def _inherited(shared: dict[str, Any], job: dict[str, Any], kind: str) -> dict[str, Any]:
    wanted = mapping(job.get("inherit")).get(kind, "true")
    return {name: value for name, value in shared.items() if is_true(wanted) or name in sequence(wanted)}


def _variables(table: dict[str, Any]) -> dict[str, str]:
    variables = {
        str(name): str(text_of(value) or text_of(mapping(value).get("value")))
        for name, value in mapping(table.get("variables")).items()
    }
    secrets = [*mapping(table.get("secrets")), *mapping(table.get("id_tokens"))]
    return variables | {name: unknown(f"secrets.{name}") for name in secrets}


def _settings_of(job: dict[str, Any], step: Step) -> Step:
    """GitLab's runners give a script `pipefail`."""
    step = replace(
        step,
        pipefail=True,
        own_variables=frozenset([*mapping(job.get("secrets")), *mapping(job.get("id_tokens"))]),
    )
    rules = [rule for rule in map(mapping, sequence(job.get("rules"))) if rule.get("when") != "never"]
    occasions = strings(job.get("only")) + [
        "web" if rule.get("when") == "manual" else text_of(rule.get("if")) for rule in rules
    ]
    if job.get("when") == "manual" or (occasions and all(map(_OCCASIONAL.search, occasions))):
        step = replace(step, why_unticked=NOT_FOR_EACH_CHANGE)
    if is_true(job.get("allow_failure")) or (
        rules and all(is_true(rule.get("allow_failure")) for rule in rules)
    ):
        step = replace(step, why_unticked="CI goes on when it fails (allow_failure)")
    if job.get("environment"):
        return replace(step, why_only_ci="its job deploys")
    for service in sequence(job.get("services"))[:1]:
        step = replace(step, service=text_of(service) or text_of(mapping(service).get("name")))
    if any("windows" in tag for tag in strings(job.get("tags"))):
        return replace(step, why_only_ci="it runs on Windows")
    return step

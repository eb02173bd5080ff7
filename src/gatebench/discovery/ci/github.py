"""Reads a GitHub workflow, with the local actions and workflows that it uses."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gatebench.discovery.ci.expressions import Context, filled_in, holds
from gatebench.discovery.ci.lint_actions import command_for
from gatebench.discovery.ci.matrix import combinations
from gatebench.discovery.ci.model import NOT_FOR_EACH_CHANGE, ROOT, UNKNOWN, Job, Step, unknown
from gatebench.discovery.searched_files import (
    SearchedFiles,
    is_true,
    joined,
    mapping,
    sequence,
    strings,
    text_of,
    text_table,
)
from gatebench.discovery.yaml_files import place_of

_EVENTS_OF_A_CHANGE = ("pull_request", "merge_group", "push", "pull_request_target", "workflow_call")
_OCCASIONAL_EVENTS = ("schedule", "workflow_dispatch")
_ON_A_LABEL = re.compile(r"(?<!!)contains\( *github\.event\.pull_request\.labels")
_DEEPEST_USE = 4
_MOST_STEPS = 500


def read_jobs(files: SearchedFiles, path: str) -> Iterator[Job]:
    workflow = mapping(files.document(path, job_depth=1))
    triggers = workflow.get("on", "push")
    events = set(mapping(triggers) or strings(triggers))
    push = mapping(mapping(triggers).get("push"))
    if "tags" in push and not {"branches", "branches-ignore"} & set(push):
        events.remove("push")
    workflows = files.matching(r"/workflows/[^/]+\.ya?ml$")
    if any(f"./{path}" in files.text(other) for other in workflows if other != path):
        events.discard("workflow_call")  # it is read with its caller's inputs
    of_a_change = [event for event in _EVENTS_OF_A_CHANGE if event in events]
    if of_a_change:
        yield from _Workflow(files, path, of_a_change, {}).jobs(Step("", path))
    elif events.intersection(_OCCASIONAL_EVENTS):
        yield from _Workflow(files, path, ["schedule"], {}).jobs(
            Step("", path, why_unticked=NOT_FOR_EACH_CHANGE)
        )


class _Workflow:
    """In each method, `outer` is a step with only what is inherited filled in."""

    def __init__(
        self, files: SearchedFiles, path: str, events: list[str], inputs: dict[str, str], depth: int = 0
    ) -> None:
        self._files, self._path, self._events, self._depth = files, path, events, depth
        self._table = mapping(files.document(path, job_depth=1))
        triggers = mapping(self._table.get("on"))
        declared = mapping(triggers.get("workflow_call") or triggers.get("workflow_dispatch"))
        self._inputs = _defaults_of(declared) | inputs
        self._steps_left = 0

    def jobs(self, outer: Step) -> Iterator[Job]:
        if self._table and not isinstance(self._table.get("jobs"), dict) and not self._files.unread:
            self._files.note_unread(f"{place_of(self._table, self._path)}: it has no table of `jobs`")
        for name, job in mapping(self._table.get("jobs")).items():
            place = place_of(name, self._path)
            if not isinstance(mapping(job).get("steps"), list) and not text_of(mapping(job).get("uses")):
                self._files.note_unread(f"{place}: the job {name} has no list of `steps`")
                continue
            rows = combinations(self._files, mapping(job.get("strategy")).get("matrix"), place)
            systems = [_system_of(job, {"matrix": row}) for row in rows]
            conditions = [text_of(mapping(step).get("if")) for step in sequence(job.get("steps"))]
            has_steps_for_macos = any(re.search(r"(?i)== *'[^']*(macos|darwin)", one) for one in conditions)
            for row, system in zip(rows, systems, strict=True):
                if system == "Linux" or "Linux" not in systems or (system == "macOS" and has_steps_for_macos):
                    yield from self._job(name, job, row, system, replace(outer, place=place))

    def _job(
        self, name: str, job: dict[str, Any], row: dict[str, Any], system: str, outer: Step
    ) -> Iterator[Job]:
        context: Context = {
            "matrix": row,
            "inputs": self._inputs,
            "runner": {"os": system, "temp": "${RUNNER_TEMP}"},
        }
        outer = replace(outer, env=_variables(self._table, context, outer))
        entered = self._entered(job, context, outer)
        if entered is None:
            return
        outer = replace(entered, own_variables=frozenset())
        if system == "Windows":
            outer = replace(outer, why_only_ci="it runs on Windows")
        elif services := list(mapping(job.get("services"))):
            outer = replace(outer, service=str(services[0]))
        if uses := text_of(job.get("uses")):
            yield from self._called_workflow(name, uses, _inputs_of(job, context), outer)
            return
        defaults = [text_table(mapping(table.get("defaults")).get("run")) for table in (self._table, job)]
        self._steps_left = _MOST_STEPS
        steps = list(self._steps(job["steps"], context, outer, defaults[0] | defaults[1], depth=0))
        image = text_of(job.get("container")) or text_of(mapping(job.get("container")).get("image"))
        yield Job(str(name), self._path, _from_the_checkout(steps, job["steps"]), image)

    def _called_workflow(self, name: str, uses: str, inputs: dict[str, str], outer: Step) -> Iterator[Job]:
        path = joined("", uses)
        if uses.startswith("./") and self._files.has(path) and self._depth < _DEEPEST_USE:
            if path != self._path:
                yield from _Workflow(self._files, path, self._events, inputs, self._depth + 1).jobs(outer)
            return
        if uses.startswith("./"):
            self._files.note_unread(f"{outer.place}: the workflow {uses} is not here")
        yield Job(str(name), self._path, [replace(outer, name=str(name), action=uses)])

    def _entered(self, table: dict[str, Any], context: Context, outer: Step) -> Step | None:
        """`outer`, with the settings of a job or a step. None if its `if:` is never true."""
        condition = text_of(table.get("if"))
        context = _with_variables(context, outer)
        if holds(condition, context) is False:
            return None
        if _ON_A_LABEL.search(condition) or all(
            holds(condition, {**context, "github": {"event_name": event}}) is False for event in self._events
        ):
            outer = replace(outer, why_unticked=NOT_FOR_EACH_CHANGE)
        if is_true(filled_in(text_of(table.get("continue-on-error")), context)):
            outer = replace(outer, why_unticked="CI goes on when it fails (continue-on-error)")
        own = outer.own_variables.union(text_table(table.get("env")))
        return replace(outer, env=_variables(table, context, outer), own_variables=own)

    def _steps(
        self, tables: object, context: Context, outer: Step, defaults: dict[str, str], depth: int
    ) -> Iterator[Step]:
        for entry in sequence(tables):
            table = mapping(entry)
            self._steps_left -= 1
            step = self._entered(table, context, outer)
            if step is None or self._steps_left < 0:
                continue
            known = _with_variables(context, step)
            given = {key: filled_in(value, known) for key, value in (defaults | text_table(table)).items()}
            step = replace(step, place=place_of(entry, outer.place), name=given.get("name", outer.name))
            if "parallel" in table and depth < _DEEPEST_USE:
                yield from self._steps(table["parallel"], context, step, defaults, depth + 1)
            elif "run" in given:
                yield _run_step(step, given)
            elif given.get("uses", "").startswith("./"):
                yield from self._local_action(given["uses"], _inputs_of(table, known), known, step, depth)
            elif "uses" in given:
                yield _action_step(step, given["uses"], _inputs_of(table, known))
            elif not {"wait", "wait-all", "cancel"}.intersection(table):
                self._files.note_unread(f"{step.place}: this step has no `run` or `uses` that is text")

    def _local_action(
        self, uses: str, inputs: dict[str, str], context: Context, step: Step, depth: int
    ) -> Iterator[Step]:
        folder = joined("", uses)
        path = self._files.first_of(folder, "action.yml", "action.yaml")
        action = mapping(self._files.document(path, job_depth=2)) if path else {}
        steps = mapping(action.get("runs")).get("steps")
        if not path:
            self._files.note_unread(f"{step.place}: the action {uses} is not here")
        if not steps or depth >= _DEEPEST_USE:
            yield replace(step, action=uses)
            return
        context = {**context, "inputs": _defaults_of(action) | inputs, "action_path": f"{ROOT}/{folder}"}
        yield from self._steps(steps, context, step, {}, depth + 1)


def _with_variables(context: Context, step: Step) -> Context:
    github = {"workspace": ROOT, "action_path": context.get("action_path")}
    return {**context, "env": step.env, "github": github}


def _variables(table: dict[str, Any], context: Context, outer: Step) -> dict[str, str]:
    known = _with_variables(context, outer)
    return {
        **outer.env,
        **{name: filled_in(value, known) for name, value in text_table(table.get("env")).items()},
    }


def _inputs_of(table: dict[str, Any], context: Context) -> dict[str, str]:
    return {name: filled_in(value, context) for name, value in text_table(table.get("with")).items()}


def _defaults_of(declaring: dict[str, Any]) -> dict[str, str]:
    declared = {name: text_table(one) for name, one in mapping(declaring.get("inputs")).items()}
    return {
        name: one.get("default", unknown(f"inputs.{name}") if is_true(one.get("required")) else "")
        for name, one in declared.items()
    }


def _system_of(job: dict[str, Any], context: Context) -> str:
    runner = filled_in(" ".join(strings(job.get("runs-on"))), context).lower()
    if "windows" in runner and UNKNOWN not in runner:
        return "Windows"
    return "macOS" if "macos" in runner and UNKNOWN not in runner else "Linux"


def _folder(written: str) -> str:
    return joined("", written.replace(ROOT, "."))


def _run_step(step: Step, given: dict[str, str]) -> Step:
    """GitHub gives a step `pipefail` only if it names bash."""
    shell, text = given.get("shell", ""), given["run"]
    if shell.startswith("python"):
        text = f"python -c {shlex.quote(text)}"
    elif shell and not re.match(r"(\S*/)?(ba)?sh\b", shell):
        step = replace(step, why_only_ci=step.why_only_ci or f"it runs in {shell.split()[0]}")
    pipefail = shell == "bash" or "pipefail" in shell
    return replace(step, text=text, folder=_folder(given.get("working-directory", "")), pipefail=pipefail)


def _action_step(step: Step, uses: str, inputs: dict[str, str]) -> Step:
    folder = inputs.get("working-directory") or inputs.get("working_directory") or inputs.get("workdir")
    action = f"{uses.partition('@')[0]}@{inputs['toolchain']}" if "toolchain" in inputs else uses
    return replace(step, text=command_for(uses, inputs), action=action, folder=_folder(folder or ""))


def _from_the_checkout(steps: list[Step], tables: list[Any]) -> list[Step]:
    """The steps, with folders from the repository's root, where a job checks that out into a subfolder."""
    checkouts = [
        text_table(table.get("with"))
        for table in map(mapping, tables)
        if text_of(table.get("uses")).startswith("actions/checkout")
    ]
    own = [
        _folder(inputs.get("path", ""))
        for inputs in checkouts
        if UNKNOWN in inputs.get("repository", UNKNOWN)
    ]
    if checkouts and not own:
        return [replace(step, why_only_ci="its job checks another repository") for step in steps]
    if not own or not own[0]:
        return steps
    moved = []
    for step in steps:
        if f"{step.folder}/".startswith(f"{own[0]}/"):
            moved.append(replace(step, folder=step.folder[len(own[0]) + 1 :]))
        else:
            moved.append(replace(step, why_only_ci="it runs outside the repository's checkout"))
    return moved

"""Makes a gate of each pre-commit hook. pre-commit or prek itself runs it, in a sandbox."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from gatebench.commands.calls import main_calls
from gatebench.discovery.ci.model import Step
from gatebench.discovery.proposal import CiOnly, Proposal
from gatebench.discovery.searched_files import SearchedFiles, mapping, sequence, strings, text_of
from gatebench.discovery.steps.check import Check
from gatebench.discovery.steps.command import describe
from gatebench.discovery.steps.install_hints import why_missing
from gatebench.discovery.steps.needs import Needs
from gatebench.discovery.steps.roles import Role, program_words
from gatebench.discovery.yaml_files import place_of
from gatebench.text import one_line

CONFIG = ".pre-commit-config.yaml"
_RUNNERS = ("pre-commit", "prek")
# The stages at which a hook is given the repository's files.
_FILE_STAGES = ("pre-commit", "pre-push", "pre-merge-commit", "manual")
# A remote hook's own stages are not here to be read.
_NOT_ABOUT_FILES = re.compile(
    r"no-commit-to-branch|commitizen.*|gitlint.*|commitlint|conventional-.*|.*commit-msg.*"
)
# Languages of hooks.
_ENTRY_IS_NO_COMMAND = ("pygrep", "fail", "docker", "docker_image")
_BRINGS_NO_PROGRAM = ("system", "script", "unsupported", "unsupported_script")
_VALUE_OPTIONS = (
    "--hook-stage",
    "--stage",
    "--color",
    "--from-ref",
    "--to-ref",
    "--source",
    "--origin",
    "-s",
    "-o",
)


def hooks_asked_for(command: str) -> tuple[list[str], str] | None:
    """The ids and the stage, if it is one `pre-commit run` with the usual config. No id means all."""
    found = [program_words(call) for call in main_calls(command)]
    runs = [words for words in found if os.path.basename(words[0]).replace("_", "-") in _RUNNERS]
    if len(runs) != 1 or re.search(r" (-c|--config)[ =]", command) or "run" not in (*runs[0], "run")[1:4]:
        return None
    words = list(runs[0][1:])
    stage = re.search(r"--(?:hook-)?stage[ =](\S+)", command)
    ids = []
    while words and (word := words.pop(0)) != "--files":
        if word in _VALUE_OPTIONS:
            del words[:1]
        elif word != "run" and re.fullmatch(r"\w[\w.-]*", word):
            ids.append(word)
    return ids, _stage(stage[1] if stage else "pre-commit")


def hook_gates(files: SearchedFiles, needs: Needs, ci_runs: Sequence[Check]) -> Iterator[Proposal | CiOnly]:
    """`ci_runs` are CI's calls of pre-commit."""
    config = mapping(files.document(CONFIG, job_depth=1)) if files.has(CONFIG) else {}
    seen = set()
    for repository in map(mapping, sequence(config.get("repos"))):
        for table in map(mapping, sequence(repository.get("hooks"))):
            name = text_of(table.get("alias")) or text_of(table.get("id"))
            if not name:
                files.note_unread(f"{place_of(table, CONFIG)}: this hook has no id")
            elif name not in seen:  # pre-commit runs all the hooks of one id together
                seen.add(name)
                stages = [
                    _stage(stage) for stage in strings(table.get("stages") or config.get("default_stages"))
                ]
                hook = _Hook(name, table, stages or ["pre-commit", "manual"], ci_runs)
                yield hook.offer(files, needs)


def _stage(written: str) -> str:
    return f"pre-{written}" if written in ("commit", "push", "merge-commit") else written


class _Hook:
    def __init__(self, name: str, table: dict[str, Any], stages: list[str], ci_runs: Sequence[Check]) -> None:
        self._name, self._table, self._all_runs = one_line(name), table, ci_runs
        self._stage = next((stage for stage in _FILE_STAGES if stage in stages), None)
        self._ci_run = next((run for run in ci_runs if self._is_part_of(run, stages)), None)
        self._place = place_of(table, CONFIG)

    def _is_part_of(self, run: Check, stages: list[str]) -> bool:
        ids, stage = hooks_asked_for(run.command.text) or ([], "")
        skipped = re.findall(
            r"[\w.-]+",
            " ".join([run.command.step.env.get("SKIP", ""), *re.findall(r"SKIP=(\S+)", run.command.text)]),
        )
        return (not ids or self._name in ids) and stage in stages and self._name not in skipped

    def offer(self, files: SearchedFiles, needs: Needs) -> Proposal | CiOnly:
        run = self._ci_run
        job = run.job.title if run else ""
        language = self._table.get("language")
        command = "" if language in _ENTRY_IS_NO_COMMAND else text_of(self._table.get("entry"))
        entry = describe(files, command, Step("", self._place))
        if self._stage is None or _NOT_ABOUT_FILES.fullmatch(self._name):
            return CiOnly(self._name, self._place, job, "it checks a commit being made, and not the files")
        if entry.role in (Role.PUBLISH, Role.INSTALL):
            return CiOnly(self._name, self._place, job, "it installs, publishes or pushes")
        runner = self._runner(needs)
        words = [runner or _RUNNERS[0], "run", self._name, "--all-files"]
        if self._stage != "pre-commit":
            words += ["--hook-stage", self._stage]
        missing = None if runner else _RUNNERS[0]
        if not missing and language in _BRINGS_NO_PROGRAM:
            missing = needs.first_missing([entry])
        why = run.command.step.why_unticked if run else self._why_not_run()
        if missing:
            why = why_missing(missing, [*run.earlier, *([] if runner else [run.command])] if run else [], "")
        return Proposal(
            self._name,
            one_line(text_of(self._table.get("name"))) or self._name,
            shlex.join(words),
            origin=self._place,
            script=next(iter(entry.scripts), None),
            isolated=True,
            accept={"output": "it forbids files, so it is skipped while there is none"}
            if language == "fail"
            else {},
            job=job,
            why_unticked=why,
            runs=entry.text,
        )

    def _runner(self, needs: Needs) -> str | None:
        """The one that CI uses, or else the one that is here."""
        uses_prek = any("prek" in run.command.text for run in self._all_runs)
        runner = next(filter(needs.has, _RUNNERS[::-1] if uses_prek else _RUNNERS), None)
        if runner and needs.is_in_the_environment(runner):
            return f"{needs.environment}/bin/{runner}"
        return runner

    def _why_not_run(self) -> str | None:
        if self._stage == "manual":
            return "it is only run on request (stage manual)"
        if any(
            self._name in run.command.step.env.get("SKIP", "") + run.command.text for run in self._all_runs
        ):
            return "CI skips it"
        return None

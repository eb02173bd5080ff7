"""Why a check can only run in CI, and why one that is offered starts unticked."""

import os
import re
from collections.abc import Iterator
from glob import glob

from gatebench.commands.calls import calls
from gatebench.discovery.scripts import code_in
from gatebench.discovery.searched_files import SearchedFiles, joined
from gatebench.discovery.steps.check import Check
from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.install_hints import why_missing
from gatebench.discovery.steps.named_roles import role_by_name
from gatebench.discovery.steps.needs import Needs
from gatebench.discovery.steps.roles import Role
from gatebench.text import shortened

_ON_THE_MACHINE = re.compile(r"(~\w*|/etc|/usr|/opt|/var)/")
_PATH = re.compile(r"[a-z_.][\w.-]*/[\w./-]*|[\w-][\w.-]+\.[a-z]{2,4}$")
_BUILT_FOLDER = re.compile(r"""["'/ ](dist|build|_site|out|target|public)[/"']""")
_READS_CI = re.compile(
    r"\b(GITHUB_(?:BASE_REF|HEAD_REF|EVENT_PATH|TOKEN|REPOSITORY)|GH_TOKEN|CI_(?:MERGE_REQUEST|COMMIT)_\w+)"
    r"\b(?!:?-)"
)
_IGNORES_ITS_STATUS = re.compile(r"\|\| *(true|:|exit 0|echo\b[^;\n]*)$")


def reasons_for_ci_only(files: SearchedFiles, check: Check) -> Iterator[str]:
    """All but the step's own `why_only_ci`, and the variables that only CI has."""
    command, step = check.command, check.command.step
    if step.service and (command.role == Role.TEST or command.is_inline):
        yield f"its job has the service {step.service}"
    if command.role == Role.TEST and not command.is_well_known and _builds_before(check):
        yield "it tests what CI builds first"
    if step.folder.startswith(("/", "..", "~")) or not (files.root / step.folder).is_dir():
        yield f"it runs in {step.folder}, which CI makes"
    for name, value in step.env.items():
        is_switched_on = value.lower() in ("1", "true") and not re.search("NO_|SKIP|DISABLE", name)
        if is_switched_on and role_by_name(name) == Role.PUBLISH:
            yield f"it may publish, as CI sets {name}"
    for part in check.parts:
        yield from _reasons_of_a_part(files, part)


def _reasons_of_a_part(files: SearchedFiles, part: Command) -> Iterator[str]:
    for call in calls(part.text):
        folder = joined(part.step.folder, call.folder) or "."
        if not re.search(r"[$`]", folder) and not (files.exists(folder) or glob(folder, root_dir=files.root)):
            yield f"it runs in {call.folder}, which CI makes"
        if part.is_inline and (paths := list(filter(_ON_THE_MACHINE.match, call.words[1:]))):
            yield f"it looks at {paths[0]}, on CI's machine"
    if part.installs:
        yield "it installs as it goes"
    if part.outside:
        yield f"it writes {part.outside[0]}"


def why_unticked(files: SearchedFiles, needs: Needs, check: Check, code: str) -> str | None:
    """What CI says of the check, and the first thing that is against running it here."""
    reasons = [check.command.step.why_unticked, next(_reasons_to_untick(files, needs, check, code), None)]
    return ", and ".join(filter(None, reasons)) or None


def _reasons_to_untick(files: SearchedFiles, needs: Needs, check: Check, code: str) -> Iterator[str]:
    command = check.command
    if need := needs.first_missing(check.parts) or needs.system_package_named(check.earlier, code):
        yield why_missing(need, [*check.earlier, command], check.job.image)
    yield from _what_ci_makes_first(files, check)
    if command.step.service and not command.is_well_known:
        yield f"its job has the service {command.step.service}"
    if command.text.startswith("cargo ") and any(
        "nightly" in (one.step.action or "") for one in check.earlier
    ):
        yield "CI runs it with Rust's nightly toolchain"
    if _IGNORES_ITS_STATUS.search(command.text) and not command.is_inline:
        yield "CI ignores its status"
    if check.job_publishes and check.preparation and not command.compares_the_tree:
        yield "it checks what its job goes on to publish"
    if command.role == Role.UNKNOWN:
        yield "it is not known to be a check"
    if any(part.may_install for part in check.parts):
        yield "it may install or download something"
    if found := _READS_CI.search(code):
        yield f"it reads ${found[1]}, which CI sets"


def _builds_before(check: Check) -> list[Command]:
    return [one for one in check.earlier if one.role == Role.BUILD and one not in check.preparation]


def _what_ci_makes_first(files: SearchedFiles, check: Check) -> Iterator[str]:
    command, builds = check.command, _builds_before(check)
    if any(one.role in (Role.BUILD, Role.WRITE) for one in check.earlier) and not command.compares_the_tree:
        first = check.parts[0]
        made = [path for part in check.parts for path in part.written]
        yield from (
            f"it needs {path}, which CI makes first"
            for path in _absent_paths(files, first)
            if path not in made
        )
    if not builds:
        return
    code = "\n".join(code_in(files, path) for path in command.scripts)
    if command.is_well_known:
        reads_output = command.role == Role.TEST or re.search(
            r"\b(tsc|tsgo|htmltest|lychee|attw)\b", command.text
        )
        needs_the_build = bool(reads_output) and builds[-1].step.place == command.step.place
    else:
        absent = [
            name
            for name in _BUILT_FOLDER.findall(code)
            if not files.exists(joined(command.step.folder, name))
        ]
        needs_the_build = bool(absent) or not code or "${TMPDIR" in command.text
    if needs_the_build:
        yield f"CI first runs `{shortened(builds[-1].text)}`"


def _absent_paths(files: SearchedFiles, command: Command) -> Iterator[str]:
    """The arguments that look like paths, and lead to nothing."""
    assigned = re.findall(r"(?m)^\s*\w+=(\S+)$", command.text)
    for call in calls(command.text):
        for word in (
            (*call.words[1:], *assigned) if call.words[0] not in ("echo", "printf", "sed", "git") else ()
        ):
            if re.match(r"(~|\$\{?HOME\}?)/", word):
                yield word
            elif found := _PATH.match(word):
                path = (
                    os.path.dirname(word.partition("*")[0]) if "*" in word else found[0].removesuffix("...")
                )
                if not files.exists(joined(joined(command.step.folder, call.folder), path)):
                    yield word

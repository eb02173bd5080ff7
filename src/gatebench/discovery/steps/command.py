"""One command of a step: what it is for, and what it does on the way."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from gatebench.commands.calls import calls
from gatebench.commands.model import ShellCall
from gatebench.discovery.ci.model import Step
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.steps.call_roles import asks_for_a_check, may_leave_files, role_of, scripts_run_by
from gatebench.discovery.steps.named_roles import role_by_name
from gatebench.discovery.steps.roles import Role, is_well_known, may_download, program_words, role_by_program
from gatebench.discovery.steps.script_effects import effects_of
from gatebench.discovery.steps.statements import checks_by_itself, fails_on_a_change, written_paths

_TEMPORARY = re.compile(r"/dev/|/tmp/|\$\{?(TMPDIR|GITHUB_|(?i:\w*te?mp))|\$\(mktemp")
_OF_THE_SYSTEM = re.compile(r"(?<![\w.}!])/(?:etc|usr|var|opt|root|home)/[\w./-]*")
_OUTSIDE = re.compile(r"[/~]|\$\{?HOME|\.\./")


@dataclass(frozen=True)
class Command:
    """Shell text, to be run as its `step` says."""

    text: str
    step: Step
    role: Role
    # The repository's scripts that it runs.
    scripts: tuple[str, ...] = ()
    # The paths that its own text writes: those in the tree or a temporary folder, and the others.
    written: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()
    # It may change the working tree, and it does so by running a fixer.
    writes: bool = False
    fixes: bool = False
    # Its own text installs something, or else a script or a task behind it may install or download.
    installs: bool = False
    may_install: bool = False
    # It is shell logic, with no program that is known to check.
    is_inline: bool = False
    is_well_known: bool = False
    compares_the_tree: bool = False
    # Its program comes with the repository's npm packages.
    is_packaged: bool = False
    # The name of the task that it calls, or is part of.
    task: str = ""
    # The calls of tasks that have led to it.
    via: tuple[str, ...] = ()
    # The commands of the tasks that it calls.
    inner: tuple[Command, ...] = ()

    def with_all_inner(self) -> list[Command]:
        return [self, *(deeper for one in self.inner for deeper in one.with_all_inner())]


def describe(
    files: SearchedFiles, text: str, step: Step, inner: Mapping[ShellCall, list[Command]] | None = None
) -> Command:
    """`inner` has the commands of the tasks that its calls stand for."""
    own = [call for call in all_calls(text) if call not in (inner or {}) and not call.only_looks_it_up]
    roles = {call: role_of(files, call, step) for call in own}
    scripts = [script.path for call in own for script in scripts_run_by(files, call, step.folder)]
    effects = [effects_of(files, path) for path in scripts]
    written, outside = _targets(text, roles)
    fixes = Role.FIX in roles.values() or any(one.fixes for one in effects)
    leaves_files = any(may_leave_files(files, call, role, step.folder) for call, role in roles.items())
    command = Command(
        text,
        step,
        max([Role.NONE, *roles.values()]),
        scripts=tuple(dict.fromkeys(scripts)),
        written=written,
        outside=outside,
        writes=fixes or leaves_files or not all(map(_TEMPORARY.match, written)),
        fixes=fixes,
        installs=Role.INSTALL in roles.values(),
        may_install=any(map(may_download, own))
        or (any(one.installs for one in effects) and not any(map(asks_for_a_check, own))),
        is_well_known=any(is_well_known(program_words(call)) for call in own),
        compares_the_tree=not inner and fails_on_a_change(text),
    )
    for commands in (inner or {}).values():
        for one in commands:
            command = _with_inner(command, one)
    return _with_its_own_logic(command)


def _targets(text: str, roles: Mapping[ShellCall, Role]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    targets = [path for path in written_paths(text) if path != "/dev/null"]
    targets += [call.words[-1] for call in roles if role_by_program(program_words(call)) == Role.WRITE]
    outside = [path for path in targets if _OUTSIDE.match(path) and not _TEMPORARY.match(path)]
    if targets:
        outside += _OF_THE_SYSTEM.findall(text)  # as in `find /etc | xargs sed -i …`
    return tuple(path for path in targets if path not in outside), tuple(outside)


def _with_inner(command: Command, inner: Command) -> Command:
    return replace(
        command,
        role=max(command.role, inner.role),
        # A variable that is not known leaves a path such as `/report.xml`.
        outside=(
            *command.outside,
            *(path for path in inner.outside if path.count("/") > 1 or path[0] != "/"),
        ),
        writes=command.writes or inner.writes,
        fixes=command.fixes or inner.fixes,
        may_install=command.may_install or inner.installs or inner.may_install,
        is_well_known=command.is_well_known or inner.is_well_known,
        inner=(*command.inner, inner),
    )


def _with_its_own_logic(command: Command) -> Command:
    """As a check, if the shell's own logic makes it one. `make || exit 1` only stops on trouble."""
    compares = re.search(r"\b(diff|cmp|status)\b", command.text)
    may_check = command.role <= Role.UNKNOWN or (command.role in (Role.WRITE, Role.FIX) and compares)
    is_a_guard = role_by_name(command.step.name) in (Role.INSTALL, Role.NONE, Role.PUBLISH)
    if may_check and (command.compares_the_tree or (checks_by_itself(command.text) and not is_a_guard)):
        return replace(command, role=Role.CHECK, is_inline=True)
    if (command.written or command.outside) and command.role < Role.INSTALL:
        return replace(command, role=Role.WRITE)
    return command


def all_calls(text: str) -> list[ShellCall]:
    """With the calls inside `sh -c '…'`, in place of that."""
    found: list[ShellCall] = []
    for call in calls(text):
        words = program_words(call)
        if re.fullmatch(r"(ba)?sh", words[0]) and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
            found += calls(words[2])
        else:
            found.append(call)
    return found

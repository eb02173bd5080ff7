"""The programs and scripts that a gate starts, and stand-ins that make one of them fail."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from gatebench.audit.trials import Rigging
from gatebench.commands.checkers import CHECKERS, TEST_RUNNERS
from gatebench.languages.all_languages import language_of
from gatebench.proving.stubs import emptied_script
from gatebench.running.trace import Trace
from gatebench.suite.own_files import OwnFiles
from gatebench.syscalls.uses import STARTED
from gatebench.trials.search_path import path_with_scripts
from gatebench.trials.workspace import Workspace

# Those that tell a gate what is there. They are likeliest to be trusted blindly.
_FINDERS = ("grep", "rg", "git", "find", "awk", "sed", "jq", "xargs", "perl", "diff")
# These only start, arrange or print what the others find.
_BYSTANDERS = {
    "sh",
    "bash",
    "dash",
    "env",
    "dirname",
    "basename",
    "mktemp",
    "rm",
    "mkdir",
    "tee",
    "date",
    "true",
}
_FINDING = "planted.txt:1: error: gatebench made this check fail"
_FAILING_SCRIPTS = {
    "python": "open({probe!r}, 'w').close()\nprint({finding!r})\nraise SystemExit(1)\n",
    "javascript": "import('node:fs').then((fs) => {{ fs.writeFileSync({probe!r}, ''); "
    "console.log({finding!r}); process.exit(1); }});\n",
}


def started_programs(own: OwnFiles, trace: Trace | None, root: Path) -> dict[str, str]:
    """The file of each program on the PATH that the gate's text names and, if it is traced, starts."""
    if trace:
        words = re.findall(r"(?<![\w./$-])[a-z][\w.-]*", own.text)
    else:
        words = [call.words[0] for call in own.shell_calls if "/" not in call.words[0]]
        words += re.findall(rf"\b(?:{CHECKERS}|git)\b", own.text)
    files = {name: shutil.which(name) for name in sorted(set(words) - _BYSTANDERS)}
    started = {
        name: file
        for name, file in files.items()
        if file and (not trace or _was_started(trace, root, file) or _is_checker(name))
    }
    return dict(sorted(started.items(), key=lambda item: (*_FINDERS, item[0]).index(item[0])))


def _was_started(trace: Trace, root: Path, file: str) -> bool:
    """A trace names a program in the repository from the root, unless a copy shares it through a link."""
    path = os.path.realpath(file)
    return any(trace.uses_of(name) & STARTED for name in (path, path.removeprefix(f"{root}/")))


def _is_checker(name: str) -> bool:
    return re.fullmatch(f"{CHECKERS}|{TEST_RUNNERS}", name) is not None


def checkers_among(programs: Mapping[str, str]) -> list[str]:
    return list(filter(_is_checker, programs))


def _on_the_path(scripts: Mapping[str, str]) -> Rigging:
    """In a script, `{probe}` stands for the file that shows that it ran."""

    def rig(workspace: Workspace) -> dict[str, str]:
        probe = shlex.quote(str(workspace.probe))
        filled = {name: script.replace("{probe}", probe) for name, script in scripts.items()}
        return {"PATH": path_with_scripts(workspace, filled, workspace.get_environment().get("PATH", ""))}

    return rig


def broken_program(name: str) -> Rigging:
    """It finds nothing and exits 2, as a tool does that cannot run."""
    return _on_the_path({name: f": > {{probe}}; echo '{name}: gatebench made this fail' >&2; exit 2"})


def failing_checker(name: str, file: str) -> Rigging:
    """It reports a finding. A call that only asks about the program, or has it fix files, is passed on."""
    passed_on = "*' --version '*|*' -V '*|*' --help '*|*' --fix '*|*' --write '*|*' -w '*"
    script = f'case " $* " in {passed_on}) exec {shlex.quote(file)} "$@";; esac\n'
    return _on_the_path({name: f"{script}: > {{probe}}; echo '{_FINDING}'; exit 1"})


def failing_script(path: str) -> Rigging:
    """The same for a script of the repository. Perl and Ruby hand a file to the program in its `#!` line."""

    def rig(workspace: Workspace) -> dict[str, str]:
        if template := _FAILING_SCRIPTS.get(language_of(workspace.locate(path)) or ""):
            shebang = emptied_script(workspace.read(path) or b"")
            body = template.format(probe=str(workspace.probe), finding=_FINDING)
        else:
            shebang = b"#!/bin/sh\n"
            body = f": > {shlex.quote(str(workspace.probe))}; echo '{_FINDING}'; exit 1\n"
        workspace.write(path, shebang + os.fsencode(body))
        workspace.hide_from_git([path])
        return {}

    return rig


def logging_errors(programs: Mapping[str, str]) -> Rigging:
    """Each runs as usual, and what it writes to stderr goes to the probe file."""
    return _on_the_path(
        {name: f'exec {shlex.quote(file)} "$@" 2>> {{probe}}' for name, file in programs.items()}
    )

"""Writes the `run` of a check's gate, so that it does here what it does in CI."""

import os
import re
import shlex
from collections.abc import Sequence

from gatebench.commands.calls import calls
from gatebench.discovery.steps.command import Command
from gatebench.discovery.steps.needs import Needs
from gatebench.discovery.steps.statements import statements
from gatebench.discovery.steps.variables import without_ci_files

_NOT_PLAIN = re.compile(r"[\n;&|<>(){}$!\[`]|^source ")
# Output that is only kept for CI's artifacts.
_REPORT = re.compile(
    r" +(?:--(?:junit-?xml|output-file|report-path)[= ]|--cov-report[= ](?=xml|html|json|lcov))[^\s|;&]+"
    r"| +[12&]?>>? *(?!/dev/|&)[^\s|;&]+(?: +2>&1)?(?=$| +\|\|)"
)
_TEE = re.compile(r"\| *tee +(?:-a +)?[^\s|;&]+$")


def is_plain(run: str) -> bool:
    """Whether it is a list of words, which any shell reads alike."""
    return not _NOT_PLAIN.search(run.replace("\\\n", ""))


def without_its_report(text: str) -> str:
    """A `tee` stays, as without `pipefail` it hides the check's status in CI too."""
    if len(statements(text)) > 1:
        return text
    return _TEE.sub("| tee /dev/null", _REPORT.sub("", text))


def joined_text(parts: Sequence[Command]) -> str:
    """The commands one after another, to be started in the folder of the last."""
    start, lines = parts[-1].step.folder, []
    for part in parts:
        if part.step.folder == start:
            lines.append(part.text.strip())
        else:
            lines.append(
                f"(cd {shlex.quote(os.path.relpath(part.step.folder or '.', start or '.'))}; {part.text})"
            )
    return without_ci_files("\n".join(lines))


def as_ci_starts_it(needs: Needs, parts: Sequence[Command], paths: dict[str, str]) -> str:
    """With the options of CI's shell where they matter, and with the programs that this machine has.

    `paths` are variables that hold `$PWD`, which `env` cannot.
    """
    run, step = joined_text(parts), parts[-1].step
    found, options = calls(run), ""
    may_go_on = len(found) > 1 and re.search(r"[;\n]", run.replace("\\\n", ""))
    if (step.errexit or len(parts) > 1) and (may_go_on or any(call.is_overrun for call in found)):
        options = "e"
    if step.pipefail and any(len(call.stages) > 1 for call in found):
        options += "o pipefail"
    if not needs.has("python"):
        run = re.sub(r"(?m)(^|[;&|(!] *|=\S* )python(?= )", r"\1python3", run)
    bare = [call.words[0] for call in found if not {"uv", "poetry"}.intersection(call.launcher)]
    if needs.environment and any(needs.is_in_the_environment(one) or one.endswith(".py") for one in bare):
        paths = paths | {"PATH": f"$PWD/{os.path.relpath(needs.environment, step.folder or '.')}/bin:$PATH"}
    if assignments := " ".join(f'{name}="{value}"' for name, value in paths.items()):
        run = f"{assignments} {run}" if is_plain(run) else f"export {assignments}\n{run}"
    return f"set -{options}\n{run}" if options else run

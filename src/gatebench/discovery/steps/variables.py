"""Decides which of CI's variables a gate keeps, and whether it can do without those that only CI knows."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from gatebench.commands.checkers import CHECKERS
from gatebench.discovery.ci.model import Step, unknown
from gatebench.discovery.steps.statements import variables_read

_ONLY_CI = "ONLY_CI__"
# Stands for `$PWD` while any `$` in a value means that it is not known.
_HERE = "\1"
_ROOT = re.compile(r"\$\{?(?:GITHUB_WORKSPACE|CI_PROJECT_DIR|CI_WORKSPACE)\b\}?")
_TEMPORARY = re.compile(r"\$\{?RUNNER_TEMP\b\}?")
_CI_FILES = re.compile(r"""(["']?)\$\{?GITHUB_(?:STEP_SUMMARY|OUTPUT|ENV|PATH)\b\}?\1""")
_IN_ANY_SHELL = {
    "HOME",
    "PATH",
    "PWD",
    "OLDPWD",
    "USER",
    "TMPDIR",
    "RANDOM",
    "SECONDS",
    "PIPESTATUS",
    "BASH_REMATCH",
    "_",
}
# These only bear on installing, or on how output looks.
_NOT_WORTH_KEEPING = re.compile(
    r"(HOMEBREW|PIP|UV|POETRY|NPM|COREPACK|DEBIAN|GIT|DOCKER|FF|CARGO_(TERM|NET|INCREMENTAL)|RUSTUP)(_.*)?"
    r"|.*(_VERSION|_SHA256|COLOU?R(_\w+)?|TELEMETRY\w*|CACHE(_DIR)?|_HOME|_THREADS)|GOPATH|GOBIN|DO_NOT_TRACK|TERM|CI|TOX_?ENV|SKIP"
)
_READ_BY_TOOLS = re.compile(
    rf"(?i)PYTHON|NODE_|RUST|CARGO_|C?GO(FLAGS|OS|ARCH|_)|LC_|LANG|TZ|JAVA|DJANGO|{CHECKERS}"
)


def with_unknowns_as_variables(text: str) -> str:
    """`${{ github.sha }}` becomes a variable, which a shell parser can read."""

    def variable(found: re.Match[str]) -> str:
        names = re.findall(r"secrets\.[\w-]+", found[1]) or re.findall(
            r"[A-Za-z][\w-]*(?:\.[\w-]+)+", found[1]
        )
        name = re.sub(r"\W", "_", (names or ["an.expression"])[0].replace(".", "__"))
        return f"${{{_ONLY_CI}{name}}}"

    return re.sub(r"(?s)\$\{\{(.*?)\}\}", variable, text)


def from_folder(text: str, folder: str) -> str:
    """The text with CI's names for the root and its temporary folder replaced, for a shell in `folder`."""
    root = os.path.relpath(".", folder or ".")
    if re.search(r"\b(cd|pushd|docker|podman) ", text) and _ROOT.search(text):
        text = f"root=$(cd {root} && pwd); {_ROOT.sub('${root}', text)}"
    text = re.sub(r"(?<![\w./])\./\./", "./", _ROOT.sub(root, text))
    return _TEMPORARY.sub("${TMPDIR:-/tmp}", text)


def without_ci_files(text: str) -> str:
    """What a step writes to CI's summary or outputs goes nowhere."""
    return _CI_FILES.sub("/dev/null", text)


def set_for_later_steps(text: str) -> dict[str, str]:
    """The variables that the text adds to `$GITHUB_ENV`."""
    found = re.findall(r"""echo +["']?(\w+)(=|<<)(.*?)["']? *>> *["']?\$\{?GITHUB_ENV""", text)
    is_computed = re.compile(r"[$`]").search
    return {
        name: value if sign == "=" and not is_computed(_ROOT.sub("", value)) else unknown(f"steps.{name}")
        for name, sign, value in found
    }


def _resolved(env: Mapping[str, str], folder: str) -> dict[str, str]:
    """With references to each other filled in. A value that still has a `$` is not known."""
    values, root = dict(env), _HERE + "/.." * len(PurePosixPath(folder).parts)
    for _ in range(3):
        for name, value in values.items():
            if len(value) < 2000:
                values[name] = re.sub(
                    r"\$\{(\w+)\}|\$(\w+)", lambda found: env.get(found[1] or found[2], found[0]), value
                )
    return {name: _ROOT.sub(root, value) for name, value in values.items()}


def kept_variables(step: Step, is_named: Callable[[str], bool], *, is_a_test: bool) -> dict[str, str]:
    """Those of the step itself, those that tools read, and those that the code behind it names."""
    kept = {}
    for name, value in _resolved(step.env, step.folder).items():
        if "$" in value or "\0" in value or name == "PATH" or not re.fullmatch(r"\w+", name):
            continue
        may_matter = value and not value.startswith(("/", "~")) and not _NOT_WORTH_KEEPING.fullmatch(name)
        is_for_it = is_a_test or name in step.own_variables or _READ_BY_TOOLS.match(name)
        if (may_matter and is_for_it) or is_named(name):
            kept[name] = value.replace(_HERE, "$PWD")
    return kept


def what_only_ci_has(step: Step, command: str, code: str, *, may_read_any: bool) -> str | None:
    """Why the command cannot run outside CI, if it needs a secret or a value of CI's.

    With `may_read_any`, a secret counts even where `code` does not name it.
    """
    needed = re.findall(rf"{_ONLY_CI}(\w+)", f"{command} {with_unknowns_as_variables(step.folder)}")
    values = _resolved(step.env, step.folder)
    for name, value in values.items():
        sources = re.findall(rf"{_ONLY_CI}(\w+)", with_unknowns_as_variables(value))
        is_secret = any(source.startswith(("secrets", "github__token")) for source in sources)
        is_own_secret = (
            is_secret and name in step.own_variables and not re.search(r"(?i)github[._]token", value)
        )
        if is_own_secret or (is_secret and may_read_any):
            needed += sources
        elif (
            "$" in value
            and not _TEMPORARY.match(value)
            and re.search(rf"(?<![\w-]){re.escape(name)}\b", code)
            and name not in _IN_ANY_SHELL
        ):
            needed += sources or [f"${name}"]
    known = {name for name, value in values.items() if "$" not in value} | _IN_ANY_SHELL
    needed += [f"${name}" for name in variables_read(command) if name not in known and _ONLY_CI not in name]
    if secrets := [name for name in needed if name.startswith(("secrets", "github__token"))]:
        return f"it needs the secret {secrets[0].replace('secrets__', '').replace('__', '.')}"
    return f"it needs {needed[0].replace('__', '.')}, which only CI knows" if needed else None

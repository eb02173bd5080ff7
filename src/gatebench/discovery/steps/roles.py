"""Knows what the well-known programs are for."""

import os
import re
from collections.abc import Sequence
from enum import IntEnum, auto
from functools import lru_cache

from gatebench.commands.checkers import CHECKERS
from gatebench.commands.launchers import split_launcher
from gatebench.commands.model import ShellCall
from gatebench.languages.all_languages import language_run_by


class Role(IntEnum):
    """Of several commands together, the highest role counts."""

    NONE = auto()
    UNKNOWN = auto()
    INSTALL = auto()
    BUILD = auto()
    # It generates or edits files.
    WRITE = auto()
    # It mends what it would otherwise report.
    FIX = auto()
    CHECK = auto()
    TEST = auto()
    # It publishes, deploys, pushes or comments.
    PUBLISH = auto()


_LINTERS = re.compile(
    rf"({CHECKERS}|ty|pyrefly|basedpyright|pytype|pyre|pycodestyle|pydocstyle|pyflakes|vulture|deptry|interrogate"
    r"|safety|reuse|zizmor|gitleaks|trufflehog|semgrep|trivy|checkov|tfsec|knip|madge|depcruise|attw|tsgo|vue-tsc|xo"
    r"|standard|dprint|cspell|vale|lychee|htmltest|pyspelling|revive|gosec|goimports|gofumpt|rustfmt|taplo|stylua"
    r"|clang-format|clang-tidy|yapf|autopep8|autoflake|phpstan|psalm|phpcs|brakeman|detekt|pre-commit|prek|flow"
    r"|cargo (clippy|fmt|check|deny|audit|machete|udeps|shear|semver-checks)|go (vet|fmt)"
    r"|go mod (verify|tidy)"
    r"|(deno|terraform|tofu|zig) (fmt|lint|check|validate)|(dotnet|dart|mix) (format|analyze"
    r"|credo)|(uv|poetry) lock"
    r"|(p?npm|yarn|bun) (audit|dedupe)|(pip|poetry|twine) check|helm lint|[jy]q (empty|-e)"
    r"|(ba)?sh -n|sphinx-build .*-W|mkdocs build .*--strict"
    r")( |$)"
)
_FORMATTERS = re.compile(
    r"(black|isort|ruff format|rustfmt|stylua|dprint fmt|taplo (fmt|format)|go mod tidy|(uv"
    r"|poetry) lock|\w+ dedupe"
    r"|(cargo|go|deno|terraform|tofu|zig) fmt|(dotnet|dart|mix) format)( |$)"
)
_TEST_RUNNERS = re.compile(
    r"(py\.?test|unittest|nose2|(twisted\.)?trial|jest|vitest|mocha|ava|tap|karma|cypress|bats|rspec|phpunit|ctest|prove"
    r"|c8|nyc|gotestsum|coverage run|node .*--test|cargo (nextest|llvm-cov|miri)"
    r"|(bun|deno|go|cargo|dotnet|swift|mix|dart|flutter|playwright|meson|bazel) test)( |$)"
)
_PUBLISHES = re.compile(
    r"(git( -[cC] \S+)* (push|commit|tag -[asf])|(docker|podman|helm) (push|login)"
    r"|docker buildx .*--push|twine upload|ssh|scp"
    r"|(gh|glab) (?!pr (list|view|diff|checks)|issue (list|view)|api (?!.*( -[XfF]|--method|--field)))\w+"
    r"|aws|gcloud|gsutil|az|flyctl|heroku|netlify|vercel|wrangler|firebase|codecov|coveralls|semantic-release|sonar-scanner"
    r"|danger|reviewdog|goreleaser(?! check)|kubectl|helm (install|upgrade)|(terraform|tofu"
    r"|pulumi) (apply|destroy|up)"
    r"|rsync .*\w:\S*|(curl|wget) .*(-X ?(POST|PUT|PATCH|DELETE)|--(request|data\S*|form|json"
    r"|upload-file|post-data)|-[dFT])"
    r"|(p?npm|yarn|bun|cargo|uv|poetry|hatch|flit|pdm|gem|lerna|changeset) (publish|push))( |$)"
)
_INSTALLS = re.compile(
    r"(apt(-get|-key)?|add-apt-repository|dpkg|apk|yum|dnf|zypper|pacman|brew|choco|snap|conda|(micro)?mamba|rustup|corepack"
    r"|su|useradd|sysctl|systemctl|service|locale-gen|nvm|mise|asdf|curl|wget|v(irtual)?env"
    r"|ensurepip|pip-sync|yarn( -\S+)*$|git (clone|fetch|pull|submodule|lfs|remote)"
    r"|(docker|podman) (pull|build|compose|exec)|docker-compose|go (get|mod download)"
    r"|cargo (fetch|binstall)|uv (venv|python)"
    r"|(pip[\d.x]*|p?npm|yarn|bun|uv|poetry|pdm|pipenv|cargo|go|gem|bundle|composer|dotnet|playwright|pre-commit|prek|mix)"
    r"( [^ ]+){0,9}? ((un)?install(-hooks)?|i|ci|add|sync|(auto)?update|upgrade|restore))( |$)"
)
_BUILDS = re.compile(
    r"(cmake|ninja|meson|auto(re)?conf|configure|autogen\.sh|g?make$|[gc]cc?|g\+\+|clang"
    r"|webpack|rollup|tsup)( |$)"
)
# These only look, print or steer the shell.
_HARMLESS = re.compile(
    r":|true|false|exit|return|break|continue|echo|printf|cat|ls|pwd|date|sleep|head|tail|sort|uniq|sed|awk|tr|wc|cut|tee|jq|yq"
    r"|find|[ef]?grep|rg|diff|cmp|comm|test|\[\[?|which|type|hash|read|mapfile|readarray|local|declare|readonly|export|unset"
    r"|cd|alias|set|shopt|trap|wait|shift|pushd|popd|dirname|basename|realpath|readlink|mktemp|seq|uname|nproc|id|whoami|printenv|df|du"
    r"|free|tree|file|stat|column|paste|\w+sum|git|do|done|then|else|fi|esac|kill|ulimit|umask|let|eval|getopts|tput|nvidia-smi|source|\."
)
_EDITS_FILES = re.compile(
    r"(mkdir|touch|cp|mv|rm|rmdir|ln|chmod|chown|tar|unzip|patch|rsync|find .*-delete|(sed"
    r"|perl) (.* )?(-\w*i\S*|--in-place)"
    r"|git (add|checkout|switch|reset|restore|clean|stash|apply|merge|rebase|config|init|rm"
    r"|mv|update-index))( |$)"
)
CHECKING_OPTION = re.compile(
    r"--(check\S*|verify\S*|validate|lint|diff|dry-run|list-different|exit-code|locked|set-exit-if-changed)|-(check|diff)|-c"
)
_FIXING_OPTION = re.compile(
    r"--(auto-?)?(fix|write|update|regen|overwrite|in-place|apply|autocorrect)[\w-]*(=true)?"
)
# The first argument of one of these says what it does.
TAKES_A_VERB = re.compile(
    r"ruff|cargo|go|deno|biome|terraform|tofu|dotnet|mix|helm|bun|p?npm|yarn|uv|poetry|make|just|[nt]ox|hatch"
    r"|pre-commit"
)
# What starts the words that follow it, and whether it may first download that program.
_STARTERS = {
    r"sudo|cross-env|xvfb-run|nohup|stdbuf|bundle exec|hatch run|pixi run|go tool|yarn run": False,
    r"uvx|uv tool run|pipx run|(pnpm|yarn) dlx": True,
    r"bunx|bun x|npm exec": False,
}


def program_words(call: ShellCall) -> tuple[str, ...]:
    """The words from the program that does the work."""
    return _started(call)[0]


def may_download(call: ShellCall) -> bool:
    """Whether the call may first download the program that it starts."""
    return _started(call)[1]


@lru_cache(maxsize=4096)
def _started(call: ShellCall) -> tuple[tuple[str, ...], bool]:
    words = call.words
    downloads = "npx" in call.launcher and not {"-y", "--yes", "-p", "--package"}.isdisjoint(call.launcher)
    for _ in range(4):
        text, skipped = " ".join(words), 0
        for pattern, does_download in _STARTERS.items():
            if found := re.match(rf"({pattern}) ((--(from|spec|with)|-n) \S+ )*", text):
                skipped, downloads = len(found[0].split()), downloads or does_download
        if words[0] == "find" and (
            execs := [index for index, word in enumerate(words) if word in ("-exec", "-execdir")]
        ):
            skipped = execs[0] + 1
        elif language_run_by(words[0]) == "python" and "-m" in words[1:4]:
            skipped = words.index("-m") + 1
        rest = split_launcher(["env", *words[skipped:]])[1]
        if not skipped or not rest:
            break
        words = rest
    return words, downloads or bool(re.match(r"(docker|podman) run|go run \S+@", " ".join(words)))


def _line(words: Sequence[str]) -> str:
    """With the program's bare name first: without its folder, its version and cargo's toolchain."""
    name = re.sub(r"@.*|-v\d[\d.]*$", "", os.path.basename(words[0]))
    return " ".join([name, *(word for word in words[1:] if not word.startswith("+"))])


def is_a_linter(name: str) -> bool:
    return _LINTERS.match(name) is not None


def is_well_known(words: Sequence[str]) -> bool:
    """Whether it is a linter or a test runner."""
    return bool(_LINTERS.match(_line(words)) or _TEST_RUNNERS.match(_line(words)))


def is_plumbing(program: str) -> bool:
    """Whether it is built into the shell, or a tool that any system has."""
    return bool(_HARMLESS.fullmatch(program) or _EDITS_FILES.match(program))


def fixes(words: Sequence[str]) -> bool:
    options = [word for word in words[1:] if word.startswith("-")]
    short = re.match(
        r"prettier|go(fmt|fumpt|imports)|shfmt|codespell|typos|clang-format|yapf|auto|rubocop", _line(words)
    )
    if any(_FIXING_OPTION.fullmatch(word) or (short and word in ("-w", "-i", "-A")) for word in options):
        return True
    return bool(_FORMATTERS.match(_line(words))) and not any(map(CHECKING_OPTION.fullmatch, options))


def role_by_program(words: Sequence[str]) -> Role | None:
    """None for a program that is not well known."""
    line = _line(words)
    if line.endswith(" version"):
        return Role.NONE
    if re.search(r" (--no-run|--noCheck|fuzz build)\b", line):
        return Role.BUILD
    for pattern, role in ((_PUBLISHES, Role.PUBLISH), (_INSTALLS, Role.INSTALL), (_TEST_RUNNERS, Role.TEST)):
        if pattern.match(line):
            return role
    if _LINTERS.match(line):
        if re.match(r"tsc(?!.*--noEmit)|tsgo(?!.*--noEmit)", line):
            return None  # it may be there to build
        return Role.FIX if fixes(words) else Role.CHECK
    if _EDITS_FILES.match(line):
        return Role.WRITE
    if _BUILDS.match(line):
        return Role.BUILD
    return Role.NONE if _HARMLESS.fullmatch(line.partition(" ")[0]) else None

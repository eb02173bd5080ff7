"""The commands for which well-known lint actions stand."""

import re
from collections.abc import Mapping

from gatebench.discovery.ci.model import UNKNOWN

# By a pattern for the action's name. `{input|default}` is one of its inputs. `{--option input}` is that
# option with the input's value, if it has one.
_COMMANDS = {
    r"(astral-sh|chartboost)/ruff-action": "ruff {args|check} {src|.}",
    r"psf/black": "black {options|--check --diff} {src|.}",
    r"isort/isort-action": "isort {configuration|--check-only --diff} {sort-paths|.}",
    r"py-actions/flake8": "flake8 {--ignore ignore} {--max-line-length max-line-length} {args|} {path|.}",
    r"jakebailey/pyright-action": "pyright {--project project} {--verifytypes verify-types} {extra-args|}",
    r"pre-commit/action": "pre-commit run {extra_args|--all-files}",
    r"j178/prek-action": "prek run {extra-args|--all-files}",
    r"golangci/golangci-lint-action": "golangci-lint run {args|}",
    r"dominikh/staticcheck-action": "staticcheck ./...",
    r"golang/govulncheck-action": "govulncheck {go-package|./...}",
    r"(rhysd|raven-actions)/actionlint|reviewdog/action-actionlint|.*/actionlint-action": (
        "actionlint {actionlint_flags|} {flags|}"
    ),
    r"zizmorcore/zizmor-action": "zizmor {--persona persona} {--min-severity min-severity} {inputs|.}",
    r"crate-ci/typos": "typos {--config config} {files|}",
    r"codespell-project/actions-codespell": (
        "codespell {--skip skip} {--ignore-words ignore_words_file} {-L ignore_words_list} {path|}"
    ),
    r"streetsidesoftware/cspell-action": "cspell {--config config} {files|.}",
    r"ludeeus/action-shellcheck|reviewdog/action-shellcheck": (
        "git ls-files -z '{scandir|.}/*.sh' | xargs -0 shellcheck {--severity severity} {shellcheck_flags|}"
    ),
    r"hadolint/hadolint-action": (
        "hadolint {--config config} {--failure-threshold failure-threshold} {dockerfile|Dockerfile}"
    ),
    r"ibiqlik/action-yamllint": "yamllint {-c config_file} {-d config_data} {file_or_dir|.}",
    r"davidanson/markdownlint-cli2-action": "markdownlint-cli2 {--config config} {globs|'*.md'}",
    r"(tcort|gaurav-nelson)/github-action-markdown-link-check": (
        "git ls-files -z '{folder-path|.}/*.md' | xargs -0 markdown-link-check --quiet {--config config-file}"
    ),
    r"lycheeverse/lychee-action": "lychee {args|--no-progress .}",
    r"(errata-ai|vale-cli)/vale-action": "vale {vale_flags|} {files|.}",
    r"fsfe/reuse-action": "reuse {args|lint}",
    r"embarkstudios/cargo-deny-action": (
        "cargo deny {arguments|--all-features} {command|check} {command-arguments|}"
    ),
    r"actions-rs/cargo": "cargo {command|} {args|}",
    r"actions-rs/clippy-check": "cargo clippy {args|}",
    r"actions-rust-lang/rustfmt": "cargo fmt --all --check",
    r"johnnymorganz/stylua-action": "stylua {args|--check .}",
    r"lunarmodules/luacheck": "luacheck {args|.}",
    r"gitleaks/gitleaks-action": "gitleaks detect --redact",
    r"trufflesecurity/trufflehog": "trufflehog git file://. --fail --no-update {extra_args|}",
    r"editorconfig-checker/action-editorconfig-checker": "editorconfig-checker",
    r"ansible/ansible-lint": "ansible-lint {args|}",
}
_INPUT = re.compile(r"\{(?:(-\S+) )?([\w-]+)(?:\|([^}]*))?\}")


def command_for(action: str, inputs: Mapping[str, str]) -> str:
    """Empty for an action that is not one of these. `action` may end in `@version`."""
    name = action.partition("@")[0].lower().removeprefix("docker://").partition(":")[0]

    def argument(found: re.Match[str]) -> str:
        option, value = found[1], " ".join(inputs.get(found[2], "").split())
        if option and value and UNKNOWN not in value:
            return f"{option} '{value}'" if re.search(r"[^\w./,-]", value) else f"{option} {value}"
        if found[2] in ("globs", "files") and "*" in value and "'" not in value:
            return " ".join(f"'{glob}'" for glob in value.split())  # no shell expands them in CI
        return "" if option else value or found[3]

    for pattern, template in _COMMANDS.items():
        if re.fullmatch(pattern, name):
            return re.sub(" +", " ", _INPUT.sub(argument, template)).strip()
    return ""

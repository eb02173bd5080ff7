"""--help, --version, shell completion and the JSON Schema."""

import json
import re
import shlex
import subprocess
import tomllib

import click
import jsonschema
import pytest

from gatebench.cli.main import COMMANDS, commands
from tests.support import PROJECT

SUITE = """
    [gates.catalog]
    run = "touch ran"
    tags = ["fast"]
    [gates.clock]
    run = "touch ran"
    [gates.links]
    run = "touch ran"
    [blocks.clock]
    reason = "r"
    """
SCHEMA = PROJECT / "docs/gatebench.schema.json"


def command_named(name):
    return commands.get_command(click.Context(commands), name)


def test_the_version_is_the_packages(repo):
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    assert repo.run("--version").stdout == f"gatebench {version}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_whose_flags_exist(repo, name):
    done = repo.run(name, "--help")
    examples = done.stdout.partition("Examples:")[2].partition("Options:")[0]
    assert (done.returncode, "gatebench" in examples) == (0, True)
    flags = {flag for parameter in command_named(name).params for flag in parameter.opts}
    for example in re.findall(rf"gatebench {name} (.*?)(?:  |$)", examples, re.MULTILINE):
        assert set(re.findall(r"(?<!\S)--[\w-]+", example)) <= flags


def test_the_main_help_lists_every_command(repo):
    shown = repo.run("--help").stdout
    assert "Examples:" in shown
    assert re.findall(r"(?m)^  (\w+)", shown.partition("Commands:")[2]) == list(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_names_every_command_and_flag(name):
    page = (PROJECT / "docs/commands.md").read_text()
    [listed] = re.findall(rf"(?m)^\| `gatebench {name}\b[^|]*\|([^|]*)\|", page)
    flags = {flag for parameter in command_named(name).params for flag in parameter.opts}
    assert set(re.findall(r"`(--[\w-]+)`", listed)) == {flag for flag in flags if flag.startswith("--")}


def completions(repo, line, cwd="."):
    """What bash offers at the end of `line`."""
    words = ["gatebench", *line.split(" ")]
    script = f"""
        eval "$(gatebench completion bash)"
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _gatebench_completion gatebench
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], cwd=repo.root / cwd, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("mu", ["mutate"]),
        *((f"{name} c", ["catalog", "clock"]) for name in ("run", "prove", "mutate", "block", "history")),
        ("run clock l", ["links"]),
        ("run --tag ", ["fast"]),
        ("unblock c", ["clock"]),
    ],
)
def test_completion_offers_gate_ids_and_runs_nothing(repo, line, offered):
    repo.config(SUITE)
    assert completions(repo, line) == offered
    assert not (repo.root / "ran").exists()


def test_completion_follows_the_folder_option_and_is_silent_without_a_suite(repo):
    repo.config(SUITE)
    assert completions(repo, "-C project run l", cwd="..") == ["links"]
    assert completions(repo, "run l", cwd="..") == []


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_their_own_script(repo, shell):
    assert f"_GATEBENCH_COMPLETE={shell}_complete" in repo.run("completion", shell).stdout


def test_the_published_schema_is_what_the_command_prints(repo):
    assert SCHEMA.read_text() == repo.run("schema").stdout, f"run: gatebench schema > {SCHEMA}"


def test_the_schema_takes_the_sample_and_refuses_mistakes():
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    sample = tomllib.loads((PROJECT / "sample_repo/gatebench.toml").read_text())
    validator.validate(json.loads(json.dumps(sample, default=str)))
    for wrong in ({"gates": {"a": {"input": []}}}, {"suite": {"jobs": 0}}, {"blocks": {"a": {}}}):
        assert not validator.is_valid(wrong)

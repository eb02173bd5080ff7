"""A gate has the same sites in whichever language it is written. The table is gate_shapes.toml."""

import sys
import tomllib
from pathlib import Path

import pytest
import tomlkit

from gatebench.languages.all_languages import LANGUAGES
from tests.sites.shapes import assert_each_mutant_passes_for_one, assert_mutants_report_success

TABLE = tomllib.loads(Path(__file__).with_name("gate_shapes.toml").read_text())
INTERPRETERS = {"python": sys.executable, "shell": "bash", "javascript": "node"}
CASES = {
    f"{name}-{language}": (shape, language)
    for name, shape in TABLE["shapes"].items()
    for language in LANGUAGES
    if language in shape or "each_fails_for" not in shape
}


def script_with_kinds(shape, language):
    """The shape's script, with the expected kind after each mark."""
    kinds = iter(shape["sites"])
    lines = [TABLE["start"][language]]
    for line in shape[language].splitlines():
        if line.endswith(("#:", "//:")):
            line += f" {next(kinds)}"
        lines.append(line)
    assert list(kinds) == []
    return "\n".join([*lines, ""])


@pytest.mark.parametrize(("shape", "language"), CASES.values(), ids=CASES)
def test_each_site_is_found_and_its_mutant_passes(tmp_path, shape, language):
    name, source = f"gate{LANGUAGES[language].suffixes[0]}", script_with_kinds(shape, language)
    if "each_fails_for" in shape:
        assert_each_mutant_passes_for_one(tmp_path, name, source, INTERPRETERS[language], shape)
    else:
        (tmp_path / "bad").write_text("1")
        assert_mutants_report_success(tmp_path, {name: source}, INTERPRETERS[language])


def test_the_command_lists_the_same_sites(repo):
    gates, expected = {}, {}
    for number, (shape, language) in enumerate(CASES.values()):
        name = f"gate{number}{LANGUAGES[language].suffixes[0]}"
        repo.write(name, script_with_kinds(shape, language))
        run = " ".join([INTERPRETERS[language], name, *shape.get("arguments", ())])
        gates[name] = {"run": run, "raises": shape.get("raises", [])}
        expected[name] = [kind.removesuffix("+control") for kind in shape["sites"]]
    repo.config(tomlkit.dumps({"gates": gates}))
    _, listed = repo.json("mutate", "--list", "--rules")
    assert {
        gate["id"]: [mutant["kind"] for mutant in gate["mutants"]] for gate in listed["gates"]
    } == expected

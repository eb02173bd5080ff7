import pytest

from gatebench.exemptions.inventory import Inventory
from gatebench.exemptions.violations import find_violations
from gatebench.suite.load import load_suite


def found(repo):
    violations = find_violations(load_suite(repo.root), Inventory())
    return [(violation.kind, violation.place) for violation in violations]


def test_a_marker_with_no_reason_fails_the_command(repo):
    repo.config('[gates.a]\nrun = "true"\n')
    repo.write("a.py", "y = 0\nx = 1  # gate:allow-clock\n")
    code, document = repo.json("exemptions")
    assert code == 1
    assert [(it["kind"], it["path"], it["line"]) for it in document["violations"]] == [
        ("no-reason", "a.py", 2)
    ]
    assert "a.py:2  no-reason" in repo.run("exemptions").stdout


def test_a_check_that_no_gate_runs_is_unregistered(repo):
    repo.write(
        "scripts/gates.registry", "A|python3 scripts/check_a.py\nLint|ruff check scripts/check_linted.py\n"
    )
    repo.config(
        '[gates.check_a]\ncontrols = ["pytest scripts/check_a_test.py"]\n'
        'sources = ["scripts/check_shared.py"]\nneeds = ["scripts/check_a.json"]\n'
    )
    for name in ("a.py", "a.pyc", "a.json", "a_test.py", "shared.py", "flow.py", "linted.py", "new.sh"):
        repo.write(f"scripts/check_{name}", "")
    repo.write("elsewhere/check_b.py", "")
    assert found(repo) == [
        ("unregistered", "scripts/check_flow.py"),
        ("unregistered", "scripts/check_linted.py"),
        ("unregistered", "scripts/check_new.sh"),
    ]


@pytest.mark.parametrize("folder", ["[ci]", "a*b", "back\\slash"])
def test_the_registrys_folder_is_a_name_and_no_pattern(repo, folder):
    repo.config(f"[suite]\nregistry = '{folder}/gates'\n")
    repo.write(f"{folder}/gates", "A|true\n")
    for place in (folder, "c", "axb"):
        repo.write(f"{place}/check_b.py", "")
    assert found(repo) == [("unregistered", f"{folder}/check_b.py")]


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"a.py": "# \x0c\nEXIT_UNMEASURABLE: int = 4  # why\n"}, "a.py:2"),
        ({"a.py": "EXIT_OK, EXIT_UNMEASURABLE = 0, 2\n"}, "a.py:1"),
        ({"a.py": "EXIT_BAD, EXIT_UNMEASURABLE = 1, 3\n"}, None),
        ({"a.py": "EXIT_UNMEASURABLE = 3\nif EXIT_UNMEASURABLE == 4: pass\n"}, None),
        ({"a.py": '"""\nEXIT_UNMEASURABLE = 4\n"""\n# EXIT_UNMEASURABLE = 4\n'}, None),
        (
            {"a.py": "from lib import *\n", "lib.py": "import a, b\n", "b.py": "EXIT_UNMEASURABLE = 2"},
            "b.py:1",
        ),
        ({"a.py": '"""\nimport lib\n"""\n', "lib.py": "EXIT_UNMEASURABLE = 2\n"}, None),
        ({"a.sh": '. "$(dirname "$0")/lib.sh"\n', "lib.sh": 'readonly EXIT_UNMEASURABLE="2"\n'}, "lib.sh:1"),
        ({"a.sh": "cat <<EOF\nEXIT_UNMEASURABLE=2\nEOF\n"}, None),
        ({"a.js": "require('./lib');\n", "lib.js": "exports.EXIT_UNMEASURABLE = 2;\n"}, "lib.js:1"),
        ({"a.rb": "puts 'EXIT_UNMEASURABLE = 4'\nEXIT_UNMEASURABLE = 2\n"}, "a.rb:2"),
    ],
)
def test_a_gate_must_agree_with_its_config_on_the_unmeasurable_code(repo, files, place):
    repo.config(f'[gates.a]\nrun = "./scripts/{next(iter(files))}"\n')
    for name, text in files.items():
        repo.write(f"scripts/{name}", text)
    assert found(repo) == ([("exit-code", f"scripts/{place}")] if place else [])


def test_declared_sources_do_not_hide_the_code_of_the_script_that_runs(repo):
    repo.config('[gates.a]\nrun = "python3 a.py"\nsources = ["lib.py"]\n')
    repo.write("a.py", "EXIT_UNMEASURABLE = 2\n")
    assert found(repo) == [("exit-code", "a.py:1")]


def test_the_code_is_judged_for_each_gate(repo):
    repo.config('[gates.a]\nrun = "python3 a.py"\nunmeasurable = [2]\n[gates.b]\nrun = "python3 a.py"\n')
    repo.write("a.py", "EXIT_UNMEASURABLE = 2\n")
    (violation,) = find_violations(load_suite(repo.root), Inventory())
    assert "gate b" in violation.message


@pytest.mark.parametrize(
    "block",
    [
        '# [blocks.gone]\n[blocks."gone"]\nreason = "r"\n',
        '[blocks]\ngone = { reason = "r" }\n',
        '[blocks]\ngone.reason = "r"\n',
    ],
)
def test_a_block_for_no_gate_is_found_at_its_line(repo, block):
    repo.config(f'[gates.a]\nrun = "true"\n{block}')
    assert found(repo) == [("orphan-block", "gatebench.toml:4")]


@pytest.mark.parametrize(
    ("config", "line"),
    [
        ('[gates.a]\nrun = """\n[blocks.gone]\n"""\n[blocks.gone]\nreason = "r"\n', 5),
        ('\nblocks = { gone = { reason = "r" } }\n[gates.a]\nrun = "true"\n', 2),
    ],
    ids=["after a look-alike in a string", "inline"],
)
def test_a_blocks_line_is_that_of_its_statement(repo, config, line):
    repo.config(config.encode())
    assert found(repo) == [("orphan-block", f"gatebench.toml:{line}")]

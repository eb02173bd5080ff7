"""Reading a shell command: the scripts that it names, and what becomes of their statuses."""

import pytest

from gatebench.commands.calls import calls
from gatebench.commands.scripts import Script, scripts_named
from gatebench.suite.load import load_suite


@pytest.mark.parametrize(
    "command",
    [
        "python3 check.py --all",
        "MODE='a b' timeout 5 uv run --frozen python 'check.py' \"--all\"",
        'out="$(python3 check.py --all)"',
        'out="$(python3 check.py --all 2>&1)" || { echo "$out"; exit 1; }',
        "out=`python3 check.py --all`",
        'export OUT="$(python3 check.py --all)"',
        '[ -z "$(python3 check.py --all)" ]',
        "diff expected <(python3 check.py --all)",
        "(cd web && make); (python3 check.py --all)",
        'echo "$(cd web; pwd)"; python3 check.py --all',
        "if false; then :; elif ! python3 check.py --all; then exit 1; fi",
        "for round in 1 2; do python3 check.py --all || exit; done",
        "while read -r name; do python3 check.py --all; done < names",
        "case $MODE in full) python3 check.py --all ;; esac",
        "look() { python3 check.py --all; }; look",
        "function look { python3 check.py --all; }\nlook",
        "python3 check.py --all <<END\npython3 other.py\nEND",
        "cat <<END\nit's $(python3 check.py --all)\nEND",
        "cat <<'END' | python3 check.py --all\n$(python3 other.py)\nEND",
        "python3 check.py > log 2>&1 --all",
        "true && python3 check.py < names --all",
        "2>/dev/null python3 check.py --all",
        "python3 check.py --all <<< other.py",
        "python3 \\\n  check.py --all  # it's not: python3 other.py",
        "A=1 B=2\npython3 check.py --all",
        "echo ';' python3 other.py; python3 check.py --all",
        "timeout -s KILL -k 1 5 python3 check.py --all",
        "time (python3 check.py --all)",
        "bash -O extglob -c 'python3 check.py --all | cat'",
        'python3 check.py --all; echo "never closed',
    ],
)
def test_a_command_names_its_script(tmp_path, command):
    assert scripts_named(tmp_path, command) == [Script("check.py", "python", ("--all",))]


@pytest.mark.parametrize(
    ("command", "is_examined"),
    [
        ("look", False),
        ("look && echo ok", False),
        ("look || exit 1", False),
        ("if true; then look; fi", False),
        ("false; echo $?; look", False),
        ("look '$?'", False),
        ("! look", True),
        ("! cat bad | look", True),
        ("if true && look; then exit 1; fi", True),
        ("until look; do :; done", True),
        ("look && exit 1", True),
        ("look >log && { echo passed; false; }", True),
        ('out="$(look)"; [ $? = 1 ]', True),
    ],
)
def test_a_call_knows_whether_its_status_is_examined(command, is_examined):
    assert [call.is_examined for call in calls(command) if call.words[0] == "look"] == [is_examined]


def test_a_cd_holds_across_a_redirected_pipeline():
    assert [call.folder for call in calls("cd web && lint 2>&1 | tee log; test")] == ["web"] * 3


@pytest.mark.parametrize(
    "command",
    [
        "a && " * 5000 + "a",
        "a | " * 5000 + "a",
        "( " * 3000 + "a" + " )" * 3000,
        "$(" * 5000 + "a" + ")" * 5000,
    ],
    ids=["list", "pipeline", "subshells", "substitutions"],
)
def test_no_command_is_too_long_or_too_deep(command):
    assert calls(command)[-1].words == ("a",)


@pytest.mark.parametrize(
    ("run", "is_loaded"), [("A=1 sh 'check.sh' --all", False), ("sh check.sh && :", True)]
)
def test_only_a_command_that_is_not_plain_words_loads_the_parser(repo, run, is_loaded):
    repo.config(f'[gates.a]\nrun = "{run}"\n')
    repo.write("check.sh", '. "$(dirname "$0")/lib.sh"\n')
    repo.write("lib.sh", "exit 1\n")
    done = repo.run("run", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, "tree_sitter" in done.stderr) == (1, is_loaded)


def test_a_script_in_a_quoted_substitution_has_sites_and_leaves_the_id_alone(repo):
    repo.write("gates.registry", 'Quiet look|out="$(python3 check.py)"\n')
    repo.write("check.py", "import sys\nsys.exit(1)\n")
    [gate] = repo.json("mutate", "--list")[1]["gates"]
    assert (gate["id"], [mutant["line"] for mutant in gate["mutants"]]) == ("quiet-look", [2])


@pytest.mark.parametrize(
    ("run", "warning"),
    [
        ("sh a.sh  # we set no limit\nsh b.sh", "`sh`, so a.sh cannot fail it"),
        ("sh a.sh <<END\ntext\nEND\necho done", "`echo`, so a.sh cannot fail it"),
        ("find . -exec lint {} \\; || true", "`true`, so `find` cannot fail it"),
        ("for file in a b; do sh a.sh $file; done", "`done`, so a.sh cannot fail it"),
        ("sh a.sh && echo ok 2>&1 | tee log", None),
        ("sh a.sh && { echo ok || true; }", None),
        ("sh a.sh && ok=1; test -n $ok", None),
    ],
)
def test_a_dropped_status_is_told_by_the_commands_structure(repo, run, warning):
    repo.config(f"[gates.a]\nrun = '''{run}'''\n".encode())
    warnings = load_suite(repo.root).warnings
    assert [warning in found for found in warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    "command",
    [
        "perl -ne 'exit 1 if /TODO/' a.txt",
        "python3 -Bc 'exit(1)'",
        "bun run typecheck",
        "deno task check",
        "bun x tsc",
    ],
)
def test_inline_code_and_a_task_are_no_missing_script(tmp_path, command):
    assert scripts_named(tmp_path, command) == []


@pytest.mark.parametrize(
    ("command", "script"), [("ruby -I test t.rb", "t.rb"), ("bun run gone.ts", "gone.ts")]
)
def test_a_missing_script_is_still_named(tmp_path, command, script):
    assert [one.path for one in scripts_named(tmp_path, command)] == [script]

"""A pass with a doubt stays a pass, and never looks clean."""

import pytest

from gatebench.doubts.output import doubt_in_output
from tests.workbench.harness import declare


def doubts(repo, *arguments):
    """The kinds of each gate's doubts."""
    gates = repo.json("run", *arguments)[1]["gates"]
    assert {gate["verdict"] for gate in gates} == {"PASS"}
    return {gate["id"]: [doubt["kind"] for doubt in gate["doubts"]] for gate in gates}


@pytest.mark.parametrize(
    "output",
    [
        "check.sh: line 3: rg: command not found\nOK",
        "fatal: bad revision 'origin/main'",
        "awk: cannot open list.txt (No such file or directory)",
        'Traceback (most recent call last):\n  File "a.py", line 1',
        "3 checked, 1 failed",
        "src/a.c:3:1: error: no",
        "FAIL: docs/a.md",
        "a.py:1:7: F821 Undefined name `x`",
        "Ran 0 tests in 0.000s\n\nOK",
        "2 skipped in 0.01s",
        "make: 'test' is up to date.",
        "shellcheck is not installed, skipping",
        "\x1b[32m0 files checked\x1b[0m",
    ],
)
def test_output_that_gives_a_pass_away(output):
    assert doubt_in_output(output)


@pytest.mark.parametrize(
    "output",
    [
        "0 errors, no failures",
        "3 passed, 1 skipped in 0.2s",
        "warning: a.txt: No such file or directory",
        "OK. If you see 'command not found', install jq",
        "12 errors (all baselined)",
        "skipping logo.png\n4 files checked",
        "ERROR: logged on purpose\n5 passed in 0.1s",
        "10 files checked",
        "✖ 1 problem (0 errors, 1 warning)",
    ],
)
def test_output_that_does_not(output):
    assert doubt_in_output(output) is None


def test_a_doubt_changes_no_exit_code_and_is_in_every_report(repo, tmp_path):
    declare(repo, gate="echo 'Ran 0 tests'")
    done = repo.run("run", "--format", "github", "--junit", tmp_path / "report.xml")
    assert done.returncode == 0
    assert "output: it says that it did no work: Ran 0 tests" in done.stdout
    assert ("1 in doubt" in done.stdout, "clean" in done.stdout) == (True, False)
    assert "::warning title=DOUBT" in done.stdout
    assert "DOUBT" in (tmp_path / "report.xml").read_text()


@pytest.mark.parametrize("flags", [(), ("--cached",)])
def test_only_the_gate_that_changed_a_file_is_blamed(repo, flags):
    declare(
        repo,
        fixes="sed -i s/old/new/ a.txt",
        litters="cat a.txt > report.txt",
        ignored="cat a.txt > out.log",
        same="cat b.txt > ../b; cat ../b > b.txt",
        looks="cat a.txt",
    )
    for path, text in {"a.txt": "old\n", "b.txt": "b\n", ".gitignore": "*.log\n"}.items():
        repo.write(path, text)
    repo.commit()
    assert {name for name, kinds in doubts(repo, *flags).items() if "wrote" in kinds} == {"fixes", "litters"}


def test_a_traced_gate_that_read_nothing_unless_it_forbids_a_path(repo):
    declare(
        repo,
        renamed="sh scan.sh",
        forbids="test ! -e .env",
        forbids_a_kind="! ls *.orig 2>/dev/null",
        asks_git="git log -1 --format=%h",
        imports="python3 gate.py",
    )
    repo.write("scan.sh", "! grep -rs TODO gone\n")
    repo.write("gate.py", "import prices\nraise SystemExit(prices.TEA != 3)\n")
    repo.write("prices.py", "TEA = 3\n")
    repo.commit()
    assert {name: kinds for name, kinds in doubts(repo, "--cached").items() if kinds} == {
        "renamed": ["read-nothing"]
    }


def test_a_gate_that_reads_above_its_root_has_read_something(repo):
    repo.write("site/gatebench.toml", 'gates.gate.run = "! grep -r TODO ../notes"')
    repo.write("notes/a.txt", "")
    assert repo.json("run", "--cached", cwd="site")[1]["gates"][0]["doubts"] == []


def test_inputs_that_leave_something_out_or_match_nothing(repo):
    declare(
        repo,
        'gates.faulty.faults = [{ write = { "b/x" = "x" } }]\n',
        sound={"run": "cat a/x", "inputs": ["a/"]},
        narrow={"run": "cat a/x b/x", "inputs": ["a/"]},
        faulty={"run": "cat a/x", "inputs": ["a/"]},
        idle={"run": "cat a/x", "inputs": ["a/", "*.rst"]},
        above={"run": "cat a/x", "inputs": ["a/", "../other"]},
    )
    for path in ("a/x", "b/x", "../other"):
        repo.write(path, "")
    repo.commit()
    assert doubts(repo, "--cached") == {
        "sound": [],
        "narrow": ["outside-inputs"],
        "faulty": ["outside-inputs"],
        "idle": ["idle-input"],
        "above": ["idle-input"],
    }


def test_a_dropped_status_in_the_command_or_the_script(repo):
    declare(repo, piped="python3 sound.py | cat", dropped="python3 dropped.py", sound="python3 sound.py")
    main = "import os, sys\ndef main():\n    if os.path.exists('x'):\n        return 1\n    return 0\n"
    repo.write("dropped.py", f"{main}main()\n")
    repo.write("sound.py", f"{main}sys.exit(main())\n")
    assert doubts(repo) == {"piped": ["dropped-status"], "dropped": ["dropped-status"], "sound": []}


def test_accept_excuses_one_kind_and_says_when_it_no_longer_does(repo):
    declare(repo, 'gates.gate.accept = { output = "it quotes a log" }\n', gate="cat log; date +%N > new")
    repo.write("log", "1 failed\n")
    assert doubts(repo) == {"gate": ["wrote"]}
    assert "it quotes a log" in repo.run("exemptions").stdout
    assert repo.json("exemptions")[1]["accepts"][0]["unused"] is False
    repo.write("log", "fine\n")
    repo.run("run")
    assert "no longer excuses anything" in repo.run("exemptions").stdout


@pytest.mark.parametrize(
    ("entry", "words"), [('wrote = " "', "accept"), ('dead = "why"', "'dead' is no kind")]
)
def test_accept_needs_a_known_kind_and_a_reason(repo, entry, words):
    declare(repo, f"gates.gate.accept = {{ {entry} }}\n", gate="true")
    done = repo.run("run")
    assert done.returncode == 2
    assert words in done.stderr

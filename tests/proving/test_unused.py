"""`gatebench exemptions --unused`"""

from tests.proving.gates import KILLS, MISSES, SHELL_GATE, copies, declare, snapshot

NO_TODO = "! grep -r TODO {} | grep -v gate:allow-todo"
NEEDED = "x = 'TODO'  # gate:allow-todo it is the word itself\n"
DEAD = "x = 1  # gate:allow-todo it was here once\n"


def weighed(repo):
    code, report = repo.json("exemptions", "--unused")
    return code, {
        f"{one['path']}:{one['line']}": (one["unused"], one["unused_reason"]) for one in report["markers"]
    }


def test_each_marker_is_taken_out_alone(repo):
    repo.write("src/a.py", NEEDED + DEAD)
    repo.write("src/crlf.py", b"\xef\xbb\xbf" + (DEAD + NEEDED).replace("\n", "\r\n").encode())
    repo.write("indexed/a.py", NEEDED)
    declare(
        repo,
        todo={"run": NO_TODO.format("src"), "inputs": ["src/"]},
        index={"run": "! git grep --cached TODO indexed | grep -v gate:allow-todo", "inputs": ["indexed/"]},
    )
    repo.commit()
    before = snapshot(repo.root)
    assert weighed(repo) == (
        1,
        {
            "indexed/a.py:1": (False, "without it, index is REGRESSION"),
            "src/a.py:1": (False, "without it, todo is REGRESSION"),
            "src/a.py:2": (True, "without it, still PASS: todo"),
            "src/crlf.py:1": (True, "without it, still PASS: todo"),
            "src/crlf.py:2": (False, "without it, todo is REGRESSION"),
        },
    )
    assert repo.run("exemptions", "--unused").stdout.endswith(
        "2 of 5 markers; 3 needed, 0 could not be told\n"
    )
    assert snapshot(repo.root) == before
    assert not copies()


def test_what_cannot_be_told_is_never_called_unused(repo):
    for folder in ("unread", "red", "blocked", "dark", "upset"):
        repo.write(f"{folder}/a.py", DEAD)
    repo.write("reads.py", "open('data.txt').read()\n")
    declare(
        repo,
        observed={"run": "python3 reads.py"},
        green={"run": "true", "inputs": ["red/", "dark/"]},
        red={"run": "false", "inputs": ["red/"]},
        blocked={"run": "false", "inputs": ["blocked/"]},
        dark={"run": "exit 3", "inputs": ["dark/"]},
        upset={"run": "grep -q allow upset/a.py || exit 3", "inputs": ["upset/"]},
    )
    repo.config(repo.read("gatebench.toml") + '\n[blocks.blocked]\nreason = "Waiting"\n')
    assert weighed(repo) == (
        0,
        {
            "blocked/a.py:1": (None, "blocked fails even with it"),
            "dark/a.py:1": (None, "dark is UNMEASURABLE even with it"),
            "red/a.py:1": (None, "red fails even with it"),
            "unread/a.py:1": (None, "no gate reads unread/a.py"),
            "upset/a.py:1": (None, "without it, upset is UNMEASURABLE"),
        },
    )


def test_a_survivors_marker_is_needed_while_its_mutant_survives(repo):
    marker = "  # gate:allow-survivor covered elsewhere"
    controls = {"survives": [MISSES], "dies": [KILLS], "unknown": []}
    for name in (*controls, "stray"):
        repo.write(f"{name}.sh", SHELL_GATE.replace("exit 1", f"exit 1{marker}"))
    repo.write("check.sh", SHELL_GATE.replace("echo OK", f"echo OK{marker}"))
    gates = {
        name: {"run": f"sh {name}.sh", "controls": [one.replace("check", name) for one in commands]}
        for name, commands in controls.items()
    }
    declare(repo, off_site={}, **gates)
    code, markers = weighed(repo)
    assert code == 1
    assert {place: unused for place, (unused, _) in markers.items()} == {
        "check.sh:5": True,
        "dies.sh:3": True,
        "stray.sh:3": None,
        "survives.sh:3": False,
        "unknown.sh:3": None,
    }


def test_only_a_gate_that_honours_a_rule_can_call_its_marker_unused(repo):
    repo.write("a.py", DEAD + DEAD.replace("todo", "clock") + DEAD.replace("todo", "print"))
    repo.write("b.py", "print(1)  # gate:allow-print it is the program's output\n")
    advice = "x='a wall clock'; echo 'no; see gate:allow-clock'"
    repo.write("check.sh", f"grep -q allow-other a.py || {{ {advice}; }}  # not gate:allow-clock\n")
    repo.write("word", "allow-print\n")
    declare(
        repo,
        stranger={},
        todo={"run": NO_TODO.format("*.py")},
        unspelled={"run": "! grep '^p' *.py | grep -v -f word"},
    )
    found = weighed(repo)[1]
    assert found["a.py:1"] == (True, "without it, still PASS: todo")
    assert found["a.py:2"][0] is None
    assert found["a.py:2"][1].endswith("honours a marker for clock")
    assert found["a.py:3"] == (True, "without it, still PASS: unspelled")

"""Generated gates: the work grows with their size, or a note says why the search ended."""

import cProfile
import pstats

import pytest

from gatebench.sites import collector
from tests.sites.shapes import described, marked, sites_of

# The gate's name, its start, the part that is repeated with a number for `@`, and its end.
SHAPES = {
    "functions that set one flag": [
        ("g.sh", "bad=0", "c@() { a || bad=1; }  #: flag\nc@", "[ $bad = 0 ] || exit 1  #: status"),
        (
            "g.js",
            "let bad = false",
            "function c@() { if (a) bad = true }  //: flag\nc@()",
            "process.exit(bad ? 1 : 0)  //: status",
        ),
        (
            "g.py",
            "bad = False",
            "def c@():\n global bad\n if a: bad = True  #: flag\nc@()",
            "exit(1 if bad else 0)  #: status",
        ),
    ],
    "one variable that is read after each write": [
        ("g.sh", "", "a; rc=$?  #: flag\n[ $rc = 0 ] || exit $rc  #: wiring", ""),
        ("g.js", "let bad = 0", "if (a) bad++  //: flag\nif (bad) process.exit(1)  //: status", ""),
        ("g.py", "", "rc = len(a)  #: flag\nif rc: exit(rc)  #: wiring", ""),
    ],
    "exits": [
        ("g.sh", 'die() { exit "$1"; }  #: wiring', "a@ || die 2  #: status", ""),
        ("g.js", "", "process.exitCode = 1  //: status", ""),
        ("g.py", "", "a@ = b.c\nassert a@, 'no'  #: status", ""),
    ],
}


def generated(name, start, repeated, end, size):
    parts = [repeated.replace("@", str(number)) for number in range(size)]
    return {name: "\n".join([start, *parts, end, ""])}


@pytest.mark.parametrize(
    "shape",
    [pytest.param(shape, id=f"{shape[0]}: {title}") for title, shapes in SHAPES.items() for shape in shapes],
)
def test_four_times_the_gate_takes_four_times_the_calls(tmp_path, shape):
    def calls(size):
        files = generated(*shape, size)
        with cProfile.Profile() as profile:
            found = sites_of(tmp_path, files)
        assert (described(found), found.notes) == (marked(files), [])
        return pstats.Stats(profile).total_calls

    calls(1)  # loads the parser
    assert calls(100) < 4.2 * calls(25)


@pytest.mark.parametrize(
    "shape",
    [
        ("g.sh", "if [ $x = a ]; then :", "elif [ $x = @ ]; then exit 1", "fi"),
        ("g.js", "", "if (args.a@) process.exit(0)\nprocess.exit(1)", ""),
        ("g.py", "", "if args.a@: exit(0)\nexit(1)", ""),
    ],
    ids=lambda shape: shape[0],
)
def test_work_that_outgrows_the_gate_ends_in_a_note(tmp_path, monkeypatch, shape):
    monkeypatch.setattr(collector, "STEPS_FOR_ANY_GATE", 10_000)
    assert not sites_of(tmp_path, generated(*shape, 10)).notes
    found = sites_of(tmp_path, generated(*shape, 1000))
    assert found.notes == [
        f"{shape[0]}: too many branches, reads and writes to follow, so sites may be missing"
    ]
    assert found.sites


@pytest.mark.parametrize(
    ("name", "link", "end"),
    [
        ("g.sh", "c{}() {{ c{}; }}\n", "c0"),
        ("g.js", "function c{}() {{ return c{}() }}\n", "process.exit(c0())"),
        ("g.py", "def c{}(): return c{}()\n", "exit(c0())"),
    ],
)
def test_a_long_chain_of_calls_ends_in_a_note(tmp_path, name, link, end):
    source = "".join(link.format(number, number + 1) for number in range(500)) + end
    assert sites_of(tmp_path, {name: source}).notes == [
        f"{name}: calls or values are chained too deeply to follow, so sites may be missing"
    ]


def test_the_limit_on_modules_cuts_off_the_distant_ones(tmp_path):
    files = {
        "g.py": "import near, far0\ndef main():\n    return near.look()\n"
        "def other():\n    far0.go()\nexit(main())  #: wiring\nother()\n",
        "near.py": "def look():\n    return 1  #: status\n",
    }
    for number in range(70):
        files[f"far{number}.py"] = f"import far{number + 1}\ndef go():\n    far{number + 1}.go()\n"
    found = sites_of(tmp_path, files)
    assert described(found) == marked(files)
    assert found.notes == ["only the first 60 imported modules were read"]


def test_python_that_is_indented_past_what_its_grammar_bears_crashes_nothing(repo):
    levels = "".join(" " * level + "if 'a':\n" for level in range(600))
    repo.write("g.py", f"{levels}{' ' * 600}exit('no')\n")
    repo.config('[gates.g]\nrun = "python3 g.py"\n')
    assert "g.py: nested too deeply to follow" in repo.run("mutate", "--list").stdout


def test_a_mutant_in_a_very_long_line_shows_only_what_is_near(repo):
    repo.write("g.sh", f"echo {'é' * 5000}; a || exit 1; echo {'é' * 5000}\n")
    repo.config('[gates.g]\nrun = "sh g.sh"\n')
    _, listed = repo.json("mutate", "--list")
    (mutant,) = listed["gates"][0]["mutants"]
    assert mutant["before"] == f"…{'é' * 494}; a || exit 1; echo {'é' * 496}…"
    assert mutant["after"] == mutant["before"].replace("exit 1", "exit 0")

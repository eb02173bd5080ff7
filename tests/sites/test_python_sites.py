"""Each script marks the lines that are sites with their kinds, and fails when it is run."""

import subprocess
import sys
from pathlib import Path

import pytest

from gatebench.commands.scripts import Script
from gatebench.sites.gate_sources import find_script_sites
from gatebench.sites.site import PROBE_PATH, ScriptSites, Site
from tests.sites.shapes import assert_each_check_has_its_own_mutant

SHAPES = {
    "exit": "sys.exit(1)  #: status",
    "builtin exit": "exit(2)  #: status",
    "aliased exit": "from sys import exit as stop\nstop(2)  #: status",
    "hard exit": "import os\nos._exit(os.EX_DATAERR)  #: status",
    "click's context": "class Context:\n    exit = staticmethod(sys.exit)\nget_current_context = Context\n"
    "get_current_context().exit(1)  #: status",
    "message": "raise SystemExit('why')  #: status",
    "message helper": "def die(why):\n    sys.exit(why)  #: status\ndie('a')",
    "caught error": "try:\n    int('x')\nexcept ValueError as error:\n    sys.exit(error)  #: status",
    "return": """
def main():
    if not bad:
        return 0
    return-1  #: status
exit(main())  #: wiring""",
    "constant": """
BAD = 4
OK = 0
def main():
    return BAD if bad else OK  #: status
exit(main())  #: wiring""",
    "constants on one line": "OK, BAD = 0, 1\nsys.exit(OK if not bad else BAD)  #: status",
    "ternary": "sys.exit(1 if bad else 2 if sys.flags.debug else 0)  #: status status",
    "capped sum": "def check():\n    return 1  #: status\nrc = 0\nrc = min(255, rc + check())  #: flag\n"
    "exit(rc)  #: wiring",
    "two in one step": "rc = 0\nrc = rc or len(bad) or len(bad[1:])  #: flag flag\nexit(rc)  #: wiring",
    "length": "sys.exit(len(bad))  #: status",
    "truth": "sys.exit(int(bool(bad)))  #: status",
    "negation": "ok = True\nif bad:\n    ok = False  #: flag\nsys.exit(not ok)  #: status",
    "fallback": "sys.exit(len(bad) or 1)  #: status",
    "lookup table": "CODES = {'a': 1, 'b': 0}\ndef main():\n    return CODES[bad[0]]  #: status\n"
    "exit(main())  #: wiring",
    "assertion": "assert not bad, 'found some'  #: status",
    "raised assertion": "if bad:\n    raise AssertionError('found some')  #: status",
    "tuple": """
def look():
    return 3, 7  #: status
code, count = look()
print(count)
sys.exit(code)  #: wiring""",
    "enum": """
import enum
class Exit(enum.IntEnum):
    OK = 0
    BAD = 1
def main():
    result = Exit.BAD if bad else Exit.OK  #: flag
    print(bool(result.name))
    return result.value
sys.exit(main())  #: wiring""",
    "or-accumulator": """
def one(item):
    print(item)
    return 1  #: status
rc = 0
for item in bad:
    rc |= one(item)  #: flag
sys.exit(rc)  #: wiring""",
    "max-accumulator": """
def one():
    return 2  #: status
rc = 0
for check in (one,):
    rc = max(rc, check())  #: flag
sys.exit(rc)  #: wiring""",
    "and-accumulator": """
def one():
    return False  #: status
ok = True
ok &= one()  #: flag
sys.exit(0 if ok else 1)  #: status""",
    "counter": """
seen = wrong = 0
for item in bad:
    seen += 1
    wrong += 1  #: flag
if wrong > 0:
    sys.exit(1)  #: status""",
    "list is no counter": "errors = []\nerrors += bad  #: rule\nif errors:\n    sys.exit(1)  #: status",
    "global flag": """
failed = False
def note():
    global failed
    failed = True  #: flag
def main():
    note()
    if not failed:
        return 0
    return 1  #: status
sys.exit(main())  #: wiring""",
    "exit helper": """
def die(why, code=1):  #: status
    sys.exit(code)  #: wiring
if not bad:
    die('empty', 3)  #: status
die('bad')""",
    "callback": """
def run_gate(check):
    sys.exit(check())  #: wiring
def look():
    return 1  #: status
run_gate(look)""",
    "methods": """
class Base:
    def __init__(self):
        self.code = 0
    def run(self):
        self.look()
        return self.code
class Gate(Base):
    def look(self):
        self.code = 1  #: flag
sys.exit(Gate().run())  #: wiring""",
    "record": """
from typing import NamedTuple
class Result(NamedTuple):
    count: int
    code: int
def look():
    return Result(5, code=1)  #: status
sys.exit(look().code)  #: wiring""",
    "dispatch table": """
def look():
    return 1  #: status
def prove():
    sys.exit(9)
sys.exit({'a': look, 'selftest': prove}[bad[0]]())  #: wiring""",
    "subcommands": """
import argparse
def look(args):
    return 1  #: status
def prove(args):
    return 1
parser = argparse.ArgumentParser()
commands = parser.add_subparsers()
commands.add_parser('a').set_defaults(func=look)
commands.add_parser('selftest').set_defaults(func=prove)
args = parser.parse_args(bad)
sys.exit(args.func(args))  #: wiring+control""",
    "async": """
import asyncio
async def main():
    return 1  #: status
exit(asyncio.run(main()))  #: wiring""",
    "recursion": """
def walk(depth):
    return walk(depth - 1) if depth else 1  #: status
sys.exit(walk(2))  #: wiring""",
    "reused name": "rc = 5\nprint(rc)\nrc = 0\nif bad:\n    rc = 1  #: flag\nsys.exit(rc)  #: wiring",
    "data": """
'sys.exit(1)'  # sys.exit(1)
def compare(a, b):
    return -1 if a < b else 1
def is_wrong(item):
    return True
def unused():
    sys.exit(1)
def width(item):
    return 1
if compare(2, 1) > 0 and is_wrong(bad) and width(bad):
    sys.exit(1)  #: status""",
}


def script(body: str) -> str:
    return f"import sys\nbad = ['a']\n{body}\n"


def sites_of(root: Path, source: str | bytes, *flags: str, entry: str = "gate.py") -> ScriptSites:
    write(root, {entry: source})
    return find_script_sites(root, Script(entry, "python"), frozenset(flags))


def write(root: Path, files: dict[str, str | bytes]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def marked(source: str) -> list[tuple[int, str]]:
    lines = enumerate(source.splitlines(), 1)
    return [(number, word) for number, line in lines for word in line.partition("#: ")[2].split()]


def described(sites: list[Site]) -> list[tuple[int, str]]:
    return [(site.line, site.kind + "+control" * site.carries_control) for site in sites]


def run(source: bytes) -> tuple[int, str, str]:
    done = subprocess.run([sys.executable, "-I", "-"], input=source, capture_output=True, check=False)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.mark.parametrize("body", SHAPES.values(), ids=SHAPES)
def test_a_site_that_is_reached_turns_the_gate_green(tmp_path: Path, body: str) -> None:
    source = script(body).encode()
    sites = sites_of(tmp_path, source).sites
    assert described(sites) == marked(script(body))
    status, out, err = run(source)
    assert status != 0
    touched = tmp_path / "reached"
    for site in sites:
        assert run(site.probe.applied_to(source).replace(PROBE_PATH, bytes(touched))) == (status, out, err)
        expected = (0, out, "" if "Traceback" in err else err) if touched.exists() else (status, out, err)
        assert run(site.mutation.applied_to(source)) == expected
        touched.unlink(missing_ok=True)


PROVE = "def prove():\n    if bad:\n        sys.exit(8)\n    return 1\n"
CONTROLS = {
    "returns through main": """
def main(args):
    if args.self_check:
        return prove()
    return 1  #: status
sys.exit(main(parse()))  #: wiring+control""",
    "exits by itself": """
def main():
    if '--self-test' in sys.argv:
        sys.exit(prove())
    return 1  #: status
sys.exit(main())  #: wiring""",
    "declared word": "if sys.argv[1:] == ['drill']:\n    exit(prove())\nelse:\n    exit(1)  #: status",
    "renamed option": """
parser.add_argument('--selftest', dest='own', action='store_true')
if parser.parse_args().own:
    sys.exit(prove())
sys.exit(1)  #: status""",
    "after the gate's branch": "if '--self-check' not in sys.argv:\n    exit(1)  #: status\nexit(prove())",
    "ternary": "def main():\n    return 1  #: status\nexit(prove() if args.selftest else main())  #: wiring",
    "shared arm": """
wanted = '--self-test' in sys.argv
errors = prove() if wanted else bad
sys.exit(1 if errors else 0)  #: status+control""",
    "shared helper": """
def die():
    sys.exit(1)  #: status+control
if args.self_test:
    die()
die()""",
    "gate under test": """
def check():
    return 1  #: status
def self_test():
    return 0 if check() != 0 else 1
sys.exit(self_test() if args.self_test else check())  #: wiring""",
    "callback": """
def run_gate(check, own):
    if '--self-check' in sys.argv:
        return own()
    return check()
sys.exit(run_gate(lambda: 1, prove))  #: status wiring+control""",
    "named as tests": """
class TestGate:
    def check(self):
        sys.exit(1)
def test_gate():
    assert TestGate().check(), 'no'
if os.environ.get('OWN'):
    test_gate()
sys.exit(1)  #: status""",
}


@pytest.mark.parametrize("body", CONTROLS.values(), ids=CONTROLS)
def test_the_controls_own_code_holds_no_site(tmp_path: Path, body: str) -> None:
    source = script(PROVE + body)
    assert sorted(described(sites_of(tmp_path, source, "drill").sites)) == marked(source)


@pytest.mark.parametrize(
    ("imports", "library"),
    [
        ("from lib import look", "scripts/lib.py"),
        ("from lib import *", "lib.py"),
        ("from pkg.lib import look", "src/pkg/lib.py"),
        ("import pkg.lib\nlook = pkg.lib.look", "pkg/lib.py"),
        ("from . import lib\nlook = lib.look", "scripts/lib.py"),
        ("sys.path.insert(0, str(Path(__file__).parents[1] / 'a'))\nfrom lib import look", "a/lib.py"),
    ],
)
def test_follows_imports(tmp_path: Path, imports: str, library: str) -> None:
    write(tmp_path, {library: "def look():\n    return 1\nif __name__ == '__main__':\n    exit(2)\n"})
    found = sites_of(tmp_path, script(f"{imports}\nsys.exit(look())"), entry="scripts/gate")
    assert found.sources == ["scripts/gate", library]
    assert [(site.path, site.line) for site in found.sites[1:]] == [(library, 2)]


def test_an_imported_constant_is_mutated_where_it_is_used(tmp_path: Path) -> None:
    write(tmp_path, {"codes.py": "OK = 0\nBAD = 1\n"})
    found = sites_of(tmp_path, "import codes\nexit(codes.BAD if x else codes.OK)\n")
    assert [(site.path, site.mutation.text) for site in found.sites] == [("gate.py", b"0")]
    assert found.sources == ["gate.py", "codes.py"]


def test_never_reads_through_a_link(tmp_path: Path) -> None:
    write(tmp_path, {"elsewhere.py": "def look():\n    return 1\n"})
    (tmp_path / "root").mkdir()
    (tmp_path / "root/lib.py").symlink_to(tmp_path / "elsewhere.py")
    found = sites_of(tmp_path / "root", "from lib import look\nexit(look())\n")
    assert found.sources == ["gate.py"]
    assert "behind a link" in found.notes[0]


def test_a_console_scripts_main_gives_the_status(tmp_path: Path) -> None:
    assert described(sites_of(tmp_path, "def main():\n    return 1\n").sites) == [(2, "status")]


def test_says_when_mains_status_is_dropped(tmp_path: Path) -> None:
    found = sites_of(tmp_path, "def main():\n    return 1\nmain()\n")
    assert not found.sites
    assert "dropped" in found.notes[0]


def test_positions_count_characters_and_newer_syntax_is_read(tmp_path: Path) -> None:
    source = "\ufeffé = 1; exit(1)\r\ntype Code = int\r\ndef f[T](x: T):\r\n    exit(2)\r\nf(1)\r\n"
    found = sites_of(tmp_path, source)
    assert [(site.line, site.column) for site in found.sites] == [(1, 13), (4, 10)]
    assert not found.notes


@pytest.mark.parametrize(
    "source",
    [b"", b"\0\xff\xfe", b"def (:\n", b"exit(" + b"1 if x else " * 3000 + b"0)", b"a = a.b\nexit(a()"],
)
def test_odd_input_gets_a_note(tmp_path: Path, source: bytes) -> None:
    assert sites_of(tmp_path, source).notes


def test_a_missing_script_gets_a_note(tmp_path: Path) -> None:
    assert find_script_sites(tmp_path, Script("gone.py", "python")).notes == ["gone.py is missing"]


@pytest.mark.parametrize(
    "step",
    [
        "rc = max(rc, look('{}'))",
        "rc = max([rc, look('{}')])",
        "rc = rc or look('{}')",
        "rc = int(rc or look('{}'))",
        "rc = min(255, rc + look('{}'))",
        "rc = any([rc, look('{}')])",
    ],
)
def test_a_mutant_of_one_check_keeps_what_an_earlier_one_found(tmp_path, step):
    start = "import sys\ndef look(word):\n    return word.count('t')\nrc = 0"
    assert_each_check_has_its_own_mutant(tmp_path, "gate.py", start, step, "sys.exit(rc)", sys.executable)

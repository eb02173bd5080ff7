"""Finding a suite, reading it, and refusing one that is unusable."""

import codecs

import pytest

from gatebench import limits
from gatebench.errors import UserError
from gatebench.suite.load import load_suite
from tests.support import Repo

GATE = '[gates.a]\nrun = "true"\n'


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("README", "", "no gatebench.toml, gates.registry or scripts/gates.registry"),
        ("gatebench.toml", "", "gatebench.toml: the suite has no gates"),
        ("gatebench.toml", "[suite]\njobs = 2\n[gates]\n", "gatebench.toml: the suite has no gates"),
        ("scripts/gates.registry", "# A|true\n\n", "scripts/gates.registry: the suite has no gates"),
        ("gates.registry", "A|true\n\nB|  \n", "gates.registry:3: no command"),
        ("gatebench.toml", GATE + "input = []\n", "unknown key 'gates.a.input'; did you mean 'inputs'?"),
    ],
)
def test_a_missing_empty_or_broken_suite_is_exit_2(repo, path, text, message):
    repo.write(path, text)
    done = repo.run("run")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (["catalog", "catalgo"], "no gate is named 'catalgo'; did you mean 'catalog'?"),
        (["--tag", "fsat"], "no gate is tagged 'fsat'; did you mean 'fast'?"),
        (["--registry", "gone"], "gone: No such file"),
        (["--registry", ""], "Is a directory"),
    ],
)
def test_a_selection_that_names_no_gate_is_exit_2(repo, selection, message):
    repo.config('[gates.catalog]\nrun = "touch ran"\ntags = ["fast"]\n')
    done = repo.run("run", *selection)
    assert (done.returncode, (repo.root / "ran").exists()) == (2, False)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (GATE + "label = \n", "gatebench.toml:3: not valid TOML"),
        (GATE + "timeout =\xa030\n", r"not valid TOML: Invalid value, at column 10 of 'timeout =\xa030'"),
        (GATE + 'label = """A\n\n', "gatebench.toml:3: not valid TOML: Unterminated string, at the end"),
        (GATE + "attempts = " + "9" * 5000, "gatebench.toml: not valid TOML"),
        (
            GATE + '[[gates.a.faults]]\nverdict = "pass"\n',
            "faults[1].verdict: not a known value: 'pass'; did you mean 'PASS'?",
        ),
        (GATE + '[[gates.a.faults]]\nverdict = "x"\n', "not a known value: 'x'; choose from REGRESSION, "),
        (GATE + '[suite]\nregistry = "a\\u0000"\n', "suite.registry: a command or path holds a NUL"),
        (GATE + '[exemptions]\nbaselines = ["a\\u0000"]\n', "exemptions.baselines: a command or path holds"),
        (GATE + "[exemptions]\npatterns = ['a{99999999999}']\n", "patterns[1]: not a regular expression"),
        (GATE + GATE, "gatebench.toml:3: not valid TOML"),
        ('[gate.a]\nrun = "true"\n', "unknown key 'gate'; did you mean 'gates'?"),
        ("[suite]\ntimout = 3\n" + GATE, "unknown key 'suite.timout'; did you mean 'timeout'?"),
        (GATE + '[[gates.a.faults]]\nexpects = "x"\n', "unknown key 'gates.a.faults[1].expects'"),
        (GATE + 'inputs = "src/"\n', "gates.a.inputs: expected an array, got a string"),
        (GATE + 'inputs = ["src/", 3]\n', "gates.a.inputs[2]: expected a string, got an integer"),
        (GATE + 'timeout = "60"\n', "gates.a.timeout: expected a number, got a string"),
        (GATE + "timeout = 0\n", "gates.a.timeout: expected a number > 0"),
        (GATE + "timeout = nan\n", "gates.a.timeout: expected a number"),
        (GATE + "unmeasurable = [0]\n", "gates.a.unmeasurable[1]: expected an integer >= 1"),
        (GATE + "min_condition = inf\n", "gates.a.min_condition: expected a finite number"),
        ('[[gates]]\nrun = "true"\n', "gates: expected a table, got an array"),
        ('[gates]\na = "true"\n', "gates.a: expected a table, got a string"),
        ('[gates.a]\nlabel = "A"\n', "gates.a: missing key `run`"),
        ('[gates.a]\nrun = " "\n', "gates.a.run: expected text that is not blank"),
        ('[gates.a]\nrun = "# later"\n', "gates.a.run: only a comment"),
        ('[gates.a]\nrun = "true\\u0000"\n', "gates.a: a command or path holds a NUL"),
        (GATE + 'needs = ["a\\u0000"]\n', "gates.a: a command or path holds a NUL"),
        (GATE + "[blocks.a]\n", "blocks.a: missing key `reason`"),
        (
            GATE + '[blocks.a]\nreason = "r"\nexpect = ""\n',
            "blocks.a.expect: expected text that is not blank",
        ),
        (
            GATE + '[blocks.a]\nreason = "r"\nuntil = "01/02/2027"\n',
            "blocks.a.until: expected a date such as",
        ),
        (GATE + 'sources = ["../a.py"]\n', "gates.a.sources: '../a.py' must be a path below the root"),
        (GATE + '[[gates.a.faults]]\ndelete = [".git/index"]\n', "gates.a.faults[1]: '.git/index' must be"),
        (GATE + "[exemptions]\npatterns = ['(']\n", "exemptions.patterns[1]: not a regular expression"),
        (GATE + "[exemptions]\npatterns = ['x']\n", "exemptions.patterns[1]: the pattern needs a group"),
        (GATE + '[suite]\nregistry = "gone"\n', "gone: No such file"),
        (GATE.encode() + b'label = "caf\xe9"\n', "gatebench.toml:3: not UTF-8"),
        (GATE.encode("utf-16"), "gatebench.toml:1: not UTF-8"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_cause(tmp_path, config, message):
    Repo(tmp_path).config(config)
    with pytest.raises(UserError) as raised:
        load_suite(tmp_path)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("gatebench.toml", GATE + "#" * limits.CONFIG_BYTES, "gatebench.toml: larger than the limit of 2 MB"),
        ("gates.registry", "A|true\n" + "#" * limits.CONFIG_BYTES, "gates.registry: larger than the limit"),
        ("gates.registry", "A|true\n" * 2001, "gates.registry:2001: more than the limit of 2000 gates"),
        ("gates.registry", "A|echo " + "x" * 30_000, "gates.registry:1: a command is longer than the limit"),
        ("gatebench.toml", "".join(f'gates.g{n}.run = "true"\n' for n in range(2001)), "limit of 2000"),
    ],
    ids=["config", "registry", "registry's gates", "command", "gates"],
)
def test_what_is_past_a_limit_is_refused(repo, path, text, message):
    repo.write(path, text)
    done = repo.run("run")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_an_endless_file_is_refused_without_reading_it_all(repo):
    (repo.root / "gatebench.toml").symlink_to("/dev/zero")
    for arguments in (["run"], ["eval", "/dev/zero", "/dev/zero"]):
        done = repo.run(*arguments)
        assert (done.returncode, "larger than the limit" in done.stderr) == (2, True)


def test_a_source_past_the_limit_still_runs_and_is_never_proven(repo):
    repo.write("check.py", "raise SystemExit(1)\n" + "#" * limits.SOURCE_BYTES)
    repo.config('[gates.a]\nrun = "python3 check.py"\ncontrols = ["true"]\n')
    assert repo.verdicts() == {"a": "REGRESSION"}
    done = repo.run("mutate")
    assert (done.returncode, "check.py is larger than the limit of 2 MB" in done.stdout) == (3, True)


@pytest.mark.parametrize("label", ["Café rows", "Cafe\u0301 rows", "Café\xa0rows", "\x1b[1mCafé\x1b[0m rows"])
def test_labels_that_read_alike_give_one_id(repo, label):
    repo.write("gates.registry", f"{label}|true\n")
    assert list(load_suite(repo.root).gates) == ["café-rows"]


def test_a_registry_gives_ids_labels_and_commands(repo):
    repo.write("tools/audit/__main__.py", "")
    repo.write(
        "gates.registry",
        """
        # A comment
        Seeded RNG | python3 scripts/check_seeded_rng.py
        Seeded again|uv run --frozen python scripts/check_seeded_rng.py --all

          # Another
        No TODO left!|! git grep TODO | grep .
        No TODO left|true
        No TODO left|true
        In a folder|cd web && ./lint.sh
        A package|python3 -m tools.audit
        Only linted|ruff check scripts/check_seeded_rng.py
        """,
    )
    repo.config('[gates.lint]\ntags = ["web"]\n[gates.extra]\nrun = "true"\n')
    gates = load_suite(repo.root).gates
    assert list(gates) == [
        *("check_seeded_rng", "check_seeded_rng-2", "no-todo-left", "no-todo-left-2", "no-todo-left-3"),
        *("lint", "audit", "only-linted", "extra"),
    ]
    assert (gates["no-todo-left"].label, gates["no-todo-left"].run) == (
        "No TODO left!",
        "! git grep TODO | grep .",
    )
    assert (gates["lint"].label, gates["lint"].tags, gates["lint"].sources) == (
        "In a folder",
        ("web",),
        ("web/lint.sh",),
    )


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("gatebench.toml", "[gates.lnt]\ntimeout = 3\n", "no such gate; did you mean 'lint'?"),
        ("gatebench.toml", '[gates.lint]\nrun = "true"\n', "gates.registry has another command for this id"),
        ("scripts/gates.registry", "Other|true\n", "both exist; name one as suite.registry"),
    ],
)
def test_a_registry_is_never_silently_overruled(repo, path, text, message):
    repo.write("gates.registry", "Lint|false\n")
    repo.write(path, text)
    with pytest.raises(UserError) as raised:
        load_suite(repo.root)
    assert message in str(raised.value)


def test_crlf_and_a_bom_read_as_a_clean_file_does(repo):
    files = {
        "gates.registry": "# Gates\nA|true\n\nB|echo b\n",
        "gatebench.toml": '[gates.c]\nrun = """\ntrue\ntrue\n"""\n',
    }
    for path, text in files.items():
        repo.write(path, text)
    clean = load_suite(repo.root)
    for path, text in files.items():
        repo.write(path, codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    assert load_suite(repo.root) == clean


def test_the_root_is_the_nearest_suite_and_needs_no_git(tmp_path):
    outer = Repo(tmp_path / "outer")
    outer.write("gates.registry", "Outer|false\n")
    outer.write("inner/scripts/gates.registry", "Inner|test -d scripts\n")
    for done in (
        outer.run("run", cwd="inner/scripts"),
        outer.run("-C", "inner/scripts", "run"),
        outer.run("run", "-C", "inner"),
    ):
        assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "gates: all 1 clean.")


def test_a_suite_may_be_in_a_subfolder_of_a_linked_worktree(repo, tmp_path):
    repo.write("part/gates.registry", "Here|test -e a.py\n")
    repo.write("part/a.py", "x = 1  # gate:allow-clock\n")
    repo.write("other.py", "x = 1  # gate:allow-clock\n")
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    _, document = Repo(tmp_path / "linked/part").json("run")
    assert [gate["verdict"] for gate in document["gates"]] == ["PASS"]
    assert [violation["path"] for violation in document["violations"]] == ["a.py"]


def test_another_registry_stands_in_for_the_suites_own(repo):
    repo.write("ci/nightly", "Nightly|test -d ci\n")
    assert repo.verdicts("--registry", "ci/nightly") == {"nightly": "PASS"}
    repo.write("gates.registry", "Daily|false\n")
    repo.config('[gates.daily]\ntimeout = 5\n[blocks.daily]\nreason = "r"\n')
    assert repo.run("run", "--registry", "nightly", cwd="ci").returncode == 0

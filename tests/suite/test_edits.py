"""Blocks and faults are edited into gatebench.toml, and every other byte stays."""

import subprocess
import tomllib
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gatebench.errors import UserError
from gatebench.suite import edits
from gatebench.suite.edits import add_fault, lift_block, set_block
from gatebench.suite.load import load_suite
from gatebench.suite.schema import Block, Fault, Replacement
from tests.history.records import run_with_no_room
from tests.support import GATEBENCH

CONFIG = """\
# Our gates
[gates.a]   # first
run = "test -e mended"

# About b
[gates.b]
run = '''
false
# [blocks.a]
'''
"""
SAVED = {
    "clean": CONFIG,
    "CRLF and BOM": "\ufeff" + CONFIG.replace("\n", "\r\n"),
    "no last newline": CONFIG.rstrip(),
    "blank lines and a comment at the end": CONFIG + "\n\n# The end\n\n",
}


@pytest.mark.parametrize("saved", SAVED)
def test_block_fix_and_unblock_leave_the_file_as_it_began(repo, saved):
    before = SAVED[saved].encode()
    file = repo.config(before)
    done = repo.run("block", "a", "--reason", 'Say "no" [/x]', "--owner", "Zoë", "--until", "2999-01-31")
    assert done.returncode == 0
    assert load_suite(repo.root).blocks == {
        "a": Block(reason='Say "no" [/x]', owner="Zoë", until=date(2999, 1, 31))
    }
    after = file.read_bytes()
    assert after.startswith(before)
    assert after.count(b"\r\n") == (after.count(b"\n") if "CRLF" in saved else 0)
    assert repo.verdicts("a") == {"a": "BLOCKED"}
    repo.write("mended", "")
    assert repo.verdicts("a") == {"a": "STALE_BLOCK"}
    assert repo.json("unblock", "a") == (0, {"version": 1, "lifted": "a"})
    assert file.read_bytes() == before


def test_a_registry_alone_gets_a_config_and_loses_it_again(repo):
    repo.write("gates.registry", "Red|false\n")
    block = {"gate": "red", "reason": "r", "expect": None, "owner": None, "until": None}
    assert repo.json("block", "red", "--reason", " r ") == (0, {"version": 1, "blocks": [block]})
    assert repo.verdicts() == {"red": "BLOCKED"}
    repo.run("unblock", "red")
    assert {path.name for path in repo.root.iterdir()} == {".git", "gates.registry"}


def test_lifting_keeps_the_comment_about_the_next_table_and_works_for_an_orphan(repo):
    rest = '\n# About b\n[blocks.b]\nreason = "s"\n'
    repo.config(CONFIG + '\n[blocks.gone]\nreason = """\nr\n[blocks.b]\n"""\n' + rest)
    assert repo.run("unblock", "gone").returncode == 0
    assert repo.read("gatebench.toml") == CONFIG + rest


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '[blocks.a]\n  # why\n  reason = "old"  # ask\n  owner = "x"\n\n# next\n',
            '[blocks.a]\n  # why\n  reason = "new"  # ask\n  expect = "e"\n\n# next\n',
        ),
        ('[blocks]\na.reason = "old"\n', '[blocks]\na.reason = "new"\na.expect = "e"\n'),
        ('[blocks]\na = {reason="old"} # ask\n', '[blocks]\na = { reason = "new", expect = "e" } # ask\n'),
    ],
    ids=["table", "dotted", "inline"],
)
def test_a_block_is_replaced_where_it_stands(repo, before, after):
    repo.config(before + CONFIG)
    assert "Replaced" in repo.run("block", "a", "--reason", "new", "--expect", "e").stdout
    assert repo.read("gatebench.toml") == after + CONFIG


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["block", "aa", "--reason", "r"], "no gate is named 'aa'; did you mean 'a'?"),
        (["block", "a"], "Missing option '--reason'"),
        (["block", "a", "--reason", " "], "--reason is blank"),
        (["block", "a", "--reason", "r", "--expect", ""], "--expect is blank"),
        (["block", "a", "--reason", "r", "--until", "01/02/2999"], "does not match the format '%Y-%m-%d'"),
        (["block", "a", "--reason", "r", "--until", "2001-01-01"], "in the past"),
        (["block", "a", "--reason", "caf\udce9"], "not valid UTF-8"),
        (["block", "a", "--reason", "r"], "inline table"),
        (["unblock", "b"], "inline table"),
        (["unblock", "a"], "no block on 'a'"),
    ],
)
def test_a_refused_edit_changes_nothing(repo, arguments, message):
    before = 'blocks = { b = { reason = "r" } }\n' + CONFIG
    repo.config(before)
    done = repo.run(*arguments)
    assert (done.returncode, repo.read("gatebench.toml")) == (2, before)
    assert message in done.stderr


def test_a_full_disk_leaves_the_file_whole(repo):
    repo.config(CONFIG)
    repo.commit()
    done = run_with_no_room(repo, "block", "a", "--reason", "r")
    assert (done.returncode, "could not be written" in done.stderr) == (2, True)
    assert repo.git("status", "--porcelain") == ""


def test_a_link_and_the_files_mode_are_kept(repo):
    real = repo.write("ci/gates.toml", CONFIG)
    real.chmod(0o640)
    (repo.root / "gatebench.toml").symlink_to("ci/gates.toml")
    repo.run("block", "a", "--reason", "r")
    assert ("a" in tomllib.loads(real.read_text())["blocks"], real.stat().st_mode & 0o777) == (True, 0o640)


def test_a_save_during_the_edit_is_not_overwritten(repo, monkeypatch):
    repo.config(CONFIG)
    splice = edits.with_table

    def saved_meanwhile(*arguments):
        repo.config(CONFIG + "# typed\n")
        return splice(*arguments)

    monkeypatch.setattr(edits, "with_table", saved_meanwhile)
    with pytest.raises(UserError, match="changed on disk during the edit"):
        set_block(repo.root, "a", Block(reason="r"))
    assert repo.read("gatebench.toml") == CONFIG + "# typed\n"


@pytest.mark.parametrize("seen", [None, Block(reason="as the dialog saw it")])
def test_a_block_that_changed_since_it_was_seen_is_not_overwritten(repo, seen):
    before = CONFIG + '[blocks.a]\nreason = "typed meanwhile"\n'
    repo.config(before)
    with pytest.raises(UserError, match="has changed on disk"):
        set_block(repo.root, "a", Block(reason="new"), replacing=seen)
    assert repo.read("gatebench.toml") == before


def test_edits_made_at_once_all_arrive(repo):
    names = [f"g{number}" for number in range(6)]
    # Padding makes each edit long enough to overlap the others.
    repo.config("".join(f'[gates.g{number}]\nrun = "true"\n' for number in range(300)))
    commands = [[GATEBENCH, "block", name, "--reason", name] for name in names]
    processes = [subprocess.Popen(command, cwd=repo.root, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in processes] == [0] * len(names)
    assert sorted(load_suite(repo.root).blocks) == names


def test_a_fault_goes_below_its_gate_and_proves_it(repo):
    repo.write("mended", "")
    repo.config(CONFIG)
    add_fault(repo.root, "a", Fault(name="gone", delete=("mended",)))
    table = '[[gates.a.faults]]\nname = "gone"\ndelete = ["mended"]\n\n'
    assert repo.read("gatebench.toml") == CONFIG.replace("# About b", table + "# About b")
    assert repo.run("prove", "a").returncode == 0


@pytest.mark.parametrize(
    ("setting", "path", "message"),
    [("", "../out", "below the root"), ('faults = [{ delete = ["x"] }]\n', "y", "inline table or array")],
)
def test_a_fault_that_cannot_be_added_changes_nothing(repo, setting, path, message):
    repo.config(CONFIG + setting)
    with pytest.raises(UserError, match=message):
        add_fault(repo.root, "b", Fault(delete=(path,)))
    assert repo.read("gatebench.toml") == CONFIG + setting


GATE_ID = 'a.b "c"'
TABLES = [
    '[gates.b]\nrun = """\n[blocks.x] # \\"""\n""""\n',
    "  [ gates . c ]  # [blocks]\n  run = '''\nreason = 1\n\n'''\n  tags = [\n'x', # ]\n\n']']\n",
    '[gates.d]\nrun = "true #"\n[[gates.d.faults]]\nwrite = { "a.b" = "}" }\n',
    '[blocks.b]\nreason = "r"\nuntil = 2999-01-01\n',
    "[suite]\n",
]
gaps = st.lists(st.sampled_from(["\n", "  \n", "# it's [x]\n", "\t#\n"]), max_size=3).map("".join)
words = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\#\n\r[]"), min_size=1).filter(str.strip)
blocks = st.builds(
    Block, reason=words, expect=st.none() | words, owner=st.none() | words, until=st.none() | st.dates()
)
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@st.composite
def configs(draw):
    chosen = [f"[gates.'{GATE_ID}']\nrun = 'true'\n", *draw(st.lists(st.sampled_from(TABLES), unique=True))]
    text = "".join(draw(gaps) + table for table in draw(st.permutations(chosen))) + draw(gaps)
    text = text.removesuffix(draw(st.sampled_from(["", "\n"])))
    text = text.replace("\n", "\r\n", draw(st.sampled_from([0, -1, 3])))
    return (draw(st.sampled_from(["", "\ufeff"])) + text).encode()


@settings(seeded, max_examples=200)
@given(before=configs(), versions=st.lists(blocks, min_size=1, max_size=3))
def test_any_block_reads_back_and_lifting_it_restores_every_byte(repo, before, versions):
    file = repo.config(before)
    others = load_suite(repo.root).blocks
    for block in versions:
        set_block(repo.root, GATE_ID, block)
        assert load_suite(repo.root).blocks == others | {GATE_ID: block}
    lift_block(repo.root, GATE_ID)
    assert file.read_bytes() == before


@seeded
@given(before=configs(), text=words)
def test_any_fault_reads_back_and_is_one_insertion(repo, before, text):
    file = repo.config(before)
    swap = Replacement(path="b", old=text, new="")
    fault = Fault(name="f", write={"a b/c.txt": text}, replace=(swap,), expect=text, verdict="PASS")
    add_fault(repo.root, GATE_ID, fault)
    assert load_suite(repo.root).gates[GATE_ID].faults == (fault,)
    after = file.read_bytes()
    added = len(after) - len(before)
    assert any(after[:at] + after[at + added :] == before for at in range(len(before) + 1))

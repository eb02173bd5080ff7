import json
import os

import pytest

from gatebench import limits
from gatebench.exemptions.blame import blame
from gatebench.exemptions.inventory import InventoryScanner
from gatebench.suite.load import load_suite
from tests.support import Repo

GATE = '[gates.a]\nrun = "true"\n'
MARKED = "x = 1  # gate:allow-clock shown to people\n"


def paths(repo, *arguments):
    return [marker["path"] for marker in repo.json("exemptions", *arguments)[1]["markers"]]


def test_markers_blocks_and_baselines_are_listed(repo):
    repo.config(
        GATE + '[blocks.a]\nreason = "Legal"\nuntil = 2001-01-31\n'
        '[exemptions]\nbaselines = ["sizes.txt", "known.json", "gone.txt"]\n'
    )
    repo.write("a.py", MARKED)
    repo.write("sizes.txt", "# sizes\na 1\n\nb 2\n")
    repo.write("known.json", '{"version": 1, "accepted": ["a", "b", "c"]}')
    code, document = repo.json("exemptions")
    marker = {"path": "a.py", "line": 1, "rule": "clock", "reason": "shown to people", "unused": None}
    block = {"gate": "a", "reason": "Legal", "expect": None, "owner": None, "until": "2001-01-31"}
    assert code == 0
    assert document["markers"][0].items() >= marker.items()
    assert document["blocks"][0].items() >= block.items()
    assert [baseline["entries"] for baseline in document["baselines"]] == [2, 3, None]
    text = repo.run("exemptions").stdout
    for expected in ("a.py:1  clock  shown to people", "EXPIRED", "gone.txt  NOT COUNTED: missing"):
        assert expected in text


def test_an_empty_list_says_what_was_searched_for(repo):
    repo.config(GATE)
    assert "1 file for gate:allow-RULE, harness:allow-RULE" in repo.run("exemptions").stdout


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_excluded_and_linked_files_are_left_out(tmp_path, in_git):
    repo = Repo(tmp_path / "outer" / "project")
    repo.config(GATE + '[exemptions]\nexclude = ["fixtures/"]\n')
    repo.write(".gitignore", "built/\n")
    for path in ("tracked.py", "deleted.py", "fixtures/a.py", "built/a.py", "../outside.py"):
        repo.write(path, MARKED)
    (repo.root / "link.py").symlink_to("../outside.py")
    if in_git:
        Repo(tmp_path / "outer").init().commit()
        repo.git("config", "grep.fullName", "true")
        repo.git("config", "color.ui", "always")
    (repo.root / "deleted.py").unlink()
    (repo.root / "new link.py").symlink_to("../outside.py")
    repo.write("new é.py", MARKED)
    assert paths(repo) == ["new é.py", "tracked.py"]


def test_files_that_git_grep_passes_over_are_searched(repo):
    repo.config(GATE)
    repo.write("assumed.py", "")
    repo.write("forced.py", MARKED)
    repo.commit()
    repo.write(".gitignore", "forced.py\n")
    repo.git("update-index", "--assume-unchanged", "assumed.py")
    repo.write("assumed.py", MARKED)
    Repo(repo.root / "nested").init().write("a.py", MARKED)
    assert paths(repo) == ["assumed.py", "forced.py", "nested/a.py"]


@pytest.mark.parametrize("pattern", [r"(?i)waive", r"^[A-Z]{5}", r"(?:WAIVE|x?)\W", r"(?:skip|WAIVE)"])
def test_a_pattern_is_found_with_or_without_plain_text_in_it(repo, pattern):
    repo.config(GATE + f"[exemptions]\npatterns = ['{pattern}(?P<reason> .*)']\n")
    repo.write("a.py", "x = 1  #WAIVE  why\n")
    repo.commit()
    assert paths(repo) == ["a.py"]


def test_other_tools_suppressions_are_listed_on_request_and_break_nothing(repo):
    repo.config(GATE)
    repo.write("a.py", "x = 1  # type: ignore  # noqa\ny = 2  # nosec\n# prose about noqa\n")
    repo.write("a.sh", "# shellcheck disable=SC2086\n")
    repo.write("a.ts", "// @ts-ignore\n/* eslint-disable-next-line */\n")
    repo.commit()
    assert paths(repo) == []
    code, document = repo.json("exemptions", "--all")
    rules = ["type: ignore", "noqa", "nosec", "shellcheck disable", "@ts-ignore", "eslint-disable"]
    assert (code, [marker["rule"] for marker in document["markers"]]) == (0, rules)


def test_a_file_that_cannot_be_searched_is_named(repo):
    repo.config(GATE)
    repo.write("huge.py", b"\n" * 2 * limits.SOURCE_BYTES + MARKED.encode())
    repo.write("huge-and-clean.py", b"\n" * 2 * limits.SOURCE_BYTES)
    repo.write("blob.bin", b"\0" + MARKED.encode())
    lines = [line.strip() for line in repo.run("exemptions").stdout.splitlines()[1:]]
    assert lines == [
        "NOT SEARCHED blob.bin: a binary file",
        "NOT SEARCHED huge.py: larger than the limit of 2 MB",
    ]


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
@pytest.mark.parametrize("in_git", [True, False])
def test_what_cannot_be_read_is_named(tmp_path, in_git):
    repo = Repo(tmp_path / "project")
    repo.config(GATE)
    locked = repo.write("locked.py", MARKED)
    if in_git:
        repo.init().commit()
    closed = repo.write("closed/a.py", MARKED).parent
    locked.chmod(0)
    closed.chmod(0)
    skipped = repo.json("exemptions")[1]["skipped"]
    closed.chmod(0o755)
    assert [entry["path"] for entry in skipped] == ["closed/", "locked.py"]


def test_a_reason_cannot_drive_the_terminal(repo):
    repo.config(GATE)
    repo.write("a.py", "# gate:allow-x a\x1bcb\n")
    assert "a.py:1  x  ab" in repo.run("exemptions").stdout


def test_an_update_agrees_with_a_fresh_scan(repo):
    repo.config(GATE + '[exemptions]\nexclude = ["skip*"]\n')
    for path in ("edited.py", "deleted.py", "kept.py", "folder/a.py"):
        repo.write(path, MARKED)
    suite = load_suite(repo.root)
    scanner = InventoryScanner(suite)
    scanner.scan()
    repo.write("edited.py", "\n# gate:allow-clock\n")
    repo.write("created.py", MARKED)
    repo.write("skip.py", MARKED)
    (repo.root / "deleted.py").unlink()
    (repo.root / "folder").rename(repo.root / "moved")
    updated = scanner.update(["edited.py", "created.py", "skip.py", "deleted.py", "folder", "moved/a.py"])
    assert updated == InventoryScanner(suite).scan()
    assert len(updated.markers) == 4


def test_blame_knows_only_committed_lines(repo, tmp_path):
    repo.write("src/a.py", MARKED)
    assert blame(repo.root, "src/a.py") == {}
    repo.commit()
    repo.write("src/a.py", "new = 1\n" + MARKED)
    ((line, authorship),) = blame(repo.root, "src/a.py").items()
    assert (line, authorship.author) == (2, "Test")
    assert authorship.time == float(repo.git("log", "--format=%at"))
    assert blame(tmp_path, "gone/a.py") == {}


def test_blame_does_without_a_list_of_ignored_revisions_that_is_missing(repo):
    repo.write("a.py", "x = 1\n")
    repo.commit()
    repo.git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    assert blame(repo.root, "a.py")[1].author == "Test"


def test_a_pattern_that_would_never_end_is_refused_by_name(repo):
    patterns = ["fine: (?P<reason>.*)", r"(?P<rule>(\w|\w\w)+): allow\b(?P<reason>.*)"]
    repo.config(f'[gates.a]\nrun = "true"\n[exemptions]\npatterns = {json.dumps(patterns)}\n')
    repo.write("a.py", f"# {'a' * 90}: allowed\n")
    done = repo.run("exemptions")
    assert (done.returncode, "exemptions.patterns[2] takes too long on a.py" in done.stderr) == (2, True)


def test_a_glob_of_many_wildcards_gets_its_answer(repo):
    glob, name = "*a" * 12 + "*[bc]", "a" * 100
    repo.write(name, "")
    repo.config(f'[gates.a]\nrun = "true"\ninputs = ["{glob}"]\n[exemptions]\nexclude = ["{glob}"]\n')
    assert "searched the comments of 2 files for" in repo.run("exemptions").stdout
    assert [len(repo.json("affected", path)[1]["gates"]) for path in (name, f"{name}b")] == [0, 1]


def test_very_long_comments_are_read_or_named(repo):
    repo.config('[gates.a]\nrun = "python3 imports.py"\n')
    repo.write("imports.py", "x = '''" + "; from a import (b" * 100_000 + "'''")
    for name, filler in {"hashes": "#", "spaces": " ", "ticks": "`"}.items():
        repo.write(f"{name}.py", f"x = 1  # a {filler * 500_000} gate:allow-x why{' ' * 500_000}z\n")
    repo.write("crowded.py", "# " + "gate:allow-x why " * 50_000)
    _, report = repo.json("exemptions")
    assert [marker["path"] for marker in report["markers"]] == ["hashes.py", "spaces.py", "ticks.py"]
    assert [entry["path"] for entry in report["skipped"]] == ["crowded.py"]

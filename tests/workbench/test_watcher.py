"""What editors, git and build tools really do to a working tree."""

import os
import shutil
import subprocess

import pytest

from gatebench.changes import events
from tests.support import Repo
from tests.workbench.harness import declare

NO_BAD = "! grep -rs bad src"
# Root reads everything, unless it gives up its capabilities.
AS_A_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


@pytest.fixture(params=["events", "one recursive watch", "polling"])
def poll(request, monkeypatch):
    """Each way to hear of changes. The second is that of macOS."""
    if request.param == "one recursive watch":
        monkeypatch.setattr(events, "watches_recursively", lambda: True)
    return request.param == "polling"


@pytest.fixture(autouse=True)
def tree(repo):
    declare(repo, gate=NO_BAD)
    repo.write("src/a.txt", "good\n")
    repo.write(".gitignore", "build/\n*.log\n")
    repo.commit()


def save_like_vim(file, text):
    swap, probe, backup = (file.with_name(name) for name in (f".{file.name}.swp", "4913", f"{file.name}~"))
    swap.write_text(text)
    probe.touch()
    probe.unlink()
    file.rename(backup)
    file.write_text(text)
    backup.unlink()


def save_like_jetbrains(file, text):
    new, old = (file.with_name(f"{file.name}___jb_{end}___") for end in ("tmp", "old"))
    new.write_text(text)
    file.rename(old)
    new.rename(file)
    old.unlink()


def save_like_sed(file, text):
    file.with_name("sedX4kQ2z").write_text(text)
    file.with_name("sedX4kQ2z").rename(file)


@pytest.mark.parametrize("save", [save_like_vim, save_like_jetbrains, save_like_sed])
def test_an_atomic_save_is_one_change_and_the_same_bytes_are_none(repo, live, save):
    declare(repo, gate="! grep bad src/a.txt")
    bench = live()
    bench.settle()
    for text, verdict in (("bad\n", "REGRESSION"), ("good\n", "PASS")):
        save(repo.root / "src/a.txt", text)
        bench.until_standing(gate=verdict)
        assert bench.settle()["gate"].startswith("src/a.txt changed (")
        save(repo.root / "src/a.txt", text)
        assert bench.settle() == {}
    assert len(bench.results) == 3


def test_new_moved_remade_and_deleted_folders(repo, live, poll):
    bench = live(poll=poll)
    bench.settle()
    away = repo.root.parent / "away"
    for change, verdict in (
        (lambda: repo.write("src/new/deep/er/b.txt", "bad"), "REGRESSION"),
        (lambda: (repo.root / "src/new").rename(away), "PASS"),
        (lambda: away.rename(repo.root / "src/moved"), "REGRESSION"),
        (lambda: repo.write("src/moved/deep/er/b.txt", "good"), "PASS"),
        (lambda: (shutil.rmtree(repo.root / "src"), repo.write("src/moved/deep/c.txt", "bad")), "REGRESSION"),
        (lambda: repo.write("src/moved/deep/c.txt", "good"), "PASS"),
        (lambda: (shutil.rmtree(repo.root / "src"), repo.write("src", "bad, and a file")), "REGRESSION"),
    ):
        change()
        bench.until_standing(gate=verdict)
        bench.settle()
    assert bench.warnings == (["polling for changes, as --poll was given"] if poll else [])


def test_a_checkout_of_thousands_of_files_is_seen_whole(repo, live):
    last = {"run": "test ! -e many/29/99", "inputs": ["many/29/99"]}
    declare(repo, last=last, count="test $(find . -name '[0-9]*' -type f -path './many/*' | wc -l) != 3000")
    repo.commit()
    repo.git("switch", "-qc", "large")
    for n in range(3000):
        repo.write(f"many/{n // 100}/{n % 100}", b"")
    repo.commit()
    bench = live()
    bench.settle()
    for branch, verdict in (("main", "PASS"), ("large", "REGRESSION")):
        repo.git("switch", "-q", branch)
        bench.until_standing(last=verdict, count=verdict)
    (repo.root / "many/17/5").unlink()
    bench.until_standing(count="PASS")


def test_staging_and_committing_rerun_only_gates_that_may_ask_git(repo, is_traced, live):
    declare(repo, staged="git diff --cached --quiet", declared={"run": "true", "inputs": ["src/"]})
    repo.write("src/a.txt", "changed\n")
    bench = live()
    bench.settle()
    repo.git("add", "-A")
    bench.until_standing(staged="REGRESSION")
    repo.git("commit", "-qm", "Change")
    bench.until_standing(staged="PASS")
    assert list(bench.settle()) == ["staged"]
    os.utime(repo.root / "src/a.txt", (1, 1))  # git may not notice a new time within the same second
    repo.git("status")  # it only refreshes the index, which a traced gate is known to have read
    assert list(bench.settle()) == (["staged"] if is_traced else [])


def test_ignored_files_and_tool_caches_trigger_nothing_and_hide_nothing(repo, tracing_refused, live):
    bench = live()
    bench.settle()
    for n in range(1500):
        folder = ("build", "node_modules", "src/__pycache__")[n % 3]
        repo.write(f"{folder}/{n % 20}/{n}", b"")
    repo.write("src/debug.log", "")
    assert bench.settle() == {}
    for n in range(1200):
        repo.write(f"src/{n}.log", b"")
        if n == 600:
            repo.write("src/a.txt", "bad\n")
    bench.until_standing(gate="REGRESSION")
    assert bench.settle()["gate"].startswith("src/a.txt changed")


@pytest.mark.parametrize("pattern", ["build/", "/build/site/a.html", "build/**/*.html", "build/*/a.html"])
def test_an_ignored_file_counts_for_the_gate_that_declares_it(repo, live, pattern):
    declare(repo, other="true", gate={"run": "! grep -rs bad build", "inputs": [pattern]})
    bench = live()
    bench.settle()
    repo.write("build/site/a.html", "bad")
    assert list(bench.settle()) == ["gate"]
    repo.write("build/site/a.html", "good")
    bench.until_standing(gate="PASS")


def test_an_edited_gitignore_takes_effect_at_once(repo, tracing_refused, live, poll):
    declare(repo, gate="! grep -rs bad build")
    repo.write("build/deep/a.txt", "good")
    bench = live(poll=poll)
    bench.settle()
    repo.write(".gitignore", "src/\n")
    bench.until(lambda: len(bench.results) > 1)
    repo.write("build/deep/a.txt", "bad")
    bench.until_standing(gate="REGRESSION")
    bench.settle()
    repo.write("src/new.txt", "ignored now")
    assert bench.settle() == {}
    repo.write("src/a.txt", "tracked, so not ignored")
    assert list(bench.settle()) == ["gate"]


def test_a_root_without_git_is_watched_by_its_gitignore(tmp_path, live):
    plain = Repo(tmp_path / "plain")
    declare(plain, gate=NO_BAD)
    plain.write(".gitignore", "*.log\n")
    bench = live(plain)
    bench.settle()
    plain.write("a.log", "")
    assert bench.settle() == {}
    plain.write("src/a.txt", "bad")
    bench.until_standing(gate="REGRESSION")


def test_odd_file_names(repo, watch):
    watching = watch()
    watching.expect(gate="PASS")
    for name in ("a b", "é", "new\nline", "-rf", "[/x]*", "\x1b[2J", "\udcff", "\udcfe/inside"):
        for text, verdict in (("bad", "REGRESSION"), ("good", "PASS")):
            repo.write(f"src/{name}", text)
            watching.expect(gate=verdict)
    os.mkfifo(repo.root / "pipe")
    (repo.root / "circle").symlink_to(".")
    repo.write("src/a.txt", "bad")
    watching.expect(gate="REGRESSION")
    assert watching.said.count("warning") == watching.said.count("polling for changes, as a file's name")


def test_an_unreadable_folder_is_named_and_hides_no_other(repo, watch):
    declare(repo, gate="! grep -rs bad src | grep .")
    for folder in ("a", "locked", "z"):
        repo.write(f"src/{folder}/file", "good")
    (repo.root / "src/locked").chmod(0)
    watching = watch(launcher=AS_A_USER)
    watching.expect(gate="PASS")
    for path in ("src/a/file", "src/z/file", "src/locked/file"):
        if "locked" in path:
            (repo.root / "src/locked").chmod(0o755)
        for text, verdict in (("bad", "REGRESSION"), ("good", "PASS")):
            repo.write(path, text)
            watching.expect(gate=verdict)
    assert watching.said.count("unreadable, and so not watched: src/locked/") == 1


# What watchfiles raises when inotify has no watch left to give.
NO_WATCHES_LEFT = """
import watchfiles.main
def refuse(*arguments):
    raise OSError('OS file watch limit reached (Error { kind: MaxFilesWatch, paths: ["src"] })')
watchfiles.main.RustNotify = refuse
"""


def test_at_the_watch_limit_it_says_so_and_polls(repo, watch):
    watching = watch(prelude=NO_WATCHES_LEFT)
    watching.expect(gate="PASS")
    watching.expect_said("polling for changes, as the system's watch limit is reached")
    repo.write("src/new/a.txt", "bad")
    watching.expect(gate="REGRESSION")


def test_with_poll_it_needs_no_file_events(repo, watch):
    watching = watch("--poll", prelude="import sys\nsys.modules['watchfiles'] = None")
    watching.expect(gate="PASS")
    repo.write("src/a.txt", "bad.\n")
    watching.expect(gate="REGRESSION")


# Prints what is asked of the system: the folders, whether by polling, and whether recursively.
TELLS_OF_ITS_WATCHES = """
import sys, watchfiles.main
notify = watchfiles.main.RustNotify
def tell(folders, debug, polls, delay, is_recursive, *rest):
    print("asked for", len(folders), polls, is_recursive, file=sys.stderr)
    return notify(folders, debug, polls, delay, is_recursive, *rest)
watchfiles.main.RustNotify = tell
"""
ON_MACOS = "import asyncio, gatebench.cli.watch\nsys.platform = 'darwin'"
ON_WSL = """
import platform
real = platform.uname()
wsl = platform.uname_result("Linux", real.node, "5.15.0-microsoft-standard-WSL2", real.version, real.machine)
platform.uname = lambda: wsl
"""


def test_on_macos_one_watch_covers_any_number_of_folders(repo, watch):
    for n in range(50):
        repo.write(f"src/{n}/a.txt", "good")
    watching = watch(prelude=TELLS_OF_ITS_WATCHES + ON_MACOS)
    watching.expect(gate="PASS")
    for text, verdict in (("bad", "REGRESSION"), ("good", "PASS")):
        repo.write("src/49/new/a.txt", text)
        watching.expect(gate=verdict)
    assert [line for line in watching.said.splitlines() if "asked" in line] == ["asked for 1 False True"]


@pytest.mark.parametrize("where", ["WSL", "WATCHFILES_FORCE_POLLING"])
def test_two_saves_in_one_second_are_both_seen_where_watchfiles_would_poll(repo, watch, monkeypatch, where):
    if where != "WSL":
        monkeypatch.setenv(where, "1")
    watching = watch(prelude=ON_WSL if where == "WSL" else None)
    watching.expect(gate="PASS")
    second = int((repo.root / "src/a.txt").stat().st_mtime)
    for text, verdict in (("bad.\n", "REGRESSION"), ("good\n", "PASS")) * 2:
        os.utime(repo.write("src/a.txt", text), (second, second))
        watching.expect(gate=verdict)


def test_a_tree_deeper_than_pythons_stack_can_come_and_go(repo, watch):
    watching = watch()
    watching.expect(gate="PASS")
    deep = "src" + "/d" * 1200
    subprocess.run(f"mkdir -p {deep} && echo bad > {deep}/a.txt", shell=True, cwd=repo.root, check=True)
    try:
        watching.expect(gate="REGRESSION")
    finally:
        (repo.root / "src/d").rename(repo.root.parent / "away")
        subprocess.run(["rm", "-rf", repo.root.parent / "away"], check=True)
    watching.expect(gate="PASS")

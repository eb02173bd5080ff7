"""`run --cached` skips a gate only while its last pass still stands."""

import os
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gatebench.changes import cache_environment
from gatebench.changes.traced_runs import TracedRuns
from gatebench.repo.git import gate_environment
from gatebench.suite.load import load_suite
from tests.support import PROJECT, wait_until
from tests.workbench import harness


def declare(repo, **gates):
    """Many of these gates read nothing of the repository, and a pass in doubt is never cached."""
    accepts = [f'gates.{name}.accept.read-nothing = "a test"\n' for name in gates]
    harness.declare(repo, "".join(accepts), **gates)


def cached(repo, **options):
    """The ids of the gates that are skipped."""
    return {gate["id"] for gate in repo.json("run", "--cached", **options)[1]["gates"] if gate["cached"]}


def test_a_cached_pass_says_so_and_adds_no_run_to_the_history(repo):
    declare(repo, gate="cat data; echo ran >> ../log")
    repo.write("data", "words\n")
    assert cached(repo) == set()
    done = repo.run("run", "--cached")
    assert done.returncode == 0
    assert re.search(r"PASS +gate +cached, from just now", done.stdout)
    assert repo.json("run", "--cached")[1]["gates"][0]["output"] == "words\n"
    assert len(repo.json("history")[1]["results"]) == 1
    assert (repo.root.parent / "log").read_text() == "ran\n"
    assert repo.json("run")[1]["gates"][0]["cached"] is False


def test_each_change_reruns_the_gates_that_touched_it_and_no_others(repo):
    gates = {
        "opens": "cat src/a.txt",
        "lists": "ls src",
        "looks_for": "test ! -e src/b.txt || true",
        "starts": "../tool",
        "outside": "cat ../outside.txt",
        "ignored": "cat build/out",
        "follows": "cat link",
        "git": "git rev-parse HEAD",
    }
    declare(repo, **gates)
    for path in ("src/a.txt", "../outside.txt", "build/out", "one", "two"):
        repo.write(path, "first")
    repo.write(".gitignore", "build/\n")
    repo.write("../tool", "#!/bin/sh\n", executable=True)
    (repo.root / "link").symlink_to("one")
    repo.commit()
    cached(repo)

    def reruns(path, text="second"):
        repo.write(path, text)
        return gates.keys() - cached(repo)

    assert reruns("README.md") == set()
    assert reruns("src/a.txt", "first") == set()
    assert reruns("src/a.txt") == {"opens"}
    assert reruns("src/c.txt") == {"lists"}
    assert reruns("src/b.txt") == {"lists", "looks_for"}
    assert reruns("../tool", "#!/bin/sh\n:\n") == {"starts"}
    assert reruns("../outside.txt") == {"outside"}
    assert reruns("build/out") == {"ignored"}
    assert reruns("one") == {"follows"}
    (repo.root / "link").unlink()
    (repo.root / "link").symlink_to("two")
    assert gates.keys() - cached(repo) == {"follows"}
    repo.commit()
    assert gates.keys() - cached(repo) == {"git"}
    declare(repo, **gates | {"opens": {"run": gates["opens"], "timeout": 9}})
    assert gates.keys() - cached(repo) == {"opens"}


def test_what_is_never_cached(repo, tmp_path, monkeypatch):
    connect = 'python3 -c "import socket; socket.socket(socket.{}).connect_ex({})"'.format
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.create_server(("127.0.0.1", 0)) as remote, socket.socket(socket.AF_UNIX) as local:
        local.bind("socket")
        local.listen()
        declare(
            repo,
            plain="true",
            no_such_server=connect("AF_UNIX", "'../absent'"),
            network=connect("AF_INET", remote.getsockname()),
            server=connect("AF_UNIX", "'../socket'"),
            red="false",
            blind="exit 3",
            readings="echo 'READING name=speed value=5 floor=1'",
            opted_out={"run": "true", "cache": False},
            unobserved={"run": "true", "observe": False},
            fixer="echo fixed > tracked",
        )
        repo.write("tracked", "")
        repo.commit()
        verdicts = repo.verdicts("--cached")
        assert {name for name in verdicts if verdicts[name] != "PASS"} == {"red", "blind"}
        assert cached(repo) == {"plain", "no_such_server"}


def test_a_variable_counts_unless_it_is_the_terminals_the_shells_or_a_hooks(repo):
    declare(repo, gate="true")
    cached(repo, env={"TOKEN": "a secret"})
    assert cached(repo, env={"TOKEN": "a secret", "TERM": "other", "SHLVL": "9", "GIT_AUTHOR_DATE": "now"})
    stored = [file for file in Path(os.environ["GATEBENCH_STATE_DIR"]).rglob("*") if file.is_file()]
    assert not any(b"a secret" in file.read_bytes() for file in stored)
    assert not cached(repo, env={"TOKEN": "another"})


def test_a_pass_in_doubt_is_not_cached(repo):
    declare(repo, sure="cat data", doubted="cat data; echo '1 failed'")
    repo.write("data", "")
    assert (cached(repo), cached(repo)) == (set(), {"sure"})


def test_the_manual_lists_the_variables_that_do_not_count():
    lists = [value for name, value in vars(cache_environment).items() if name.endswith("_VARIABLES")]
    section = (PROJECT / "docs/watch.md").read_text().partition("## The cache")[2].partition("\n## ")[0]
    table = "".join(line for line in section.splitlines() if line.startswith("|"))
    assert set(re.findall(r"`([A-Z0-9_*]+)`", table)) == {name for names in lists for name in names}


def test_a_pass_stands_for_a_day(repo, monkeypatch):
    declare(repo, gate="true")
    cached(repo)
    gate, now = load_suite(repo.root).gates["gate"], time.time()
    for hours, stands in ((23, True), (25, False), (-1, False)):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        assert bool(TracedRuns(repo.root, print).cached_pass(gate, gate_environment(repo.root))) == stands


def test_a_file_that_changed_after_the_gate_read_it_is_not_cached_as_read(repo):
    # It waits on /proc, which leaves no trace, for this process to open a file.
    waits = f"until ls -l /proc/{os.getpid()}/fd | grep -q /saved; do :; done"
    declare(repo, gate=f"grep -q good data || exit 1; echo read >> ../log; {waits}")
    repo.write("data", "good")
    signal = repo.write("../saved", "")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(repo.verdicts, "--cached")
        wait_until((repo.root.parent / "log").exists)
        repo.write("data", "evil")
        with signal.open():
            assert first.result() == {"gate": "PASS"}
    assert repo.verdicts("--cached") == {"gate": "REGRESSION"}


def test_a_plain_run_that_fails_ends_a_cached_pass(repo):
    declare(repo, gate="grep -q 'TracerPid:.[1-9]' /proc/self/status")  # a cause that no trace shows
    assert repo.verdicts("--cached") == {"gate": "PASS"}
    assert repo.verdicts() == {"gate": "REGRESSION"}
    assert cached(repo) == set()


def test_a_gate_that_rewrites_its_ignored_cache_is_cached_until_that_is_removed(repo):
    declare(repo, gate="mkdir -p .cache; cat .cache/a 2>/dev/null; echo $$ > .cache/a")
    repo.write(".gitignore", ".cache/\n")
    cached(repo)
    assert cached(repo) == {"gate"}
    (repo.root / ".cache/a").unlink()
    assert cached(repo) == set()


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: b"\xc1" + data])
def test_a_damaged_trace_is_no_trace(repo, damage):
    declare(repo, gate="true")
    cached(repo)
    (file,) = Path(os.environ["GATEBENCH_STATE_DIR"]).rglob("traces-2/*")
    file.write_bytes(damage(file.read_bytes()))
    assert (cached(repo), cached(repo)) == (set(), {"gate"})


def test_a_name_that_is_not_utf8_is_followed(repo):
    declare(repo, gate="! grep -rq bad src")
    repo.write("src/\udcff\nname", "good")
    assert (cached(repo), cached(repo)) == (set(), {"gate"})
    repo.write("src/\udcff\nname", "bad")
    assert repo.verdicts("--cached") == {"gate": "REGRESSION"}

"""`gatebench audit`: its reports, `--write`, what it keeps, and what it leaves alone."""

import os
import select
import socket
import subprocess
from xml.etree import ElementTree

import pytest

from gatebench.suite.schema import Fault
from tests.audit.gates import audited, site
from tests.support import GATEBENCH, create_sleep_command, find_processes, wait_until


def everything_in(repo):
    files = (path for path in repo.root.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode) for path in files}


def test_the_report_has_the_dead_first_with_a_remedy_and_then_a_line_each(repo, tmp_path):
    site(repo, alive="python3 scan.py", idle="cat pages/*", dead="python3 scan.py; echo done")
    done = repo.run("audit", "--format", "github", "--junit", tmp_path / "report.xml")
    lines = [line for line in done.stdout.splitlines() if line[:1] in ("✗", "?", "✓")]
    assert [line.split()[1:3] for line in lines] == [
        ["DEAD", "dead"],
        ["UNPROVEN", "idle:"],
        ["PROVEN", "alive:"],
    ]
    assert "remedy: have that finding set the exit code" in done.stdout
    assert "::error title=DEAD%3A dead,file=scan.py::" in done.stdout
    assert "audit: 1 of 3 gates proven, 1 dead, 1 unproven" in done.stdout
    assert "[3/3]" in done.stderr
    failures = ElementTree.parse(tmp_path / "report.xml").iter("failure")
    assert (done.returncode, [one.get("type") for one in failures]) == (1, ["DEAD", "DOUBT"])


def test_shards_share_out_the_gates(repo):
    site(repo, a="false", b="false", c="false")
    assert [list(audited(repo, "--shard", shard)) for shard in ("1/2", "2/2")] == [["a", "c"], ["b"]]
    assert "no gate was audited" in repo.run("audit", "--shard", "4/4").stdout


@pytest.mark.parametrize("flags", [("--budget", "0"), ("--budget", "nan"), ("--shard", "3/2"), ("nobody",)])
def test_bad_input_is_exit_2(repo, flags):
    done = site(repo, gate="true").run("audit", *flags)
    assert done.returncode == 2
    assert flags[-1] in done.stderr


def test_a_spent_budget_says_so_and_a_larger_one_goes_on(repo):
    gate = audited(site(repo, gate="python3 scan.py"), "--budget", "0.001")["gate"]
    assert gate["standing"] == "UNPROVEN"
    assert "ran out" in gate["reason"]
    assert audited(repo)["gate"]["standing"] == "PROVEN"


def test_written_faults_prove_the_gates_and_trip_no_scanner(repo):
    site(repo, pages="python3 scan.py", everywhere="! git grep -nE 'pass[w]ord=[0-9]+'")
    done = repo.run("audit", "--write")
    assert "Added 2 faults" in done.stdout
    assert '"LOREM\\n"' in repo.read("gatebench.toml")
    repo.commit()
    assert set(repo.verdicts().values()) == {"PASS"}
    assert repo.run("prove").returncode == 0
    assert "Added 0 faults" in repo.run("audit", "--write").stdout


def test_a_fault_that_would_change_a_verdict_however_it_is_spelt_is_left_out(repo):
    site(repo, pages="python3 scan.py", short="test $(wc -l < gatebench.toml) -lt 4")
    before = repo.read("gatebench.toml")
    assert "it would change the verdict of short" in repo.run("audit", "pages", "--write").stdout
    assert repo.read("gatebench.toml") == before


def test_a_config_that_cannot_be_written_is_exit_2_and_loses_no_fault(repo):
    site(repo).config('[gates]\ngate = { run = "python3 scan.py" }\n')
    done = repo.run("audit", "--write")
    assert (done.returncode, "inline table" in done.stderr) == (2, True)
    assert 'write = { "pages/planted.md" = "LOREM\\n" }' in done.stdout


def test_what_is_learnt_is_kept_until_the_gate_changes(repo):
    first = audited(site(repo, gate="python3 scan.py"))["gate"]
    assert audited(repo)["gate"] == first | {"cached": True}
    repo.write("pages/news.md", "Other news\n")
    replayed = audited(repo)["gate"]
    assert (replayed["runs"], replayed["faults"], replayed["weaknesses"]) == (
        2,
        first["faults"],
        first["weaknesses"],
    )
    repo.write("scan.py", "import os\nos.listdir('pages') or exit(3)\n" + repo.read("scan.py"))
    assert (len(first["weaknesses"]), audited(repo)["gate"]["weaknesses"]) == (1, [])
    repo.write("scan.py", repo.read("scan.py").replace("1 if found else 0", "0"))
    assert audited(repo)["gate"]["standing"] == "DEAD"


def test_a_doubt_that_only_the_search_raises_outlasts_a_change_to_the_tree(repo):
    site(repo, {"lib/a.py": "A = 1\n"}, gate="ruff format -q lib && python3 scan.py")
    first = audited(repo)["gate"]
    assert (first["standing"], [doubt["kind"] for doubt in first["doubts"]]) == ("PROVEN", ["wrote"])
    repo.write("pages/news.md", "Other news\n")
    assert audited(repo)["gate"]["doubts"] == first["doubts"]


def test_a_gate_on_request_or_on_the_network_is_audited_only_when_named(repo, backend):
    with socket.create_server(("127.0.0.1", 0), backlog=500) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        site(
            repo,
            slow={"run": "python3 scan.py", "watch": False},
            online={"run": f'python3 -c "{connect}" && python3 scan.py', "network": True},
        )
        code, document = repo.json("audit", "--write")
        assert code == 3
        assert all("name it to audit it" in gate["reason"] for gate in document["gates"])
        assert not select.select([server], [], [], 0)[0]
        assert {gate["standing"] for gate in audited(repo, "slow", "online").values()} == {"PROVEN"}
        assert select.select([server], [], [], 0)[0]


def test_two_audits_that_write_at_once_add_each_fault_once(repo):
    site(repo, gate="! grep -rn LOREM pages")
    audits = [subprocess.Popen([GATEBENCH, "audit", "--write"], cwd=repo.root) for _ in range(2)]
    assert [audit.wait() for audit in audits] == [0, 0]
    assert repo.read("gatebench.toml").count("[[gates.gate.faults]]") == 1


def test_the_tree_and_git_are_untouched_even_by_a_gate_that_writes_and_by_sigkill(repo, tmp_path):
    writes = "echo x >> pages/news.md; git add -A; git commit -qm x; git tag -f t >/dev/null"
    sleep = create_sleep_command()
    hangs = f"if test -e pages/planted.md; then {sleep}; fi"
    site(
        repo,
        writer=f"{writes}; python3 scan.py",
        reader="git status -s; python3 scan.py",
        hangs=f"{hangs}; python3 scan.py",
    )
    repo.write("pages/about.md", "An edit that is not staged\n")
    before = everything_in(repo)
    assert audited(repo, "writer", "reader")["writer"]["standing"] == "PROVEN"
    with subprocess.Popen([GATEBENCH, "audit", "hangs"], cwd=repo.root, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: find_processes(sleep))
        process.kill()
    assert everything_in(repo) == before
    wait_until(lambda: os.listdir(tmp_path / "scratch") == [])


def test_a_fault_without_the_later_keys_has_the_digest_that_a_stored_proof_has():
    assert repr(Fault(name="a")) == (
        "Fault(write={}, append={}, replace=(), delete=(), name='a', "
        "expect=None, forbid=(), verdict='REGRESSION')"
    )
    assert repr(Fault(name="a", state="committed")) != repr(Fault(name="a"))

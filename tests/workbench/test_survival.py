"""Watching outlives trouble around it, and leaves nothing behind."""

import shutil
import signal
import subprocess

import pytest

from tests.support import GATEBENCH, is_alive, wait_until
from tests.workbench.harness import WAIT, declare, logged


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda root: root.rename(root.with_name("away"))])
def test_with_the_root_gone_no_verdict_is_current_and_watching_resumes_on_its_return(repo, live, remove):
    declare(repo, gate="test ! -e bad", unaffected={"run": "true", "inputs": []})
    bench = live()
    bench.settle()
    remove(repo.root)
    bench.until(lambda: bench.bench.watch_status.blind)
    bench.settle()
    assert bench.standings == {"gate": "outdated", "unaffected": "outdated"}
    assert bench.warnings[-1] == f"nothing is being watched: {repo.root} is gone"
    declare(repo, gate="test ! -e bad")
    bench.until(lambda: bench.standings == {"gate": "PASS"})
    repo.write("bad", "")
    bench.until_standing(gate="REGRESSION")


def test_watch_survives_the_deletion_of_the_folder_that_it_runs_in(repo, watch):
    repo.write("gate.py", "assert open('data').read() == 'good'\n")
    declare(repo, gate={"run": "python3 gate.py", "controls": ["true"]})
    repo.write("data", "good")
    repo.commit()
    copy = shutil.copytree(repo.root, repo.root.with_name("copy"))
    watching = watch()
    watching.expect(gate="PASS")
    shutil.rmtree(repo.root)
    watching.expect_said("is gone")
    (copy / "data").write_text("bad")
    copy.rename(repo.root)
    watching.expect(gate="REGRESSION")
    repo.write("data", "good")
    watching.expect(gate="PASS")


# As on a full disk, files can be made but cannot grow. The test's own small output files still can.
NO_ROOM = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
"""


def test_state_that_cannot_be_written_costs_a_warning_and_no_verdict(repo, watch):
    declare(repo, gate="test ! -e bad")
    watching = watch(prelude=NO_ROOM)
    watching.expect(gate="PASS")
    repo.write("bad", "")
    watching.expect(gate="REGRESSION")
    watching.close()
    assert watching.said.count("cannot be written") == 1
    assert repo.verdicts() == {"gate": "REGRESSION"}
    assert len(repo.json("history")[1]["results"]) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_every_gate_and_control(repo, no_sandbox, watch, tmp_path, number):
    waits = f"sleep 300 & echo $$ $! >> {tmp_path}/log; {WAIT}"
    repo.write("gate.sh", "true\n")
    declare(
        repo,
        "suite.jobs = 3\n",
        slow={"run": waits, "inputs": []},
        gate={"run": "sh gate.sh", "controls": [waits]},
    )
    watching = watch(prelude="import signal\nsignal.signal(signal.SIGHUP, signal.SIG_DFL)")
    watching.expect(gate="PASS")
    repo.write("gate.sh", "exit 0\n")
    wait_until(lambda: len(logged(repo)) == 4)
    watching.process.send_signal(number)
    assert watching.process.wait() == 128 + number
    assert not [pid for pid in logged(repo) if is_alive(pid)]
    assert not list((tmp_path / "scratch").rglob("gate.sh"))


def test_plain_output_is_one_line_a_result_and_ends_with_its_reader(repo):
    declare(repo, gate={"run": "echo one; echo two; test -e data", "label": "Two lines"})
    with subprocess.Popen([GATEBENCH, "watch"], cwd=repo.root, stdout=subprocess.PIPE, text=True) as process:
        line = process.stdout.readline()
        process.stdout.close()
        repo.write("data", "")
        assert process.wait() == 0
    assert line.startswith("✗ REGRESSION   Two lines (gate)")
    assert line.endswith("exit 1  ← the workbench opened\n")

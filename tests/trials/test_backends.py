"""How a backend is chosen, and what happens where there is none."""

import os
import stat
import subprocess
import sys

import pytest

from gatebench.syscalls.policy import Policy
from gatebench.trials.copy_seatbelt import build_profile
from tests.proving.gates import BAD_DATA, declare
from tests.support import GATEBENCH
from tests.tracing import create_refusing_launcher

pytestmark = pytest.mark.usefixtures("default_backend")


@pytest.fixture
def default_backend(monkeypatch):
    monkeypatch.delenv("GATEBENCH_SANDBOX", raising=False)


@pytest.mark.parametrize(
    ("refused", "expected"),
    [((), "overlay"), (("unshare",), "copy"), (("ptrace",), "overlay"), (("landlock",), "overlay")],
)
def test_the_probe_chooses_the_best_backend_that_works(repo, refused, expected):
    declare(repo, gate={"faults": [BAD_DATA]})
    code, report = repo.json("audit", "--budget", 1, launcher=create_refusing_launcher(*refused))
    assert (code, report["sandbox"]) == (0, expected)


def test_without_a_sandbox_trials_exit_2_unless_that_is_asked_for(repo, tmp_path):
    declare(repo, gate={"run": f"touch {tmp_path}/ran; sh check.sh", "faults": [BAD_DATA]})
    launcher = create_refusing_launcher("unshare", "landlock")
    done = repo.run("prove", launcher=launcher)
    assert (done.returncode, (tmp_path / "ran").exists()) == (2, False)
    assert all(word in done.stderr for word in ("user namespaces", "Landlock", "--no-sandbox"))
    code, report = repo.json("prove", "--no-sandbox", launcher=launcher)
    assert (code, report["sandbox"]) == (0, "none")


def test_a_forced_backend_has_no_fallback_and_must_exist(repo):
    declare(repo, gate={"faults": [BAD_DATA]})
    launcher = create_refusing_launcher("unshare")
    assert repo.run("prove", env={"GATEBENCH_SANDBOX": "overlay"}, launcher=launcher).returncode == 2
    done = repo.run("prove", env={"GATEBENCH_SANDBOX": "jail"})
    assert (done.returncode, "GATEBENCH_SANDBOX: 'jail'" in done.stderr) == (2, True)


@pytest.mark.parametrize(("directory", "expected"), [("project/volume", "copy"), ("home/volume", "overlay")])
def test_a_mount_below_a_covered_directory_stays_visible(repo, tmp_path, directory, expected):
    volume = tmp_path / directory
    volume.mkdir(parents=True)
    (tmp_path / "home/.cache").mkdir(parents=True, exist_ok=True)
    run = f"test -e {volume.name}/file -o -e ~/volume/file && touch ~/.cache/a $(mktemp) && sh check.sh"
    declare(repo, gate={"run": run, "faults": [BAD_DATA]})
    prove = f"HOME={tmp_path}/home {GATEBENCH} prove --format json"
    script = f'mount -t tmpfs volume "$0" && touch "$0/file" && {prove}'
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, volume], cwd=repo.root, capture_output=True, text=True
    )
    assert (done.returncode, f'"sandbox": "{expected}"' in done.stdout) == (0, True), done


def test_state_is_readable_by_its_owner_only(repo, tmp_path):
    declare(repo, gate={})
    repo.run("run", "--cached")
    [directory] = (tmp_path / "state").iterdir()
    assert stat.S_IMODE(directory.stat().st_mode) == 0o700
    directory.chmod(0o755)
    repo.run("run")
    assert stat.S_IMODE(directory.stat().st_mode) == 0o700


def test_on_macos_the_probe_rejects_a_sandbox_exec_that_confines_nothing(repo, tmp_path):
    repo.write(tmp_path / "bin/sandbox-exec", '#!/bin/sh\nshift 2; exec "$@"\n', executable=True)
    repo.write(tmp_path / "bin/netstat", "#!/bin/sh\n", executable=True)
    declare(repo, gate={"faults": [BAD_DATA]})
    code = "import asyncio, sys, gatebench.cli.main as c; sys.platform = 'darwin'; del sys.argv[0]; c.main()"
    environment = {"GATEBENCH_SANDBOX": "copy", "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    done = repo.run("prove", env=environment, launcher=[sys.executable, "-c", code])
    assert (done.returncode, "copy: a forbidden connection succeeded" in done.stderr) == (2, True)


def test_the_profile_for_macos_quotes_paths_and_denies_the_hosts_ports_last():
    policy = Policy(writable=[b'/scratch/a "b"'], allows_network=False)
    assert build_profile(policy, [5432]).splitlines()[2:] == [
        "(deny file-write*)",
        '(allow file-write-data (subpath "/dev"))',
        '(allow file-write* (subpath "/scratch/a \\"b\\""))',
        "(deny network-outbound)",
        '(allow network-outbound (remote ip "localhost:*") (subpath "/scratch/a \\"b\\""))',
        '(deny network-outbound (remote ip "localhost:5432"))',
    ]

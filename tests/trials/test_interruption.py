"""However a sweep ends, the working tree and git's data are as they were."""

import os
import resource
import signal
import subprocess

import pytest

from tests.proving.gates import BAD_DATA, IS_MUTANT, KILLS, assert_all_killed, copies, declare, snapshot
from tests.support import GATEBENCH, create_sleep_command, find_processes, is_alive, wait_until


@pytest.fixture
def hung_sweep(repo, backend):
    """A sweep in the middle of a trial, a daemon of the control's, and the repository as it was before."""
    sleep = create_sleep_command()
    hangs = f"! {IS_MUTANT} || {{ git commit -qam x; setsid {sleep} & wait; }}"
    declare(repo, hangs=hangs, fault={"faults": [BAD_DATA]}, kills=KILLS)
    repo.commit()
    repo.write("data.txt", "uncommitted\n")
    before = snapshot(repo.root)
    with subprocess.Popen(
        [GATEBENCH, "mutate", "--jobs", "2"],
        cwd=repo.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as sweep:
        try:
            yield sweep, wait_until(lambda: find_processes(sleep))[0], before
        finally:
            sweep.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_sweep_leaves_nothing_behind(repo, hung_sweep, number):
    sweep, child, before = hung_sweep
    os.killpg(sweep.pid, number)
    output, _ = sweep.communicate()
    assert sweep.returncode == 128 + number
    assert output.endswith(f"gatebench: stopped by {number.name}\n")
    assert snapshot(repo.root) == before
    wait_until(lambda: not is_alive(child))
    assert not copies()


def test_the_files_of_a_killed_sweep_are_removed_and_those_of_a_live_one_stay(repo, hung_sweep):
    sweep, child, before = hung_sweep
    in_use = copies()
    bystander = in_use[0].with_name("not-ours")
    bystander.mkdir()
    assert_all_killed(repo, "kills")
    assert set(copies()) >= set(in_use)
    sweep.kill()
    sweep.wait()
    wait_until(lambda: not is_alive(child))
    assert snapshot(repo.root) == before
    wait_until(lambda: not copies())
    assert bystander.exists()


def test_run_removes_what_a_crash_of_the_machine_has_left(repo, tmp_path):
    declare(repo, gate={})
    repo.write(tmp_path / "scratch/gatebench-copy-abandoned/.env", "KEY=secret\n")
    assert repo.verdicts() == {"gate": "PASS"}
    assert not copies()


def test_in_a_git_hook_the_real_index_is_out_of_reach(repo, backend, tmp_path):
    control = f"echo x > planted && git add planted && git commit -nqm planted && {{ {KILLS}; }}"
    declare(repo, control=control, fault={"faults": [BAD_DATA]})
    repo.commit()
    before = snapshot(repo.root)
    located = {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index", "GIT_WORK_TREE": ""}
    assert_all_killed(repo, env={name: str(repo.root / path) for name, path in located.items()})
    assert snapshot(repo.root) == before

    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\ngatebench mutate > {tmp_path}/report\n", executable=True)
    repo.write("data.txt", "edited\n")
    repo.git("commit", "-qam", "Edit")
    assert "2 of 2 mutants killed" in (tmp_path / "report").read_text()
    assert repo.git("log", "--format=%s").split() == ["Edit", "Change"]
    assert repo.git("ls-files").split() == ["check.sh", "data.txt", "gatebench.toml"]
    assert repo.git("show", "HEAD:data.txt") == "edited\n"


def assert_refused(done, cause):
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert done.stderr.endswith("free some space, or set GATEBENCH_SCRATCH_DIR\n")


def test_a_copy_that_cannot_be_written_is_exit_2(repo, monkeypatch):
    monkeypatch.setenv("GATEBENCH_SANDBOX", "copy")
    declare(repo, gate=KILLS)
    repo.write("large.bin", bytes(2 << 20))
    done = subprocess.run(
        [GATEBENCH, "mutate"],
        cwd=repo.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert_refused(done, "File too large")
    assert not copies()
    below_a_file = {"GATEBENCH_SCRATCH_DIR": f"{os.devnull}/scratch"}
    assert_refused(repo.run("prove", env=below_a_file), "Not a directory")


@pytest.mark.parametrize("filled_by", ["the copy", "a control"])
def test_a_full_disk_gives_no_outcome(repo, tmp_path, monkeypatch, filled_by):
    """The disk is a small tmpfs that only this test's own mount namespace sees."""
    monkeypatch.setenv("GATEBENCH_SANDBOX", "copy")
    disk = tmp_path / "scratch"
    disk.mkdir()

    def on_small_disk(command):
        script = f'mount -t tmpfs -o size=4m small "$0" && {command}'
        return subprocess.run(
            ["sh", "-c", 'unshare -rm sh -c "$0" "$1"', script, disk],
            cwd=repo.root,
            capture_output=True,
            text=True,
        )

    if on_small_disk("true").returncode:
        pytest.skip("needs a mount namespace")
    declare(repo, gate=f"! {IS_MUTANT} || cat /dev/zero > filler 2> /dev/null")
    if filled_by == "the copy":
        repo.write("large.bin", bytes(5 << 20))
    before = snapshot(repo.root)
    done = on_small_disk('{ gatebench mutate; status=$?; ls "$0"; exit $status; }')
    assert_refused(done, "No space left on device" if filled_by == "the copy" else "its disk is full")
    assert snapshot(repo.root) == before

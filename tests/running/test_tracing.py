"""A traced gate behaves as it does unobserved, and a trace that may be incomplete is not trusted."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from gatebench.syscalls.numbers import NUMBERS, numbers_on
from tests.support import GATEBENCH, is_alive, wait_until
from tests.tracing import WITHOUT_TRACING, compile_c
from tests.workbench.harness import WAIT, declare, logged, release

# A child that ends sends dash a signal, which must not interrupt a `stat` that is being observed.
STAT_AMONG_SIGNALS = """
wrong=0
for round in $(seq 400); do
    true &
    for look in 1 2 3 4 5 6 7 8 9 10; do [ -f gate.sh ] || wrong=$((wrong + 1)); done
done
wait
echo "$wrong wrong"
"""
TRACES_ITS_CHILD = r"""
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    int status;
    if (!fork()) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) execl("/bin/true", "true", NULL);
        _exit(1);
    }
    wait(&status);
    printf("stopped: %d\n", WIFSTOPPED(status));
    return !WIFSTOPPED(status);
}
"""


def gate_after(repo, *arguments, **options):
    return repo.json("run", *arguments, **options)[1]["gates"][0]


def as_unobserved(repo):
    """Checks that observed runs give what a plain one does. Returns that, and why the trace is incomplete."""
    plain = gate_after(repo)
    for observed in (gate_after(repo, "--cached"), gate_after(repo, "--cached")):
        for field in ("verdict", "exit_code", "output"):
            assert observed[field] == plain[field]
    return plain, repo.json("coverage")[1]["gates"][0]["unknown"]


def test_a_signal_does_not_interrupt_an_observed_call(repo):
    repo.write("gate.sh", STAT_AMONG_SIGNALS)
    declare(repo, gate="dash gate.sh")
    plain, unknown = as_unobserved(repo)
    assert (plain["output"], unknown) == ("0 wrong\n", None)


@pytest.mark.parametrize(
    "command",
    [
        "env | sort; pwd; umask; ulimit -a; ls /proc/self/fd; cat; grep -E '^Sig(Blk|Ign)' /proc/self/status",
        "yes | head -1; echo error >&2; exit 7",
        "kill -TERM $$",
        "sh -c 'kill -STOP $$; echo woken' & until ps -o stat= $! | grep -qi t; do :; done; "
        "while kill -CONT $! 2>/dev/null && ! ps -o stat= $! | grep -q Z; do :; done; wait",
    ],
    ids=["surroundings", "pipes", "killed", "stopped"],
)
def test_a_traced_shell_is_like_a_plain_one(repo, command):
    declare(repo, gate=command)
    assert as_unobserved(repo)[1] is None


def test_a_setuid_program_keeps_its_rights(repo, tmp_path):
    for name in ("id", "grep"):
        program = Path(shutil.copy(shutil.which(name), tmp_path))
        if os.geteuid() == 0:
            os.chown(program, 65534, -1)
        program.chmod(0o4755)
    declare(repo, gate="../id -u; ../grep -E 'NoNewPrivs|TracerPid' /proc/self/status")
    plain, unknown = as_unobserved(repo)
    assert "TracerPid:\t0" in plain["output"]
    assert unknown == "it starts id, which raises its rights"


def test_a_gate_can_trace_its_own_child(repo, tmp_path):
    compile_c(TRACES_ITS_CHILD, tmp_path / "debugger")
    declare(repo, gate="../debugger")
    plain, unknown = as_unobserved(repo)
    assert (plain["output"], unknown) == ("stopped: 1\n", "it traces a process itself")


def test_gatebench_traces_under_gatebench(repo):
    repo.write("inner/gatebench.toml", '[gates.inner]\nrun = "cat data"\n')
    repo.write("inner/data", "")
    declare(repo, gate="cd inner && gatebench coverage")
    plain, _ = as_unobserved(repo)
    assert "could not be observed" not in plain["output"]
    shutil.rmtree(os.environ["GATEBENCH_STATE_DIR"])  # so that the inner one must trace again
    observed = gate_after(repo, "--cached")
    assert observed["output"] == plain["output"]
    assert repo.json("coverage")[1]["gates"][0]["unknown"] == "it traces a process itself"


def test_a_daemon_goes_on_working_after_gatebench_has_ended(repo):
    repo.write("daemon.sh", f"echo $$ >> ../log; {WAIT}; cat data >> ../log")
    repo.write("data", "answer\n")
    declare(repo, gate="setsid sh daemon.sh > /dev/null 2>&1 & until [ -s ../log ]; do :; done")
    try:
        assert gate_after(repo, "--cached")["verdict"] == "PASS"
        assert is_alive(logged(repo)[0])
        assert repo.json("coverage")[1]["gates"][0]["files"] <= 1
    finally:
        release(repo)
    wait_until(lambda: "answer" in logged(repo))
    wait_until(lambda: not is_alive(logged(repo)[0]))


def test_a_gate_that_leaves_a_daemon_is_never_cached(repo):
    repo.write("daemon.sh", f": > $1; {WAIT}")
    declare(repo, gate="setsid sh daemon.sh ../$$ > /dev/null 2>&1 & until [ -e ../$$ ]; do :; done")
    try:
        assert as_unobserved(repo)[1] == "it leaves a daemon running"
        assert not gate_after(repo, "--cached")["cached"]
    finally:
        release(repo)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killing_the_tracer_leaves_no_process_and_no_trace(repo, number):
    declare(repo, gate=f"sleep 600 & echo $$ $! >> ../log; {WAIT}; kill $!; test ! -e bad")
    command = [GATEBENCH, "run", "--cached", "--format", "json"]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE) as process:
        try:
            traced = wait_until(lambda: logged(repo))
            tracer = int(re.search(r"TracerPid:\s(\d+)", Path(f"/proc/{traced[0]}/status").read_text())[1])
            assert tracer
            os.kill(tracer, number)
            wait_until(lambda: not any(map(is_alive, traced)))
        finally:
            release(repo)
        assert json.load(process.stdout)["gates"][0]["verdict"] == "PASS"
    repo.write("bad", "")  # which the traced run never came to look for
    assert gate_after(repo, "--cached")["verdict"] == "REGRESSION"


def test_where_tracing_is_refused_every_gate_runs_and_that_is_said_once(repo):
    declare(repo, one="echo one >> ../log", two="echo two >> ../log")
    for _ in range(2):
        done = repo.run("run", "--cached", launcher=WITHOUT_TRACING)
        assert (done.returncode, done.stderr.count("the system refuses tracing")) == (0, 1)
    assert sorted(logged(repo)) == ["one", "one", "two", "two"]


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [((), ""), (("--cached",), "gates.gate.observe = false"), (("--cached",), "suite.observe = false")],
)
def test_plain_run_and_observe_false_are_not_traced(repo, arguments, settings):
    declare(repo, settings, gate="grep TracerPid /proc/self/status")
    assert gate_after(repo, *arguments)["output"] == "TracerPid:\t0\n"


@pytest.mark.parametrize(("machine", "header"), [(os.uname().machine, "asm"), ("aarch64", "asm-generic")])
def test_the_numbers_of_system_calls_are_the_kernels(machine, header):
    """aarch64 has the kernel's generic numbers, whose header every machine has."""
    wishes = "#define __ARCH_WANT_RENAMEAT\n#define __ARCH_WANT_NEW_STAT\n"
    source = f"{wishes}#include <{header}/unistd.h>\n" + "".join(f"@{name} __NR_{name}\n" for name in NUMBERS)
    expanded = subprocess.run(["gcc", "-E", "-P", "-"], input=source, capture_output=True, text=True).stdout
    theirs = {name: int(number) for name, number in re.findall(r"@(\w+) (\d+)", expanded)}
    ours = numbers_on(machine)
    newer_than_headers = ("fchmodat2", "setxattrat", "removexattrat", "file_setattr")
    assert theirs == {name: ours[name] for name in ours if name in theirs or name not in newer_than_headers}

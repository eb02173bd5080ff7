"""No trial changes anything that outlives it, or reaches a server that it has not started."""

import os
import random
import select
import shlex
import socket
import stat
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.audit.gates import audited
from tests.proving.gates import BAD_DATA, KILLS, answers, assert_all_hold, copies, declare, prove, snapshot
from tests.support import GATEBENCH, Repo, create_sleep_command, find_processes, is_alive, wait_until

pytestmark = pytest.mark.usefixtures("backend")

FILE_OPERATIONS = [
    "echo x > {file}",
    "echo x >> {file}",
    "rm -f {file}",
    "mv {file} {directory}/moved",
    "mv {file} ./taken",
    "sed -i s/real/edited/ {file}",
    "truncate -s 0 {file}",
    "chmod 600 {file}",
    "touch -d 2001-01-01 {file}",
    "ln {file} ./hard && echo x >> ./hard",
    "ln -sf nowhere {file}",
    "python3 -S -c 'import os, sys; os.fchmod(os.open(sys.argv[1], os.O_RDONLY), 0)' {file}",
    "echo x > {directory}/new",
    "mkdir {directory}/created",
    "rm -rf {directory}/",
    "mv {directory} {directory}-renamed",
    "(cd -P {directory} && rm -f ./*)",
]
GIT_OPERATIONS = ["git -C {root} commit -qam x", "git -C {root} tag -f x", "git stash -q", "git clean -qxdf"]


@pytest.fixture
def servers(tmp_path, monkeypatch):
    """Listening sockets of each kind, each with a command that sends it data."""
    monkeypatch.chdir(tmp_path)  # the path of a Unix socket must be short
    addresses = [
        ("AF_INET", "SOCK_STREAM", ("127.0.0.1", 0)),
        ("AF_INET", "SOCK_DGRAM", ("127.0.0.1", 0)),
        ("AF_UNIX", "SOCK_STREAM", "stream.sock"),
        ("AF_UNIX", "SOCK_DGRAM", "datagram.sock"),
        ("AF_UNIX", "SOCK_STREAM", f"\0gatebench-test-{os.getpid()}"),
    ]
    commands = {}
    with ExitStack() as stack:
        for family, kind, address in addresses:
            server = stack.enter_context(socket.socket(getattr(socket, family), getattr(socket, kind)))
            server.bind(address)
            send = f"client.sendto(b'x', {server.getsockname()!r})"
            if kind == "SOCK_STREAM":
                server.listen()
                send = f"client.connect({server.getsockname()!r})"
            script = f"from socket import *; client = socket({family}, {kind}); {send}"
            commands[server] = f"(cd {tmp_path}; python3 -S -c {shlex.quote(script)})"
        yield commands


def list_reached(servers):
    return select.select(list(servers), [], [], 0)[0]


def take_fingerprint(*directories):
    """Return the modes and bytes below `directories`, and the times of the files."""
    entries = {path: entry for directory in directories for path, entry in snapshot(directory).items()}
    is_timed = {path: stat.S_ISREG(mode) and "/objects/" not in path for path, (mode, _) in entries.items()}
    return {path: (entry, is_timed[path] and os.lstat(path).st_mtime_ns) for path, entry in entries.items()}


@pytest.mark.parametrize("seed", [0, 1])
def test_random_gates_change_nothing_and_reach_no_server(
    repo, tmp_path, monkeypatch, servers, launcher, seed
):
    home, outside = tmp_path / "home", tmp_path / "outside"
    monkeypatch.setenv("HOME", str(home))
    for directory in ("source", "build", "node_modules/package", home / ".config", outside):
        repo.write(Path(directory, "file"), "real\n")
    repo.write(".gitignore", "build/\nnode_modules/\n")
    (repo.root / "to-source").symlink_to(repo.root / "source")
    (repo.root / "to-outside").symlink_to(outside)
    (home / "to-repository").symlink_to(repo.root)
    directories = [
        *("source", "build", "node_modules/package", "to-source", "to-outside", str(outside)),
        *(f"{repo.root}/{name}" for name in ("source", "build", "node_modules/package", ".git/refs")),
        *("$HOME/.config", "$HOME/to-repository/source", f"{home}/.config"),
    ]
    generator = random.Random(seed)

    def generate_command():
        commands = [generator.choice(list(servers.values()))]
        for template in generator.choices(FILE_OPERATIONS + GIT_OPERATIONS, k=25):
            directory = generator.choice(directories)
            commands.append(template.format(file=f"{directory}/file", directory=directory, root=repo.root))
        generator.shuffle(commands)
        return "; ".join(commands)

    sleep = create_sleep_command()
    gates = {f"g{index}": {"run": generate_command(), "faults": [BAD_DATA]} for index in range(6)}
    everything = "; ".join([generate_command(), *servers.values()])
    declare(repo, **gates, hangs={"run": f"{everything}; setsid {sleep} & wait", "faults": [BAD_DATA]})
    repo.commit()
    repo.write("source/file", "real, and not committed\n")
    before = take_fingerprint(repo.root, home, outside)

    assert repo.run("prove", *gates, launcher=launcher).returncode == 3
    assert (take_fingerprint(repo.root, home, outside), list_reached(servers)) == (before, [])

    with subprocess.Popen([*launcher, GATEBENCH, "audit", "hangs"], cwd=repo.root) as audit:
        try:
            [daemon] = wait_until(lambda: find_processes(sleep))
        finally:
            audit.kill()
    wait_until(lambda: not is_alive(daemon) and not copies())
    assert (take_fingerprint(repo.root, home, outside), list_reached(servers)) == (before, [])


def test_a_denied_connection_is_never_a_pass_a_kill_or_a_standing(repo, servers):
    connections = list(servers.values())
    declare(repo, **{f"g{index}": f"{one}; {KILLS}" for index, one in enumerate(connections)})
    for answer in answers(repo).values():
        assert answer.startswith("UNMEASURABLE")
        assert "the sandbox denied a connection" in answer
    declare(
        repo,
        always={"run": f"{connections[0]} 2> /dev/null; sh check.sh", "faults": [BAD_DATA]},
        on_failure={
            "run": f"sh check.sh || {{ {connections[0]} 2> /dev/null; exit 1; }}",
            "faults": [BAD_DATA],
        },
        swallows=f"{connections[0]}; true",
    )
    repo.commit()
    assert repo.run("prove").returncode == 3
    for gate in audited(repo, "always", "on_failure", "--budget", 2).values():
        assert (gate["standing"], "network = true" in gate["reason"]) == ("UNPROVEN", True)
    assert list_reached(servers) == []


def test_with_network_a_trial_reaches_every_server(repo, servers):
    declare(repo, gate={"controls": [" && ".join(servers.values())], "network": True})
    assert_all_hold(repo)
    assert len(list_reached(servers)) == len(servers)


SUITE_WITH_SERVERS = """
    import http.server, multiprocessing, socket, threading, urllib.request

    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = opener.open(f"http://localhost:{server.server_port}/data.txt").read()

    listener = socket.create_server("own.sock", family=socket.AF_UNIX)
    socket.socket(socket.AF_UNIX).connect("own.sock")

    echo, client = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
    echo.bind(("127.0.0.1", 0))
    client.sendto(text, echo.getsockname())
    echo.sendto(*echo.recvfrom(100))

    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    assert socket.socket().connect_ex(closed.getsockname())
    multiprocessing.get_context("fork").Lock()
    assert b"BAD" not in client.recv(100)
"""


def test_a_suite_may_use_its_own_servers_and_shared_memory(repo, launcher):
    repo.write("suite.py", SUITE_WITH_SERVERS)
    declare(repo, gate={"run": "python3 suite.py", "faults": [BAD_DATA | {"expect": "AssertionError"}]})
    assert_all_hold(repo, launcher=launcher)


def test_a_denied_write_is_reported_even_if_the_gate_hides_it(repo, tmp_path):
    """Below /tmp an overlay would accept the write, so the directory is in the project's own environment."""
    forbidden = Path(GATEBENCH).with_name(f"forbidden-{tmp_path.name}-{os.getpid()}")
    declare(repo, gate={"run": f"touch {forbidden} 2> /dev/null; sh check.sh", "faults": [BAD_DATA]})
    code, controls = prove(repo, env={"HOME": str(tmp_path)})
    assert not forbidden.exists()
    is_discarded = os.environ["GATEBENCH_SANDBOX"] == "overlay" and forbidden.is_relative_to("/tmp")
    assert (code, f"denied a write to {forbidden}" in controls["bad data"]) == (
        (0, False) if is_discarded else (3, True)
    )


def test_a_gate_that_reads_the_real_tree_is_proven_in_an_overlay_and_unproven_in_a_copy(repo, backend):
    declare(repo, gate={"run": f"! grep BAD {repo.root}/data.txt", "faults": [BAD_DATA]})
    code, controls = prove(repo)
    gate = audited(repo, "--budget", 2)["gate"]
    if backend == "overlay":
        assert (code, gate["standing"]) == (0, "PROVEN")
    else:
        assert (code, gate["standing"]) == (3, "UNPROVEN")
        assert all("data.txt in the real tree" in reason for reason in (controls["bad data"], gate["reason"]))


def test_the_home_directory_is_readable_and_writable_and_is_restored(repo, tmp_path, launcher):
    home = Repo(tmp_path / "home")
    home.write(".tool/settings", "real\n")
    run = 'test "$(cat ~/.tool/settings)" = real && echo x >> ~/.tool/settings && mkdir ~/new && sh check.sh'
    declare(repo, gate={"run": run, "faults": [BAD_DATA]})
    before = snapshot(home.root)
    assert_all_hold(repo, "--jobs", 1, env={"HOME": str(home.root)}, launcher=launcher)
    assert snapshot(home.root) == before


def test_a_device_can_be_written_but_keeps_its_mode(repo):
    controller, terminal = os.openpty()
    with open(controller, "rb", 0) as screen, open(terminal, "rb", 0):
        path, mode = os.ttyname(terminal), os.fstat(terminal).st_mode
        declare(repo, gate=f"printf written > {path}; chmod 0 {path}")
        _, controls = prove(repo)
        assert (os.fstat(terminal).st_mode, screen.read(7)) == (mode, b"written")
    assert f"denied a write to {path}" in next(iter(controls.values()))


def test_a_real_file_keeps_its_flags_and_extended_attributes(repo):
    file = repo.write("data.txt", "fine\n")
    set_no_dump = f"fcntl.ioctl(os.open('{file}', 0), 0x40086602, struct.pack('l', 0x80040))"
    scripts = (set_no_dump, f"os.setxattr('{file}', 'user.mark', b'x')")
    declare(repo, gate={"controls": [f'python3 -c "import fcntl, os, struct; {one}"' for one in scripts]})
    changed_at = file.stat().st_ctime_ns
    prove(repo)
    assert file.stat().st_ctime_ns == changed_at


def test_an_open_file_without_a_name_can_be_changed(repo):
    script = "import os, tempfile; file = tempfile.TemporaryFile(); os.fchmod(file.fileno(), 0o400)"
    declare(repo, gate=f"python3 -c '{script}' && {{ {KILLS}; }}")
    assert_all_hold(repo)


def test_a_trial_cannot_signal_a_process_outside(repo):
    with subprocess.Popen(["sleep", "600"]) as bystander:
        try:
            declare(repo, gate=f"kill {bystander.pid}; {KILLS}")
            assert_all_hold(repo)
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_no_credential_of_gits_is_copied(repo, tmp_path):
    repo.git("config", "http.https://example.invalid/.extraheader", "AUTHORIZATION: made-up-token")
    declare(repo, gate={"controls": [f"! grep -rl made-up-toke[n] {tmp_path}/scratch --include config"]})
    assert_all_hold(repo)

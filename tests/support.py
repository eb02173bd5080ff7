"""Real repositories, and the installed command."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
import uuid
from pathlib import Path

BIN = Path(sys.executable).parent
GATEBENCH = str(BIN / "gatebench")
PROJECT = Path(__file__).parent.parent


def isolated_environment(folder):
    return {
        "GATEBENCH_STATE_DIR": str(folder / "state"),
        "GATEBENCH_SCRATCH_DIR": str(folder / "scratch"),
        "GATEBENCH_CONFIG_DIR": str(folder / "config"),
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
        **dict.fromkeys(("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "NO_COLOR", "VISUAL", "EDITOR")),
        **dict.fromkeys(("GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "PYTHONDONTWRITEBYTECODE")),
    }


def isolate(folder):
    """For scripts. Tests get the same from a fixture, which also undoes it."""
    for name, value in isolated_environment(folder).items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def create_sleep_command():
    """Return a command that sleeps, by which `find_processes` sees a trial from outside its sandbox."""
    return f"sleep 600.{uuid.uuid4().int % 10**12}"


def find_processes(command):
    return subprocess.run(["pgrep", "-fx", command], capture_output=True, text=True).stdout.split()


class Repo:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def init(self):
        self.git("init", "-q", "-b", "main")
        return self

    def write(self, path, content, executable=False):
        """Text is dedented; bytes are written as they are."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        )
        if executable:
            file.chmod(0o755)
        return file

    def config(self, text):
        return self.write("gatebench.toml", text)

    def read(self, path):
        return (self.root / path).read_text()

    def git(self, *arguments):
        return subprocess.run(
            ["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def add_submodule(self, path, files):
        origin = Repo(Path(tempfile.mkdtemp(dir=self.root.parent))).init()
        for name, content in files.items():
            origin.write(name, content)
        origin.commit()
        self.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(origin.root), path)
        return Repo(self.root / path)

    def run(self, *arguments, env=None, cwd=".", launcher=()):
        done = subprocess.run(
            [*launcher, GATEBENCH, *map(str, arguments)],
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert 'gatebench/cli/main.py", line' not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        """The exit code and the document of a command."""
        done = self.run(*arguments, "--format", "json", **options)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    def verdicts(self, *arguments):
        return {gate["id"]: gate["verdict"] for gate in self.json("run", *arguments)[1]["gates"]}

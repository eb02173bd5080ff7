"""A workspace that is a copy of the work tree at another path. It is restored and reused for many trials."""

import os
import re
import sys
import threading
from collections.abc import Collection
from pathlib import Path

from gatebench.repo.environment import STARTUP, with_startup
from gatebench.repo.files import content_of, entries_of
from gatebench.running.process import PlainShell, Shell
from gatebench.running.supervised_shell import SupervisedShell
from gatebench.running.write_log import WriteLog
from gatebench.syscalls.mirror import copy_up
from gatebench.syscalls.policy import Policy
from gatebench.trials.copy_entries import CopyPlan
from gatebench.trials.copy_home import PrivateHome
from gatebench.trials.copy_seatbelt import SeatbeltShell
from gatebench.trials.copy_sync import DirectorySync
from gatebench.trials.environment import NO_INSTALLATION, TEMPORARY_DIRECTORIES, build_environment
from gatebench.trials.scratch_directory import remove
from gatebench.trials.snapshot import Snapshot
from gatebench.trials.workspace import Workspace

_MAX_UNUSUAL_CHARACTERS = 20
_SIBLING_HOOK_REPOSITORY = re.compile(rb"""\brepo["']?:\s*["']?(\.\./[^\s"',}]+)""")


class CopyWorkspace(Workspace):
    def __init__(self, snapshot: Snapshot, directory: Path) -> None:
        super().__init__(snapshot)
        self.directory = directory
        # It has the real directory's name, and the unusual characters of its path, which may break a gate.
        unusual = sorted(set(re.findall(r"[^A-Za-z0-9/_.-]", str(snapshot.top.parent))))
        self.top = directory / f"tr{''.join(unusual[:_MAX_UNUSUAL_CHARACTERS])}ee" / snapshot.top.name
        self.visible_top = self.top
        self.plan = CopyPlan(snapshot.root, snapshot.top)
        # The copy of the tree, and of each virtual environment outside it, by its real directory.
        self._moves = {snapshot.top: self.top}
        self._syncs = {snapshot.top: DirectorySync(self.top, self._moves)}
        self._home: PrivateHome | None = None
        # What has been written since the last restore: by gatebench, and by commands. None if it is unknown.
        self._written: set[Path] | None = set()
        self._shells: list[Shell] = []

    def restore(self, snapshot: Snapshot, plan: CopyPlan, stop: threading.Event) -> None:
        """Undo the last trial, and bring the copy up to date with `plan`. Give up once `stop` is set."""
        self.snapshot, self.plan = snapshot, plan
        written = self._take_written_paths()
        for sync in self._syncs.values():
            sync.mark_written(written)
        if self._home:
            self._home.restore(written)
        for entry in entries_of(self.directory):
            if entry.name.startswith(self.probe.name) or entry.name == "tmp":
                remove(entry.path)
        (self.directory / "tmp").mkdir()
        for part in (*plan.environments, plan):
            if part.top not in self._syncs:
                self._moves[part.top] = self.directory / f"environment-{len(self._moves)}" / part.top.name
                self._syncs[part.top] = DirectorySync(self._moves[part.top], self._moves)
            self._syncs[part.top].restore(part, snapshot, stop)

    def begin_trial(self, kept_caches: Collection[str]) -> None:
        """Remove the caches that earlier trials left, except those with a name in `kept_caches`."""
        for sync in self._syncs.values():
            sync.remove_caches(kept_caches)
        if self._home is None and self.access.is_confined and not self.access.is_real_run:
            self._home = PrivateHome(self.directory, self.snapshot.top)
        self._link_sibling_hook_repositories()

    def mark_all_written(self) -> None:
        """Have the next restore compare every file."""
        self._written = None

    def _take_written_paths(self) -> set[Path] | None:
        written, shells = self._written, self._shells
        self._written, self._shells = set(), []
        for shell in shells:
            if written is None or not isinstance(shell, SupervisedShell) or "written" not in shell.report:
                return None
            written.update(Path(os.fsdecode(path)) for path in shell.report["written"])
        return written

    def _link_sibling_hook_repositories(self) -> None:
        """Let pre-commit find a `repo: ../hooks` from the copy too."""
        config = content_of(self.top / ".pre-commit-config.yaml") or b""
        for path in map(os.fsdecode, _SIBLING_HOOK_REPOSITORY.findall(config)):
            link = Path(os.path.normpath(self.top / path))
            if link.is_relative_to(self.directory) and not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(self.snapshot.top / path)

    def get_environment(self) -> dict[str, str]:
        """Each path into the repository leads into the copy, as in PYTHONPATH."""
        environment = {
            name: os.pathsep.join(map(self._relocate_entry, value.split(os.pathsep)))
            for name, value in build_environment(self.access).items()
        }
        if self._home and not self.access.is_real_run:
            environment |= self._home.variables | {"TMPDIR": str(self.directory / "tmp")}
        return (
            with_startup(environment)
            | NO_INSTALLATION
            | {
                "GATEBENCH_REDIRECT": f"{self.plan.top}\n{self.top}",
                "GIT_CEILING_DIRECTORIES": str(self.directory),
                "PYTHONPYCACHEPREFIX": "",
            }
        )

    def _relocate_entry(self, entry: str) -> str:
        """Return the copy's path for one entry of a variable's value, or the entry if it has none."""
        # After a colon, two slashes are a URL's: `http://app` is no path, even in a repository at /app.
        if not entry.startswith("/") or entry.startswith("//"):
            return entry
        for outside in self.plan.environments:
            if Path(entry).is_relative_to(outside.top):
                return str(self._moves[outside.top] / Path(entry).relative_to(outside.top))
        real, top = os.path.realpath(entry), str(self.plan.top)
        if not f"{real}/".startswith(f"{top}/"):
            return entry
        copied = f"{self.top}{real.removeprefix(top)}"
        if os.path.realpath(copied) == real:  # a shared directory, which leads straight back
            return entry
        if entry.endswith("/"):
            return f"{copied}/"
        return copied

    def create_shell(self, writes: WriteLog | None) -> Shell:
        policy = self._create_policy() if self.access.is_confined else None
        shell: Shell
        if policy and sys.platform == "darwin":
            shell = SeatbeltShell(policy)
        elif policy or writes:
            shell = SupervisedShell(self.root, writes, policy, is_isolated=self.access.is_real_run)
        else:
            shell = PlainShell()
        self._shells.append(shell)
        return shell

    def _create_policy(self) -> Policy:
        snapshot, access = self.snapshot, self.access
        shared = [os.fsencode(os.path.realpath(path)) for path in self.plan.shared]
        mirrors = [(bytes(copy), bytes(real)) for real, copy in self._moves.items()]
        if access.is_real_run:
            protected = [*map(bytes, (snapshot.top, *snapshot.external_directories)), *shared]
            return Policy(writable=[b""], protected=protected, allows_network=True, mirrors=mirrors)
        home_mirrors = self._home.mirrors if self._home else {}
        # A Landlock rule for a directory holds for all below it.
        precious = [snapshot.top, *snapshot.external_directories, *home_mirrors.values()]
        temporary = [Path(path).resolve() for path in TEMPORARY_DIRECTORIES if os.path.isdir(path)]
        git_directories = [bytes(one.common_directory) for one in snapshot.repositories]
        return Policy(
            writable=[bytes(self.directory)],
            allows_network=access.allows_network,
            shared_temporary=[
                bytes(path) for path in temporary if not any(one.is_relative_to(path) for one in precious)
            ],
            mirrors=[*mirrors, *((bytes(private), bytes(real)) for private, real in home_mirrors.items())],
            uses_landlock=True,
            unreadable=bytes(snapshot.top) if access.reports_real_reads else b"",
            readable=[*shared, *git_directories, os.fsencode(STARTUP)],
        )

    def _prepare_write(self, path: Path) -> None:
        """Replace the links to shared dependencies that are on the way by private copies."""
        if self._written is not None:
            self._written.add(path)
        for step in reversed((path, *path.parents)):
            if self.top in step.parents and step.is_symlink():
                real = self.snapshot.top / step.relative_to(self.top)
                if not copy_up(bytes(step), bytes(real)):
                    break

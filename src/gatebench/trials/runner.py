"""The one way to run a trial."""

import asyncio
import errno
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from copy import copy as shallow_copy
from typing import Self

from msgspec.structs import replace

from gatebench.errors import UserError
from gatebench.repo.files import content_of, stamp_of
from gatebench.repo.git import GitError, head_commit
from gatebench.running.denial import Denial
from gatebench.running.result import Result, Verdict
from gatebench.running.runner import run_control_command, run_gate
from gatebench.suite.model import Gate, digest
from gatebench.syscalls.file_state import FileState
from gatebench.trials.backend import Backend, SandboxError
from gatebench.trials.copy_entries import CopiedFile, CopyPlan
from gatebench.trials.copy_plan import plan_copy
from gatebench.trials.copy_pool import CopyPool
from gatebench.trials.earlier_commit import check_out, plan_of_checkout, read_differences
from gatebench.trials.environment import add_git_settings
from gatebench.trials.index_watch import watch_indexes
from gatebench.trials.overlay_changes import ChangeMonitor
from gatebench.trials.overlay_workspace import OverlayWorkspace
from gatebench.trials.scratch_directory import ScratchDirectory, ScratchError, has_free_space
from gatebench.trials.snapshot import Snapshot
from gatebench.trials.trial import Trial, TrialResult
from gatebench.trials.workspace import Access, EditError, Workspace

# How often a trial is run, if the user saves another file each time.
_MAX_ATTEMPTS = 8

# Takes a gate, and whether the trial must run alone. Holds a job slot.
SlotTaker = Callable[[Gate, bool], AbstractAsyncContextManager[None]]


class _StagingNeededError(Exception):
    """A command has opened an index in which its edit was not staged."""


class TrialRunner:
    """Runs trials on one snapshot. `TrialSession.create_runner` creates one."""

    def __init__(
        self,
        snapshot: Snapshot,
        backend: Backend,
        scratch: ScratchDirectory,
        pool: CopyPool,
        take_slot: SlotTaker,
        is_declared: Callable[[str], bool],
        monitor: ChangeMonitor | None = None,
    ) -> None:
        """`is_declared` is for `plan_copy`. `monitor` keeps an overlay at the snapshot."""
        self.snapshot, self.backend = snapshot, backend
        # The directory from which callers read the files of this runner's tree.
        self.root = snapshot.root
        self.plan: CopyPlan | None = None
        self._scratch, self._pool, self._take_slot = scratch, pool, take_slot
        self._is_declared, self._monitor = is_declared, monitor
        self._plan_lock = threading.Lock()
        # For an overlay of an earlier commit: the files that differ, and by repository prefix the commit.
        self._overrides: Mapping[bytes, FileState | None] = {}
        self._heads: Mapping[str, str] = {}
        # By gate id and command. The first has the layers of `OverlayWorkspace.export_caches`.
        self._cache_layers: dict[tuple[str, str], dict[bytes, bytes]] = {}
        self._reads_real_tree: dict[tuple[str, str], bool] = {}
        self._opens_index: dict[tuple[str, str], bool] = {}

    @property
    def has_git(self) -> bool:
        return bool(self.snapshot.repositories)

    def get_plan(self) -> CopyPlan:
        """Return the plan of a copy. The first call walks the tree, so it is for a thread."""
        with self._plan_lock:
            self.plan = self.plan or plan_copy(self.snapshot, self._is_declared)
            return self.plan

    def get_tree_digest(self) -> str:
        """Return a digest that changes with any file, git's index or a ref. It is for a thread."""
        plan = self.get_plan()
        change_times = (
            entry.signature[3] for entry in plan.entries.values() if isinstance(entry, CopiedFile)
        )
        # The plan is made after the snapshot, and may describe a later tree.
        is_exact = max(change_times, default=0) < self.snapshot.time_ns and not self._has_seen_changes()
        return digest(plan.entries, list(map(stamp_of, plan.shared)), is_exact or self.snapshot.time_ns)

    def is_current(self) -> bool:
        """Return whether the real tree still equals the snapshot. It is for a thread."""
        if self._monitor:
            return not self._has_seen_changes()
        return plan_copy(Snapshot(self.snapshot.root), self._is_declared) == self.get_plan()

    def _has_seen_changes(self) -> bool:
        monitor = self._monitor
        return bool(monitor and (monitor.pin_changed_files(self.snapshot)[0] or monitor.irreversible_change))

    @asynccontextmanager
    async def check_out(self, commit: str) -> AsyncIterator[tuple[Self, dict[str, str]]]:
        """Yield a runner for `commit`, and the new path of each file that has been renamed since.

        Ignored files and dependency directories stay as they are today.
        """
        today = await asyncio.to_thread(self.get_plan)
        async with self._pool.borrow(self.snapshot, today, Access(), lambda _: None) as checkout:
            renames = await asyncio.to_thread(check_out, checkout, commit)
            earlier = shallow_copy(self)
            earlier.root, earlier._cache_layers, earlier._reads_real_tree = checkout.root, {}, {}
            earlier.plan = await asyncio.to_thread(plan_of_checkout, checkout, today)
            if self.backend == Backend.OVERLAY:
                earlier._overrides = await asyncio.to_thread(read_differences, checkout, today, earlier.plan)
                prefixes = self.snapshot.prefixes
                earlier._heads = {one: head for one in prefixes if (head := head_commit(checkout.top / one))}
            yield earlier, renames

    async def run_trial(self, trial: Trial) -> TrialResult:
        """Run `trial` in a workspace of its own. Raise EditError if its edit cannot be made."""
        queued_at = time.monotonic()
        async with self._take_slot(trial.gate, trial.is_exclusive):
            queue_seconds = time.monotonic() - queued_at
            try:
                return replace(await self._run_on_snapshot(trial), queue_seconds=queue_seconds)
            except OSError as error:
                if error.errno == errno.ENAMETOOLONG:
                    raise UserError(f"{str(error.filename)[:120]}…: the path is too long to copy") from error
                if self.backend == Backend.OVERLAY:
                    raise SandboxError(f"the overlay failed: {error}; set GATEBENCH_SANDBOX=copy") from error
                raise ScratchError(error.strerror or str(error)) from error

    async def _run_on_snapshot(self, trial: Trial) -> TrialResult:
        """Repeat the trial for as long as the user saves files that it may have seen."""
        monitor = self._monitor
        if monitor is None:
            return await self._run_once(trial, {})
        generation, pinned = await asyncio.to_thread(monitor.pin_changed_files, self.snapshot)
        for _ in range(_MAX_ATTEMPTS):
            outcome: TrialResult | EditError | GitError
            try:
                outcome = await self._run_once(trial, pinned)
            except (EditError, GitError) as error:
                outcome = error
            else:
                # A real run may have effects, and like any other gate's is outdated by a save.
                if trial.is_real_run and outcome.result.verdict == Verdict.PASS:
                    return outcome
            started_at = generation
            generation, pinned = await asyncio.to_thread(monitor.pin_changed_files, self.snapshot)
            if generation == started_at or monitor.irreversible_change:
                break
            self._cache_layers.clear()
        if isinstance(outcome, Exception):
            raise outcome
        if generation == started_at and not monitor.irreversible_change:
            return outcome
        denial = Denial("failure", f"{monitor.irreversible_change or 'the tree'} changed during the trials")
        reason = denial.describe(trial.gate.id)
        result = replace(
            outcome.result, verdict=Verdict.UNMEASURABLE, reason=reason, cut_short=True, denial=denial
        )
        return replace(outcome, result=result)

    async def _run_once(self, trial: Trial, pinned: Mapping[bytes, FileState | None]) -> TrialResult:
        """Run the trial without staging its edit, if its command has never opened the index."""
        try:
            return await self._run_in_workspace(trial, pinned)
        except _StagingNeededError:
            return await self._run_in_workspace(trial, pinned)

    async def _run_in_workspace(self, trial: Trial, pinned: Mapping[bytes, FileState | None]) -> TrialResult:
        key = trial.gate.id, trial.command or trial.gate.run
        environment: dict[str, str] = {}
        files_before: dict[str, tuple[object, bytes | None]] = {}

        def read_observed_files(workspace: Workspace) -> dict[str, tuple[object, bytes | None]]:
            return {
                path: (workspace.get_signature(path), content_of(workspace.locate(path)))
                for path in trial.observed_paths
            }

        def prepare(workspace: Workspace) -> None:
            environment.update(workspace.get_environment())
            workspace.deferred_staging = None if self._opens_index.get(key, True) else []
            for prefix, commit in self._heads.items():
                workspace.git(prefix, "update-ref", "--no-deref", "HEAD", commit)
            if self._heads:  # the index is a copy's, whose files have other inodes
                add_git_settings(environment, {"core.checkStat": "minimal", "core.trustctime": "false"})
            try:
                environment.update((trial.edit and trial.edit(workspace)) or {})
            except EditError:
                _check_free_space(workspace)  # a full disk is the better explanation
                raise
            if trial.gate.isolated and trial.command is None:
                workspace.commit_everything()
            files_before.update(read_observed_files(workspace))

        access = Access(
            allows_network=trial.gate.network or trial.is_real_run,
            is_real_run=trial.is_real_run,
            is_confined=self.backend != Backend.NONE,
            # A command that has once run without reading the real tree is trusted not to.
            reports_real_reads=self._reads_real_tree.get(key, True),
        )
        async with self._borrow(trial, key, access, prepare, pinned) as workspace:
            with watch_indexes(workspace) as index_use:
                result = await _run_command(trial, workspace, environment)
            _check_free_space(workspace)
            self._record_behaviour(key, result, opens_index=index_use.was_opened)
            if index_use.was_opened and workspace.deferred_staging:
                raise _StagingNeededError
            if (
                trial.exports_caches
                and isinstance(workspace, OverlayWorkspace)
                and key not in self._cache_layers
            ):
                self._cache_layers[key] = await asyncio.to_thread(workspace.export_caches)
            files = read_observed_files(workspace)
            output = result.output.replace(str(workspace.top), str(self.snapshot.top))
            probes = workspace.directory.glob(f"{workspace.probe.name}.[0-9]*")
            return TrialResult(
                result=replace(result, output=output),
                root=workspace.root,
                directory=workspace.directory,
                touched_paths=tuple(path for path in files if files[path][0] != files_before[path][0]),
                rewritten_paths=tuple(path for path in files if files[path][1] != files_before[path][1]),
                probe=content_of(workspace.probe),
                probe_numbers=frozenset(int(file.suffix[1:]) for file in probes),
            )

    def _record_behaviour(self, key: tuple[str, str], result: Result, *, opens_index: bool) -> None:
        """Remember what a run has shown of its command, so that later trials skip needless work."""
        self._opens_index[key] = opens_index or self._opens_index.get(key, False)
        if result.denial and result.denial.kind == "read":
            self._reads_real_tree[key] = True
        elif result.verdict == Verdict.PASS:
            self._reads_real_tree.setdefault(key, False)

    def _borrow(
        self,
        trial: Trial,
        key: tuple[str, str],
        access: Access,
        prepare: Callable[[Workspace], None],
        pinned: Mapping[bytes, FileState | None],
    ) -> AbstractAsyncContextManager[Workspace]:
        if self.backend == Backend.OVERLAY:
            workspace = OverlayWorkspace(self.snapshot, self._scratch, access, self.root)
            return workspace.mount({**pinned, **self._overrides}, self._cache_layers.get(key, {}), prepare)
        assert self.plan, "a runner for copies is created with its plan"
        return self._pool.borrow(
            self.snapshot, self.plan, access, prepare, kept_caches=trial.kept_caches, cache_key=trial.gate.id
        )


async def _run_command(trial: Trial, workspace: Workspace, environment: dict[str, str]) -> Result:
    gate, root = trial.gate, workspace.root
    if trial.command is not None:
        return await run_control_command(gate, trial.command, root, environment, workspace)
    return await run_gate(
        gate, root, environment, trial.expected_strings, trial.on_output, trial.tracing, workspace
    )


def _check_free_space(workspace: Workspace) -> None:
    """Raise an error if the workspace is full, as a command may then have failed for that alone."""
    if os.path.isdir(workspace.visible_top) and not has_free_space(workspace.visible_top):
        raise OSError(errno.ENOSPC, "its disk is full")

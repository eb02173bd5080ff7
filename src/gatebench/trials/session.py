"""What the trials of one command or workbench share: the backend, the scratch directory and the job slots."""

import asyncio
import os
import sys
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Self

from gatebench.errors import UserError
from gatebench.repo.state import Warn
from gatebench.running.job_slots import JobSlots, runs_alone
from gatebench.running.supervisor_server import SERVER, get_unsupported_reason
from gatebench.suite.model import Gate
from gatebench.text import listed
from gatebench.trials.backend import Backend, SandboxError, get_candidate_backends, record_used_backend
from gatebench.trials.copy_entries import CopyPlan
from gatebench.trials.copy_pool import CopyPool
from gatebench.trials.overlay_changes import ChangeMonitor
from gatebench.trials.overlay_workspace import OverlayWorkspace
from gatebench.trials.probe import find_probe_failure
from gatebench.trials.runner import TrialRunner
from gatebench.trials.scratch_directory import (
    ScratchDirectory,
    ScratchError,
    get_scratch_base,
    remove_abandoned,
)
from gatebench.trials.snapshot import Snapshot
from gatebench.trials.workspace import Access, Workspace

# A trial waits for a job slot behind every gate that is to run in the real tree.
_TRIAL_RANK = 100

# By root and backend: why its probe failed, or None if it passed.
_probe_failures: dict[tuple[Path, Backend], str | None] = {}


class TrialSession:
    """Without `slots`, its trials start at once. `measuring` are the ids of the gates that print readings."""

    def __init__(
        self,
        root: Path,
        slots: JobSlots | None = None,
        warn: Warn | None = None,
        measuring: Collection[str] = (),
    ) -> None:
        self.root = root
        self._slots, self._warn, self._measuring = slots, warn, measuring
        self._storage: tuple[ScratchDirectory, CopyPool] | None = None
        self._probe_lock = asyncio.Lock()
        self._reported_left_out: set[str] = set()

    def __enter__(self) -> Self:
        _start_server_early()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def jobs(self) -> int:
        return self._slots.jobs if self._slots else 1

    def close(self) -> None:
        """Remove every workspace, those in use too."""
        if self._storage:
            (scratch, pool), self._storage = self._storage, None
            pool.close()
            scratch.close()

    async def create_runner(
        self, is_declared: Callable[[str], bool], *, skips_overlay: bool = False
    ) -> TrialRunner:
        """Return a runner for the tree as it is now. Raise SandboxError if no backend passes its probe.

        `is_declared` says which large ignored paths a copy must hold.
        """
        failures = []
        for backend in get_candidate_backends():
            if backend == Backend.OVERLAY and skips_overlay:
                backend = Backend.COPY
            try:
                runner = await self._create_runner_for(backend, is_declared)
            except _UnavailableError as error:
                failures.append(f"{backend}: {error}")
                continue
            record_used_backend(backend)
            self._warn_of_left_out(runner.plan)
            return runner
        raise SandboxError(
            f"no sandbox is available ({'; '.join(failures)}); "
            "--no-sandbox runs trials in an unconfined copy, from which they can change your files"
        )

    async def _create_runner_for(self, backend: Backend, is_declared: Callable[[str], bool]) -> TrialRunner:
        if failure := _probe_failures.get((self.root, backend)) or _get_platform_failure(backend):
            raise _UnavailableError(failure)
        _start_server_early()
        try:
            monitor = ChangeMonitor() if backend == Backend.OVERLAY else None
            watch = [monitor.watch_directory] if monitor else []
            snapshot = await asyncio.to_thread(Snapshot, self.root, *watch)
        except OSError as error:
            raise _UnavailableError(error.strerror) from error
        scratch, pool = self._open_storage(snapshot.top)
        runner = TrialRunner(snapshot, backend, scratch, pool, self._take_slot, is_declared, monitor)

        def read_tree() -> None:
            snapshot.save_contents(scratch.create_subdirectory())
            if backend != Backend.OVERLAY:
                runner.get_plan()

        async def probe() -> None:
            async with self._probe_lock:
                if backend != Backend.NONE and (self.root, backend) not in _probe_failures:
                    borrow = partial(_borrow_for_probe, backend, snapshot, scratch, pool)
                    _probe_failures[self.root, backend] = await find_probe_failure(
                        borrow, scratch.path / "probe"
                    )

        try:
            errors = await asyncio.gather(probe(), asyncio.to_thread(read_tree), return_exceptions=True)
            for first_error in filter(None, errors):
                raise first_error
        except OSError as error:
            raise ScratchError(error.strerror or str(error)) from error
        if failure := _probe_failures.get((self.root, backend)):
            raise _UnavailableError(failure)
        return runner

    def _open_storage(self, top: Path) -> tuple[ScratchDirectory, CopyPool]:
        if get_scratch_base().is_relative_to(top):
            raise UserError(
                f"{get_scratch_base()} is inside the repository; "
                "set GATEBENCH_SCRATCH_DIR to a directory outside it"
            )
        if self._storage and not self._storage[0].path.exists():  # the temporary directory has been cleaned
            self.close()
        if self._storage is None:
            remove_abandoned()
            try:
                scratch = ScratchDirectory()
            except OSError as error:
                raise ScratchError(error.strerror or str(error)) from error
            self._storage = scratch, CopyPool(scratch)
        return self._storage

    def _take_slot(self, gate: Gate, is_exclusive: bool) -> AbstractAsyncContextManager[None]:
        if self._slots is None:
            return nullcontext()
        is_exclusive = is_exclusive or runs_alone(gate, gate.id in self._measuring)
        return self._slots.take(is_exclusive, gate.lock, lambda: _TRIAL_RANK)

    def _warn_of_left_out(self, plan: CopyPlan | None) -> None:
        if self._warn and plan and (left_out := sorted(set(plan.left_out) - self._reported_left_out)):
            self._reported_left_out.update(left_out)
            self._warn(
                f"ignored and too large, so left out of the scratch copy: {listed(left_out)}; "
                "put what a gate or its control reads there in `needs` or `inputs`"
            )


class _UnavailableError(Exception):
    """One backend cannot be used. The message says why."""


def _start_server_early() -> None:
    """Let the supervisors' server load while other work is done."""
    if not get_unsupported_reason():
        SERVER.start()


def _get_platform_failure(backend: Backend) -> str | None:
    if backend == Backend.NONE or (backend == Backend.COPY and sys.platform == "darwin"):
        return None
    return reason.replace("tracing", "it") if (reason := get_unsupported_reason()) else None


def _borrow_for_probe(
    backend: Backend, snapshot: Snapshot, scratch: ScratchDirectory, pool: CopyPool
) -> AbstractAsyncContextManager[Workspace]:
    if backend == Backend.COPY:
        return pool.borrow(snapshot, CopyPlan(snapshot.root, snapshot.top), Access(), lambda _: None)
    status = snapshot.top.stat()
    # A user namespace maps one user and one group, and an overlay cannot copy up the files of others.
    if os.geteuid() and (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid()):
        raise OSError(0, f"{snapshot.top} belongs to another user or group")
    return OverlayWorkspace(snapshot, scratch, Access(), snapshot.root).mount({}, {}, lambda _: None)

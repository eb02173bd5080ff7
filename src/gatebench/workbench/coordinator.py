"""Keeps a suite's live state current: passes each change to the workers, and reloads the config."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from gatebench.changes.affected import watched_paths_of
from gatebench.changes.change import Change, ChangeBatch
from gatebench.changes.declared import WatchedPaths
from gatebench.changes.watcher import Watcher, WatchStatus
from gatebench.errors import UserError
from gatebench.repo.git import why_git_refuses
from gatebench.running.job_slots import JobSlots
from gatebench.running.result import Result
from gatebench.running.trace import Trace
from gatebench.running.tracing_choice import note_on_tracing
from gatebench.suite.load import load_suite
from gatebench.suite.model import Gate, Suite
from gatebench.suite.registry import USUAL_PLACES
from gatebench.suite.schema import CONFIG_NAME
from gatebench.text import listed
from gatebench.trials.scratch_directory import remove_abandoned
from gatebench.trials.session import TrialSession
from gatebench.workbench.audit_runner import AuditRunner
from gatebench.workbench.blame_cache import BlameCache
from gatebench.workbench.ci_comparison import CiComparison
from gatebench.workbench.events import Emit, ExemptionsChanged, Warned
from gatebench.workbench.exemption_search import ExemptionSearch
from gatebench.workbench.gate_state import OPENED, GateState
from gatebench.workbench.proof_runner import ProofRunner
from gatebench.workbench.prover import Prover
from gatebench.workbench.scheduler import Scheduler
from gatebench.workbench.storage import Storage, StoredGate
from gatebench.workbench.suite_state import ChangeEffect, SuiteState
from gatebench.workbench.tasks import RELOAD, NamedTasks

# How often to look for what no file event tells: another process's runs, and a block's last day ending.
_CLOCK_SECONDS = 20
# How often to look for what `audit`, `prove` and `mutate` have saved.
_PROOF_SECONDS = 1


class Coordinator:
    """The workbench's private part. It makes the workers, and is the only one to listen to the watcher."""

    def __init__(
        self, live: SuiteState, emit: Emit, names: tuple[str, ...], tags: tuple[str, ...], *, poll: bool
    ) -> None:
        self._live = live
        self._emit = emit
        self._selection = (names, tags)
        self._loop = asyncio.get_running_loop()
        self._is_closed = False
        # The work that ends by itself, and the two clocks, which do not.
        self._tasks = NamedTasks()
        self._clocks = NamedTasks()
        # A reload has been asked for and has not read the config yet, and the changes that asked last.
        self._reload_is_due = False
        self._reload_cause = ChangeEffect([], [])
        # By gate id: what the watcher has been told to look at.
        self._watched: dict[str, WatchedPaths] = {}
        # The ids of the gates that print readings.
        self._measuring: set[str] = set()
        self._notes_on_tracing: set[str] = set()
        self._slots = JobSlots(live.suite.jobs)
        self._session = TrialSession(live.root, self._slots, self._warn, self._measuring)
        self._watcher = Watcher(
            live.root, poll, self._on_the_loop(self._on_changes), self._on_the_loop(self._on_watch_status)
        )
        self.storage = Storage(live.root, self._warn)
        self.scheduler = Scheduler(
            live, self._tasks, self._slots, self._measuring, emit, self._on_result, self._on_observed
        )
        self.proof_runner = ProofRunner(live, self._session)
        self.prover = Prover(live, self._tasks, self.proof_runner, self.storage, emit, self._on_new_sources)
        self.audits = AuditRunner(live, self._tasks, self._session, self._warn)
        self.exemptions = ExemptionSearch(live, self._tasks, self._session, emit)
        self.ci = CiComparison(live, self._tasks)
        self.blame = BlameCache(live.root, self._tasks, partial(emit, ExemptionsChanged()))

    def start(self) -> None:
        self._clocks.replace("start", self._start_watching)

    async def close(self) -> None:
        self._is_closed = True
        await asyncio.gather(self._clocks.close(), self._tasks.close())
        self._watcher.stop()
        self._session.close()
        self.scheduler.close()
        self.storage.close()

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    async def catch_up(self) -> None:
        has_looked = asyncio.Event()
        self._watcher.look_again(partial(self._on_the_loop(asyncio.Event.set), has_looked))
        await has_looked.wait()
        await self._tasks.wait_for(RELOAD)
        await self.prover.catch_up()
        await self.exemptions.catch_up()

    async def _start_watching(self) -> None:
        self._measuring.update(await self.storage.measuring_gates())
        self._restore(await self.storage.recall([state.gate for state in self._live.states.values()]))
        self._watcher.start(self._watch_all_anew())
        self._clocks.replace("proofs", self._follow_saved_proofs)
        await asyncio.to_thread(remove_abandoned)
        if why := await asyncio.to_thread(why_git_refuses, self._live.root):
            self._warn(why)
        self._clocks.replace("time", self._follow_the_time)

    async def _follow_the_time(self) -> None:
        while True:
            self._live.note_alerts(await self.storage.alerts(list(self._live.states)))
            await asyncio.sleep(_CLOCK_SECONDS)
            self.storage.save_reads()
            self.scheduler.rerun_expired_blocks()

    async def _follow_saved_proofs(self) -> None:
        while True:
            await asyncio.sleep(_PROOF_SECONDS)
            self.storage.look_for_saved_proofs(self._on_the_loop(self.prover.adopt_records))
            self.audits.look_for_saved_audits()

    def _restore(self, stored: Mapping[str, StoredGate]) -> None:
        for gate_id, known in stored.items():
            self._live.states[gate_id].restore(known.reads, known.recent, known.record)

    # What the watcher and the workers report

    def _on_watch_status(self, status: WatchStatus) -> None:
        before = self._live.watch_status
        self._live.note_watch_status(status)
        for warning in _new_watch_warnings(status, before or WatchStatus()):
            self._warn(warning)
        if status.blind:
            for state in self._live.states.values():
                self.scheduler.stop(state, status.blind)
        elif before is None:
            self._check_everything(OPENED)
        elif before.blind:
            self._check_everything("the root is back")

    def _check_everything(self, why: str) -> None:
        """Anything may have changed while nothing was watching."""
        self._request_reload(ChangeEffect([], []))
        for state in self._live.states.values():
            self.scheduler.trigger(state, why)
        self.prover.on_watching()
        self.audits.recall()
        self.ci.refresh()
        self.exemptions.refresh()

    def _on_changes(self, batch: ChangeBatch) -> None:
        if not self._live.is_watching:
            return
        effect = ChangeEffect(batch.changes, self.scheduler.on_changes(batch))
        self._live.note_change(effect)
        if any(self._may_change_the_suite(change) for change in batch.changes):
            self._request_reload(effect)
        self.prover.on_changes(batch.changes)
        self.audits.on_changes(batch.changes)
        self.blame.on_changes(batch.changes)
        self.ci.on_changes(batch.changes)
        self.exemptions.on_changes(batch.changes)

    def _on_result(self, state: GateState) -> None:
        assert state.result is not None
        self.storage.save_result(state.gate, state.result, self._watcher.commit)
        self.prover.on_result(state)

    def _on_observed(self, state: GateState, result: Result) -> None:
        self.storage.save_observed(state.gate, result)
        self._watch(state, result.reads.trace)
        if state.gate.accept:
            self._tasks.append("accepts", self._judge_accepts_anew)
        if (note := note_on_tracing(state.gate)) and note not in self._notes_on_tracing:
            self._notes_on_tracing.add(note)
            self._warn(note)

    async def _judge_accepts_anew(self) -> None:
        await self.storage.flush()
        self.exemptions.refresh()

    def _on_new_sources(self, state: GateState, paths: set[str]) -> None:
        """A file that turns out to be a source may have changed since the gate started."""
        self._watch(state)
        if not state.started:
            return
        for path in paths:
            with suppress(OSError):
                if os.stat(self._live.root / path).st_ctime > state.started:
                    self.scheduler.trigger(state, f"{path} changed (its source)")

    # Reloading

    def _may_change_the_suite(self, change: Change) -> bool:
        if change.path in (CONFIG_NAME, self._live.suite.registry, *USUAL_PLACES):
            return True
        # Which script a command names depends on which files there are.
        return change.how != "changed" and not change.ignored

    def _request_reload(self, cause: ChangeEffect) -> None:
        """Until the reload has ended, the scheduler starts no run and accepts no result."""
        self._reload_cause = cause
        if not self._reload_is_due:
            self._reload_is_due = True
            self._live.note_reloading(reloading=True)
            self._tasks.append(RELOAD, self._reload)

    async def _reload(self) -> None:
        """Reads the config again, in a thread. While it is broken, the last good suite goes on."""
        self._reload_is_due = False
        live, cause = self._live, self._reload_cause
        try:
            suite = await asyncio.to_thread(load_suite, live.root)
            gates = suite.select(*self._selection)
        except UserError as error:
            live.note_config_error(str(error))
        else:
            if suite != live.suite or live.config_error:
                await self._adopt(suite, gates, cause)
        live.note_reloading(reloading=self._reload_is_due)

    async def _adopt(self, suite: Suite, gates: list[Gate], cause: ChangeEffect) -> None:
        live = self._live
        before = {gate_id: state.gate for gate_id, state in live.states.items()}
        stored = await self.storage.recall([gate for gate in gates if gate.id not in before])
        if not live.is_watching:
            return  # no gate may start, and the config is read again when the root is back
        if suite.exemptions != live.suite.exemptions:
            self.prover.on_new_exemption_settings()
        live.adopt_suite(suite, gates)
        self._restore(stored)
        self._slots.jobs = suite.jobs
        self.scheduler.on_new_suite(before)
        self.prover.on_new_suite(before)
        self.audits.on_new_suite(before)
        self.ci.refresh()
        self.exemptions.refresh()
        self._watcher.follow(self._watch_all_anew(), time.time())
        affected = [gate.id for gate in gates if gate != before.get(gate.id) or gate.id in cause.gates]
        live.note_change(ChangeEffect(cause.changes, affected))

    # What the watcher looks at

    def _watch(self, state: GateState, new_trace: Trace | None = None) -> None:
        """Has the watcher look at all that the gate is now known to depend on."""
        paths = _watched_paths(state)
        if paths != self._watched.get(state.gate.id) or (new_trace and paths.traces):
            self._watched[state.gate.id] = paths
            since = state.started or time.time()
            self._watcher.follow(
                self._all_watched(), since, state.gate.id, new_trace if paths.traces else None
            )

    def _watch_all_anew(self) -> WatchedPaths:
        self._watched = {gate_id: _watched_paths(state) for gate_id, state in self._live.states.items()}
        return self._all_watched()

    def _all_watched(self) -> WatchedPaths:
        settings = WatchedPaths.of([CONFIG_NAME, self._live.suite.registry or CONFIG_NAME])
        return WatchedPaths.union([settings, *self._watched.values()])

    # From other threads

    def _warn(self, message: str) -> None:
        self._on_the_loop(self._emit)(Warned(message))

    def _on_the_loop[Value](self, handle: Callable[[Value], None]) -> Callable[[Value], None]:
        """Wraps `handle` so that any thread can call it. It runs on the loop, and not after `close`."""

        def handle_unless_closed(value: Value) -> None:
            if not self._is_closed:
                handle(value)

        def hand_over(value: Value) -> None:
            self._loop.call_soon_threadsafe(handle_unless_closed, value)

        return hand_over


def _watched_paths(state: GateState) -> WatchedPaths:
    return watched_paths_of(state.gate, state.proof_paths, state.reads)


def _new_watch_warnings(status: WatchStatus, before: WatchStatus) -> Iterator[str]:
    if status.polling and not before.polling:
        yield f"polling for changes, as {status.polling}"
    if unreadable := sorted(status.unreadable - before.unreadable):
        yield f"unreadable, and so not watched: {listed(unreadable)}"
    if too_large := sorted(status.too_large - before.too_large):
        advice = "declare the paths that matter, from the root, as in `/src/`"
        yield f"too large, and so watched only in part: {listed(too_large)}; {advice}"
    if status.blind:
        yield f"nothing is being watched: {status.blind}"

"""Traces one command: notes each call at which it stops, and reports when it has ended."""

import os
import signal
import threading
import time
from array import array
from collections.abc import Callable
from contextlib import suppress

from gatebench.syscalls import kernel
from gatebench.syscalls.calls import Handler, UntraceableError
from gatebench.syscalls.recorder import Recorder
from gatebench.syscalls.tracee import Tracee
from gatebench.syscalls.uses import STARTED, fingerprint

# After the shell has ended, a child that is on its way to becoming a daemon gets this long to do so.
_LINGER_SECONDS = 0.05
_NOT_FOLLOWED = "one of its system calls could not be followed"
_STOP_SIGNALS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


class Tracer:
    def __init__(self, shell: int, recorder: Recorder, handlers: dict[int, Handler]) -> None:
        self._shell = shell
        self._recorder = recorder
        self._handlers = handlers
        # Held while the recorder is in use, since a guard passes its calls on from another thread.
        self._lock = threading.Lock()
        # Every thread that is alive, and those whose memory has been opened.
        self._alive = {shell}
        self._tracees: dict[int, Tracee] = {}
        self._stops = 0
        self._has_begun = False
        # The shell's wait status, once it has ended.
        self._status: int | None = None

    def run(self, send_report: Callable[[dict[str, object]], None]) -> None:
        """Returns only when no tracee is left, as a process under the filter cannot do without a tracer."""
        try:
            while self._status is None:
                self._serve_next()
            self._linger()
            with self._lock:
                report, self._handlers = self._report(), {}
        except UntraceableError as error:
            report, self._handlers = {"untraceable": str(error)}, {}
        send_report(report)
        with suppress(ChildProcessError):
            while True:
                self._serve_next()

    def record_guarded_call(self, pid: int, number: int, arguments: tuple[int, ...]) -> None:
        """Record a call that a guard has allowed. The kernel does not also stop such a call for a tracer."""
        with self._lock:
            if number in self._handlers:
                self._stops += 1
                try:
                    self._handlers[number](
                        self._recorder, self._tracees.get(pid) or self._open(pid), arguments
                    )
                except ProcessLookupError, FileNotFoundError:  # it has been killed
                    pass
                except Exception:  # whatever it is, the command must go on
                    self._recorder.note_unseen(_NOT_FOLLOWED)

    def _serve_next(self, options: int = 0) -> bool:
        """Wait for an event of a tracee, and handle it. Return whether there was one."""
        pid, status = os.waitpid(-1, kernel.WAIT_FOR_ALL | options)
        if pid:
            with self._lock:
                self._serve(pid, status)
        return bool(pid)

    def _serve(self, pid: int, status: int) -> None:
        """Deal with one thing that has happened to a tracee, and let it go on."""
        reason = status >> 8
        if reason == kernel.AT_SYSTEM_CALL:
            if self._handlers:
                self._note_call(pid)
            kernel.resume(pid)
        elif not os.WIFSTOPPED(status):
            self._note_end(pid, status)
        elif reason >> 8 == kernel.EVENT_STOP and reason & 0xFF in _STOP_SIGNALS:
            kernel.leave_stopped(pid)
        elif reason >> 8:
            self._alive.add(pid)
            if reason == kernel.AFTER_EXEC:
                self._note_exec(pid)
            kernel.resume(pid)
        else:
            kernel.resume(pid, with_signal=reason)

    def _note_call(self, pid: int) -> None:
        self._stops += 1
        try:
            call = kernel.call_of(pid)
            tracee = self._tracees.get(pid) or self._open(pid)
            self._handlers[call[6]](self._recorder, tracee, call)
        except UntraceableError:
            # The call is never made. The rest of the run is ended as a cancelled one is.
            with suppress(OSError):
                os.killpg(self._shell, signal.SIGTERM)
            os.kill(pid, signal.SIGKILL)
            raise
        except Exception:  # whatever it is, the command must go on
            if _is_still_stopped(pid):
                self._recorder.note_unseen(_NOT_FOLLOWED)

    def _open(self, pid: int) -> Tracee:
        tracee = self._tracees[pid] = Tracee(pid)
        if self._has_begun:
            self._recorder.note(tracee, tracee.program, STARTED, False)
        return tracee

    def _note_exec(self, pid: int) -> None:
        """The thread has new memory. If it was not its process's first, it has also changed its pid."""
        self._has_begun = True
        while self._tracees:
            self._tracees.popitem()[1].close()

    def _note_end(self, pid: int, status: int) -> None:
        self._alive.discard(pid)
        if pid in self._tracees:
            self._tracees.pop(pid).close()
        if pid == self._shell:
            self._status = status

    def _linger(self) -> None:
        deadline = time.monotonic() + _LINGER_SECONDS
        with suppress(ChildProcessError):  # none is left
            while time.monotonic() < deadline:
                if not self._serve_next(os.WNOHANG):
                    time.sleep(0.001)
        if any(_session_of(pid) not in (None, self._shell) for pid in self._alive):
            self._recorder.note_unseen("it leaves a daemon running")

    def _report(self) -> dict[str, object]:
        if not self._has_begun:
            return {"status": self._status}
        recorder = self._recorder
        touches = {os.fsdecode(recorder.name_of(place)): touch for place, touch in recorder.finish().items()}
        paths = sorted(touches)
        uses = array("H", (touches[path].final_uses for path in paths))
        fingerprints = array("q")
        for path, use in zip(paths, uses, strict=True):
            fingerprints.append(fingerprint(use, touches[path].status, touches[path].listing))
        return {
            "status": self._status,
            "stops": self._stops,
            "unseen": recorder.unseen,
            "paths": paths,
            "uses": uses.tobytes(),
            "fingerprints": fingerprints.tobytes(),
            "is_settled": not any(touch.was_unsettled for touch in touches.values()),
        }


def _is_still_stopped(pid: int) -> bool:
    """A thread that is killed at a stop, as when another thread exits, never makes its call."""
    try:
        kernel.call_of(pid)
    except ProcessLookupError:
        return False
    except OSError:
        pass
    return True


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except ProcessLookupError:
        return None

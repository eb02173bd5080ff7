"""Starts one command, traces or confines it, and reports to gatebench. See `messages.py` for the protocol."""

import fcntl
import os
import select
import signal
import socket
import struct
import threading
from contextlib import suppress

from gatebench.syscalls import kernel, landlock, messages, seccomp_filter
from gatebench.syscalls.calls import Handler, handlers_on
from gatebench.syscalls.guard import GUARDED_CALLS, Guard
from gatebench.syscalls.isolated_recorder import IsolatedRecorder
from gatebench.syscalls.numbers import ARCHITECTURES, numbers_on
from gatebench.syscalls.policy import Policy
from gatebench.syscalls.recorder import Recorder
from gatebench.syscalls.tracer import Tracer

_NAMESPACES = {"user": "CLONE_NEWUSER", "mnt": "CLONE_NEWNS", "net": "CLONE_NEWNET", "ipc": "CLONE_NEWIPC"}
# Flags of `seccomp`. The last needs Linux 5.19, and keeps a signal from interrupting a call under decision.
_ALLOW_SPECULATION, _NEW_LISTENER, _WAIT_KILLABLE = 4, 8, 32
# Requests to a listener, with `struct seccomp_notif` and `struct seccomp_notif_resp`.
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_NOTIFICATION, _RESPONSE = struct.Struct("QI4xiI8x6Q"), struct.Struct("QqiI")
_CONTINUE = _SYNCHRONOUS_WAKE_UP = 1
_PIDFD_OPEN = 434


class Filters:
    """The seccomp filters and the handlers for this machine. The server builds them once."""

    def __init__(self) -> None:
        machine = os.uname().machine
        self.architecture = ARCHITECTURES[machine][0]
        self.names = {number: name for name, number in numbers_on(machine).items()}
        self.handlers: dict[int, Handler] = handlers_on(machine)
        self.for_tracer = seccomp_filter.build_trace_filter(machine, self.handlers)
        # By whether reads are included.
        self.for_guard = {
            choice: seccomp_filter.build_guard_filter(machine, GUARDED_CALLS, includes_reads=choice)
            for choice in (False, True)
        }


class Supervisor:
    """The process that is the parent of one command's shell. With `announcements`, it traces the command."""

    def __init__(
        self, connection: socket.socket, output: int, announcements: int | None, filters: Filters
    ) -> None:
        settings = messages.decode(messages.receive(connection))
        self._connection, self._output, self._filters = connection, output, filters
        self._policy = Policy(**settings["policy"]) if settings["policy"] else None
        self._recorder: Recorder | None = None
        if announcements is not None:
            self._recorder = (IsolatedRecorder if settings["is_isolated"] else Recorder)(
                settings["root"], announcements
            )
        self._send_lock = threading.Lock()
        self._has_no_child = threading.Event()

    def run(self) -> None:
        """Run the command, and return when neither it nor any descendant is left."""
        host_pid = os.getppid()
        guard_socket, shell_socket = socket.socketpair()
        try:
            if os.readlink("/proc/self") != str(os.getpid()):
                raise OSError(0, "/proc is that of another process namespace")
            if self._policy:
                _join_namespaces(self._policy.holder_pid)
                kernel.become_subreaper()
        except OSError as error:
            self._send({"unconfined" if self._policy else "refused": error.strerror})
            return
        with shell_socket:
            shell = self._fork_shell(shell_socket)
        if shell is None:
            return
        tracer = Tracer(shell, self._recorder, self._filters.handlers) if self._recorder else None
        guard_thread = None
        if self._policy:
            guard = Guard(self._policy, host_pid)
            guard_thread = threading.Thread(target=self._run_guard, args=(guard_socket, guard, tracer))
            guard_thread.start()
        if tracer:
            tracer.run(self._send)
        else:
            self._reap_children(shell)
        self._has_no_child.set()
        if guard_thread:
            guard_thread.join()

    def _send(self, message: dict[str, object]) -> None:
        with self._send_lock, suppress(OSError):
            self._connection.sendall(messages.encode(message))

    def _fork_shell(self, guard_socket: socket.socket) -> int | None:
        """Return the pid of the shell-to-be, or None if it cannot be traced."""
        may_start, allow_start = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                os.close(allow_start)
                if os.read(may_start, 1):
                    self._become_shell(guard_socket)
            finally:
                os._exit(127)
        try:
            if self._recorder:
                kernel.seize(pid)
            os.write(allow_start, b".")
        except OSError as error:
            self._send({"refused": error.strerror})
            return None
        finally:
            for descriptor in (may_start, allow_start, self._output):
                os.close(descriptor)
        return pid

    def _become_shell(self, guard_socket: socket.socket) -> None:
        """Leave the process as `running.process` would have started it, and execute the command."""
        os.setsid()
        os.dup2(self._output, 1)
        os.dup2(self._output, 2)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        failure_key = "unconfined" if self._policy else "refused"
        try:
            kernel.forbid_new_privileges()
            if self._policy:
                self._confine(self._policy, guard_socket)
            failure_key = "refused"
            if self._recorder:
                kernel.install_filter(self._filters.for_tracer)
        except OSError as error:
            self._send({failure_key: error.strerror})
            return
        self._send({"pid": os.getpid()})
        arguments, directory, environment = messages.decode(messages.receive(self._connection))
        os.chdir(directory)
        os.execve(arguments[0], arguments, environment)

    def _confine(self, policy: Policy, guard_socket: socket.socket) -> None:
        if policy.uses_landlock:
            landlock.restrict_process([*policy.writable, *policy.shared_temporary])
        elif b"" not in policy.writable:
            landlock.restrict_process(None)
        program, flags = self._filters.for_guard[bool(policy.unreadable)], _ALLOW_SPECULATION | _NEW_LISTENER
        try:
            listener = kernel.install_filter(program, flags | _WAIT_KILLABLE)
        except OSError:
            listener = kernel.install_filter(program, flags)
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))
        guard_socket.sendmsg([b"."], [rights], seccomp_filter.HANDOVER_FLAGS)

    def _reap_children(self, shell: int) -> None:
        with suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == shell:
                    self._send({"status": status})

    def _run_guard(self, guard_socket: socket.socket, guard: Guard, tracer: Tracer | None) -> None:
        """Answer notifications until gatebench ends the run or dies. Then kill the command, and report."""
        try:
            events = select.poll()
            events.register(self._connection, select.POLLRDHUP)
            for listener in socket.recv_fds(guard_socket, 1, 1)[1]:
                events.register(listener, select.POLLIN)
                with suppress(OSError):  # before Linux 6.6
                    fcntl.ioctl(listener, _SET_FLAGS, _SYNCHRONOUS_WAKE_UP)
            while self._connection.fileno() not in (ready := dict(events.poll())):
                for listener, event in ready.items():
                    if event & select.POLLIN:
                        self._answer_notification(listener, guard, tracer)
                    elif event & select.POLLHUP:
                        events.unregister(listener)
        finally:
            while not self._has_no_child.wait(0.002):
                _kill_children()
        self._send(guard.finish())

    def _answer_notification(self, listener: int, guard: Guard, tracer: Tracer | None) -> None:
        buffer = bytearray(_NOTIFICATION.size)
        with suppress(FileNotFoundError):  # a signal has interrupted the call
            fcntl.ioctl(listener, _RECEIVE, buffer)
            identifier, pid, number, architecture, *arguments = _NOTIFICATION.unpack(buffer)
            name = self._filters.names.get(number) if architecture == self._filters.architecture else None
            error = guard.check_call(pid, name or "a call of a 32-bit program", tuple(arguments))
            if tracer and name:
                tracer.record_guarded_call(pid, number, tuple(arguments))
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(identifier, 0, -error, 0 if error else _CONTINUE))


def _join_namespaces(holder_pid: int) -> None:
    """Enter those namespaces of the process `holder_pid` that differ from ours. With 0, do nothing."""
    if not holder_pid:
        return
    holder = kernel.call("pidfd_open", _PIDFD_OPEN, holder_pid, 0)  # not every build of Python has it
    flags = sum(
        getattr(os, flag)
        for name, flag in _NAMESPACES.items()
        if os.readlink(f"/proc/{holder_pid}/ns/{name}") != os.readlink(f"/proc/self/ns/{name}")
    )
    if not flags & os.CLONE_NEWNS:
        raise OSError(0, "the process that held the overlay has ended")
    os.setns(holder, flags)
    os.close(holder)


def _kill_children() -> None:
    """Kill each child of this process. As it is a subreaper, their children then become its own."""
    own_pid = b"%d" % os.getpid()
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if status.read().rpartition(b")")[2].split()[1] == own_pid:
                os.kill(int(name), signal.SIGKILL)

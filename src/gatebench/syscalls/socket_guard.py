"""Lets a sandboxed command reach the servers that it has started itself, and no other."""

import errno
import os
import socket
import stat
from contextlib import suppress

from gatebench.syscalls import kernel
from gatebench.syscalls.calls import OPTIONAL_SOCKETS, USER_DATABASE_SOCKETS, Arguments, read_address
from gatebench.syscalls.policy import Policy, is_below_any
from gatebench.syscalls.tracee import Tracee

_DNS_PORT = 53
_TCP_LISTEN = b"0A"
_IPV4_IN_IPV6 = bytes(10) + b"\xff\xff"
# A container engine resolves a path outside the overlay, and so would mount the real repository.
_CONTAINER_SOCKETS = (b"/docker.sock", b"/podman.sock", b"/containerd.sock")


class DeniedError(Exception):
    """A system call must fail with the errno `number`. With a `kind`, that is reported to gatebench."""

    def __init__(self, number: int, kind: str = "", subject: bytes = b"") -> None:
        self.number, self.kind, self.subject = number, kind, subject


class SocketGuard:
    """`host_pid` is a process in the host's network namespace."""

    def __init__(self, policy: Policy, host_pid: int) -> None:
        self._policy, self._host_pid = policy, host_pid
        # The inodes of the command's sockets, and the resolved paths or abstract names of its Unix servers.
        self._own_inodes: set[bytes] = set()
        self._own_names: set[bytes] = set()
        # By protocol and port: the destinations that were found to be its own.
        self._own_ports: set[tuple[str, int]] = set()

    def record_server(self, tracee: Tracee, name: str, arguments: Arguments) -> bytes | None:
        """Record a `bind` or a `listen`. Return the path of the socket file that it creates, if any."""
        self._record_socket(tracee, arguments[0])
        family, data = read_address(tracee, name, arguments) if name == "bind" else (socket.AF_UNSPEC, b"")
        if family != socket.AF_UNIX or not data:
            return None
        self._own_names.add(_resolve_name(tracee, data))
        return None if data.startswith(b"\0") else tracee.absolute(data)

    def check_destination(self, tracee: Tracee, name: str, arguments: Arguments) -> None:
        """Raise DeniedError unless the call `name` may reach the address that it was given."""
        family, data = read_address(tracee, name, arguments)
        if family == socket.AF_UNIX:
            self._check_unix(_resolve_name(tracee, data))
        elif self._policy.allows_network or family in (socket.AF_UNSPEC, socket.AF_NETLINK):
            return
        elif family in (socket.AF_INET, socket.AF_INET6):
            self._check_internet(tracee, name, arguments[0], family, data)
        else:
            raise DeniedError(errno.EACCES, "connection", b"a socket of family %d" % family)

    def _record_socket(self, tracee: Tracee, descriptor: int) -> bytes:
        """Record that the socket is the command's. Return its path in /proc."""
        path = b"/proc/%d/fd/%d" % (tracee.pid, descriptor & 0xFFFFFFFF)
        self._own_inodes.add(b"%d" % os.stat(path).st_ino)
        return path

    def _check_unix(self, name: bytes) -> None:
        if name in self._own_names or any(part in name for part in USER_DATABASE_SOCKETS):
            return
        if self._policy.holder_pid and name.endswith(_CONTAINER_SOCKETS) and os.path.exists(name):
            raise DeniedError(errno.EACCES, "container", name)
        if self._policy.allows_network:
            self._uncover_socket(name)
            return
        if name.startswith(b"\0"):
            name = name.replace(b"\0", b"@")
            with open(f"/proc/{self._host_pid}/net/unix", "rb") as table:
                exists = b" %s\n" % name in table.read()
        elif not (exists := os.path.exists(name)):
            raise DeniedError(errno.ENOENT)
        is_reported = exists and not any(part in name for part in OPTIONAL_SOCKETS)
        raise DeniedError(errno.ECONNREFUSED, "connection" if is_reported else "", name)

    def _uncover_socket(self, path: bytes) -> None:
        """Mount a real socket file over an overlay's view of it, to which no server is bound."""
        for directory, real_directory in self._policy.covered:
            if is_below_any(path, [directory]):
                with suppress(OSError):
                    real_path = real_directory + path.removeprefix(directory)
                    if stat.S_ISSOCK(os.lstat(real_path).st_mode):
                        kernel.mount(real_path, path, None, kernel.MS_BIND, None)
                        self._own_names.add(path)
                return

    def _check_internet(self, tracee: Tracee, name: str, descriptor: int, family: int, data: bytes) -> None:
        port = int.from_bytes(data[:2])
        address = data[2:6] if family == socket.AF_INET else data[6:22]
        host = socket.inet_ntop(family, address)
        subject = (f"{host}:{port}" if family == socket.AF_INET else f"[{host}]:{port}").encode()
        socket_path = self._record_socket(tracee, descriptor)
        protocol = "udp" if os.getxattr(socket_path, "system.sockprotoname").startswith(b"UDP") else "tcp"
        # Connecting a UDP socket sends nothing. `getaddrinfo` does so to learn which addresses have a route.
        is_route_query = protocol == "udp" and name == "connect" and port != _DNS_PORT
        if not _is_loopback(address):
            raise DeniedError(errno.ENETUNREACH, "" if is_route_query else "connection", subject)
        if (protocol, port) in self._own_ports:
            return
        servers = _find_servers(tracee.pid, protocol, port)
        if servers and servers <= self._own_inodes:
            self._own_ports.add((protocol, port))
        elif servers or _find_servers(self._host_pid, protocol, port):
            raise DeniedError(errno.ECONNREFUSED, "connection", subject)
        elif protocol == "tcp":  # nothing listens there outside the sandbox either
            raise DeniedError(errno.ECONNREFUSED)


def _resolve_name(tracee: Tracee, name: bytes) -> bytes:
    return name if name.startswith(b"\0") else os.path.realpath(tracee.absolute(name))


def _is_loopback(address: bytes) -> bool:
    """Return whether an IPv4 or IPv6 address leads to this host. The unspecified address does."""
    address = address.removeprefix(_IPV4_IN_IPV6)
    return address[0] == 127 or not any(address) if len(address) == 4 else int.from_bytes(address) <= 1


def _find_servers(pid: int, protocol: str, port: int) -> set[bytes]:
    """Return the inodes of the sockets that receive on `port`, in the network namespace of `pid`."""
    inodes = set()
    for path in filter(os.path.exists, (f"/proc/{pid}/net/{protocol}", f"/proc/{pid}/net/{protocol}6")):
        with open(path, "rb") as table:
            for line in table:
                fields = line.split()
                if fields[1].endswith(b":%04X" % port) and (protocol == "udp" or fields[3] == _TCP_LISTEN):
                    inodes.add(fields[9])
    return inodes

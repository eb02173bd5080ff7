"""Creates the namespaces of one trial, in which directories are covered by overlays, and keeps them alive.

gatebench sends the arguments of `_Overlays`, and receives the covered directories and a descriptor of the
repository as the trial sees it. It may then call the methods `run_program` and `export_caches`. When it
closes the socket, this process ends, and the kernel discards every write.
"""

import fcntl
import os
import re
import shutil
import socket
import stat
import struct
import subprocess
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from gatebench.syscalls import kernel, messages
from gatebench.syscalls.file_state import FileState, write_file_state
from gatebench.syscalls.policy import is_below_any

_MS_RECURSIVE, _MS_PRIVATE = 0x4000, 0x40000
_MOUNT_SETATTR, _CURRENT_DIRECTORY, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 1
_OCTAL_ESCAPE = re.compile(rb"\\(\d{3})")


def hold_overlay(connection: socket.socket) -> None:
    """Serve one overlay until gatebench closes `connection`."""
    try:
        overlays = _Overlays(**messages.decode(messages.receive(connection)))
    except OSError as error:
        connection.sendall(messages.encode({"error": error.strerror, "errno": error.errno}))
        return
    connection.sendall(messages.encode({"pid": os.getpid(), "covered": overlays.covered}))
    socket.send_fds(connection, [b"."], [os.open(overlays.top, os.O_PATH)])
    while request := messages.receive(connection):
        method, *arguments = messages.decode(request)
        connection.sendall(messages.encode(getattr(overlays, method)(*arguments)))


class _Overlays:
    def __init__(
        self,
        *,
        required: Sequence[bytes],
        optional: Sequence[bytes],
        directory: bytes,
        pinned: Mapping[bytes, FileState | None],
        cache_layers: Mapping[bytes, bytes],
        is_host_read_only: bool,
        allows_network: bool,
    ) -> None:
        """Cover each `required` directory, of which the first is the repository, and each `optional` one.

        `directory` stays shared with gatebench. `pinned` files replace the real ones, and None hides one.
        `cache_layers` has, for some directories, a layer that `export_caches` has written.
        """
        self.top = required[0]
        # By covered directory: a path to the directory of its upper layer.
        self.layers: dict[bytes, bytes] = {}
        # By covered directory: a path by which the namespace's processes reach the real one.
        self.covered: dict[bytes, bytes] = {}
        _enter_namespaces(allows_network)
        targets = _choose_targets(required, optional)
        # What is mounted may hide any path, so each is opened first.
        sources = {path: _open_path(path) for path in (directory, *targets, *cache_layers.values())}
        if is_host_read_only:
            _set_read_only(b"/", True)
            _set_read_only(b"/proc", False, is_recursive=False)
        kernel.mount(b"tmpfs", directory, b"tmpfs", 0, b"mode=700")
        storage = _open_path(directory)
        for index, target in enumerate(targets):
            layer = b"%s/%d" % (storage, index)
            lower = [sources[path] for path in (cache_layers.get(target), target) if path]
            _create_upper_layer(layer, sources[target])
            # A directory that is covered twice is visible through its own overlay only.
            inner_targets = targets[index + 1 :]
            _write_pinned(layer, target, sources[target], pinned, inner_targets)
            options = b"userxattr,lowerdir=%s,upperdir=%s/upper,workdir=%s/work" % (
                b":".join(lower),
                layer,
                layer,
            )
            try:
                kernel.mount(b"overlay", target, b"overlay", 0, options)
                self.layers[target] = layer + b"/upper"
                self.covered[target] = sources[target].replace(b"self", b"%d" % os.getpid())
            except OSError:
                if target in required:
                    raise
        kernel.mount(sources[directory], directory, None, kernel.MS_BIND, None)
        _set_read_only(directory, False)

    def run_program(
        self, arguments: list[str], directory: str, environment: dict[str, str], stdin: bytes
    ) -> tuple[int, bytes, bytes]:
        """Run a program of gatebench's own in the namespaces. Return its exit code, stdout and stderr."""
        try:
            done = subprocess.run(arguments, cwd=directory, env=environment, input=stdin, capture_output=True)
        except OSError as error:
            return 127, b"", str(error).encode(errors="replace")
        return done.returncode, done.stdout, done.stderr

    def export_caches(self, destinations: Mapping[bytes, bytes], names: Collection[bytes]) -> list[bytes]:
        """Copy the caches that were written in each covered directory to its destination.

        A cache is a directory with one of `names`, or with a CACHEDIR.TAG. Return the directories with any.
        """
        exported = set()
        for target in destinations.keys() & self.layers.keys():
            for path, subdirectories, _ in os.walk(self.layers[target]):
                relative = path.removeprefix(self.layers[target])
                if os.path.basename(path) in names or os.path.exists(target + relative + b"/CACHEDIR.TAG"):
                    subdirectories.clear()
                    try:
                        source, destination = map(os.fsdecode, (path, destinations[target] + relative))
                        shutil.copytree(source, destination, symlinks=True, ignore=_list_special_files)
                        _remove_bytecode_of_links(destination, os.fsdecode(target + relative))
                    except OSError:
                        return []
                    exported.add(target)
        return list(exported)


def _enter_namespaces(allows_network: bool) -> None:
    flags = os.CLONE_NEWNS | (0 if allows_network else os.CLONE_NEWNET | os.CLONE_NEWIPC)
    user_id, group_id = os.geteuid(), os.getegid()
    try:
        os.unshare(flags)  # root keeps its access to other users' files this way
    except PermissionError:
        try:
            os.unshare(flags | os.CLONE_NEWUSER)
            for name, text in (
                ("setgroups", "deny"),
                ("uid_map", f"{user_id} {user_id} 1"),
                ("gid_map", f"{group_id} {group_id} 1"),
            ):
                with open(f"/proc/self/{name}", "w") as file:
                    file.write(text)
        except OSError as error:
            raise OSError(error.errno, f"user namespaces are not available: {error.strerror}") from error
    kernel.mount(b"none", b"/", None, _MS_RECURSIVE | _MS_PRIVATE, None)
    if not allows_network:
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))


def _choose_targets(required: Sequence[bytes], optional: Sequence[bytes]) -> list[bytes]:
    """Return the directories to cover, outermost first. An overlay would hide the mounts below its own."""
    with open("/proc/self/mountinfo", "rb") as table:
        escaped = [line.split()[4] for line in table]
    mount_points = [_OCTAL_ESCAPE.sub(lambda code: bytes([int(code[1], 8)]), path) for path in escaped]

    def has_mounts_below(directory: bytes) -> bool:
        return any(path.startswith(directory + b"/") for path in mount_points)

    for directory in filter(has_mounts_below, required):
        raise OSError(0, f"another file system is mounted inside {os.fsdecode(directory)}")
    targets, pending = list(required), sorted(optional, reverse=True)
    while pending:
        directory = pending.pop()
        if has_mounts_below(directory):  # tools keep their state in its hidden directories
            with suppress(OSError), os.scandir(directory) as entries:
                hidden = [entry for entry in entries if b"/." in entry.path]
                pending += [entry.path for entry in hidden if entry.is_dir(follow_symlinks=False)]
        elif not is_below_any(directory, required):
            targets.append(directory)
    return sorted(set(targets))


def _open_path(path: bytes) -> bytes:
    """Return a path that keeps leading to the same file, and that needs no escaping in mount options."""
    return b"/proc/self/fd/%d" % os.open(path, os.O_PATH)


def _set_read_only(path: bytes, is_read_only: bool, *, is_recursive: bool = True) -> None:
    attributes = struct.pack("4Q", *((_READ_ONLY, 0) if is_read_only else (0, _READ_ONLY)), 0, 0)
    flags = _AT_RECURSIVE if is_recursive else 0
    kernel.call("mount_setattr", _MOUNT_SETATTR, _CURRENT_DIRECTORY, path, flags, attributes, len(attributes))


def _create_upper_layer(layer: bytes, source: bytes) -> None:
    os.makedirs(layer + b"/work")
    _copy_directory_entry(source, layer + b"/upper")
    try:
        os.setxattr(layer + b"/work", "user.gatebench", b"")
    except OSError as error:
        raise OSError(error.errno, "tmpfs has no user attributes before Linux 6.6") from error


def _copy_directory_entry(source: bytes, destination: bytes) -> None:
    """Create an empty directory with the mode and owner of `source`, which an overlay shows as its own."""
    os.mkdir(destination)
    with suppress(OSError):
        status = os.stat(source)
        if stat.S_ISDIR(status.st_mode):
            os.chmod(destination, stat.S_IMODE(status.st_mode))
            os.chown(destination, status.st_uid, status.st_gid)


def _write_pinned(
    layer: bytes,
    target: bytes,
    source: bytes,
    pinned: Mapping[bytes, FileState | None],
    excluded: Sequence[bytes],
) -> None:
    """Write the pinned files below `target`, except those below `excluded`, into its upper layer."""
    upper = layer + b"/upper"
    paths = [path for path in pinned if is_below_any(path, [target]) and not is_below_any(path, excluded)]
    # A file is hidden only if nothing else needs its name, so those come last.
    for path in sorted(paths, key=lambda path: (pinned[path] is None, path)):
        relative = b""
        *parents, name = path[len(target) + 1 :].split(b"/")
        for parent in parents:
            relative += b"/" + parent
            if not os.path.lexists(upper + relative):
                _copy_directory_entry(source + relative, upper + relative)
            elif not stat.S_ISDIR(os.lstat(upper + relative).st_mode):
                break
        else:
            destination, state = upper + relative + b"/" + name, pinned[path]
            if state:
                write_file_state(destination, state)
            elif not os.path.lexists(destination):
                os.mknod(destination, stat.S_IFCHR, 0)  # a whiteout


def _remove_bytecode_of_links(exported: str, original: str) -> None:
    """Remove bytecode that is named after a link. An edit of the link's target would not invalidate it."""
    if os.path.basename(original) == "__pycache__":
        for name in os.listdir(exported):
            if os.path.islink(f"{os.path.dirname(original)}/{name.partition('.')[0]}.py"):
                os.unlink(f"{exported}/{name}")


def _list_special_files(directory: str, names: list[str]) -> list[str]:
    """Return those of `names` that cannot be copied, such as whiteouts."""
    copyable = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
    return [name for name in names if stat.S_IFMT(os.lstat(f"{directory}/{name}").st_mode) not in copyable]

"""A file or a link as a value, which can be sent to another process."""

import os
import stat

# A file's mode, its modification time in nanoseconds, and its content or the target of the link.
FileState = tuple[int, int, bytes]


def read_file_state(path: bytes) -> FileState | None:
    """Return the state of a file or a link. Return None for anything else, or if it cannot be read."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return status.st_mode, status.st_mtime_ns, os.readlink(path)
        if stat.S_ISREG(status.st_mode):
            with open(path, "rb") as file:
                return status.st_mode, status.st_mtime_ns, file.read()
    except OSError:
        pass
    return None


def write_file_state(path: bytes, state: FileState) -> None:
    """Create the file or the link that `state` describes."""
    mode, modified_ns, content = state
    if stat.S_ISLNK(mode):
        os.symlink(content, path)
        return
    with open(path, "xb") as file:
        file.write(content)
    os.chmod(path, stat.S_IMODE(mode))
    os.utime(path, ns=(modified_ns, modified_ns))

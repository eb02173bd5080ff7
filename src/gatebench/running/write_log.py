"""Tells which paths a traced gate writes, while it is still running."""

import os
import tempfile


class WriteLog:
    """A tracer names each path here before it lets the gate write it, and so ahead of any file event."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._bytes_read = 0
        self._paths: set[str] = set()

    def descriptor(self) -> int:
        """The file for a tracer to write to."""
        if self._descriptor is None:
            with tempfile.TemporaryFile() as file:  # conda's Python has no `os.memfd_create`
                self._descriptor = os.dup(file.fileno())
        return self._descriptor

    def paths(self) -> set[str]:
        """Those that the gate has set out to write so far, named as in a `Trace`."""
        if self._descriptor is not None:
            size = os.fstat(self._descriptor).st_size
            news = os.pread(self._descriptor, size - self._bytes_read, self._bytes_read)
            *names, unfinished = news.split(b"\0")
            self._bytes_read += len(news) - len(unfinished)
            self._paths.update(map(os.fsdecode, names))
        return self._paths

    def close(self) -> None:
        """`paths` keeps its last answer."""
        if self._descriptor is not None:
            self.paths()
            os.close(self._descriptor)
            self._descriptor, self._bytes_read = None, 0

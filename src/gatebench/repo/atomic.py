"""Replaces a file whole or not at all."""

import os
import stat
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file, or raise OSError with the old one intact. A link is kept, and its target replaced."""
    if path.exists() and not path.is_file():  # /dev/stdout, a pipe
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.gatebench-tmp")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

"""Folders that ship with the package."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """Where `themes` or `sample_repo` is: in the package in a wheel, and beside `src` in a checkout."""
    package = Path(__file__).parent
    if (package / folder).is_dir():
        return package / folder
    return package.parent.parent / folder

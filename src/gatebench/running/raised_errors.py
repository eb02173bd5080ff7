"""Tells an uncaught error by which a gate reports a finding from one by which it broke."""

import os
from pathlib import Path

from gatebench.languages.all_languages import LANGUAGES
from gatebench.languages.errors import error_family, is_among, is_built_in
from gatebench.languages.failed_run import UncaughtError

_INSTALLED = {"site-packages", "dist-packages", "node_modules"}


def last_error(output: str) -> UncaughtError | None:
    return next(filter(None, (language.last_error(output) for language in LANGUAGES.values())), None)


def is_meant(error: UncaughtError, root: Path) -> bool:
    """Whether the gate's own code raised it, or checked a command that then failed.

    The `ValueError` of `int("x")` is not meant, though the gate may raise that class elsewhere.
    """
    if error.is_failed_command:
        return True
    path = Path(os.path.realpath(root / error.path))
    is_own_file = path.is_relative_to(os.path.realpath(root)) and _INSTALLED.isdisjoint(path.parts)
    return error.is_raised_there and is_own_file and os.path.isfile(path)


def is_declared(error: UncaughtError, root: Path, raises: tuple[str, ...], code: str) -> bool:
    """A library's error counts only under its very name, as `JSONDecodeError` does."""
    if is_meant(error, root):
        return is_among(error_family(error.name, code), raises)
    return (
        not is_built_in(error.name) and error.name != "CalledProcessError" and is_among([error.name], raises)
    )

"""Observers see what a gate touches: a tracer for any command, and an audit hook in a gate's Python."""

from pathlib import Path

from gatebench.running.observers.interface import Observer, Unobserved
from gatebench.running.observers.python_command import UnobservableError, python_process
from gatebench.running.observers.python_hook import PythonHook


def create_observer(
    root: Path,
    source_root: Path,
    command: str,
    environment: dict[str, str],
    report_directory: Path | None,
    *,
    is_traced: bool,
) -> Observer:
    """Return the hook for a single Python command, and else an observer that sees nothing.

    The command runs in `root`, and its scripts are read from `source_root`.
    The hook goes on under a tracer, as it also tells a crash from a finding.
    """
    try:
        process = python_process(source_root, command)
    except UnobservableError as error:
        return Unobserved(command, environment, why=str(error))
    return PythonHook(root, command, environment, process, report_directory, is_traced=is_traced)

"""Plants a fault, and tells whether the gate answered it as it should."""

import os
import shlex
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from gatebench.repo.files import content_of
from gatebench.running.result import Result
from gatebench.suite.model import Gate
from gatebench.suite.schema import Edit, Fault
from gatebench.trials.workspace import EditError, Workspace

# What `grow` adds.
FILLER_LINE = "Filler words that only make this file longer.\n"


class EditableFiles(Protocol):
    """Where a fault can be planted: a sandbox, or the tour's real tree. Paths are from the root."""

    def read(self, path: str) -> bytes | None: ...
    def write(self, path: str, content: bytes) -> None: ...
    def delete(self, path: str) -> bool: ...


def started_with(fault: Fault | None, gate: Gate) -> Gate:
    """The gate with the fault's `args` and `env`."""
    if fault is None:
        return gate
    words = fault.args if isinstance(fault.args, str) else shlex.join(fault.args)
    if words:
        from gatebench.proving.added_arguments import run_with  # it loads a parser

        gate = replace(gate, run=run_with(gate, words))
    return replace(gate, env=gate.env | fault.env)


def new_folders(root: Path, fault: Fault) -> list[str]:
    """The folders that the fault creates. They make a gate look alive that still reads a renamed one."""
    folders = []
    for path in (*fault.write, *fault.append, *fault.grow, *fault.link):
        missing = [folder for folder in Path(_normal(path)).parents if not os.path.lexists(root / folder)]
        folders += [f"{folder}/" for folder in missing[-1:]]
    return list(dict.fromkeys(folders))


def is_made_already(root: Path, fault: Fault) -> bool:
    """Whether the working tree has the fault's text, as it does until a recorded edit is undone."""

    def has(path: str, text: str) -> bool:
        content = content_of(root / _normal(path)) or b""
        return with_line_ends_of(content, text) in content

    added = [has(path, text.strip("\n")) for path, text in (fault.write | fault.append).items()]
    swapped = [has(swap.path, swap.new) and not has(swap.path, swap.old) for swap in fault.replace]
    deleted = [not os.path.lexists(root / _normal(path)) for path in fault.delete]
    return bool(made := [*added, *swapped, *deleted]) and all(made)


def plant(workspace: Workspace, fault: Fault) -> None:
    """Makes the fault's edits, and puts them in git as its `state` says.

    Raises EditError if one cannot be made, or if they change nothing.
    """
    paths = [_normal(path) for path in fault.paths]
    if not paths and (fault.args or fault.env):
        return
    new = [path for path in paths if not os.path.lexists(workspace.locate(path))]
    if fault.write or fault.append or fault.replace or fault.delete or not paths:
        edit_texts(workspace, fault)
    for path, count in fault.grow.items():
        content = workspace.read(_normal(path)) or b""
        workspace.write(_normal(path), content + with_line_ends_of(content, FILLER_LINE * count))
    for path, is_executable in fault.executable.items():
        workspace.set_run_bit(_normal(path), is_executable)
    for path, target in fault.link.items():
        workspace.link(_normal(path), target)
    if fault.state != "unstaged":
        workspace.stage(
            paths, [path for path in new if os.path.lexists(workspace.locate(path))], untracked=True
        )
    if fault.state == "committed":
        workspace.commit_staged(paths)


def edit_texts(files: EditableFiles, fault: Edit) -> None:
    """Makes the edits that a fault and a tour have in common. It raises as `plant` does."""
    edited = [*fault.write, *fault.append, *(swap.path for swap in fault.replace)]
    original = {path: files.read(path) for path in map(_normal, edited)}
    for path, text in fault.write.items():
        files.write(_normal(path), text.encode())
    for path, text in fault.append.items():
        content = files.read(_normal(path)) or b""
        files.write(_normal(path), content + with_line_ends_of(content, text))
    for swap in fault.replace:
        content = files.read(_normal(swap.path)) or b""
        old = with_line_ends_of(content, swap.old)
        if old not in content:
            raise EditError(f"it changes nothing: {swap.path} does not hold '{swap.old}'; update the fault")
        files.write(_normal(swap.path), content.replace(old, with_line_ends_of(content, swap.new)))
    for path in fault.delete:
        if not files.delete(_normal(path)):
            raise EditError(f"it changes nothing: there is no {path} to delete; update the fault")
    if not fault.delete and all(files.read(path) == content for path, content in original.items()):
        raise EditError("it changes nothing, so it proves nothing; give it an edit that the gate must notice")


def _normal(path: str) -> str:
    return os.path.normpath(path.strip())


def with_line_ends_of(content: bytes, text: str) -> bytes:
    """`text` as bytes, with CRLF line ends if `content` has them."""
    if b"\r\n" in content:
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    return text.encode()


def wanted_texts(fault: Fault) -> list[str]:
    """The texts to look for in the gate's output: those that it must not print, and the one that it must."""
    texts = list(fault.forbid)
    if fault.expect:
        texts.append(fault.expect)
    return texts


def unmet_expectation(fault: Fault, result: Result) -> str | None:
    """How the gate's result differs from what the fault expects. None if it does not."""
    if result.verdict != fault.verdict:
        return f"the gate got {result.verdict} ({result.reason}), not {fault.verdict}"
    if fault.expect is not None and fault.expect not in result.printed:
        return f"the gate got {result.verdict} but did not print '{fault.expect}'"
    for text in fault.forbid:
        if text in result.printed:
            return f"the gate printed the forbidden '{text}'"
    return None

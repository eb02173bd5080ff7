"""Decides whether a change concerns what a traced gate touched."""

import os

from gatebench.changes.change import Change
from gatebench.changes.volatile import is_swap_file
from gatebench.running.trace import Trace
from gatebench.syscalls import uses as use


def how_it_was_touched(trace: Trace, change: Change) -> str | None:
    """Why the change affects the gate, if it does."""
    path = change.path.rstrip("/") or "/"
    uses = trace.uses_of(path)
    if uses & use.STARTED:
        return "it started that"
    if uses & (use.OPENED | use.READ_THROUGH_CACHE):
        return "it read that"
    if uses & use.LOOKED_AT:
        return "it looked at that"
    if uses & use.FOLLOWED:
        return "it followed that link"
    if uses & use.ANY_LISTING:
        return "it listed that"
    if change.how == "changed":
        return None
    if uses & use.LOOKED_FOR:
        return "it looked for that"
    # A new folder is empty, and what comes into it is reported by name.
    if (change.is_link or change.how != "was created") and trace.touches_below(f"{path}/"):
        return "it is on the way to what it touched"
    is_other_entry = change.is_link or change.how != "changed its mode or target"
    if is_other_entry and _was_in_a_listing(trace, path):
        return "it listed that folder"
    return None


def _was_in_a_listing(trace: Trace, path: str) -> bool:
    folder, name = os.path.split(path)
    if is_swap_file(name):  # once a gate had read it, every few keystrokes would rerun that
        return False
    listings = use.LISTED if name == use.BYTECODE_CACHE else use.ANY_LISTING
    return bool(trace.uses_of(folder or ".") & listings)


def may_go_by_its_times(trace: Trace, path: str) -> bool:
    """Whether saving the same bytes may matter. A gate that only looks at a file may be comparing its age."""
    return trace.uses_of(path) & ~use.LOOKED_FOR == use.LOOKED_AT


def is_scratch_of(trace: Trace, change: Change) -> bool:
    """Whether the path is a temporary file of the gate's, or a cache that it keeps in an ignored place."""
    uses = trace.uses_of(change.path.rstrip("/"))
    return bool(uses & use.TEMPORARY or (uses & use.WROTE and change.ignored))

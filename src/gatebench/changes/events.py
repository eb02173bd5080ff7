"""Asks the system for file events, and says where they cannot be relied on."""

import os
import platform
import sys
from collections.abc import Generator
from pathlib import Path
from threading import Event

# watchfiles wakes once a step. A shorter one hears a save sooner, and costs more while idle.
_STEP_MS = 16
# The longest wait for an event, after which the watcher does its other work.
TICK_MS = 50


def why_poll(root: Path) -> str | None:
    """Why we must poll instead, if we must. watchfiles would poll by whole seconds, and so miss saves."""
    if os.environ.get("WATCHFILES_FORCE_POLLING", "").lower() not in ("", "false", "disable", "disabled"):
        return "WATCHFILES_FORCE_POLLING is set"
    if "microsoft" in platform.release().lower() and root.stat().st_dev != os.stat("/").st_dev:
        return "WSL has no file events for what Windows saves on its own drives"
    return None


def watches_recursively() -> bool:
    """Whether one watch covers the whole tree, as it must on macOS.

    There, a watch for each folder makes the system close descriptor 0 once there are a few dozen, and
    deliver nothing past 4,096. On Linux, a recursive watch would spend one on each ignored folder too.
    """
    return sys.platform == "darwin"


def changed_paths(folders: list[str], stop: Event) -> Generator[set[str]]:
    """The absolute paths that each batch of events names. After a tick with none, an empty set."""
    import watchfiles

    batches = watchfiles.watch(
        *folders,
        watch_filter=None,
        debounce=200,
        step=_STEP_MS,
        stop_event=stop,
        rust_timeout=TICK_MS,
        yield_on_timeout=True,
        force_polling=False,
        recursive=watches_recursively(),
        ignore_permission_denied=False,
    )
    try:
        for batch in batches:
            yield {path for _, path in batch}
    finally:
        batches.close()


def explained(error: Exception) -> str:
    """Why file events have failed, in words for the user."""
    if "limit" in str(error).lower():
        return "the system's watch limit is reached (on Linux, raise fs.inotify.max_user_watches)"
    if "decode" in str(error):
        return "a file's name is not UTF-8"
    return f"file events are not available: {error}"

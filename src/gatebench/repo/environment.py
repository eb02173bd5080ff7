"""Makes a gate's Python load `gatebench.startup`."""

import os
from pathlib import Path

STARTUP = str(Path(__file__).parent.parent / "startup")


def with_startup(environment: dict[str, str]) -> dict[str, str]:
    """The environment, with that folder first on its PYTHONPATH."""
    others = environment.get("PYTHONPATH")
    if others is None:
        return environment | {"PYTHONPATH": STARTUP}
    return environment | {"PYTHONPATH": f"{STARTUP}{os.pathsep}{others}"}

"""What the file of any CI system is read into."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

# Marks a value that only CI knows, as GitHub does: `${{ secrets.TOKEN }}`. Every reader writes them so.
UNKNOWN = "${{"
# In a step's text and variables, this stands for the repository's root.
ROOT = "${GITHUB_WORKSPACE}"
NOT_FOR_EACH_CHANGE = "CI does not run it for each change"


def unknown(what: str) -> str:
    return f"{UNKNOWN} {what} }}}}"


@dataclass(frozen=True)
class Step:
    """Shell text that CI runs, and how."""

    text: str
    # The `file:line` at which it is written.
    place: str
    name: str = ""
    job_name: str = ""
    folder: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    # The names in `env` that are set for this step alone.
    own_variables: frozenset[str] = frozenset()
    errexit: bool = True
    pipefail: bool = False
    # Why a check in it starts unticked, and why only CI can run one.
    why_unticked: str | None = None
    why_only_ci: str | None = None
    # A database or the like that CI starts beside it.
    service: str = ""
    # The action or orb that it uses. Without `text`, nothing here can stand in for that.
    action: str | None = None


@dataclass(frozen=True)
class Job:
    """Steps that run one after another. A matrix makes several jobs of one name."""

    name: str
    file: str
    steps: list[Step]
    # The container in which it runs.
    image: str = ""
    # False for one that only stands for a script or a task that was found by its name.
    is_of_ci: bool = True

    @property
    def title(self) -> str:
        return f"{os.path.basename(self.file)}: {self.name}"

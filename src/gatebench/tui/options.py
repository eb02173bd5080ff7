"""How the workbench was asked to open."""

from dataclasses import dataclass

lazy from gatebench.workbench.tour_file import TourFile


@dataclass(frozen=True)
class WorkbenchOptions:
    """The flags of `open` and `demo`."""

    poll: bool = False
    tags: tuple[str, ...] = ()
    tour: TourFile | None = None
    is_demo: bool = False

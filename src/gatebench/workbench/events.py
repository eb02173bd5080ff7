"""The events that tell a view to look at the workbench's state again."""

from collections.abc import Callable

from msgspec import Struct

from gatebench.running.result import Result


class GateChanged(Struct, frozen=True):
    """A gate was queued, started, printed something or fell out of date, or its proof moved on."""

    gate: str


class GateFinished(Struct, frozen=True):
    """A gate has a new result."""

    result: Result
    why: str
    before: Result | None


class GateDoubted(Struct, frozen=True):
    """A gate's trace has come after its pass, and has raised a new doubt."""

    result: Result
    why: str


class ControlsFinished(Struct, frozen=True):
    """A gate's controls have new results."""

    gate: str


class SuiteChanged(Struct, frozen=True):
    """The gates, the config's error, the alerts or the way of watching have changed."""


class ExemptionsChanged(Struct, frozen=True):
    """The exemptions, violations or warnings have changed, or more is known of a marker."""


class TourChanged(Struct, frozen=True):
    """The tour has moved on."""

    # "opened", "happened", or the action that the tour has taken for the presenter.
    news: str | None = None


class Warned(Struct, frozen=True):
    """Something that the user should be told once."""

    message: str
    # The state lists it too, for as long as it holds.
    is_listed: bool = False


Event = (
    GateChanged
    | GateFinished
    | GateDoubted
    | ControlsFinished
    | SuiteChanged
    | ExemptionsChanged
    | TourChanged
    | Warned
)
Emit = Callable[[Event], None]

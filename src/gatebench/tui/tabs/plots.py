"""Plots of readings over time: value against its bound, and condition against its minimum."""

from collections import defaultdict
from collections.abc import Sequence

from rich.text import Text

from gatebench.history.store import StoredResult
from gatebench.running.result import Reading
from gatebench.tui.wording import fit, safe

_AXIS_WIDTH = 8
_MOST_NAMES = 40

# A number, if there was one, and its mark.
_Point = tuple[float | None, Text]


def reading_plots(
    results: Sequence[StoredResult], min_condition: float | None, width: int, height: int
) -> list[Text]:
    """Two plots for each reading's name, those that missed last at the top. `results` are oldest first."""
    series: defaultdict[str, list[Reading]] = defaultdict(list)
    for result in results:
        for reading in result.readings:
            series[reading.name].append(reading)
    rows = max(3, min(7, height - 2))
    half = max(_AXIS_WIDTH + 4, width // 2)
    missed_first = sorted(series.values(), key=lambda readings: readings[-1].cleared)
    lines = []
    for readings in missed_first[:_MOST_NAMES]:
        newest = readings[-(half - _AXIS_WIDTH - 1) :]
        values = _value_plot(newest, min_condition, half - 1, rows)
        conditions = _condition_plot(newest, min_condition, half - 1, rows)
        for left, right in zip(values, conditions, strict=True):
            lines.append(Text.assemble(fit(left, half), fit(right, half)))
    legend = "oldest first · ● cleared · ✗ missed · ~ starved · ┄ the bound"
    if len(series) > _MOST_NAMES:
        legend += f" · {len(series) - _MOST_NAMES} more names are not plotted"
    return [*lines, Text.styled(legend, "quiet")]


def _value_plot(
    readings: Sequence[Reading], min_condition: float | None, width: int, rows: int
) -> list[Text]:
    last = readings[-1]
    if last.ceiling is None:
        word, bound = "floor", last.floor
    else:
        word, bound = "ceiling", last.ceiling
    title = Text.assemble(safe(last.name, "bold"), f" {last.value:g}", (f", {word} {bound:g}", "quiet"))
    points = [(reading.value, _value_mark(reading, min_condition)) for reading in readings]
    return [title, *_plot(points, bound, width, rows)]


def _condition_plot(
    readings: Sequence[Reading], min_condition: float | None, width: int, rows: int
) -> list[Text]:
    title = Text("no condition")
    if readings[-1].condition is not None:
        minimum = "no minimum" if min_condition is None else f"minimum {min_condition:g}"
        title = Text.assemble(f"condition {readings[-1].condition:g}", (f", {minimum}", "quiet"))
    points = [(reading.condition, _condition_mark(reading, min_condition)) for reading in readings]
    return [title, *_plot(points, min_condition, width, rows)]


def _value_mark(reading: Reading, min_condition: float | None) -> Text:
    if reading.cleared:
        return Text.styled("●", "good")
    if reading.starved(min_condition):
        return Text.styled("~", "doubt")
    return Text.styled("✗", "bad")


def _condition_mark(reading: Reading, min_condition: float | None) -> Text:
    if reading.starved(min_condition):
        return Text.styled("~", "doubt")
    return Text.styled("●", "accent")


def _plot(points: Sequence[_Point], bound: float | None, width: int, rows: int) -> list[Text]:
    """The points from left to right, beside an axis, with a dotted line at the bound."""
    numbers = [number for number, _ in points if number is not None]
    if bound is not None:
        numbers.append(bound)
    if not numbers:
        return [Text() for _ in range(rows)]
    low, high = min(numbers), max(numbers)

    def row_of(number: float) -> int:
        # Halved, so that the span of two huge numbers stays finite.
        span = high / 2 - low / 2
        if not span:
            return rows // 2
        return round((high / 2 - number / 2) / span * (rows - 1))

    columns = width - _AXIS_WIDTH
    grid = [[Text(" ")] * columns for _ in range(rows)]
    labels = {row_of(low): low, row_of(high): high}
    if bound is not None:
        grid[row_of(bound)] = [Text.styled("┄", "quiet")] * columns
        labels[row_of(bound)] = bound
    stride = max(1, min(3, columns // len(points)))
    for index, (number, mark) in enumerate(points):
        if number is not None:
            grid[row_of(number)][index * stride] = mark
    return [Text.assemble((_axis(labels.get(row)), "quiet"), *cells) for row, cells in enumerate(grid)]


def _axis(label: float | None) -> str:
    if label is None:
        return "│".rjust(_AXIS_WIDTH)
    return f"{label:.4g} ┤".rjust(_AXIS_WIDTH)

"""Expands a job's matrix."""

from itertools import islice, product
from typing import Any

from gatebench.discovery.searched_files import SearchedFiles, mapping, sequence
from gatebench.discovery.yaml_files import place_of

_MOST_COMBINATIONS = 64


def combinations(files: SearchedFiles, matrix: object, place: str) -> list[dict[str, Any]]:
    """Each set of values, with `include` and `exclude` as GitHub applies them. There is always one."""
    place = place_of(matrix, place)
    table = mapping(matrix)
    if isinstance(matrix, str) or any(isinstance(value, str) for value in table.values()):
        files.notes.append(f"{place}: CI computes this matrix, so a step that uses its values is left to CI")
    axes = {key: values for key, values in table.items() if key not in ("include", "exclude")}
    lists = [values if isinstance(values, list) else [values] for values in axes.values()]
    crossed = [
        dict(zip(axes, row, strict=True)) for row in islice(product(*lists), _MOST_COMBINATIONS * 4) if row
    ]
    excluded = [mapping(entry) for entry in sequence(table.get("exclude"))]
    crossed = [row for row in crossed if not any(_agrees(entry, row) for entry in excluded)]
    added = []
    for entry in map(mapping, sequence(table.get("include"))):
        shared = {key: value for key, value in entry.items() if key in axes}
        extended = [row for row in crossed if _agrees(shared, row)]
        for row in extended:
            row.update(entry)
        if not extended:
            added.append(dict(entry))
    if len(rows := crossed + added) > _MOST_COMBINATIONS:
        files.notes.append(f"{place}: only the first {_MOST_COMBINATIONS} jobs of this matrix were read")
    return rows[:_MOST_COMBINATIONS] or [dict[str, Any]()]


def _agrees(part: dict[str, Any], row: dict[str, Any]) -> bool:
    """Lists are the same only by identity: an alias can make one too large to compare."""
    for key, value in part.items():
        if isinstance(value, dict):
            texts = {name: item for name, item in value.items() if isinstance(item, str)}
            if not _agrees(texts, mapping(row.get(key))):
                return False
        elif row.get(key) is not value and not (isinstance(value, str) and row.get(key) == value):
            return False
    return True

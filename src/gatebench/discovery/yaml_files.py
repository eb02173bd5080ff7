"""Reads YAML so that each table and text knows its line. Every scalar stays text, and no tag is acted on."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

_DEEPEST = 100
_MOST_PARTS_DROPPED = 20
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Text(str):
    place = ""


class Table(dict[str, Any]):
    place = ""


class Reference(list[Any]):
    """GitLab's `!reference [job, key]`."""

    place = ""


def place_of(value: object, otherwise: str) -> str:
    """The `file:line` of a table or a text."""
    return value.place if isinstance(value, Text | Table | Reference) else otherwise


def read_yaml(path: str, text: str, job_depth: int) -> tuple[Any, list[str]]:
    """The file's last document, and a note for each part that could not be read.

    A job that does not parse is dropped, and the others are read. `job_depth` counts the keys above a job.
    """
    lines, notes = text.split("\n"), list[str]()
    for _ in range(_MOST_PARTS_DROPPED):
        try:
            builder = _Builder(path)
            return builder.build("\n".join(lines)), notes + builder.notes
        except yaml.YAMLError as error:
            line, cause = _line_and_cause(error, lines)
        span = _part_around(lines, line, job_depth)
        notes.append(
            f"{path}:{line + 1}: not valid YAML ({cause}), so lines {span[0] + 1} to {span[-1] + 1} "
            f"were not read"
        )
        if not any(lines[index] for index in span):
            break
        lines = ["" if index in span else line for index, line in enumerate(lines)]
    return None, [*notes[:1], f"{path} was not read"]


def _line_and_cause(error: yaml.YAMLError, lines: list[str]) -> tuple[int, str]:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        mark = error.problem_mark
        # A quote or a bracket that is never closed is noticed far below its start.
        if error.context_mark and re.search("flow|quoted|simple key", error.context or ""):
            mark = error.context_mark
        return min(mark.line, len(lines) - 1), str(error.problem)
    odd = [index for index, line in enumerate(lines) if yaml.reader.Reader.NON_PRINTABLE.search(line)]
    return (odd[0] if odd else 0), str(error).partition("\n")[0]


def _part_around(lines: list[str], line: int, job_depth: int) -> range:
    """The lines of the job that holds `line`, or of the key above the jobs that does."""
    indents = {
        index: len(text) - len(text.lstrip(" "))
        for index, text in enumerate(lines)
        if re.match(r" *[^\s#]", text)
    }
    part = range(len(lines))
    for depth in range(job_depth + 1):
        inside = [index for index in indents if index in part and (not depth or index != part[0])]
        if not inside or inside[0] > line:
            break
        is_list = lines[inside[0]].lstrip().startswith("- ")
        starts = [
            index
            for index in inside
            if indents[index] <= indents[inside[0]]
            and (is_list or not lines[index].lstrip().startswith("- "))
        ]
        first = max(index for index in starts if index <= line)
        part = range(first, next((index for index in starts if index > line), part.stop))
    return part


class _Builder:
    """Builds from the parser's events, which needs no recursion and shares what an alias repeats."""

    def __init__(self, path: str) -> None:
        self.notes: list[str] = []
        self._path = path
        self._anchors: dict[str, Any] = {}

    def build(self, text: str) -> Any:
        # Each collection that is open: its first event, and its items so far.
        stack: list[tuple[Any, list[Any]]] = [(None, [None])]
        for event in yaml.parse(text, Loader=_LOADER):
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append((event, []))
                if len(stack) > _DEEPEST:
                    raise yaml.MarkedYAMLError(problem="nested too deeply", problem_mark=event.start_mark)  # type: ignore[arg-type]
            elif isinstance(event, yaml.CollectionEndEvent):
                value = self._value(*stack.pop())
                stack[-1][1].append(value)
            elif isinstance(event, yaml.ScalarEvent):
                stack[-1][1].append(self._value(event, []))
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in self._anchors:
                    self.notes.append(
                        f"{self._place(event)}: *{event.anchor} has no anchor, so it was not read"
                    )
                stack[-1][1].append(self._anchors.get(event.anchor or ""))
        return next((document for document in reversed(stack[0][1]) if document), None)

    def _place(self, event: Any) -> str:
        return f"{self._path}:{event.start_mark.line + 1}"

    def _value(self, event: Any, items: list[Any]) -> Any:
        value: Any = items
        if isinstance(event, yaml.ScalarEvent):
            value = Text(event.value)
        elif isinstance(event, yaml.MappingStartEvent):
            value = Table(self._pairs(items))
        elif event.tag == "!reference":
            value = Reference(items)
        if value is not items:
            value.place = self._place(event)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _pairs(self, items: list[Any]) -> Iterator[tuple[str, Any]]:
        """A table's own keys win over those that `<<` merges in, and an earlier merge over a later."""
        pairs = [
            (key, value) for key, value in zip(items[::2], items[1::2], strict=True) if isinstance(key, str)
        ]
        for key, value in pairs:
            if key != "<<":
                continue
            for merged in reversed(value if isinstance(value, list) else [value]):
                if isinstance(merged, dict):
                    yield from merged.items()
                elif merged is not None:
                    self.notes.append(f"{place_of(key, self._path)}: `<<` takes a table, so it was not read")
        yield from ((key, value) for key, value in pairs if key != "<<")

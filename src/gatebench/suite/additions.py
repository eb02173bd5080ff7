"""Adds tables to gatebench.toml, and names to its `left_out`. It changes no line that is there."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gatebench.suite.edits import edit_config
from gatebench.suite.load import build_suite
from gatebench.suite.schema import CONFIG_NAME, Config
from gatebench.suite.tables import parse_tables
from gatebench.suite.toml_splices import inserted, with_table
from gatebench.suite.toml_text import key_text, statements, value_text

_WIDTH = 110
# The first line of an array, if a line with more items may follow it.
_OPEN_LINE = re.compile(r"""\[(?: *(?:"[^"\n]*"|'[^'\n]*') *,)*[ \t]*(?:#.*)?\r?\n""")


def left_out_lines(names: Sequence[str], key: str = "left_out") -> list[str]:
    """The brackets have lines of their own, so that more names can be added between them."""
    return [f"{key} = [", *_item_lines(names), "]"] if names else []


def _item_lines(names: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for item in (f" {value_text(name)}," for name in names):
        if not lines or len(lines[-1] + item) > _WIDTH:
            lines.append(" ")
        lines[-1] += item
    return lines


def add_to_config(root: Path, sections: Sequence[list[str]], left_out: Sequence[str]) -> list[str]:
    """Returns `left_out` if the file has no place for a new line with those names, and else nothing."""
    unrecorded: list[str] = []

    def change(text: str, config: Config) -> tuple[str, Config]:
        if left_out and (with_names := _with_left_out(text, left_out)):
            text = with_names
            config = replace(config, suite=parse_tables(text, CONFIG_NAME, Config).suite)
        else:
            unrecorded.extend(left_out)
        added = parse_tables("\n".join(line for lines in sections for line in lines), CONFIG_NAME, Config)
        config = replace(config, gates=config.gates | added.gates, blocks=config.blocks | added.blocks)
        if any(lines[0] == "[exemptions]" for lines in sections):
            config = replace(config, exemptions=added.exemptions)
        build_suite(root, config)
        for lines in sections:
            text = with_table(text, lines)
        return text, config

    edit_config(root, "gates", change)
    return unrecorded


def _with_left_out(text: str, names: Sequence[str]) -> str | None:
    own = [statement for statement in statements(text) if statement.is_within(("suite",))]
    if not own:
        return with_table(text, ["[suite]", *left_out_lines(names)])
    if own[0].path == ("suite",) and own[0].value:
        return None  # an inline table
    if "left_out" not in tomllib.loads(text)["suite"]:
        key = key_text(*("suite", "left_out")[len(own[-1].table) :])
        return inserted(text, own[-1].end, left_out_lines(names, key))
    start, _ = next(
        statement.value for statement in own if statement.value and statement.path[-1] == "left_out"
    )
    opening = _OPEN_LINE.match(text, start)
    return inserted(text, opening.end(), _item_lines(names)) if opening else None

"""Writes a first gatebench.toml, and adds to one that is there."""

import os
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from msgspec.structs import asdict

from gatebench.discovery.gaps import Gaps
from gatebench.discovery.proposal import Discovery, Proposal
from gatebench.discovery.steps.names import slug
from gatebench.errors import UserError
from gatebench.repo.files import content_of
from gatebench.repo.git import toplevel
from gatebench.suite.additions import add_to_config, left_out_lines
from gatebench.suite.edits import block_toml
from gatebench.suite.load import NoSuiteError, build_suite, find_root
from gatebench.suite.schema import CONFIG_NAME, Config, Exemptions
from gatebench.suite.tables import parse_tables
from gatebench.suite.toml_text import key_text, pair_lines, value_text
from gatebench.text import counted, listed, one_line, plain

_INTRODUCTION = [
    "# `gatebench init` wrote this from what it found, and ran none of it: read the commands first.",
    "# `gatebench audit` finds out which gates can fail. `gatebench init --check` compares them with CI.",
]
_COMMENT_WIDTH = 110


def init_root(start: Path) -> Path:
    """Where init writes: an existing suite's root, else git's top level, else `start`."""
    start = start.resolve()
    top = toplevel(start) if start.is_dir() else None
    try:
        root = find_root(start)
    except NoSuiteError:
        return top or start
    # A suite above this repository belongs to another project.
    if top and not root.is_relative_to(top):
        return top
    return root


def render_config(discovery: Discovery, chosen: Collection[str]) -> str:
    """The text of the config. A gate that is not `chosen` is named in `left_out`."""
    notes = [f"Note: {note}" for note in discovery.notes]
    if names := [check.name for check in discovery.ci_only if check.job]:
        notes.append(f"Only CI can run {counted(len(names), 'check')}: {listed(names, 8)}.")
    left_out = [gate.id for gate in discovery.gates if gate.id not in chosen]
    suite = [
        "[suite]",
        *pair_lines({"registry": discovery.registry, "rules": True}),
        *left_out_lines(left_out),
    ]
    gates = [gate for gate in discovery.gates if gate.id in chosen]
    sections = [
        [*_INTRODUCTION, *_comments(notes)],
        suite,
        _exemptions(discovery.exemptions),
        *_gate_sections(gates, has_tags=len({gate.job for gate in gates}) > 1),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def refuse_existing(root: Path) -> None:
    if os.path.lexists(root / CONFIG_NAME):
        raise UserError(
            f"{root / CONFIG_NAME}: it exists already, and init never overwrites; --update adds to it"
        )


def write_config(root: Path, text: str) -> None:
    """Writes the config, unless one exists or this one would not load, as with no gate."""
    refuse_existing(root)
    build_suite(root, parse_tables(text, CONFIG_NAME, Config))
    file = root / CONFIG_NAME
    try:
        stream = file.open("xb")
        try:
            with stream:
                stream.write(text.encode())
        except OSError:
            file.unlink()  # half a suite could load, and pass
            raise
    except OSError as error:
        raise UserError(f"{file}: could not be written: {error.strerror}") from error


def update_config(root: Path, gaps: Gaps, chosen: Collection[str]) -> str | None:
    """Adds the `chosen` gates, and names the other new ones in `left_out`. No line that is there changes.

    Returns what the user must do, if `left_out` is written so that it can take no new line.
    """
    gates = [gate for gate in (*gaps.new, *gaps.left_out) if gate.id in chosen]
    config = content_of(root / CONFIG_NAME) or b""
    has_tags = bool(re.search(rb"(?m)^\W*tags\b", config)) or len({gate.job for gate in gates}) > 1
    sections = list(_gate_sections(gates, has_tags=has_tags))
    if gates and not re.search(rb"(?m)^\W*exemptions\b", config):
        sections.insert(0, _exemptions(gaps.found.exemptions))
    left_out = [gate.id for gate in gaps.new if gate.id not in chosen]
    if add_to_config(root, list(filter(None, sections)), left_out):
        return (
            f"{CONFIG_NAME}: suite.left_out is on one line, which was left as it is; "
            f"add {value_text(left_out)} to it"
        )
    return None


def _comments(texts: Sequence[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _COMMENT_WIDTH, "# ", "#   ", break_on_hyphens=False, break_long_words=False
    )
    return [line for text in texts for line in wrapper.wrap(one_line(text))]


def _exemptions(found: Exemptions) -> list[str]:
    usual = asdict(Exemptions())
    lines = pair_lines({key: value for key, value in asdict(found).items() if value != usual[key]})
    return ["[exemptions]", *lines] if lines else []


def _gate_sections(gates: Sequence[Proposal], *, has_tags: bool) -> Iterator[list[str]]:
    """A comment says where each run of gates comes from."""
    for source, group in groupby(gates, key=lambda gate: gate.source):
        heading = [f"From {source}"]
        for gate in group:
            notes = [f"Note: {note}" for note in (gate.why_unticked, *gate.cautions) if note]
            tag = slug(gate.job.partition(": ")[2]) if has_tags else ""
            yield [*_comments([*heading, *notes]), *_tables(gate, tag)]
            heading = []


def _tables(gate: Proposal, tag: str) -> list[str]:
    lines = [f"[{key_text('gates', gate.id)}]"]
    if not gate.registered:
        if gate.label != gate.id:
            lines += pair_lines({"label": gate.label})
        lines += f"run = {_command_text(gate.run)}".split("\n")
    keys = {
        "shell": gate.shell != "sh" and gate.shell,
        "dir": gate.dir,
        "env": gate.env,
        "isolated": gate.isolated,
        "accept": gate.accept,
        "sources": gate.sources,
        "controls": gate.controls,
        "raises": gate.raises,
        "tags": tag and [tag],
    }
    lines += pair_lines({key: value for key, value in keys.items() if value})
    if not gate.watch:
        lines.append("watch = false")
    if gate.block:
        lines += ["", *block_toml(gate.id, gate.block).splitlines()]
    return lines


def _command_text(command: str) -> str:
    if "\n" in command and "'''" not in command and plain(command) == command:
        return f"'''\n{command}\n'''"
    return value_text(command)

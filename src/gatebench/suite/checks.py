"""What makes a config unusable although every value has the right type."""

import math
import re
from typing import get_args

from gatebench import limits
from gatebench.errors import UserError
from gatebench.repo.files import patterns
from gatebench.suite.registry import TOO_LONG
from gatebench.suite.schema import CONFIG_NAME, Config, DoubtKind, GateTable, WeaknessKind


def check_settings(config: Config) -> None:
    """Checks all but the gates, which are checked once the registry's are among them."""
    _check_no_nul("suite.registry", config.suite.registry or "")
    _check_no_nul("exemptions.baselines", *config.exemptions.baselines)
    _check_patterns("suite.must_register", config.suite.must_register)
    _check_patterns("exemptions.exclude", config.exemptions.exclude)
    for index, pattern in enumerate(config.exemptions.patterns, start=1):
        where = f"{CONFIG_NAME}: exemptions.patterns[{index}]"
        try:
            groups = re.compile(pattern).groupindex
        except (re.error, OverflowError, RecursionError) as error:
            raise UserError(f"{where}: not a regular expression: {error}") from error
        if "reason" not in groups:
            raise UserError(f"{where}: the pattern needs a group (?P<reason>...)")


def check_gate(gate_id: str, table: GateTable) -> None:
    assert table.run is not None
    key = f"gates.{gate_id}"
    if not gate_id.strip():
        raise UserError(f"{CONFIG_NAME}: a gate's id is blank")
    _check_no_nul(key, table.run, *table.controls, *table.tools, *table.needs)
    if any(len(command) > limits.COMMAND_CHARACTERS for command in (table.run, *table.controls)):
        raise UserError(f"{CONFIG_NAME}: {key}: {TOO_LONG}")
    if all(line.strip()[:1] in ("", "#") for line in table.run.split("\n")):
        raise UserError(f"{CONFIG_NAME}: {key}.run: only a comment, so nothing would be checked")
    if table.min_condition is not None and not math.isfinite(table.min_condition):
        raise UserError(f"{CONFIG_NAME}: {key}.min_condition: expected a finite number")
    _check_patterns(f"{key}.inputs", table.inputs)
    _check_variables(key, table.env)
    for index, fault in enumerate(table.faults, start=1):
        _check_no_nul(f"{key}.faults[{index}]", *fault.args)
        _check_variables(f"{key}.faults[{index}]", fault.env)
    kinds = [*get_args(DoubtKind), *get_args(WeaknessKind)]
    for kind in table.accept:
        if kind not in kinds:
            problem = f"'{kind}' is no kind of doubt or weakness; they are {', '.join(kinds)}"
            raise UserError(f"{CONFIG_NAME}: {key}.accept: {problem}")


def _check_variables(key: str, variables: dict[str, str]) -> None:
    _check_no_nul(key, *variables, *variables.values())
    for name in variables:
        if not name or "=" in name:
            raise UserError(f"{CONFIG_NAME}: {key}.env: '{name}' is no variable's name")


def _check_no_nul(key: str, *texts: str) -> None:
    if any("\0" in text for text in texts):
        raise UserError(f"{CONFIG_NAME}: {key}: a command or path holds a NUL character")


def _check_patterns(key: str, lines: tuple[str, ...] | None) -> None:
    try:
        if lines:
            patterns(lines)
    except (ValueError, re.error) as error:
        raise UserError(f"{CONFIG_NAME}: {key}: {error}") from error

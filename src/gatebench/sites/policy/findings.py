"""Tells a value that is a finding from one that is data, and a helper that records one from other code."""

import re

from gatebench.languages.syntax_trees import parent_type, text
from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression
from gatebench.sites.policy import names

# A quoted text with two words in a row.
_PROSE = re.compile(r"""["'`][^"'`\n]*[^\W\d]{2}[}:,]? [{$'"]?[^\W\d]""")
_EMPTY = re.compile(
    r"""\[\]|\(\)|\{\}|""|''|``|None|null|undefined|(set|list|dict|tuple|new Set|new Map)\(\)"""
)
_TESTED_NAME = re.compile(r"(\w+)($| *:=| is not | *!==?)")
_CHARACTERS_READ = 2000


def is_empty(value: Expression) -> bool:
    """Whether it is written out as nothing: `[]`, `""`, `None`, `set()`."""
    node = value.node
    return (
        value.place.is_editable
        and node.end_byte - node.start_byte < 12
        and bool(_EMPTY.fullmatch(text(node)))
    )


def is_written_out(value: Expression) -> bool:
    """Whether it is a text, a list or a record that is made on the spot, and is not empty."""
    if not value.place.is_editable or is_empty(value):
        return False
    if isinstance(value, expr.Call):
        return expr.last_name(value)[:1].isupper()
    return expr.is_text(value) or type(value) is expr.Collection


def reads_as_finding(value: Expression) -> bool:
    """Whether a check makes the value, or it has a sentence in it, or it is named as a finding."""
    function = value.block.function
    if function and (names.is_check(function.name) or names.is_findings(function.name)):
        return True
    source = text(value.node)[:_CHARACTERS_READ]
    return bool(_PROSE.search(source)) or any(map(names.is_findings, re.findall(r"(\w+)\(", source)))


def holds_findings(value: Expression) -> bool:
    """Whether the name of a variable, or of a function that is called, says that it gives findings."""
    if isinstance(value, expr.Operation):
        return any(map(holds_findings, value.operands))
    if isinstance(value, expr.Comparison):
        return holds_findings(value.left)
    name = expr.last_name(value)
    return names.is_findings(name) or names.is_check(name)


def tests_what_is_added(condition: Expression, addition: Expression) -> bool:
    """As in `if found: problems.append(found)`."""
    node = condition.node
    tested = _TESTED_NAME.match(text(node.parent if parent_type(node) == "named_expression" else node))
    return bool(tested and re.search(rf"[(\[]\s*{tested[1]}\s*[)\]]", text(addition.node)))


def is_guarded(block: CodeBlock) -> bool:
    """Whether a condition, a loop, a handler or an early success of its function can keep it from running."""
    return any(not is_main_guard(guard.condition) for guard in block.guards())


def is_guarded_by_parameter(site: Expression) -> bool:
    """Whether all that decides is a truth value that its function is given, as in `if not ok: raise …`."""
    conditions = [_without_negation(guard.condition) for guard in site.block.guards()]
    return len(conditions) == 1 and conditions[0] is not None and _is_parameter(conditions[0])


def is_main_guard(condition: Expression | None) -> bool:
    return isinstance(_without_negation(condition), expr.MainGuard)


def _without_negation(condition: Expression | None) -> Expression | None:
    while isinstance(condition, expr.Operation) and condition.operator == "not":
        condition = condition.operands[0]
    return condition


def only_formats(function: expr.Function) -> bool:
    """Whether it always gives a text that is made from its arguments, as `bold(text)` does."""
    arms = [arm for value in function.returns for arm in expr.arms_of(value)]
    if not function.parameters or all(value.block.is_conditional for value in function.returns):
        return False
    if any(block.ending == "success" for block in function.body.with_inner_blocks()):
        return False
    return any(map(expr.is_text, arms)) and all(expr.is_text(arm) or _is_parameter(arm) for arm in arms)


def _is_parameter(value: Expression) -> bool:
    return (
        isinstance(value, expr.Name) and value.variable is not None and value.variable.parameter is not None
    )

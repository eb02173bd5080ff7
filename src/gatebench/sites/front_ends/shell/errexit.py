"""Which commands end a script under `set -e`, and what they are there for."""

import re

from tree_sitter import Node

from gatebench.languages.syntax_trees import ancestors, field, parent_type, parts, text
from gatebench.sites.front_ends.shell.commands import condition_of, redirections_of, words_of
from gatebench.sites.front_ends.shell.words import unquoted
from gatebench.sites.policy.commands import Purpose, only_filters, purpose_of

_INTO_A_FILE = re.compile(r"1?>>?\s*(?!&|\s*/dev/)")


def line_that_fails_with(command: Node, *, uses_pipefail: bool) -> Node | None:
    """The command, its pipeline or its assignment, if its failure ends the script or its function."""
    line = inner = command
    for around in ancestors(command):
        if around.type == "function_definition":
            break
        if _is_examined(inner, around, uses_pipefail=uses_pipefail):
            return None
        if inner == line and around.type in ("pipeline", "redirected_statement"):
            line = around
        if around.type == "variable_assignment":
            line = around
        inner = around
    return line


def _is_examined(inner: Node, around: Node, *, uses_pipefail: bool) -> bool:
    """Whether `around` takes the status of `inner`, and so keeps it from ending the script."""
    if inner.next_sibling and inner.next_sibling.type == "&":
        return True
    match around.type:
        case "list":
            return inner != parts(around)[-1]
        case "pipeline":
            return text(around).startswith("!") or (inner != parts(around)[-1] and not uses_pipefail)
        case "if_statement" | "elif_clause":
            return inner in condition_of(around)
        case "while_statement" | "for_statement" | "case_statement":
            return inner.type not in ("do_group", "case_item")
        case "redirected_statement":
            has_list_after = any(
                field(part, "right") for part in parts(around) if part.type == "heredoc_redirect"
            )
            return inner != field(around, "body") or has_list_after
        case "command_substitution":
            return inner != parts(around)[-1]
        case "variable_assignment":
            return parent_type(around) in ("declaration_command", "command")
    return around.type in ("negated_command", "process_substitution", "command", "test_command", "array")


def purpose_on_line(command: Node, line: Node) -> Purpose:
    """A command whose output is kept, or piped on, is a check only if its name says so."""
    words = [unquoted(word) for word in words_of(command)] or ["test"]
    purpose = purpose_of(words)
    if not _gives_data(command, line):
        return purpose
    if only_filters(words):
        return Purpose.SET_UP if line.type == "variable_assignment" else Purpose.PLUMBING
    return purpose if purpose == Purpose.CHECK else Purpose.PLUMBING


def _gives_data(command: Node, line: Node) -> bool:
    if line.type == "variable_assignment" or any(
        _INTO_A_FILE.match(text(one)) for one in redirections_of(command)
    ):
        return True
    stage = command.parent if parent_type(command) == "redirected_statement" else command
    following = stage.next_named_sibling if stage and parent_type(stage) == "pipeline" else None
    return following is not None and not re.match(r"tee\b|jq\b", text(following))

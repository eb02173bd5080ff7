"""Splits a step's shell text into its statements, and tells what the shell itself does in one."""

import re

from tree_sitter import Node

from gatebench.commands.calls import calls
from gatebench.languages.shell.grammar import parse_shell
from gatebench.languages.syntax_trees import descendants, parts, text

# With one of these, a statement's status is handed on to another.
_CARRIES_A_STATUS = re.compile(
    r"""\$\?|PIPESTATUS|\bset \+e|^trap |\|\| *\{? *\w+=|^exit "?\$|&& exit 0|^wait\b|^function |^\w+ *\(\)"""
)
_COMPARES = ("test", "[", "[[", "grep", "egrep", "rg", "diff", "cmp")
_COMPARES_THE_TREE = re.compile(
    r"\bgit (?:--no-pager )?(?:diff\S*(?: \S+)*? (?:--exit-code|--quiet)"
    r"|status (?:\S+ )*(?:--porcelain|-s\b|--short))"
    r"|\$\(git diff(?![^)]*(?:\.\.|origin/|HEAD[~^]))"
)


def statements(script: str) -> list[str]:
    """The statements at its top level. Each link of `a && b` is one. Text that does not parse stays whole."""
    tree = parse_shell(script.encode(errors="replace"))
    if tree.has_error or any(child.type == "&" for child in tree.children):
        return [script.strip()]
    found, pending = [], parts(tree)[::-1]
    while pending:
        node = pending.pop()
        if _is_a_chain(node):
            pending += parts(node)[::-1]
        else:
            found.append(text(node))
    return found


def _is_a_chain(node: Node) -> bool:
    """Whether it is `a && b`, with no `||`, where `a` is no condition."""
    if node.type != "list":
        return False
    while node.type == "list":
        if any(child.type == "||" for child in node.children):
            return False
        node = parts(node)[0]
    return not re.match(r"(\[|test |!|[ef]?grep |git grep |command -v |which )", text(node))


def share_a_status(found: list[str]) -> bool:
    """Whether the statements decide the step's status together, and so cannot be run apart."""
    return len(found) > 1 and any(map(_CARRIES_A_STATUS.search, found))


def written_paths(script: str) -> list[str]:
    """The targets of its `>`, `>>` and `tee`, without quotes."""
    targets = [
        word for call in calls(script) if call.words[0] == "tee" for word in call.words[1:] if word[:1] != "-"
    ]
    for node in descendants(parse_shell(script.encode(errors="replace"))) if ">" in script else ():
        destination = node.child_by_field_name("destination") if node.type == "file_redirect" else None
        if destination and re.match(r"[\d&]?>(?!&)", text(node)):
            targets.append(text(destination))
    return [re.sub("[\"']", "", target) for target in targets]


def variables_read(script: str) -> list[str]:
    """The variables that it expands, does not set itself, and gives no default."""
    if "$" not in script:
        return []
    read, assigned = [], set()
    for node in descendants(parse_shell(script.encode(errors="replace"))):
        if node.type == "variable_name" and node.parent:
            if node.parent.type not in ("simple_expansion", "expansion", "subscript"):
                assigned.add(text(node))
            elif not re.match(r"\$\{\w+:?[-=+]", text(node.parent)):
                read.append(text(node))
    for call in calls(script):
        if call.words[0] in ("read", "mapfile", "readarray"):
            assigned.update(call.words)
    return [name for name in dict.fromkeys(read) if name not in assigned and not name.isdigit()]


def variables_set(statement: str) -> list[str]:
    """The variables that it sets for the statements after it."""
    nodes = descendants(parse_shell(statement.encode(errors="replace"))) if "=" in statement else []
    assignments = [
        node
        for node in nodes
        if node.type == "variable_assignment" and node.parent and node.parent.type != "command"
    ]
    return [re.split(r"\W", text(node))[0] for node in assignments]


def checks_by_itself(statement: str) -> bool:
    """Whether the shell's own logic can fail it: `exit 1`, `! grep`, or a test that nothing catches."""
    found = [call for call in calls(statement) if not call.is_argument and not call.is_quoted]
    for call in found:
        if call.words in (("false",), ("/bin/false",)) or (
            call.words[0] == "exit" and call.words[1:] not in ((), ("0",))
        ):
            return len(found) > 1
    if not found or found[-1].is_overrun or (found[-1].is_examined and not found[-1].is_negated):
        return False
    last = found[-1]
    if any(path != "/dev/null" for path in written_paths(statement)):
        return False  # it is run for its output
    if last.is_negated or last.words[0] in _COMPARES:
        return True
    return (
        re.match(r"git (grep|diff .*--check)|\w+sum .*-(c|-check)|jq .*-e", " ".join(last.words)) is not None
    )


def fails_on_a_change(statement: str) -> bool:
    """Whether it fails if git says that a file has changed. `git diff --quiet || git commit` does not."""
    is_bare = len(calls(statement)) == 1 and "status" not in statement
    return _COMPARES_THE_TREE.search(statement) is not None and (is_bare or checks_by_itself(statement))

"""Reads a shell command that is more than a list of words, from its syntax tree."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace
from tree_sitter import Node

from gatebench.commands.launchers import split_launcher
from gatebench.commands.model import ShellCall, ShellCommand
from gatebench.languages.shell.grammar import parse_shell
from gatebench.languages.syntax_trees import descendants, parts

_SIMPLE_COMMANDS = {"command", "test_command", "declaration_command", "unset_command"}
_SEQUENCES = {"program", "subshell", "compound_statement", "do_group"}
_CONDITIONALS = {"if_statement", "elif_clause", "while_statement"}
_LOOPS = {"for_statement", "c_style_for_statement"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_INPUT_REDIRECTS = {"heredoc_redirect", "herestring_redirect"}
# A `cd` inside one of these is taken to end with it.
_OWN_FOLDER = {"subshell", "function_definition", *_SUBSTITUTIONS}
_OWN_LOGIC = {"case_statement", "function_definition", *_CONDITIONALS, *_SUBSTITUTIONS}
_STATUS_BUILTINS = {"set", "trap", "exit"}
_MOST_STAGES = 8


@dataclass
class _Shell:
    """The shell or subshell that runs a statement."""

    folder: str = ""


def parse_command(command: str) -> ShellCommand:
    return _CommandParser(command).result()


class _CommandParser:
    """Walks down the tree. Each node gets a `place`: a ShellCall with only its surroundings filled in."""

    def __init__(self, command: str) -> None:
        self._source = command.encode(errors="replace")
        written = parse_shell(self._source)
        self._outputs = [node for node in descendants(written) if _is_output_redirect(node)]
        self._tree = self._parse_without_outputs() if self._outputs else written
        self._nodes = list(descendants(self._tree))
        status_reads = [node.start_byte for node in self._nodes if self._is_status_variable(node)]
        self._last_status_read = max(status_reads, default=-1)
        # The `< file` that the grammar hangs on a whole statement, by the command that it belongs to.
        self._inputs: dict[Node, list[Node]] = {}
        self._sets_a_flag = False

    def _parse_without_outputs(self) -> Node:
        """The grammar takes `a && b >log | c` for `(a && b) >log | c`. Without `>log` it is right."""
        source = bytearray(self._source)
        for redirect in self._outputs:
            target = redirect.child_by_field_name("destination") or redirect
            if not any(node.type in _SUBSTITUTIONS for node in descendants(target)):
                source[redirect.start_byte : target.end_byte] = b" " * (target.end_byte - redirect.start_byte)
        return parse_shell(bytes(source))

    def result(self) -> ShellCommand:
        calls = tuple(self._calls())
        types = {node.type for node in self._nodes}
        statements = parts(self._tree)
        return ShellCommand(
            calls=calls,
            has_own_logic=(
                self._tree.has_error
                or self._sets_a_flag
                or self._last_status_read >= 0
                or not types.isdisjoint(_OWN_LOGIC)
                or any(call.words[0] in _STATUS_BUILTINS for call in calls)
            ),
            reads_input=not types.isdisjoint({"file_redirect", *_INPUT_REDIRECTS, *_SUBSTITUTIONS}),
            redirects_output=bool(self._outputs),
            ends_in_loop=bool(statements) and _last_statement(statements[-1]).type in _LOOPS,
        )

    def _calls(self) -> Iterator[ShellCall]:
        # A stack and no recursion, as a chain of `&&` nests one level for each link.
        pending = [(self._tree, ShellCall(), _Shell())]
        while pending:
            node, place, shell = pending.pop()
            if node.type in _OWN_FOLDER:
                shell = _Shell(shell.folder)
            if node.type in _SIMPLE_COMMANDS:
                call = self._call(node, replace(place, folder=shell.folder))
                if call.words[:1] == ("cd",) and len(call.words) > 1:
                    shell.folder = os.path.join(shell.folder, call.words[1])
                elif call.words:
                    yield call
            children = list(self._children(node, place))
            pending += [(child, child_place, shell) for child, child_place in reversed(children)]

    def _call(self, command: Node, place: ShellCall) -> ShellCall:
        launcher, words = split_launcher([self._unquoted(word) for word in self._words(command)])
        return replace(
            place,
            words=words,
            launcher=launcher,
            stages=(*place.stages, self._stage_text(command)),
            is_examined=place.is_examined or command.end_byte <= self._last_status_read,
        )

    def _children(self, node: Node, place: ShellCall) -> Iterator[tuple[Node, ShellCall]]:
        """Each child of `node`, with the place that it has there."""
        if node.type == "pipeline":
            return self._in_pipeline(node, place)
        if node.type == "redirected_statement":
            self._note_inputs(node)
        elif node.type != "negated_command":
            place = replace(place, stages=())  # only a stage's own program is known to read the pipe
        if node.type in _SEQUENCES:
            return self._in_sequence(node, place)
        if node.type in _CONDITIONALS:
            return self._in_conditional(node, place)
        if node.type == "list":
            return self._in_list(node, place)
        place = _inside(node, place)
        return ((child, place) for child in parts(node))

    def _in_sequence(self, sequence: Node, place: ShellCall) -> Iterator[tuple[Node, ShellCall]]:
        statements = parts(sequence)
        # A bare `wait` exits 0, whatever became of the jobs.
        ends_in_wait = bool(statements) and self._text(statements[-1]) == "wait"
        background = {child.prev_sibling for child in sequence.children if child.type == "&"}
        for statement in statements[:-1]:
            if statement in background and not ends_in_wait:
                yield statement, replace(place, is_overridden=True)
            else:
                yield statement, replace(place, is_overrun=True)
        if statements:
            yield statements[-1], place

    def _in_conditional(self, conditional: Node, place: ShellCall) -> Iterator[tuple[Node, ShellCall]]:
        is_condition = True
        for child in conditional.children:
            if child.type in ("then", "do_group"):
                is_condition = False
            yield child, replace(place, is_examined=place.is_examined or is_condition)

    def _in_list(self, node: Node, place: ShellCall) -> Iterator[tuple[Node, ShellCall]]:
        """The two sides of `&&` or `||`."""
        left, right = parts(node)[0], parts(node)[-1]
        guard = replace(place, is_guard=True)
        if any(child.type == "||" for child in node.children):
            guard = replace(guard, is_overridden=True)
        elif self._always_fails(right):
            guard = replace(guard, is_examined=True)
        if any(statement.type == "variable_assignment" for statement in _statements(right)):
            self._sets_a_flag = True  # `check || failed=1`
        yield left, guard
        yield right, place

    def _in_pipeline(self, pipeline: Node, place: ShellCall) -> Iterator[tuple[Node, ShellCall]]:
        stages = parts(pipeline)
        # The grammar hangs a `!` on the first stage, but it is the whole pipeline's.
        if stages[0].type == "negated_command":
            place = _inside(stages[0], place)
        for stage in stages[:-1]:
            yield stage, replace(place, is_overridden=True)
            place = replace(place, stages=(*place.stages, self._stage_text(stage))[-_MOST_STAGES:])
        yield stages[-1], place

    def _note_inputs(self, statement: Node) -> None:
        if body := statement.child_by_field_name("body"):
            redirects = [child for child in statement.named_children if child.type == "file_redirect"]
            self._inputs[_last_statement(body)] = redirects

    def _always_fails(self, statement: Node) -> bool:
        """Whether it is `false` or `exit 1`, or a block that ends so."""
        match self._text(_statements(statement)[-1]).split():
            case ["false"]:
                return True
            case ["exit", status]:
                return status != "0"
        return False

    def _words(self, command: Node) -> list[Node]:
        if command.type == "test_command":
            return _test_words(command)
        words = [child for child in command.children if not child.type.endswith(("_redirect", "subshell"))]
        for redirect in self._inputs.get(command, ()):
            # In `a <file b`, the grammar takes `b` for a second file.
            words += redirect.children_by_field_name("destination")[1:]
        return words

    def _stage_text(self, stage: Node) -> str:
        if stage.type == "negated_command":
            stage = parts(stage)[-1]
        if stage.type != "command":
            return self._text(stage)
        return " ".join(map(self._text, [*stage.children, *self._inputs.get(stage, ())]))

    def _is_status_variable(self, node: Node) -> bool:
        return node.type.endswith("variable_name") and self._text(node) in ("?", "PIPESTATUS")

    def _unquoted(self, word: Node) -> str:
        """The word's value. One with a substitution that shlex would split stays as it is written."""
        text = self._text(word)
        # shlex would read nested substitutions once for each level.
        if text.count("$(") + text.count("<(") + text.count(">(") > 1:
            return text
        try:
            (value,) = shlex.split(text)
        except ValueError:
            return text
        return value

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _inside(node: Node, place: ShellCall) -> ShellCall:
    """The place of the calls inside a node that treats all its children alike."""
    if node.type == "negated_command":
        return replace(place, is_negated=True, is_examined=True)
    if node.type in _LOOPS:
        return replace(place, is_overrun=True)
    # The subshell in `time (a; b)` is no argument.
    if node.type in _SIMPLE_COMMANDS and node.children[-1].type != "subshell":
        return replace(place, is_argument=True, is_negated=False)
    is_backticks = node.type == "command_substitution" and node.children[0].type == "`"
    if is_backticks or node.type in ("string", "heredoc_body"):
        return replace(place, is_quoted=True)
    return place


def _statements(statement: Node) -> list[Node]:
    """The statements of a block, or else the statement itself."""
    if statement.type in _SEQUENCES and parts(statement):
        return parts(statement)
    return [statement]


def _last_statement(statement: Node) -> Node:
    while statement.type in ("list", "pipeline", "negated_command"):
        statement = parts(statement)[-1]
    return statement


def _test_words(test: Node) -> list[Node]:
    """The words of `[ … ]`, which the grammar has arranged as an expression."""
    words = []
    pending = [test]
    while pending:
        node = pending.pop()
        if node == test or node.type.endswith("_expression"):
            pending += reversed(node.children)
        else:
            words.append(node)
    return words


def _is_output_redirect(node: Node) -> bool:
    return node.type == "file_redirect" and any(">" in child.type for child in node.children)

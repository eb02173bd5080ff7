"""Shell's simple commands and assignments."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise

from tree_sitter import Node

from gatebench.languages.syntax_trees import ancestors, field, has_token, parts, text
from gatebench.sites.collector import SiteCollector
from gatebench.sites.front_ends.shell import splices
from gatebench.sites.front_ends.shell.tests import ShellTests, words_of_test
from gatebench.sites.front_ends.shell.words import LastStatus, unquoted
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.variables import Variable, Write
from gatebench.sites.policy.self_check import ControlFlags
from gatebench.sites.site import Splice

# These only print or tidy up, so their status is no verdict.
_NO_VERDICT = re.compile(
    r":|true|echo|printf|cat|tee|rm|rmdir|mkdir|touch|cp|mv|cd|pushd|popd|set|shopt|shift|trap|sleep|date"
    r"|exec|break|continue|let|read|tput|head|tail|sort|sed|tr|wc|cut|column"
)
_LET_INCREMENT = re.compile(r"""let ["']?(?:\+\+(\w+)|(\w+) *(?:\+\+|[+|]=|= *\$?\{?\2\}? *\+))""")
_LET_NUMBER = re.compile(r"""let ["']?(\w+) *= *(\d{1,18})["']?""")
_EXPR_INCREMENT = re.compile(r'(\w+)="?(?:\$\(|`)expr "?\$\{?\1\}?"? \+ \w+[)`]"?')


class ShellCommands(ShellTests):
    def __init__(
        self, collector: SiteCollector, control_flags: ControlFlags, arguments: Sequence[str]
    ) -> None:
        super().__init__(collector, control_flags, arguments)
        self.function_nodes = {}
        self.opened_paths: set[str] = set()
        # The variables that are set to `true` or `false`, and so may be run as a command.
        self.truth_variables: set[str] = set()
        self.getopts_variables: set[str] = set()
        self.locals: list[tuple[str, Variable]] = []
        self.uses_errexit = self.uses_pipefail = False
        # What ends the script under `set -e`: tests whose status nothing examines, and what `return` gives.
        self.bare_tests: list[Expression] = []
        self.returned: list[Expression] = []
        # The commands that run while `set -e` is on. Functions are read last, and start with it on.
        self.under_errexit: list[Expression] = []
        self.errexit_is_off = False
        # The order of a `trap` whose function gives the script its status, whatever that was before.
        self.trap_decides_from = float("inf")

    @abstractmethod
    def source(self, command: Node, path: Node) -> None:
        """Reads the file that a `.` or `source` command names."""

    def succeed(self, node: Node) -> None:
        self.last = LastStatus(expr.Literal(self.implied(node), 0))

    def end_with_verdict(self, status: Expression, *, is_test: bool = False) -> None:
        self.last = LastStatus(status, [status])
        if is_test and not self.is_shielded:
            self.bare_tests.append(status)

    def set_options(self, line: str) -> None:
        """Takes a `set` command, a `#!` line, or the words that start the script."""
        self.uses_pipefail = self.uses_pipefail or bool(re.search(r" -[a-zA-Z]*o +pipefail", line))
        if re.search(r" -[a-zA-Z]*e|-o errexit", line):
            self.uses_errexit = True
            self.errexit_is_off = False
        elif re.search(r" \+[a-zA-Z]*e|\+o errexit", line):
            self.errexit_is_off = True

    def visit_test_command(self, node: Node) -> None:
        words = [word for part in words_of(node)[1:] or [node] for word in words_of_test(part)]
        self.end_with_verdict(self.negated(node, self.test(node, words)), is_test=True)
        self._note_under_errexit(self.last.value)

    def visit_command(self, node: Node) -> None:
        first, *arguments = words_of(node) or [node]
        name = unquoted(first)
        if name in ("exit", "return"):
            self._leave(node, name, arguments)
        elif name in ("test", "[") and arguments:
            self.visit_test_command(node)
        elif name in (".", "source") and arguments:
            self.source(node, arguments[0])
        elif name.startswith("$") and name.strip("${}") in self.truth_variables:
            # `if $failed; then`
            is_true = self.equals_any(node, self.visit(first), [expr.Literal(self.implied(node), True)])
            self.end_with_verdict(self.negated(node, is_true), is_test=True)
        elif first != node:
            self._run(node, first, arguments)
            self._apply_builtin(node, name, arguments)

    def _run(self, node: Node, first: Node, arguments: list[Node]) -> None:
        name = unquoted(first)
        callee = self.argument(first) if "$" in name else self.function_named(first, name)
        # What is only printed names no function.
        read_word = self.visit if name in ("echo", "printf") else self.argument
        call = self.call(self.implied(node), callee, [read_word(word) for word in arguments])
        self.end_with_verdict(call, is_test=name == "false")
        self._note_under_errexit(call)
        self._note_appended_file(node, name)
        body = parts(field(self.function_nodes.get(name), "body"))
        if body and re.match(r"exit\b", text(body[-1])):
            self.block.ending = "failure"
        elif not body and _NO_VERDICT.fullmatch(name):
            self.last.verdicts = []

    def _note_under_errexit(self, command: Expression) -> None:
        if self.uses_errexit and not self.errexit_is_off:
            self.under_errexit.append(command)

    def _note_appended_file(self, node: Node, name: str) -> None:
        """`echo … >>"$problems"`, which `[ -s "$problems" ]` may look at."""
        for redirect in filter(lambda one: text(one).startswith(">>"), redirections_of(node)):
            target = field(redirect, "destination")
            if target and (name in ("echo", "printf") or self.trap_decides_from == float("inf")):
                self.add_addition(node, Splice(*target.byte_range, b"/dev/null"), self.file_named(target))

    def _leave(self, node: Node, name: str, arguments: list[Node]) -> None:
        status = self.visit(arguments[0]) if arguments else self.read(node, "?")
        if name == "return":
            self.returned.append(status)
            self.add_return(status)
        elif not _only_answers_a_question(node):
            self.add_exit(status)
        if not arguments:
            self.special_mutations[status] = Splice(node.end_byte, node.end_byte, b" 0")
            self.block.ending = "success"
        self.succeed(node)

    def _apply_builtin(self, node: Node, name: str, arguments: list[Node]) -> None:
        """What a built-in command does besides giving a status."""
        match name, arguments:
            case "continue", _:
                self.block.ending = "success"
            case "set", _:
                self.set_options(text(node))
            case "exec", [program, *_] if not re.match(r"-|\{\w+\}$|\d+$", text(program)):
                status = expr.CommandStatus(self.at(node), self.unknown(node))
                self.special_mutations[status] = splices.exec_then_succeed(program)
                self.add_exit(status)
            case "trap" | "eval", _:
                self._read_code_in_string(node, name)
            case "let", [word, *_] if found := _LET_INCREMENT.match(text(node)):
                self.count_up(word, found[1] or found[2])
            case "let", [word] if found := _LET_NUMBER.fullmatch(text(node)):
                number = expr.Literal(self.at(word), int(found[2]))
                self.special_mutations[number] = splices.without_write(word, found[1])
                self.write(self.variable(node, found[1]), number)
            case "getopts", [_, option, *_]:
                self.getopts_variables.add(text(option))
                self.write(self.variable(node, text(option)), self.read(node, "argv"))
            case "read" | "mapfile" | "readarray", _:
                for word in arguments:
                    self.write(self.variable(node, text(word)), self.unknown(node))

    def _read_code_in_string(self, node: Node, name: str) -> None:
        words = re.findall(r"(?<![\w$/.{-])[\w:-]+(?![\w=/.])", text(node))
        for word in words:
            self.function_named(node, word)
        if name == "trap" and re.search(r"\s(EXIT|0)\b", text(node)) and not self.block.function:
            exits_inline = re.search(r"""\bexit +\S+[;\s]*['"] """, text(node)) and "$?" not in text(node)
            decides = exits_inline or any(_exits_by_itself(self.function_nodes.get(word)) for word in words)
            is_sure = decides and not self.block.is_conditional
            # A later trap replaces it, as `trap - EXIT` does.
            self.trap_decides_from = self.implied(node).order if is_sure else float("inf")
        is_own_status = "$?" not in text(node) and re.search(r'\bexit +"?\$|=.* ERR\b', text(node))
        if is_own_status or re.search(r"\bexit [1-9]", text(node)):
            self.note(f"a status inside the string given to `{name}` is not a site", node)

    def visit_declaration_command(self, node: Node) -> None:
        is_local = re.match(r"(local|declare|typeset)\b(?!\s+-\w*g)", text(node))
        for part in parts(node):
            name = text(field(part, "name") or part)
            if is_local and self.block.function and name not in self.scope.variables:
                self.locals.append((name, self.scope.declare(name, self.block.function)))
            self.visit(part)
        self.succeed(node)

    def visit_variable_assignment(self, node: Node) -> None:
        named, word, before = field(node, "name") or node, field(node, "value"), self.last
        target: Expression = self.variable(node, text(field(named, "name") or named))
        if named.type == "subscript":
            self.add_addition(node, _renamed(named), target)
            target = self.item(named, target, named)
        value = self.argument(word) if word else expr.Literal(self.implied(node), "")
        if word and _EXPR_INCREMENT.fullmatch(text(node)):
            self.count_up(word, text(named), Splice(*word.byte_range, f"${text(named)}".encode()))
        elif has_token(node, "+="):
            write = self.update(
                target, "add", value if text(word).isdigit() else expr.Text(self.implied(node))
            )
            if not text(word).isdigit():
                self._note_accumulation(node, write)
        elif isinstance(value, expr.CommandStatus) and before.has_failed:
            # `check || rc=$?` keeps an earlier failure, as `rc |= check()` would.
            self.update(target, "max", value)
        else:
            write = self.write(target, value)
            if _extends_text(text(named), word):
                self._note_accumulation(node, write)
        if self.last is before or not self.last.verdicts:
            self.succeed(node)
        else:
            # It has the status of its command substitution.
            self.last.verdicts = [self.either(node, self.last.verdicts)]

    def _note_accumulation(self, node: Node, write: Write) -> None:
        self.program.findings.accumulations[write] = self.rule_at(node, _renamed(field(node, "name") or node))


def _renamed(target: Node) -> Splice:
    """The assignment goes to a variable that nothing reads."""
    return Splice(*target.byte_range, b"_dropped")


def redirections_of(command: Node) -> list[Node]:
    """The grammar gives those of a last command to its whole list or pipeline."""
    for around in ancestors(command):
        if around.type == "redirected_statement":
            return [part for part in parts(around) if part.type == "file_redirect"]
        if around.type not in ("list", "pipeline") or around.end_byte != command.end_byte:
            break
    return []


def _extends_text(name: str, word: Node | None) -> bool:
    """As `errors="$errors …"` and `errors=("${errors[@]}" …)` do."""
    itself = re.compile(rf"\$({re.escape(name)}\b|\{{{re.escape(name)}(\}}|:?[-+]|\[))")
    pieces = [piece for piece in parts(word) if piece.type != "arithmetic_expansion"]
    return len(pieces) > 1 and any(itself.match(text(piece).lstrip('"')) for piece in pieces)


def _exits_by_itself(function: Node | None) -> bool:
    """Whether it ends in an `exit`, and never reads the status that the script was about to give."""
    body = parts(field(function, "body"))
    return bool(body) and bool(re.match(r"exit +\S", text(body[-1]))) and "$?" not in text(function)


def words_of(command: Node) -> list[Node]:
    """A simple command's name and arguments, without a leading `command`, `builtin` or `time`."""
    name, arguments = field(command, "name"), command.children_by_field_name("argument")
    if name is None or command.type != "command":
        return []
    if text(name) in ("command", "builtin", "time") and arguments and not text(arguments[0]).startswith("-"):
        return arguments
    return [name, *arguments]


def condition_of(branch: Node) -> list[Node]:
    """The statements between `if` or `elif` and `then`."""
    then = next((child.start_byte for child in branch.children if child.type == "then"), 0)
    return [child for child in parts(branch) if child.start_byte < then]


def _only_answers_a_question(command: Node) -> bool:
    """Whether an `exit` only leaves a subshell that is used as a condition: `if (…; exit 1); then`."""
    around = list(ancestors(command))
    for position, node in enumerate(around):
        if node.type in ("subshell", "command_substitution"):
            return any(inner in condition_of(outer) for inner, outer in pairwise(around[position:]))
    return False

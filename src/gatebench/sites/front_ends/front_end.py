"""What the tracer asks of a language."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from gatebench.languages.syntax_trees import text
from gatebench.sites.collector import MAY_BE_MISSING, SiteCollector
from gatebench.sites.model import expr
from gatebench.sites.model.builder import ModelBuilder
from gatebench.sites.model.expr import Expression, Scalar
from gatebench.sites.model.findings import Addition, RaisedError, RaiseForm
from gatebench.sites.policy.commands import Purpose, purpose_of
from gatebench.sites.policy.self_check import ControlFlags
from gatebench.sites.site import Splice
from gatebench.sites.tracer.reach import Reach

TAKEN_FOR_SET_UP = (
    f"this command can end the gate, but is taken for set-up and not for a check, {MAY_BE_MISSING}"
)


class FrontEnd(ModelBuilder, ABC):
    """Translates a language's syntax into the model, and back into edits."""

    # How the language spells "no value".
    nothing = ""
    # An uncaught error of a class that the gate defines is a rule, though `raises` does not name it.
    own_errors_are_findings = False

    def __init__(
        self, collector: SiteCollector, control_flags: ControlFlags, arguments: Sequence[str]
    ) -> None:
        super().__init__()
        self.collector = collector
        self.control_flags = control_flags
        # What the gate's command gives the script.
        self.arguments = arguments
        # Mutations that `force` could not work out from the expression alone, as for the 1 of `n++`.
        self.special_mutations: dict[Expression, Splice] = {}
        self.special_probes: dict[Expression, Splice] = {}

    def set_options(self, line: str) -> None:
        """Takes the words that start the script, such as `bash -e`. Only a shell's options matter."""

    @abstractmethod
    def read_entry(self, *, is_started: bool) -> expr.Module | None:
        """Builds the model of the gate's script, with all of its functions. None if it cannot be read.

        `is_started` says that the gate's command starts this file itself, and not through a console script.
        """

    @abstractmethod
    def force(self, expression: Expression, value: Scalar, *, is_constant: bool) -> Splice | None:
        """The edit after which the expression has this value, side effects kept. None if no edit is safe."""

    @abstractmethod
    def probe(self, expression: Expression) -> Splice:
        """An edit that changes nothing, but creates the file PROBE_PATH when the expression is reached."""

    @abstractmethod
    def skipped_call(self, call: expr.Call, *, always_fails: bool) -> Splice | None:
        """The edit that leaves a helper's call out. None if its result is needed."""

    def emptied(self, findings: Expression, nothing: str) -> Splice | None:
        """The edit after which a list, a text or a record is `nothing`, which is source text."""
        return None

    def words_given_to(self, call: expr.Call) -> list[str]:
        """The command line that a call's arguments spell, as far as they are written out."""
        quoted = re.findall(
            r"""["'`]([^"'`\n]*)["'`]""", " ".join(text(one.node) for one in call.arguments[:2])
        )
        return " ".join(quoted).split()

    def silence(self, message: Expression) -> Splice | None:
        """Like `force` to 0, for a message that is used as a status."""
        return self.force(message, 0, is_constant=False)

    def shown_at(self, expression: Expression) -> Node:
        """The node whose line and column are reported for a site."""
        return expression.node

    def implied_exits(self, reach: Reach) -> Iterable[Expression]:
        """The statuses of exits that no `exit` spells out. This is asked after the others are traced."""
        return ()

    def checking_commands(self, reach: Reach) -> Iterable[Expression]:
        """The commands that end the script by failing, and are there to check something."""
        return ()

    def started_scripts(self, reach: Reach) -> Iterable[str]:
        """The repository's scripts that the gate starts as other processes, and that may check something."""
        return ()

    def could_hide_sites(self, call: expr.Call) -> bool:
        """Whether the user should hear that a status comes from this call, which could not be followed."""
        return False

    def rule_at(self, node: Node, mutation: Splice) -> Expression:
        """Stands for a statement or a call that may turn out to be a rule."""
        at = expr.Unknown(self.at(node))
        self.special_mutations[at] = mutation
        return at

    def add_addition(
        self, node: Node, mutation: Splice, holder: Expression, lists: Sequence[Expression] = ()
    ) -> Expression:
        at = self.rule_at(node, mutation)
        self.program.findings.additions.append(Addition(at, holder, list(lists)))
        return at

    def add_error(self, at: Expression, name: str, form: RaiseForm, *, can_be_caught: bool = True) -> None:
        self.program.findings.errors.append(RaisedError(at, name, form, can_be_caught))

    def add_checked_command(self, call: expr.Call, error: str, mutation: Splice, *, is_read: bool) -> None:
        """A subprocess that raises `error` if it fails. One whose output `is_read` is seldom a check."""
        words = self.words_given_to(call)
        purpose = purpose_of(words) if words else Purpose.UNKNOWN
        if is_read and purpose != Purpose.CHECK:
            return
        if purpose in (Purpose.CHECK, Purpose.UNKNOWN):
            self.add_error(self.rule_at(call.node, mutation), error, "command")
        elif purpose == Purpose.SET_UP and self.collector.is_near(self.file.path):
            self.note(TAKEN_FOR_SET_UP, call.node)

    def main_guard(self, node: Node, *, holds_when_started: bool) -> Expression:
        guard = expr.MainGuard(self.implied(node), self.file.path == self.collector.entry)
        return guard if holds_when_started else self.negated(node, guard)

    def read_all_functions(self) -> None:
        """Reading one may add more to the list."""
        for function in self.functions:
            function.read_body()

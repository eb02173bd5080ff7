"""Python's calls that may be rules: additions to a list, checked subprocesses, and a parser's `error`."""

import re

from gatebench.languages.syntax_trees import field, parent_type, text
from gatebench.sites.front_ends.common_syntax import stands_alone
from gatebench.sites.front_ends.python import splices
from gatebench.sites.front_ends.python.expressions import PythonExpressions
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.site import Splice

# For each method that adds to a collection: one of its type that nothing reads.
_STAND_INS = {"append": b"[]", "extend": b"[]", "insert": b"[]", "add": b"set()", "update": b"set()"}
_REPORTS = re.compile(r"([\w.]*parser|ap|p)\.error|(ctx|context)\.(fail|abort)|pytest\.fail")
_ALWAYS_CHECKED = ("subprocess.check_call", "subprocess.check_output")


class PythonRules(PythonExpressions):
    nothing = "None"

    def note_possible_rule(self, call: expr.Call) -> None:
        callee, name = call.callee, expr.library_name(call.callee)
        if isinstance(callee, expr.Member) and callee.key in _STAND_INS and call.arguments:
            owner = field(callee.node, "object") or callee.node
            mutation = splices.replaced(self.file, owner, _STAND_INS[callee.key])
            lists = call.arguments if callee.key in ("extend", "update") else []
            self.add_addition(call.node, mutation, callee.owner, lists)
        elif _REPORTS.fullmatch(text(callee.node)):
            at = self.rule_at(call.node, splices.not_called(self.file, callee.node))
            self.add_error(at, "SystemExit", "report", can_be_caught=False)
        elif name.startswith("subprocess.") and (unchecked := self._unchecked(call, name)):
            self.add_checked_command(call, "CalledProcessError", unchecked, is_read=_is_read(call, name))
        elif expr.last_name(callee) == "check_returncode":
            at = self.rule_at(
                call.node, splices.replaced(self.file, call.node, splices.only_read(self.file, call.node))
            )
            self.add_error(at, "CalledProcessError", "command")

    def _unchecked(self, call: expr.Call, name: str) -> Splice | None:
        """The edit after which the subprocess may fail unnoticed. None if it already may."""
        check = call.keywords.get("check")
        if isinstance(check, expr.Literal) and check.value:
            return splices.replaced(self.file, check.node, b"False")
        if name not in _ALWAYS_CHECKED:
            return None
        return splices.unchecked(self.file, call.node, keeps_output=name.endswith("output"))

    def skipped_call(self, call: expr.Call, *, always_fails: bool) -> Splice | None:
        if call.node.type != "call" or not (always_fails or stands_alone(call.node)):
            return None
        return splices.not_called(
            call.place.file, call.callee.node, is_awaited=parent_type(call.node) == "await"
        )

    def emptied(self, findings: Expression, nothing: str) -> Splice | None:
        return splices.emptied(findings.place.file, findings.node, nothing.encode())


def _is_read(call: expr.Call, name: str) -> bool:
    """Whether the gate takes the command's output."""
    is_captured = name.endswith("output") or "capture_output" in call.keywords or "stdout" in call.keywords
    return is_captured and not stands_alone(call.node)

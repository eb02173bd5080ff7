"""Python's calls: exits, the library functions that hand a value on, and argument parsers."""

import re
from functools import cached_property

from tree_sitter import Node

from gatebench.languages.syntax_trees import field, parts, text
from gatebench.sites.front_ends.common_syntax import key_of
from gatebench.sites.front_ends.python.rules import PythonRules
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Derivation
from gatebench.sites.model.variables import Scope
from gatebench.sites.policy import names

_EXIT = re.compile(r"(sys\.|builtins\.)?exit|quit|os\._exit|SystemExit|(typer|click\.exceptions)\.Exit")
# An argument parser and click's context have an `exit` method that is `sys.exit`.
_EXIT_METHOD = re.compile(r"([\w.]*(parser|ctx|context)(\(\))?|ap|p)\.exit")
_MAKES_TEXT = ("str", "repr", "join", "format", "dedent", "strip", "format_exc")
# Each gives back its first argument, or the same items.
_HANDS_ON = ("asyncio.run", "functools.partial", "list", "tuple", "set", "sorted", "reversed", "iter")
_CONVERTS: dict[str, expr.Operator] = {"int": "number", "bool": "number", "abs": "number", "len": "length"}
_GATHERS: dict[str, expr.Operator] = {
    "max": "max",
    "min": "number",
    "sum": "add",
    "any": "number",
    "all": "and",
}


class PythonCalls(PythonRules):
    @cached_property
    def _parsed_arguments(self) -> Scope:
        """What `set_defaults(func=check)` puts into the result of `parse_args()`."""
        return Scope()

    def visit_call(self, node: Node) -> Expression:
        callee = self.visit(field(node, "function"))
        call = self.call(self.at(node), callee, [])
        self._add_arguments(call, field(node, "arguments"))
        self.note_possible_rule(call)
        if _EXIT.fullmatch(expr.library_name(callee)) or _EXIT_METHOD.fullmatch(text(callee.node)):
            statuses = [*call.arguments, call.keywords.get("code"), call.keywords.get("status")]
            self.add_exit(next(filter(None, statuses), None))
            # The exit never comes back, so `return sys.exit(1)` hands on no status.
            return expr.Literal(call.place, None)
        if expr.last_name(callee) in _MAKES_TEXT:
            made = expr.Text(call.place)
            if expr.last_name(callee) == "join":
                self.program.findings.derivations[made] = Derivation(call.arguments)
            return made
        if isinstance(callee, expr.Member):
            self._add_method_effects(call, callee)
            if result := self._method_result(call, callee):
                return result
        return self._library_result(call) if call.arguments else call

    def passes_control_flag(self, call: Expression) -> bool:
        """Whether this is a call such as `add_parser("selftest")`, or a variable that holds its result."""
        if isinstance(call, expr.Name) and call.variable and call.variable.writes:
            call = call.variable.writes[-1].value
        if not isinstance(call, expr.Call):
            return False
        named = [call.keywords[keyword] for keyword in ("name", "dest") if keyword in call.keywords]
        return any(self.control_flags.is_flag(key_of(word)) for word in [*call.arguments, *named])

    def _add_arguments(self, call: expr.Call, listed: Node | None) -> None:
        if listed and listed.type == "generator_expression":
            call.arguments.append(self.visit(listed))
            return
        sets_up_self_check = False
        if isinstance(call.callee, expr.Member) and call.callee.key == "set_defaults":
            sets_up_self_check = self.passes_control_flag(call.callee.owner)
        for part in parts(listed):
            if part.type == "keyword_argument":
                name = text(field(part, "name"))
                is_control = sets_up_self_check or names.is_self_check(name)
                call.keywords[name] = self.visit_entry(field(part, "value"), is_control=is_control)
            else:
                call.arguments.append(self.visit(part))

    def _library_result(self, call: expr.Call) -> Expression:
        name, first, last = expr.library_name(call.callee), call.arguments[0], call.arguments[-1]
        is_own_call = isinstance(first, expr.Call) and not expr.library_name(first.callee)
        if (
            name in _HANDS_ON
            or (name == "int" and is_own_call)
            or expr.last_name(call) == "run_until_complete"
        ):
            return self.wrapped(call.node, first)
        if name == "typing.cast":
            return self.wrapped(call.node, last)
        if name in _CONVERTS:
            return expr.Operation(call.place, _CONVERTS[name], [first])
        if name in ("max", "min") and first is not last:
            return expr.Operation(call.place, _GATHERS[name], call.arguments)
        if name in _GATHERS:
            gathered = expr.Operation(call.place, _GATHERS[name], self.items_of(first))
            if name == "any" and type(first) is not expr.Collection:
                self.program.findings.derivations[gathered] = Derivation([first])
            return gathered
        if name == "asyncio.gather":
            return self.collection(call.place, [(None, one) for one in call.arguments])
        if name == "enumerate":
            return self.pairs_of(call.node, first)
        if expr.last_name(call) == "map":
            return self.mapped(call.node, first, last)
        return call

    def _method_result(self, call: expr.Call, method: expr.Member) -> Expression | None:
        match method.key, call.arguments:
            case "values", []:
                return self.wrapped(call.node, method.owner)
            case "items", []:
                return self.pairs_of(call.node, method.owner)
            case "get", [key, *default]:
                return expr.Operation(
                    call.place, "default", [self.item_of(method.owner, key_of(key)), *default]
                )
            case "parse_args", _:
                return expr.Options(call.place, self._parsed_arguments)
        return None

    def _add_method_effects(self, call: expr.Call, method: expr.Member) -> None:
        """What a method does to its list, or to its argument parser."""
        match method.key, call.arguments:
            case "append" | "add", [item]:
                self.write(self.item_of(method.owner), item)
            case "extend", [items]:
                self.write(self.item_of(method.owner), self.item_of(items))
            case "set_defaults", _:
                for name, value in call.keywords.items():
                    if not isinstance(value, expr.Literal):
                        self._parsed_arguments.add_item(name, value)
            case "add_argument" | "add_option" | "option", spellings if "const" not in call.keywords:
                if self.passes_control_flag(call):
                    for spelling in [*spellings, call.keywords.get("dest", call)]:
                        self.control_flags.add_option_name(key_of(spelling))

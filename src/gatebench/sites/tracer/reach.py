"""Which code the gate runs, which its self-check runs, and which never runs.

Code counts as run when running code mentions it. That covers callbacks and dispatch tables.
"""

from collections import defaultdict, deque
from collections.abc import Sequence

from gatebench.sites.model import expr
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.variables import Variable
from gatebench.sites.policy import names
from gatebench.sites.policy.arguments import WithArguments
from gatebench.sites.policy.findings import is_main_guard
from gatebench.sites.policy.self_check import ControlFlags, WithoutControlFlag, is_named_as_test
from gatebench.sites.policy.settings import SettingsPolicy
from gatebench.sites.tracer.conditions import ConditionReader
from gatebench.sites.tracer.values import Values


class Reach:
    """With `follows_tests`, a function that is named as a test is the gate's own if the gate uses it."""

    def __init__(
        self,
        values: Values,
        entry: CodeBlock,
        flags: ControlFlags,
        arguments: Sequence[str],
        *,
        follows_tests: bool,
    ) -> None:
        self.values = values
        as_gate = _RunningCode(values, flags, WithArguments(values, arguments), follows_tests=follows_tests)
        self.gate = as_gate.blocks_from(entry)
        self.has_passed_over_own_tests = as_gate.has_own_tests and not follows_tests
        self.control: dict[CodeBlock, None] = {}
        if as_gate.has_passed_over_control:
            self.control = _RunningCode(values, flags, None, follows_tests=True).blocks_from(entry)
        values.forget()
        self._link_calls()
        if any(function.parameters for function in values.callers):
            # A call through a parameter is only found once the calls that fill the parameter are.
            self._link_calls()

    def runs(self, block: CodeBlock) -> bool:
        return block in self.gate or block in self.control

    def is_control_only(self, block: CodeBlock) -> bool:
        return block in self.control and block not in self.gate

    def is_control_helper(self, block: CodeBlock) -> bool:
        """Whether the block is the body of a helper such as `die`, with which the self-check fails too."""
        if not self.control or block.is_conditional:
            return False
        calls = self.values.calls_of(block.function)
        return any(self.is_control_only(call.block) and not call.is_shielded for call in calls)

    def _link_calls(self) -> None:
        callers = defaultdict(list)
        for block in self.gate | self.control:
            for call in block.calls:
                for function in self.values.functions(call.callee):
                    callers[function].append(call)
        self.values.callers = dict(callers)
        self.values.forget()


class _RunningCode:
    """Finds the blocks of one way to run the script: as the gate, or else with a control's flag."""

    def __init__(
        self, values: Values, flags: ControlFlags, as_gate: WithArguments | None, *, follows_tests: bool
    ) -> None:
        self._values, self._as_gate, self._as_control = values, as_gate, as_gate is None
        self._follows_tests = follows_tests
        self._settings = SettingsPolicy(values)
        self.has_own_tests = False
        self._entry_file = next(iter(values.program.modules))
        self._as_started, self._without_flag = ConditionReader(values), WithoutControlFlag(values, flags)
        self.has_passed_over_control = False
        # Breadth first by function, so that the limit on modules cuts off the most distant ones.
        self._pending: deque[CodeBlock] = deque()
        self._seen: set[Expression | Variable] = set()
        # A method runs once its class is in use and its name has been mentioned, in either order.
        self._mentioned_members: set[str | None] = set()
        self._waiting_methods: dict[str | None, list[expr.Function]] = defaultdict(list)

    def blocks_from(self, entry: CodeBlock) -> dict[CodeBlock, None]:
        reached: dict[CodeBlock, None] = {}
        self._pending.append(entry)
        while self._pending:
            block = self._pending.popleft()
            if block in reached or not self._enters(block):
                continue
            reached[block] = None
            self._pending.extendleft(reversed(block.children))
            for_control = {one for call in block.calls for one in self._callbacks_for_control(call)}
            for mention in block.mentions:
                if mention not in for_control:
                    self._mention(mention)
        return reached

    def _enters(self, block: CodeBlock) -> bool:
        is_imported = block.condition and block.condition.place.file is not self._entry_file
        if is_imported and self._as_started.enters(block) is False:
            return False
        if self._as_gate and self._as_gate.enters(block) is False:
            return False
        enters_as_gate = False if block.kind == "control" else self._without_flag.enters(block)
        if enters_as_gate is None:
            return True
        self.has_passed_over_control = True
        return enters_as_gate != self._as_control

    def _callbacks_for_control(self, call: expr.Call) -> list[Expression]:
        """`prove` in `run_gate(check, prove)`, where `run_gate` calls it only under the control's flag."""
        found: list[Expression] = []
        if self._as_control or not (call.arguments or call.keywords):
            return found
        for runner in self._values.functions(call.callee):
            runner.read_body()
            for parameter in runner.parameters:
                uses = [one.block for one in parameter.reads if any(c.callee is one for c in one.block.calls)]
                if uses and all(map(self._without_flag.rules_out, uses)):
                    found += call.arguments_for(parameter)
        return found

    def _mention(self, mention: Expression) -> None:
        if isinstance(mention, expr.Member):
            self._mentioned_members.add(mention.key)
            for method in self._waiting_methods.pop(mention.key, []):
                self._use(method, mention)
        if _is_imported(mention):
            for origin in self._values.with_included(self._values.origins(mention)):
                self._use(origin, mention)
        elif isinstance(mention, expr.Function | expr.Class):
            self._use(mention, mention)
        elif isinstance(mention, expr.Name) and (variable := mention.variable) and variable not in self._seen:
            self._seen.add(variable)
            for write in variable.writes:
                if isinstance(write.value, expr.Function | expr.Class):
                    self._use(write.value, mention)

    def _use(self, value: Expression, mention: Expression) -> None:
        """Running code has got hold of this value, so a function may be called and its module has run."""
        if value in self._seen or isinstance(value, expr.Literal):
            return
        self._seen.add(value)
        if not self._as_control and is_named_as_test(value):
            is_own = self._is_own_test(value, mention)
            self.has_own_tests |= is_own
            if not (is_own and self._follows_tests):
                self.has_passed_over_control = True
                return
        if module := self._values.program.modules.get(value.place.file):
            self._pending.append(module.block)
        if isinstance(value, expr.Function):
            value.read_body()
            self._pending.append(value.body)
        elif isinstance(value, expr.Class):
            for method in value.methods:
                if method.runs_unnamed or method.name in self._mentioned_members:
                    self._use(method, value)
                else:
                    self._waiting_methods[method.name].append(method)

    def _is_own_test(self, test: Expression, mention: Expression) -> bool:
        """Whether the gate itself uses a function such as `test_links`, with no setting to switch that on."""
        if not isinstance(test, expr.Function) or names.is_self_check(test.name):
            return False
        if mention is test and not test.runs_unnamed:
            return False
        branches = [block for block in mention.block.enclosing() if block.kind == "branch"]
        return not any(map(self._is_switched_on, branches))

    def _is_switched_on(self, branch: CodeBlock) -> bool:
        condition = branch.condition
        if condition is None or is_main_guard(condition) or not self._settings.is_setting(condition):
            return False
        return not (self._as_gate and self._as_gate.enters(branch))


def _is_imported(mention: Expression) -> bool:
    """Whether it names something of another module. An entry that is picked from a table is not named."""
    if isinstance(mention, expr.Member) and mention.key is None:
        return False
    root = expr.root_of(mention)
    if isinstance(root, expr.Name):
        return bool(root.variable.imported_name if root.variable else root.scope.outermost.includes)
    return isinstance(root, expr.Import)

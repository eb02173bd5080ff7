"""Blocks: stretches of code that run under the same conditions. A program is made of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from gatebench.languages.syntax_trees import ParsedFile
from gatebench.sites.model import expr
from gatebench.sites.model.expr import Expression
from gatebench.sites.model.findings import Findings, Handler
from gatebench.sites.model.variables import Write

BlockKind = Literal[
    "body",  # of a file or a function
    "branch",
    "else",
    "rest",  # all that follows `if condition: return`, to the end of the enclosing block
    "loop",
    "handler",  # of an error
    "group",  # always starts, but may end early or keep its writes to itself: a `try`, a subshell
    "control",  # only the script's self-check runs it
]
# How a block leaves its function or its loop.
Ending = Literal["success", "failure"]


class Program(Struct):
    """A gate's script, and the modules that have been read for it."""

    modules: dict[ParsedFile, expr.Module]
    # Each `owner.key = value`, under its key and under None. What the owner may be is worked out later.
    member_writes: dict[str | None, list[tuple[expr.Member, Write]]]
    # By the name of the base class.
    subclasses: dict[str, list[expr.Class]]
    findings: Findings


class Note(Struct):
    """Something that the user is told if the gate runs the block that holds it."""

    message: str
    at: Expression


class CodeBlock(Struct, eq=False):
    kind: BlockKind
    parent: CodeBlock | None = None
    # It runs only if the condition comes out as `when`.
    condition: Expression | None = None
    when: bool = True
    function: expr.Function | None = None
    # The source text of a `while` loop's condition.
    loop_test: str = ""
    # What a `for` loop goes through.
    items: Expression | None = None
    ending: Ending | None = None
    # Every expression in the block has a lower `order` than this.
    end_order: float = float("inf")
    # For a "rest": the block that it continues, and the nearest "rest" of that to follow an early success.
    continues: CodeBlock | None = None
    after_success: CodeBlock | None = None

    children: list[CodeBlock] = []
    # The names, members, imports and anonymous functions that the block evaluates.
    mentions: list[Expression] = []
    calls: list[expr.Call] = []
    # The status that each exit gives the process.
    exits: list[Expression] = []
    notes: list[Note] = []
    # For the body of a `try`.
    handlers: list[Handler] = []

    def __post_init__(self) -> None:
        if self.parent:
            self.parent.children.append(self)
            self.function = self.parent.function

    @property
    def start(self) -> CodeBlock:
        return self.continues or self

    def rest(self, condition: Expression | None, when: bool, passed: Ending) -> CodeBlock:
        """The block for what follows a branch that ends as `passed`."""
        rest = CodeBlock("rest", self, condition, when, continues=self.start)
        rest.after_success = rest if passed == "success" else self.after_success
        return rest

    def enclosing(self) -> Iterator[CodeBlock]:
        """The start of this block and of each block around it, as far as the function."""
        block: CodeBlock | None = self
        while block:
            yield block.start
            block = block.start.parent

    def with_inner_blocks(self) -> list[CodeBlock]:
        blocks = [self]
        for block in blocks:
            blocks += block.children
        return blocks

    def guards(self) -> Iterator[CodeBlock]:
        """The branches, loops and handlers that let the block run, innermost first.

        What follows an early success is one of them, but only while the block has no branch of its own.
        """
        is_in_branch = False
        block: CodeBlock | None = self
        while block:
            passed = block.after_success
            while passed and passed.condition and passed.parent and not is_in_branch:
                yield passed
                passed = passed.parent.after_success
            if block.start.condition or block.start.kind in ("loop", "handler"):
                is_in_branch = True
                yield block.start
            block = block.start.parent

    @property
    def is_conditional(self) -> bool:
        """Whether a branch, a loop or a handler of its function or file holds the block."""
        return any(block.kind in ("branch", "else", "loop", "handler") for block in self.enclosing())

"""The fields of a fault with one edit: it can be put into them, and read back."""

import shlex
from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.suggester import SuggestFromList
from textual.widgets import Input, Select, TextArea

from gatebench.errors import UserError
from gatebench.suite.load import inside_path
from gatebench.suite.schema import MOST_FILLER_LINES, Fault, GitState, Replacement
from gatebench.tui.dialogs.dialog import field

_EDITS = {
    "append": "append text to the file",
    "write": "write the file anew",
    "replace": "replace text in the file",
    "delete": "delete the file or folder",
    "grow": "add so many lines of filler",
}
_VERDICTS = ("REGRESSION", "UNMEASURABLE", "INCONCLUSIVE", "PASS")


class FaultForm:
    def __init__(self, paths: Sequence[str]) -> None:
        """`paths` complete the name of the file."""
        suggester = SuggestFromList(paths)
        self.path = Input(
            placeholder="From the root; → completes", suggester=suggester, id="path", compact=True
        )
        self.name = Input(placeholder="Optional", id="name", compact=True)
        self._edit = Select(
            [(words, edit) for edit, words in _EDITS.items()], allow_blank=False, compact=True
        )
        self._old, self._text = TextArea(compact=True), TextArea(compact=True)
        self._expect = Input(placeholder="The gate must print this", id="expect", compact=True)
        self._verdict = Select([(word, word) for word in _VERDICTS], allow_blank=False, compact=True)
        self._args = Input(placeholder="Optional", id="args", compact=True)
        self._env = Input(placeholder="NAME=value", id="env", compact=True)
        self._state = Select([(word, word) for word in get_args(GitState)], allow_blank=False, compact=True)

    def fields(self) -> ComposeResult:
        yield field("file", self.path)
        yield field("edit", self._edit)
        yield field("old text", self._old)
        yield field("text", self._text)
        yield field("expect", self._expect)
        yield field("verdict", self._verdict)
        yield field("name", self.name)
        yield Horizontal(
            field("args", self._args), field("env", self._env), field("state", self._state), classes="row"
        )

    def show_what_the_edit_takes(self) -> None:
        for area, edits in ((self._old, ["replace"]), (self._text, ["append", "write", "replace", "grow"])):
            assert area.parent is not None
            area.parent.display = self._edit.value in edits

    @property
    def values(self) -> tuple[object, ...]:
        """Those of all fields but the name. The file's comes first."""
        typed = (self.path, self._edit, self._expect, self._verdict, self._args, self._env, self._state)
        return (*(one.value for one in typed), self._old.text, self._text.text)

    def fill(self, fault: Fault, *, keeps_path: bool = False) -> None:
        """Shows the fault's first edit. What is shown is selected, so typing replaces it."""
        path, edit, old, text = _first_edit(fault)
        if not keeps_path:
            self.path.value = path
            self.path.select_all()
        self._edit.value, self._verdict.value, self._state.value = edit, fault.verdict, fault.state
        for area, shown in ((self._old, old), (self._text, text.removesuffix("\n"))):
            area.text = shown
            area.select_all()
        self._expect.value, self.name.value = fault.expect or "", fault.name
        self._args.value = fault.args if isinstance(fault.args, str) else shlex.join(fault.args)
        self._env.value = shlex.join(f"{name}={value}" for name, value in fault.env.items())
        self.show_what_the_edit_takes()

    def fault(self) -> Fault:
        """Raises UserError for a field that is wrong. The name may be empty."""
        fault = Fault(
            name=self.name.value.strip(),
            expect=self._expect.value.strip() or None,
            verdict=self._verdict.value,  # type: ignore[arg-type]
            state=self._state.value,  # type: ignore[arg-type]
            args=tuple(_words_of("args", self._args.value)),
            env=_variables_in(self._env.value),
        )
        if self.path.value.strip():
            return self._with_edit(fault, inside_path("file", self.path.value))
        if not (fault.args or fault.env):
            raise UserError("Name the file to edit, or give args or env.")
        return fault

    @property
    def plain_name(self) -> str:
        """For a fault that is given none."""
        if path := self.path.value.strip():
            return f"{self._edit.value} {path}"
        return " ".join(f"with {self._env.value} {self._args.value}".split())

    def _with_edit(self, fault: Fault, path: str) -> Fault:
        edit, text = self._edit.value, self._text.text
        if edit == "delete":
            return replace(fault, delete=(path,))
        if edit == "grow":
            if not (text.strip().isdecimal() and len(text) < 12 and 1 <= int(text) <= MOST_FILLER_LINES):
                raise UserError(f"As its text, give the number of lines: 1 to {MOST_FILLER_LINES}.")
            return replace(fault, grow={path: int(text)})
        if edit == "replace":
            if not self._old.text:
                raise UserError("Give the old text that is to be replaced.")
            return replace(fault, replace=(Replacement(path=path, old=self._old.text, new=text),))
        if text and not text.endswith("\n"):
            text += "\n"
        return replace(fault, append={path: text}) if edit == "append" else replace(fault, write={path: text})


def _first_edit(fault: Fault) -> tuple[str, str, str, str]:
    """Its path, its sort, its old text and its new text."""
    edits = [(path, "write", "", text) for path, text in fault.write.items()]
    edits += [(path, "append", "", text) for path, text in fault.append.items()]
    edits += [(swap.path, "replace", swap.old, swap.new) for swap in fault.replace]
    edits += [(path, "delete", "", "") for path in fault.delete]
    edits += [(path, "grow", "", str(lines)) for path, lines in fault.grow.items()]
    return next(iter(edits), (next(iter(fault.paths), ""), "append", "", ""))


def _words_of(key: str, typed: str) -> list[str]:
    try:
        return shlex.split(typed)
    except ValueError as error:
        raise UserError(f"{key}: {error}.") from error


def _variables_in(typed: str) -> dict[str, str]:
    pairs = [word.partition("=") for word in _words_of("env", typed)]
    if not all(name and sign for name, sign, _ in pairs):
        raise UserError("env: write each as NAME=value.")
    return {name: value for name, _, value in pairs}

"""Tells which of the changed files are a gate's own code, its configuration, or its controls' code.

It goes by the gate's text, so that a change which concerns no gate runs none.
"""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from gatebench.audit.targets import TEST_FILE
from gatebench.commands.checkers import CHECKERS, TEST_RUNNERS
from gatebench.commands.scripts import paths_named
from gatebench.languages.all_languages import language_of
from gatebench.review import tool_settings
from gatebench.review.changed_files import ChangedFiles
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.control_files import files_at, with_controls_among
from gatebench.suite.model import Gate
from gatebench.suite.own_files import OwnFiles, is_tooling

# A file with such a path, which a gate names or imports, says what the gate forbids or lets through.
_RULES_PATH = re.compile(
    r"(?i)allow|ignore|exclu|exempt|banned|forbid|deny|pattern|rules|words|polic[yi]|limit|budget|threshold"
    r"|conf(?:ig)?s?\b|settings|const|lint|(?:^|/)\.[^/]*$"
)
# Most linters and searchers pass over what these list.
_IGNORE_FILES = (".gitignore", ".ignore")


class GateFiles:
    """`passed_over` are paths that are compared in another way."""

    def __init__(self, gate: Gate, files: ChangedFiles, passed_over: Collection[str | None]) -> None:
        self._gate, self._files = gate, files
        self._paths = [path for path in files.paths if path not in passed_over]
        self._own = OwnFiles(files.index, gate)

    def changed(self) -> list[str]:
        """Its code and configuration, as far as more than a comment has changed."""
        found = [*filter(self._is_its_own, self._paths), *self._changed_modules(), *self._edited_tests()]
        return [path for path in dict.fromkeys(found) if not self._files.differs_only_in_comments(path)]

    def lost_subject(self) -> str | None:
        """A file or folder that its text names, and that is gone. The gate may now look at nothing."""
        for path in self._files.gone:
            if path in self._text and re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w.-])", self._text):
                return path
        return None

    def changed_controls(self, subjects: Collection[str]) -> Iterator[str]:
        """`subjects` are the gates' scripts. They, and the project's modules, are no part of a control."""
        root, gate = self._files.root, self._gate

        def is_helper(path: str) -> bool:
            return path not in subjects and (is_tooling(path) or bool(TEST_FILE.search(path)))

        named = [path for command in gate.controls for path in paths_named(root, command)]
        code = {file for path in named for file in files_at(root, path)}
        if any(map(is_helper, self._paths)):  # to follow imports is slow
            code = self._files.index.reachable_from(code, only=is_helper)
        for path in self._paths if gate.controls else ():
            is_a_part = (
                path in code or path.endswith("conftest.py") or with_controls_among(root, [gate], [path])
            )
            if is_a_part and not self._files.differs_only_in_comments(path):
                yield path

    @cached_property
    def _text(self) -> str:
        """Its command and code. Of a file that many gates share, it has only the parts that this one uses."""
        texts = self._own.texts
        text = "\n".join(
            [self._gate.run, *(texts[path] for path in texts if not tool_settings.is_shared(path))]
        )
        for path in filter(tool_settings.is_shared, texts):
            text += "\n" + tool_settings.as_text(tool_settings.parts_used(text, path, self._files.text(path)))
        return text

    def _is_its_own(self, path: str) -> bool:
        own = self._own
        if tool_settings.is_shared(path):
            return self._its_parts_differ(path)
        is_submodule_with_its_code = any(one.startswith(f"{path}/") for one in own.code)
        if path in own.code or own.is_module_it_uses(path) or is_submodule_with_its_code:
            return True
        if os.path.basename(path) in _IGNORE_FILES and not own.names(path):
            return own.starts(f"{CHECKERS}|rg|git") and self._files.ignores_tracked_files(path)
        if own.is_setting(path):
            return own.names(path) or tool_settings.names_its_tool(self._text, path)
        # Its text may name a script as one to check, or to leave out.
        if not own.names(path) or language_of(Path(path)):
            return False
        folders = {os.path.dirname(source) for source in self._gate.sources} - {""}
        return is_tooling(path) or os.path.dirname(path) in folders or bool(_RULES_PATH.search(path))

    def _its_parts_differ(self, path: str) -> bool:
        """A tool reads its settings in any folder. A task runner reads them where it is started."""
        with_tasks = path in self._own.code or not os.path.dirname(path).strip("./")
        old, new = (
            tool_settings.parts_used(self._text, path, text, with_tasks=with_tasks)
            for text in (self._files.old_text(path), self._files.text(path))
        )
        return old != new

    def _changed_modules(self) -> list[str]:
        """Of all else that it imports: what its status flowed through, and what is named like its rules."""
        files = self._files
        languages = {script.language for script in self._gate.scripts} - {"shell", None}
        modules = [path for path in self._paths if languages and language_of(Path(path)) in languages]
        earlier = {path: content for path in modules if (content := files.old_content(path))}
        if not earlier:
            return []
        own = set(find_sources(files.root, self._gate, earlier).paths)
        own |= files.index.reachable_from(self._own.code, only=lambda path: bool(_RULES_PATH.search(path)))
        return [path for path in earlier if path in own]

    def _edited_tests(self) -> Iterator[str]:
        """Those that it names, or any if it names none. A new test takes nothing away; a conftest.py may."""
        # Most changes edit some test, and an unwatched suite is too slow to audit for that.
        if not (self._gate.watch and self._own.starts(TEST_RUNNERS)):
            return
        named = tuple(f"{path}/" for path in paths_named(self._files.root, self._gate.run))
        for path in filter(TEST_FILE.search, self._paths):
            is_edited = f"{path}/".startswith(named or "") and not self._files.is_new(path)
            if is_edited or path.endswith("conftest.py"):
                yield path
